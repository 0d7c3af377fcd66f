// The narrow phase: each pair's geometry and history, written to its constraint.
#include "../search/shapes.cuh"
#include "../search/spheres.cuh"
#include "contacts.cuh"
#include "materials.cuh"

struct Survey {
    double overlap, inherited_overlap, impact_rate, centripetal;
};

DEVICE Survey join(const Survey& a, const Survey& b) {
    return {fmax(a.overlap, b.overlap), fmax(a.inherited_overlap, b.inherited_overlap),
            fmax(a.impact_rate, b.impact_rate), fmax(a.centripetal, b.centripetal)};
}

struct PlainContact {
    Ends ends;
    Vec3 normal;
    double gap, true_gap, diameter, parting;
    double friction, restitution, mobility;
    History history;
};

// Takes any inherited overlap out of the gap, counts the contact in `survey`, and sets it up.
DEVICE void set_up_constraint(const Contacts& contacts, u32 at, const PlainContact& met, double horizon,
                              Survey& survey) {
    float inherited = fminf(met.history.inherited, float(fmax(-met.true_gap, 0.0)));
    double gap = met.gap + inherited, per_diameter = 1 / met.diameter;
    double impact = gap + met.parting * horizon < 0 ? -met.parting : 0;
    survey = join(survey, {(-met.true_gap - inherited) * per_diameter, inherited * per_diameter,
                           impact * per_diameter, 0});
    contacts.ends[at] = met.ends;
    contacts.planes[at] = {cast<Real>(met.normal), Real(gap)};
    contacts.impulses[at] = {cast<Real>(met.history.force), Real(met.friction)};
    contacts.inherited[at] = inherited;
    if (contacts.bounces.length > 0) {
        Real owed = Real(energy_of(met.history.rebound) / met.mobility);
        contacts.bounces[at] = {{Real(met.restitution), 1, 0, 0, owed}, Real(met.parting)};
    }
}

DEVICE u32 find_history(const Store& store, u32 slot, u64 partner) {
    Row row = store.rows[slot];
#pragma unroll 1
    for (u32 held = row.start; held < row.start + row.count; held++) {
        if (store.contacts[held].partner == partner) return held;
    }
    return NONE;
}

// Either body may hold the history.
DEVICE History recall(const Store& store, u32 slot, u32 other) {
    u32 held = find_history(store, slot, store.bodies[other].id);
    if (held != NONE) return store.contacts[held];
    held = find_history(store, other, store.bodies[slot].id);
    if (held == NONE) return {};
    History history = store.contacts[held];
    history.force = Vec3{} - history.force;
    return history;
}

DEVICE PlainContact meet(const Store& store, u32 slot, u32 other_slot, const Materials& materials,
                    double horizon) {
    const Grain &body = store.bodies[slot], &other = store.bodies[other_slot];
    auto [normal, gap, true_gap] = between_spheres(body, other, horizon);
    const Surface& surface =
        materials.surfaces[materials.pair(body, materials.of_kind[other.kind])];
    return {{},
            normal,
            gap,
            true_gap,
            2 * fmin(body.radius, other.radius),
            dot(normal, other.velocity - body.velocity),
            materials.friction(surface, body.position + normal * body.radius),
            surface.restitution,
            1 / body.mass + 1 / other.mass,
            recall(store, slot, other_slot)};
}

KERNEL set_up(Store store, Sorted sorted, Pairs pairs, WallContacts wall_contacts, Walls walls,
              Seam seam, Materials materials, Contacts contacts, Records records, double horizon,
              Array<Survey> results) {
    Survey survey = {};
    FOR_EACH(pair, pairs.ends.length) {
        Ends ends = pairs.ends[pair];
        u32 other = sorted.slots[ends.partner];
        PlainContact met = meet(store, sorted.slots[ends.holder], other, materials, horizon);
        // A contact with a ghost acts on a copy of its holder.
        if (other >= store.owned) ends.holder = sorted.slots.length + seam.of_grain[ends.holder];
        met.ends = ends;
        set_up_constraint(contacts, pairs.constraints[pair], met, horizon, survey);
    }
    FOR_EACH(grain, sorted.slots.length) {
        const Grain& body = store.bodies[sorted.slots[grain]];
        records.now[grain] = {{cast<Real>(body.velocity), Real(1 / body.mass)},
                              {cast<Real>(body.spin * body.radius), Real(body.radius)}};
        records.shifts[grain] = {};
        for (u32 index = 0; index < wall_contacts.count(grain); index++) {
            const WallContact& contact = wall_contacts.of(grain, index);
            double parting = -dot(contact.normal, body.velocity), diameter = 2 * body.radius;
            Vec3 point = body.position + contact.normal * body.radius;
            if (contacts.wall_motions.length > 0) {
                if (u32 movement = walls.list[contact.wall].movement; movement != NONE)
                    parting += dot(contact.normal,
                                   walls.trajectories[movement].rate_at(point - contact.shift, 0));
                contacts.wall_motions[wall_contacts.starts[grain] + index] =
                    MovingWall::of(walls, contact, body);
            }
            const Surface& surface =
                materials.surfaces[materials.pair(body, materials.of_wall[contact.wall])];
            if (contact.gap + (parting - 0.5 * contact.centripetal * horizon) * horizon < 0) {
                survey.centripetal = fmax(survey.centripetal, contact.centripetal / diameter);
            }
            PlainContact met = {{grain, NONE},
                           contact.normal,
                           contact.gap,
                           contact.distance - body.radius,
                           diameter,
                           parting,
                           materials.friction(surface, point),
                           surface.restitution,
                           1 / body.mass,
                           contact.history};
            set_up_constraint(contacts, contacts.first_wall() + wall_contacts.starts[grain] + index,
                              met, horizon, survey);
            contacts.earlier[wall_contacts.starts[grain] + index] = {};
        }
    }
    reduce_block(survey, results);
}
