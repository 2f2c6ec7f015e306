// Uses every public name of fusefit.hpp in release 0.1. It writes files into the current folder.
#include <fusefit/fusefit.hpp>

#include "check.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <sstream>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace ff = fusefit;
namespace sky = fusefit::sky;

namespace {

/// 400 events of mean 1 and width 2. The errors are 0.1 and 0.0707, and uncorrelated.
struct peak {
  ff::observable x{"x", -20, 20};
  ff::parameter mean{"mean", 0.5};
  ff::parameter sigma{"sigma", 1.5, {.min = 0.1}};
  ff::pdf model = ff::gaussian(x, mean, sigma);
  numbers values = bell(400, 1, 2);
  ff::dataset data{{x, values}};
  ff::likelihood like{model, data};
  ff::fit_result result = ff::fit(like);
};

void declarations() {
  const ff::interval range{.lo = 1, .hi = 3};
  check(range.width() == 2 && range.middle() == 2 && range.contains(3) && range == ff::interval{1, 3});

  const ff::observable m{"m", 5, 7, ff::observable_options{.label = "Mass", .unit = "GeV"}};
  const ff::observable sides = m.within({{5, 5.5}, {6.5, 7}});
  check(m.name() == "m" && m.label() == "Mass" && m.unit() == "GeV" && sides.min() == 5 && sides.max() == 7);
  check(sides.windows().size() == 2 && sides.contains(5.2) && !sides.contains(6));
  check(m == ff::observable{"m", 5, 7} && m != sides);

  const ff::parameter p{"p", 1, ff::parameter_options{.min = 0, .max = 2, .fixed = true}};
  const ff::setting chosen{.target = p, .value = 1.5};
  check(p.name() == "p" && p.value() == 1 && p.min() == 0 && p.max() == 2 && p.fixed());
  check(chosen.target == p && chosen.value == 1.5 && p != ff::parameter{"p", 1});

  ff::compensated sum{.high = 1e16, .low = 0};
  sum += 1.0;
  sum += ff::compensated{-1e16, 0.5};
  check(sum.value() == 1.5);
}

void errors(const peak& p) {
  check_throws<ff::model_error>([] { return ff::observable{"x", 1, 0}; });
  check_throws<ff::data_error>([&] { return ff::read_csv("absent.csv", {p.x}); });
  check_throws<ff::backend_error>([] { return ff::backend{"abacus"}; });
  check_throws<ff::usage_error>([&] { return p.result["absent"]; });
  check_throws<std::runtime_error>([] { throw ff::error{"a user's own"}; });
  check_throws<ff::error>([] { throw ff::model_error{"a user's own"}; });
  check_throws<ff::error>([] { throw ff::data_error{"a user's own"}; });
  check_throws<ff::error>([] { throw ff::backend_error{"a user's own"}; });
  check_throws<ff::error>([] { throw ff::usage_error{"a user's own"}; });
}

void expressions(const peak& p) {
  const auto is = [&](const ff::expression& formula, double wanted, place at = place::current()) {
    check_near(p.result.propagate(formula).value, wanted, 1e-10, at);
  };
  const ff::expression e = p.mean / 2;
  const double v = p.result[p.mean].value / 2;
  is(ff::expression{}, 0);
  is(+e + 1, v + 1);
  is(-e - 3 * e, -4 * v);
  is(min(e, 2) + max(e, 2) + abs(-e), 2 * v + 2);
  is(sqrt(e), std::sqrt(v));
  is(square(e), v * v);
  is(pow(e, 3) + pow(2, e), std::pow(v, 3) + std::pow(2, v));
  is(exp(e), std::exp(v));
  is(expm1(e), std::expm1(v));
  is(log(e), std::log(v));
  is(log1p(e), std::log1p(v));
  is(sin(e), std::sin(v));
  is(cos(e), std::cos(v));
  is(tan(e), std::tan(v));
  is(atan(e), std::atan(v));
  is(sinh(e), std::sinh(v));
  is(cosh(e), std::cosh(v));
  is(tanh(e), std::tanh(v));
  is(asinh(e), std::asinh(v));
  is(erf(e), std::erf(v));
  is(ff::erfc(e), std::erfc(v));

  ff::expression total = e;
  total += 3;
  total -= 1;
  total *= e;
  total /= 4;
  ff::expression kept;
  kept = total;
  is(kept, (v + 2) * v / 4);
  kept = ff::expression{std::move(total)} + 1;
  is(kept, (v + 2) * v / 4 + 1);

  const ff::condition inside = e > 0 && e < 1;
  is(inside.indicator(), 1);
  is(select(!inside, 2, 3), 3);
  is(select(e <= 0 || e >= 1, 2, 3), 3);
  is(select(equal(p.mean, 7), 2, 3), 3);
}

void shapes() {
  const ff::observable x{"x", 1, 3};
  const numbers points{1.1, 1.7, 2.2, 2.9};
  const ff::dataset data{{x, points}};
  const auto is = [&](const ff::any_model& model, const std::function<double(double)>& formula,
                      place at = place::current()) {
    double area = 0;
    for (const double t : evenly(2000, 1, 3)) area += formula(t) / 1000;
    const numbers found = ff::log_density(model, data);
    for (std::size_t i = 0; i < points.size(); ++i)
      check_near(found.at(i), std::log(formula(points[i]) / area), 1e-5, at);
  };
  const auto gauss = [](double z) { return std::exp(-z * z / 2); };
  const auto tailed = [&](double z, double alpha, double n) {
    return z < alpha ? gauss(z) : gauss(alpha) * std::pow(1 + alpha / n * (z - alpha), -n);
  };
  const auto smeared = [&](const std::function<double(double)>& formula, double t, double sigma) {
    double sum = 0;
    for (const double z : evenly(100, -8, 8)) sum += gauss(z) * formula(t - sigma * z);
    return sum;
  };
  const auto resonance = [](double t) { return 1 / ((t - 2) * (t - 2) + 0.09); };
  const auto argus = [](double t, double power) {
    return t * std::pow(1 - t * t / 16, power) * std::exp(-2 * (1 - t * t / 16));
  };

  is(ff::uniform(x), [](double) { return 1; });
  is(ff::gaussian(x, 2, 0.5), [&](double t) { return gauss((t - 2) / 0.5); });
  is(ff::bifurcated_gaussian(x, 2, 0.4, 0.7), [&](double t) { return gauss((t - 2) / (t < 2 ? 0.4 : 0.7)); });
  is(ff::exponential(x, -1.5), [](double t) { return std::exp(-1.5 * t); });
  is(ff::power_law(x, 2.5), [](double t) { return std::pow(t, -2.5); });
  is(ff::argus(x, 4, -2), [&](double t) { return argus(t, 0.5); });
  is(ff::argus(x, 4, -2, 1.5), [&](double t) { return argus(t, 1.5); });
  is(ff::crystal_ball(x, 2, 0.4, 1.2, 3), [&](double t) { return tailed((2 - t) / 0.4, 1.2, 3); });
  is(ff::double_crystal_ball(x, 2, 0.4, 1.2, 3, 1.5, 4),
     [&](double t) { return t < 2 ? tailed((2 - t) / 0.4, 1.2, 3) : tailed((t - 2) / 0.4, 1.5, 4); });
  is(ff::breit_wigner(x, 2, 0.6), resonance);
  is(ff::voigtian(x, 2, 0.6, 0.2), [&](double t) { return smeared(resonance, t, 0.2); });
  is(ff::johnson_su(x, 2, 0.5, 0.3, 1.2),
     [&](double t) { return gauss(0.3 + 1.2 * std::asinh((t - 2) / 0.5)) / std::hypot(1, (t - 2) / 0.5); });
  is(ff::decay(x, 1.5, 1.2, 0.3),
     [](double t) { return std::exp(-t / 1.5) * std::erfc((0.3 / 1.5 - (t - 1.2) / 0.3) / std::numbers::sqrt2); });
  is(ff::histogram(x, {1, 3}), [](double t) { return t < 2 ? 1 : 3; });
  is(ff::histogram(x, {1, 1.5, 3}, {1, 6}), [](double t) { return t < 1.5 ? 2 : 4; });

  const std::vector<ff::expression> terms{0.3, 0.2};
  const auto polynomial = [](double t) { return 1 + 0.3 * t + 0.2 * t * t; };
  const auto chebyshev = [](double t) { return 1 + 0.3 * (t - 2) + 0.2 * (2 * (t - 2) * (t - 2) - 1); };
  const auto bernstein = [](double t) { return 0.3 * (3 - t) + 0.2 * (t - 1); };
  is(ff::polynomial(x, 0.3, 0.2), polynomial);
  is(ff::polynomial(x, terms), polynomial);
  is(ff::chebyshev(x, 0.3, 0.2), chebyshev);
  is(ff::chebyshev(x, terms), chebyshev);
  is(ff::bernstein(x, 0.3, 0.2), bernstein);
  is(ff::bernstein(x, terms), bernstein);

  const ff::parameter a{"a", 0.5};
  const auto line = [](auto t, auto slope) { return 1 + slope * t; };
  const ff::with_antiderivative both{line, [](auto t, auto slope) { return t + slope * t * t / 2; }};
  check(both.formula(2.0, 0.5) == 2 && both.antiderivative(2.0, 0.5) == 3);
  is(ff::shape(x, line, a), [&](double t) { return line(t, 0.5); });
  is(ff::shape(x, line, a, ff::accuracy{.relative = 1e-8}), [&](double t) { return line(t, 0.5); });
  is(ff::shape(x, both, a), [&](double t) { return line(t, 0.5); });
  is(ff::shape(x, line, a) * ff::exponential(x, -1), [&](double t) { return line(t, 0.5) * std::exp(-t); });
}

void compositions() {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 2};
  const numbers xs{0.25};
  const numbers ys{0.5};
  const ff::dataset event{{x, xs}, {y, ys}};
  const auto is = [&](const ff::any_model& model, double density, place at = place::current()) {
    check_near(std::exp(ff::log_density(model, event).at(0)), density, 1e-9, at);
  };
  const ff::parameter f{"f", 0.2};
  const ff::parameter n{"n", 3};
  const ff::pdf flat = ff::uniform(x);
  const ff::pdf rising = ff::named("Rising", ff::polynomial(x, 2)); // 0.75 at the event
  is(rising * ff::uniform(y), 0.375);
  is(ff::mix(f, flat, rising), 0.8);
  is(ff::mix(f, flat, 0.4, rising, flat), 0.9);
  is(ff::shape({x, y}, [](auto u, auto v, auto a) { return 1 + a * u * v; }, f), 1.025 / 2.2);
  is(ff::polynomial(x, y), 1.125 / 1.25);
  check_near(ff::log_density(ff::mix(f, flat, rising), event, {{f, 0.6}}).at(0), std::log(0.9), 1e-9);

  const ff::extended_pdf written = n * flat + rising * 4;
  const ff::extended_pdf listed = ff::sum(std::vector<ff::extended_pdf>{n * flat, ff::named("Four", 4 * rising)});
  check_near(ff::likelihood{written, event}.nll(), 7 - std::log(6.0), 1e-9);
  check_near(ff::likelihood{listed, event}.nll(), 7 - std::log(6.0), 1e-9);

  const ff::any_model any = written * ff::uniform(y);
  check(any.extended() && !ff::any_model{flat}.extended());
  check(any.parameters() == std::vector{n} && any.observables() == std::vector{x, y});
}

void datasets() {
  const ff::observable x{"x", 0, 10};
  const ff::observable y{"y", 0, 1};
  const numbers xs{1, 2, 30, 4};
  const std::vector<float> ys{0.5F, 0.25F, 0.5F, 0.75F};
  const numbers ws{1, 2, 3, 4};
  const ff::dataset data{{x, xs}, {y, ys}, ff::weights(ws)};
  check(data.size() == 3 && data.dropped() == 1 && !data.is_view() && data.observables() == std::vector{x, y});
  check(data[x][2] == 4 && data[y][1] == 0.25 && data.weighted() && data.weights()[2] == 4);
  check(data.sum_of_weights() == 7 && data.with_weights(numbers{2, 2, 2}).sum_of_weights() == 6);
  check(data.within({x.within({{0, 3}})}).size() == 2);

  const std::vector<ff::column> columns{ff::column{x, ws}};
  check(ff::dataset{columns}.size() == 4 && !ff::dataset{columns}.weighted());
  const ff::dataset view = ff::dataset::view({{x, ws}});
  check(view.is_view() && view[x].data() == ws.data());

  std::istringstream text{"first;w\n1,5;2\n2,5;3\n"};
  const ff::csv_options options{.columns = {"first"}, .weights = "w", .separator = ';', .decimal = ','};
  const ff::dataset read = ff::read_csv(text, {x}, options);
  check(read[x][1] == 2.5 && read.sum_of_weights() == 5);
  std::ofstream{"events.csv"} << "y,x\n0.5,7\n";
  check(ff::read_csv("events.csv", {x, y})[x][0] == 7);
}

void likelihoods(const peak& p) {
  ff::likelihood like{p.model, p.data};
  const numbers best{1, 2};
  const numbers beside{0, 2};
  check(like.parameters() == std::vector{p.mean, p.sigma} && like.start() == numbers{0.5, 1.5});
  check(like.events() == 400 && like.dropped() == 0 && !like.weighted() && !like.describe().empty());
  check_near(like.nll(best), bell_nll(400, 2), 1e-8);
  numbers gradient(2);
  check_near(like.nll_and_gradient(beside, gradient), bell_nll(400, 2) + 50, 1e-8);
  check_near(gradient[0], -100, 1e-8);
  check_near(like.gradient(beside)(1), -50, 1e-8);
  check_near(like.hessian(best)(1, 1), 200, 1e-8);
  check_near(like.score_outer_product(best)(0, 0), 100, 1e-8);
  check(like.explain().empty() && std::isinf(like.nll(numbers{1, -2})) && !like.explain(numbers{1, -2}).empty());
  check(has(ff::opencl_source(like), "kernel") && has(ff::opencl_source(like, 2, 0), "kernel"));

  like.set(p.mean, 1).fix(p.mean).fix(p.sigma, 2).release(p.mean);
  check(like.parameters() == std::vector{p.mean} && like.all_parameters().size() == 2);
  check_near(like.nll(), bell_nll(400, 2), 1e-8);

  const ff::constraint one{p.mean, 2, 0.5};
  const ff::constraint two{{p.mean, p.sigma}, {2, 5}, Eigen::MatrixXd{{1, 0}, {0, 9}}};
  check(two.quantities().size() == 2 && two.means() == numbers{2, 5});
  check_near(two.covariance_root()(1, 1), 3, 1e-12);
  ff::likelihood sum;
  sum += like;
  sum += two;
  check_near((sum + like + one).nll(), 2 * bell_nll(400, 2) + 1 + 2, 1e-8);
}

/// An engine with only what one must have.
class plain_engine : public ff::engine {
public:
  void add(const ff::request& work, ff::event_range range, std::span<ff::compensated> sums) override {
    check(range.begin + range.size() == range.end && range.end <= work.events() && sums.size() == work.totals());
    work.evaluate(range, sums);
  }
  [[nodiscard]] std::string describe() const override { return "abacus"; }
};

class full_engine : public plain_engine {
public:
  void start(const ff::request& work, ff::event_range range) override { ff::engine::start(work, range); }
  void reserve(const ff::request& work) override { ff::engine::reserve(work); }
  [[nodiscard]] bool asynchronous() const override { return ff::engine::asynchronous(); }
};

void backends(const peak& p) {
  const ff::backend::factory make = [] { return std::make_unique<plain_engine>(); };
  const ff::backend own{"own", make};
  const ff::backend full{"full", [] { return std::make_unique<full_engine>(); }};
  const ff::backend cpu{"cpu:1"};
  check(own.name() == "own" && own.make_engine()->describe() == "abacus" && !own.make_engine()->asynchronous());
  check(cpu == ff::backend{"cpu:1"} && cpu != own &&
        ff::event_range{.begin = 1, .end = 3} == ff::event_range{1, 3});
  for (const ff::backend& runs_on :
       {ff::backend{}, ff::backend{"reference"}, ff::backend{"cpu:2"}, own, cpu + full})
    check_near(ff::likelihood{p.model, p.data, runs_on}.nll(numbers{1, 2}), bell_nll(400, 2), 1e-8);

  const ff::likelihood split{p.model, p.data, (cpu + own).with({.granularity = 100, .split = {300, 100}})};
  check(split.balance().split == std::vector<std::size_t>{300, 100});
  const ff::balance_options options{.threshold = 0.5, .calls = 3, .cycles = 2, .granularity = 16};
  ff::likelihood balanced{p.model, p.data, (cpu + own).with(options)};
  const ff::balance_report report = balanced.rebalance();
  check(report.split.at(0) + report.split.at(1) == 400 && !report.cycles.empty());
  for (const ff::balance_cycle& cycle : report.cycles)
    check(cycle.events.size() == 2 && cycle.seconds.size() == 2 && cycle.call_seconds >= 0);

  const ff::device_info card{.index = 1,
                             .name = "Card",
                             .platform = "Maker",
                             .is_host_cpu = false,
                             .has_doubles = true,
                             .compute_units = 8,
                             .memory_bytes = 1024};
  check(has(card.describe(), "Card"));
  for (const ff::device_info& device : ff::devices()) check(device.compute_units > 0 && device.memory_bytes > 0);
}

void fits(const peak& p) {
  const ff::fit_result& result = p.result;
  check(result.valid() && result.status() == ff::fit_status::converged && result.message().empty());
  check_near(result.nll(), bell_nll(400, 2), 1e-3);
  check(result.distance_to_minimum() < 1e-3 && result.passes() > 0 && result.round_trips() > 0);
  check(!result.on_device() && result.events() == 400 && result.dropped() == 0 && !result.weighted());
  check(result.errors_from() == ff::error_method::hessian && result.parameters() == p.like.parameters());

  const ff::estimate& mean = result[p.mean];
  check(mean.name == "mean" && !mean.fixed && !mean.at_limit && !mean.unconstrained);
  check_near(mean.value, 1, 0.005);
  check_near(mean.error, 0.1, 0.001);
  check_near(result["sigma"].value, 2, 0.005);
  check(result.estimates().size() == 2 && result.values().at(0) == mean.value);
  check(result.settings().at(0).value == mean.value && result.settings({p.sigma}).at(0).target == p.sigma);
  check_near(result.covariance()(1, 1), 0.005, 1e-4);
  check_near(result.correlation()(0, 0), 1, 1e-12);
  check_near(result.correlation(p.mean, p.sigma), 0, 0.01);
  const ff::measurement edge = result.propagate(p.mean + 2 * p.sigma);
  check_near(edge.value, 5, 0.02);
  check_near(edge.error, std::sqrt(0.03), 0.002);
  std::ostringstream printed;
  printed << result;
  check(printed.str() == result.summary() && has(result.summary(), "sigma") && has(result.to_json(), "\"sigma\""));

  int steps = 0;
  const auto watch = [&](const ff::fit_progress& now) {
    check(now.passes <= 200 && now.nll > bell_nll(400, 2) - 1e-6 && !(now.distance_to_minimum < 0));
    check(now.values.size() == 1);
    return ++steps > 0;
  };
  const ff::fit_options options{.start = {{p.mean, 3}},
                                .fixed = {{p.sigma, 2}},
                                .tolerance = 1e-7,
                                .max_passes = 200,
                                .errors = ff::error_method::sandwich,
                                .on_device = false,
                                .progress = watch};
  const ff::fit_result held = ff::fit(p.model, p.data, options);
  check(held.valid() && held[p.sigma].fixed && held.errors_from() == ff::error_method::sandwich && steps > 0);
  check_near(held[p.mean].error, 0.1, 0.001);

  const ff::dataset doubled = p.data.with_weights(numbers(400, 2.0));
  check_near(ff::fit(p.model, doubled, {.errors = ff::error_method::automatic})[p.mean].error, 0.1, 0.001);

  check(ff::fit(p.like, {.max_passes = 1}).status() == ff::fit_status::pass_limit);
  check(ff::fit(p.like, {.progress = [](const auto&) { return false; }}).status() == ff::fit_status::cancelled);
  static_assert(ff::to_string(ff::fit_status::converged) == "converged");
  static_assert(ff::to_string(ff::fit_status::impossible_start) == "impossible_start");
  static_assert(ff::to_string(ff::fit_status::pass_limit) == "pass_limit");
  static_assert(ff::to_string(ff::fit_status::stalled) == "stalled");
  static_assert(ff::to_string(ff::fit_status::cancelled) == "cancelled");
  static_assert(ff::to_string(ff::fit_status::not_positive_definite) == "not_positive_definite");
  static_assert(ff::to_string(ff::fit_status::negative_density) == "negative_density");
}

void check_figure(const ff::figure& drawn, const std::string& title, place at = place::current()) {
  check(has(drawn.svg(), "</svg>") && has(drawn.svg(), title), "the drawing lacks its title", at);
  check(drawn.csv().starts_with("series,x,x_low,x_high,y,y_low,y_high"), "the table has other columns", at);
}

void profiles(const peak& p) {
  const auto rise = [](double mean) { return 200 * std::log1p((mean - 1) * (mean - 1) / 4); };
  const ff::profile_bounds bounds = ff::profile_interval(p.like, p.result, p.mean);
  check(bounds.valid && !bounds.lower_at_limit && !bounds.upper_at_limit);
  check_near(bounds.lower, 0.9, 0.002);
  check_near(bounds.upper, 1.1, 0.002);
  check(bounds.get<0>() == bounds.lower && std::tuple_size_v<ff::profile_bounds> == 2);
  const auto [lower, upper] = ff::profile_interval(p.like, p.result, p.mean, 2);
  check_near(rise(lower) + rise(upper), 4, 0.05);
  check_near(ff::upper_limit(p.like, p.result, p.mean), 1.165, 0.002);
  check_near(ff::upper_limit(p.like, p.result, p.mean, 0.9), 1.128, 0.002);

  const ff::profile_scan scan = ff::scan(p.like, p.result, p.mean);
  check(scan.name == "mean" && scan.points.size() > 10);
  for (const ff::scan_point& point : scan.points) {
    check(point.converged);
    check_near(point.delta_nll, rise(point.value), 0.01);
  }
  check_near(ff::scan(p.like, p.result, p.mean, {0.8, 1.3}).points.at(1).delta_nll, rise(1.3), 0.01);

  const ff::contour_options options{.probability = 0.9, .points = 12};
  const ff::profile_contour region = ff::contour(p.like, p.result, p.mean, p.sigma, options);
  check(region.valid && region.x_name == "mean" && region.y_name == "sigma" && region.probability == 0.9);
  check(region.points.size() >= 12);
  check_near(std::hypot(region.x_best - 1, region.y_best - 2), 0, 0.01);
  for (const ff::contour_point& point : region.points) {
    check(!point.at_limit);
    check_near(p.like.nll(numbers{point.x, point.y}) - p.result.nll(), std::log(10.0), 0.03);
  }

  const ff::ratio_test test = ff::likelihood_ratio_test(ff::fit(p.like, {.fixed = {{p.mean, 0.8}}}), p.result);
  check(test.degrees_of_freedom == 1);
  check_near(test.statistic, 2 * rise(0.8), 0.01);
  check_near(test.significance, std::sqrt(test.statistic), 1e-6);
  check_near(test.p_value, std::erfc(std::sqrt(test.statistic / 2)), 1e-6);

  check_figure(ff::plot(scan, "A scan"), "A scan");
  check_figure(ff::plot(region, "A contour"), "A contour");
  check_figure(ff::plot({region, ff::contour(p.like, p.result, p.mean, p.sigma)}, "Both"), "Both");
}

void projections(const peak& p) {
  const ff::observable core = p.x.within({{-5, 7}});
  const ff::chi_square_options options{.bins = 12, .cuts = {}, .fitted = 2};
  const ff::chi_square_test chi = ff::chi_square(p.model, p.data, p.result, core, options);
  check(chi.statistic < 5 && chi.degrees_of_freedom > 0 && chi.degrees_of_freedom <= 10 && chi.p_value > 0.5);
  const ff::kolmogorov_test gap = ff::kolmogorov_smirnov(p.model, p.data, p.result, p.x, {});
  check(gap.distance > 0 && gap.distance < 0.01 && gap.p_value > 0.9);

  const ff::observable one_sigma = p.x.within({{-1, 3}});
  check_near(p.result.propagate(ff::integral(p.model, {one_sigma})).value, 0.6827, 0.002);
  check_near(ff::integral(p.model, p.result, {one_sigma}).error, 0.0171, 0.001);

  const ff::plot_options look{
      .bins = 20, .cuts = {}, .log_y = true, .pulls = false, .components = false, .title = "Peak"};
  const ff::figure drawn = ff::plot(p.model, p.data, p.result, core, look);
  check_figure(drawn, "Peak");
  drawn.save("peak.svg");
  drawn.save("peak.csv");
  check(text_of("peak.svg") == drawn.svg() && text_of("peak.csv") == drawn.csv());
}

void generation() {
  const ff::observable x{"x", -10, 10};
  const ff::observable width{"width", 0.5, 1.5};
  const ff::parameter mean{"mean", 0};
  const numbers widths = evenly(1000, 0.5, 1.5);
  const ff::generate_options options{
      .events = 1000, .seed = 3, .at = {{mean, 2}}, .conditions = ff::dataset{{width, widths}}};
  const ff::dataset drawn = ff::generate(ff::gaussian(x, mean, width), options);
  check(drawn.size() == 1000 && std::ranges::equal(drawn[width], widths));
  check(std::ranges::equal(drawn[x], ff::generate(ff::gaussian(x, mean, width), options)[x]));
  check_near(std::accumulate(drawn[x].begin(), drawn[x].end(), 0.0) / 1000, 2, 0.2);

  const ff::parameter n_sig{"n_sig", 1000};
  const ff::parameter n_bkg{"n_bkg", 2000};
  const auto model = n_sig * ff::gaussian(x, 0, 1) + n_bkg * ff::uniform(x);
  const ff::dataset data = ff::generate(model);
  const ff::fit_result result = ff::fit(model, data);
  check_near(result[n_sig].value, 1000, 250);
  const ff::sweight_table table = ff::sweights(model, data, result);
  check(table.yields() == std::vector{n_sig, n_bkg});
  check_near(std::accumulate(table[n_sig].begin(), table[n_sig].end(), 0.0), result[n_sig].value, 1);
  check_near(table[n_sig].at(0) + table[n_bkg].at(0), 1, 1e-6);
}

void toys(const peak& p) {
  std::ostringstream bar;
  std::filesystem::remove("toys.txt");
  const ff::toy_options options{.toys = 100,
                                .seed = 5,
                                .events = 100,
                                .at = {{p.mean, 1}, {p.sigma, 2}},
                                .conditions = std::nullopt,
                                .fit_model = p.model,
                                .constraints = {ff::constraint{p.sigma, 2, 0.5}},
                                .fit = {.tolerance = 1e-6},
                                .threads = 1,
                                .runs_on = ff::backend{"cpu"},
                                .checkpoint = "toys.txt",
                                .progress = &bar};
  const ff::toy_results study = ff::toy_study(p.model, options);
  check(study.size() == 100 && study.failed() == 0 && study.parameters() == std::vector{p.mean, p.sigma});
  check(study.truth(p.mean) == 1 && study.pulls(p.mean).size() == 100 && !bar.str().empty());
  const ff::spread pull = study.pull(p.mean);
  check_near(pull.mean, 0, 0.5);
  check_near(pull.width, 1, 0.4);
  check_near(pull.mean_error, pull.width / 10, 0.005);
  check_near(pull.width_error, pull.width / std::sqrt(200.0), 0.005);
  check_near(study.bias(p.mean).width, 0.2, 0.08);
  check_near(study.coverage(p.mean), 0.68, 0.25);
  check(study.coverage(p.mean, 3) > 0.94);

  const ff::toy_record& record = study.toys().at(7);
  const ff::toy again = ff::run_toy(p.model, options, 7);
  check(record.number == 7 && record.events == 100 && record.valid() && record.status == again.result.status());
  check(again.data.size() == 100);
  check_near(again.like.nll(record.values), record.nll, 1e-6);
  check_near(record.errors.at(0), again.result[p.mean].error, 1e-4);

  std::ostringstream printed;
  printed << study;
  study.save_csv("toys.csv");
  check(printed.str() == study.summary() && has(study.summary(), "sigma"));
  check(text_of("toys.csv") == study.to_csv() && std::ranges::count(study.to_csv(), '\n') == 101);
  check_figure(ff::plot(study, p.mean, "The pulls"), "The pulls");
}

void spectra(const peak& p) {
  const auto is = [&](const ff::expression& formula, double wanted, place at = place::current()) {
    check_near(p.result.propagate(formula).value, wanted, 1e-6, at);
  };
  const sky::spectrum steep = sky::power_law(8, 2, sky::at_pivot(1));
  is(steep.amplitude(), 8);
  is(steep(2), 2);
  is(steep.photon_flux(1, 4), 6);
  is(steep.energy_flux(1, 4), 8 * std::log(4.0));
  is(sky::power_law(8, 2.5, sky::in_band(1, 4)).photon_flux(1, 4), 8);
  is(sky::log_parabola(8, 2, 0.5, sky::at_pivot(1))(2), 2 * std::pow(2, -0.5 * std::log(2.0)));
  is(sky::cutoff_power_law(8, 2, 4, sky::at_pivot(1))(2), 2 * std::exp(-0.5));
  const sky::normalisation scale{.pivot = 2, .band = ff::interval{1, 5}};
  is(sky::spectrum{12, [](const ff::expression& log_energy) { return log_energy; }, scale}(3), 3);
}

void instruments() {
  const sky::exposure rising{numbers{1, 100}, numbers{2, 4}};
  check(rising.energies() == numbers{1, 100} && rising.values() == numbers{2, 4});
  check_near(rising(10), 3, 1e-12);

  const sky::psf table = sky::psf::table(numbers{1, 1, 100, 100}, numbers{0, 2, 0, 2}, numbers{800, 0, 800, 0});
  check(table.energies() == numbers{1, 100} && table.angles() == numbers{0, 2} && table.reach() == 2);
  check_near(table(10, 0.5), 600, 1e-9);

  const sky::position centre{.ra = 80, .dec = 20};
  const sky::king_options options{.sigma = 0.2, .gamma = 2, .reach = 3, .pivot = 1, .slope = 0.5, .floor = 0.1};
  const sky::psf king = sky::psf::king(options);
  const auto within = [](double angle) { return 1 - 1 / (1 + angle * angle / (4 * 0.02)); }; // at an energy of 4
  check_near(king.containment(4, centre, sky::region{.centre = centre, .radius = 0.5}), within(0.5) / within(3),
             1e-4);
  check_near(sky::separation(centre, {80, 23}), 3, 1e-9);
}

/// One source of index 2 and an exposure of 10, with 100 photons: the amplitude is 100 / (10 * 0.99).
void components() {
  const ff::observable energy{"energy", 1, 100};
  const numbers energies = evenly(100, 1, 100);
  const ff::dataset photons{{energy, energies}};
  const ff::parameter k{"k", 5, {.min = 0}};
  const sky::spectrum flux = sky::power_law(k, 2, sky::at_pivot(1));
  std::vector<sky::response> responses;
  for (std::size_t i = 0; i < 100; ++i) responses.push_back({.photon = i, .value = 10});
  for (const sky::component& source :
       {sky::make_component("one", flux, responses, sky::exposure{10}, {1, 100}),
        sky::make_component("one", flux, numbers(100, 10.0), sky::exposure{10}, {1, 100})}) {
    const ff::fit_result result = ff::fit(sky::make_likelihood(photons, {source}, ff::backend{"cpu"}));
    check(source.name == "one" && source.responses.size() == 100 && source.band == ff::interval{1, 100});
    check_near(result.propagate(source.spectrum.amplitude()).value, 100 / 9.9, 0.02);
    check_near(result.propagate(source.predicted).error, 10, 0.1);
  }
}

void sources() {
  const ff::observable energy{"energy", 1, 100};
  const sky::region circle{{80, 20}, 3};
  const sky::instrument telescope{.psf = sky::psf::king({.reach = 2}), .exposure = sky::exposure{10}};
  const ff::parameter flux{"flux", 30, {.min = 0}};
  const ff::parameter index{"index", 2};
  const ff::parameter glow{"glow", 100, {.min = 0}};
  const sky::source star = sky::point_source("Star", {80.5, 20}, sky::power_law(flux, index, sky::in_band(1, 100)),
                                             sky::point_source_options{.inside_only = true});
  const std::vector field{star, sky::uniform_background("Glow", sky::power_law(glow, 2.5, sky::in_band(1, 100)))};
  check(star.name == "Star" && star.position->ra == 80.5 && star.inside_only && !field[1].position);

  const sky::observation seen =
      sky::simulate(field, energy, circle, telescope, sky::simulate_options{.seed = 1, .at = {{flux, 50}}});
  check(seen.band() == ff::interval{1, 100});
  check_near(static_cast<double>(seen.photons().size()), 1500, 200);
  const sky::observation again{seen.photons(), circle, telescope};
  check(again.component_of(field[1]).responses.size() == seen.photons().size());

  const ff::likelihood like = sky::make_likelihood(seen, field);
  const ff::fit_result result = ff::fit(like);
  check(result.valid() && sky::test_statistic(like, result, star.spectrum) > 500);
  check_near(result[index].value, 2, 0.3);
  check_near(sky::integral_flux(star.spectrum, result, 1, 100).value, 50, 13);
  const sky::spectrum_plot_options look{.energy_unit = "GeV", .flux_unit = "1/s", .title = "Spectra"};
  check_figure(sky::plot(field, result, {1, 100}, look), "Spectra");
}

} // namespace

int main() {
  const peak p;
  declarations();
  errors(p);
  expressions(p);
  shapes();
  compositions();
  datasets();
  likelihoods(p);
  backends(p);
  fits(p);
  profiles(p);
  projections(p);
  generation();
  toys(p);
  spectra(p);
  instruments();
  components();
  sources();
  return failures == 0 ? 0 : 1;
}
