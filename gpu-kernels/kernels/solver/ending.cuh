// Where the substeps leave a grain.
#pragma once
#include "contacts.cuh"

// As `Grain::advance` on the host.
DEVICE void roll(Grain& body, Vec3 spin, double seconds) {
    Vec3 half_turn = (body.spin + spin) * (0.25 * seconds);
    double angle_squared = squared(half_turn), angle = sqrt(angle_squared);
    double w = 1, scale = 1 + angle_squared * (1.0 / 3.0 + angle_squared * (2.0 / 15.0));
    if (angle_squared >= 1e-5) {
        w = cospi(angle / PI);
        scale = sinpi(angle / PI) / angle;
    }
    body.orientation = (Quaternion{w, half_turn * scale} * body.orientation).normalized();
    body.spin = spin;
}

// The angular acceleration of a free grain with this spin, both in its own axes.
DEVICE Vec3 gyration_of(const Inertia& inertia, Vec3 spin) {
    return inertia.turning * cross(inertia.tensor * spin, spin);
}

// As `Inertia::tumble` on the host.
DEVICE void tumble(Grain& body, const Inertia& inertia, Vec3 turn, Vec3 spin, double substep,
                   double step) {
    turn = body.orientation.undo(turn), spin = body.orientation.undo(spin);
    Vec3 gyration = gyration_of(inertia, body.orientation.undo(body.spin));
    spin = spin - gyration * (step - 0.5 * substep), turn = turn - gyration * (0.5 * step * step);
    double twice_energy =
        dot(spin, inertia.tensor * spin) + 2 * dot(gyration, inertia.tensor * (spin * step - turn));
    // Cayley's map turns by twice the arctangent of half its argument, which this undoes.
    turn = turn * (1 + squared(turn) * (1.0 / 12 + squared(turn) / 120));
    Vec3 swept = inertia.tensor * turn;
    auto by = [&] { return Quaternion{2, turn}.normalized(); };
#pragma unroll 1
    for (u32 round = 0; round < 12; round++) {
        Vec3 last = turn;
        turn = inertia.turning * ((swept + by().undo(swept)) * 0.5);
        if (squared(turn - last) <= 1e-13 * squared(turn) + 1e-22) break;
    }
    body.orientation = (body.orientation * by()).normalized();
    Vec3 momentum = by().undo(inertia.tensor * spin);
    spin = inertia.turning * momentum;
    double ratio = twice_energy / fmax(dot(spin, momentum), 0x1p-1022);
    body.spin = body.orientation.apply(spin) * sqrt(fmin(fmax(ratio, 0.8), 1.25));
}

DEVICE Grain advanced(const Store& store, const Records& records, u32 grain, const Ending& end) {
    Grain body = store.body(grain).whole();
    Vec3 spin = cast<double>(records.now[grain].angular.vector);
    if (const Inertia* inertia = store.inertia_of(body)) {
        tumble(body, *inertia, turn_of(records, grain, end.substep) / body.radius,
               spin / body.radius, end.substep, end.seconds);
    } else {
        roll(body, spin * (1 / body.radius), end.seconds);
    }
    body.position = body.position + travel_of(records, grain, end.substep);
    body.velocity = cast<double>(records.now[grain].linear.vector);
    return body;
}
