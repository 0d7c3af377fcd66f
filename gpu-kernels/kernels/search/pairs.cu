// The plain pairs within reach of each other: counted, and then listed. Of two grains of
// this rank the earlier holds the pair; a ghost never does.
#include "neighbours.cuh"

// Also picks the slots at either end of any pair with a ghost.
KERNEL count_pairs(Store store, Sorted sorted, Cells cells, Pairs pairs, Array<u32> picked) {
    FOR_EACH(grain, sorted.slots.length) {
        u32 slot = sorted.slots[grain], count = 0;
        bool on_seam = false;
        if (slot < store.owned) {
            each_partner(store, sorted, cells, grain, [&](u32 other, bool ghost) {
                count += sorted.type_of_pair(grain, other) == PLAIN;
                on_seam |= ghost;
            });
        } else if (slot < cells.solved) {
            each_neighbour(sorted, cells, grain, 0,
                           [&](u32 other) { on_seam |= sorted.slots[other] < store.owned; });
        }
        pairs.starts[grain] = count;
        if (on_seam) pick(picked, slot);
    }
}

KERNEL list_pairs(Store store, Sorted sorted, Cells cells, Pairs pairs) {
    FOR_EACH(grain, sorted.slots.length) {
        u32 next = pairs.starts[grain];
        if (next == pairs.starts[grain + 1]) continue;
        each_partner(store, sorted, cells, grain, [&](u32 other, bool) {
            if (sorted.type_of_pair(grain, other) == PLAIN) pairs.ends[next++] = {grain, other};
        });
    }
}
