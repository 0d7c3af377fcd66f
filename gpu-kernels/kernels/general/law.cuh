// One point of a general contact: its masses, and its impulse with all others held.
// This is cpu-kernels' solver/general/law.rs.
#pragma once
#include "general.cuh"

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
DEVICE void weigh(const GeneralConstraints& general, const Bench& bench, u32 at, Ease own) {
    PointConstraint& point = general.points[at];
    auto [s, t, normal] = around(point.normal.vector);
    Real3 sliding = {}, rolling = {};
    auto add = [&, s = s, t = t, normal = normal](u32 record, Real share, Real3 arm,
                                                  Real per_radius) {
        const Turning& turning = general.turnings[record];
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
    const GeneralConstraint& constraint = bench.constraint;
    add(constraint.ends.holder, constraint.shares[0], point.arms[0].vector,
        bench.holder.per_radius());
    if (!bench.anchored)
        add(constraint.ends.partner, constraint.shares[1], point.arms[1].vector,
            bench.partner.per_radius());
    point.response.vector = own.response;
    point.arms[0].extra = 1 / dot(normal, own.response, 0);
    point.arms[1].extra = 1 / (greater(sliding) + own.sliding);
    if (general.torques.length == 0) return;
    general.torques[at].extra = 1 / (greater(rolling) + own.rolling);
    general.spinning_masses[at] = 1 / own.spinning;
}

// Notes the masses that its records now have. Returns whether they are new.
DEVICE bool take_shares(const GeneralConstraints& general, u32 index, Bench& bench) {
    GeneralConstraint& constraint = bench.constraint;
    Real own = constraint.unit * bench.holder.now.linear.extra,
         other = constraint.unit * bench.partner.now.linear.extra;
    if (own == constraint.shares[0] && other == constraint.shares[1]) return false;
    general.list[index].shares[0] = constraint.shares[0] = own;
    general.list[index].shares[1] = constraint.shares[1] = other;
    return true;
}

// The part of `wanted` across `normal`, cut down to the length `limit`.
DEVICE Real3 on_disc(Real3 wanted, Real3 normal, Real limit) {
    Real3 across = axpy(normal, -dot(normal, wanted, 0), wanted);
    return across * fmin(limit / sqrt(dot(across, across, TINY)), Real(1));
}

// The impulse of cohesion in a substep.
DEVICE Real pull_of(const PairLaws& laws, Real gap, const Law& law) {
    return gap < laws.cohesion_range ? laws.cohesion * law.substep : 0;
}

// Whether a contact with this normal impulse is at its crushing limit.
DEVICE bool yields(const PairLaws& laws, Real pressing, const Law& law) {
    return pressing >= fma(Real(YIELDING), laws.crushing, -laws.cohesion) * law.substep;
}

// The set, after a substep that ended at `gap` with this normal impulse.
DEVICE Real set_after(const PairLaws& laws, Real set, Real gap, Real pressing, const Law& law) {
    if (laws.stiffness > 0) return fmax(set, -gap - laws.crushing / laws.stiffness);
    return yields(laws, pressing, law) ? fmax(set, -gap) : set;
}

// The new impulse, with the push in it that friction and rolling resistance draw on. The normal
// part is solved first, and the tangential part then sees what that did. `laws` may be null.
DEVICE Real4 solve_point(const Bench& bench, const PointConstraint& point, Real rebound,
                         const PairLaws* laws, const Law& law) {
    Real3 normal = point.normal.vector, slip = bench.slip(point);
    Real gap = bench.gap(point) + point.impulse.extra, mass = point.arms[0].extra;
    Real pull = laws ? pull_of(*laws, gap, law) : 0;
    Real parting = dot(normal, slip, 0), old = dot(normal, point.impulse.vector, 0) + pull;
    Real push = fma(-mass, parting + bias_of(law, gap, rebound), old);
    if (!(gap > 0 || rebound > 0)) push = fma(mass, point.response.extra, push) * law.keep;
    if (laws && laws->stiffness > 0) {
        // The spring is explicit, and so keeps its energy. The dashpot is implicit.
        Real spring = laws->stiffness * law.substep, dashpot = spring * laws->damping;
        push = gap < 0
                   ? (dashpot * fma(-mass, parting, old) - spring * gap * mass) / (mass + dashpot)
                   : 0;
    }
    push = fmax(laws ? fmin(push, laws->crushing * law.substep) : push, Real(0));
    slip = axpy(point.response.vector, push - old, slip);
    Real3 wanted = axpy(slip, -point.arms[1].extra, point.impulse.vector);
    return {axpy(normal, push - pull, on_disc(wanted, normal, bench.constraint.friction * push)),
            push};
}

// The new angular impulse. `held` is the old one, with the mass in rolling.
DEVICE Real3 solve_torque(const Bench& bench, const PointConstraint& point, Real4 held,
                          Real spinning_mass, Real push, const PairLaws& laws) {
    Real3 normal = point.normal.vector, spin = bench.spin();
    Real about = fma(-spinning_mass, dot(normal, spin, 0), dot(normal, held.vector, 0));
    Real limit = laws.spinning * push;
    Real3 across = on_disc(axpy(spin, -held.extra, held.vector), normal, laws.rolling * push);
    return axpy(normal, fmax(fmin(about, limit), -limit), across);
}
