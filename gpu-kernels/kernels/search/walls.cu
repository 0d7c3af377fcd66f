// The plain wall contacts of each sphere. Every piece in range is counted and listed first, so
// however fine a mesh is, none is dropped for want of room.
#include "touches.cuh"

// As in cpu-kernels' collision/walls.rs.
constexpr double SAME_SIDE = 0.7;

KERNEL count_pieces(Store store, Sites sites, Walls walls, Touches touches, double horizon) {
    FOR_EACH(site, sites.slots.length) {
        u32 count = 0, slot = sites.slots[site];
        const Body& body = store.bodies[slot];
        bool searches = slot < store.owned && !store.build_of(body);
        for (u32 index = 0; searches && index <= walls.strides.length; index++) {
            Convoy(walls, index, sites.balls[site], body.radius, horizon)
                .visit(walls, MetBy{sites, site}, [&](u32, const Piece&) { count++; });
        }
        touches.room[site] = count;
    }
}

// Each memory goes to one contact, so the load on the body is kept as contacts merge or part.
DEVICE void hand_down(const Memory& memory, const Touches& touches, u32 site, u32 count) {
    Vec3 normal = wall_normal(memory.partner);
    u32 heir = NONE;
    double best = SAME_SIDE;
    for (u32 index = 0; index < count; index++) {
        double likeness = dot(touches.of(site, index).normal, normal);
        if (likeness > SAME_SIDE && likeness >= best) heir = index, best = likeness;
    }
    if (heir == NONE) return;
    // A blow that the last step began is ended along the same line.
    if (memory.rebound > 0) touches.of(site, heir).normal = direction(normal).normal;
    Memory& sum = touches.of(site, heir).memory;
    sum.force = sum.force + memory.force;
    sum.rebound = fmaxf(sum.rebound, memory.rebound);
    sum.inherited = fmaxf(sum.inherited, memory.inherited);
}

// Leaves the number of each site's contacts in `touches.starts`.
KERNEL list_touches(Store store, Sites sites, Walls walls, Touches touches, double horizon) {
    FOR_EACH(site, sites.slots.length) {
        u32 count = 0, slot = sites.slots[site];
        if (touches.room[site] < touches.room[site + 1]) {
            const Body& body = store.bodies[slot];
            auto at = [&](u32 index) -> Touch& { return touches.of(site, index); };
            for (u32 index = 0; index <= walls.strides.length; index++) {
                Convoy convoy(walls, index, sites.balls[site], body.radius, horizon);
                u32 end = convoy.meet(walls, {sites, site}, body, body.radius, horizon, at, count);
                for (u32 next = count; next < end; next++) {
                    Touch touch = at(next);
                    if (convoy.movement != NONE)
                        touch.normal = walls.strides[convoy.movement].turn.apply(touch.normal);
                    if (sites.sort_of_anchor(site, touch.wall) == PLAIN) at(count++) = touch;
                }
            }
            Row row = store.rows[slot];
            for (u32 held = row.start; held < row.start + row.count; held++) {
                if (is_wall(store.memories[held].partner))
                    hand_down(store.memories[held], touches, site, count);
            }
        }
        touches.starts[site] = count;
    }
}
