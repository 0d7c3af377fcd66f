// The points of the manifolds that collision/ has passed over: solver-core's contact/find.rs and
// anchors.rs.
#include "obstacles.cuh"

HOST_STRUCT(Workspace);

// Takes a solid or a wall on its way from the world into the group's frame.
OUTLINED void see(const Seeker& seeker, Moving& moving) {
    if (seeker.movement == NONE) return;
    Travel& travel = moving.travel;
    moving.orientation =
        seeker.walls.trajectories[seeker.movement].turn.inverse() * moving.orientation;
    travel = {seeker.at_rest(travel.center), seeker.turned_back(travel.shift),
              seeker.turned_back(travel.turn)};
}

OUTLINED void move_grain(const Solids& solids, const Seeker& seeker, u32 grain, Moving& moving) {
    Body body = seeker.store.body(grain);
    const Solid& solid = solids.list[body.kind];
    moving = {&solid,
              body.radius / solid.radius,
              body.orientation,
              {body.position, body.velocity * seeker.horizon, body.spin * seeker.horizon}};
}

// Makes obstacles of the images of a tool that are near. Returns whether there are any.
OUTLINED bool add_tool(Work& work, const Seeker& seeker, const Tool& tool) {
    u32 before = work.obstacles.size;
    each_near_image(seeker.walls, tool, seeker.ball(), [&](Vec3 shift) {
        if (!work.obstacles.fits(1)) return;
        Obstacle& it = work.obstacles[work.obstacles.size++];
        it.moving = {
            &work.solids.list[seeker.reaches.kind_count + tool.part],
            1,
            tool.orientation,
            {tool.position + shift, tool.velocity * seeker.horizon, tool.spin * seeker.horizon}};
        it.shift = it.world_shift = shift, it.pivot = tool.position + shift,
        it.anchor = tool.anchor;
    });
#pragma unroll 1
    for (u32 tag = before; tag < work.obstacles.size; tag++)
        see(seeker, work.obstacles[tag].moving);
    return work.obstacles.size > before;
}

// The same of an image of a wall, which among tools must be near. Returns how far it may advance,
// m.
OUTLINED double add_wall(Work& work, const Seeker& seeker, u32 wall, Vec3 shift, bool among_tools) {
    if (!work.obstacles.fits(1)) return 0;
    Obstacle& it = work.obstacles[work.obstacles.size];
    Vec3 seen = seeker.ball().center - shift;
    it.moving = {}, it.anchor = wall;
    it.shift = seeker.turned_back(shift), it.world_shift = it.pivot = shift;
    double advance = 0;
    if (seeker.movement != NONE) {
        const Trajectory& path = seeker.walls.trajectories[seeker.movement];
        advance = path.travel(seen, seeker.store.spheres[seeker.grain].range, seeker.horizon);
        it.pivot = path.pivot + shift;
        it.moving.travel = {it.pivot, path.linear[0] * seeker.horizon,
                            path.angular[0] * seeker.horizon};
    }
    if (among_tools &&
        !is_within(seeker.walls, wall, seeker.at_rest(seen), seeker.ball().range + advance))
        return 0;
    see(seeker, it.moving);
    work.obstacles.size++;
    return advance;
}

// Lists the obstacles of a group: its walls if it has any, and its tools, or only one of them.
// Returns how far they may advance, m.
OUTLINED double list_obstacles(Work& work, const Seeker& seeker, u32 group, bool has_walls,
                               u32 only) {
    auto meets = [&](u32 anchor) {
        return seeker.reaches.type_of_anchor(seeker.grain, anchor) != APART;
    };
    double advance = 0;
    work.obstacles.size = 0;
#pragma unroll 1
    for (u32 index = 0; index < seeker.tools.length; index++) {
        const Tool& tool = seeker.tools[index];
        bool belongs =
            group == NONE ? index == only : tool.group == group && (!has_walls || tool.joins_walls);
        if (belongs && meets(tool.anchor) && add_tool(work, seeker, tool))
            advance = fmax(advance, tool.reach);
    }
    bool among_tools = work.obstacles.size > 0;
#pragma unroll 1
    for (u32 wall = 0; has_walls && wall < seeker.walls.list.length; wall++) {
        if (!seeker.walls.on[wall] || seeker.walls.list[wall].movement != seeker.movement ||
            !meets(wall))
            continue;
        each_image(seeker.walls.images, wall, seeker.ball(), [&](Vec3 shift) {
            advance = fmax(advance, add_wall(work, seeker, wall, shift, among_tools));
        });
    }
    return advance;
}

// Takes the points from `start` on into the world, and leaves those of one tool, or with NONE those
// of the walls that are not plain. Their `at` and `far` become arms, and their obstacles walls.
OUTLINED void keep_own(Work& work, const Seeker& seeker, u32 start, u32 tool) {
    u32 kept = start;
#pragma unroll 1
    for (u32 index = start; index < work.found.size; index++) {
        AimedPoint it = work.found[index];
        const Obstacle& obstacle = work.obstacles[it.obstacle];
        if (tool != NONE ? obstacle.anchor != seeker.tools[tool].anchor
                         : !obstacle.is_wall() || seeker.reaches.type_of_anchor(
                                                      seeker.grain, obstacle.anchor) == PLAIN)
            continue;
        if (seeker.movement != NONE) {
            const Trajectory& path = seeker.walls.trajectories[seeker.movement];
            it.point.normal = path.turn.apply(it.point.normal);
            it.point.at = path.turn.apply(it.point.at) + path.shift,
            it.far = path.turn.apply(it.far) + path.shift;
        }
        it.point.at = it.point.at - seeker.ball().center, it.far = it.far - obstacle.pivot;
        it.obstacle = tool == NONE ? obstacle.anchor : 0;
        work.found[kept++] = it;
    }
    work.found.size = kept;
}

// One search of a manifold's grain. A pair or a tool has one, and the walls one for each group.
struct Turn {
    Manifold* manifold;
    u32 number, first_found;
    Moving own, other;
    // The one solid that it meets, or null if there are obstacles to be taken together.
    const Moving* partner;
    double margin;

    DEVICE u32 tool() const { return manifold->is_tool() ? manifold->other - TOOL : NONE; }
};

// Returns whether there is anything to meet.
OUTLINED bool begin_turn(Work& work, Seeker& seeker, Turn& turn) {
    const Walls& walls = seeker.walls;
    u32 tool = turn.tool(), group = tool == NONE ? turn.number : seeker.tools[tool].group;
    bool has_walls = false, is_pair = turn.manifold->is_pair();
#pragma unroll 1
    for (u32 wall = 0; !is_pair && group != NONE && wall < walls.list.length; wall++)
        has_walls |= walls.on[wall] && walls.list[wall].movement == group - 1;
    if (tool != NONE) has_walls &= seeker.tools[tool].joins_walls != 0;
    if (turn.manifold->other == NONE && !has_walls) return false;
    seeker.movement = has_walls ? group - 1 : NONE, work.by_ratio = seeker.by_ratio;
    move_grain(work.solids, seeker, seeker.grain, turn.own), see(seeker, turn.own);
    turn.first_found = work.found.size, turn.margin = seeker.reaches.lengths[seeker.grain];
    if (is_pair) {
        move_grain(work.solids, seeker, turn.manifold->other, turn.other);
        turn.partner = &turn.other, turn.margin += seeker.reaches.lengths[turn.manifold->other];
        return true;
    }
    turn.margin += list_obstacles(work, seeker, group, has_walls, tool);
    turn.partner = work.obstacles.size == 1 && !work.obstacles[0].is_wall()
                       ? &work.obstacles[0].moving
                       : nullptr;
    return work.obstacles.size > 0;
}

OUTLINED void end_turn(Work& work, const Seeker& seeker, const Turn& turn) {
    if (!turn.manifold->is_pair()) return keep_own(work, seeker, turn.first_found, turn.tool());
#pragma unroll 1
    for (u32 index = 0; index < work.found.size; index++) {
        AimedPoint& it = work.found[index];
        it.point.at = it.point.at - turn.own.travel.center,
        it.far = it.far - turn.other.travel.center;
    }
}

// They follow the rooms of all other manifolds, in any order.
OUTLINED void store_found(const Work& work, const Array<Slot>& slots, Manifold& manifold,
                          Tally& tally) {
    u32 count = work.found.size, first = atomicAdd(&tally.slots, count);
    manifold.first = first, manifold.count = count;
    u32 short_lists = work.points.overflowed | work.candidates.overflowed << 1 |
                      work.found.overflowed << 2 | work.obstacles.overflowed << 3;
    if (short_lists) atomicOr(&tally.short_lists, short_lists);
    if (short_lists || u64(first) + count > slots.length)
        return void(atomicMax(&tally.overflow, 1u));
#pragma unroll 1
    for (u32 index = 0; index < count; index++) {
        const AimedPoint& it = work.found[index];
        slots[first + index].point = {it.point.normal,
                                      {it.point.at, it.far},
                                      it.point.gap,
                                      it.true_gap,
                                      0,
                                      0,
                                      {},
                                      it.obstacle,
                                      0};
    }
}

// A thread's share of an array, as a list.
template <class T>
DEVICE List<T> share_of(const Array<T>& all) {
    u32 room = all.length / all_threads();
    return {{all.data + u64(room) * this_thread(), room, room}, 0, false};
}

// All that a thread works with. It is in memory, so that no register is taken up between the turns.
struct Job {
    Work work;
    Seeker seeker;
    Turn turn;
    Array<Manifold> manifolds;
    Array<Slot> slots;
    Array<u32> deferred;
    Tally& tally;
    // The next among those.
    u32 nth;
};

// Ends the turn that there is, and its manifold if that was its last. Returns whether another has
// begun.
OUTLINED bool next_turn(Job& job) {
    Turn& turn = job.turn;
    if (turn.manifold) end_turn(job.work, job.seeker, turn);
#pragma unroll 1
    do {
        if (turn.manifold && turn.manifold->other == NONE &&
            turn.number < job.seeker.walls.trajectories.length) {
            turn.number++;
            continue;
        }
        if (turn.manifold) store_found(job.work, job.slots, *turn.manifold, job.tally);
        if (job.nth >= job.deferred[0]) return false;
        turn.manifold = &job.manifolds[job.deferred[1 + job.nth]], turn.number = 0;
        job.work.found.size = 0, job.seeker.grain = turn.manifold->holder, job.nth += all_threads();
    } while (!begin_turn(job.work, job.seeker, turn));
    return true;
}

OUTLINED void take_turn(Job& job) {
    const Turn& turn = job.turn;
    if (turn.partner) return meet_solids(job.work, turn.own, *turn.partner, turn.margin);
    meet_obstacles(job.work, {job.seeker.walls, turn.own, turn.margin, job.seeker});
}

constexpr u32 SHAPES_BLOCK = 64;

KERNEL __launch_bounds__(SHAPES_BLOCK, 1)
    collide_shapes(Store store, Reaches reaches, Walls walls, Solids solids, Array<Tool> tools,
                   Manifolds manifolds, double horizon, Array<u32> deferred, Workspace space,
                   Array<Tally> tallies) {
    Job job = {{solids, space.scratch[this_thread()], share_of(space.points),
                share_of(space.candidates), share_of(space.found), share_of(space.obstacles)},
               {store, reaches, walls, tools, NONE, horizon, NONE, space.by_ratio != 0},
               {},
               manifolds.list,
               manifolds.slots,
               deferred,
               tallies[0],
               this_thread()};
    while (next_turn(job)) take_turn(job);
}
