// A block's threads as fibers, which switch only where they wait.
#include "machine.h"

#include <sys/mman.h>
#include <ucontext.h>

namespace stand_in {

Position here;

namespace {

constexpr size_t STACK = 96 << 10, MOST_FIBERS = 8192;

// Never returns: when its thread ends, it waits to be given another.
struct Fiber {
    void* resume[5];
};

enum class Pause { BARRIER, SPINNING, ENDED };

struct Thread {
    unsigned index;
    Fiber* fiber;
};

struct Block {
    unsigned index;
    std::vector<Thread> ready, waiting;
    unsigned barriers = 0, fences = 0;
    bool vote = false, result = false;
};

char* stacks;
std::vector<Fiber*> idle;
size_t fibers_made;
Fiber scheduler, *running;
Block* current;
Pause why;
const Kernel* job;
void* const* job_arguments;
uint64_t random_state = setting("SCREE_STAND_IN_SEED", 1);

// Far cheaper than swapcontext, which makes a system call.
__attribute__((noinline, noreturn)) void jump(Fiber* to) { __builtin_longjmp(to->resume, 1); }

__attribute__((noinline)) void switch_fiber(Fiber* from, Fiber* to) {
    if (__builtin_setjmp(from->resume) == 0) jump(to);
}

void pause(Pause reason) {
    why = reason;
    switch_fiber(running, &scheduler);
}

void serve() {
    for (;;) {
        pause(Pause::ENDED);
        job->run(job_arguments);
    }
}

__attribute__((noinline)) void make_fiber() {
    if (!stacks) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        stacks = static_cast<char*>(
            mmap(nullptr, STACK * MOST_FIBERS, PROT_READ | PROT_WRITE, flags, -1, 0));
    }
    if (stacks == MAP_FAILED || fibers_made == MOST_FIBERS) fault("no room for another thread");
    static ucontext_t context;
    getcontext(&context);
    // Staggered, or the tops of all stacks would fall in the same sets of the cache.
    context.uc_stack = {stacks + STACK * fibers_made, 0, STACK - fibers_made % 128 * 192};
    fibers_made++;
    makecontext(&context, serve, 0);
    idle.push_back(running = new Fiber);
    if (__builtin_setjmp(scheduler.resume) == 0) setcontext(&context);
}

template <class T>
void shuffle(std::vector<T>& items) {
    for (size_t left = items.size(); left > 1; left--) {
        random_state = random_state * 6364136223846793005 + 1442695040888963407;
        std::swap(items[left - 1], items[(random_state >> 32) * left >> 32]);
    }
}

// Returns false if a thread is spinning, and true once all have ended.
bool run_block(Block& block) {
    current = &block;
    here.block.x = block.index;
    for (;;) {
        here.barriers = block.barriers;
        here.fences = block.fences;
        while (!block.ready.empty()) {
            Thread& thread = block.ready.back();
            if (!thread.fiber) {
                if (idle.empty()) make_fiber();
                thread.fiber = idle.back();
                idle.pop_back();
            }
            here.thread.x = thread.index;
            switch_fiber(&scheduler, running = thread.fiber);
            if (why == Pause::SPINNING) return false;
            if (why == Pause::ENDED) idle.push_back(thread.fiber);
            if (why == Pause::BARRIER) block.waiting.push_back(thread);
            block.ready.pop_back();
        }
        if (block.waiting.empty()) return true;
        if (block.waiting.size() < here.block_size.x) fault("only some threads reached a barrier");
        block.ready.swap(block.waiting);
        shuffle(block.ready);
        block.result = block.vote;
        block.vote = false;
        block.barriers++;
    }
}

Block make_block(unsigned index) {
    Block block{index, std::vector<Thread>(here.block_size.x), {}};
    for (unsigned thread = 0; thread < here.block_size.x; thread++)
        block.ready[thread].index = thread;
    shuffle(block.ready);
    return block;
}

void run_together(std::vector<Block> blocks) {
    for (unsigned stalled = 0; !blocks.empty();) {
        shuffle(blocks);
        Block& block = blocks.back();
        unsigned before = block.barriers;
        bool ended = run_block(block);
        stalled = ended || block.barriers != before ? 0 : stalled + 1;
        if (stalled > 10000) fault("a block waits for another that will never come");
        if (ended) blocks.pop_back();
    }
}

}  // namespace

void run_grid(const Kernel& kernel, void* const* arguments, unsigned blocks, unsigned threads,
              bool cooperative) {
    job = &kernel;
    job_arguments = arguments;
    here = {{}, {}, {threads}, {blocks}, 0, 0, kernel.name.c_str(), 0};
    forget_accesses();
    std::vector<unsigned> order(blocks);
    for (unsigned index = 0; index < blocks; index++) order[index] = index;
    shuffle(order);
    std::vector<Block> resident;
    for (unsigned index : order) {
        resident.push_back(make_block(index));
        if (!cooperative || resident.size() == blocks) {
            run_together(std::move(resident));
            resident.clear();
        }
    }
    counts.accesses += here.accesses, counts.grid_barriers += here.fences;
    here.kernel = nullptr;
}

bool wait_for_block(bool vote) {
    current->vote |= vote;
    pause(Pause::BARRIER);
    return current->result;
}

void let_other_blocks_run() { pause(Pause::SPINNING); }

void pass_fence() { here.fences = ++current->fences; }

bool is_on_a_stack(const void* address) {
    return uintptr_t(address) - uintptr_t(stacks) < STACK * MOST_FIBERS;
}

}  // namespace stand_in
