// Arrays, loops, reductions and barriers. The test stand-in defines the first few for itself.
#pragma once

using u32 = unsigned int;
using u64 = unsigned long long;

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void
#define DEVICE __device__ __forceinline__
// For long chains of calls, which would not fit in the registers as one function.
#define OUTLINED __device__ __noinline__
#define CHECK_INDEX(index, length)
#define offsetof(type, member) __INTADDR__(&static_cast<type*>(nullptr)->member)

DEVICE u32 load_acquire(const u32* word) {
    u32 value;
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    return value;
}

// Of a word that other threads may be changing by atomics.
template <class T>
DEVICE T load_relaxed(const T& word) {
    return *static_cast<const volatile T*>(&word);
}

// Lighter than __threadfence, which is sequentially consistent.
DEVICE void release_fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

// These two are for what is used once in a long while: it is the first to leave the caches.
template <class T>
DEVICE T load_streaming(const T& from) {
    T value;
    if constexpr (sizeof(T) == 8) {
        uint2 bits = __ldcs(reinterpret_cast<const uint2*>(&from));
        memcpy(&value, &bits, sizeof value);
    } else {
        uint4 bits[sizeof(T) / 16];
        for (u32 part = 0; part < sizeof(T) / 16; part++) {
            bits[part] = __ldcs(reinterpret_cast<const uint4*>(&from) + part);
        }
        memcpy(&value, bits, sizeof value);
    }
    return value;
}

template <class T>
DEVICE void store_streaming(T& to, T value) {
    uint4 bits[sizeof(T) / 16];
    memcpy(bits, &value, sizeof value);
    for (u32 part = 0; part < sizeof(T) / 16; part++)
        __stcs(reinterpret_cast<uint4*>(&to) + part, bits[part]);
}
#endif

// The fields of the host's struct of this name, where they are described. docs/gpu.md has more.
#define HOST_FIELDS(name) FIELDS_OF_##name
#define HOST_STRUCT(name)  \
    struct name {          \
        HOST_FIELDS(name); \
    }

constexpr u32 NONE = 0xffffffff;

// The most threads in a block, except in a kernel that says otherwise. Always a power of two.
constexpr u32 BLOCK = 256;

// The same in a cooperative launch. Large blocks make the barrier cheap.
constexpr u32 COOPERATIVE_BLOCK = 512;

// The host's `Array`, bit for bit. A length is under 2^31.
template <class T>
struct Array {
    T* data;
    u32 length, capacity;

    DEVICE T& operator[](u32 index) const {
        CHECK_INDEX(index, length);
        return data[index];
    }
};

DEVICE u32 this_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
DEVICE u32 all_threads() { return gridDim.x * blockDim.x; }

// Within a launch, an index always falls to the same thread.
#define FOR_EACH(index, count) \
    for (u32 index = this_thread(); index < (count); index += all_threads())

// Joins the values of a block's threads along a fixed tree. Only thread 0 gets the result.
template <class T>
DEVICE T join_block(const T& mine) {
    __shared__ T parts[BLOCK];
    parts[threadIdx.x] = mine;
    for (u32 half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            parts[threadIdx.x] = join(parts[threadIdx.x], parts[threadIdx.x + half]);
        }
    }
    return parts[threadIdx.x];
}

// Stores that result for this block.
template <class T>
DEVICE void reduce_block(const T& mine, const Array<T>& results, u32 first = 0) {
    T all = join_block(mine);
    if (threadIdx.x == 0) results[first + blockIdx.x] = all;
}

// Waits for every thread of a cooperative launch, whose writes are then visible.
// The blocks together add exactly LAP, so the counter needs no reset between launches.
DEVICE void sync_grid(const Array<u32>& counter) {
    constexpr u32 LAP = 1 << 16;
    __syncthreads();
    if (gridDim.x == 1) return;
    if (threadIdx.x == 0) {
        release_fence();
        u32 share = blockIdx.x == 0 ? LAP - (gridDim.x - 1) : 1;
        u32 round = atomicAdd(&counter[0], share) / LAP;
        while (load_acquire(&counter[0]) / LAP == round) {
        }
    }
    __syncthreads();
}

DEVICE u32 saturating_add(u32 a, u32 b) { return a + b < a ? NONE : a + b; }

// Replaces each of `count` values by the sum of those before it, and puts their total after them.
// Sums saturate, so that a total too large to index shows. It begins and ends with a grid barrier,
// whose array has a word for each block after its counter.
DEVICE u32 scan_grid(const Array<u32>& values, u32 count, const Array<u32>& barrier) {
    __shared__ u32 sums[2][COOPERATIVE_BLOCK];
    sync_grid(barrier);
    u32 run = (count + all_threads() - 1) / all_threads();
    u32 first = min(this_thread() * run, count), end = min(first + run, count), sum = 0, side = 0;
    for (u32 at = first; at < end; at++) sum = saturating_add(sum, values[at]);
    sums[side][threadIdx.x] = sum;
    for (u32 back = 1; back < blockDim.x; back *= 2) {
        __syncthreads();
        if (threadIdx.x >= back) sum = saturating_add(sum, sums[side][threadIdx.x - back]);
        side ^= 1;
        sums[side][threadIdx.x] = sum;
    }
    __syncthreads();
    u32 before = threadIdx.x > 0 ? sums[side][threadIdx.x - 1] : 0, total = 0;
    if (threadIdx.x == blockDim.x - 1) barrier[1 + blockIdx.x] = sum;
    sync_grid(barrier);
    for (u32 block = 0; block < gridDim.x; block++) {
        if (block == blockIdx.x) before = saturating_add(before, total);
        total = saturating_add(total, barrier[1 + block]);
    }
    for (u32 at = first; at < end; at++) {
        u32 own = values[at];
        values[at] = before, before = saturating_add(before, own);
    }
    if (this_thread() == 0) values[count] = total;
    sync_grid(barrier);
    return total;
}
