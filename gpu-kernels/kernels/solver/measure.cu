// How good the substeps so far are, and what a commit would make of them.
#include "../store/look.cuh"
#include "ending.cuh"
#include "tracking.cuh"

// A contact on a seam is summed by the rank that owns its holder.
DEVICE Measure measure_contact(const Contacts& contacts, const Records& records, const Seam& seam,
                               u32 constraint, const Law& law) {
    Ends ends = contacts.ends[constraint];
    Real radius = records.now[ends.holder].angular.extra;
    if (ends.partner != NONE) radius = fmin(radius, records.now[ends.partner].angular.extra);
    ContactState state = state_of(contacts, records, constraint);
    if (constraint < contacts.separations.length && contacts.separations[constraint].extra > 0) {
        // On standby it has no overlap, unless a knock has been harder than the search expected.
        Real3 apart = axpy(state.velocity, law.substep, apart_now(contacts, records, constraint));
        return {-0.5 * (sqrt(dot(apart, apart, 0)) - touching_distance(records, ends)) / radius};
    }
    Real gap = fma(dot(state.normal, state.velocity, 0), law.substep, state.gap);
    if (ends.holder >= seam.copied) return {-0.5 * gap / radius};
    Impact impact = contacts.bounces.length > 0 ? contacts.bounces[constraint].impact : Impact{};
    Real3 change = solve(law, state, impact.rebound, impact.least) - state.impulse;
    return {-0.5 * gap / radius, 0, dot(change, change, 0), dot(state.impulse, state.impulse, 0)};
}

// It also raises the speed that the search keeps for another try to the one that the grain had.
DEVICE Measure measure_grain(const Store& store, const Reaches& reaches, const Records& records,
                             u32 grain, const Ending& end) {
    // A spin that is not finite spoils the product with zero.
    double spoilt = 0.0 * squared(cast<double>(records.now[grain].angular.vector));
    bool shaped = store.inertia_of(store.body(grain));
    double turn = shaped ? norm(turn_of(records, grain, end.substep)) : spoilt;
    float travel = float(norm(travel_of(records, grain, end.substep)) + turn);
    if (!(travel < infinity())) return {0, infinity()};
    if (travel <= reaches.lengths[grain]) return {};
    store.speeds[grain] = fmaxf(store.speeds[grain], float(2 * travel / end.seconds));
    return {0, travel - reaches.lengths[grain], 0, 0, store.speeds[grain]};
}

DEVICE void load_walls(const Store& store, const WallContacts& wall_contacts,
                       const Contacts& contacts, const Records& records, const Loads& loads,
                       u32 grain, const Ending& end) {
    for (u32 index = 0; index < wall_contacts.count(grain); index++) {
        const WallContact& contact = wall_contacts.of(grain, index);
        u32 at = wall_contacts.starts[grain] + index, constraint = contacts.first_wall() + at;
        Vec3 whole = cast<double>(contacts.earlier[at].vector) +
                     cast<double>(contacts.impulses[constraint].vector);
        Vec3 force = whole / (mobility_of(contacts, records, constraint) * end.seconds);
        Ball sphere = store.spheres[grain];
        Vec3 point = sphere.center + travel_of(records, grain, end.substep) * 0.5 +
                     contact.normal * sphere.range - contact.shift;
        loads.of_contact[at] = {force, cross(point, force)};
        loads.walls[at] = contact.wall;
    }
}

// With room in `watch.sums`, it also finds the walls' loads, and looks at the grains as a commit
// would leave them. The host then need not wait for the commit.
KERNEL measure(Store store, Reaches reaches, WallContacts wall_contacts, Seam seam, Colours colours,
               Contacts contacts, Records records, Law law, Ending end, Loads loads, Watch watch,
               Array<Measure> results) {
    Measure all = {};
    if (this_thread() == 0) all.spared = double(colours.progress[0].spared);
    FOR_EACH(constraint, contacts.ends.length)
        all = join(all, measure_contact(contacts, records, seam, constraint, law));
    FOR_EACH(grain, store.owned)
        all = join(all, measure_grain(store, reaches, records, grain, end));
    reduce_block(all, results);
    if (watch.sums.length == 0) return;
    FOR_EACH(grain, store.owned)
        load_walls(store, wall_contacts, contacts, records, loads, grain, end);
    look_at(store, watch, [&](u32 grain) { return advanced(store, records, grain, end); });
}
