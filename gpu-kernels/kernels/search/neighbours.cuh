// The grid of cells, and the walk over the bodies within reach of one.
#pragma once
#include "../state.cuh"

HOST_STRUCT(Cells);

// Calls `each` with the 27 cells around one, which all differ since no size is under 3.
template <class Each>
DEVICE void around_cell(const Cells& cells, u32 cell, Each each) {
    auto near = [](u32 at, u32 step, u32 size) {
        u32 next = at + step;
        return next == 0 ? size - 1 : next > size ? 0 : next - 1;
    };
    u32 x = cell % cells.size[0], line = cell / cells.size[0];
    u32 y = line % cells.size[1], z = line / cells.size[1];
#pragma unroll 1
    for (u32 step = 0; step < 9; step++) {
        u32 row =
            near(z, step / 3, cells.size[2]) * cells.size[1] + near(y, step % 3, cells.size[1]);
#pragma unroll 1
        for (u32 along = 0; along < 3; along++)
            each(row * cells.size[0] + near(x, along, cells.size[0]));
    }
}

template <class Each>
DEVICE void each_neighbour(const Sorted& sorted, const Cells& cells, u32 grain, u32 first,
                           Each each) {
    Ball ball = sorted.balls[grain];
    around_cell(cells, cells.of_slot[sorted.slots[grain]], [&](u32 cell) {
        u32 end = cells.starts[cell + 1];
#pragma unroll 1
        for (u32 other = max(first, cells.starts[cell]); other < end; other++) {
            Ball near = sorted.balls[other];
            double range = ball.range + near.range;
            if (range > 0 && squared(near.center - ball.center) < range * range &&
                sorted.type_of_pair(grain, other) != APART)
                each(other);
        }
    });
}

// Calls `each` with each partner that a grain holds a pair with, and if it is a ghost.
template <class Each>
DEVICE void each_partner(const Store& store, const Sorted& sorted, const Cells& cells, u32 grain,
                         Each each) {
    bool with_ghosts = cells.solved > store.owned;
    each_neighbour(sorted, cells, grain, with_ghosts ? 0 : grain + 1, [&](u32 other) {
        bool ghost = with_ghosts && sorted.slots[other] >= store.owned;
        if (ghost || other > grain) each(other, ghost);
    });
}
