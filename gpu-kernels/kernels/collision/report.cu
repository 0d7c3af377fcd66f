// The points as they stand: for messages, for tests, and to note the input's own overlaps.
#include "../search/report.cuh"
#include "manifolds.cuh"

DEVICE ContactReport describe(const Store& store, const Array<Tool>& tools,
                              const Manifold& manifold, const ContactPoint& point) {
    Body body = store.body(manifold.holder);
    ContactReport one = {body.id, ID_LIMIT + point.wall, point.normal,
                         point.true_gap + point.past.set, store.thickness_of(body)};
    if (manifold.is_pair()) {
        Body other = store.body(manifold.other);
        one.partner = other.id, one.diameter = fmin(one.diameter, store.thickness_of(other));
    } else if (manifold.is_tool()) {
        const Tool& tool = tools[manifold.other - TOOL];
        one.partner = PART + tool.part, one.diameter = fmin(one.diameter, tool.thickness);
    }
    return one;
}

KERNEL describe_points(Store store, Array<Tool> tools, Manifolds manifolds, Seam seam,
                       Array<ContactReport> all) {
    FOR_EACH(index, manifolds.starts[seam.copied]) {
        Manifold manifold = manifolds.list[index];
        for (u32 at = 0; at < manifold.count; at++) {
            all[manifolds.points_before[index] + at] =
                describe(store, tools, manifold, manifolds.point(manifold, at));
        }
    }
}

KERNEL find_deepest_point(Store store, Array<Tool> tools, Manifolds manifolds, Seam seam,
                          Array<ContactReport> results) {
    ContactReport deepest = {0, 0, {}, infinity(), 1};
    FOR_EACH(index, manifolds.starts[seam.copied]) {
        Manifold manifold = manifolds.list[index];
        for (u32 at = 0; at < manifold.count; at++)
            deepest =
                join(deepest, describe(store, tools, manifold, manifolds.point(manifold, at)));
    }
    reduce_block(deepest, results);
}

// It adds to the rows that `inherit_overlaps` has begun.
KERNEL inherit_points(Store store, Array<Tool> tools, Manifolds manifolds, Seam seam) {
    FOR_EACH(grain, store.owned) {
        Row& row = store.rows[grain];
        manifolds.each_of(seam, grain, [&](u32 index) {
            Manifold manifold = manifolds.list[index];
            for (u32 at = 0; at < manifold.count; at++) {
                const ContactPoint& point = manifolds.point(manifold, at);
                float set = point.past.set, inherited = fmaxf(float(-point.true_gap) - set, 0.0f);
                remember(store, row, name_of(store, tools, manifold), point.arms[0],
                         {{}, {}, 0, inherited, set, 0});
            }
        });
    }
}
