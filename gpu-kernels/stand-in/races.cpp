// Finds words that two threads touch, one of them to write, with no barrier between. Kernels that
// are compiled with -fsanitize=thread call these hooks in place of that sanitiser's own.
#include "machine.h"

#include <memory>
#include <unordered_map>

namespace stand_in {
namespace {

constexpr uint16_t MANY = 0xffff;
constexpr uintptr_t WORD = 4, PAGE = 4096;

struct Access {
    uint32_t launch, fences, barriers;
    // MANY where several have read it since their last barrier.
    uint16_t block, thread;
};

struct Word {
    Access write, read;
};

std::unordered_map<uintptr_t, std::unique_ptr<Word[]>> pages;
uint32_t launch;

Word& word_at(uintptr_t address) {
    static std::pair<uintptr_t, Word*> recent[64];
    auto& [page, words] = recent[address / PAGE % 64];
    if (page != address / PAGE) {
        auto& stored = pages[page = address / PAGE];
        if (!stored) stored = std::make_unique<Word[]>(PAGE / WORD);
        words = stored.get();
    }
    return words[address % PAGE / WORD];
}

// A grid barrier has one fence in each block. Shared memory is new for each block.
bool is_concurrent(const Access& earlier, const Access& now, bool shared) {
    if (earlier.launch != now.launch || earlier.fences < now.fences) return false;
    if (earlier.block != now.block) return !shared;
    return earlier.barriers == now.barriers && earlier.thread != now.thread;
}

// The kernels' static variables, which are their shared memory, lie in this library's own data.
extern "C" char __bss_start[] __attribute__((visibility("hidden")));
extern "C" char _end[] __attribute__((visibility("hidden")));

void note(const void* start, size_t bytes, bool writes) {
    if (!here.kernel || is_on_a_stack(start) || uintptr_t(start) - uintptr_t(&here) < sizeof here)
        return;
    bool shared = start >= __bss_start && start < _end;
    Access now = {launch, here.fences, here.barriers, uint16_t(here.block.x),
                  uint16_t(here.thread.x)};
    for (uintptr_t address = uintptr_t(start); address < uintptr_t(start) + bytes;
         address += WORD) {
        Word& word = word_at(address);
        bool after_reads = is_concurrent(word.read, now, shared);
        if (is_concurrent(word.write, now, shared) || (writes && after_reads)) {
            fault("race: another thread touches the word that this one %s",
                  writes ? "writes" : "reads");
        }
        if (shared && !writes && (word.write.launch != launch || word.write.block != now.block)) {
            fault("read of shared memory that this block has not written");
        }
        Access noted = now;
        if (after_reads) (word.read.block == now.block ? noted.thread : noted.block) = MANY;
        (writes ? word.write : word.read) = noted;
    }
}

}  // namespace

void forget_accesses() { launch++; }

}  // namespace stand_in

#define HOOKS(bytes)                                                                  \
    void __tsan_read##bytes(void* address) { stand_in::note(address, bytes, false); } \
    void __tsan_write##bytes(void* address) { stand_in::note(address, bytes, true); }

extern "C" {
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16) void __tsan_read_range(void* address, long bytes) {
    stand_in::note(address, bytes, false);
}
void __tsan_write_range(void* address, long bytes) { stand_in::note(address, bytes, true); }
void __tsan_init() {}
}
