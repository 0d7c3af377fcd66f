// A stand-in for NVIDIA's driver library, for tests only. It runs the kernels' own source on the
// CPU, and stops the process with a message at the first fault. docs/gpu.md says what it finds.
#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace stand_in {

[[noreturn]] void fault(const char* format, ...) __attribute__((format(printf, 1, 2)));

// driver.cpp

struct Kernel {
    std::string module, name;
    std::vector<size_t> parameter_sizes;
    // Takes a pointer to each argument.
    std::function<void(void* const*)> run;
    unsigned most_threads = 1024;
};

std::vector<Kernel>& kernels();

// counts.cpp

// What the host has asked for, and the kernels have done.
struct Counts {
    uint64_t launches, blocking_calls, event_waits, queued_copies, bytes_down, bytes_up;
    uint64_t grid_barriers, accesses;
    // Adds a line of JSON to the file that SCREE_STAND_IN_COUNTS names.
    ~Counts();
};

extern Counts counts;

// threads.cpp

struct Index {
    unsigned x;
};

// The thread that is running.
struct Position {
    Index thread, block, block_size, grid_size;
    // How many block barriers and fences its block has passed.
    unsigned barriers, fences;
    const char* kernel;
    // Of elements of arrays, by all threads of the launch.
    uint64_t accesses;
};

extern Position here;

// Runs every thread, in an order that changes at each barrier. Blocks of a launch that is not
// cooperative run one after another.
void run_grid(const Kernel& kernel, void* const* arguments, unsigned blocks, unsigned threads,
              bool cooperative);
// Returns whether any thread of the block voted yes.
bool wait_for_block(bool vote);
void let_other_blocks_run();
void pass_fence();
bool is_on_a_stack(const void* address);

// memory.cpp

// Ends on a guard page, and is full of NaN. Null if the device is full.
void* allocate(size_t bytes, bool on_host = false);
bool release(void* address);
bool is_allocated(const void* address, size_t bytes);
size_t free_memory();
size_t total_memory();

// races.cpp

void forget_accesses();

long setting(const char* name, long otherwise);

}  // namespace stand_in
