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

struct alignas(16) Ball {
    Vec3 center;
    double range;

    DEVICE bool meets(const Ball& other) const {
        double sum = range + other.range;
        return squared(other.center - center) < sum * sum;
    }
};

struct alignas(16) Translation {
    Vec3 velocity;
    double mass;
};

struct alignas(16) Tag {
    HOST_FIELDS(Tag);
};

// A grain where it lies in the store. Only the fields that a kernel uses are read.
struct Body {
    Vec3& position;
    double& radius;
    Vec3& velocity;
    double& mass;
    u64& id;
    u32 &kind, &passes;
    Vec3& spin;
    Quaternion& orientation;

    DEVICE Grain whole() const {
        return {position, radius, velocity, mass, id, kind, passes, spin, orientation};
    }
    DEVICE void set(const Grain& to) const {
        position = to.position, radius = to.radius, velocity = to.velocity, mass = to.mass;
        id = to.id, kind = to.kind, passes = to.passes;
        spin = to.spin, orientation = to.orientation;
    }
};

struct Store {
    HOST_FIELDS(Store);

    // Ghosts included.
    DEVICE u32 count() const { return spheres.length; }
    DEVICE Body body(u32 grain) const {
        Ball& sphere = spheres[grain];
        Translation& translation = translations[grain];
        Tag& tag = tags[grain];
        return {sphere.center, sphere.range, translation.velocity, translation.mass,   tag.id,
                tag.kind,      tag.passes,   spins[grain],         orientations[grain]};
    }
    DEVICE double& value(u32 grain, u32 column) const { return columns[grain * width + column]; }
    // Null for a sphere.
    template <class Any>
    DEVICE const Inertia* inertia_of(const Any& body) const {
        return inertias.length > 0 && inertias[body.kind].leverage > 0 ? &inertias[body.kind]
                                                                       : nullptr;
    }
    DEVICE double thickness_of(const Body& body) const {
        return body.radius * (inertia_of(body) ? inertia_of(body)->thickness : 2);
    }
};

template <class Any>
DEVICE double surface_speed(const Any& body) {
    return norm(body.velocity) + norm(body.spin) * body.radius;
}

// A body's speed, with the share of its surface speed that friction can turn into more.
// A shape can strike with all of it.
template <class Any>
DEVICE float drive(const Store& store, const Any& body) {
    if (store.inertia_of(body)) return float(surface_speed(body));
    double share = 2.0 / 7.0 * body.radius;
    return float(sqrt(squared(body.velocity) + squared(body.spin) * (share * share)));
}

struct Tally {
    HOST_FIELDS(Tally);

    // Notes how many of something there are, and returns whether `room` is too little for them.
    // All threads of a launch call it alike.
    DEVICE bool overflows(u32& counter, u32 count, u32 room) {
        if (this_thread() == 0) {
            counter = count;
            if (count > room) atomicMax(&overflow, 1u);
        }
        return count > room;
    }
};

// The type of a pair: how its points are found. The last two are added to ROUND.
enum PairType : u32 { APART, PLAIN, SPHERES, DEFERRED, ROUND, FLIPPED = 8, SEAMED = 16 };

struct Reaches {
    HOST_FIELDS(Reaches);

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

struct Seam {
    HOST_FIELDS(Seam);

    // The same for the ghosts on one side of a link, and but for its last bit on the other.
    DEVICE u32 side_of(u32 ghost) const { return sides[ghost - owned]; }
    DEVICE u32 origin_of(u32 ghost) const { return origins[ghost - owned]; }
    DEVICE u32 entry_of(u32 ghost) const { return entries[ghost - owned]; }
    DEVICE bool has_pairs(u32 ghost) const { return entry_of(ghost + 1) > entry_of(ghost); }

    // A grain, its copies and NONE follow each other.
    DEVICE u32 next_copy(u32 grain) const { return copies.length > 0 ? copies[grain] : NONE; }
};

// A grain of this rank, and then its copies.
#define FOR_EACH_COPY(copy, grain) for (u32 copy = grain; copy != NONE; copy = seam.next_copy(copy))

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
// it or a copy of it holds, and from each point of a general one. `points` counts those, or is
// empty.
DEVICE Row new_row(const Pairs& pairs, const WallContacts& wall_contacts, const Array<u32>& points,
                   const Seam& seam, u32 grain) {
    if (seam.copies.length > 0) return {seam.row_starts[grain], 0, seam.point_starts[grain], 0};
    return {contacts_before(pairs, wall_contacts, grain), 0, points.length > 0 ? points[grain] : 0,
            0};
}

// The first word counts the indices that follow it, which come in any order.
DEVICE void pick(const Array<u32>& picked, u32 index) {
    picked[1 + atomicAdd(&picked[0], 1u)] = index;
}

// Marks a history that the partner holds, in `Pairs::histories`.
constexpr u32 PARTNERS = 1u << 31;

// In `Pairs::colours`, a pair that is left out of the sweep until it could close.
constexpr u32 STANDBY = NONE - 1;
