// How good the substeps so far are.
#include "contacts.cuh"

struct Trial {
    double overlap, overshoot, misfit, effort, top_speed;
};

DEVICE Trial join(const Trial& a, const Trial& b) {
    return {fmax(a.overlap, b.overlap), fmax(a.overshoot, b.overshoot), a.misfit + b.misfit,
            a.effort + b.effort, fmax(a.top_speed, b.top_speed)};
}

DEVICE Trial measure_contact(const Contacts& contacts, const Records& records, u32 constraint,
                             const Law& law) {
    Ends ends = contacts.ends[constraint];
    Real radius = records.now[ends.holder].angular.extra;
    if (ends.partner != NONE) radius = fmin(radius, records.now[ends.partner].angular.extra);
    ContactState state = state_of(contacts, records, constraint);
    Impact impact = contacts.bounces.length > 0 ? contacts.bounces[constraint].impact : Impact{};
    Real3 change = solve(law, state, impact.rebound, impact.least) - state.impulse;
    Real gap = fma(dot(state.normal, state.velocity, 0), law.substep, state.gap);
    return {-0.5 * gap / radius, 0, dot(change, change, 0), dot(state.impulse, state.impulse, 0),
            0};
}

// It also raises the speeds that the search keeps for another try to those that the bodies had.
KERNEL measure(Store store, Sorted sorted, Contacts contacts, Records records, Law law,
               double substep, double seconds, Array<Trial> results) {
    Trial trial = {};
    FOR_EACH(constraint, contacts.ends.length)
    trial = join(trial, measure_contact(contacts, records, constraint, law));
    FOR_EACH(grain, sorted.slots.length) {
        u32 slot = sorted.slots[grain];
        if (slot >= store.owned) continue;
        // A spin that is not finite spoils the product with zero.
        double spoilt = 0.0 * squared(cast<double>(records.now[grain].angular.vector));
        bool shaped = store.inertia_of(store.bodies[slot]);
        double turn = shaped ? norm(turn_of(records, grain, substep)) : spoilt;
        float travel = float(norm(travel_of(records, grain, substep)) + turn);
        if (!(travel < infinity())) {
            trial.overshoot = infinity();
        } else if (travel > sorted.reach[slot]) {
            store.speeds[slot] = fmaxf(store.speeds[slot], float(2 * travel / seconds));
            trial = join(trial, {0, travel - sorted.reach[slot], 0, 0, store.speeds[slot]});
        }
    }
    reduce_block(trial, results);
}
