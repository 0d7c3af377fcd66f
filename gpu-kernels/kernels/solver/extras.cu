// What only some scenes have: a coolant, and wear.
// This comes after sweep.cu, whose barriers it uses.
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

// Sums each record's wear, colour by colour. The last substep stands for all.
KERNEL __launch_bounds__(SWEEP_BLOCK)
    sum_wear(Contacts contacts, Records records, Array<u32> group_starts, Array<u32> wall_starts,
             u32 substeps, Array<double> wear, Array<u32> barrier) {
    auto rub = [&](u32 constraint) {
        Ends ends = contacts.ends[constraint];
        ContactState state = state_of(contacts, records, constraint);
        Vec3 slip = cast<double>(cross(state.normal, state.spin, state.velocity));
        double amount = rubbing_of(cast<double>(state.impulse), cast<double>(state.normal), slip,
                                   state.friction) *
                        substeps / mobility_of(contacts, records, constraint);
        wear[ends.holder] += amount;
        if (ends.partner != NONE) wear[ends.partner] += amount;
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
KERNEL keep_wear(Store store, Sorted sorted, Seam seam, Array<double> wear,
                 Array<double> of_ghosts) {
    FOR_EACH(slot, store.owned + of_ghosts.length) {
        u32 grain = sorted.of_slot[slot];
        if (slot >= store.owned) {
            of_ghosts[slot - store.owned] = wear[grain];
            continue;
        }
        u32 copy = seam.of_grain.length > 0 ? seam.of_grain[grain] : NONE;
        store.bodies[slot].wear +=
            wear[grain] + (copy != NONE ? wear[sorted.slots.length + copy] : 0);
    }
}

KERNEL add_wear(Store store, Array<u32> slots, Array<double> wear) {
    FOR_EACH(index, slots.length) store.bodies[slots[index]].wear += wear[index];
}
