// Condensed terms against the sum over all their events, which the `direct` backend does.
#include "support/allocations.hpp"
#include "support/hard_lines.hpp"

#include <fusefit/fit/detail/objective.hpp>

namespace {

const ff::backend condensing{"cpu:1"};
const ff::backend direct{"direct:1"};

bool was_condensed(const ff::likelihood& like) { return has(like.describe(), " rows"); }

std::vector<ff::setting> settings_at(const ff::likelihood& like, const numbers& x) {
  std::vector<ff::setting> at;
  for (std::size_t p = 0; p < x.size(); ++p) at.push_back({like.parameters()[p], x[p]});
  return at;
}

/// Σ |w ln f| + the yields, for the f of the NLL: one that has yields integrates to their sum.
double size_of_terms(const ff::any_model& model, const ff::dataset& data, const std::vector<ff::setting>& at) {
  const double yield =
      model.tree()->extended
          ? ff::detail::parameter_point{model.parameters(), at}.evaluate({model.tree()->total}).front()
          : 1;
  const numbers logs = ff::log_density(model, data, at);
  double size = 0;
  for (std::size_t i = 0; i < logs.size(); ++i)
    if (const double w = data.weighted() ? data.weights()[i] : 1; w != 0)
      size += std::abs(w * (logs[i] + std::log(yield)));
  return size + (model.tree()->extended ? yield : 0);
}

/// The largest difference in the gradient and the three matrices. Each parameter is measured in the error that it
/// would have alone, from the squares of the weights. Where that is beyond 10 times its scale, the derivatives are
/// mostly rounding, and that size takes its place.
double derivatives_differ_by(const ff::likelihood& like, const ff::likelihood& expected, const numbers& x,
                             const hard_line& scales, const ff::dataset& data) {
  const double typical_weight = data.table().typical_weight;
  using ff::detail::pass_kind;
  ff::detail::objective ours{like};
  ff::detail::objective theirs{expected};
  const ff::detail::local_model a = ours(x, pass_kind::hessian);
  const ff::detail::local_model b = theirs(x, pass_kind::hessian);
  if (!b.usable) return a.usable ? infinity : 0;
  const Eigen::MatrixXd variance = like.weighted() ? theirs(x, pass_kind::variance).outer : b.outer;
  const Eigen::MatrixXd our_variance = like.weighted() ? ours(x, pass_kind::variance).outer : a.outer;
  Eigen::VectorXd unit =
      variance.diagonal().cwiseAbs().cwiseMax(typical_weight * b.hessian.diagonal().cwiseAbs()).cwiseSqrt();
  for (Eigen::Index p = 0; p < unit.size(); ++p)
    unit(p) = std::min(1 / unit(p), 10 * scales.scale_of(like.parameters()[p]) / typical_weight);
  const Eigen::MatrixXd units = unit * unit.transpose();
  Eigen::MatrixXd all(unit.size(), 3 * unit.size() + 1);
  all << (a.gradient - b.gradient).cwiseProduct(unit), typical_weight * (a.outer - b.outer).cwiseProduct(units),
      typical_weight * (a.hessian - b.hessian)
                           .cwiseProduct(units)
                           .cwiseQuotient((typical_weight * b.hessian.cwiseProduct(units)).cwiseAbs().cwiseMax(1)),
      (our_variance - variance).cwiseProduct(units);
  return all.allFinite() ? all.cwiseAbs().maxCoeff() : infinity;
}

/// Returns the share of the finite points that were condensed.
double check_hard_lines(std::uint64_t first_seed, std::uint64_t count, std::size_t size) {
  double finite = 0;
  double condensed = 0;
  for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    hard_line random{seed};
    const ff::any_model model = random.model();
    const ff::dataset data = random.sample(size);
    const ff::likelihood like{model, data, condensing};
    const ff::likelihood expected{model, data, direct};
    numbers x = like.start();
    for (int round = 0; round < 3; ++round) {
      if (round != 0) x = random.point_of(like);
      const double value = like.nll(x);
      INFO("seed " << seed << ", round " << round << ": " << like.describe());
      if (!std::isfinite(expected.nll(x))) {
        CHECK(value == infinity);
        continue;
      }
      ++finite;
      if (!was_condensed(like)) continue;
      ++condensed;
      CHECK_THAT(value, near(expected.nll(x), 1e-13 * size_of_terms(model, data, settings_at(like, x))));
      if (round != 1) CHECK(derivatives_differ_by(like, expected, x, random, data) < 1e-6);
    }
    INFO("seed " << seed);
    CHECK(ff::likelihood{model, data, ff::backend{"cpu:2"}}.nll(x) == like.nll(x));
  }
  return condensed / finite;
}

void check_same_fit(const ff::likelihood& like, const ff::likelihood& expected) {
  const ff::fit_result ours = ff::fit(like);
  const ff::fit_result theirs = ff::fit(expected);
  INFO(ours << theirs << like.describe());
  REQUIRE(theirs.valid());
  REQUIRE(ours.valid());
  CHECK(was_condensed(like));
  CHECK(!has(like.describe(), "sum them all"));
  CHECK(!has(expected.describe(), "condensed"));
  for (const ff::parameter& p : theirs.parameters()) {
    CHECK_THAT(ours[p].value, near(theirs[p].value, 1e-4 * theirs[p].error));
    CHECK_THAT(ours[p].error, near(theirs[p].error, 1e-4 * theirs[p].error));
  }
}

void check_same_fit(const ff::any_model& model, const ff::dataset& data) {
  check_same_fit({model, data, condensing}, {model, data, direct});
}

/// A peak with two moving joins, over an exponential.
struct tailed_peak {
  ff::observable x{"x", 1, 11};
  ff::parameter mean{"mean", 5};
  ff::parameter sigma{"sigma", 0.6, {.min = 0}};
  ff::parameter alpha{"alpha", 1.2, {.min = 0}};
  ff::parameter share{"share", 0.4, {.min = 0, .max = 1}};
  ff::parameter slope{"slope", -0.2};

  [[nodiscard]] ff::pdf over(const ff::observable& axis, const ff::expression& shift = 0.0) const {
    return ff::mix(share, ff::double_crystal_ball(axis, mean + shift, sigma, alpha, 3.0, 1.8, 4.0),
                   ff::exponential(axis, slope));
  }
  [[nodiscard]] ff::dataset data(std::size_t size) const {
    return ff::generate(over(x), {.events = size, .seed = 3});
  }
};

} // namespace

TEST_CASE("condensing agrees with the sum over all events, on random models and samples") {
  CHECK(check_hard_lines(0, 12, 200'000) > 0.4);
}

TEST_CASE("condensing agrees on many more, and on larger samples", "[slow]") {
  CHECK(check_hard_lines(100, 60, 300'000) > 0.5);
  CHECK(check_hard_lines(1000, 10, 2'000'000) > 0.6);
}

TEST_CASE("a condensed NLL matches a closed form, however far from 0 and however often a value is repeated") {
  for (const double start : {0.0, -3.0, 1e9}) {
    const ff::observable x{"x", start, start + 4};
    numbers values(1'000'000, start + 1.25);
    for (std::size_t i = 0; i < 4096; ++i) values[i * 200] = start + static_cast<double>(i) / 1024;
    const ff::likelihood like{ff::gaussian(x, ff::parameter{"mean", start + 2}, 0.25),
                              {{x, values}, ff::weights(numbers(values.size(), 0.1))},
                              condensing};
    double squares = 0.75 * 0.75 * static_cast<double>(values.size() - 4096); // every partial sum is exact
    for (int i = 0; i < 4096; ++i) squares += std::pow(i / 1024.0 - 2, 2);
    const double log_norm = std::log(0.25 * std::sqrt(2 * pi) * std::erf(8 / std::sqrt(2)));
    CHECK_THAT(like.nll(), close_to(0.1 * (8 * squares + 1e6 * log_norm), 2e-14));
    CHECK(was_condensed(like));
  }
}

TEST_CASE("a condensed fit is the same with weights, in sidebands, by category and simultaneously") {
  const tailed_peak peak;
  const ff::dataset data = peak.data(400'000);
  check_same_fit(peak.over(peak.x), data);

  random_stream random{1, 1};
  numbers weights(data.size());
  for (double& w : weights) w = 1 + random.normal();
  check_same_fit(peak.over(peak.x), data.with_weights(weights));

  const ff::observable sidebands = peak.x.within({{1, 4.6}, {5.3, 11}});
  check_same_fit(peak.over(sidebands), data.within({sidebands}));

  const ff::category tag{"tag", {{"minus", -1}, {"plus", 211}}};
  const ff::pdf tagged = ff::state_fractions(tag, {ff::parameter{"minus", 0.4}}) *
                         peak.over(peak.x, select(tag.is("plus"), ff::parameter{"shift", 0.3}, 0.0));
  const ff::dataset both = ff::generate(tagged, {.events = 800'000, .seed = 4});
  check_same_fit(tagged, both);
  check_same_fit(ff::simultaneous(tag, {{"minus", peak.over(peak.x)}, {"plus", peak.over(peak.x, 0.3)}}), both);
  check_same_fit(ff::state_fractions(tag, {ff::parameter{"minus", 0.5}}), both);
}

TEST_CASE("tables are condensed too: a convolution, a spline and a kernel estimate") {
  const ff::observable x{"x", 70, 110};
  const ff::observable offset{"offset", -12, 12};
  const ff::pdf smeared = ff::convolution(x, ff::breit_wigner(x, ff::parameter{"mass", 91}, 2.5),
                                          ff::gaussian(offset, 0.0, ff::parameter{"sigma", 1.5}));
  const ff::dataset data = ff::generate(smeared, {.events = 600'000, .seed = 5});
  check_same_fit(smeared, data);
  check_same_fit(ff::spline(x, {70, 83, 90.5, 97, 110}, {0.1, 0.1, 0.3, ff::parameter{"top", 5}, 0.3, 0.1, 0.1}),
                 data);
  const ff::pdf estimate =
      ff::kernel_estimate(x, ff::generate(smeared, {.events = 200, .seed = 6}), {.adaptive = false, .scale = 3});
  const ff::pdf mixed = ff::mix(ff::parameter{"share", 0.5}, estimate, ff::gaussian(x, 91.0, 2.0));
  check_agreement({mixed, data, condensing}, {mixed, data, direct}, 1e-8);
}

TEST_CASE("a peak that has no yield, between all nodes, still has its gradient") {
  const ff::observable x{"x", 0, 1};
  const ff::dataset flat = ff::generate(ff::uniform(x), {.events = 1'000'000, .seed = 7});
  for (const double sigma : {1e-2, 1e-4, 1e-6}) {
    const ff::likelihood like{ff::parameter{"signal", 0} * ff::gaussian(x, 0.61803, sigma) + 1e6 * ff::uniform(x),
                              flat, condensing};
    double sum = 0;
    for (const double value : flat[x]) sum += normal_density(value, 0.61803, sigma);
    CHECK_THAT(like.gradient(like.start())(0), near(1 - sum / 1e6, 1e-9));
    CHECK(was_condensed(like));
  }
}

TEST_CASE("a product of waves that has no amplitude still has its gradient") {
  const ff::observable x{"x", 0, 10};
  const ff::dataset flat = ff::generate(ff::uniform(x), {.events = 300'000, .seed = 7});
  const ff::parameter amplitude{"amplitude", 0};
  const ff::parameter lower{"lower", 0};
  const auto power = [](auto t, auto a, auto /*b*/) {
    return 1 + a * square(square(square(square(sin(6.2 * t)))));
  };
  const auto nested = [](auto t, auto a, auto b) {
    for (int i = 0; i < 12; ++i) a = a * sin(3.1 * t) + b;
    return 1 + a;
  };
  for (const ff::pdf& model : {ff::shape(x, power, amplitude, lower), ff::shape(x, nested, amplitude, lower)}) {
    const ff::likelihood like{model, flat, condensing};
    const ff::likelihood expected{model, flat, direct};
    CHECK_THAT(like.gradient(like.start())(0), near(expected.gradient(like.start())(0), 1e-7));
    CHECK(was_condensed(like));
  }
}

TEST_CASE("a costly fixed shape is kept as a column where nodes would be slower") {
  const ff::observable x{"x", 0, 10};
  const ff::parameter share{"share", 0.2};
  const ff::pdf model = ff::mix(share, ff::hypatia(x, -2.0, 1.0, 0.0, 0.05, 6.0, 2.0, 3.0, 2.0, 3.0),
                                ff::chebyshev(x, ff::parameter{"tilt", 0.2}));
  const ff::dataset data = ff::generate(model, {.events = 100'000, .seed = 9});
  const ff::likelihood like{model, data, condensing};
  const std::size_t before = allocations();
  const double value = like.nll();
  CHECK(allocations() == before);
  CHECK(std::isfinite(value));
  CHECK(has(like.describe(), "kept: "));
  check_agreement(like, {model, data, direct}, 1e-8);

  // A scan of a fraction does not compute the shape again at each point: the column stays the shape's alone.
  const ff::pdf two =
      ff::mix(share, ff::landau(x, 3.0, 0.05), 0.3, ff::voigtian(x, 5.0, 0.02, 0.03), ff::uniform(x));
  ff::likelihood scanned{two, data, condensing};
  CHECK(std::isfinite(scanned.fix(share, 0.1).nll()));
  CHECK(has(scanned.describe(), "kept: 2 columns"));
}

TEST_CASE("one event of no density among condensed ones makes the NLL infinite, and is named") {
  const ff::observable x{"x", 5.2, 5.3};
  const ff::parameter endpoint{"endpoint", 5.29};
  const ff::pdf model = ff::argus(x, endpoint, -20.0);
  const ff::dataset drawn = ff::generate(model, {.events = 300'000, .seed = 8});
  numbers values(drawn[x].begin(), drawn[x].end());
  values[1234] = values[4321] = 5.295;
  const ff::likelihood like{model, events(x, values), condensing};
  CHECK(like.nll() == infinity);
  CHECK(was_condensed(like));
  CHECK(has(like.explain(), "event 1234"));
  CHECK(std::isfinite(like.nll(numbers{5.296})));

  // Weights that cancel do not hide them, and weights of 0 do.
  numbers weights(values.size(), 1);
  weights[1234] = -1;
  CHECK(ff::likelihood{model, {{x, values}, ff::weights(weights)}, condensing}.nll() == infinity);
  weights[1234] = weights[4321] = 0;
  const ff::dataset masked{{x, values}, ff::weights(weights)};
  check_agreement({model, masked, condensing}, {model, masked, direct}, 1e-8);
}

TEST_CASE("a condensed call gives the same bits on any threads and after any others", "[threads]") {
  const tailed_peak peak;
  const ff::dataset data = peak.data(1'200'000);
  const ff::likelihood used{peak.over(peak.x), data, ff::backend{"cpu:3"}};
  random_stream random{2, 2};
  for (int round = 0; round < 20; ++round) {
    numbers x = used.start();
    for (double& value : x) value *= 1 + 0.02 * random.normal();
    const Eigen::VectorXd gradient = used.gradient(x);
    if (round % 8 != 3) continue;
    const ff::likelihood fresh{peak.over(peak.x), data, condensing};
    CHECK(fresh.nll(x) == used.nll(x));
    CHECK(fresh.gradient(x) == gradient);
    CHECK(was_condensed(fresh));
  }
}

TEST_CASE("toys on either side of the least size to condense do not depend on those before them") {
  const ff::observable x{"x", 0, 1};
  const ff::any_model model =
      ff::parameter{"n", 80'000} *
      ff::shape(x, [](auto t, auto k) { return exp(k * t) * (2 + log(3 + t)); }, ff::parameter{"k", 1});
  const ff::toy_options options{.toys = 6, .seed = 1, .threads = 1, .runs_on = condensing};
  const ff::toy_results study = ff::toy_study(model, options);
  std::size_t condensed = 0;
  for (std::size_t number = 0; number < options.toys; ++number) {
    const ff::toy alone = ff::run_toy(model, options, number);
    CHECK(alone.result.nll() == study.toys()[number].nll);
    condensed += was_condensed(alone.like) ? 1 : 0;
  }
  CHECK((condensed > 0 && condensed < options.toys));
  CHECK(!has(ff::run_toy(model, {.events = 100'000, .runs_on = direct}, 0).like.describe(), "condensed"));
}

TEST_CASE("condensing takes no more memory than the column, and its calls allocate nothing") {
  if (!allocations_are_counted()) return;
  const tailed_peak peak;
  for (const std::size_t size : {200'000U, 3'000'000U})
    for (const bool weighted : {false, true}) {
      const ff::dataset data = weighted ? peak.data(size).with_weights(numbers(size, 0.5)) : peak.data(size);
      const auto bytes_to_build = [&](const char* name) {
        const std::size_t before = allocated_bytes();
        const ff::likelihood like{peak.over(peak.x), data, ff::backend{name}};
        return allocated_bytes() - before;
      };
      // Each thread also has registers for the loop over nodes.
      CHECK(bytes_to_build("cpu:16") < bytes_to_build("direct:16") + size * sizeof(double) + 16 * 60'000UL);

      const ff::likelihood like{peak.over(peak.x), data, condensing};
      numbers x = like.start();
      const std::size_t before = allocations();
      double sum = 0;
      for (int call = 0; call < 30; ++call, x[1] += 0.1) sum += like.nll(x);
      const std::size_t after = allocations();
      CHECK(after == before);
      CHECK(std::isfinite(sum));
    }
}

TEST_CASE("the smallest sample that is condensed has leaves fine enough for a peak with a tail") {
  const ff::observable m{"m", 2.8, 3.4};
  const ff::parameter mean{"mean", 3.0936};
  const auto model = ff::mix(0.67, ff::crystal_ball(m, mean, 0.0325, 1.5, 3), ff::exponential(m, -0.7));
  const ff::dataset data = ff::generate(model, {.events = 80'000, .seed = 1});
  const ff::likelihood like{model, data, condensing};
  CHECK_THAT(like.nll(), near(ff::likelihood{model, data, ff::backend{"reference"}}.nll(), 1e-8));
  CHECK(like.describe().find("the last call summed") != std::string::npos);
}
