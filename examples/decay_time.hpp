// The decay time and the flavour tag of a B meson that mixes, with a production asymmetry, a mistag and a
// resolution for each event, and an acceptance. The values are invented.
#pragma once

#include <fusefit/fusefit.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace decay_time {

namespace ff = fusefit;

// [decay_time_model]
inline const ff::observable t{"t", 0.2, 12, {.label = "Decay time", .unit = "ps"}};
inline const ff::category tag{"tag", {{"Bbar", -1}, {"untagged", 0}, {"B", 1}}};
inline const ff::observable eta{"eta", 0, 0.5};
inline const ff::observable t_error{"t_error", 0.01, 0.1};

inline ff::pdf model() {
  const ff::parameter c_cos{"c_cos", 0.7}, s_sin{"s_sin", -0.5}, delta_m{"delta_m", 17.77}, a_prod{"a_prod", 0.03};
  const ff::parameter tag_eff{"tag_eff", 0.7, {.min = 0, .max = 1}};
  const ff::parameter v0{"v0", 0.1}, v1{"v1", 0.25}, v2{"v2", 0.5}, v3{"v3", 0.8}, v4{"v4", 0.95}, v5{"v5", 1.05},
      v7{"v7", 0.9};

  const ff::expression mistag = 0.36 + 0.95 * (eta - 0.35);
  const ff::expression dilution = tag * (1 - 2 * mistag);
  const ff::expression even = 1 + a_prod * dilution, odd = a_prod + dilution;
  const ff::decay_rate rate{.tau = 1.52,
                            .delta_gamma = 0.085,
                            .delta_m = delta_m,
                            .cosh = even,
                            .sinh = 0.4 * even,
                            .cos = c_cos * odd,
                            .sin = -s_sin * odd};

  return ff::b_decay({t, tag}, rate, {0.0, 1.1 * t_error}) * ff::state_fractions(tag, {tag_eff / 2, 1 - tag_eff}) *
         ff::spline(t, {0.2, 0.5, 1, 2, 4, 12}, {v0, v1, v2, v3, v4, v5, 1.0, v7});
}
// [decay_time_model]

/// Mistag estimates and time errors, for the model to be conditional on.
inline ff::dataset conditions(std::size_t events, std::uint64_t seed) {
  return ff::generate(ff::gaussian(eta, 0.33, 0.1) * ff::gaussian(t_error, 0.04, 0.015),
                      {.events = events, .seed = seed});
}

} // namespace decay_time
