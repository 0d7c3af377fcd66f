// The shapes of grains and tools, and their pieces in the world.
#pragma once
#include "convex.cuh"
#include "manifolds.cuh"

HOST_STRUCT(Member);
HOST_STRUCT(Solid);
HOST_STRUCT(Solids);

// A solid in the world. It is made anew where it is needed, which spares registers.
struct Posed {
    const Solid* solid;
    const Vec3* position;
    const Quaternion* orientation;
    double scale;

    DEVICE static Posed of(const Solids& solids, const Grain& body) {
        const Solid& solid = solids.list[body.kind];
        return {&solid, &body.position, &body.orientation, body.radius / solid.radius};
    }

    DEVICE Vec3 place(Vec3 local) const { return *position + orientation->apply(local * scale); }

    DEVICE Convex piece(const Solids& solids, Handle handle) const {
        const Convex& own = solids.members[handle.owner].convex;
        if (own.form == TRIANGLES) {
            Vec3 last = place(solids.corners[handle.index + 2]);
            return Convex::sheet(place(solids.corners[handle.index]),
                                 place(solids.corners[handle.index + 1]), last, last);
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
                if (corner != NONE) each(Handle{index, corner, 0, 0});
            }
        }
    }
};

// A manifold with a grain or a tool. Each piece of `body` is tried against all of `ground`.
struct Couple {
    Posed body, ground;
    double margin;
    u32 sort;

    DEVICE Couple(const Store& store, const Sorted& sorted, const Solids& solids,
                  const Array<Tool>& tools, const Manifold& met) {
        u32 slot = sorted.slots[met.holder];
        Posed holder = Posed::of(solids, store.bodies[slot]), partner;
        if (met.is_pair()) {
            u32 other = sorted.slots[met.other];
            partner = Posed::of(solids, store.bodies[other]);
            margin = double(sorted.reach[slot]) + sorted.reach[other];
            sort = sorted.sort_of_pair(met.holder, met.other);
        } else {
            const Tool& tool = tools[met.other - TOOL];
            partner = {&solids.list[sorted.kind_count + tool.part], &tool.position,
                       &tool.orientation, 1};
            margin = sorted.reach[slot] + tool.reach;
            sort = sorted.sort_of_anchor(met.holder, tool.anchor);
        }
        body = sort & FLIPPED ? partner : holder;
        ground = sort & FLIPPED ? holder : partner;
    }

    DEVICE Ball ball(const Solids& solids, u32 member) const {
        return {body.place(solids.members[member].convex.position),
                solids.members[member].radius * body.scale + margin};
    }
};
