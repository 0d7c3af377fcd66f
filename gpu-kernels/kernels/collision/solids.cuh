// The shapes of grains and tools, and their pieces in the world.
#pragma once
#include "convex.cuh"
#include "manifolds.cuh"

HOST_STRUCT(Member);
HOST_STRUCT(Solid);
HOST_STRUCT(Solids);

// Calls `each` with the shift of every image of a tool that may come into a ball.
template <class Each>
DEVICE void each_near_image(const Walls& walls, const Tool& tool, Ball ball, Each each) {
    double range = ball.range + tool.radius + tool.reach;
    each_image(walls.images, tool.anchor, ball, [&](Vec3 shift) {
        if (squared(tool.position + shift - ball.center) < range * range) each(shift);
    });
}

// A solid in the world. It is made anew where it is needed, which spares registers.
struct Posed {
    const Solid* solid;
    const Vec3 *position, *velocity, *spin;
    const Quaternion* orientation;
    double scale;

    DEVICE static Posed of(const Solids& solids, const Body& body) {
        const Solid& solid = solids.list[body.kind];
        return {&solid,     &body.position,    &body.velocity,
                &body.spin, &body.orientation, body.radius / solid.radius};
    }

    DEVICE Vec3 place(Vec3 local) const { return *position + orientation->apply(local * scale); }

    // Of a piece's surface near `point`. A turn that leaves the surface where it is does not count.
    DEVICE Vec3 velocity_of(const Convex& piece, Vec3 point) const {
        if (piece.form == BALL || piece.form == ELLIPSOID) point = piece.position;
        if (piece.form == CAPSULE || piece.form == CYLINDER)
            point = piece.position + piece.axes.z * dot(piece.axes.z, point - piece.position);
        return *velocity + cross(*spin, point - *position);
    }

    DEVICE Convex piece(const Solids& solids, PieceId id) const {
        const Convex& own = solids.members[id.owner].convex;
        if (own.form == TRIANGLES) {
            Vec3 last = place(solids.corners[id.index + 2]);
            return Convex::sheet(place(solids.corners[id.index]),
                                 place(solids.corners[id.index + 1]), last, last);
        }
        return {own.form, own.hull, place(own.position), orientation->apply(own.axes),
                own.size * scale};
    }

    // Calls `each` with the pieces or triangles that may be within `range` of `point`.
    template <class Each>
    DEVICE void visit(const Solids& solids, Vec3 point, double range, Each each) const {
        Vec3 center = orientation->undo(point - *position) / scale;
        range /= scale;
#pragma unroll 1
        for (u32 index = solid->members.first; index < solid->members.end; index++) {
            const Member& member = solids.members[index];
            double sum = member.radius + range;
            if (squared(member.convex.position - center) >= sum * sum) continue;
            // Any piece but a mesh has one turn, with no node.
            bool whole = member.convex.form != TRIANGLES;
#pragma unroll 1
            for (u32 at = member.nodes.first; at < member.nodes.end + whole;) {
                u32 corner = 0;
                if (whole) {
                    at++;
                } else {
                    const Node& node = solids.nodes[at];
                    bool met = node.bounds.meets(Aabb{center, center}.grown(range));
                    corner = met ? node.corner : NONE;
                    at = met ? at + 1 : node.after;
                }
                if (corner != NONE) each(PieceId{index, corner, 0, 0});
            }
        }
    }
};

// A manifold with a grain or a tool. Each piece of `body` is tried against all of `ground`.
struct SolidPair {
    Posed body, ground;
    double margin;
    u32 type;

    DEVICE SolidPair(const Store& store, const Reaches& reaches, const Solids& solids,
                     const Array<Tool>& tools, const Manifold& manifold) {
        u32 slot = manifold.holder;
        Posed holder = Posed::of(solids, store.body(slot)), partner;
        if (manifold.is_pair()) {
            u32 other = manifold.other;
            partner = Posed::of(solids, store.body(other));
            margin = double(reaches.lengths[slot]) + reaches.lengths[other];
            type = reaches.type_of_pair(manifold.holder, manifold.other);
        } else {
            const Tool& tool = tools[manifold.other - TOOL];
            partner = {&solids.list[reaches.kind_count + tool.part],
                       &tool.position,
                       &tool.velocity,
                       &tool.spin,
                       &tool.orientation,
                       1};
            margin = reaches.lengths[slot] + tool.reach;
            type = reaches.type_of_anchor(manifold.holder, tool.anchor);
        }
        body = type & FLIPPED ? partner : holder;
        ground = type & FLIPPED ? holder : partner;
    }

    DEVICE Ball ball(const Solids& solids, u32 member) const {
        return {body.place(solids.members[member].convex.position),
                solids.members[member].radius * body.scale + margin};
    }
};
