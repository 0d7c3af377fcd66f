// What only some scenes have: a coolant, applied forces, contacts on the host, fluxes and touches.
#include "flux.cuh"
#include "materials.cuh"
#include "touches.cuh"
#include "tracking.cuh"

HOST_STRUCT(Coolant);

// Follows the warm start, after which every substep gets the same push.
KERNEL add_lift(Store store, Records records, Coolant coolant, Law law) {
    FOR_EACH(slot, store.owned) {
        Body body = store.body(slot);
        Vec3 at = body.position;
        Ray outward = direction({at.x, at.y, 0});
        Vec3 drag = outward.normal * (outward.distance > 0 ? coolant.fields.at(1, at) : 0);
        drag.z = coolant.fields.at(2, at);
        Vec3 force = drag - coolant.gravity * coolant.fields.at(0, at);
        Real3& velocity = records.now[slot].linear.vector;
        velocity =
            axpy(cast<Real>(force / coolant.kind_densities[body.kind]), law.substep, velocity);
    }
}

// Likewise, for the forces in the columns from `first` on.
KERNEL add_forces(Store store, Records records, u32 first, Law law) {
    FOR_EACH(slot, store.owned) {
        Vec3 force = {store.value(slot, first), store.value(slot, first + 1),
                      store.value(slot, first + 2)};
        Real3& velocity = records.now[slot].linear.vector;
        velocity = axpy(cast<Real>(force / store.body(slot).mass), law.substep, velocity);
    }
}

// The velocity and the spin of the grain in each slot.
KERNEL read_twists(Records records, Array<u32> slots, Array<double> twists) {
    FOR_EACH(index, slots.length) {
        Record grain = records.now[slots[index]];
        Vec3 halves[] = {cast<double>(grain.linear.vector),
                         cast<double>(grain.angular.vector) / double(grain.angular.extra)};
        for (u32 half = 0; half < 2; half++) {
            u32 first = 6 * index + 3 * half;
            twists[first] = halves[half].x;
            twists[first + 1] = halves[half].y;
            twists[first + 2] = halves[half].z;
        }
    }
}

KERNEL add_twists(Records records, Array<u32> slots, Array<double> twists) {
    FOR_EACH(index, slots.length) {
        auto half = [&](u32 first) {
            return cast<Real>(Vec3{twists[first], twists[first + 1], twists[first + 2]});
        };
        Record& grain = records.now[slots[index]];
        grain.linear.vector = grain.linear.vector + half(6 * index);
        grain.angular.vector = axpy(half(6 * index + 3), grain.angular.extra, grain.angular.vector);
    }
}

// Sums each record's gain, colour by colour.
KERNEL __launch_bounds__(COOPERATIVE_BLOCK)
    sum_flux(Store store, Contacts contacts, Records records, Colours colours,
             Array<u32> wall_starts, u32 substeps, FluxSums sums, Array<u32> barrier) {
    auto rub = [&](u32 constraint) {
        Ends ends = contacts.ends[constraint];
        ContactState state = state_of(contacts, records, constraint);
        Vec3 slip = cast<double>(cross(state.normal, state.spin, state.velocity));
        double amount = rubbing_of(cast<double>(state.impulse), cast<double>(state.normal), slip,
                                   state.friction) *
                        substeps / mobility_of(contacts, records, constraint);
        double pressed = dot(state.normal, state.impulse, 0) * substeps /
                         mobility_of(contacts, records, constraint);
        sums.add(store, ends.holder, ends.partner, amount, pressed);
    };
    FOR_EACH(grain, sums.gains.length) {
        sums.gains[grain] = 0;
        for (u32 at = wall_starts[grain]; at < wall_starts[grain + 1]; at++)
            rub(contacts.first_wall() + at);
    }
    for (u32 part = RIM; part <= SEAM; part++) {
        for (u32 colour = 0; colour < Group::colours_of(colours, part); colour++) {
            Group group(colours, part, colour);
            if (group.size() > 0) sync_grid(barrier);
            FOR_EACH(item, group.size())
                if (group[item] != NONE) rub(group[item]);
        }
    }
}

KERNEL keep_flux(Store store, Seam seam, FluxSums sums) {
    FOR_EACH(grain, store.owned) {
        double gain = 0;
        FOR_EACH_COPY(copy, grain) gain += sums.gains[copy];
        store.value(grain, sums.flux.into) += gain;
    }
}

// Those of plain spheres. It comes before the grains move.
KERNEL list_touches(Store store, WallContacts wall_contacts, Contacts contacts, Records records,
                    Ending end, TouchList touches) {
    FOR_EACH(grain, store.owned) {
        for (u32 index = 0; index < wall_contacts.count(grain); index++) {
            const WallContact& contact = wall_contacts.of(grain, index);
            if (!touches.wants(contact.wall)) continue;
            u32 at = wall_contacts.starts[grain] + index, constraint = contacts.first_wall() + at;
            ContactState state = state_of(contacts, records, constraint);
            Vec3 last = cast<double>(state.impulse),
                 slip = cast<double>(cross(state.normal, state.spin, state.velocity));
            double mass = 1 / mobility_of(contacts, records, constraint),
                   rubbing = rubbing_of(last, cast<double>(state.normal), slip, state.friction);
            Ball sphere = store.spheres[grain];
            Vec3 start = sphere.center + contact.normal * sphere.range - contact.shift;
            touches.add({start + travel_of(records, grain, end.substep) * 0.5, contact.normal,
                         (cast<double>(contacts.earlier[at].vector) + last) * (mass / end.seconds),
                         rubbing * mass / end.substep, contact.wall});
        }
    }
}
