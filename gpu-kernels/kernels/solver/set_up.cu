// The narrow phase: each pair's geometry and history, written to its constraint.
#include "../search/shapes.cuh"
#include "materials.cuh"
#include "survey.cuh"
#include "tracking.cuh"

struct PlainContact {
    Ends ends;
    Vec3 normal;
    double gap, true_gap, diameter, parting;
    double friction, restitution, mobility;
    History history;
};

// Takes any inherited overlap out of the gap, counts the contact in `survey`, and sets it up.
DEVICE void set_up_constraint(const Contacts& contacts, u32 at, const PlainContact& met,
                              double horizon, Survey& survey) {
    float inherited = fminf(met.history.inherited, float(fmax(-met.true_gap, 0.0)));
    double gap = met.gap + inherited, per_diameter = 1 / met.diameter;
    double impact = gap + met.parting * horizon < 0 ? -met.parting : 0;
    survey = join(survey, {(-met.true_gap - inherited) * per_diameter, inherited * per_diameter,
                           impact * per_diameter});
    contacts.ends[at] = met.ends;
    contacts.planes[at] = {cast<Real>(met.normal), Real(gap)};
    contacts.impulses[at] = {cast<Real>(met.history.force), Real(met.friction)};
    contacts.inherited[at] = inherited;
    if (contacts.bounces.length > 0) {
        Real owed = Real(energy_of(met.history.rebound) / met.mobility);
        contacts.bounces[at] = {{Real(met.restitution), 1, 0, 0, owed}, Real(met.parting)};
    }
}

DEVICE History recall(const Store& store, u32 held) {
    if (held == NONE) return {};
    History history = store.contacts[held & ~PARTNERS];
    if (held & PARTNERS) history.force = Vec3{} - history.force;
    return history;
}

DEVICE PlainContact meet(const Store& store, Ends ends, u32 held, const Materials& materials,
                         double horizon) {
    Body body = store.body(ends.holder), other = store.body(ends.partner);
    auto [normal, gap, true_gap] = between_spheres(body, other, horizon);
    const Surface& surface =
        materials.surfaces[materials.pair(body, materials.of_kind[other.kind])];
    return {ends,
            normal,
            gap,
            true_gap,
            2 * fmin(body.radius, other.radius),
            dot(normal, other.velocity - body.velocity),
            materials.friction(surface, body.position + normal * body.radius),
            surface.restitution,
            1 / body.mass + 1 / other.mass,
            recall(store, held)};
}

// What the sweep needs to follow a pair, or to let it join.
DEVICE Real4 separation_of(const Store& store, const Reaches& reaches, const PlainContact& met,
                           bool waits, double horizon) {
    Body body = store.body(met.ends.holder), other = store.body(met.ends.partner);
    double turn = TRACKED_TURN * (body.radius + other.radius);
    bool tracked = met.history.inherited == 0 &&
                   squared(other.velocity - body.velocity) * (horizon * horizon) > turn * turn;
    Real reach = reaches.lengths[met.ends.holder] + reaches.lengths[met.ends.partner];
    return {cast<Real>(other.position - body.position), waits     ? reach
                                                        : tracked ? TRACKED
                                                                  : UNTRACKED};
}

// Only the tally says how many pairs there are, since the host has not heard yet.
KERNEL set_up(Store store, Reaches reaches, Pairs pairs, WallContacts wall_contacts, Walls walls,
              Materials materials, Contacts contacts, Records records, double horizon,
              Array<Tally> tallies, Array<Vec3> belts) {
    Tally& tally = tallies[0];
    if (tally.overflow) return;
    Survey survey = {};
    FOR_EACH(pair, tally.pairs) {
        PlainContact met = meet(store, pairs.ends[pair], pairs.histories[pair], materials, horizon);
        u32 constraint = pairs.constraints[pair];
        set_up_constraint(contacts, constraint, met, horizon, survey);
        if (contacts.separations.length > 0) {
            contacts.separations[constraint] =
                separation_of(store, reaches, met, pairs.colours[pair] == STANDBY, horizon);
        }
    }
    FOR_EACH(grain, store.count()) {
        Body body = store.body(grain);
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
                Vec3 belt = belts.length > 0 ? belts[contact.wall] : Vec3{};
                contacts.wall_motions[wall_contacts.starts[grain] + index] =
                    MovingWall::of(walls, contact, body, belt);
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
            set_up_constraint(contacts, tally.pairs + wall_contacts.starts[grain] + index, met,
                              horizon, survey);
            contacts.earlier[wall_contacts.starts[grain] + index] = {};
        }
    }
    add_survey(survey, tally);
}
