// Putting the grains in order of place, so that neighbours are near each other in memory.
#include "../search/cells.cuh"

HOST_STRUCT(Sorting);

// A counting sort by cell. Each cell is ordered by slot, so that nothing depends on timing.
KERNEL order_grains(Store store, Level grid, Sorting sorting, Array<u32> barrier) {
    auto cell_of = [&](u32 slot) { return grid.cell_of(store.spheres[slot].center); };
    FOR_EACH(cell, sorting.starts.length) sorting.starts[cell] = 0;
    sync_grid(barrier);
    FOR_EACH(slot, store.owned) sorting.order[slot] = atomicAdd(&sorting.starts[cell_of(slot)], 1u);
    scan_grid(sorting.starts, sorting.starts.length - 1, barrier);
    FOR_EACH(slot, store.owned)
        sorting.unordered[sorting.starts[cell_of(slot)] + sorting.order[slot]] = slot;
    sync_grid(barrier);
    FOR_EACH(index, store.owned) {
        u32 slot = sorting.unordered[index], cell = cell_of(slot);
        u32 place = sorting.starts[cell], end = sorting.starts[cell + 1];
        for (u32 other = place; other < end; other++) place += sorting.unordered[other] < slot;
        sorting.order[place] = slot;
    }
}

// Gathers one of the store's arrays, of so many words for each grain, in that order.
KERNEL gather_words(Array<u64> from, u32 words, Sorting sorting) {
    FOR_EACH(index, from.length)
        sorting.words[index] = from[sorting.order[index / words] * words + index % words];
}
