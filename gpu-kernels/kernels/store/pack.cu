// Packing, moving and changing the grains between steps.
#include "../solver/materials.cuh"

HOST_STRUCT(Packed);

// The grains in `slots`, or if that is empty, those from `first` on.
KERNEL pack_grains(Store store, Array<u32> slots, u32 first, Packed packed) {
    FOR_EACH(index, packed.grains.length) {
        u32 grain = slots.length > 0 ? slots[index] : first + index;
        packed.grains[index] = store.body(grain).whole();
        if (packed.rows.length > 0) packed.rows[index] = store.rows[grain];
        for (u32 at = 0; at < store.width; at++)
            packed.columns[index * store.width + at] = store.value(grain, at);
    }
}

// Their histories, to where `packed.rows` now says.
KERNEL pack_histories(Store store, Array<u32> slots, u32 first, Packed packed) {
    FOR_EACH(index, packed.rows.length) {
        Row from = store.rows[slots.length > 0 ? slots[index] : first + index];
        Row to = packed.rows[index];
        for (u32 at = 0; at < from.count; at++) {
            packed.contacts[to.start + at] = store.contacts[from.start + at];
            packed.colours[to.start + at] = store.colours[from.start + at];
        }
        for (u32 at = 0; at < from.points; at++)
            packed.points[to.first_point + at] = store.points[from.first_point + at];
    }
}

// A grain that is new to its slot has no skin, so its neighbours are searched for.
DEVICE void put(const Store& store, u32 slot, const Grain& grain, Row row) {
    store.body(slot).set(grain);
    store.rows[slot] = row;
    store.skins[slot] = {};
}

// Their columns and histories are in the store already.
KERNEL unpack_grains(Store store, u32 first, Packed packed) {
    FOR_EACH(index, packed.grains.length)
        put(store, first + index, packed.grains[index], packed.rows[index]);
}

DEVICE void copy_grain(const Store& store, u32 from, u32 to, Vec3 shift) {
    Grain grain = store.body(from).whole();
    if (!is_zero(shift)) grain.position = grain.position + shift;
    put(store, to, grain, store.rows[from]);
    for (u32 at = 0; at < store.width; at++) store.value(to, at) = store.value(from, at);
}

// `moves` has a hole and then the slot to fill it from, again and again.
KERNEL fill_holes(Store store, Array<u32> moves) {
    FOR_EACH(index, moves.length / 2) copy_grain(store, moves[2 * index + 1], moves[2 * index], {});
}

// Makes the copies of this rank's grains on its seams. `chain` has a grain or a copy and then the
// next copy of it, again and again.
KERNEL copy_to_seams(Store store, Seam seam, Array<u32> chain) {
    FOR_EACH(index, seam.copied - seam.owned) {
        u32 copy = seam.owned + index;
        copy_grain(store, seam.origin_of(copy), copy, seam.shifts[seam.side_of(copy) / 2]);
        seam.copies[chain[2 * index]] = chain[2 * index + 1];
    }
}

// Between `values` and `count` eight-byte words of each grain, or of its columns.
KERNEL copy_words(Store store, u32 of_columns, u32 first, u32 count, u32 inward,
                  Array<double> values) {
    auto field = [&](u32 grain, u32 word) -> double& {
        auto in = [&](void* column, u32 offset) -> double& {
            return static_cast<double*>(column)[word - offset / 8];
        };
        u32 byte = 8 * word;
        if (byte < offsetof(Grain, velocity)) return in(&store.spheres[grain], 0);
        if (byte < offsetof(Grain, id))
            return in(&store.translations[grain], offsetof(Grain, velocity));
        if (byte < offsetof(Grain, spin)) return in(&store.tags[grain], offsetof(Grain, id));
        if (byte < offsetof(Grain, orientation))
            return in(&store.spins[grain], offsetof(Grain, spin));
        return in(&store.orientations[grain], offsetof(Grain, orientation));
    };
    FOR_EACH(index, values.length) {
        u32 grain = index / count, word = first + index % count;
        double& held = of_columns ? store.value(grain, word) : field(grain, word);
        (inward ? held : values[index]) = inward ? values[index] : held;
    }
}

KERNEL add_field(Store store, u32 column, Fields fields, double factor) {
    FOR_EACH(grain, store.owned)
        store.value(grain, column) += factor * fields.at(0, store.spheres[grain].center);
}
