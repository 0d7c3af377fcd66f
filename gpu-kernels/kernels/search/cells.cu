// A counting sort of the bodies into a grid of cells that wraps round, so that its size follows
// the number of bodies and not the space that they are strewn over.
#include "neighbours.cuh"

HOST_STRUCT(Reach);

DEVICE u32 wrapped(double cells, u32 size) {
    long long rest = (long long)(floor(fmin(fmax(cells, -1e18), 1e18))) % size;
    return u32(rest < 0 ? rest + size : rest);
}

// Leaves each body's place within its cell, as it happened to fall, in `sorted.of_slot`.
KERNEL count_cells(Store store, Sorted sorted, Cells cells) {
    FOR_EACH(slot, store.bodies.length) {
        Vec3 at = store.bodies[slot].position * cells.per_length;
        u32 row = wrapped(at.z, cells.size[2]) * cells.size[1] + wrapped(at.y, cells.size[1]);
        u32 cell = row * cells.size[0] + wrapped(at.x, cells.size[0]);
        cells.of_slot[slot] = cell;
        sorted.of_slot[slot] = atomicAdd(&cells.starts[cell], 1u);
        // Speeds are not negative, so their bits are in the same order as they are.
        atomicMax(&cells.top_speeds[cell], __float_as_uint(store.speeds[slot]));
    }
}

KERNEL fill_cells(Sorted sorted, Cells cells) {
    FOR_EACH(slot, sorted.of_slot.length) {
        cells.unordered[cells.starts[cells.of_slot[slot]] + sorted.of_slot[slot]] = slot;
    }
}

// Orders each cell by slot, so that nothing depends on timing, and gives each body its reach.
KERNEL order_cells(Store store, Sorted sorted, Cells cells, Array<Tool> tools, Reach plan) {
    FOR_EACH(index, cells.unordered.length) {
        u32 slot = cells.unordered[index], cell = cells.of_slot[slot];
        u32 grain = cells.starts[cell], end = cells.starts[cell + 1];
        for (u32 other = grain; other < end; other++) grain += cells.unordered[other] < slot;
        sorted.slots[grain] = slot;
        sorted.of_slot[slot] = grain;

        u32 around = 0;
        around_cell(cells, cell, [&](u32 near) { around = max(around, cells.top_speeds[near]); });
#pragma unroll 1
        for (u32 at = 0; at < tools.length; at++) {
            const Tool& tool = tools[at];
            double range = tool.radius + tool.reach + 1 / cells.per_length;
            float speed = float(norm(tool.velocity) + norm(tool.spin) * tool.radius);
            if (squared(tool.position - store.bodies[slot].position) < range * range)
                around = max(around, __float_as_uint(speed));
        }
        double speed = 0.5 * store.speeds[slot] + plan.knock * __uint_as_float(around);
        sorted.reach[slot] = float(fmin(plan.horizon * speed + plan.margin, plan.longest));
    }
}

// Ghosts have their owners' reach by now. Those that only tell of their speed meet nothing.
KERNEL place_balls(Store store, Sorted sorted, Cells cells) {
    FOR_EACH(grain, sorted.slots.length) {
        u32 slot = sorted.slots[grain];
        const Grain& body = store.bodies[slot];
        double range = slot < cells.solved ? body.radius + sorted.reach[slot] : -infinity();
        sorted.balls[grain] = {body.position, range};
        if (sorted.types.length > 0) sorted.kinds[grain] = body.kind;
    }
}
