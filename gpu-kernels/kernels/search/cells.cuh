// Grids of cells, one for each octave of the grains' sizes. A grid wraps round, so that its size
// follows the number of grains and not the space that they are strewn over.
#pragma once
#include "../state.cuh"

struct Level {
    HOST_FIELDS(Level);

    DEVICE u32 cell_of(Vec3 point) const {
        auto wrapped = [&](double length, u32 cells) {
            long long rest =
                (long long)(floor(fmin(fmax(length * per_length, -1e18), 1e18))) % cells;
            return u32(rest < 0 ? rest + cells : rest);
        };
        u32 row = wrapped(point.z, size[2]) * size[1] + wrapped(point.y, size[1]);
        return first + row * size[0] + wrapped(point.x, size[0]);
    }

    // Calls `each` with the 27 cells around a point, which all differ since no size is under 3.
    template <class Each>
    DEVICE void each_cell_around(Vec3 point, Each each) const {
        if (!occupied) return;
        auto near = [](u32 at, u32 step, u32 cells) {
            u32 next = at + step;
            return next == 0 ? cells - 1 : next > cells ? 0 : next - 1;
        };
        u32 cell = cell_of(point) - first, x = cell % size[0], line = cell / size[0];
        u32 y = line % size[1], z = line / size[1];
#pragma unroll 1
        for (u32 step = 0; step < 9; step++) {
            u32 row = near(z, step / 3, size[2]) * size[1] + near(y, step % 3, size[1]);
#pragma unroll 1
            for (u32 along = 0; along < 3; along++)
                each(first + row * size[0] + near(x, along, size[0]));
        }
    }
};

struct alignas(16) Cell {
    // The last grain whose skin was centred here, and whether any of them has a new one.
    u32 last, renewed;
    // The greatest speeds of the grains whose centres are here, as the bits of floats: of those of
    // its level, and of those of finer ones too.
    u32 own_speed, any_speed;
};

struct Cells {
    HOST_FIELDS(Cells);

    DEVICE u32 level_of(const Store& store, u32 grain) const {
        u32 level = 0;
        while (level + 1 < levels.length && store.spheres[grain].range <= levels[level + 1].radius)
            level++;
        return level;
    }
};
