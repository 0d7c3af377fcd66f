// What only some scenes have: a coolant, applied forces and fluxes.
// This comes after sweep.cu, whose barriers it uses.
#include "flux.cuh"
#include "materials.cuh"

HOST_STRUCT(Coolant);

// Follows the warm start, after which every substep gets the same push.
KERNEL add_lift(Store store, Sorted sorted, Records records, Coolant coolant, Law law) {
    FOR_EACH(slot, store.owned) {
        const Grain& body = store.bodies[slot];
        Vec3 at = body.position;
        Ray outward = direction({at.x, at.y, 0});
        Vec3 drag = outward.normal * (outward.distance > 0 ? coolant.fields.at(1, at) : 0);
        drag.z = coolant.fields.at(2, at);
        Vec3 force = drag - coolant.gravity * coolant.fields.at(0, at);
        Real3& velocity = records.now[sorted.of_slot[slot]].linear.vector;
        velocity =
            axpy(cast<Real>(force / coolant.kind_densities[body.kind]), law.substep, velocity);
    }
}

// Likewise, for the forces in the columns from `first` on.
KERNEL add_forces(Store store, Sorted sorted, Records records, u32 first, Law law) {
    FOR_EACH(slot, store.owned) {
        Vec3 force = {store.value(slot, first), store.value(slot, first + 1),
                      store.value(slot, first + 2)};
        Real3& velocity = records.now[sorted.of_slot[slot]].linear.vector;
        velocity = axpy(cast<Real>(force / store.bodies[slot].mass), law.substep, velocity);
    }
}

KERNEL gather_potentials(Store store, Sorted sorted, Seam seam, FluxSums sums) {
    FOR_EACH(record, sums.potentials.length) {
        u32 count = sorted.slots.length,
            grain = record < count ? record : seam.shared[record - count].body;
        sums.potentials[record] = store.value(sorted.slots[grain], sums.flux.potential);
    }
}

// Sums each record's gain, colour by colour.
KERNEL __launch_bounds__(SWEEP_BLOCK)
    sum_flux(Contacts contacts, Records records, Array<u32> group_starts, Array<u32> wall_starts,
             u32 substeps, FluxSums sums, Array<u32> barrier) {
    auto rub = [&](u32 constraint) {
        Ends ends = contacts.ends[constraint];
        ContactState state = state_of(contacts, records, constraint);
        Vec3 slip = cast<double>(cross(state.normal, state.spin, state.velocity));
        double amount = rubbing_of(cast<double>(state.impulse), cast<double>(state.normal), slip,
                                   state.friction) *
                        substeps / mobility_of(contacts, records, constraint);
        double pressed = dot(state.normal, state.impulse, 0) * substeps /
                         mobility_of(contacts, records, constraint);
        sums.add(ends.holder, ends.partner, amount, pressed);
    };
    FOR_EACH(grain, wall_starts.length - 1) {
        for (u32 at = wall_starts[grain]; at < wall_starts[grain + 1]; at++)
            rub(contacts.first_wall() + at);
    }
    for (u32 group = 0; group + 1 < group_starts.length; group++) {
        sync_grid(barrier);
        u32 begin = group_starts[group];
        FOR_EACH(at, group_starts[group + 1] - begin) rub(begin + at);
    }
}

// That of the ghosts is left for their owners, by slot.
KERNEL keep_flux(Store store, Sorted sorted, Seam seam, FluxSums sums) {
    FOR_EACH(slot, store.owned + sums.passing.length) {
        u32 grain = sorted.of_slot[slot];
        if (slot >= store.owned) {
            sums.passing[slot - store.owned] = sums.gains[grain];
            continue;
        }
        u32 copy = seam.of_grain.length > 0 ? seam.of_grain[grain] : NONE;
        store.value(slot, sums.flux.into) +=
            sums.gains[grain] + (copy != NONE ? sums.gains[sorted.slots.length + copy] : 0);
    }
}

KERNEL add_flux(Store store, FluxSums sums) {
    FOR_EACH(at, sums.slots.length) store.value(sums.slots[at], sums.flux.into) += sums.passing[at];
}
