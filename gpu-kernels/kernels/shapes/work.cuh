// One thread's working lists, which stand in for the host's vectors.
#pragma once
#include "../search/wall_contacts.cuh"
#include "primitive.cuh"

// What does not fit is left out, and the search is done again with more room.
template <class T>
struct List {
    Array<T> room;
    u32 size;
    bool overflowed;

    DEVICE T& operator[](u32 index) const { return room[index]; }
    // Returns whether there is room for so many more.
    DEVICE bool fits(u32 count) {
        overflowed |= size + count > room.length;
        return size + count <= room.length;
    }
    DEVICE void push(const T& item) {
        if (fits(1)) room[size++] = item;
    }
    DEVICE void remove(u32 index) {
#pragma unroll 1
        for (size--; index < size; index++) room[index] = room[index + 1];
    }

    // Puts a range in the order of a key, and leaves those with equal keys in theirs.
    template <class Key>
    DEVICE void sort(Span range, Key key) {
#pragma unroll 1
        for (u32 next = range.first + 1; next < range.end; next++) {
#pragma unroll 1
            for (u32 at = next; at > range.first && key(room[at - 1]) > key(room[at]); at--)
                swap(at);
        }
    }

    // With the one before it, a word at a time, which spares registers.
    DEVICE void swap(u32 index) {
        char *own = reinterpret_cast<char*>(&room[index]), *other = own - sizeof(T);
#pragma unroll 1
        for (u32 byte = 0; byte < sizeof(T); byte += 8) {
            u64 a, b;
            memcpy(&a, __builtin_assume_aligned(own + byte, 8), 8);
            memcpy(&b, __builtin_assume_aligned(other + byte, 8), 8);
            memcpy(__builtin_assume_aligned(own + byte, 8), &b, 8);
            memcpy(__builtin_assume_aligned(other + byte, 8), &a, 8);
        }
    }
};

// A point with the tag of its piece.
struct Tagged : Point {
    u32 tag;
};

using Points = List<Tagged>;

// The first of the lowest in a range, or NONE.
DEVICE u32 lowest_of(const Points& points, Span range) {
    u32 lowest = range.first < range.end ? range.first : NONE;
#pragma unroll 1
    for (u32 at = range.first + 1; at < range.end; at++)
        if (points[at].gap < points[lowest].gap) lowest = at;
    return lowest;
}

// A point of contact that may have been aimed.
struct AimedPoint {
    Point point;
    // The point of the second that the first's will meet, where that is now.
    Vec3 far;
    double true_gap;
    u32 obstacle;
    // Whether a later point of the same ground that is at its place is dropped.
    bool has_no_twin;

    DEVICE static AimedPoint of(u32 obstacle, const Point& point, bool has_no_twin = false) {
        return {point, point.flipped().at, point.gap, obstacle, has_no_twin};
    }
};

// What of a piece the solid meets: an edge, a face, or the plane of a face that it is to climb.
enum Role : u32 { ON_EDGE, ON_FACE, ON_RAMP };

// A piece of ground that has points.
struct GroundHit {
    Primitive piece;
    Point lowest;
    Span points;
    u32 tag, role;
    // The one whose plane it is behind, or itself.
    u32 under;
};

union Candidate {
    GroundHit hit;
    WallContact contact;
};

// An image of a wall or a tool, in the frame of its group. A wall's `moving` has only a travel.
struct Obstacle {
    Moving moving;
    // From the anchor to this image, in that frame and in the world.
    Vec3 shift, world_shift;
    // In the world, where its arms start.
    Vec3 pivot;
    u32 anchor;

    DEVICE bool is_wall() const { return moving.solid == nullptr; }
};

// One piece against several that may join up.
struct Ground {
    Primitive solid;
    double margin, slack;
    // Its share of the lists. The last two are of the hit that is being dealt with.
    Span hits;
    u32 first_point, first_found;
    Span points, lower;
    u32 top;
    // The course of the solid while that hit is aimed: from its lowest point, to that point's plane
    // and in all.
    Point lowest;
    Vec3 moved, travel;
};

// A point of the set of differences, and the first body's share in it.
struct Corner {
    Vec3 at, on_first;
};

struct PolytopeFace {
    Vec3 normal;
    double offset;
    u32 corners[3];
};

constexpr u32 POLYTOPE_CORNERS = 64, MOST_CORNERS = 16;

struct Polytope {
    Corner corners[POLYTOPE_CORNERS];
    PolytopeFace faces[2 * POLYTOPE_CORNERS];
    // Bit `to` of entry `from` is set for each side of a face that goes.
    u64 sides[POLYTOPE_CORNERS];
};

struct Polygon {
    Vec3 corners[2 * MOST_CORNERS];
    u32 count;

    // Only rounding can make too many, and then of corners that coincide.
    DEVICE void push(Vec3 corner) {
        if (count < 2 * MOST_CORNERS) corners[count++] = corner;
    }
};

// What has a bounded size. On a thread's stack, the driver would set this much aside for every
// thread that the GPU can hold.
struct Scratch {
    // Each but the first is of the solid of the one before, moved on to a plane.
    Ground grounds[AIMS + 1];
    union {
        Polytope polytope;
        Polygon polygons[3];
    };
};

struct Work {
    const Solids& solids;
    Scratch& scratch;
    Points points;
    List<Candidate> candidates;
    List<AimedPoint> found;
    List<Obstacle> obstacles;
    // Of the first ground's solid, and of all its pieces, or null if they are the obstacles'.
    const Travel *solid_travel, *ground_travel;
    bool by_ratio;

    DEVICE const Hulls& hulls() const { return solids.hulls; }
    DEVICE GroundHit& hit(u32 index) const { return candidates[index].hit; }
    DEVICE void add(const Point& point) { points.push({point, 0}); }
    // The points from this one on.
    DEVICE Span since(u32 first) const { return {first, points.size}; }
};
