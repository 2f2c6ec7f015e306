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
