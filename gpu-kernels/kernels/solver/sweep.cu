// The substep loop of a scene of plain spheres.
#include "passes.cuh"

// Large blocks make the barrier cheap. Two of them leave 64 registers for each thread.
constexpr u32 SWEEP_BLOCK = 512;
constexpr u32 SWEEP_BLOCKS_PER_SM = sizeof(Real) == 4 ? 2 : 1;

KERNEL __launch_bounds__(SWEEP_BLOCK, SWEEP_BLOCKS_PER_SM)
    sweep(Contacts contacts, Records records, Array<u32> group_starts, Array<u32> wall_starts,
          Seam seam, SeamBuffers buffers, Law law, Program program, Array<u32> barrier) {
    run_passes(contacts, records, group_starts, wall_starts, seam, buffers, law, program, barrier,
               nullptr);
}
