// The driver's entry points that Scree calls, with the rules that NVIDIA documents for them.
// Work on the stream is put off until the host waits for it, so a missing wait shows.
#include "machine.h"

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <mutex>

using namespace stand_in;

std::vector<Kernel>& stand_in::kernels() {
    static std::vector<Kernel> all;
    return all;
}

namespace {

enum Result {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    INVALID_PTX = 218,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    NOT_READY = 600,
    LAUNCH_FAILED = 719,
    COOPERATIVE_LAUNCH_TOO_LARGE = 720,
};

constexpr int MULTIPROCESSORS = 3, BLOCKS_PER_MULTIPROCESSOR = 1;

// For a kernel with a grid barrier. Each barrier costs a switch for every thread, and small blocks
// make even small scenes span several.
constexpr unsigned COOPERATIVE_THREADS = 32;

struct Module {
    std::string name, ptx;
};

// Besides the default one.
struct Stream {
    // So much of the queue is its work, or work that it waits for.
    uint64_t after;
    // Whether it has been made to wait for an event since the host last waited for it.
    bool follows;
};

struct Event {
    uint64_t after;
    // When the stream came to it. That may be after the event is destroyed.
    std::shared_ptr<std::chrono::steady_clock::time_point> passed;
};

struct alignas(64) Argument {
    char bytes[512];
};

// Tests in one process share the stand-in, and take turns.
std::mutex turn;
thread_local void* context;
std::deque<std::function<void()>> stream;
uint64_t finished;

void finish_until(uint64_t count) {
    for (; finished < count; finished++) {
        stream.front()();
        stream.pop_front();
    }
}

void finish_all() {
    counts.blocking_calls++;
    finish_until(finished + stream.size());
}

int device_count() { return setting("SCREE_STAND_IN_DEVICES", 0); }

void check_range(const void* address, size_t bytes) {
    if (!is_allocated(address, bytes))
        fault("a copy of %zu bytes at %p overruns its allocation", bytes, address);
}

// Pinned memory is allocated as device memory is, so either end may be either.
int queue_copy(void* to, const void* from, size_t bytes) {
    check_range(to, bytes);
    check_range(from, bytes);
    counts.queued_copies++;
    stream.push_back([=] { memcpy(to, from, bytes); });
    return SUCCESS;
}

std::vector<size_t> parameter_sizes(const std::string& ptx, size_t entry) {
    std::vector<size_t> sizes;
    size_t end = ptx.find(')', entry);
    for (size_t at = ptx.find(".param ", entry); at < end; at = ptx.find(".param ", at + 1)) {
        size_t size;
        const std::string line = ptx.substr(at, ptx.find('\n', at) - at);
        if (sscanf(line.c_str(), ".param .align %*d .b8 %*[^[][%zu]", &size) != 1) {
            sscanf(line.c_str(), ".param .%*c%zu", &size);
            size /= 8;
        }
        sizes.push_back(size);
    }
    return sizes;
}

int launch(const Kernel* kernel, unsigned blocks, unsigned threads, void** given,
           bool cooperative) {
    if (blocks == 0 || blocks >= 1u << 31 || threads == 0 || threads > kernel->most_threads)
        return INVALID_VALUE;
    if (cooperative && blocks > MULTIPROCESSORS * BLOCKS_PER_MULTIPROCESSOR)
        return COOPERATIVE_LAUNCH_TOO_LARGE;
    if (long(++counts.launches) == setting("SCREE_STAND_IN_FAILING_LAUNCH", 0))
        return LAUNCH_FAILED;
    std::vector<Argument> copies(kernel->parameter_sizes.size());
    for (size_t place = 0; place < copies.size(); place++) {
        if (kernel->parameter_sizes[place] > sizeof(Argument)) return INVALID_VALUE;
        memcpy(&copies[place], given[place], kernel->parameter_sizes[place]);
    }
    stream.push_back([=, copies = std::move(copies)]() mutable {
        std::vector<void*> arguments;
        for (Argument& copy : copies) arguments.push_back(&copy);
        run_grid(*kernel, arguments.data(), blocks, threads, cooperative);
    });
    return SUCCESS;
}

template <class T, class Value>
int answer(T* place, Value value) {
    *place = value;
    return SUCCESS;
}

}  // namespace

#define ENTRY extern "C" __attribute__((visibility("default"))) int
#define IN_CONTEXT                        \
    if (!context) return INVALID_CONTEXT; \
    std::lock_guard lock(turn)

// Without this variable there is no device, so no user's run takes the stand-in by mistake.
ENTRY cuInit(unsigned) { return device_count() > 0 ? SUCCESS : NO_DEVICE; }
ENTRY cuDriverGetVersion(int* version) {
    return answer(version, setting("SCREE_STAND_IN_VERSION", 12000));
}
ENTRY cuDeviceGetCount(int* count) { return answer(count, device_count()); }
ENTRY cuDeviceGet(int* device, int ordinal) {
    return ordinal < device_count() ? answer(device, ordinal) : INVALID_DEVICE;
}

ENTRY cuGetErrorString(int error, const char** text) {
    return answer(text, error == OUT_OF_MEMORY ? "out of memory"
                        : error == NO_DEVICE   ? "no device"
                                               : "failure");
}

ENTRY cuDeviceGetName(char* name, int length, int) {
    snprintf(name, length, "Scree stand-in");
    return SUCCESS;
}

ENTRY cuDeviceGetUuid_v2(char* uuid, int device) {
    memset(uuid, device + 1, 16);
    return SUCCESS;
}

ENTRY cuDeviceGetAttribute(int* value, int attribute, int) {
    enum {
        MULTIPROCESSOR_COUNT = 16,
        CAPABILITY_MAJOR = 75,
        CAPABILITY_MINOR = 76,
        COOPERATIVE_LAUNCH = 95
    };
    switch (attribute) {
        case MULTIPROCESSOR_COUNT:
            return answer(value, MULTIPROCESSORS);
        case CAPABILITY_MAJOR:
            return answer(value, setting("SCREE_STAND_IN_CAPABILITY", 9));
        case CAPABILITY_MINOR:
            return answer(value, 0);
        case COOPERATIVE_LAUNCH:
            return answer(value, 1);
        default:
            return INVALID_VALUE;
    }
}

ENTRY cuDevicePrimaryCtxRetain(void** primary, int) { return answer(primary, &turn); }
ENTRY cuDevicePrimaryCtxRelease_v2(int) { return SUCCESS; }
ENTRY cuCtxSetCurrent(void* current) { return answer(&context, current); }

ENTRY cuMemGetInfo_v2(size_t* free, size_t* total) {
    IN_CONTEXT;
    *total = total_memory();
    return answer(free, free_memory());
}

ENTRY cuMemAlloc_v2(void** address, size_t bytes) {
    IN_CONTEXT;
    if (bytes == 0) return INVALID_VALUE;
    return (*address = allocate(bytes)) ? SUCCESS : OUT_OF_MEMORY;
}

// It does not wait for the stream, since the real one is not promised to.
ENTRY cuMemFree_v2(void* address) {
    IN_CONTEXT;
    if (!release(address)) fault("%p is freed but was not allocated", address);
    return SUCCESS;
}

ENTRY cuMemHostAlloc(void** address, size_t bytes, unsigned) {
    IN_CONTEXT;
    return (*address = allocate(bytes, true)) ? SUCCESS : OUT_OF_MEMORY;
}
ENTRY cuMemFreeHost(void* address) { return cuMemFree_v2(address); }

ENTRY cuMemcpyHtoD_v2(void* to, const void* from, size_t bytes) {
    IN_CONTEXT;
    check_range(to, bytes);
    counts.bytes_up += bytes;
    finish_all();
    memcpy(to, from, bytes);
    return SUCCESS;
}

ENTRY cuMemcpyDtoH_v2(void* to, const void* from, size_t bytes) {
    IN_CONTEXT;
    check_range(from, bytes);
    counts.bytes_down += bytes;
    finish_all();
    memcpy(to, from, bytes);
    return SUCCESS;
}

ENTRY cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, void*) {
    IN_CONTEXT;
    counts.bytes_up += bytes;
    return queue_copy(to, from, bytes);
}

ENTRY cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes, Stream* side) {
    IN_CONTEXT;
    if (side && !side->follows) fault("a copy on another stream does not wait for the kernels");
    if (side) side->after = finished + stream.size() + 1;
    counts.bytes_down += bytes;
    return queue_copy(to, from, bytes);
}

ENTRY cuMemcpyDtoDAsync_v2(void* to, const void* from, size_t bytes, void*) {
    IN_CONTEXT;
    return queue_copy(to, from, bytes);
}

ENTRY cuMemsetD8Async(void* to, unsigned char byte, size_t bytes, void*) {
    IN_CONTEXT;
    check_range(to, bytes);
    counts.queued_copies++;
    stream.push_back([=] { memset(to, byte, bytes); });
    return SUCCESS;
}

// Another stream's copies join the one queue, which keeps every order that may be asked for.
ENTRY cuStreamCreate(Stream** side, unsigned) {
    IN_CONTEXT;
    return answer(side, new Stream{});
}

ENTRY cuStreamDestroy_v2(Stream* side) {
    delete side;
    return SUCCESS;
}

ENTRY cuStreamWaitEvent(Stream* side, Event* event, unsigned) {
    IN_CONTEXT;
    side->follows = true;
    return answer(&side->after, event->after);
}

ENTRY cuStreamSynchronize(Stream* side) {
    IN_CONTEXT;
    if (side)
        finish_until(side->after), side->follows = false;
    else
        finish_all();
    return SUCCESS;
}

ENTRY cuEventCreate(Event** event, unsigned) {
    IN_CONTEXT;
    return answer(event, new Event{});
}

ENTRY cuEventDestroy_v2(Event* event) {
    delete event;
    return SUCCESS;
}

ENTRY cuEventRecord(Event* event, void*) {
    IN_CONTEXT;
    event->passed = std::make_shared<std::chrono::steady_clock::time_point>();
    stream.push_back([passed = event->passed] { *passed = std::chrono::steady_clock::now(); });
    return answer(&event->after, finished + stream.size());
}

ENTRY cuEventSynchronize(Event* event) {
    IN_CONTEXT;
    counts.event_waits++;
    finish_until(event->after);
    return SUCCESS;
}

ENTRY cuEventElapsedTime(float* milliseconds, Event* start, Event* end) {
    IN_CONTEXT;
    if (!start->passed || !end->passed) return INVALID_HANDLE;
    if (start->after > finished || end->after > finished) return NOT_READY;
    return answer(milliseconds,
                  std::chrono::duration<float, std::milli>(*end->passed - *start->passed).count());
}

ENTRY cuModuleLoadData(Module** module, const char* ptx) {
    IN_CONTEXT;
    char name[64];
    if (sscanf(ptx, "// module %63[a-z_0-9]", name) != 1) return INVALID_PTX;
    return answer(module, new Module{name, ptx});
}

ENTRY cuModuleUnload(Module* module) {
    IN_CONTEXT;
    delete module;
    return SUCCESS;
}

ENTRY cuModuleGetFunction(const Kernel** function, Module* module, const char* name) {
    IN_CONTEXT;
    size_t entry = module->ptx.find(".entry " + std::string(name) + "(");
    for (Kernel& kernel : kernels()) {
        if (kernel.module != module->name || kernel.name != name || entry == std::string::npos)
            continue;
        if (parameter_sizes(module->ptx, entry) != kernel.parameter_sizes) {
            fault("the parameters of %s differ between its source and its PTX", name);
        }
        if (module->ptx.find("ld.acquire", entry) < module->ptx.find(".entry ", entry + 1)) {
            kernel.most_threads = COOPERATIVE_THREADS;
        }
        return answer(function, &kernel);
    }
    return NOT_FOUND;
}

ENTRY cuFuncGetAttribute(int* value, int attribute, const Kernel* kernel) {
    enum { MAX_THREADS_PER_BLOCK = 0 };
    IN_CONTEXT;
    return attribute == MAX_THREADS_PER_BLOCK ? answer(value, kernel->most_threads) : INVALID_VALUE;
}

ENTRY cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const Kernel*, int, size_t) {
    IN_CONTEXT;
    return answer(blocks, BLOCKS_PER_MULTIPROCESSOR);
}

ENTRY cuLaunchKernel(const Kernel* kernel, unsigned blocks, unsigned, unsigned, unsigned threads,
                     unsigned, unsigned, unsigned, void*, void** arguments, void**) {
    IN_CONTEXT;
    return launch(kernel, blocks, threads, arguments, false);
}

ENTRY cuLaunchCooperativeKernel(const Kernel* kernel, unsigned blocks, unsigned, unsigned,
                                unsigned threads, unsigned, unsigned, unsigned, void*,
                                void** arguments) {
    IN_CONTEXT;
    return launch(kernel, blocks, threads, arguments, true);
}
