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
