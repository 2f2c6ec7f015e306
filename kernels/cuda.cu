// The part of OpenCL C that the other files use, and what opencl.cl adds to it, in CUDA C++.

typedef unsigned int uint;
typedef unsigned long ulong;

#define kernel extern "C" __global__
#define __global
#define __local
#define __constant
#define restrict __restrict__

#define FUNCTION static __device__
#define INLINE static __device__ __forceinline__
#define OUT_OF_LINE static __device__ __noinline__

#define get_local_id(dimension) threadIdx.x
#define get_local_size(dimension) blockDim.x
#define get_group_id(dimension) blockIdx.x
#define get_num_groups(dimension) gridDim.x
#define barrier(fences) __syncthreads()
#define atomic_inc(place) atomicAdd(place, 1U)
#define atomic_xchg atomicExch

#define as_long __double_as_longlong
#define as_double __longlong_as_double
#define convert_double(n) ((double)(n))
#undef INFINITY
#undef NAN
#define INFINITY as_double(0x7FF0000000000000L)
#define NAN as_double(0x7FF8000000000000L)

// Constant and local memory are variables, and the arguments that stand for them go unused.
extern __shared__ double local_memory[];
#define DECLARE_CONSTANTS(type) __constant__ type constant_memory;
#define CONSTANTS(argument) (&constant_memory)
#define LOCAL_MEMORY(argument) local_memory

// The groups of one launch exchange numbers through these.
INLINE void publish(double* place, double value) { *(volatile double*)place = value; }
INLINE double fetch(double* place) { return *(volatile double*)place; }
INLINE void fence_device() { __threadfence(); }
