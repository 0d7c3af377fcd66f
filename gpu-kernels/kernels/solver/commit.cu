// The end of a step: from the solver's arrays back to bodies and histories.
#include "ending.cuh"

// A checkpoint has a colour and its partner's id in one word.
constexpr u64 COLOURED_IDS = 1ull << 58;

KERNEL commit(Store store, Pairs pairs, WallContacts wall_contacts, Array<u32> points, Seam seam,
              Contacts contacts, Records records, Law law, Ending end) {
    FOR_EACH(grain, store.owned) {
        Row row = new_row(pairs, wall_contacts, points, seam, grain);
        // `mobility` is the true one, which a seam's copies may not have.
        auto remember = [&](u32 constraint, u64 partner, u32 colour, auto mobility) {
            Real3 impulse = contacts.impulses[constraint].vector;
            bool bouncy = contacts.bounces.length > 0;
            double mass =
                is_zero(impulse) && !bouncy ? 0 : 1 / mobility_of(contacts, records, constraint);
            Vec3 force = cast<double>(impulse) * (mass / end.substep);
            float left = end.left_of(contacts.inherited[constraint]), rebound = 0;
            if (bouncy) {
                ContactState state = state_of(contacts, records, constraint);
                Impact impact = contacts.bounces[constraint].impact;
                impact.settle(dot(state.normal, state.velocity, 0),
                              dot(state.normal, state.impulse, 0), 1, law);
                rebound = rebound_of(impact.owed * mass * mobility());
            }
            if (colour >= 64 || partner >= COLOURED_IDS) colour = NONE;
            if (is_zero(force) && left == 0 && rebound == 0 && colour == NONE) return;
            store.colours[row.start + row.count] = colour;
            store.contacts[row.start + row.count++] = {partner, Vec3{} + force, rebound, left};
        };
        Body body = store.body(grain);
        FOR_EACH_COPY(copy, grain) {
            for (u32 pair = pairs.starts[copy]; pair < pairs.starts[copy + 1]; pair++) {
                Body other = store.body(pairs.ends[pair].partner);
                remember(pairs.constraints[pair], other.id,
                         copy == grain ? pairs.colours[pair] : NONE,
                         [&] { return 1 / body.mass + 1 / other.mass; });
            }
        }
        for (u32 index = 0; index < wall_contacts.count(grain); index++) {
            remember(contacts.first_wall() + wall_contacts.starts[grain] + index,
                     wall_partner(wall_contacts.of(grain, index).normal), NONE,
                     [&] { return 1 / body.mass; });
        }
        store.rows[grain] = row;

        Grain moved = advanced(store, records, grain, end);
        body.position = moved.position, body.velocity = moved.velocity;
        body.spin = moved.spin, body.orientation = moved.orientation;
    }
}
