// A convex piece with its sizes: solver-core's shape/collision/convex.rs and posed.rs.
#pragma once
#include "../collision/round.cuh"
#include "../collision/solids.cuh"

constexpr double HUGE_NUMBER = 0x1.fffffffffffffp1023;

DEVICE double entry(Vec3 a, u32 axis) { return axis == 0 ? a.x : axis == 1 ? a.y : a.z; }
DEVICE double sign_of(double value) { return copysign(1.0, value); }
DEVICE Vec3 mixed(Vec3 from, Vec3 to, double share) { return from * (1 - share) + to * share; }

// `otherwise` if it is no longer than `least`.
DEVICE Vec3 unit_or(Vec3 vector, double least, Vec3 otherwise) {
    double length = norm(vector);
    return length > least ? vector / length : otherwise;
}

// A flat face of one piece with its outward normal, another's lowest point, and that point's
// height.
struct Overhang {
    Vec3 outward, at;
    double gap;
};

struct Primitive {
    Convex convex;
    // Of a sphere that holds it.
    Vec3 center;
    double radius;
    // Endless for what has none.
    double thickness;

    DEVICE static Primitive plane(Vec3 point, Vec3 normal) {
        return {Convex::half_space(point, normal), point, infinity(), infinity()};
    }

    DEVICE static Primitive segment(Vec3 from, Vec3 to) {
        auto [along, half] = sideways((to - from) * 0.5);
        Vec3 middle = (from + to) * 0.5;
        return {{CAPSULE, 0, middle, around(along), {0, 0, half}}, middle, half, infinity()};
    }

    DEVICE static Primitive block(Vec3 min, Vec3 max) {
        Vec3 half = (max - min) * 0.5, middle = (min + max) * 0.5;
        return {{BOX, 0, middle, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, half},
                middle,
                norm(half),
                2 * smallest(half)};
    }

    DEVICE u32 form() const { return convex.form; }
    DEVICE bool is_round() const { return form() == BALL || form() == ELLIPSOID; }
    DEVICE bool is_rod() const { return form() == CAPSULE || form() == CYLINDER; }
    DEVICE bool is_polyhedron() const { return form() == BOX || form() == HULL; }
    DEVICE double skin() const { return form() == BALL || form() == CAPSULE ? convex.size.x : 0; }
    DEVICE Vec3 axis(u32 index) const {
        return index == 0 ? convex.axes.x : index == 1 ? convex.axes.y : convex.axes.z;
    }

    DEVICE void move(Vec3 shift) {
        center = center + shift, convex.position = convex.position + shift;
        if (form() != SHEET) return;
        convex.axes.x = convex.axes.x + shift, convex.axes.y = convex.axes.y + shift;
        convex.size = convex.size + shift;
    }
};

// One without area acts as its longest side.
OUTLINED void make_sheet(Vec3 a, Vec3 b, Vec3 c, Vec3 d, Primitive& sheet) {
    Vec3 center = (a + b + c + d) / 4;
    double reach = fmax(fmax(squared(a - center), squared(b - center)),
                        fmax(squared(c - center), squared(d - center)));
    Vec3 normal = unit_or(cross(b - a, c - a), 1e-10 * reach, {});
    if (!is_zero(normal)) {
        sheet = {{SHEET, 0, a, {b, c, normal}, d}, center, sqrt(reach), infinity()};
        return;
    }
    Vec3 from = a, to = b;
    if (norm(to - from) < norm(c - b)) from = b, to = c;
    if (norm(to - from) < norm(a - c)) from = c, to = a;
    sheet = Primitive::segment(from, to);
}

// A solid's piece or triangle.
OUTLINED void make_piece(const Solids& solids, const Posed& posed, PieceId id, Primitive& piece) {
    Convex own = posed.piece(solids, id);
    if (own.form == SHEET) return make_sheet(own.position, own.axes.x, own.axes.y, own.size, piece);
    double width = own.form == HULL      ? solids.hulls.list[own.hull].width * own.size.x
                   : own.form == CAPSULE ? 2 * own.size.x
                                         : 2 * smallest(own.size);
    piece = {own, own.position, solids.members[id.owner].radius * posed.scale, width};
}

// The point of its core that is farthest in a direction, which need not be of unit length.
OUTLINED Vec3 core_of(const Hulls& hulls, const Primitive& piece, Vec3 toward) {
    const Convex& own = piece.convex;
    if (own.form == BALL) return own.position;
    if (own.form == CAPSULE)
        return own.position + own.axes.z * copysign(own.size.z, dot(own.axes.z, toward));
    return own.support(hulls, toward);
}

// Its farthest point along a unit vector.
DEVICE Vec3 support_of(const Hulls& hulls, const Primitive& piece, Vec3 toward) {
    return core_of(hulls, piece, toward) + toward * piece.skin();
}

// From its surface, negative inside.
OUTLINED double distance_from(const Hulls& hulls, const Primitive& piece, Vec3 point) {
    return piece.convex.away(hulls, point).distance;
}

// The number of its flat faces that may look at another piece.
DEVICE u32 face_count(const Hulls& hulls, const Primitive& piece) {
    if (piece.form() == HULL) {
        Span faces = hulls.list[piece.convex.hull].faces;
        return faces.end - faces.first;
    }
    if (piece.form() == BOX) return 3;
    return piece.form() == HALF_SPACE || piece.form() == SHEET || piece.form() == CYLINDER;
}

// Of `other` over one of those.
OUTLINED void find_overhang(const Hulls& hulls, const Primitive& piece, u32 face,
                            const Primitive& other, Overhang& over) {
    Vec3 outward = piece.axis(piece.form() == BOX ? face : 2);
    double level = 0;
    if (piece.form() == HULL) {
        const Face& own = hulls.faces[hulls.list[piece.convex.hull].faces.first + face];
        outward = piece.convex.axes * own.normal, level = own.offset * piece.convex.size.x;
    } else if (piece.form() != HALF_SPACE) {
        outward = outward * sign_of(dot(outward, other.center - piece.center));
        if (piece.form() != SHEET) level = entry(piece.convex.size, piece.form() == BOX ? face : 2);
    }
    over.outward = outward;
    over.at = support_of(hulls, other, -outward);
    over.gap = dot(over.outward, over.at - piece.center) - level;
}

// Over the face that it is highest over. Returns whether there is any.
OUTLINED bool best_face(const Hulls& hulls, const Primitive& piece, const Primitive& other,
                        Overhang& best) {
    u32 count = face_count(hulls, piece);
#pragma unroll 1
    for (u32 face = 0; face < count; face++) {
        Overhang over;
        find_overhang(hulls, piece, face, other, over);
        if (face == 0 || over.gap > best.gap) best = over;
    }
    return count > 0;
}

// How a solid moves within a step if it keeps its speeds.
struct Travel {
    Vec3 center, shift, turn;

    DEVICE Vec3 at(Vec3 point) const { return shift + cross(turn, point - center); }

    // Of a piece's surface near `point`. A turn that leaves the surface where it is does not count.
    DEVICE Vec3 of_piece(const Primitive& piece, Vec3 point) const {
        if (piece.is_round()) point = piece.center;
        if (piece.is_rod())
            point = piece.center + piece.axis(2) * dot(piece.axis(2), point - piece.center);
        return at(point);
    }
};

// A solid on its way through a step.
struct Moving {
    const Solid* solid;
    double scale;
    Quaternion orientation;
    // Its centre is the solid's.
    Travel travel;

    DEVICE Posed posed() const {
        return {solid, &travel.center, nullptr, nullptr, &orientation, scale};
    }
};
