// The curvatures at each point: solver-core's shape/curvature.rs, and `Curvatures::new` in
// contact/follow.rs, where the constants are described.
#include "../collision/solids.cuh"
#include "general.cuh"

constexpr double SHARP = 1e4, PARALLEL = 0.02, POINTED = 50, RANGE = 0.35, OPEN = 0.02;
constexpr double ON_FACE = 1e-4, UPRIGHT = 0.03;

// Symmetric, in a point's two tangents.
struct Curvature {
    double xx, yy, xy;

    DEVICE static Curvature along(double x, double y, double size) {
        return {x * x * size, y * y * size, x * y * size};
    }
    DEVICE Curvature plus(Curvature other, double factor = 1) const {
        return {xx + factor * other.xx, yy + factor * other.yy, xy + factor * other.xy};
    }
    DEVICE double trace() const { return xx + yy; }
    DEVICE double determinant() const { return xx * yy - xy * xy; }
    DEVICE Curvature straightened() const {
        double slight = determinant() / trace();
        return plus({1, 1, 0}, slight < 0.1 * trace() ? -slight * (1 + slight / trace()) : 0);
    }
    DEVICE bool bulges() const { return trace() > 0 && determinant() > 1e-9 * trace() * trace(); }
};

// Roughly how far a point in a piece's own axes is outside it.
DEVICE double height_over(const Hulls& hulls, const Convex& piece, Vec3 point) {
    double across = norm({point.x, point.y, 0}), along = fabs(point.z) - piece.size.z;
    if (piece.form == BOX) return greatest(sizes(point) - piece.size);
    if (piece.form == CAPSULE) return norm({across, fmax(along, 0.0), 0}) - piece.size.x;
    if (piece.form == CYLINDER) return fmax(across - piece.size.x, along);
    if (piece.form != HULL)
        return (norm(each_times(point, inverses(piece.size))) - 1) * smallest(piece.size);
    double most = -infinity();
#pragma unroll 1
    for (u32 face = hulls.list[piece.hull].faces.first; face < hulls.list[piece.hull].faces.end;
         face++)
        most = fmax(most, hulls.height(face, point));
    return most;
}

// `axes` are the two tangents and the outward normal.
DEVICE Curvature curvature_of(const Solids& solids, const Posed& posed, Vec3 arm, Matrix axes,
                              double sharp) {
    Vec3 whole = posed.orientation->undo(arm) / posed.scale;
    auto local = [&](const Convex& piece) { return piece.axes.local(whole - piece.position); };
    auto [nearest, end] = posed.solid->members;
    double least = infinity();
#pragma unroll 1
    for (u32 at = nearest, several = end - nearest > 1; several && at < end; at++) {
        const Convex& piece = solids.members[at].convex;
        double off = fabs(height_over(solids.hulls, piece, local(piece)));
        if (off < least) nearest = at, least = off;
    }
    const Convex& piece = solids.members[nearest].convex;
    auto into = [&](Vec3 vector) { return piece.axes.local(posed.orientation->undo(vector)); };
    Vec3 point = local(piece), s = into(axes.x), t = into(axes.y), normal = into(axes.z);
    double near = ON_FACE * solids.members[nearest].radius,
           round = 1 / (piece.size.x * posed.scale);
    auto ruled = [&](Vec3 line, double curvature) {
        double x = -dot(line, t), y = dot(line, s);
        return Curvature::along(x, y, curvature / fmax(x * x + y * y, 1e-200));
    };
    if (piece.form == TRIANGLES) return {};
    if (piece.form == BALL || piece.form == ELLIPSOID) {
        s = each_times(s, inverses(piece.size)), t = each_times(t, inverses(piece.size));
        return Curvature{}.plus({squared(s), squared(t), dot(s, t)},
                                norm(each_times(normal, piece.size)) / posed.scale);
    }
    if (piece.form == CAPSULE || piece.form == CYLINDER) {
        if (fabs(point.z) < piece.size.z - near) return ruled({0, 0, 1}, round);
        if (piece.form == CAPSULE) return {round, round, 0};
        if (norm({point.x, point.y, 0}) <= piece.size.x - near) return {};
        double lean = (normal.x * point.x + normal.y * point.y) / piece.size.x;
        double hoop = lean > UPRIGHT ? lean * round : 0;
        return ruled({-point.y, point.x, 0}, sharp - hoop).plus({hoop, hoop, 0});
    }
    u32 faces = 0;
    Vec3 edge = {};
    auto count = [&](bool on, Vec3 face) {
        if (on) edge = faces++ == 0 ? face : cross(edge, face);
    };
    if (piece.form == BOX) {
        Vec3 out = sizes(point) - piece.size;
        count(out.x > -near, {1, 0, 0}), count(out.y > -near, {0, 1, 0});
        count(out.z > -near, {0, 0, 1});
    } else {
        Span all = solids.hulls.list[piece.hull].faces;
#pragma unroll 1
        for (u32 face = all.first; face < all.end; face++)
            count(solids.hulls.height(face, point) > -near, solids.hulls.faces[face].normal);
    }
    return faces > 2 ? Curvature{sharp, sharp, 0} : faces == 2 ? ruled(edge, sharp) : Curvature{};
}

DEVICE Curvatures combined(Curvature own, Curvature other, Vec3 tangent, bool on_mesh,
                           double diameter, double radius) {
    double sharp = SHARP / diameter;
    bool own_sharp = own.trace() > 0.1 * sharp, other_sharp = other.trace() > 0.1 * sharp;
    if (other_sharp && !own_sharp && own.bulges()) other = {};
    if (own_sharp && !other_sharp && other.bulges()) own = {};
    if (own_sharp && other_sharp) own = own.straightened(), other = other.straightened();
    Curvature sum = own.plus(other);
    bool crosses = sum.bulges() && sum.determinant() > PARALLEL * own.trace() * other.trace();
    if (!(crosses || own.bulges() || other.bulges())) {
        Curvature line = other.trace() > 0 ? other : own;
        Curvature straight = Curvature{1, 1, 0}.plus(line, -1 / fmax(line.trace(), 0x1p-1022));
        if (on_mesh)
            own = own.plus(straight, sharp);
        else
            other = other.plus(straight, sharp);
        sum = own.plus(other);
    }
    Curvature radii = Curvature{}.plus({sum.yy, sum.xx, -sum.xy}, 1 / sum.determinant());
    double a = own.xx * radii.xx + own.xy * radii.xy, b = own.xx * radii.xy + own.xy * radii.yy,
           c = own.xy * radii.xx + own.yy * radii.xy, d = own.xy * radii.xy + own.yy * radii.yy;
    Vec3 relative = {a * other.xx + b * other.xy, c * other.xy + d * other.yy,
                     a * other.xy + b * other.yy};
    if (!((relative.x + relative.y) * diameter < POINTED)) relative = {};
    return {cast<Real>(tangent),
            cast<Real>(Vec3{radii.xx, radii.yy, radii.xy}),
            {Real(a), Real(b), Real(c), Real(d)},
            cast<Real>(relative),
            Real(RANGE * radius)};
}

// The two bodies of a manifold.
struct Met {
    Posed holder, partner;
    double diameter;
    // Otherwise the partners are walls.
    bool has_solid;

    DEVICE Met(const Store& store, const Reaches& reaches, const Solids& solids,
               const Array<Tool>& tools, const Manifold& manifold)
        : holder(Posed::of(solids, store.body(manifold.holder))),
          partner(holder),
          diameter(store.thickness_of(store.body(manifold.holder))),
          has_solid(manifold.other != NONE) {
        if (manifold.is_pair()) {
            partner = Posed::of(solids, store.body(manifold.other));
            diameter = fmin(diameter, store.thickness_of(store.body(manifold.other)));
        } else if (manifold.is_tool()) {
            const Tool& tool = tools[manifold.other - TOOL];
            partner = {&solids.list[reaches.kind_count + tool.part],
                       &tool.position,
                       &tool.velocity,
                       &tool.spin,
                       &tool.orientation,
                       1};
            diameter = fmin(diameter, tool.thickness);
        }
    }
};

KERNEL find_curvatures(Store store, Reaches reaches, Manifolds manifolds, Walls walls,
                       Solids solids, Array<Tool> tools, Materials materials,
                       GeneralConstraints general, double horizon, Array<Tally> tallies) {
    FOR_EACH(index, tallies[0].overflow ? 0 : tallies[0].manifolds) {
        Manifold met = manifolds.list[index];
        Body grain = store.body(met.holder);
        auto [holder, partner, diameter, has_solid] = Met(store, reaches, solids, tools, met);
        bool always = are_sprung_spheres(store, materials, met);
#pragma unroll 1
        for (u32 at = 0; at < met.count; at++) {
            const ContactPoint& point = manifolds.point(met, at);
            Curvatures& found = general.curvatures[manifolds.points_before[index] + at];
            found = {};
            double left = seen_gap(point) + 2 * horizon * fmin(point.parting, 0.0);
            if (!always && (point.gap != point.true_gap || left > OPEN * diameter)) continue;
            Matrix axes = around(point.normal);
            Curvature own = curvature_of(solids, holder, point.arms[0], axes, SHARP / diameter),
                      other = {};
            if (has_solid) {
                other = curvature_of(solids, partner, point.arms[1], {axes.x, axes.y, -axes.z},
                                     SHARP / diameter);
            } else if (own.bulges()) {
                Vec3 on_wall = point.arms[1];
                if (u32 movement = walls.list[point.wall].movement; movement != NONE)
                    on_wall = on_wall + walls.trajectories[movement].pivot;
                auto [hoop, size] =
                    hoop_of(walls, point.wall, on_wall, point.normal, 0.25 * diameter);
                other = Curvature::along(dot(axes.x, hoop), dot(axes.y, hoop), size);
                if (!own.plus(other, 3).bulges()) other = {};
            }
            bool on_mesh = solids.members[holder.solid->members.first].convex.form == TRIANGLES;
            found = combined(own, other, axes.x, on_mesh, diameter,
                             fmin(grain.radius, partner.scale * partner.solid->radius));
        }
    }
}
