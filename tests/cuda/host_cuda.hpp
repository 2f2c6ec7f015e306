// Lets the host's compiler read CUDA C++: what NVRTC declares by itself, as far as the kernels use it.
// NOLINTBEGIN
#pragma once

#include "kernel_interface.hpp"

#define __global__
#define __device__
#define __shared__
#define __constant__
#define __forceinline__ inline
#define __noinline__

stand_in::thread_state stand_in_thread;
double local_memory[stand_in::most_shared_bytes / sizeof(double)];

#define threadIdx stand_in_thread.thread
#define blockIdx stand_in_thread.block
#define blockDim stand_in_thread.threads
#define gridDim stand_in_thread.blocks
#define __syncthreads stand_in_thread.wait_for_block

// One thread runs at a time.
inline void __threadfence() {}
inline unsigned atomicExch(unsigned* place, unsigned value) { return __atomic_exchange_n(place, value, 0); }
inline unsigned atomicAdd(unsigned* place, unsigned value) { return __atomic_fetch_add(place, value, 0); }

extern "C" double sqrt(double), exp(double), expm1(double), log(double), log1p(double), sin(double), cos(double),
    atan(double), tanh(double), asinh(double), erf(double), erfc(double), fabs(double), fmin(double, double),
    fmax(double, double);
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline bool isnan(double x) { return __builtin_isnan(x); }
inline bool isfinite(double x) { return __builtin_isfinite(x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }

template <class T>
T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
T max(T a, T b) {
  return a < b ? b : a;
}

namespace stand_in {

template <class T>
inline constexpr bool is_pointer = false;
template <class T>
inline constexpr bool is_pointer<T*> = true;

template <auto Kernel, class... Parameters>
constexpr kernel_entry entry_of(void (*)(Parameters...)) {
  struct caller { // braces take their values in order
    caller(Parameters... values) { Kernel(values...); }
  };
  return {[](void* const* next) { caller{*static_cast<Parameters*>(*next++)...}; },
          sizeof...(Parameters),
          {sizeof(Parameters)...},
          {is_pointer<Parameters>...}};
}

} // namespace stand_in
// NOLINTEND
