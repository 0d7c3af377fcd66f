// The plain wall contacts of each sphere. Every piece in range is counted and listed first, so
// however fine a mesh is, none is dropped for want of room.
#include "wall_contacts.cuh"

// As in cpu-kernels' collision/walls.rs.
constexpr double SAME_SIDE = 0.7;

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

// Returns how many contacts it has.
DEVICE u32 list_wall_contacts(const Store& store, const Reaches& reaches, const Walls& walls,
                              const WallContacts& wall_contacts, u32 grain, double horizon) {
    u32 count = 0;
    auto at = [&](u32 index) -> WallContact& { return wall_contacts.of(grain, index); };
    for (u32 index = 0; index <= walls.trajectories.length; index++) {
        WallGroup group(walls, index, store.body(grain), reaches.lengths[grain], horizon);
        u32 end = group.list(WallFilter{reaches, grain}, at, count);
        for (u32 next = count; next < end; next++) {
            WallContact contact = at(next);
            if (group.movement != NONE)
                contact.normal = walls.trajectories[group.movement].turn.apply(contact.normal);
            if (reaches.type_of_anchor(grain, contact.wall) == PLAIN) at(count++) = contact;
        }
    }
    Row row = store.rows[grain];
    for (u32 held = row.start; held < row.start + row.count; held++) {
        if (is_wall(store.contacts[held].partner))
            recall_wall(store.contacts[held], wall_contacts, grain, count);
    }
    return count;
}

KERNEL __launch_bounds__(BLOCK, 1)
    find_walls(Store store, Reaches reaches, Walls walls, WallContacts wall_contacts,
               double horizon, Array<Tally> tallies, Array<u32> barrier) {
    FOR_EACH(grain, store.count()) {
        u32 count = 0;
        bool searches = grain < store.owned && !store.inertia_of(store.body(grain));
        for (u32 index = 0; searches && index <= walls.trajectories.length; index++) {
            WallGroup(walls, index, store.body(grain), reaches.lengths[grain], horizon)
                .visit(WallFilter{reaches, grain}, [&](u32, Vec3, const Piece&) { count++; });
        }
        wall_contacts.room[grain] = count;
    }
    Tally& tally = tallies[0];
    u32 pieces = scan_grid(wall_contacts.room, store.count(), barrier);
    if (tally.overflows(tally.pieces, pieces, wall_contacts.list.length)) return;
    FOR_EACH(grain, store.count()) {
        bool near = wall_contacts.room[grain] < wall_contacts.room[grain + 1];
        wall_contacts.starts[grain] =
            near ? list_wall_contacts(store, reaches, walls, wall_contacts, grain, horizon) : 0;
    }
    u32 contacts = scan_grid(wall_contacts.starts, store.count(), barrier);
    if (this_thread() == 0) tally.wall_contacts = contacts;
}
