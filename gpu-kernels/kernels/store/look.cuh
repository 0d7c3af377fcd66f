// What the host learns of the grains without fetching them: sums, extremes, and those that are in
// the places that it watches.
#pragma once
#include "../state.cuh"

HOST_STRUCT(Sums);
HOST_STRUCT(Place);
HOST_STRUCT(Watch);
HOST_STRUCT(Measure);

DEVICE Sums no_sums() { return {0, 0, 0, 0, 0, 0, {all_of(infinity()), all_of(-infinity())}}; }

DEVICE Sums join(const Sums& a, const Sums& b) {
    return {a.translational + b.translational,
            a.rotational + b.rotational,
            a.potential + b.potential,
            a.speed_squared + b.speed_squared,
            fmax(a.top_speed_squared, b.top_speed_squared),
            fmax(a.top_drive, b.top_drive),
            {least(a.bounds.min, b.bounds.min), most(a.bounds.max, b.bounds.max)}};
}

DEVICE Measure join(const Measure& a, const Measure& b) {
    return {fmax(a.overlap, b.overlap), fmax(a.overshoot, b.overshoot), a.misfit + b.misfit,
            a.effort + b.effort,        fmax(a.top_speed, b.top_speed), a.spared + b.spared};
}

// As `Sums::of` on the host, whose extremes must have the same bits.
DEVICE Sums sums_of(const Store& store, const Grain& body, Vec3 gravity) {
    double speed_squared = squared(body.velocity), height = -dot(gravity, body.position);
    double spinning = 0.4 * squared(body.spin), fastest = speed_squared;
    if (const Inertia* inertia = store.inertia_of(body)) {
        Vec3 spin = body.orientation.undo(body.spin);
        spinning = dot(spin, inertia->tensor * spin);
        fastest = surface_speed(body) * surface_speed(body);
    }
    // A position that is not finite spoils the product with zero.
    return {0.5 * body.mass * speed_squared + 0.0 * height,
            0.5 * body.mass * body.radius * body.radius * spinning,
            body.mass * height,
            speed_squared,
            fastest,
            drive(store, body),
            {body.position, body.position}};
}

// Looks at every grain as `grain_at` gives it. Each block leaves the sums over all its grains, and
// over those that it has not picked.
template <class GrainAt>
DEVICE void look_at(const Store& store, const Watch& watch, GrainAt grain_at) {
    Sums all = no_sums(), others = all;
    FOR_EACH(slot, store.owned) {
        Grain grain = grain_at(slot);
        bool watched = false;
#pragma unroll 1
        for (u32 at = 0; at < watch.places.length; at++) {
            const Place& place = watch.places[at];
            watched |= place.bounds.contains(grain.position) == bool(place.inside);
        }
        Sums own = sums_of(store, grain, watch.gravity);
        all = join(all, own);
        if (!watched) {
            others = join(others, own);
        } else if (u32 at = atomicAdd(&watch.count[0], 1u); at < watch.slots.length) {
            watch.slots[at] = slot, watch.grains[at] = grain;
            for (u32 column = 0; column < store.width; column++)
                watch.columns[at * store.width + column] = store.value(slot, column);
        }
    }
    reduce_block(all, watch.sums);
    // The two share their memory.
    __syncthreads();
    reduce_block(others, watch.sums, gridDim.x);
}
