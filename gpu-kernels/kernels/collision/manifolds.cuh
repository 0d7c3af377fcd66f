// General contacts as they are found: solver-core's contact/.
#pragma once
#include "../state.cuh"

HOST_STRUCT(ContactPoint);

// One point of a manifold. The second body's is `gap` further along the normal.
struct Point {
    Vec3 normal, at;
    double gap;

    DEVICE Point flipped() const { return {-normal, at + normal * gap, gap}; }

    DEVICE ContactPoint with_arms(Vec3 holder, Vec3 partner, u32 wall) const {
        return {normal, {at - holder, at + normal * gap - partner}, gap, gap, 0, 0, {}, wall, 0};
    }
};

// Enough to make a piece of ground again.
struct PieceId {
    // A wall, or a piece of a solid.
    u32 owner;
    // A triangle's first corner, or a band's first point.
    u32 index;
    // Of a band: which facet of how many, or 0 of 0 for its plane.
    u32 facet, facets;
};

// A round piece's point on a piece of ground.
struct Hit {
    Point point;
    // How far along the normal that piece begins.
    double level;
    PieceId id;
    bool hidden;
    // It neither hides nor is hidden.
    bool loose;
};

// A manifold's room holds its candidates first, and they become its points in place.
union Slot {
    ContactPoint point;
    WallContact contact;
    Hit hit;
};

// Marks the number of a tool in `Manifold::other`.
constexpr u32 TOOL = 1u << 31;

// A grain and what it may touch.
struct Manifold {
    // A grain; and another, or a tool, or NONE for all walls.
    u32 holder, other;
    // Its points.
    u32 first, count;
    double centripetal;

    DEVICE bool is_pair() const { return other < TOOL; }
    DEVICE bool is_tool() const { return other >= TOOL && other != NONE; }
};

struct Manifolds {
    HOST_FIELDS(Manifolds);

    DEVICE ContactPoint& point(const Manifold& manifold, u32 index) const {
        return slots[manifold.first + index].point;
    }

    // Calls `each` with the index of every one that a grain or a copy of it holds.
    template <class Each>
    DEVICE void each_of(const Seam& seam, u32 grain, Each each) const {
#pragma unroll 1
        FOR_EACH_COPY(copy, grain) {
#pragma unroll 1
            for (u32 index = starts[copy]; index < starts[copy + 1]; index++) each(index);
        }
    }
};

// What a history calls the second of a manifold.
DEVICE u64 name_of(const Store& store, const Array<Tool>& tools, const Manifold& manifold) {
    if (manifold.is_pair()) return store.tags[manifold.other].id;
    return manifold.is_tool() ? PART + tools[manifold.other - TOOL].part : WALLS;
}

// Adds a point's history to a row, unless it has nothing to remember.
DEVICE void remember(const Store& store, Row& row, u64 partner, Vec3 place, const Past& past) {
    if (!is_zero(past.force) || !is_zero(past.torque) || past.inherited > 0 || past.set > 0 ||
        past.rebound != 0)
        store.points[row.first_point + row.points++] = {partner, place, past};
}
