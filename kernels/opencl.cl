// What the other files need beyond OpenCL C 1.2. cuda.cu gives them the same for CUDA.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define FUNCTION
#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))

// A kernel's constant and local memory are its arguments.
#define DECLARE_CONSTANTS(type)
#define CONSTANTS(argument) (argument)
#define LOCAL_MEMORY(argument) (argument)

// The groups of one launch exchange numbers through these. In OpenCL 1.2 only atomics reach another group, and no
// fence orders them, so publish() goes on until the memory has answered with the new value.
INLINE void publish(__global double* place, double value) {
  volatile __global uint* const words = (volatile __global uint*)place;
  const uint2 bits = as_uint2(value);
  while ((atomic_xchg(words, bits.x) != bits.x) | (atomic_xchg(words + 1, bits.y) != bits.y)) {}
}

INLINE double fetch(__global double* place) {
  volatile __global uint* const words = (volatile __global uint*)place;
  return as_double((uint2)(atomic_add(words, 0), atomic_add(words + 1, 0)));
}

INLINE void fence_device() { mem_fence(CLK_GLOBAL_MEM_FENCE); }
