// What the search and the solver share.
#pragma once
#include "vector.cuh"

HOST_STRUCT(Grain);
HOST_STRUCT(History);
HOST_STRUCT(Past);
HOST_STRUCT(PointHistory);

// The energy over a unit mass that a history's rebound stands for, and the reverse.
DEVICE double energy_of(float rebound) { return 0.5 * rebound * fabsf(rebound); }
DEVICE float rebound_of(double energy) { return float(copysign(sqrt(2 * fabs(energy)), energy)); }

// The rebound with the energy of both.
DEVICE float merged(float a, float b) {
    float sum = a * fabsf(a) + b * fabsf(b);
    return copysignf(sqrtf(fabsf(sum)), sum);
}

struct alignas(8) Row {
    HOST_FIELDS(Row);
};

HOST_STRUCT(Inertia);

struct Store {
    HOST_FIELDS(Store);

    DEVICE double& value(u32 slot, u32 column) const { return columns[slot * width + column]; }
    // Null for a sphere.
    DEVICE const Inertia* inertia_of(const Grain& body) const {
        return inertias.length > 0 && inertias[body.kind].leverage > 0 ? &inertias[body.kind] : nullptr;
    }
    DEVICE double thickness_of(const Grain& body) const {
        return body.radius * (inertia_of(body) ? inertia_of(body)->thickness : 2);
    }
};

struct alignas(16) Ball {
    Vec3 center;
    double range;
};

// The type of a pair: who finds its points, and how. The last two are added to ON_DEVICE.
enum PairType : u32 { APART, PLAIN, SPHERES, ON_HOST, ON_DEVICE, FLIPPED = 8, SEAMED = 16 };

struct Sorted {
    HOST_FIELDS(Sorted);

    DEVICE u32 type_of_pair(u32 grain, u32 other) const {
        return types.length > 0 ? types[kinds[grain] * columns + kinds[other]] : PLAIN;
    }
    // The anchors are the walls and then the parts.
    DEVICE u32 type_of_anchor(u32 grain, u32 anchor) const {
        return types.length > 0 ? types[kinds[grain] * columns + kind_count + anchor] : PLAIN;
    }
};

HOST_STRUCT(Tool);

struct alignas(8) Ends {
    u32 holder, partner;
};

HOST_STRUCT(Pairs);

// A piece of wall near a body. `normal` is at first from the nearest point to the body, and
// once the piece is kept, from the body to the plane that will stop it.
struct WallContact {
    Vec3 normal;
    // From the wall to the image of it that is met, m.
    Vec3 shift;
    // From the wall itself to the centre, and from that plane to the surface, m.
    double distance, gap;
    double centripetal;
    // The horizontal direction of the half-plane in which a band was met.
    double toward_x, toward_y;
    History history;
    u32 wall, piece, order;
    // The first is of a band that is met from outside.
    bool outside, dimpled;

    DEVICE Vec3 toward() const { return {toward_x, toward_y, 0}; }
};

struct WallContacts {
    HOST_FIELDS(WallContacts);

    DEVICE u32 count(u32 grain) const { return starts[grain + 1] - starts[grain]; }
    DEVICE WallContact& of(u32 grain, u32 index) const { return list[room[grain] + index]; }
};

struct Shared {
    u32 body, first, count, parts;
};

struct SeamCopy {
    u32 record, entry;
};

HOST_STRUCT(Seam);

constexpr u64 ID_LIMIT = 1ull << 63;
constexpr u64 WALLS = ID_LIMIT | 1ull << 61, PART = ID_LIMIT | 1ull << 62;
constexpr double NORMAL_STEPS = (1 << 19) - 1;

// As `Other::key` on the host.
DEVICE u64 wall_partner(Vec3 normal) {
    auto packed = [](double part) { return u64((part + 1) * NORMAL_STEPS + 0.5); };
    return ID_LIMIT | packed(normal.x) | packed(normal.y) << 20 | packed(normal.z) << 40;
}

DEVICE bool is_wall(u64 partner) { return partner >= ID_LIMIT && partner < WALLS; }

DEVICE Vec3 wall_normal(u64 partner) {
    auto unpacked = [](u64 bits) { return double(bits & 0xfffff) / NORMAL_STEPS - 1; };
    return {unpacked(partner), unpacked(partner >> 20), unpacked(partner >> 40)};
}

// Of the plain contacts, those that the grains before this one hold.
DEVICE u32 contacts_before(const Pairs& pairs, const WallContacts& wall_contacts, u32 grain) {
    return pairs.starts[grain] + wall_contacts.starts[grain];
}

// An empty row where a grain's new histories go. It has room for one from each plain contact that
// it holds, and from each point of a general one. `points` counts those, or is empty.
DEVICE Row new_row(const Pairs& pairs, const WallContacts& wall_contacts, const Array<u32>& points,
                   u32 grain) {
    return {contacts_before(pairs, wall_contacts, grain), 0, points.length > 0 ? points[grain] : 0,
            0};
}

// The first word counts the indices that follow it. They come in any order, and the host sorts
// them.
DEVICE void pick(const Array<u32>& picked, u32 index) {
    picked[1 + atomicAdd(&picked[0], 1u)] = index;
}
