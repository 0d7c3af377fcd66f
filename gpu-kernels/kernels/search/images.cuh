// The copies of a wall or a part that periodic faces make: solver-core's geometry/images.rs.
#pragma once
#include "../state.cuh"

HOST_STRUCT(Images);

// Calls `each` with the shift of every image of an anchor that may come into `near`. `all` is for
// each anchor, or empty without periodic faces.
template <class Each>
DEVICE void each_image(const Array<Images>& all, u32 anchor, Ball near, Each each) {
    int first[3] = {0, 0, 0};
    u32 count[3] = {1, 1, 1};
    auto along = [&](u32 axis, double center, double low, double high, double period) {
        if (period == 0) return;
        first[axis] = int(ceil((center - near.range - high) / period));
        count[axis] = u32(fmax(floor((center + near.range - low) / period) + 1 - first[axis], 0.0));
    };
    if (all.length > 0) {
        const Images& it = all[anchor];
        along(0, near.center.x, it.min.x, it.max.x, it.period.x);
        along(1, near.center.y, it.min.y, it.max.y, it.period.y);
        along(2, near.center.z, it.min.z, it.max.z, it.period.z);
    }
#pragma unroll 1
    for (u32 nth = 0; nth < count[0] * count[1] * count[2]; nth++) {
        Vec3 periods = {double(first[0] + int(nth / (count[1] * count[2]))),
                        double(first[1] + int(nth / count[2] % count[1])),
                        double(first[2] + int(nth % count[2]))};
        each(all.length > 0 ? each_times(periods, all[anchor].period) : Vec3{});
    }
}
