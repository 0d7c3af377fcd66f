// The plain pairs of a step, from the neighbour list, with the colours that they had in the last.
#include "colours.cuh"
#include "neighbours.cuh"

HOST_STRUCT(PairRule);

DEVICE u32 find_history(const Store& store, u32 grain, u32 other) {
    Row row = store.rows[grain];
    u64 partner = store.tags[other].id;
#pragma unroll 1
    for (u32 held = row.start; held < row.start + row.count; held++)
        if (store.contacts[held].partner == partner) return held;
    return NONE;
}

// Either grain may hold it.
DEVICE u32 history_of(const Store& store, Ends ends) {
    u32 held = find_history(store, ends.holder, ends.partner);
    return held != NONE ? held : PARTNERS | find_history(store, ends.partner, ends.holder);
}

// Finds a pair's history, and puts it on standby or gives it the colour that it had.
DEVICE void classify(const Store& store, const Reaches& reaches, const Pairs& pairs,
                     const Colours& colours, const PairRule& rule, u32 pair) {
    Ends ends = pairs.ends[pair];
    Ball own = store.spheres[ends.holder], other = store.spheres[ends.partner];
    own.range += rule.near_share * (reaches.lengths[ends.holder] + reaches.lengths[ends.partner]);
    bool on_seam = ends.holder >= store.owned;
    bool far = rule.near_share < 1 && !on_seam && !own.meets(other);
    u32 held = far && !rule.bouncy ? NONE : history_of(store, ends), colour = NONE;
    // A rebound that is due is not lost, whatever the gap.
    if (far && (held == NONE || store.contacts[held & ~PARTNERS].rebound == 0)) {
        held = NONE, colour = STANDBY;
    } else if (held != NONE && !on_seam && store.colours[held & ~PARTNERS] < 64) {
        colour = store.colours[held & ~PARTNERS];
        u64 bit = 1ull << colour, taken = atomicOr(&colours.palettes[ends.holder].used, bit);
        // Only a layout that does not belong to its grains has a colour twice.
        if ((taken | atomicOr(&colours.palettes[ends.partner].used, bit)) & bit) colour = NONE;
    }
    pairs.histories[pair] = held, pairs.colours[pair] = colour;
}

KERNEL __launch_bounds__(COOPERATIVE_BLOCK, 1)
    find_pairs(Store store, Reaches reaches, Cells cells, Seam seam, Neighbours old,
               Neighbours fresh, Pairs pairs, Colours colours, PairRule rule, Array<Tally> tallies,
               Array<u32> barrier) {
    Listing listing = {store, cells, seam, old};
    u32 count = store.count(), ghosts = count - store.owned;
    FOR_EACH(grain, count) {
        Ball ball = store.spheres[grain];
        ball.range += reaches.lengths[grain];
        reaches.balls[grain] = ball;
        if (reaches.types.length > 0) reaches.kinds[grain] = store.tags[grain].kind;
        listing.fit_skin(grain, ball, rule.longest);
        colours.palettes[grain] = {0, 0}, colours.claims[grain] = 0;
        if (ghosts > 0)
            (grain < store.owned ? seam.parts[grain] : seam.entries[grain - store.owned]) = 0;
    }
    sync_grid(barrier);
    if (old.starts.length > 0) {
        FOR_EACH(grain, store.owned) listing.mark_rows(grain);
        sync_grid(barrier);
    }

    FOR_EACH(grain, count) {
        u32 neighbours = 0, plain = 0;
        Ball ball = reaches.balls[grain];
        listing.each_neighbour(grain, [&](u32 other) {
            neighbours++;
            u32 type =
                ball.meets(reaches.balls[other]) ? reaches.type_of_pair(grain, other) : APART;
            plain += type == PLAIN;
            if (type == APART || grain < store.owned) return;
            atomicMax(&seam.entries[grain - store.owned], 1u);
            atomicMax(&seam.entries[other - store.owned], 1u);
        });
        fresh.starts[grain] = neighbours, pairs.starts[grain] = plain;
    }
    Tally& tally = tallies[0];
    u32 neighbours = scan_grid(fresh.starts, count, barrier);
    u32 plain = scan_grid(pairs.starts, count, barrier);
    if (ghosts > 0) scan_grid(seam.entries, ghosts, barrier);
    bool full = tally.overflows(tally.neighbours, neighbours, fresh.partners.length);
    if (tally.overflows(tally.pairs, plain, pairs.ends.length) || full) return;
    if (this_thread() == 0)
        tally.own_pairs = pairs.starts[seam.copied],
        tally.seam_pairs = plain - pairs.starts[seam.owned];
    FOR_EACH(at, seam.borders.length) seam.borders[at] = seam.entry_of(seam.border_slots[at]);

    FOR_EACH(grain, count) {
        listing.fill_row(grain, fresh);
        u32 pair = pairs.starts[grain];
        fresh.each_partner(reaches, grain, [&](u32 other, u32 type) {
            if (type != PLAIN) return;
            pairs.ends[pair] = {grain, other};
            classify(store, reaches, pairs, colours, rule, pair++);
        });
        if (grain >= store.owned && grain < seam.copied && seam.has_pairs(grain))
            atomicAdd(&seam.parts[seam.origin_of(grain)], 1u);
    }
    colour_and_order(store, seam, pairs, plain, colours, tally, barrier);
}
