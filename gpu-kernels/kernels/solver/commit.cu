// The end of a step: from the solver's arrays back to bodies, histories and wall loads.
#include "contacts.cuh"

// As `Grain::advance` on the host.
DEVICE void advance(Grain& body, Vec3 shift, Vec3 velocity, Vec3 spin, double seconds) {
    Vec3 half_turn = (body.spin + spin) * (0.25 * seconds);
    double angle_squared = squared(half_turn), angle = sqrt(angle_squared);
    double w = 1, scale = 1 + angle_squared * (1.0 / 3.0 + angle_squared * (2.0 / 15.0));
    if (angle_squared >= 1e-5) {
        w = cospi(angle / PI);
        scale = sinpi(angle / PI) / angle;
    }
    body.orientation = (Quaternion{w, half_turn * scale} * body.orientation).normalized();
    body.position = body.position + shift;
    body.velocity = velocity;
    body.spin = spin;
}

KERNEL commit(Store store, Sorted sorted, Pairs pairs, WallContacts wall_contacts,
              Array<u32> points, Contacts contacts, Records records, Law law, Ending end,
              Loads loads) {
    FOR_EACH(grain, sorted.slots.length) {
        u32 slot = sorted.slots[grain];
        if (slot >= store.owned) continue;
        Row row = new_row(pairs, wall_contacts, points, grain);
        // `mobility` is the true one, which a seam's copies may not have.
        auto remember = [&](u32 constraint, u64 partner, double mobility) {
            double mass = 1 / mobility_of(contacts, records, constraint);
            Vec3 force = cast<double>(contacts.impulses[constraint].vector) * (mass / end.substep);
            float left = end.left_of(contacts.inherited[constraint]);
            float rebound = 0;
            if (contacts.bounces.length > 0) {
                ContactState state = state_of(contacts, records, constraint);
                Impact impact = contacts.bounces[constraint].impact;
                impact.settle(dot(state.normal, state.velocity, 0),
                              dot(state.normal, state.impulse, 0), 1, law);
                rebound = rebound_of(impact.owed * mass * mobility);
            }
            if (!is_zero(force) || left > 0 || rebound != 0) {
                store.contacts[row.start + row.count++] = {partner, force, rebound, left};
            }
        };
        Grain& body = store.bodies[slot];
        for (u32 pair = pairs.starts[grain]; pair < pairs.starts[grain + 1]; pair++) {
            const Grain& other = store.bodies[sorted.slots[pairs.ends[pair].partner]];
            remember(pairs.constraints[pair], other.id, 1 / body.mass + 1 / other.mass);
        }

        Vec3 shift = travel_of(records, grain, end.substep);
        for (u32 index = 0; index < wall_contacts.count(grain); index++) {
            const WallContact& contact = wall_contacts.of(grain, index);
            u32 at = wall_contacts.starts[grain] + index, constraint = contacts.first_wall() + at;
            remember(constraint, wall_partner(contact.normal), 1 / body.mass);
            Vec3 whole = cast<double>(contacts.earlier[at].vector) +
                         cast<double>(contacts.impulses[constraint].vector);
            Vec3 force = whole / (mobility_of(contacts, records, constraint) * end.seconds);
            Vec3 point = body.position + shift * 0.5 + contact.normal * body.radius - contact.shift;
            loads.of_contact[at] = {force, cross(point, force)};
            loads.walls[at] = contact.wall;
        }
        store.rows[slot] = row;

        if (store.inertia_of(body)) continue;
        Record now = records.now[grain];
        Vec3 spin = cast<double>(now.angular.vector) * (1 / body.radius);
        advance(body, shift, cast<double>(now.linear.vector), spin, end.seconds);
    }
}

// Each wall has `blocks` blocks in a row.
KERNEL sum_loads(Loads loads, u32 blocks, Array<Load> results) {
    Load sum = {};
    u32 wall = blockIdx.x / blocks, first = blockIdx.x % blocks * blockDim.x + threadIdx.x;
    for (u32 at = first; at < loads.walls.length; at += blocks * blockDim.x) {
        if (loads.walls[at] == wall) sum = join(sum, loads.of_contact[at]);
    }
    reduce_block(sum, results);
}
