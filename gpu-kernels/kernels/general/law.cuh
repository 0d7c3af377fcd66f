// One point of a general contact: its masses, and its impulse with all others held.
// This is cpu-kernels' solver/general/law.rs.
#pragma once
#include "patches.cuh"

// A contact that pushes with this share of its crushing limit is yielding.
constexpr double YIELDING = 0.999;

// A part's mobility as a grain's contact sees it, column by column.
struct Mobility {
    Load columns[6];

    DEVICE Load operator*(const Load& by) const {
        auto part = [&](u32 first, Vec3 of) {
            const Load *x = &columns[first], *y = x + 1, *z = x + 2;
            return Load{Matrix{x->force, y->force, z->force} * of,
                        Matrix{x->torque, y->torque, z->torque} * of};
        };
        return join(part(0, by.force), part(3, by.torque));
    }
};

// The greater eigenvalue of [[x, z], [z, y]].
DEVICE Real greater(Real3 block) {
    Real half = (block.x - block.y) / 2;
    return block.y + half + sqrt(fma(half, half, block.z * block.z));
}

// How easily a point gives way, over the unit mass.
struct Ease {
    Real3 response;
    Real sliding, rolling, spinning;
};

// `own` is that of the anchor.
DEVICE void weigh(const Patches& patches, const Bench& bench, u32 at, Ease own) {
    Pin& pin = patches.pins[at];
    auto [s, t, normal] = around(pin.normal.vector);
    Real3 sliding = {}, rolling = {};
    auto add = [&, s = s, t = t, normal = normal](u32 record, Real share, Real3 arm,
                                                  Real per_radius) {
        const Turning& turning = patches.turnings[record];
        own.response =
            axpy(cross(turning * cross(arm, normal, {}), arm, normal), share, own.response);
        Real3 a = cross(arm, s, {}), b = cross(arm, t, {});
        sliding = axpy({1 + turning.form(a, a), 1 + turning.form(b, b), turning.form(b, a)}, share,
                       sliding);
        Real weight = share * per_radius * per_radius;
        rolling =
            axpy({turning.form(s, s), turning.form(t, t), turning.form(t, s)}, weight, rolling);
        own.spinning = fma(weight, turning.form(normal, normal), own.spinning);
    };
    const Patch& patch = bench.patch;
    add(patch.ends.holder, patch.shares[0], pin.arms[0].vector, bench.holder.per_radius());
    if (!bench.anchored)
        add(patch.ends.partner, patch.shares[1], pin.arms[1].vector, bench.partner.per_radius());
    pin.response.vector = own.response;
    pin.arms[0].extra = 1 / dot(normal, own.response, 0);
    pin.arms[1].extra = 1 / (greater(sliding) + own.sliding);
    if (patches.torques.length == 0) return;
    patches.torques[at].extra = 1 / (greater(rolling) + own.rolling);
    patches.spinning_masses[at] = 1 / own.spinning;
}

// Notes the masses that its records now have. Returns whether they are new.
DEVICE bool take_shares(const Patches& patches, u32 index, Bench& bench) {
    Patch& patch = bench.patch;
    Real own = patch.unit * bench.holder.now.linear.extra,
         other = patch.unit * bench.partner.now.linear.extra;
    if (own == patch.shares[0] && other == patch.shares[1]) return false;
    patches.list[index].shares[0] = patch.shares[0] = own;
    patches.list[index].shares[1] = patch.shares[1] = other;
    return true;
}

// The part of `wanted` across `normal`, cut down to the length `limit`.
DEVICE Real3 on_disc(Real3 wanted, Real3 normal, Real limit) {
    Real3 across = axpy(normal, -dot(normal, wanted, 0), wanted);
    return across * fmin(limit / sqrt(dot(across, across, TINY)), Real(1));
}

// The impulse of cohesion in a substep.
DEVICE Real pull_of(const PatchLaws& laws, Real gap, const Law& law) {
    return gap < laws.cohesion_range ? laws.cohesion * law.substep : 0;
}

// Whether a contact with this normal impulse is at its crushing limit.
DEVICE bool yields(const PatchLaws& laws, Real pressing, const Law& law) {
    return pressing >= fma(Real(YIELDING), laws.crushing, -laws.cohesion) * law.substep;
}

// The set, after a substep that ended at `gap` with this normal impulse.
DEVICE Real set_after(const PatchLaws& laws, Real set, Real gap, Real pressing, const Law& law) {
    if (laws.stiffness > 0) return fmax(set, -gap - laws.crushing / laws.stiffness);
    return yields(laws, pressing, law) ? fmax(set, -gap) : set;
}

// The new impulse, with the push in it that friction and rolling resistance draw on. The normal
// part is solved first, and the tangential part then sees what that did. `laws` may be null.
DEVICE Real4 solve_pin(const Bench& bench, const Pin& pin, Real rebound, const PatchLaws* laws,
                       const Law& law) {
    Real3 normal = pin.normal.vector, slip = bench.slip(pin);
    Real gap = bench.gap(pin) + pin.impulse.extra, mass = pin.arms[0].extra;
    Real pull = laws ? pull_of(*laws, gap, law) : 0;
    Real parting = dot(normal, slip, 0), old = dot(normal, pin.impulse.vector, 0) + pull;
    Real push = fma(-mass, parting + bias_of(law, gap, rebound), old);
    if (!(gap > 0 || rebound > 0)) push = fma(mass, pin.response.extra, push) * law.keep;
    if (laws && laws->stiffness > 0) {
        // The spring is explicit, and so keeps its energy. The dashpot is implicit.
        Real spring = laws->stiffness * law.substep, dashpot = spring * laws->damping;
        push = gap < 0
                   ? (dashpot * fma(-mass, parting, old) - spring * gap * mass) / (mass + dashpot)
                   : 0;
    }
    push = fmax(laws ? fmin(push, laws->crushing * law.substep) : push, Real(0));
    slip = axpy(pin.response.vector, push - old, slip);
    Real3 wanted = axpy(slip, -pin.arms[1].extra, pin.impulse.vector);
    return {axpy(normal, push - pull, on_disc(wanted, normal, bench.patch.friction * push)), push};
}

// The new angular impulse. `held` is the old one, with the mass in rolling.
DEVICE Real3 solve_torque(const Bench& bench, const Pin& pin, Real4 held, Real spinning_mass,
                          Real push, const PatchLaws& laws) {
    Real3 normal = pin.normal.vector, spin = bench.spin();
    Real about = fma(-spinning_mass, dot(normal, spin, 0), dot(normal, held.vector, 0));
    Real limit = laws.spinning * push;
    Real3 across = on_disc(axpy(spin, -held.extra, held.vector), normal, laws.rolling * push);
    return axpy(normal, fmax(fmin(about, limit), -limit), across);
}
