// Colours for pairs, such that no two of one colour share a grain, and their order in a sweep.
#pragma once
#include "../state.cuh"

// A grain's colours: a bit for each of the first 64, and the first free one after those.
struct alignas(16) Palette {
    u64 used, beyond;
};

HOST_STRUCT(Progress);

// The pairs of a seam have a part of the sweep to themselves; see passes.cuh.
enum Part : u32 { RIM, INTERIOR, SEAM };

struct Colours {
    HOST_FIELDS(Colours);

    // Adds a pair to those that wait for a colour.
    DEVICE void enlist(u32 item) const {
        u32 at = atomicAdd(&progress[0].listed, 1u);
        items[at] = item, given[at] = NONE;
    }

    // Of the constraints that have one colour in one part. The group after the last is on standby.
    DEVICE u32 start(u32 part, u32 colour) const {
        return group_starts[min(part * count + colour, group_starts.length - 2)];
    }
    DEVICE u32 swept() const { return group_starts[group_starts.length - 2]; }
};

// The finaliser of SplitMix64 (Steele, Lea and Flood 2014). It is one to one, so two pairs of one
// grain never have the same rank, and none has 0.
DEVICE u64 rank_of(const Array<Tag>& tags, Ends ends) {
    u64 bits = tags[ends.holder].id + tags[ends.partner].id + 1;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

DEVICE u32 take_colour(Palette& holder, Palette& partner) {
    u64 free = ~(holder.used | partner.used), lowest = free & (0 - free);
    if (free == 0) {
        u64 beyond = holder.beyond > partner.beyond ? holder.beyond : partner.beyond;
        holder.beyond = partner.beyond = beyond + 1;
        return 64 + u32(beyond);
    }
    holder.used |= lowest;
    partner.used |= lowest;
    return __ffsll(lowest) - 1;
}

// Colours the pairs that have been enlisted since the last call, by Jones and Plassmann's method
// (1993) on edges: in each round, a pair that outranks all other waiting pairs of both its grains
// takes their first free colour. So the order of the list does not matter. It begins and ends with
// a grid barrier, and leaves all claims at 0.
DEVICE void colour_enlisted(const Colours& colours, const Array<Tag>& tags, const Array<Ends>& all,
                            const Array<u32>& barrier) {
    Progress& progress = colours.progress[0];
    sync_grid(barrier);
    u32 first = progress.done, end = progress.listed;
    while (progress.done < end) {
        FOR_EACH(index, end - first) {
            if (colours.given[first + index] != NONE) continue;
            Ends ends = all[colours.items[first + index]];
            atomicMax(&colours.claims[ends.holder], rank_of(tags, ends));
            atomicMax(&colours.claims[ends.partner], rank_of(tags, ends));
        }
        sync_grid(barrier);
        u32 done = 0, most = 0;
        u64 used = 0;
        FOR_EACH(index, end - first) {
            if (colours.given[first + index] != NONE) continue;
            Ends ends = all[colours.items[first + index]];
            u64 rank = rank_of(tags, ends), &own = colours.claims[ends.holder],
                &other = colours.claims[ends.partner];
            if (load_relaxed(own) != rank || load_relaxed(other) != rank) continue;
            atomicExch(&own, 0ull), atomicExch(&other, 0ull);
            u32 colour = take_colour(colours.palettes[ends.holder], colours.palettes[ends.partner]);
            colours.given[first + index] = colour;
            done++, most = max(most, colour + 1), used |= 1ull << colour % 64;
        }
        if (done > 0) {
            atomicAdd(&progress.done, done);
            atomicMax(&progress.most, most), atomicOr(&progress.used, used);
        }
        sync_grid(barrier);
    }
}

// Colours the pairs that have none, and gives all their constraints: group by group, and within a
// group in order of place. The palettes must hold the colours that they have. It leaves the list
// empty, for the pairs that join the sweep late.
DEVICE void colour_and_order(const Store& store, const Seam& seam, const Pairs& pairs, u32 count,
                             const Colours& colours, Tally& tally, const Array<u32>& barrier) {
    Progress& progress = colours.progress[0];
    if (this_thread() == 0) progress = {};
    sync_grid(barrier);
    FOR_EACH(pair, count) {
        u32 colour = pairs.colours[pair];
        if (colour == STANDBY) continue;
        // A kept colour is given up if it is higher than its grains need, and a lower one is free.
        u64 own = colours.palettes[pairs.ends[pair].holder].used,
            other = colours.palettes[pairs.ends[pair].partner].used;
        if (colour == NONE || (colour > u32(max(__popcll(own), __popcll(other))) &&
                               (~(own | other) & ((1ull << colour) - 1)) != 0))
            colours.enlist(pair);
    }
    colour_enlisted(colours, store.tags, pairs.ends, barrier);
    FOR_EACH(at, progress.listed) pairs.colours[colours.items[at]] = colours.given[at];
    sync_grid(barrier);
    u32 most = 0;
    FOR_EACH(pair, count)
        most = max(most, pairs.colours[pair] == STANDBY ? 0 : pairs.colours[pair] + 1);
    if (most > load_relaxed(progress.colours)) atomicMax(&progress.colours, most);
    if (this_thread() == 0) progress.used = progress.listed = progress.done = progress.most = 0;
    sync_grid(barrier);

    // A stable counting sort. A thread counts one run of pairs, which is so long that there are no
    // more counters than pairs.
    u32 each = progress.colours, groups = each * (store.count() > store.owned ? 3 : 1) + 1;
    if (tally.overflows(progress.groups, groups, colours.group_starts.length - 1)) return;
    u32 run = max(groups, 16u), runs = (count + run - 1) / run;
    auto counter = [&](u32 pair) -> u32& {
        Ends ends = pairs.ends[pair];
        u32 colour = pairs.colours[pair], part = RIM;
        if (ends.holder >= store.owned)
            part = SEAM;
        else if (store.count() > store.owned && !seam.parts[ends.holder] &&
                 !seam.parts[ends.partner])
            part = INTERIOR;
        return colours
            .counts[(colour == STANDBY ? groups - 1 : part * each + colour) * runs + pair / run];
    };
    FOR_EACH(index, runs) {
        for (u32 group = 0; group < groups; group++) colours.counts[group * runs + index] = 0;
        for (u32 pair = index * run; pair < min(count, (index + 1) * run); pair++)
            pairs.constraints[pair] = counter(pair)++;
    }
    scan_grid(colours.counts, groups * runs, barrier);
    FOR_EACH(pair, count) pairs.constraints[pair] += counter(pair);
    FOR_EACH(group, groups + 1) colours.group_starts[group] = colours.counts[group * runs];
}
