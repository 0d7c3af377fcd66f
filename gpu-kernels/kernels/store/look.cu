// The end of every reduction that the host reads after the sweeps, or between steps.
#include "../solver/loads.cuh"
#include "look.cuh"

HOST_STRUCT(Findings);

KERNEL look(Store store, Watch watch) {
    look_at(store, watch, [&](u32 slot) { return store.body(slot).whole(); });
}

// Block 0 joins what the blocks of the kernels before have left, and each other sums the load on
// one wall.
KERNEL finish(Array<Measure> measures, Watch watch, Loads loads, Array<Findings> findings) {
    if (blockIdx.x > 0) {
        Load sum = {};
        for (u32 at = threadIdx.x; at < loads.walls.length; at += blockDim.x)
            if (loads.walls[at] == blockIdx.x - 1) sum = join(sum, loads.of_contact[at]);
        sum = join_block(sum);
        if (threadIdx.x == 0) loads.of_wall[blockIdx.x - 1] = sum;
        return;
    }
    Measure measure = {};
    for (u32 at = threadIdx.x; at < measures.length; at += blockDim.x)
        measure = join(measure, measures[at]);
    measure = join_block(measure);
    if (threadIdx.x == 0) {
        findings[0].measure = measure;
        findings[0].picked = watch.count[0], watch.count[0] = 0;
    }
    for (u32 which = 0, blocks = watch.sums.length / 2; which < 2; which++) {
        Sums sums = no_sums();
        for (u32 at = threadIdx.x; at < blocks; at += blockDim.x)
            sums = join(sums, watch.sums[which * blocks + at]);
        __syncthreads();
        sums = join_block(sums);
        if (threadIdx.x == 0) findings[0].sums[which] = sums;
    }
}
