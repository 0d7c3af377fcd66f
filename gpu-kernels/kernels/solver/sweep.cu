// The substep loop of a scene of plain spheres.
#include "passes.cuh"

// Two blocks leave 64 registers for each thread.
constexpr u32 SWEEP_BLOCKS_PER_SM = sizeof(Real) == 4 ? 2 : 1;

KERNEL __launch_bounds__(COOPERATIVE_BLOCK, SWEEP_BLOCKS_PER_SM)
    sweep(Contacts contacts, Records records, Colours colours, Array<Tag> tags,
          Array<u32> wall_starts, Seam seam, SeamBuffers buffers, Law law, Program program,
          Array<u32> barrier) {
    run_passes(contacts, records, colours, tags, wall_starts, seam, buffers, law, program, barrier,
               nullptr);
}
