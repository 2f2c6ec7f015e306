// Written by cmake/embed_kernels.cmake from kernels/: edit those.
#pragma once

#include <string_view>

// clang-format off
namespace fusefit::detail::device::files {

inline constexpr std::string_view cuda = R"cl(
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
)cl";

inline constexpr std::string_view event = R"cl(
// What a model's generated formulas read and write.
//
// Defined before this file: the counts of COEFFICIENTS and DERIVATIVES, whether they FIT_CONSTANT_MEMORY, and
// the WEIGHT_ROWS, 0 or 2, that lie before a tile's first row.

typedef struct {
  double coefficients[COEFFICIENTS + 1]; // C has no empty arrays
  uint row_of[DERIVATIVES + 1];          // for each derivative; past all rows if no free parameter needs it
} constants;

#if FIT_CONSTANT_MEMORY
DECLARE_CONSTANTS(constants)
typedef __constant constants* constants_pointer;
#define GIVEN CONSTANTS(e.given)
#else
typedef __global const constants* constants_pointer;
#define GIVEN e.given
#endif

typedef struct {
  constants_pointer given;
  __global const double* tables;
  __global const double* place; // in column 0
  ulong stride;                 // from one column to the next
  __local double* own;          // this item's place in the first row of the tile
  uint row_length;
  uint first_row, rows; // those that the tile holds now
  int squared_weights;
  mask counts; // false past the last event, and for a weight of 0
} event;

#define COEFFICIENT(k) ((real)(GIVEN->coefficients[k]))
#define COLUMN(c) load_real(e.place + (c) * e.stride)
#define TABLE(first) (e.tables + (first))
#define SET_ROW(row, value) store_real(e.counts ? (value) : ZERO, e.own + (int)((row) * e.row_length))
#define WEIGHT_OF_SUMS 1
#define WEIGHT_OF_PRODUCTS 2
#define SET_WEIGHTS(of_sums, of_products, squares)                                                                 \
  SET_ROW(-WEIGHT_OF_SUMS, of_sums);                                                                               \
  SET_ROW(-WEIGHT_OF_PRODUCTS, e.squared_weights ? (squares) : (of_products))
#define SET_DERIVATIVE(n, value)                                                                                   \
  if (GIVEN->row_of[n] - e.first_row < e.rows) SET_ROW(GIVEN->row_of[n] - e.first_row, value)

// Thousands of branches in the kernel itself would take a compiler many minutes, so a large formula makes calls.
#if DERIVATIVES <= 500
#define FAST_PATH INLINE
#define DERIVATIVE SET_DERIVATIVE
#else
#define FAST_PATH OUT_OF_LINE
#define DERIVATIVE(n, value) set_derivative(&e, n, value)
OUT_OF_LINE void set_derivative(const event* at, uint n, real value) {
  const event e = *at;
  SET_DERIVATIVE(n, value);
}
#endif
)cl";

inline constexpr std::string_view join = R"cl(
// Adds up the partial sums of all groups, within the launch that made them.
//
// The groups form families. Whichever member of a family ends last adds up the family's sums, in the order of the
// members, and then stands for the family among others. No group waits for another, and the order in which they
// end changes no bit.

#define FAMILY 16

typedef struct {
  uint totals;
  __global double* partials; // two doubles for each total of each group
  __global uint* arrivals;   // a counter for each group; all are 0 between launches
} exchange;

INLINE __global double* partial(exchange all, uint group, uint total) {
  return all.partials + 2 * ((ulong)group * all.totals + total);
}

INLINE void publish_sum(exchange all, uint group, uint total, compensated sum) {
  publish(partial(all, group, total), sum.high);
  publish(partial(all, group, total) + 1, sum.low);
}

INLINE compensated with_partial(compensated sum, exchange all, uint group, uint total) {
  return joined(sum, fetch(partial(all, group, total)), fetch(partial(all, group, total) + 1));
}

// Counts this group as having published its sums. True for the last of the `members`.
INLINE bool arrives_last(__global uint* counter, uint members, __local double* answer) {
  fence_device();
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    *answer = members == 1 || atomic_inc(counter) + 1 == members;
    if (members > 1 && *answer != 0) atomic_xchg(counter, 0U);
    fence_device();
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return *answer != 0;
}

// Writes each total as two doubles, or adds to them if an earlier launch has `begun` them.
INLINE void join_groups(exchange all, __global double* totals, bool begun, __local double* memory) {
  const uint groups = get_num_groups(0);
  // A family's members are `step` groups apart. Its sums go to the first, and its counter is that of the second.
  for (uint step = 1, first = get_group_id(0);; step *= FAMILY) {
    first -= first % (step * FAMILY);
    const uint members = min((uint)FAMILY, (groups - first + step - 1) / step);
    const bool is_top = step * FAMILY >= groups;
    if (!arrives_last(all.arrivals + first + step, members, memory)) return;
    SHARED_FOR(total, 0, all.totals) {
      compensated sum = {0, 0};
      for (uint member = 0; member < members; ++member) sum = with_partial(sum, all, first + member * step, total);
      if (!is_top) {
        publish_sum(all, first, total, sum);
        continue;
      }
      if (begun) sum = joined(sum, totals[2 * total], totals[2 * total + 1]);
      totals[2 * total] = sum.high;
      totals[2 * total + 1] = sum.low;
    }
    if (is_top) return;
  }
}
)cl";

inline constexpr std::string_view math = R"cl(
// The number type of generated formulas, and the mathematics that OpenCL C lacks or does slowly.
//
// Defined before this file: WIDTH, the events that a work item takes at a time, and EXP_SERIES.

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

#if WIDTH == 1
typedef double real;
typedef long mask;
#define load_real(from) (*(from))
#define store_real(value, to) (*(to) = (value))
#define any_lane(m) ((m) != 0)
#define lanes_below(count) ((count) > 0)
#define bits_of as_long
#define from_bits as_double
#define to_real convert_double
#else
typedef PASTE(double, WIDTH) real;
typedef PASTE(long, WIDTH) mask;
#define load_real(from) PASTE(vload, WIDTH)(0, from)
#define store_real(value, to) PASTE(vstore, WIDTH)(value, 0, to)
#define any_lane(m) any(m)
__constant long lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
#define lanes_below(count) (load_real(lane_numbers) < (mask)(count))
#define bits_of PASTE(as_long, WIDTH)
#define from_bits PASTE(as_double, WIDTH)
#define to_real PASTE(convert_double, WIDTH)
#endif

#define ZERO ((real)(0.0))
#define ONE ((real)(1.0))
#define LN_2 0x1.62e42fefa39efp-1

// What a generated formula returns. The logarithm of the density is log(factor) + rest.
typedef struct {
  real factor, rest;
  mask fails; // the lanes that need careful evaluation
} density;

INLINE uint triangle_index(uint i, uint j) { return max(i, j) * (max(i, j) + 1) / 2 + min(i, j); }

INLINE double lane_sum(real x) {
  double lanes[WIDTH];
  store_real(x, lanes);
  double sum = lanes[0];
  for (int lane = 1; lane < WIDTH; ++lane) sum += lanes[lane];
  return sum;
}

// A NaN in `a` comes through, as on the host.
INLINE real lesser(real a, real b) { return b < a ? b : a; }
INLINE real greater(real a, real b) { return b > a ? b : a; }

// On a CPU the library's exp takes twice as long as this one, which is the host's for AVX2.
INLINE real exponential(real x) {
#if WIDTH == 1
  return exp(x);
#else
  const double c[] = {EXP_SERIES};
  const real rounder = (real)(0x1.8p52 + 1023);
  x = lesser(greater(x, (real)(-709.0)), (real)(710.0));
  const real rounded = x * M_LOG2E + rounder;
  const real k = rounded - rounder;
  const real r = (x - k * 0x1.62e42fee00000p-1) - k * 0x1.a39ef35793c76p-33;
  real series = c[11] * r + c[10];
#pragma unroll
  for (int i = 8; i > 0; i -= 2) series = series * (r * r) + (c[i + 1] * r + c[i]);
  return ((series * (r * r) + r) + 1.0) * from_bits(bits_of(rounded) << 52);
#endif
}

// A rare path that calls this needs fewer registers, and a kernel gets as many as its greediest path needs.
OUT_OF_LINE real exponential_by_call(real x) { return exponential(x); }

// Which interval between `size` edges holds x; the nearer end for an x outside them.
FUNCTION real find_bin(__global const double* edges, int size, real x) {
  double lanes[WIDTH];
  store_real(x, lanes);
  for (int lane = 0; lane < WIDTH; ++lane) {
    int lo = 0;
    for (int hi = size - 1; hi - lo > 1;) {
      const int middle = (lo + hi) / 2;
      if (lanes[lane] < edges[middle])
        hi = middle;
      else
        lo = middle;
    }
    lanes[lane] = lo;
  }
  return load_real(lanes);
}

FUNCTION real table_entry(__global const double* values, int size, real index) {
  double lanes[WIDTH];
  store_real(index, lanes);
  for (int lane = 0; lane < WIDTH; ++lane) lanes[lane] = values[(int)fmin(fmax(lanes[lane], 0.0), size - 1.0)];
  return load_real(lanes);
}

// A piecewise polynomial, or its derivative of some order. math/detail/piecewise.hpp describes the table.
FUNCTION real piecewise(__global const double* table, int size, real x, int order) {
  const int pieces = (int)table[0];
  double lanes[WIDTH], found[WIDTH];
  store_real(x, lanes);
  store_real(find_bin(table + 1, pieces + 1, x), found);
  for (int lane = 0; lane < WIDTH; ++lane) {
    const int piece = (int)found[lane];
    const double lo = table[1 + piece], hi = table[2 + piece];
    const double t = fmin(fmax(((lanes[lane] - lo) - (hi - lanes[lane])) / (hi - lo), -1.0), 1.0);
    double sum = 0;
    for (int k = 15; k >= order; --k) {
      double c = table[2 + pieces + 16 * piece + k];
      for (int j = 0; j < order; ++j) c *= (k - j) * 2 / (hi - lo);
      sum = sum * t + c;
    }
    lanes[lane] = sum;
  }
  return load_real(lanes);
}

// detail/math/bessel.hpp step for step, so change both together. Unrolled, it would take seconds to compile.
OUT_OF_LINE real log_bessel(real order, real z, int derivative) {
  const real nu = fabs(order);
  const real curvature = sqrt(nu * nu + z * z);
  const real peak = asinh(nu / z);
  const real top = nu * (peak - nu / (curvature + z));
  const real room = 17.0 / curvature;
  const real from = greater(peak - room - sqrt(room * (room + 4.0)), ZERO);
  const real gap = (peak + 2.0 * asinh(sqrt(room)) - from) / 80.0;
  const real first = from + 0.5 * gap;
  const real rise = expm1(gap), fall = expm1(-gap), fading = exponential(-2.0 * nu * gap);
  real up = expm1(first), down = expm1(-first), mirror = exponential(-2.0 * nu * first);
  real sum = ZERO, odd = ZERO, spread = ZERO;
#pragma unroll 1
  for (int k = 0; k < 80; ++k) {
    const real t = first + (double)k * gap;
    const real height = exponential(nu * t - top + 0.5 * z * (up * down));
    sum += height * (1.0 + mirror);
    odd += height * t * (1.0 - mirror);
    spread += height * ((t - peak) * (t - peak) + mirror * (t + peak) * (t + peak));
    up += (1.0 + up) * rise;
    down += (1.0 + down) * fall;
    mirror *= fading;
  }
  const real mean = odd / sum;
  if (derivative == 0) return top + log(0.5 * gap * sum);
  if (derivative == 1) return order < ZERO ? -mean : mean;
  return spread / sum - (mean - peak) * (mean - peak);
}
)cl";

inline constexpr std::string_view minimise = R"cl(
// One iteration of a descent: judges the pass that has just run, and sets the parameters for the next.
//
// It takes the steps of the host's fit/detail/minimiser.hpp, so that both find the same minimum, and hands the fit
// back where that would need a remedy. It runs as one group, in which every item follows the same decisions from
// the same numbers. Defined before this file: the minimiser's constants.

// As `resident_state` on the host, which explains each.
typedef struct {
  double outcome, passes, effort, distance, damping, memory, growth, predicted, stretches;
  double near, exact, newton, has_flat;
} state;

INLINE void raise_damping(state* s) {
  s->damping = fmax(FIRST_DAMPING, s->damping * s->growth);
  s->growth *= 2;
}

// Whether the trial is the new best point. Sets `stretches` if the next is to be twice as far.
INLINE bool judge(state* s, bool usable, double fall) {
  if (s->passes == 1) return usable;
  if (s->stretches != 0) {
    const bool lower = usable && fall > 0;
    if (!lower && s->stretches > 1) s->effort += 1;
    s->stretches = lower && s->stretches < MOST_STRETCHES ? s->stretches + 1 : 0;
    return lower;
  }
  const double gain = fall / s->predicted;
  if (!usable || gain < LEAST_GAIN) {
    if (usable) s->near = 1;
    raise_damping(s);
    return false;
  }
  const double miss = 2 * fmin(gain, 1.0) - 1;
  s->damping = fmax(LEAST_DAMPING, s->damping * fmax(0.1, 1 - miss * miss * miss));
  s->growth = 4;
  s->exact = s->near;
  s->stretches = gain > STRETCHING_GAIN && s->newton == 0;
  return true;
}

// Picks a positive matrix, and estimates the distance with it. Returns how many parameters can move.
INLINE uint choose_model(const problem* p, state* s, double memory) {
  choose_units(p, s->exact != 0, memory);
  for (s->newton = s->exact;; s->newton = 0) {
    s->distance = distance_with(p, s->newton != 0 ? p->hessian : p->outer);
    if (s->newton == 0 || !isnan(s->distance)) break;
  }
  uint moving = 0;
  s->has_flat = 0;
  for (uint i = 0; i < p->n; ++i) {
    moving += p->unit[i] != 0;
    if (p->curvature[i] <= LEAST_CURVATURE) s->has_flat = 1;
  }
  return moving;
}

// Sets the target and returns 0, or returns the outcome.
INLINE double plan_step(const problem* p, state* s, double tolerance, double nll, bool may_go_on,
                        bool shy_of_limits) {
  for (double memory = s->memory;;) {
    const uint moving = choose_model(p, s, memory);
    if (isnan(s->distance)) return HANDED_BACK;
    if (s->distance < tolerance && memory != 0) {
      memory = 0;
      continue;
    }
    memory = s->memory;
    if (s->effort == 1 && s->distance > FAR_DISTANCE * moving) s->damping = fmax(s->damping, FAR_DAMPING);
    const bool arrived = s->distance < fmax(tolerance, ROUNDING * fabs(nll));
    if (arrived && s->exact != 0) return s->newton != 0 ? CONVERGED : HANDED_BACK;
    if (!may_go_on) return PASS_LIMIT;
    if (s->damping > MOST_DAMPING) return HANDED_BACK;
    if (arrived) {
      s->exact = 1;
      s->effort += 1;
      continue;
    }
    s->predicted = damped_step(p, s->newton != 0 ? p->hessian : p->outer, s->damping, shy_of_limits);
    if (s->predicted > 0) {
      if (s->distance < NEAR_DISTANCE * moving || s->effort > PATIENCE) s->near = 1;
      return 0;
    }
    raise_damping(s);
  }
}

// `limits` has the lower and upper limits of the n free parameters, their places among the numbers, and then the
// place, lower and upper limit of each of the model's requirements.
kernel void take_step(__global double* numbers, __global const double* limits, uint n, uint needs,
                      ulong first_result, __global double* work, double tolerance, double max_passes) {
  state s = *(__global const state*)numbers;
  if (s.outcome != 0) return;
  const uint triangle = triangle_index(n, 0);
  __global double* const x = numbers + sizeof(state) / sizeof(double);
  __global double* const best = x + n;
  __global double* const origin = work; // of the step that is being stretched
  __global const double* const places = limits + 2 * n;
  __global const double* const trial = numbers + first_result;
  const problem here = {n,
                        limits,
                        limits + n,
                        x,
                        best + 1,
                        best + 1 + n,
                        best + 1 + n + triangle,
                        work + n,
                        work + 2 * n,
                        work + 3 * n,
                        work + 4 * n,
                        work + 5 * n,
                        work + 6 * n,
                        work + 7 * n};
  const problem* const p = &here;

  bool usable = isfinite(trial[0]), has_landed = false;
  for (uint i = 0; i < n; ++i) {
    const double tried = numbers[(ulong)places[i]];
    usable = usable && isfinite(trial[1 + i]) && isfinite(trial[1 + n + triangle + triangle_index(i, i)]);
    has_landed = has_landed || (tried != x[i] && (tried == p->lo[i] || tried == p->hi[i]));
  }
  for (__global const double* need = places + n; need < places + n + 3 * needs; need += 3)
    usable = usable && numbers[(ulong)need[0]] >= need[1] && numbers[(ulong)need[0]] <= need[2];

  s.passes += 1;
  s.effort += 1;
  const bool was_stretched = s.stretches != 0;
  const bool accepted = judge(&s, usable, best[0] - trial[0]);
  SYNC();
  if (accepted) {
    SHARED_FOR(i, 0, 1 + n + 2 * triangle) best[i] = trial[i];
    SHARED_FOR(i, 0, n) {
      if (!was_stretched) origin[i] = x[i];
      x[i] = numbers[(ulong)places[i]];
    }
  }
  SYNC();

  if (s.passes + 1 >= max_passes) s.stretches = 0;
  if (!usable && (s.passes == 1 || has_landed)) // an impossible start, or an impossible limit
    s.outcome = HANDED_BACK;
  else if (s.stretches != 0)
    SHARED_FOR(i, 0, n)
  p->target[i] = fmin(fmax(2 * x[i] - origin[i], (x[i] + p->lo[i]) / 2), (x[i] + p->hi[i]) / 2);
  else s.outcome = plan_step(p, &s, tolerance, best[0], s.passes < max_passes, !usable && !was_stretched);
  SYNC();
  if (s.outcome == 0) SHARED_FOR(i, 0, n) numbers[(ulong)places[i]] = p->target[i];
  if (get_local_id(0) == 0) *(__global state*)numbers = s;
}
)cl";

inline constexpr std::string_view opencl = R"cl(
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
)cl";

inline constexpr std::string_view reduce = R"cl(
// Compensated sums, joined in a fixed order, so that a call always gives the same bits.

#define SHARED_FOR(i, begin, end) for (uint i = (begin) + get_local_id(0); i < (end); i += get_local_size(0))

typedef struct {
  double high, low;
} compensated;

// Knuth's 2Sum keeps the rounding error in `low`.
#define ADD_EXACTLY(type, high, low, term)                                                                         \
  do {                                                                                                             \
    const type term_ = (term);                                                                                     \
    const type sum_ = high + term_;                                                                                \
    const type absorbed_ = sum_ - high;                                                                            \
    low += (high - (sum_ - absorbed_)) + (term_ - absorbed_);                                                      \
    high = sum_;                                                                                                   \
  } while (0)

INLINE compensated joined(compensated sum, double high, double low) {
  ADD_EXACTLY(double, sum.high, sum.low, high);
  sum.low += low;
  return sum;
}

// The sum over a group, whose size is a power of two. It is returned to item 0.
INLINE compensated group_sum(compensated own, __local double* memory) {
  __local compensated* const tree = (__local compensated*)memory;
  const uint item = get_local_id(0);
  tree[item] = own;
  for (uint reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < reach) tree[item] = joined(tree[item], tree[item + reach].high, tree[item + reach].low);
  }
  return tree[item];
}
)cl";

inline constexpr std::string_view solve = R"cl(
// The algebra of a Levenberg-Marquardt step within limits, for one group. Loops over rows are shared out.

typedef struct {
  uint n;
  __global const double *lo, *hi;
  __global double *x, *gradient, *outer, *hessian; // of the best point
  __global double* curvature;                      // the largest of late
  __global double* unit;                           // 1 / sqrt(curvature); 0 for a parameter that cannot move
  __global double *held, *move;                    // a step's parameters that met a limit, and its length, in units
  __global double *solution, *target, *factors;
} problem;

INLINE double entry(const problem* p, __global const double* triangle, uint i, uint j) {
  return triangle[triangle_index(i, j)] * p->unit[i] * p->unit[j];
}

// Entry (i, k) of a matrix, less what the first k columns of its factors give.
INLINE double reduced(__global const double* f, uint n, uint i, uint k) {
  double rest = f[k * n + i];
  for (uint j = 0; j < k; ++j) rest -= f[j * n + i] * f[k * n + j];
  return rest;
}

// Solves (matrix + damping) solution = -slopes for the parameters that move and are not held, by Cholesky's
// factors in their form without roots. False if the matrix is not positive definite.
INLINE bool solve(const problem* p, __global const double* matrix, double damping) {
  const uint n = p->n;
  __global double* const f = p->factors;
  __global double* const y = p->solution;
  SYNC();
  SHARED_FOR(i, 0, n) {
    const bool out = p->unit[i] == 0 || p->held[i] != 0;
    double right = -p->gradient[i] * p->unit[i];
    for (uint j = 0; j < n; ++j) {
      const double m = entry(p, matrix, i, j);
      if (p->held[j] != 0) right -= m * p->move[j];
      f[j * n + i] = i == j ? (out ? 1 : m + damping) : (out || p->held[j] != 0 ? 0 : m);
    }
    y[i] = out ? 0 : right;
  }
  SYNC();
  // A column at a time, from sums that only read. Below the diagonal f becomes L D, and above it L's transpose.
  for (uint k = 0; k < n; ++k) {
    const double pivot = reduced(f, n, k, k);
    if (!(pivot > 0)) return false;
    SHARED_FOR(i, k + 1, n) {
      f[k * n + i] = reduced(f, n, i, k);
      f[i * n + k] = f[k * n + i] / pivot;
      y[i] -= f[i * n + k] * y[k];
    }
    SYNC();
  }
  SHARED_FOR(i, 0, n) y[i] /= reduced(f, n, i, i);
  SYNC();
  for (uint k = n; k-- > 0;) {
    SHARED_FOR(i, 0, k) y[i] -= f[k * n + i] * y[k];
    SYNC();
  }
  return true;
}

// With `memory`, a shape stays damped while its yield shrinks, and does not run away.
INLINE void choose_units(const problem* p, bool exact, double memory) {
  SYNC();
  SHARED_FOR(i, 0, p->n) {
    const double slope = p->gradient[i];
    const bool pinned = (p->x[i] <= p->lo[i] && slope > 0) || (p->x[i] >= p->hi[i] && slope < 0);
    const uint diagonal = triangle_index(i, i);
    double curvature = fmax(fabs(p->outer[diagonal]), exact ? fabs(p->hessian[diagonal]) : 0.0);
    if (curvature < NEGLIGIBLE_CURVATURE * slope * slope) curvature = slope * slope;
    p->curvature[i] = fmax(curvature, memory * p->curvature[i]);
    p->unit[i] = !pinned && curvature > LEAST_CURVATURE ? rsqrt(p->curvature[i]) : 0;
    p->held[i] = 0;
  }
}

// NaN if the matrix is not positive definite.
INLINE double distance_with(const problem* p, __global const double* matrix) {
  if (!solve(p, matrix, LEAST_DAMPING)) return NAN;
  double sum = 0;
  for (uint i = 0; i < p->n; ++i) sum -= p->gradient[i] * p->unit[i] * p->solution[i];
  return sum / 2;
}

// Sets the target, and returns the gain that the matrix predicts there. A parameter that would cross a limit is
// held, and the rest solved again.
INLINE double damped_step(const problem* p, __global const double* matrix, double damping, bool shy_of_limits) {
  for (;;) {
    if (!solve(p, matrix, damping)) return NAN;
    uint first = p->n;
    double first_share = 1;
    for (uint i = 0; i < p->n; ++i) {
      const double move = p->solution[i] * p->unit[i];
      const double share = ((move < 0 ? p->lo[i] : p->hi[i]) - p->x[i]) / move;
      if (move != 0 && share < first_share) first = i, first_share = share;
    }
    SYNC();
    SHARED_FOR(i, 0, p->n) {
      if (p->held[i] != 0) continue;
      double target = fmin(fmax(p->x[i] + p->solution[i] * p->unit[i], p->lo[i]), p->hi[i]);
      const bool is_far = fabs(target - p->x[i]) > LANDING * p->unit[i];
      const double approach = !is_far ? CLOSE_APPROACH : (matrix == p->hessian ? BOLD_APPROACH : WARY_APPROACH);
      if (i == first && (is_far || shy_of_limits)) target = p->x[i] + approach * (target - p->x[i]);
      p->target[i] = target;
      p->move[i] = p->unit[i] != 0 ? (target - p->x[i]) / p->unit[i] : 0;
      p->held[i] = i == first;
    }
    if (first == p->n) break;
  }
  SYNC();
  SHARED_FOR(i, 0, p->n) {
    double slope = p->gradient[i] * p->unit[i];
    for (uint j = 0; j < p->n; ++j) slope += entry(p, matrix, i, j) * p->move[j] / 2;
    p->solution[i] = slope;
  }
  SYNC();
  double gain = 0;
  for (uint i = 0; i < p->n; ++i) gain -= p->move[i] * p->solution[i];
  return gain;
}
)cl";

inline constexpr std::string_view sweep = R"cl(
// One pass over the events. Each group takes a contiguous share, a tile at a time, with neighbouring items on
// neighbouring events.
//
// Defined before this file: fast() and careful(), and WEIGHT_COLUMN if there are weights.

// One item's sum of ln f. Factors are multiplied, so that one logarithm serves them all.
typedef struct {
  real high, low, mantissa;
  mask exponent;
} running_value;

INLINE void add_density(running_value* sum, density f, mask counts) {
  ADD_EXACTLY(real, sum->high, sum->low, counts ? f.rest : ZERO);
  const mask bits = bits_of(sum->mantissa * (counts ? f.factor : ONE));
  sum->exponent += (bits >> 52) - 1023;
  sum->mantissa = from_bits((bits & 0x000FFFFFFFFFFFFFL) | 0x3FF0000000000000L);
}

INLINE compensated total_of(running_value sum) {
  ADD_EXACTLY(real, sum.high, sum.low, log(sum.mantissa) + to_real(sum.exponent) * LN_2);
  double lanes[WIDTH];
  store_real(sum.high, lanes);
  compensated total = {0, lane_sum(sum.low)};
  for (int lane = 0; lane < WIDTH; ++lane) total = joined(total, lanes[lane], 0);
  return total;
}

// Adds the tile's rows and blocks to its sums, and returns the value.
INLINE running_value add_events(event e, tile t, uint events) {
  __global const double* const first_event = e.place;
  running_value value = {ZERO, ZERO, ONE, 0};
  for (uint first = 0; first < events; first += get_local_size(0) * WIDTH) {
    const uint own = first + get_local_id(0) * WIDTH;
    e.place = first_event + min(own, events - 1);
    e.counts = lanes_below((int)events - (int)own);
#ifdef WEIGHT_COLUMN
    e.counts &= COLUMN(WEIGHT_COLUMN) != ZERO;
#endif
    density f = fast(e);
    if (any_lane(f.fails & e.counts)) f = careful(e);
    add_density(&value, f, e.counts);

#if DERIVATIVES
    barrier(CLK_LOCAL_MEM_FENCE);
    add_rows(t, e.first_row, min(e.rows, t.moments - e.first_row));
    if (e.first_row == 0) add_blocks(t);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
  }
  return value;
}

// It writes the totals among the `numbers`. The first of those is set once a minimiser on the device has ended,
// and turns the passes still queued into nothing.
kernel void sweep(constants_pointer given, __global const double* restrict tables,
                  __global const double* restrict columns, ulong stride, ulong begin, ulong end, uint share,
                  uint moments, uint scores, uint rows, uint strips, int squared_weights, __global double* partials,
                  __global uint* arrivals, __global double* numbers, ulong first_total, int begun,
                  __local double* memory) {
  if (numbers[0] != 0) return;
  memory = LOCAL_MEMORY(memory);
  const uint group = get_group_id(0);
  const exchange all = {1 + moments + triangle_index(scores, 0), partials, arrivals};

  // A row is longer than its events by one place, so that rows start in different banks.
  const uint row_length = (get_local_size(0) + 1) * WIDTH;
  tile t = {memory + WEIGHT_ROWS * row_length, row_length, moments, scores, strips, 0};
#if DERIVATIVES
  t.sums = partial(all, get_num_groups(0), 0) + (ulong)group * strips * sums_in_strip(t);
  SHARED_FOR(place, 0, strips * sums_in_strip(t)) t.sums[place] = 0;
  barrier(CLK_GLOBAL_MEM_FENCE);
#endif

  begin += (ulong)group * share;
  event e = {given, tables, columns + begin, stride, t.rows + get_local_id(0) * WIDTH, row_length,
             0,     rows,   squared_weights, 0};
  running_value value;
  do { // more than once only where the tile cannot hold all rows
    value = add_events(e, t, (uint)min(end - begin, (ulong)share));
    e.first_row += rows;
  } while (DERIVATIVES && e.first_row < moments);

#if DERIVATIVES
  barrier(CLK_GLOBAL_MEM_FENCE);
  publish_tile(t, all);
#endif
  const compensated sum = group_sum(total_of(value), memory);
  if (get_local_id(0) == 0) publish_sum(all, group, 0, sum);
  join_groups(all, numbers + first_total, begun, memory);
}
)cl";

inline constexpr std::string_view tape = R"cl(
// Runs the part of a likelihood that has no events, for a minimiser that stays on the device. The steps are data,
// so one kernel serves every model and every choice of free parameters. It runs as one work group.
//
// Defined before this file: apply(), and whether the group is ONE_ITEM.

#if ONE_ITEM
#define SYNC()
#else
#define SYNC() barrier(CLK_GLOBAL_MEM_FENCE)
#endif

// `code` holds the counts of inputs, levels and outputs, and then
//   for each input:  its place among the values, and two places among the numbers, which are added;
//   for each output: its place among the values;
//   for each level:  the end of its steps, none of which needs another's result;
//   for each step:   the operation, the places of its result and its three operands, and the place and size of
//                    any table that it reads.
kernel void run_tape(__global double* numbers, __global const uint* code, __global double* values,
                     ulong first_output) {
  if (numbers[0] != 0) return;
  __global const uint* const inputs = code + 3;
  __global const uint* const outputs = inputs + 3 * code[0];
  __global const uint* const level_ends = outputs + code[2];
  __global const uint* const steps = level_ends + code[1];

  SHARED_FOR(i, 0, code[0]) values[inputs[3 * i]] = numbers[inputs[3 * i + 1]] + numbers[inputs[3 * i + 2]];
  SYNC();
  for (uint level = 0, begin = 0; level < code[1]; begin = level_ends[level++]) {
    SHARED_FOR(i, begin, level_ends[level]) {
      __global const uint* const step = steps + 7 * i;
      values[step[1]] =
          apply(step[0], values[step[2]], values[step[3]], values[step[4]], values + step[5], (int)step[6]);
    }
    SYNC();
  }
  SHARED_FOR(i, 0, code[2]) numbers[first_output + i] = values[outputs[i]];
}
)cl";

inline constexpr std::string_view tile = R"cl(
// Sums of derivatives. Each item writes those of its events into the rows of a tile in local memory. Then the items
// share out the sums along each row, and along each product of two rows that are scores.
//
// An item takes the products of BLOCK rows with BLOCK others at once, in registers, so each number that it reads
// serves BLOCK products. Block i has the rows i, i + side, i + 2 side and so on, which puts the reads of
// neighbouring items into different banks. Where there are more items than blocks, each takes only a strip of the
// events.

#define BLOCK (WIDTH == 1 ? 4 : 2) // a CPU has fewer registers than a GPU

#if WEIGHT_ROWS
#define WEIGHTED(row, value) (load_real(t.rows - (row) * t.row_length + at) * (value))
#else
#define WEIGHTED(row, value) (value)
#endif

typedef struct {
  __local double* rows;
  uint row_length;
  uint moments; // all the rows
  uint scores;  // the first rows, whose products are wanted
  uint strips;
  __global double* sums; // over the group's tiles so far: for each strip, of each row and each entry of each block
} tile;

INLINE uint side_of(tile t) { return (t.scores + BLOCK - 1) / BLOCK; }
INLINE uint blocks_of(tile t) { return side_of(t) * (side_of(t) + 1) / 2; }
INLINE uint sums_in_strip(tile t) { return t.moments + BLOCK * BLOCK * blocks_of(t); }
INLINE uint place_of_entry(tile t, uint block, uint k, uint l) {
  return t.moments + (k * BLOCK + l) * blocks_of(t) + block;
}

// The row in the lower triangle of a block with this number. It leaves the column in its place.
INLINE uint row_in_triangle(uint* number) {
  uint row = 0;
  while (*number > row) *number -= ++row;
  return row;
}

#define STRIP_START(strip) ((strip) * get_local_size(0) / t.strips * WIDTH)
#define FOR_STRIP(at, strip) for (uint at = STRIP_START(strip), end = STRIP_START(strip + 1); at < end; at += WIDTH)
#define FOR_BLOCK(k) _Pragma("unroll") for (uint k = 0; k < BLOCK; ++k)

INLINE void add_rows(tile t, uint first_row, uint rows) {
  SHARED_FOR(task, 0, rows * t.strips) {
    const uint row = task % rows, strip = task / rows;
    real sum = ZERO;
    FOR_STRIP(at, strip) sum += WEIGHTED(WEIGHT_OF_SUMS, load_real(t.rows + row * t.row_length + at));
    t.sums[strip * sums_in_strip(t) + first_row + row] += lane_sum(sum);
  }
}

INLINE void add_blocks(tile t) {
  const uint side = side_of(t), blocks = blocks_of(t);
  SHARED_FOR(task, 0, blocks * t.strips) {
    const uint block = task % blocks, strip = task / blocks;
    uint j = block;
    const uint i = row_in_triangle(&j);
    real sums[BLOCK][BLOCK];
    FOR_BLOCK(k) FOR_BLOCK(l) sums[k][l] = ZERO;
    FOR_STRIP(at, strip) {
      real right[BLOCK];
      FOR_BLOCK(l) right[l] = load_real(t.rows + (j + l * side) * t.row_length + at);
      FOR_BLOCK(k) {
        const real left = WEIGHTED(WEIGHT_OF_PRODUCTS, load_real(t.rows + (i + k * side) * t.row_length + at));
        FOR_BLOCK(l) sums[k][l] += left * right[l];
      }
    }
    __global double* const so_far = t.sums + strip * sums_in_strip(t);
    double added[BLOCK][BLOCK]; // all reads come before any write, so that none waits for another
    FOR_BLOCK(k) FOR_BLOCK(l) added[k][l] = so_far[place_of_entry(t, block, k, l)] + lane_sum(sums[k][l]);
    FOR_BLOCK(k) FOR_BLOCK(l) so_far[place_of_entry(t, block, k, l)] = added[k][l];
  }
}

// Total 0 is the value. Then come the rows, and the lower triangle of the products.
INLINE void publish_tile(tile t, exchange all) {
  const uint side = side_of(t), blocks = blocks_of(t);
  SHARED_FOR(place, 0, sums_in_strip(t)) {
    uint total = 1 + place;
    if (place >= t.moments) {
      const uint entry = (place - t.moments) / blocks;
      uint j = (place - t.moments) % blocks;
      const uint i = row_in_triangle(&j);
      const uint a = i + entry / BLOCK * side, b = j + entry % BLOCK * side;
      if (max(a, b) >= t.scores || (i == j && a < b)) continue; // padding, or the mirror image of another entry
      total = 1 + t.moments + triangle_index(a, b);
    }
    compensated sum = {0, 0};
    for (uint strip = 0; strip < t.strips; ++strip) sum = joined(sum, t.sums[strip * sums_in_strip(t) + place], 0);
    publish_sum(all, get_group_id(0), total, sum);
  }
}
)cl";

} // namespace fusefit::detail::device::files
