// The plain wall contacts of each sphere. Every piece in range is counted and listed first, so
// however fine a mesh is, none is dropped for want of room.
#include "wall_contacts.cuh"

// As in cpu-kernels' collision/walls.rs.
constexpr double SAME_SIDE = 0.7;

KERNEL count_pieces(Store store, Sorted sorted, Walls walls, WallContacts wall_contacts,
                    double horizon) {
    FOR_EACH(grain, sorted.slots.length) {
        u32 count = 0, slot = sorted.slots[grain];
        const Grain& body = store.bodies[slot];
        bool searches = slot < store.owned && !store.inertia_of(body);
        for (u32 index = 0; searches && index <= walls.trajectories.length; index++) {
            WallGroup(walls, index, body, sorted.reach[slot], horizon)
                .visit(WallFilter{sorted, grain}, [&](u32, Vec3, const Piece&) { count++; });
        }
        wall_contacts.room[grain] = count;
    }
}

// Each history goes to one contact, so the load on the body is kept as contacts merge or part.
DEVICE void recall_wall(const History& history, const WallContacts& wall_contacts, u32 grain,
                      u32 count) {
    Vec3 normal = wall_normal(history.partner);
    u32 nearest = NONE;
    double best = SAME_SIDE;
    for (u32 index = 0; index < count; index++) {
        double likeness = dot(wall_contacts.of(grain, index).normal, normal);
        if (likeness > SAME_SIDE && likeness >= best) nearest = index, best = likeness;
    }
    if (nearest == NONE) return;
    // A blow that the last step began is ended along the same line.
    if (history.rebound > 0) wall_contacts.of(grain, nearest).normal = direction(normal).normal;
    History& sum = wall_contacts.of(grain, nearest).history;
    sum.force = sum.force + history.force;
    sum.rebound = merged(sum.rebound, history.rebound);
    sum.inherited = fmaxf(sum.inherited, history.inherited);
}

// Leaves the number of each grain's contacts in `wall_contacts.starts`.
KERNEL list_wall_contacts(Store store, Sorted sorted, Walls walls, WallContacts wall_contacts,
                          double horizon) {
    FOR_EACH(grain, sorted.slots.length) {
        u32 count = 0, slot = sorted.slots[grain];
        if (wall_contacts.room[grain] < wall_contacts.room[grain + 1]) {
            const Grain& body = store.bodies[slot];
            auto at = [&](u32 index) -> WallContact& { return wall_contacts.of(grain, index); };
            for (u32 index = 0; index <= walls.trajectories.length; index++) {
                WallGroup group(walls, index, body, sorted.reach[slot], horizon);
                u32 end = group.list({sorted, grain}, at, count);
                for (u32 next = count; next < end; next++) {
                    WallContact contact = at(next);
                    if (group.movement != NONE)
                        contact.normal = walls.trajectories[group.movement].turn.apply(contact.normal);
                    if (sorted.type_of_anchor(grain, contact.wall) == PLAIN) at(count++) = contact;
                }
            }
            Row row = store.rows[slot];
            for (u32 held = row.start; held < row.start + row.count; held++) {
                if (is_wall(store.contacts[held].partner))
                    recall_wall(store.contacts[held], wall_contacts, grain, count);
            }
        }
        wall_contacts.starts[grain] = count;
    }
}
