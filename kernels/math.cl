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
