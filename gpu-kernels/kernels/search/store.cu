// Finding, packing, moving and summing the bodies between steps.
#include "../state.cuh"

KERNEL pick_by_place(Store store, Aabb bounds, u32 inside, Array<u32> picked) {
    FOR_EACH(slot, store.owned) {
        if (bounds.contains(store.bodies[slot].position) == bool(inside)) pick(picked, slot);
    }
}

// `ids` is sorted and not empty.
KERNEL pick_by_id(Store store, Array<u64> ids, Array<u32> picked) {
    FOR_EACH(slot, store.owned) {
        u64 id = store.bodies[slot].id;
        u32 low = 0, high = ids.length;
        while (high - low > 1) {
            u32 middle = (low + high) / 2;
            if (ids[middle] <= id)
                low = middle;
            else
                high = middle;
        }
        if (ids[low] == id) pick(picked, slot);
    }
}

KERNEL pack_grains(Store store, Array<u32> slots, Store packed) {
    FOR_EACH(index, slots.length) {
        packed.bodies[index] = store.bodies[slots[index]];
        packed.rows[index] = store.rows[slots[index]];
    }
}

KERNEL pack_rows(Store store, Array<u32> slots, Store packed) {
    FOR_EACH(index, slots.length) {
        Row from = store.rows[slots[index]], to = packed.rows[index];
        for (u32 at = 0; at < from.count; at++)
            packed.contacts[to.start + at] = store.contacts[from.start + at];
        for (u32 at = 0; at < from.points; at++)
            packed.points[to.first_point + at] = store.points[from.first_point + at];
        for (u32 at = 0; at < store.width; at++)
            packed.columns[index * store.width + at] = store.value(slots[index], at);
    }
}

// Between `values` and `count` eight-byte words of each grain, or of its columns.
KERNEL copy_words(Store store, u32 of_columns, u32 first, u32 count, u32 inward,
                  Array<double> values) {
    FOR_EACH(index, values.length) {
        u32 slot = index / count, word = first + index % count;
        double& held = of_columns ? store.value(slot, word)
                                  : reinterpret_cast<double*>(&store.bodies[slot])[word];
        (inward ? held : values[index]) = inward ? values[index] : held;
    }
}

KERNEL pack_floats(Array<float> values, Array<u32> slots, Array<float> packed) {
    FOR_EACH(index, slots.length) packed[index] = values[slots[index]];
}

// `moves` has a hole and then the slot to fill it from, again and again.
KERNEL fill_holes(Store store, Array<u32> moves) {
    FOR_EACH(index, moves.length / 2) {
        u32 hole = moves[2 * index], from = moves[2 * index + 1];
        store.bodies[hole] = store.bodies[from];
        store.rows[hole] = store.rows[from];
        for (u32 at = 0; at < store.width; at++) store.value(hole, at) = store.value(from, at);
    }
}

DEVICE double surface_speed(const Grain& body) {
    return norm(body.velocity) + norm(body.spin) * body.radius;
}

// A body's speed, with the share of its surface speed that friction can turn into more.
// A shape can strike with all of it.
DEVICE float drive(const Store& store, const Grain& body) {
    if (store.inertia_of(body)) return float(surface_speed(body));
    double share = 2.0 / 7.0 * body.radius;
    return float(sqrt(squared(body.velocity) + squared(body.spin) * (share * share)));
}

KERNEL note_speeds(Store store, u32 again) {
    FOR_EACH(slot, store.owned) {
        store.speeds[slot] =
            fmaxf(drive(store, store.bodies[slot]), again ? store.speeds[slot] : 0.0f);
    }
}

struct Summary {
    double translational, rotational, potential, speed_squared, top_speed_squared, top_drive;
    Aabb bounds;
};

DEVICE Summary join(const Summary& a, const Summary& b) {
    return {a.translational + b.translational,
            a.rotational + b.rotational,
            a.potential + b.potential,
            a.speed_squared + b.speed_squared,
            fmax(a.top_speed_squared, b.top_speed_squared),
            fmax(a.top_drive, b.top_drive),
            {least(a.bounds.min, b.bounds.min), most(a.bounds.max, b.bounds.max)}};
}

KERNEL summarise(Store store, Vec3 gravity, Array<Summary> results) {
    Vec3 far = {infinity(), infinity(), infinity()};
    Summary all = {0, 0, 0, 0, 0, 0, {far, -far}};
    FOR_EACH(slot, store.owned) {
        const Grain& body = store.bodies[slot];
        double speed_squared = squared(body.velocity), height = -dot(gravity, body.position);
        double spinning = 0.4 * squared(body.spin), fastest = speed_squared;
        if (const Inertia* inertia = store.inertia_of(body)) {
            Vec3 spin = body.orientation.undo(body.spin);
            spinning = dot(spin, inertia->tensor * spin);
            fastest = surface_speed(body) * surface_speed(body);
        }
        // A position that is not finite spoils the product with zero.
        all = join(all, {0.5 * body.mass * speed_squared + 0.0 * height,
                         0.5 * body.mass * body.radius * body.radius * spinning,
                         body.mass * height,
                         speed_squared,
                         fastest,
                         drive(store, body),
                         {body.position, body.position}});
    }
    reduce_block(all, results);
}
