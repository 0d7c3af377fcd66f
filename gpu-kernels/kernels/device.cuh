// Arrays, loops, reductions and barriers. The test stand-in defines the first few for itself.
#pragma once

using u32 = unsigned int;
using u64 = unsigned long long;

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void
#define DEVICE __device__ __forceinline__
#define CHECK_INDEX(index, length)
#define offsetof(type, member) __INTADDR__(&static_cast<type*>(nullptr)->member)

DEVICE u32 load_acquire(const u32* word) {
    u32 value;
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    return value;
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

// Joins the threads' values along a fixed tree, and stores the result for this block.
template <class T>
DEVICE void reduce_block(const T& mine, const Array<T>& results) {
    __shared__ T parts[BLOCK];
    parts[threadIdx.x] = mine;
    for (u32 half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            parts[threadIdx.x] = join(parts[threadIdx.x], parts[threadIdx.x + half]);
        }
    }
    if (threadIdx.x == 0) results[blockIdx.x] = parts[0];
}

// Waits for every thread of a cooperative launch, whose writes are then visible.
// The blocks together add exactly ROUND, so the counter needs no reset between launches.
DEVICE void sync_grid(const Array<u32>& counter) {
    constexpr u32 ROUND = 1 << 16;
    __syncthreads();
    if (gridDim.x == 1) return;
    if (threadIdx.x == 0) {
        release_fence();
        u32 share = blockIdx.x == 0 ? ROUND - (gridDim.x - 1) : 1;
        u32 round = atomicAdd(&counter[0], share) / ROUND;
        while (load_acquire(&counter[0]) / ROUND == round) {
        }
    }
    __syncthreads();
}
