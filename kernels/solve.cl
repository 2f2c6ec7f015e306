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
