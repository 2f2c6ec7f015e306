// Written by cmake/embed_kernels.cmake from kernels/*.cl: edit those.
#pragma once

#include <string_view>

// clang-format off
namespace fusefit::detail::device::files {

inline constexpr std::string_view event = R"cl(
// What a model's generated formulas read and write.

typedef struct {
  global const double* coefficients;
  global const double* tables;
  global const double* event; // in column 0
  ulong stride;               // from one column to the next
  global const int* row_of;   // for each derivative, its row of the tile, or -1 if no free parameter needs it
  local double* tile;         // this work item's place in row 0
  uint row_length;
  mask counts; // false past the last event, and for a weight of 0
  real factor; // the logarithm of the density is log(factor) + rest
  real rest;
} event;

#define COEFFICIENT(k) ((real)(e->coefficients[k]))
#define COLUMN(c) load_real(e->event + (c) * e->stride)
#define TABLE(first) (e->tables + (first))
#define SET_ROW(row, value) store_real(e->counts ? (value) : ZERO, e->tile + (row) * e->row_length)
#define DERIVATIVE(n, value)                                                                                       \
  if (e->row_of[n] >= 0) SET_ROW(e->row_of[n], value)
)cl";

inline constexpr std::string_view join = R"cl(
// Adds up the work groups' partial sums. Each group of this kernel takes one total, and writes it as two doubles.

kernel void join(global const double2* partials, uint groups, global double* totals, ulong first, int continues,
                 local double2* tree) {
  const size_t total = get_group_id(0);
  double2 sum = (double2)(0.0);
  for (uint group = get_local_id(0); group < groups; group += get_local_size(0))
    sum = joined(sum, partials[group * get_num_groups(0) + total]);
  sum = group_sum(sum, tree);
  if (get_local_id(0) == 0)
    vstore2(continues ? joined(vload2(total, totals + first), sum) : sum, total, totals + first);
}
)cl";

inline constexpr std::string_view math = R"cl(
// The number type of generated formulas, and the mathematics that OpenCL C lacks or does slowly.
//
// Defined before this file: WIDTH, the events that a work item takes at a time, and EXP_SERIES.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)
#define INLINE static inline __attribute__((always_inline))

#if WIDTH == 1
typedef double real;
typedef long mask;
#define load_real(from) (*(from))
#define store_real(value, to) (*(to) = (value))
#define any_lane(m) ((m) != 0)
#define bits_of as_long
#define from_bits as_double
#define to_real convert_double
#else
typedef PASTE(double, WIDTH) real;
typedef PASTE(long, WIDTH) mask;
#define load_real(from) PASTE(vload, WIDTH)(0, from)
#define store_real(value, to) PASTE(vstore, WIDTH)(value, 0, to)
#define any_lane(m) any(m)
#define bits_of PASTE(as_long, WIDTH)
#define from_bits PASTE(as_double, WIDTH)
#define to_real PASTE(convert_double, WIDTH)
#endif

#define ZERO ((real)(0.0))
#define ONE ((real)(1.0))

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

// Which interval between `size` edges holds x; the nearer end for an x outside them.
real find_bin(global const double* edges, int size, real x) {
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

real table_entry(global const double* values, int size, real index) {
  double lanes[WIDTH];
  store_real(index, lanes);
  for (int lane = 0; lane < WIDTH; ++lane) lanes[lane] = values[(int)fmin(fmax(lanes[lane], 0.0), size - 1.0)];
  return load_real(lanes);
}
)cl";

inline constexpr std::string_view minimise = R"cl(
// One Levenberg-Marquardt step: judges the pass that has just run, and sets the parameters for the next.
//
// It runs as one work group. Every item follows the same decisions from the same numbers; loops over rows are
// shared out. Defined before this file: the minimiser's constants, and the places of the state among the numbers.

typedef struct {
  uint n;
  global const double *lo, *hi;
  global double *x, *gradient, *outer, *hessian; // of the best point
  global double* unit;                           // 1 / sqrt(curvature); 0 for a parameter that cannot move
  global double *held, *move;                    // a step's parameters that met a limit, and its length, in units
  global double *solution, *target, *factors;
} problem;

INLINE double entry(const problem* p, global const double* triangle, uint i, uint j) {
  return triangle[max(i, j) * (max(i, j) + 1) / 2 + min(i, j)] * p->unit[i] * p->unit[j];
}

// Solves (matrix + damping) solution = -slopes for the parameters that move and are not held, by Cholesky's
// factors in their form without roots. False if the matrix is not positive definite.
INLINE bool solve(const problem* p, global const double* matrix, double damping) {
  const uint n = p->n;
  global double* const f = p->factors;
  global double* const y = p->solution;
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
  for (uint k = 0; k < n; ++k) {
    const double pivot = f[k * n + k];
    if (!(pivot > 0)) return false;
    SHARED_FOR(i, k + 1, n) {
      const double ratio = f[k * n + i] / pivot;
      for (uint j = k + 1; j <= i; ++j) f[j * n + i] -= ratio * f[k * n + j];
      y[i] -= ratio * y[k];
    }
    SYNC();
  }
  for (uint k = n; k-- > 0;) {
    SHARED_FOR(i, 0, k) y[i] -= f[i * n + k] * y[k] / f[k * n + k];
    SYNC();
  }
  SHARED_FOR(i, 0, n) y[i] /= f[i * n + i];
  SYNC();
  return true;
}

INLINE void choose_units(const problem* p) {
  SYNC();
  SHARED_FOR(i, 0, p->n) {
    const double slope = p->gradient[i];
    const bool pinned = (p->x[i] <= p->lo[i] && slope > 0) || (p->x[i] >= p->hi[i] && slope < 0);
    const double larger = fmax(fabs(p->outer[i * (i + 3) / 2]), fabs(p->hessian[i * (i + 3) / 2]));
    const double curvature = larger != 0 ? larger : slope * slope;
    p->unit[i] = !pinned && curvature > 1e-290 ? rsqrt(curvature) : 0;
    p->held[i] = 0;
  }
}

// NaN if the matrix is not positive definite.
INLINE double distance_with(const problem* p, global const double* matrix) {
  if (!solve(p, matrix, LEAST_DAMPING)) return NAN;
  double sum = 0;
  for (uint i = 0; i < p->n; ++i) sum -= p->gradient[i] * p->unit[i] * p->solution[i];
  return sum / 2;
}

// Sets the target, and returns the gain that the matrix predicts there. A parameter that would cross a limit is
// held, and the rest solved again.
INLINE double damped_step(const problem* p, global const double* matrix, double damping, bool shy_of_limits) {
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
      if (i == first && (fabs(target - p->x[i]) > LANDING * p->unit[i] || shy_of_limits))
        target = mix(p->x[i], target, matrix == p->hessian ? BOLD_APPROACH : WARY_APPROACH);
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

// `limits` has the lower and upper limits of the n free parameters, their places among the numbers, and then the
// place, lower and upper limit of each of the model's requirements.
kernel void take_step(global double* numbers, global const double* limits, uint n, uint needs, ulong first_result,
                      global double* work, double tolerance, double max_passes) {
  if (numbers[OUTCOME] != 0) return;
  const uint triangle = n * (n + 1) / 2;
  global double* const best = numbers + STATE_SIZE + n;
  global const double* const places = limits + 2 * n;
  global const double* const trial = numbers + first_result;
  const problem here = {
      n,    limits,   limits + n,   numbers + STATE_SIZE, best + 1,     best + 1 + n, best + 1 + n + triangle,
      work, work + n, work + 2 * n, work + 3 * n,         work + 4 * n, work + 5 * n};
  const problem* const p = &here;

  bool usable = true;
  for (uint i = 0; i <= n; ++i) usable = usable && isfinite(trial[i]);
  for (global const double* need = places + n; need < places + n + 3 * needs; need += 3)
    usable = usable && numbers[(ulong)need[0]] >= need[1] && numbers[(ulong)need[0]] <= need[2];

  const double passes = numbers[PASSES] + 1;
  const double gain = passes == 1 ? 1 : (best[0] - trial[0]) / numbers[PREDICTED];
  const bool accepted = usable && gain >= LEAST_GAIN;
  const double miss = 2 * fmin(gain, 1.0) - 1;
  double damping = accepted ? fmax(LEAST_DAMPING, numbers[DAMPING] * fmax(0.1, 1 - miss * miss * miss))
                            : fmax(FIRST_DAMPING, numbers[DAMPING] * numbers[GROWTH]);
  const double growth = accepted ? 4 : 2 * numbers[GROWTH];
  bool near = numbers[NEAR] != 0 || !accepted || passes > PATIENCE;
  SYNC();
  if (accepted) {
    SHARED_FOR(i, 0, 1 + n + 2 * triangle) best[i] = trial[i];
    SHARED_FOR(i, 0, n) p->x[i] = numbers[(ulong)places[i]];
  }

  double outcome = HANDED_BACK, distance = INFINITY, predicted = 0;
  if (accepted || passes > 1) {
    choose_units(p);
    distance = distance_with(p, p->outer);
    if (passes == 1 && distance > FAR_DISTANCE * n) damping = FAR_DAMPING;
    near = near || !(distance > NEAR_DISTANCE * n);
    const double exact_distance = near ? distance_with(p, p->hessian) : NAN;
    const bool newton = !isnan(exact_distance);
    if (newton) distance = exact_distance;
    if (distance < fmax(tolerance, ROUNDING * fabs(best[0])))
      outcome = newton ? CONVERGED : HANDED_BACK;
    else if (passes >= max_passes)
      outcome = PASS_LIMIT;
    else if (damping <= MOST_DAMPING) {
      predicted = damped_step(p, newton ? p->hessian : p->outer, damping, !usable);
      if (predicted > 0) outcome = 0;
    }
  }
  SYNC();
  if (outcome == 0) SHARED_FOR(i, 0, n) numbers[(ulong)places[i]] = p->target[i];
  if (get_local_id(0) != 0) return;
  numbers[OUTCOME] = outcome;
  numbers[PASSES] = passes;
  numbers[DAMPING] = damping;
  numbers[GROWTH] = growth;
  numbers[PREDICTED] = predicted;
  numbers[DISTANCE] = distance;
  numbers[NEAR] = near;
}
)cl";

inline constexpr std::string_view reduce = R"cl(
// Compensated sums, joined in a fixed order: no atomics, so a call always gives the same bits.

// A sum is (high, low). Knuth's 2Sum keeps the rounding error in `low`.
#define ADD_EXACTLY(type, high, low, term)                                                                         \
  do {                                                                                                             \
    const type term_ = (term);                                                                                     \
    const type sum_ = high + term_;                                                                                \
    const type absorbed_ = sum_ - high;                                                                            \
    low += (high - (sum_ - absorbed_)) + (term_ - absorbed_);                                                      \
    high = sum_;                                                                                                   \
  } while (0)

INLINE double2 joined(double2 a, double2 b) {
  ADD_EXACTLY(double, a.x, a.y, b.x);
  return (double2)(a.x, a.y + b.y);
}

// The sum over a work group, whose size is a power of two. It is returned to item 0.
INLINE double2 group_sum(double2 own, local double2* tree) {
  const uint item = get_local_id(0);
  tree[item] = own;
  for (uint reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < reach) tree[item] = joined(tree[item], tree[item + reach]);
  }
  return tree[item];
}
)cl";

inline constexpr std::string_view sweep = R"cl(
// One pass over the events. Each work group takes a contiguous share, a tile at a time, with neighbouring items
// on neighbouring events, and leaves one partial sum for each total.
//
// Derivatives go through local memory: every item writes those of its events into the rows of a tile, and then
// takes a few of the totals, each the sum of a product of rows. So no item holds more than one accumulator.
//
// Defined before this file: fast() and careful(), DERIVATIVES, and WEIGHT_COLUMN if there are weights.

constant double lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};

INLINE double lane_sum(real x) {
  double lanes[WIDTH];
  store_real(x, lanes);
  double sum = 0;
  for (int lane = 0; lane < WIDTH; ++lane) sum += lanes[lane];
  return sum;
}

// `products` has three rows for each total but the first: a power of the weight, and two more.
INLINE void add_tile(local const double* tile, uint row_length, global const int* products, uint totals,
                     global double2* partials) {
  for (uint total = 1 + get_local_id(0); total < totals; total += get_local_size(0)) {
    const int3 rows = vload3(total - 1, products) * (int)row_length;
    real sum = ZERO;
    for (uint at = 0; at < get_local_size(0) * WIDTH; at += WIDTH) {
#ifdef WEIGHT_COLUMN
      sum += load_real(tile + rows.x + at) * load_real(tile + rows.y + at) * load_real(tile + rows.z + at);
#else
      sum += load_real(tile + rows.y + at) * load_real(tile + rows.z + at);
#endif
    }
    partials[total] = joined(partials[total], (double2)(lane_sum(sum), 0.0));
  }
}

kernel void sweep(global const double* restrict numbers, ulong first_coefficient,
                  global const double* restrict tables, global const double* restrict columns, ulong stride,
                  ulong begin, ulong end, ulong share, global const int* restrict row_of,
                  global const int* restrict products, uint totals, global double2* restrict all_partials,
                  local double2* tree, local double* tile) {
  const uint item = get_local_id(0);
  const uint tile_events = get_local_size(0) * WIDTH;
  global double2* const partials = all_partials + get_group_id(0) * totals;
  for (uint total = 1 + item; total < totals; total += get_local_size(0)) partials[total] = (double2)(0.0);

  // A row is longer than its events by one place, so that rows start in different banks.
  event here = {numbers + first_coefficient, tables, columns, stride, row_of, tile + item * WIDTH,
                tile_events + WIDTH};
  event* const e = &here;
  real high = ZERO, low = ZERO, mantissa = ONE;
  mask exponent = 0;

  // Number 0 is set once a minimiser on the device has ended, and turns the passes still queued into nothing.
  begin += get_group_id(0) * share;
  end = numbers[0] == 0 ? min(end, begin + share) : begin;
  for (ulong first = begin; first < end; first += tile_events) {
    const ulong own = first + item * WIDTH;
    e->event = columns + min(own, end - 1);
    e->counts = load_real(lane_numbers) < (real)((double)((long)end - (long)own));
#ifdef WEIGHT_COLUMN
    const real weight = COLUMN(WEIGHT_COLUMN);
    e->counts &= weight != ZERO;
#endif
    if (any_lane(fast(e) & e->counts)) careful(e);

    ADD_EXACTLY(real, high, low, e->counts ? e->rest : ZERO);
    const mask bits = bits_of(mantissa * (e->counts ? e->factor : ONE));
    exponent += (bits >> 52) - 1023;
    mantissa = from_bits((bits & 0x000FFFFFFFFFFFFFL) | 0x3FF0000000000000L);

#if DERIVATIVES
    SET_ROW(0, ONE);
#ifdef WEIGHT_COLUMN
    SET_ROW(1, weight);
    SET_ROW(2, weight * weight);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    add_tile(tile, e->row_length, products, totals, partials);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
  }

  ADD_EXACTLY(real, high, low, log(mantissa) + to_real(exponent) * M_LN2);
  double lanes[WIDTH];
  store_real(high, lanes);
  double2 sum = (double2)(0.0, lane_sum(low));
  for (int lane = 0; lane < WIDTH; ++lane) sum = joined(sum, (double2)(lanes[lane], 0.0));
  sum = group_sum(sum, tree);
  if (item == 0) partials[0] = sum;
}
)cl";

inline constexpr std::string_view tape = R"cl(
// Runs the part of a likelihood that has no events, for a minimiser that stays on the device. The steps are data,
// so one kernel serves every model and every choice of free parameters. It runs as one work group.
//
// Defined before this file: GROUP, the work group's size, and apply().

#if GROUP == 1
#define SYNC()
#else
#define SYNC() barrier(CLK_GLOBAL_MEM_FENCE)
#endif
#define SHARED_FOR(i, begin, end) for (uint i = (begin) + get_local_id(0); i < (end); i += GROUP)

// `code` holds the counts of inputs, levels and outputs, and then
//   for each input:  its place among the values, and two places among the numbers, which are added;
//   for each output: its place among the values;
//   for each level:  the end of its steps, none of which needs another's result;
//   for each step:   the operation, and the places of its result and its three operands.
kernel void run_tape(global double* numbers, global const uint* code, global double* values, ulong first_output) {
  if (numbers[0] != 0) return;
  global const uint* const inputs = code + 3;
  global const uint* const outputs = inputs + 3 * code[0];
  global const uint* const level_ends = outputs + code[2];
  global const uint* const steps = level_ends + code[1];

  SHARED_FOR(i, 0, code[0]) values[inputs[3 * i]] = numbers[inputs[3 * i + 1]] + numbers[inputs[3 * i + 2]];
  SYNC();
  for (uint level = 0, begin = 0; level < code[1]; begin = level_ends[level++]) {
    SHARED_FOR(i, begin, level_ends[level]) {
      global const uint* const step = steps + 5 * i;
      values[step[1]] = apply(step[0], values[step[2]], values[step[3]], values[step[4]]);
    }
    SYNC();
  }
  SHARED_FOR(i, 0, code[2]) numbers[first_output + i] = values[outputs[i]];
}
)cl";

} // namespace fusefit::detail::device::files
