// Device memory, and the report of a fault.
#include "machine.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

namespace stand_in {
namespace {

constexpr int FAULT_STATUS = 86;
// The widest alignment that a kernel relies on. A real allocation has 256.
constexpr size_t ALIGNMENT = 32;

struct Allocation {
    size_t bytes;
    bool on_host;
};

std::map<uintptr_t, Allocation> allocations;
size_t in_use;
struct sigaction earlier_handler;

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

void on_bad_address(int signal, siginfo_t* info, void*) {
    if (here.kernel) fault("access to %p, which is outside device memory", info->si_addr);
    sigaction(signal, &earlier_handler, nullptr);
}

void watch_guard_pages() {
    struct sigaction action = {};
    action.sa_sigaction = on_bad_address;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &earlier_handler);
}

}  // namespace

void fault(const char* format, ...) {
    fprintf(stderr, "stand-in: ");
    if (here.kernel)
        fprintf(stderr, "%s, block %u, thread %u: ", here.kernel, here.block.x, here.thread.x);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\n");
    _exit(FAULT_STATUS);
}

long setting(const char* name, long otherwise) {
    const char* text = getenv(name);
    return text ? atol(text) : otherwise;
}

size_t total_memory() { return size_t(setting("SCREE_STAND_IN_KILOBYTES", 8 << 20)) << 10; }

size_t free_memory() { return total_memory() - in_use; }

void* allocate(size_t bytes, bool on_host) {
    [[maybe_unused]] static bool watching = (watch_guard_pages(), true);
    if (!on_host && bytes > free_memory()) return nullptr;
    size_t page = getpagesize(), pages = round_up(bytes, page);
    void* mapped = mmap(nullptr, pages + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return nullptr;
    char* first = static_cast<char*>(mapped) + page;
    mprotect(first, pages, PROT_READ | PROT_WRITE);
    memset(first, 0xff, pages);
    char* start = first + pages - round_up(bytes, ALIGNMENT);
    allocations[uintptr_t(start)] = {bytes, on_host};
    in_use += on_host ? 0 : bytes;
    return start;
}

// The addresses stay taken, so a use after this is a fault.
bool release(void* address) {
    auto found = allocations.find(uintptr_t(address));
    if (found == allocations.end()) return false;
    size_t page = getpagesize();
    void* first = reinterpret_cast<void*>(found->first / page * page);
    mmap(first, round_up(found->second.bytes, page), PROT_NONE,
         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    in_use -= found->second.on_host ? 0 : found->second.bytes;
    allocations.erase(found);
    return true;
}

bool is_allocated(const void* address, size_t bytes) {
    auto after = allocations.upper_bound(uintptr_t(address));
    if (after == allocations.begin()) return false;
    auto [start, allocation] = *--after;
    return uintptr_t(address) + bytes <= start + allocation.bytes;
}

}  // namespace stand_in

// What -fsanitize=bounds calls for a bad index into a shared or local array.
extern "C" void __ubsan_handle_out_of_bounds(void*, uintptr_t index) {
    stand_in::fault("index %lu is outside a shared or local array", index);
}
