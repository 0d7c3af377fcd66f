// A shape against another, or against walls and tools that move as one.
#pragma once
#include "aim.cuh"
#include "revolved.cuh"

// Where a walk over the pieces of a solid has come to.
struct Walk {
    // In the solid's own axes and size.
    Ball near;
    u32 member;
    // Of a mesh's tree, or NONE before a piece is begun.
    u32 node;
};

// Finds the next piece or triangle that may be near, as `Posed::visit` would. Returns whether there
// is one.
OUTLINED bool next_piece(const Work& work, const Moving& other, Walk& walk, Primitive& piece) {
    const Solids& solids = work.solids;
    if (walk.member == NONE) {
        const Ground& ground = work.scratch.grounds[0];
        walk.near = {
            other.orientation.undo(ground.solid.center - other.travel.center) / other.scale,
            (ground.solid.radius + ground.margin) / other.scale};
        walk.member = other.solid->members.first;
    }
    PieceId id = {walk.member, NONE, 0, 0};
#pragma unroll 1
    while (id.index == NONE) {
        if ((id.owner = walk.member) == other.solid->members.end) return false;
        const Member& member = solids.members[walk.member];
        if (member.convex.form != TRIANGLES) {
            if (walk.near.meets({member.convex.position, member.radius})) id.index = 0;
            walk.member++;
        } else if (u32 at = walk.node == NONE ? member.nodes.first : walk.node;
                   at < member.nodes.end) {
            const Node& node = solids.nodes[at];
            bool met =
                node.bounds.meets(Aabb{walk.near.center, walk.near.center}.grown(walk.near.range));
            walk.node = met ? at + 1 : node.after, id.index = met ? node.corner : NONE;
        } else {
            walk.member++, walk.node = NONE;
        }
    }
    make_piece(solids, other.posed(), id, piece);
    return true;
}

// Gives the first ground the pieces of a solid that may be within its margin.
OUTLINED void add_solid(Work& work, const Moving& other, u32 tag) {
    Walk walk = {{}, NONE, NONE};
    Primitive piece;
    while (next_piece(work, other, walk, piece))
        add_piece(work, work.scratch.grounds[0], tag, piece);
}

// Two solids, as each piece of the one meets the other.
struct Meeting {
    const Moving *solid, *other;
    double margin;
    // Whether the second of the two is the solid.
    bool flip;
    // Whether each of the other's pieces is a ground of its own: it is whole, or of balls, which
    // have no seams.
    bool apart;
    u32 grounds, first_found;
};

OUTLINED void begin_meeting(Work& work, const Moving& a, const Moving& b, Meeting& meeting) {
    const Solids& solids = work.solids;
    auto rank = [&](const Moving& it) {
        Span all = it.solid->members;
        return solids.members[all.first].convex.form == TRIANGLES ? NONE : all.end - all.first;
    };
    bool flip = rank(a) > rank(b), seamless = true;
    const Moving &solid = flip ? b : a, &other = flip ? a : b;
    work.solid_travel = &solid.travel, work.ground_travel = &other.travel;
    Span others = other.solid->members;
#pragma unroll 1
    for (u32 at = others.first; at < others.end; at++)
        seamless &= solids.members[at].convex.form == BALL;
    meeting = {&solid,
               &other,
               meeting.margin,
               flip,
               seamless || rank(other) == 1,
               rank(solid) * (seamless ? rank(other) : 1),
               work.found.size};
}

// Opens one of its grounds. If the other's pieces are apart, it leaves that ground's in `piece`.
OUTLINED void open_meeting(Work& work, const Meeting& meeting, u32 nth, Primitive& piece) {
    Ground& ground = work.scratch.grounds[0];
    const Moving &solid = *meeting.solid, &other = *meeting.other;
    Span own = solid.solid->members, others = other.solid->members;
    u32 each = meeting.grounds / (own.end - own.first);
    make_piece(work.solids, solid.posed(), {own.first + nth / each, 0, 0, 0}, ground.solid);
    double thickness = other.scale * other.solid->thickness;
    open_ground(work, ground, meeting.margin,
                meeting.apart ? 0 : FLUSH * fmin(ground.solid.thickness, thickness));
    if (!meeting.apart) return;
    make_piece(work.solids, other.posed(), {others.first + nth % each, 0, 0, 0}, piece);
    if (meeting.grounds == 1)
        ground.solid.thickness = solid.scale * solid.solid->thickness, piece.thickness = thickness;
}

// Gives its points as the first of the two holds them.
OUTLINED void end_meeting(Work& work, const Meeting& meeting) {
#pragma unroll 1
    for (u32 index = meeting.first_found; meeting.flip && index < work.found.size; index++) {
        AimedPoint& aimed = work.found[index];
        Vec3 at = aimed.point.at;
        aimed.point.normal = -aimed.point.normal, aimed.point.at = aimed.far, aimed.far = at;
    }
}

// Adds the points of two solids. Like the others at the start of the chain of calls, it keeps its
// state in memory, so that the registers are left to those at the end.
DEVICE void meet_solids(Work& work, const Moving& a, const Moving& b, double margin) {
    Meeting meeting = {nullptr, nullptr, margin};
    begin_meeting(work, a, b, meeting);
#pragma unroll 1
    for (u32 nth = 0; nth < meeting.grounds; nth++) {
        Primitive piece;
        open_meeting(work, meeting, nth, piece);
        if (meeting.apart)
            add_piece(work, work.scratch.grounds[0], 0, piece);
        else
            add_solid(work, *meeting.other, 0);
        finish_ground(work);
    }
    end_meeting(work, meeting);
}

// Whether any piece of a wall is nearer than `range` to a point in its own coordinates.
OUTLINED bool is_within(const Walls& walls, u32 wall, Vec3 point, double range) {
    bool near = false;
    visit_pieces(walls, walls.list[wall], point, range, [&](const Piece&) { near = true; });
    return near;
}

// A grain that looks for the anchors of one group.
struct Seeker {
    const Store& store;
    const Reaches& reaches;
    const Walls& walls;
    const Array<Tool>& tools;
    u32 grain;
    double horizon;
    // Of the group's walls, and so of its frame. It is NONE for the world's.
    u32 movement;
    bool by_ratio;

    DEVICE Ball ball() const { return reaches.balls[grain]; }

    DEVICE Vec3 at_rest(Vec3 point) const {
        return movement == NONE ? point : walls.trajectories[movement].at_rest(point);
    }
    DEVICE Vec3 turned_back(Vec3 vector) const {
        return movement == NONE ? vector : walls.trajectories[movement].turn.undo(vector);
    }
};

// A grain among the obstacles of one group, in whose frame it is.
struct Among {
    const Walls& walls;
    const Moving& own;
    double margin;
    const Seeker& seeker;
};

// Adds the points of the first ground's solid, which is a ball, on one wall or with NONE on all.
OUTLINED void meet_ball(Work& work, const Among& among, u32 only) {
    const Primitive& ball = work.scratch.grounds[0].solid;
    const Seeker& seeker = among.seeker;
    WallGroup group(among.walls, seeker.movement + 1, seeker.store.body(seeker.grain),
                    seeker.reaches.lengths[seeker.grain], seeker.horizon);
    group.center = ball.center, group.radius = ball.skin();
    if (group.movement != NONE) {
        const Trajectory& trajectory = among.walls.trajectories[group.movement];
        group.center = trajectory.turn.apply(ball.center) + trajectory.shift;
    }
    // The obstacle that is this image of a wall, or that is any.
    auto obstacle_of = [&](u32 wall, const Vec3* shift) {
#pragma unroll 1
        for (u32 tag = 0; tag < work.obstacles.size; tag++) {
            const Obstacle& it = work.obstacles[tag];
            if (it.anchor == wall && (only == NONE || only == tag) &&
                (!shift || is_zero(it.world_shift - *shift)))
                return tag;
        }
        return NONE;
    };
    auto wanted = [&](u32 wall) { return obstacle_of(wall, nullptr) != NONE; };
    u32 first = work.candidates.size, count = 0;
    group.visit(wanted, [&](u32, Vec3, const Piece&) { count++; });
    if (!work.candidates.fits(count)) return;
    auto at = [&](u32 index) -> WallContact& { return work.candidates[index].contact; };
    u32 end = group.list(wanted, at, first);
#pragma unroll 1
    for (u32 index = first; index < end; index++) {
        const WallContact& contact = at(index);
        Point point = {contact.normal, ball.center + contact.normal * ball.skin(), contact.gap};
        AimedPoint aimed = AimedPoint::of(obstacle_of(contact.wall, &contact.shift), point);
        aimed.true_gap = contact.distance - ball.skin();
        if (aimed.obstacle != NONE) work.found.push(aimed);
    }
}

// Whether the edge of a band does not matter: it is in a floor or a ceiling, or another image of
// its wall goes on from it. `at` is on the edge, and `beyond` where the band would go on.
OUTLINED bool is_covered(const Work& work, const Walls& walls, const Obstacle& own, const Vec3& at,
                         const Vec3& beyond) {
    double near = 1e-4 * work.scratch.grounds[0].solid.thickness;
#pragma unroll 1
    for (u32 tag = 0; tag < work.obstacles.size; tag++) {
        const Obstacle& it = work.obstacles[tag];
        if (!it.is_wall()) continue;
        const Wall& wall = walls.list[it.anchor];
        if (wall.shape == PLANE && fabs(wall.b.z) == 1 && dot(wall.b, at - wall.a) <= near)
            return true;
        bool repeats = it.anchor == own.anchor && !is_zero(it.shift - own.shift);
#pragma unroll 1
        for (u32 end = 0; repeats && end < 2; end++)
            repeats = is_within(walls, it.anchor, (end ? beyond : at) - it.shift, near);
        if (repeats) return true;
    }
    return false;
}

// Whether an edge of a band is within `range` of a piece in the wall's own coordinates.
OUTLINED bool has_edge(const Work& work, const Walls& walls, const Obstacle& obstacle, u32 band,
                       const Primitive& seen, double range) {
    const Wall& wall = walls.list[obstacle.anchor];
#pragma unroll 1
    for (u32 end = 0; end < 2; end++) {
        if (!is_open_edge(walls, wall, band, end, meridian_of(wall, seen.center), range)) continue;
        Vec3 outward = sideways(off_axis(wall, seen.center)).normal,
             edge = walls.points[band + end];
        Vec3 along = direction(edge - walls.points[band + 1 - end]).normal;
        Vec3 at = Vec3{wall.a.x, wall.a.y, edge.y} + outward * edge.x + obstacle.shift;
        Vec3 beyond = at + (outward * along.x + Vec3{0, 0, along.y}) * range;
        if (!is_covered(work, walls, obstacle, at, beyond)) return true;
    }
    return false;
}

// Moves the points from `start` on, of a hollow band, to those that are found. The twins of those
// in `earlier`, of other walls and images, are dropped.
OUTLINED void keep_hollow(Work& work, u32 start, u32 tag, Span earlier) {
    double thickness = work.scratch.grounds[0].solid.thickness;
#pragma unroll 1
    for (u32 index = start; index < work.points.size; index++) {
        Point point = work.points[index];
        point.at = point.at + work.obstacles[tag].shift;
        bool twin = false;
#pragma unroll 1
        for (u32 other = earlier.first; other < earlier.end; other++) {
            const Point& it = work.found[other].point;
            twin |= norm(it.at - point.at) < SAME * thickness &&
                    norm(it.normal - point.normal) < 1e-6 &&
                    fabs(it.gap - point.gap) < FLUSH * thickness;
        }
        if (!twin) work.found.push(AimedPoint::of(tag, point));
    }
    work.points.size = start;
}

// Gives the first ground a piece that is in its obstacle's own coordinates.
DEVICE void add_wall_piece(Work& work, u32 tag, Primitive& piece) {
    piece.move(work.obstacles[tag].shift);
    add_piece(work, work.scratch.grounds[0], tag, piece);
}

// A wall of revolution, and the first ground's solid in its coordinates.
struct Revolving {
    const Walls& walls;
    u32 tag;
    // The points that other walls and images have given that solid.
    Span earlier;
    Primitive seen;
    // The next flat piece, and how many are left of its band.
    PieceId id;
    u32 left;
};

// Begins a band: counts its flat pieces, or finds its points if it is hollow.
OUTLINED void begin_band(Work& work, Revolving& on) {
    const Obstacle& obstacle = work.obstacles[on.tag];
    const Wall& wall = on.walls.list[obstacle.anchor];
    const Ground& ground = work.scratch.grounds[0];
    on.seen = ground.solid, on.seen.move(-obstacle.shift);
    u32 band = on.id.index, start = work.points.size;
    Vec3 center = meridian_of(wall, on.seen.center), from = on.walls.points[band];
    double range = on.seen.radius + ground.margin;
    on.id = {obstacle.anchor, band, 0, 0};
    if (norm(nearest_on_segment(from, on.walls.points[band + 1], center) - center) >= range) return;
    Vec3 normal = band_normal(on.walls, band, center);
    Hollow hollow = {wall, on.seen, normal, dot(normal, from), ground.margin};
    if (hollow.normal.x > 0 || has_edge(work, on.walls, obstacle, band, on.seen, range)) {
        on.left = facets_near(on.walls, {on.seen.center, range}, on.seen.thickness, on.id);
    } else if (hollow.normal.x == 0) {
        on.left = 1;
    } else {
        meet_hollow(work, hollow);
        keep_hollow(work, start, on.tag, on.earlier);
    }
}

OUTLINED void next_facet(Revolving& on, Primitive& facet) {
    Convex own = wall_piece(on.walls, on.id, on.seen.center);
    on.left--, on.id.facet++;
    if (own.form == SHEET) return make_sheet(own.position, own.axes.x, own.axes.y, own.size, facet);
    facet = Primitive::plane(own.position, own.axes.z);
}

// Gives it the flat pieces of a wall of revolution, and finds its points on hollow bands.
OUTLINED void add_revolved(Work& work, const Walls& walls, u32 tag) {
    const Wall& wall = walls.list[work.obstacles[tag].anchor];
    Revolving on = {walls, tag, {work.scratch.grounds[0].first_found, work.found.size}};
#pragma unroll 1
    for (on.id.index = wall.first; on.id.index + 1 < wall.end; on.id.index++) {
        Primitive facet;
        for (begin_band(work, on); on.left > 0;)
            next_facet(on, facet), add_wall_piece(work, on.tag, facet);
    }
}

// The same of a plane, a block or a mesh.
OUTLINED void add_flat_wall(Work& work, const Walls& walls, u32 tag) {
    const Ground& ground = work.scratch.grounds[0];
    const Wall& wall = walls.list[work.obstacles[tag].anchor];
    auto near = [&] {
        Vec3 center = ground.solid.center - work.obstacles[tag].shift;
        return Aabb{center, center}.grown(ground.solid.radius + ground.margin);
    };
    Primitive piece;
    if (wall.shape == PLANE || (wall.shape == BLOCK_SHAPE && near().meets({wall.a, wall.b}))) {
        piece = wall.shape == PLANE ? Primitive::plane(wall.a, wall.b)
                                    : Primitive::block(wall.a, wall.b);
        add_wall_piece(work, tag, piece);
    }
#pragma unroll 1
    for (u32 at = wall.first; wall.shape == MESH && at < wall.end;) {
        const Node& node = walls.nodes[at];
        bool met = node.bounds.meets(near());
        at = met ? at + 1 : node.after;
        if (!met || node.corner == NONE) continue;
        Vec3 last = walls.points[node.corner + 2];
        make_sheet(walls.points[node.corner], walls.points[node.corner + 1], last, last, piece);
        add_wall_piece(work, tag, piece);
    }
}

// Opens the ground of one of the grain's pieces. Returns whether that is a ball among walls alone.
OUTLINED bool open_among(Work& work, const Among& among, u32 member) {
    Ground& ground = work.scratch.grounds[0];
    work.solid_travel = &among.own.travel, work.ground_travel = nullptr, work.by_ratio = false;
    make_piece(work.solids, among.own.posed(), {member, 0, 0, 0}, ground.solid);
    open_ground(work, ground, among.margin, FLUSH * ground.solid.thickness);
    ground.first_found = work.found.size;
    // The tools come first.
    return ground.solid.form() == BALL && work.obstacles[0].is_wall();
}

DEVICE void add_obstacle(Work& work, const Among& among, u32 tag) {
    const Obstacle& obstacle = work.obstacles[tag];
    if (!obstacle.is_wall()) return add_solid(work, obstacle.moving, tag);
    const Wall& wall = among.walls.list[obstacle.anchor];
    if (wall.shape != REVOLVED) return add_flat_wall(work, among.walls, tag);
    if (wall.dimples == NONE) return add_revolved(work, among.walls, tag);
    // A scene in which anything else could meet dimples is refused.
    if (work.scratch.grounds[0].solid.form() == BALL) meet_ball(work, among, tag);
}

// Adds the grain's points on all the obstacles.
DEVICE void meet_obstacles(Work& work, const Among& among) {
#pragma unroll 1
    for (u32 member = among.own.solid->members.first; member < among.own.solid->members.end;
         member++) {
        if (open_among(work, among, member)) {
            meet_ball(work, among, NONE);
            continue;
        }
#pragma unroll 1
        for (u32 tag = 0; tag < work.obstacles.size; tag++) add_obstacle(work, among, tag);
        finish_ground(work);
    }
}
