#include "support/checks.hpp"

#include <algorithm>
#include <numeric>

namespace templates_test {

numbers densities(const ff::pdf& model, const ff::dataset& at, const std::vector<ff::setting>& values = {}) {
  numbers found = ff::log_density(model, at, values);
  for (double& value : found) value = std::exp(value);
  return found;
}

double density_at(const ff::pdf& model, const ff::observable& x, double place,
                  const std::vector<ff::setting>& values = {}) {
  return densities(model, events(x, {place}), values).front();
}

/// The middles of equal steps through a range.
numbers middles(double lo, double hi, int count) {
  numbers places;
  for (int i = 0; i < count; ++i) places.push_back(std::lerp(lo, hi, (i + 0.5) / count));
  return places;
}

/// By the midpoint rule.
double mass_between(const ff::pdf& model, const ff::observable& x, double lo, double hi, int steps = 4000) {
  const numbers values = densities(model, events(x, middles(lo, hi, steps)));
  return std::accumulate(values.begin(), values.end(), 0.0) * (hi - lo) / steps;
}

/// The share of generated events below a place, against the model's integral.
void check_generated(const ff::pdf& model, const ff::observable& x, double place) {
  const ff::observable below = x.within({{x.min(), place}});
  const double share = value_of(ff::integral(model, {below}));
  const auto found = static_cast<double>(ff::generate(model, {.events = 4000, .seed = 5}).within({below}).size());
  CHECK_THAT(found, near(4000 * share, 4 * std::sqrt(4000 * share * (1 - share))));
}

/// A kernel estimate from its definition, event by event.
class direct_kernels {
public:
  direct_kernels(const ff::dataset& sample, const ff::kernel_options& options)
      : sample_(sample), mirror_(options.mirror), factors_(sample.size(), 1), weights_(sample.size(), 1) {
    if (sample.weighted()) weights_.assign(sample.weights().begin(), sample.weights().end());
    mirror_.resize(sample.observables().size());
    const double total = sample.sum_of_weights();
    const double n = total * total / std::inner_product(weights_.begin(), weights_.end(), weights_.begin(), 0.0);
    const auto d = static_cast<double>(mirror_.size());
    for (const ff::observable& x : sample.observables()) {
      double mean = 0;
      double squares = 0;
      for (std::size_t i = 0; i < sample.size(); ++i) {
        mean += weights_[i] * sample[x][i] / total;
        squares += weights_[i] * sample[x][i] * sample[x][i] / total;
      }
      widths_.push_back(options.scale * std::sqrt(squares - mean * mean) * std::pow(4 / (d + 2) / n, 1 / (d + 4)));
    }
    if (!options.adaptive) return;
    const numbers first = (*this)(sample);
    double mean_log = 0;
    for (std::size_t i = 0; i < first.size(); ++i) mean_log += weights_[i] * std::log(first[i]) / total;
    for (std::size_t i = 0; i < first.size(); ++i) factors_[i] = std::sqrt(std::exp(mean_log) / first[i]);
  }

  numbers operator()(const ff::dataset& at) const {
    numbers values(at.size());
    double integral = 0;
    for (std::size_t i = 0; i < sample_.size(); ++i) {
      numbers kernel(at.size(), weights_[i]);
      double inside = weights_[i];
      for (std::size_t a = 0; a < widths_.size(); ++a) inside *= multiply(kernel, at, i, a);
      std::ranges::transform(values, kernel, values.begin(), std::plus{});
      integral += inside;
    }
    for (double& value : values) value /= integral;
    return values;
  }

private:
  /// By one event's kernel along one axis. Returns its integral over the range.
  double multiply(numbers& kernel, const ff::dataset& at, std::size_t event, std::size_t a) const {
    const ff::observable& x = sample_.observables()[a];
    const double place = sample_[x][event];
    const double sigma = widths_[a] * factors_[event];
    const double period = 2 * (x.max() - x.min());
    numbers images{place};
    if (mirror_[a] == ff::mirror_at::lower || mirror_[a] == ff::mirror_at::both)
      images.push_back(2 * x.min() - place);
    if (mirror_[a] == ff::mirror_at::upper || mirror_[a] == ff::mirror_at::both)
      images.push_back(2 * x.max() - place);
    if (mirror_[a] == ff::mirror_at::both) images.insert(images.end(), {place - period, place + period});
    const std::span<const double> places = at[x];
    for (std::size_t row = 0; row < at.size(); ++row) {
      double sum = 0;
      for (const double image : images) sum += normal_density(places[row], image, sigma);
      kernel[row] *= sum;
    }
    double inside = 0;
    for (const double image : images)
      inside += normal_below((x.max() - image) / sigma) - normal_below((x.min() - image) / sigma);
    return inside;
  }

  ff::dataset sample_;
  std::vector<ff::mirror_at> mirror_;
  numbers factors_;
  numbers weights_;
  numbers widths_;
};

/// The largest difference, as a share of the largest expected value.
double largest_gap(const numbers& found, const numbers& expected) {
  double gap = 0;
  for (std::size_t i = 0; i < found.size(); ++i)
    gap = std::isfinite(found[i]) ? std::max(gap, std::abs(found[i] - expected[i])) : infinity;
  return gap / std::ranges::max(expected);
}

double kernel_error(const ff::dataset& sample, const ff::kernel_options& options) {
  const ff::pdf estimate = ff::kernel_estimate(sample.observables(), sample, options);
  return largest_gap(densities(estimate, sample), direct_kernels{sample, options}(sample));
}

numbers normal_densities(const numbers& places, double mean, double sigma) {
  numbers values;
  for (const double place : places) values.push_back(normal_density(place, mean, sigma));
  return values;
}

TEST_CASE("a histogram is interpolated in steps or straight lines") {
  const ff::observable x{"x", 0, 7};
  const ff::binning bins{x, {0, 1, 3, 7}};
  const numbers contents{4, 2, 8}; // the heights are 4, 1 and 2, at the centres 0.5, 2 and 5
  const ff::dataset at = events(x, {0, 0.25, 1, 2, 3.5, 6, 7});
  CHECK(largest_gap(densities(ff::interpolated_histogram({bins}, contents, {.order = 0}), at),
                    densities(ff::histogram(x, bins.edges, contents), at)) < 1e-14);

  const ff::pdf lines = ff::interpolated_histogram({bins}, contents);
  numbers expected{4, 4, 3, 1, 1.5, 2, 2};
  for (double& value : expected) value /= 2 + 3.75 + 4.5 + 4;
  CHECK(largest_gap(densities(lines, at), expected) < 1e-14);
  CHECK_THAT(value_of(ff::integral(lines, {x.within({{1, 3.5}})})), close_to((2 + 1.875) / 14.25));
  CHECK(ff::any_model{lines}.describe() == "interpolated_histogram(x, 1, {0, 1, 3, 7}, {4, 2, 8})");
  check_generated(lines, x, 1.3);

  const ff::observable sides = x.within({{0, 0.5}, {5, 7}});
  CHECK_THAT(density_at(ff::interpolated_histogram({{sides, bins.edges}}, contents), sides, 6), close_to(2.0 / 6));
}

TEST_CASE("a smooth histogram keeps its contents and is never negative") {
  const ff::observable x{"x", 0, 7};
  const numbers edges{0, 1, 2.5, 3, 4, 5.5, 7};
  const numbers contents{10, 24, 9, 16, 15, 6};
  const ff::pdf smooth = ff::interpolated_histogram({{x, edges}}, contents, {.order = 2});
  for (std::size_t bin = 0; bin < contents.size(); ++bin) {
    CHECK_THAT(mass_between(smooth, x, edges[bin], edges[bin + 1], 500), near(contents[bin] / 80, 1e-5));
    if (bin == 0) continue;
    const numbers close = densities(smooth, events(x, {edges[bin] - 1e-5, edges[bin], edges[bin] + 1e-5}));
    CHECK_THAT((close[1] - close[0]) / 1e-5, near((close[2] - close[1]) / 1e-5, 1e-5));
  }

  // log_density throws for a negative density.
  const ff::pdf spikes = ff::interpolated_histogram({{x, 7}}, {0, 0, 1000, 0, 1, 0, 0}, {.order = 2});
  CHECK_THAT(mass_between(spikes, x, 0, 7), near(1, 1e-6));
  CHECK(density_at(spikes, x, 4.5) > 0);
  CHECK(density_at(spikes, x, 0.5) == 0);
  CHECK_THAT(density_at(ff::interpolated_histogram({{x, 1}}, {3}, {.order = 2}), x, 1), close_to(1.0 / 7));
}

TEST_CASE("a histogram in three observables has exact integrals and projections") {
  const ff::observable whole{"x", 0, 3};
  const ff::observable y{"y", -1, 1};
  const ff::observable z{"z", 1e-9, 5e-9};
  const ff::observable x = whole.within({{0, 0.7}, {1.9, 3}});
  const std::vector<ff::binning> axes{{x, {0, 0.5, 1, 2, 3}}, {y, 2}, {z, 3}};
  const std::vector<numbers> factors{{1, 3, 2, 5}, {2, 1}, {1, 4, 3}};
  numbers contents;
  for (const double a : factors[0])
    for (const double b : factors[1])
      for (const double c : factors[2]) contents.push_back(a * b * c);
  const ff::dataset at{
      {x, numbers{0.1, 0.6, 2.2, 3}}, {y, numbers{-1, 0.3, 0.1, 0.9}}, {z, numbers{2e-9, 5e-9, 1e-9, 3.3e-9}}};
  for (const int order : {0, 1, 2}) {
    INFO(order);
    const auto alone = [&](std::size_t a) {
      return ff::interpolated_histogram({axes[a]}, factors[a], {.order = order});
    };
    const ff::pdf table = ff::interpolated_histogram(axes, contents, {.order = order});
    const ff::pdf product = alone(0) * alone(1) * alone(2);
    CHECK(largest_gap(densities(table, at), densities(product, at)) < 1e-13);
    CHECK(largest_gap(densities(ff::integrated_out({y}, table), at), densities(alone(0) * alone(2), at)) < 1e-13);
    const std::vector cuts{whole.within({{0.7, 1.9}}), z.within({{2e-9, 4.1e-9}})};
    CHECK_THAT(value_of(ff::integral(table, cuts)), close_to(value_of(ff::integral(product, cuts))));
  }
}

TEST_CASE("a histogram is filled from weighted events, and plotted") {
  const ff::observable x{"x", 0, 2};
  const ff::observable y{"y", 0, 1};
  const ff::dataset sample{
      {x, numbers{0.5, 0.2, 1, 2, 1.5}}, {y, numbers{0.1, 0.9, 0.2, 1, 0.5}}, ff::weights(numbers{1, 2, 3, 5, -1})};
  const ff::pdf steps = ff::interpolated_histogram({{x, 2}, {y, 2}}, sample, {.order = 0});
  CHECK(largest_gap(densities(steps, sample), {0.2, 0.4, 0.6, 0.8, 0.8}) < 1e-14);
  check_generated(steps, y, 0.6);

  const ff::parameter n{"n", 8};
  const ff::fit_result result = ff::fit(n * steps, sample);
  const auto bins = series_of(ff::plot(n * steps, sample, result, x, {.bins = 2}), "Expected");
  CHECK_THAT(bins.front()[3], near(3, 0.01));
  CHECK_THAT(bins.back()[3], near(7, 0.01));

  const ff::observable left{"x", 0, 0.9};
  CHECK_THAT(density_at(ff::interpolated_histogram({{left, 3}}, sample, {.order = 0}), left, 0.1),
             close_to(2 / 0.9));
}

TEST_CASE("a histogram refuses what makes no density") {
  const ff::observable x{"x", 0, 2};
  const ff::observable y{"y", 0, 2};
  const numbers two{1, 2};
  CHECK_REFUSED(model_error, ff::interpolated_histogram({}, two), "1 to 3 observables");
  CHECK_REFUSED(model_error, ff::interpolated_histogram({{x, 2}, {x, 1}}, two), "twice");
  CHECK_REFUSED(model_error, ff::interpolated_histogram({{ff::category{"tag", {"a", "b"}}, 2}}, two), "category");
  CHECK_REFUSED(model_error, ff::interpolated_histogram({{x, 3}}, two), "3 bins, but 2");
  CHECK_REFUSED(model_error, ff::interpolated_histogram({{x, 2}}, two, {.order = 3}), "order");
  CHECK_REFUSED(model_error, ff::interpolated_histogram({{x, {0, 1, 1.5}}}, two), "does not cover");
  CHECK_REFUSED(model_error, ff::interpolated_histogram({{x, {0, 2, 2}}}, two), "edge 2");
  CHECK_REFUSED(model_error, ff::interpolated_histogram({{x, 4000}, {y, 4000}}, two), "at most");
  CHECK_REFUSED(model_error, ff::binning(x, 0), "number of bins");
  CHECK_REFUSED(model_error, ff::interpolated_histogram({{x, 2}}, {0, 0}), "empty");
  CHECK_REFUSED(model_error, ff::interpolated_histogram({{x, 2}}, {1, infinity}), "bin (1)", "not finite");
  CHECK_REFUSED(model_error, ff::interpolated_histogram({{x, 2}, {y, 2}}, {1, 1, -1, 1}), "bin (1, 0)", "negative");
  CHECK_REFUSED(data_error, ff::interpolated_histogram({{x, 2}}, events(x, {3})), "no events", "1 were outside");
  CHECK_REFUSED(data_error, ff::interpolated_histogram({{x, 2}}, events(x.within({{0, 1}}), {1})), "only [0, 1]");
  CHECK_THAT(density_at(ff::interpolated_histogram({{x, 2}}, {5, -1}, {.order = 0, .clip_negative = true}), x, 0.5),
             close_to(1));
}

TEST_CASE("a kernel estimate is the sum of its kernels") {
  const ff::observable x{"x", 0, 10};
  const ff::observable y{"y", -3, 3};
  const ff::observable z{"z", 0, 1};
  const ff::pdf peaked = ff::mix(0.4, ff::gaussian(x, 6, 0.3), ff::exponential(x, -0.3));
  const ff::dataset one = ff::generate(peaked, {.events = 120, .seed = 1});
  for (const bool adaptive : {false, true}) {
    using enum ff::mirror_at;
    INFO(adaptive);
    for (const ff::mirror_at ends : {neither, lower, upper, both})
      CHECK(kernel_error(one, {.adaptive = adaptive, .mirror = {ends}}) < 2e-6);
    CHECK(kernel_error(one.with_weights(middles(0.1, 3, 120)), {.adaptive = adaptive, .scale = 0.3}) < 2e-6);
    const ff::pdf plane = peaked * ff::gaussian(y, 0.2 * x - 1, 1);
    CHECK(kernel_error(ff::generate(plane, {.events = 100, .seed = 2}),
                       {.adaptive = adaptive, .mirror = {lower, upper}}) < 5e-4);
    CHECK(kernel_error(ff::generate(plane * ff::uniform(z), {.events = 60, .seed = 3}),
                       {.adaptive = adaptive, .mirror = {lower, neither, both}}) < 1e-2);
  }
  check_generated(ff::kernel_estimate(x, one), x, 5.5);
}

TEST_CASE("a kernel estimate copes with odd samples") {
  const ff::observable x{"x", 0, 100};
  const ff::pdf lone = ff::kernel_estimate(x, events(x, {20}), {.widths = {1.5}});
  const numbers places = middles(14, 26, 50);
  CHECK(largest_gap(densities(lone, events(x, places)), normal_densities(places, 20, 1.5)) < 2e-6);
  CHECK_THAT(density_at(lone, x, 90) * 100, near(1e-12, 1e-14));

  const ff::observable sides = x.within({{0, 18.5}, {21.5, 100}});
  CHECK_THAT(density_at(ff::kernel_estimate(sides, events(x, {20, 20}), {.widths = {1.5}}), sides, 17),
             near(normal_density(17, 20, 1.5) / (2 * normal_below(-1)), 1e-6));
  CHECK_THAT(
      density_at(ff::kernel_estimate(x, events(x, {3, 9}), {.scale = 1e9, .mirror = {ff::mirror_at::both}}), x, 70),
      close_to(0.01));

  const double usual = density_at(ff::kernel_estimate(x, events(x, {10, 30, 35})), x, 25);
  for (const double unit : {1e-200, 1e200}) {
    const ff::observable odd{"x", 0, 100 * unit};
    const ff::pdf scaled = ff::kernel_estimate(odd, events(odd, {10 * unit, 30 * unit, 35 * unit}));
    CHECK_THAT(density_at(scaled, odd, 25 * unit) * unit, close_to(usual, 1e-8));
  }

  const ff::dataset mixed = events(x, {20, 20, 60}).with_weights(numbers{3, -1, -0.5});
  CHECK_REFUSED(data_error, ff::kernel_estimate(x, mixed, {.widths = {2}}), "negative weights", "clip_negative");
  CHECK_THAT(
      density_at(ff::kernel_estimate(x, mixed, {.adaptive = false, .widths = {2}, .clip_negative = true}), x, 21),
      near(normal_density(21, 20, 2), 1e-6));

  const ff::dataset few = events(x, {1, 2});
  CHECK_REFUSED(data_error, ff::kernel_estimate(x, events(x, {0.1, 0.1, 0.1})), "variance in 'x' is 0", "widths");
  CHECK_REFUSED(data_error, ff::kernel_estimate(x, few.with_weights(numbers{1, -1})), "positive sum");
  CHECK_REFUSED(model_error, ff::kernel_estimate(x, few, {.scale = 0}), "scale");
  CHECK_REFUSED(model_error, ff::kernel_estimate(x, few, {.widths = {1, 2}}), "'widths' needs one entry");
  CHECK_REFUSED(model_error, ff::kernel_estimate(x, few, {.widths = {1e-9}}), "raise the scale");
  const ff::observable far{"x", 1e15, 1e15 + 1};
  CHECK_REFUSED(model_error, ff::kernel_estimate(far, events(far, {1e15, 1e15 + 0.5})), "subtract an offset");
}

TEST_CASE("a vertical morph weighs its templates") {
  const ff::observable x{"x", -1, 1};
  const ff::parameter a{"a", 0.5};
  // Each density at x = 1 is (1 + slope) / 2, and the slope is a² / 20.
  std::vector<ff::morph_point> grid;
  for (const double at : {3.0, 0.0, 1.0, 4.0}) grid.push_back({at, ff::polynomial(x, at * at / 20)});
  const auto slope_at = [&](double at, const ff::morph_options& options) {
    return 20 * (2 * density_at(ff::morph(a, grid, options), x, 1, {{a, at}}) - 1);
  };
  CHECK_THAT(slope_at(2.5, {}), close_to(7));
  CHECK_THAT(slope_at(4, {}), close_to(16));
  CHECK_THAT(slope_at(2.5, {.smooth = true}), close_to(6.25));
  CHECK_THAT(slope_at(-2, {.extrapolate = true}), close_to(-2));
  CHECK_THAT(slope_at(4.25, {.smooth = true, .extrapolate = true}), close_to(17.75));
  check_generated(ff::morph(2.5, grid, {.smooth = true}), x, 0);

  const ff::dataset data = events(x, {-0.5, 0.2, 0.8});
  const ff::likelihood smooth{ff::morph(a, grid, {.smooth = true}), data};
  CHECK_THAT(smooth.gradient(numbers{3 - 1e-9})(0), near(smooth.gradient(numbers{3})(0), 1e-7));
  for (const ff::pdf& model : std::vector<ff::pdf>{ff::morph(a, grid), ff::within(x < 0.9, ff::morph(a, grid))}) {
    const ff::likelihood like{model, data};
    CHECK(like.nll(numbers{4.01}) == infinity);
    CHECK(has(like.explain(numbers{-0.01}), "between the outer templates, in [0, 4]"));
  }
}

TEST_CASE("a horizontal morph of Gaussians is a Gaussian") {
  const ff::observable x{"x", -20, 20};
  const ff::parameter a{"a", 1.5};
  const std::vector<ff::morph_point> grid{
      {0, ff::gaussian(x, -6, 1)}, {1, ff::gaussian(x, -2, 1.2)}, {3, ff::gaussian(x, 4, 2)}};
  const numbers places = middles(-12, 12, 200);
  for (const auto& [method, accuracy] :
       {std::pair{ff::morphing::moments, 1e-10}, {ff::morphing::quantiles, 1e-4}}) {
    const ff::pdf model = ff::morph(a, grid, {.method = method});
    for (const auto& [at, mean, sigma] :
         {std::array{0.0, -6.0, 1.0}, {0.25, -5, 1.05}, {1.5, -0.5, 1.4}, {3, 4, 2}})
      CHECK(largest_gap(densities(model, events(x, places), {{a, at}}), normal_densities(places, mean, sigma)) <
            accuracy);
    CHECK_THAT(value_of(ff::integral(model, {x.within({{-0.5, 0.9}})})), near(normal_below(1) - 0.5, accuracy));
    check_generated(model, x, 0);

    const ff::dataset data = ff::generate(ff::gaussian(x, 1, 1.6), {.events = 500, .seed = 4});
    const ff::likelihood gaussian{ff::gaussian(x, 3 * a - 5, 0.8 + 0.4 * a), data};
    const ff::likelihood like{model, data};
    CHECK_THAT(like.hessian(like.start())(0), close_to(gaussian.hessian(like.start())(0), 30 * accuracy));
    const ff::fit_result exact = ff::fit(gaussian);
    const ff::fit_result result = ff::fit(like);
    REQUIRE(result.valid());
    CHECK_THAT(result[a].value, near(exact[a].value, 0.01 * exact[a].error));
  }
}

TEST_CASE("moments are morphed smoothly, and beyond the grid") {
  const ff::observable x{"x", -20, 20};
  const ff::parameter a{"a", 1};
  std::vector<ff::morph_point> grid;
  for (const double at : {0.0, 1.0, 2.0, 3.0}) grid.push_back({at, ff::gaussian(x, at * at / 2, 1 + at / 5)});
  const ff::pdf model = ff::morph(a, grid, {.method = ff::morphing::moments, .smooth = true, .extrapolate = true});
  const numbers places = middles(-20, 20, 100);
  for (const auto& [at, mean] : {std::pair{1.4, 0.98}, {4, 7}, {-2, -1}})
    CHECK(largest_gap(densities(model, events(x, places), {{a, at}}), normal_densities(places, mean, 1 + at / 5)) <
          1e-10);
  CHECK(has(ff::likelihood{model, events(x, {0})}.explain(numbers{-6}), "interpolated standard deviation"));
}

TEST_CASE("quantiles are morphed between unlike shapes") {
  // The quantiles are p and √p, so halfway x = (p + √p) / 2, and the density is 2 - 2 / √(1 + 8 x).
  const ff::observable x{"x", 0, 1};
  const ff::parameter a{"a", 0.5};
  const ff::morph_options how{.method = ff::morphing::quantiles};
  const ff::pdf model = ff::morph(a, {{0, ff::uniform(x)}, {1, ff::bernstein(x, 0, 1)}}, how);
  const numbers places = middles(0, 1, 40);
  numbers expected;
  for (const double place : places) expected.push_back(2 - 2 / std::sqrt(1 + 8 * place));
  CHECK(largest_gap(densities(model, events(x, places)), expected) < 1e-4);
  check_derivatives({model, events(x, places)}, {0.3}, 1e-4);

  const ff::pdf box = ff::morph(a, {{0, ff::histogram(x, {1, 0, 0, 0})}, {1, ff::histogram(x, {0, 0, 1, 1})}}, how);
  CHECK(largest_gap(densities(box, events(x, {0.2, 0.3, 0.6, 0.7})), {0, 8.0 / 3, 8.0 / 3, 0}) < 1e-9);
  CHECK_THAT(mass_between(box, x, 0, 1), near(1, 1e-5));

  for (const int order : {0, 1}) {
    const auto binned = [&](const numbers& contents) {
      return ff::interpolated_histogram({{x, 4}}, contents, {.order = order});
    };
    const ff::pdf moving = ff::morph(a, {{0, binned({5, 3, 2, 1})}, {1, binned({1, 2, 3, 5})}}, how);
    const ff::fit_result result = ff::fit(moving, ff::generate(moving, {.events = 500, .seed = 1}));
    CHECK(result.valid() == (order == 1));
    CHECK(has(result.message(), "a template has steps") == (order == 0));
  }
}

TEST_CASE("a moment morph is normalised where its templates reach the ends") {
  const ff::observable whole{"x", 0, 4};
  const ff::parameter a{"a", 0.4};
  const ff::parameter slope{"slope", -0.5};
  for (const ff::observable& x : {whole, whole.within({{0, 1}, {2, 4}})}) {
    const ff::pdf bump = ff::interpolated_histogram({{x, 4}}, {2, 3, 6, 4}, {.order = 2});
    for (const ff::pdf& other : {ff::exponential(x, -0.5), ff::exponential(x, slope)}) {
      const ff::pdf model = ff::morph(a, {{0, other}, {1, bump}}, {.method = ff::morphing::moments});
      double sum = 0;
      for (const ff::interval window : x.windows()) sum += mass_between(model, x, window.lo, window.hi);
      CHECK_THAT(sum, near(1, 1e-6));
      CHECK_THAT(density_at(model, x, 0.7, {{a, 1}}), close_to(density_at(bump, x, 0.7), 1e-10));
      const ff::likelihood like{model, events(x, {0.5, 0.9, 2.2, 3.1})};
      check_derivatives(like, like.start());
    }
  }
}

TEST_CASE("a morph refuses what it cannot do") {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  const ff::parameter a{"a", 0.5};
  const ff::pdf flat = ff::uniform(x);
  const ff::pdf plane = flat * ff::uniform(y);
  const ff::morph_options quantiles{.method = ff::morphing::quantiles};
  CHECK_REFUSED(model_error, ff::morph(a, {{0, flat}}), "2 to 200 templates");
  CHECK_REFUSED(model_error, ff::morph(a, {{1, flat}, {1, flat}}), "two templates stand at 1");
  CHECK_REFUSED(model_error, ff::morph(a, {{0, flat}, {infinity, flat}}), "not finite");
  CHECK_REFUSED(model_error, ff::morph(a, {{0, flat}, {1, plane}}), "same observables");
  CHECK_REFUSED(model_error, ff::morph(2, {{0, flat}, {1, flat}}), "[0, 1], but is 2");
  CHECK_REFUSED(model_error, ff::morph(a, {{0, plane}, {1, plane}}, {.method = ff::morphing::moments}),
                "one observable");
  CHECK_REFUSED(model_error, ff::morph(a, {{0, flat}, {1, ff::exponential(x, a)}}, quantiles), "depends on 'a'");
  CHECK_REFUSED(model_error, ff::morph(a, {{0, flat}, {1, ff::polynomial(x, -1.5)}}, quantiles), "negative");
  CHECK_REFUSED(model_error, ff::morph(a, {{0, flat}, {1, ff::gaussian(x, 0.5, 1e-9)}}, quantiles), "too narrow");
  CHECK_REFUSED(model_error,
                ff::morph(a, {{0, flat}, {1, flat}}, {.method = ff::morphing::quantiles, .smooth = true}), "cross");
}

TEST_CASE("templates give the same likelihood on every backend", "[backend]") {
  const ff::observable x{"x", 0, 4};
  const ff::observable y{"y", 0, 1};
  const ff::parameter a{"a", 0.4};
  const ff::parameter f{"f", 0.3};
  const ff::dataset data{{x, middles(0.1, 3.9, 40)}, {y, middles(0.9, 0.2, 40)}};
  const std::vector<ff::morph_point> grid{
      {0, ff::kernel_estimate(x, data)},
      {1, ff::interpolated_histogram({{x, {0, 1, 3, 4}}}, {1, 5, 2}, {.order = 2})}};
  const ff::pdf moving = ff::mix(0.5, ff::morph(a, grid, {.method = ff::morphing::moments}),
                                 ff::morph(a, grid, {.method = ff::morphing::quantiles}));
  const ff::pdf model =
      ff::mix(f, moving * ff::uniform(y), ff::interpolated_histogram({{x, 2}, {y, 2}}, {1, 2, 4, 3}));
  check_agreement({model, data}, {model, data, ff::backend{"reference"}}, 1e-8);
}

} // namespace templates_test

TEST_CASE("a morph whose truth lies on an inner template is fitted", "[slow]") {
  const ff::observable x{"x", -5, 5};
  const ff::parameter at{"at", 0, {.min = -1, .max = 1}};
  const ff::pdf model = ff::morph(
      at, {{-1, ff::gaussian(x, -0.3, 1.0)}, {0, ff::gaussian(x, 0.0, 1.0)}, {1, ff::gaussian(x, 0.3, 1.3)}},
      {.method = ff::morphing::vertical});
  const ff::toy_results toys = ff::toy_study(model, {.toys = 60, .seed = 1, .events = 1000});
  CHECK(toys.failed() == 0);
  CHECK_THAT(toys.pull(at).width, near(1, 0.3));
}
