// Sorts the pairs into groups in which no two share a body.
#include "../state.cuh"

// A body's colours: a bit for each of the first 64, and the first free one after those.
struct alignas(16) Colouring {
    u64 used, beyond;
};

HOST_STRUCT(Colours);

// Where `Colours::tally` has the number of colours. Before it are three flags of unfinished work.
constexpr u32 COLOUR_COUNT = 3;

// The finaliser of SplitMix64 (Steele, Lea and Flood 2014).
DEVICE u32 scrambled(u64 bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return u32(bits >> 32);
}

DEVICE u32 take_colour(Colouring& holder, Colouring& partner) {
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

// Jones and Plassmann (1993), on edges: in each round, a pair that outranks all other uncoloured
// pairs of both its bodies takes their first free colour. Ranks come from ids, so colours change
// little from step to step. Three sets of claims take turns at being read, made and wiped, which
// leaves one barrier in a round.
KERNEL colour_pairs(Store store, Sorted sorted, Pairs pairs, Colours colours, Array<u32> barrier) {
    u32 count = sorted.slots.length, most = 0;
    FOR_EACH(grain, count) {
        colours.tags[grain] = scrambled(store.bodies[sorted.slots[grain]].id + 1);
        colours.palettes[grain] = {0, 0};
        colours.claims[grain] = colours.claims[count + grain] = 0;
    }
    FOR_EACH(pair, pairs.ends.length) colours.of_pair[pair] = NONE;
    sync_grid(barrier);

    for (u32 read = 0;; read = (read + 1) % 3) {
        u32 made = (read + 1) % 3, wiped = (read + 2) % 3;
        bool unfinished = false;
        FOR_EACH(pair, pairs.ends.length) {
            if (colours.of_pair[pair] != NONE) continue;
            Ends ends = pairs.ends[pair];
            u64 rank = u64(scrambled(colours.tags[ends.holder] + colours.tags[ends.partner]))
                           << 32 |
                       (pair + 1);
            if (colours.claims[read * count + ends.holder] == rank &&
                colours.claims[read * count + ends.partner] == rank) {
                u32 colour =
                    take_colour(colours.palettes[ends.holder], colours.palettes[ends.partner]);
                colours.of_pair[pair] = colour;
                most = max(most, colour + 1);
            } else {
                atomicMax(&colours.claims[made * count + ends.holder], rank);
                atomicMax(&colours.claims[made * count + ends.partner], rank);
                unfinished = true;
            }
        }
        FOR_EACH(grain, count) colours.claims[wiped * count + grain] = 0;
        if (this_thread() == 0) colours.tally[wiped] = 0;
        if (__syncthreads_or(unfinished) && threadIdx.x == 0) atomicMax(&colours.tally[made], 1u);
        sync_grid(barrier);
        if (colours.tally[made] == 0) break;
    }
    if (most > 0) atomicMax(&colours.tally[COLOUR_COUNT], most);
}

// The seam's lists come from the host with slots where they need grains.
KERNEL place_seam(Sorted sorted, Seam seam) {
    FOR_EACH(index, seam.shared.length) {
        u32 grain = sorted.of_slot[seam.shared[index].body];
        seam.shared[index].body = grain;
        seam.of_grain[grain] = index;
    }
    FOR_EACH(index, seam.copies.length) {
        u32& record = seam.copies[index].record;
        if (record < sorted.slots.length) record = sorted.of_slot[record];
    }
}

// Which of the four parts of a pass a pair is swept in; see passes.cuh. The first colours are the
// largest, so a third of them is about half of the interior.
DEVICE u32 part_of(const Store& store, const Sorted& sorted, const Seam& seam, Ends ends,
                   bool early) {
    if (seam.of_grain.length == 0) return 0;
    if (sorted.slots[ends.partner] >= store.owned) return 1;
    if (seam.of_grain[ends.holder] != NONE || seam.of_grain[ends.partner] != NONE) return 3;
    return early ? 0 : 2;
}

// A stable counting sort, so that each group stays in order of place. A thread counts one run of
// pairs. The pair's colour becomes the index of its counter, and its constraint its turn at that
// counter.
KERNEL count_groups(Store store, Sorted sorted, Pairs pairs, Seam seam, Colours colours, u32 run) {
    u32 runs = (pairs.ends.length + run - 1) / run, count = colours.tally[COLOUR_COUNT];
    FOR_EACH(index, runs) {
        for (u32 pair = index * run; pair < min(pairs.ends.length, (index + 1) * run); pair++) {
            u32 colour = colours.of_pair[pair];
            u32 group =
                part_of(store, sorted, seam, pairs.ends[pair], 3 * colour < count) * count + colour;
            colours.of_pair[pair] = group * runs + index;
            pairs.constraints[pair] = colours.counts[group * runs + index]++;
        }
    }
}

KERNEL order_pairs(Pairs pairs, Colours colours, Array<u32> group_starts, u32 runs) {
    FOR_EACH(pair, pairs.ends.length)
    pairs.constraints[pair] += colours.counts[colours.of_pair[pair]];
    FOR_EACH(group, group_starts.length) group_starts[group] = colours.counts[group * runs];
}
