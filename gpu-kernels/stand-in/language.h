// As much of CUDA C++ as the kernels use, for g++.
#pragma once
#include "machine.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#define KERNEL void
#define DEVICE inline
#define OUTLINED inline
#define __launch_bounds__(...)
// Sound because blocks take turns only at grid barriers, across which no kernel keeps any.
#define __shared__ static

#define threadIdx stand_in::here.thread
#define blockIdx stand_in::here.block
#define blockDim stand_in::here.block_size
#define gridDim stand_in::here.grid_size

#define CHECK_INDEX(index, length) \
    stand_in::here.accesses++;     \
    if (index >= length) stand_in::fault("index %u is outside an array of %u", index, length)

// What is marked so is not watched for races.
#define ATOMIC __attribute__((no_sanitize("thread"), noinline)) inline

using std::copysign, std::fabs, std::fma, std::fmax, std::fmin, std::max, std::min, std::pow,
    std::sqrt;

inline void __syncthreads() { stand_in::wait_for_block(false); }
inline bool __syncthreads_or(bool vote) { return stand_in::wait_for_block(vote); }
inline void release_fence() { stand_in::pass_fence(); }

template <class T>
T load_streaming(const T& from) {
    return from;
}
template <class T>
void store_streaming(T& to, T value) {
    to = value;
}

ATOMIC unsigned load_acquire(const unsigned* word) {
    stand_in::let_other_blocks_run();
    return *word;
}

ATOMIC unsigned atomicAdd(unsigned* word, unsigned amount) { return (*word += amount) - amount; }

template <class T>
ATOMIC T load_relaxed(const T& word) {
    return word;
}

template <class T>
ATOMIC T atomicExch(T* word, T value) {
    T old = *word;
    *word = value;
    return old;
}

template <class T>
ATOMIC void atomicMax(T* word, T value) {
    if (value > *word) *word = value;
}

template <class T>
ATOMIC T atomicOr(T* word, T bits) {
    return atomicExch(word, *word | bits);
}

inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline double __longlong_as_double(long long bits) { return std::bit_cast<double>(bits); }
inline long long __double_as_longlong(double value) { return std::bit_cast<long long>(value); }
inline int __popcll(unsigned long long bits) { return std::popcount(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }
#define sinpi(turns) std::sin(M_PI*(turns))
#define cospi(turns) std::cos(M_PI*(turns))

namespace stand_in {

template <class... Parameters>
bool enrol(const char* module, const char* name, void (*kernel)(Parameters...)) {
    auto run = [kernel]<size_t... Place>(void* const* arguments, std::index_sequence<Place...>) {
        kernel(*static_cast<Parameters*>(arguments[Place])...);
    };
    kernels().push_back({module, name, {sizeof(Parameters)...}, [run](void* const* arguments) {
                             run(arguments, std::index_sequence_for<Parameters...>{});
                         }});
    return true;
}

}  // namespace stand_in

#define ENROL(module, kernel) \
    const bool enrolled_##kernel = stand_in::enrol(#module, #kernel, kernel);
