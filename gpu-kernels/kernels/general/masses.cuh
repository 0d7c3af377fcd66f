// The masses of a constraint's points: cpu-kernels' solver/general/masses.rs.
#pragma once
#include "general.cuh"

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
struct PointMobility {
    Real3 response;
    Real sliding, rolling, spinning;
};

// `own` is that of the anchor.
DEVICE void weigh(const GeneralConstraints& general, const Gathered& pair, u32 at,
                  PointMobility own) {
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
    const GeneralConstraint& constraint = pair.constraint;
    add(constraint.ends.holder, constraint.shares[0], point.arms[0].vector,
        pair.holder.per_radius());
    if (!pair.anchored)
        add(constraint.ends.partner, constraint.shares[1], point.arms[1].vector,
            pair.partner.per_radius());
    point.response.vector = own.response;
    point.arms[0].extra = 1 / dot(normal, own.response, 0);
    point.arms[1].extra = 1 / (greater(sliding) + own.sliding);
    if (general.torques.length == 0) return;
    general.torques[at].extra = 1 / (greater(rolling) + own.rolling);
    general.spinning_masses[at] = 1 / own.spinning;
}

// Notes the masses that its records now have. Returns whether they are new.
DEVICE bool take_shares(const GeneralConstraints& general, u32 index, Gathered& pair) {
    GeneralConstraint& constraint = pair.constraint;
    Real own = constraint.unit * pair.holder.now.linear.extra,
         other = constraint.unit * pair.partner.now.linear.extra;
    if (own == constraint.shares[0] && other == constraint.shares[1]) return false;
    general.list[index].shares[0] = constraint.shares[0] = own;
    general.list[index].shares[1] = constraint.shares[1] = other;
    return true;
}
