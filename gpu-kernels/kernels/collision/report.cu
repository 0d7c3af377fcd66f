// The points as they stand: for messages, for tests, and to note the input's own overlaps.
#include "../search/described.cuh"
#include "manifolds.cuh"

DEVICE Described describe(const Store& store, const Sorted& sorted, const Array<Tool>& tools,
                          const Manifold& met, const ContactPoint& point) {
    const Grain& body = store.bodies[sorted.slots[met.holder]];
    Described one = {body.id, ID_LIMIT + point.wall, point.normal, point.true_gap + point.past.set,
                     store.thickness_of(body)};
    if (met.is_pair()) {
        const Grain& other = store.bodies[sorted.slots[met.other]];
        one.partner = other.id, one.diameter = fmin(one.diameter, store.thickness_of(other));
    } else if (met.is_tool()) {
        const Tool& tool = tools[met.other - TOOL];
        one.partner = PART + tool.part, one.diameter = fmin(one.diameter, tool.thickness);
    }
    return one;
}

KERNEL describe_points(Store store, Sorted sorted, Array<Tool> tools, Manifolds manifolds,
                       Array<Described> all) {
    FOR_EACH(index, manifolds.list.length) {
        Manifold met = manifolds.list[index];
        for (u32 at = 0; at < met.count; at++) {
            all[manifolds.points_before[index] + at] =
                describe(store, sorted, tools, met, manifolds.point(met, at));
        }
    }
}

KERNEL find_deepest_point(Store store, Sorted sorted, Array<Tool> tools, Manifolds manifolds,
                          Array<Described> results) {
    Described deepest = {0, 0, {}, infinity(), 1};
    FOR_EACH(index, manifolds.list.length) {
        Manifold met = manifolds.list[index];
        for (u32 at = 0; at < met.count; at++)
            deepest = join(deepest, describe(store, sorted, tools, met, manifolds.point(met, at)));
    }
    reduce_block(deepest, results);
}

// It adds to the rows that `inherit_overlaps` has begun.
KERNEL inherit_points(Store store, Sorted sorted, Array<Tool> tools, Manifolds manifolds) {
    FOR_EACH(grain, sorted.slots.length) {
        Row& row = store.rows[sorted.slots[grain]];
        for (u32 index = manifolds.starts[grain]; index < manifolds.starts[grain + 1]; index++) {
            Manifold met = manifolds.list[index];
            for (u32 at = 0; at < met.count; at++) {
                const ContactPoint& point = manifolds.point(met, at);
                float set = point.past.set, inherited = fmaxf(float(-point.true_gap) - set, 0.0f);
                remember(store, row, name_of(store, sorted, tools, met), point.arms[0],
                         {{}, {}, 0, inherited, set, 0});
            }
        }
    }
}
