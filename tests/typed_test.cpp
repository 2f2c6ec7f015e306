// Typed trees, users' structs, plain evaluation as the oracle of every backend, and printing.
#include "support/checks.hpp"
#include "support/typed_models.hpp"

#include <fusefit/model/detail/digest.hpp>

#include <sstream>

namespace analysis {

struct slope_up {
  ff::observable t;
  ff::expression rise;

  static constexpr auto name = "slope_up";
  [[nodiscard]] auto fields() const { return std::tie(t, rise); }
  static auto density(auto t, auto rise) { return 1 + rise * abs(t); }
  static auto antiderivative(auto t, auto rise) { return t + rise * select(t < 0, -0.5, 0.5) * square(t); }
};

struct saddle {
  ff::observable x, y;
  std::vector<ff::parameter> terms;
  double floor = 2;

  [[nodiscard]] auto fields() const { return std::tuple{x, y, terms, floor}; }
  static auto density(auto x, auto y, const auto& terms, auto floor) {
    return floor + terms[0] * x * y + terms[1] * x;
  }
};

struct false_integral {
  ff::observable t;

  [[nodiscard]] auto fields() const { return std::tie(t); }
  static auto density(auto t) { return t * t; }
  static auto antiderivative(auto t) { return t * t / 2; }
};

/// Not a shape, for all its `density`.
struct material {
  double density = 1;
};

template <std::floating_point Scale>
material operator*(Scale scale, material m) {
  return {scale * m.density};
}

/// Nor are these.
struct gas {
  [[nodiscard]] double density() const { return rho; }
  operator double() const { return rho; } // NOLINT(google-explicit-constructor)
  double rho = 1;
};

struct water {
  static constexpr double density = 1;
};

struct only_declared;

struct settings {
  ff::parameter first, second;
  [[nodiscard]] auto fields() const { return std::tie(first, second); }
};

template <class T>
concept printed_as_model = requires(std::ostream& out, const T& value) { ff::operator<<(out, value); };

} // namespace analysis

static_assert(ff::shape_struct<ff::shapes::gaussian> && ff::shape_struct<ff::shapes::histogram>);
static_assert(ff::shape_struct<analysis::slope_up> && ff::shape_struct<analysis::saddle>);
static_assert(!ff::shape_struct<analysis::material> && !ff::shape_struct<ff::pdf> && !ff::shape_struct<double>);
static_assert(!std::convertible_to<analysis::material, ff::any_model>);
static_assert(!std::convertible_to<analysis::gas, ff::any_model>);
static_assert(!std::convertible_to<analysis::water, ff::any_model>);
static_assert(!ff::detail::composable<analysis::only_declared>);
static_assert(analysis::printed_as_model<analysis::slope_up> && !analysis::printed_as_model<analysis::settings>);

namespace {

/// The backend's value against plain evaluation, and its gradient against differences of that.
template <ff::detail::composable Model>
void check_against_plain(const Model& model, const ff::dataset& data) {
  INFO(ff::any_model{model});
  const ff::likelihood like{model, data};
  REQUIRE(std::isfinite(like.nll()));
  CHECK_THAT(like.nll(), close_to(ff::plain_nll(model, data)));
  const Eigen::VectorXd gradient = like.gradient(like.start());
  const Eigen::VectorXd information = like.score_outer_product(like.start()).diagonal().cwiseAbs();
  for (Eigen::Index i = 0; const ff::parameter& p : like.parameters()) {
    const double error = std::min(1 / std::sqrt(information(i)), std::abs(p.value()));
    const auto at = [&](double steps) {
      return ff::plain_nll(model, data, {{p, p.value() + 1e-4 * steps * error}});
    };
    CHECK_THAT(gradient(i++) * error, close_to((8 * (at(1) - at(-1)) - (at(2) - at(-2))) / 12e-4, 1e-6));
  }
}

/// Each struct that has a closed form, over two windows.
auto typed_shapes() {
  using namespace ff::shapes;
  const ff::observable x = ff::observable{"x", 0.5, 4}.within({{0.5, 1.7}, {1.9, 4}});
  const ff::parameter a{"a", 2.1};
  const ff::parameter b{"b", 0.6};
  const ff::parameter c{"c", 1.3};
  return std::tuple{uniform{x},
                    gaussian{.x = x, .mean = a, .sigma = b},
                    bifurcated_gaussian{x, a, b, c},
                    exponential{x, -b},
                    power_law{x, c},
                    polynomial{x, b, c},
                    chebyshev{x, b / 2, 0.1},
                    bernstein{x, std::vector<ff::expression>{1.0, a, b}},
                    argus{x, a + 2, -c},
                    crystal_ball{x, a, b, c, 3.0},
                    double_crystal_ball{x, a, b, c, 3.0, 0.8, a},
                    bifurcated_crystal_ball{x, a, b, c, 1.1, 3.0, 0.8, a},
                    log_normal{x, a, c},
                    novosibirsk{x, a, c, b / 2},
                    breit_wigner{x, a, b},
                    johnson_su{x, a, b, 0.3, c},
                    decay{x, c, 0.1, b},
                    histogram{x, {1, 5, 2}},
                    analysis::slope_up{x, b}};
}

ff::dataset events_for_typed_shapes() {
  return ff::generate(std::get<0>(typed_shapes()), {.events = 300, .seed = 1});
}

} // namespace

TEST_CASE("plain evaluation gives closed forms") {
  const ff::observable x{"x", -60, 60};
  const ff::parameter n{"n", 3};
  const ff::dataset data = events(x, {0.5, -50});
  const ff::shapes::gaussian narrow{x, 0.0, 1.0};
  const double logarithms = -0.125 - 1250 - std::log(2 * pi);
  CHECK_THAT(ff::plain_nll(narrow, data), close_to(-logarithms));
  CHECK_THAT(ff::plain_nll(n * narrow + 2 * narrow, data), close_to(5 - 2 * std::log(5) - logarithms));
  CHECK_THAT(ff::plain_nll(n * narrow, data, {{n, 7}}), close_to(7 - 2 * std::log(7) - logarithms));
  CHECK_THAT(ff::plain_nll(narrow, data.with_weights(numbers{2, 0})), close_to(0.25 + std::log(2 * pi)));
  CHECK_THAT(ff::plain_nll(ff::mix(0.2, narrow, 0.3, narrow, ff::shapes::uniform{x}), events(x, {0})),
             close_to(-std::log(0.5 / std::sqrt(2 * pi) + 0.5 / 120)));
}

TEST_CASE("the likelihood agrees with plain evaluation for each typed shape") {
  const ff::dataset data = events_for_typed_shapes();
  std::apply([&](const auto&... shapes) { (check_against_plain(shapes, data), ...); }, typed_shapes());
}

// In one model, so that a device compiles few kernels.
TEST_CASE("the backend agrees with plain evaluation for a sum of all typed shapes", "[backend]") {
  const auto all = std::apply([](const auto&... shapes) { return (... + (20 * shapes)); }, typed_shapes());
  check_against_plain(all, events_for_typed_shapes());
}

TEST_CASE("the backend agrees with plain evaluation for the reference models", "[backend]") {
  const reference::model mass{"mass"};
  CHECK_THAT(ff::plain_nll(typed_mass(mass), mass.data()), close_to(mass.expected.at("nll").nominal));
  check_against_plain(typed_mass(mass), mass.data());
  const reference::model eta{"etaprime21"};
  CHECK_THAT(ff::plain_nll(typed_etaprime21(eta), eta.data()), close_to(eta.expected.at("nll").nominal));
  check_against_plain(typed_etaprime21(eta), ff::generate(eta.pdf(), {.events = 200, .seed = 1}));
  CHECK(ff::any_model{typed_etaprime21(eta)}.describe() == eta.pdf().describe());
}

TEST_CASE("the backend agrees with plain evaluation on conditions, weights and far tails", "[backend]") {
  using namespace ff::shapes;
  const ff::observable t{"t", -40, 40};
  const ff::observable error{"error", 0.1, 0.5};
  const ff::parameter tau{"tau", 1.5};
  const ff::parameter scale{"scale", 1.1};
  const ff::parameter n{"n", 30};
  const auto model = n * (ff::mix(scale * error, decay{t, tau, 0.0, scale * error}, gaussian{t, 0.0, scale}) *
                          polynomial{error, tau}) +
                     4.0 * (chebyshev{t, error * scale} * exponential{error, -tau});
  const ff::dataset data{{t, numbers{0.3, -0.2, 7, -39, 2}}, {error, numbers{0.1, 0.2, 0.3, 0.4, 0.5}}};
  check_against_plain(model, data);
  check_against_plain(model, data.with_weights(numbers{1, -0.5, 0, 2, 3}));
  check_against_plain(ff::mix(scale / 2, gaussian{t, 0.0, 0.4 * tau}, gaussian{t, 1.0, 0.5}), data);
}

TEST_CASE("plain evaluation is infinite where the likelihood is, and refuses what takes quadrature") {
  using namespace ff::shapes;
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  const ff::parameter p{"p", -1.5};
  const ff::dataset data{{x, numbers{0.9}}, {y, numbers{0.9}}};
  const auto check_impossible = [&](const auto& model) {
    CHECK(ff::plain_nll(model, data) == infinity);
    CHECK(ff::likelihood(model, data).nll() == infinity);
  };
  check_impossible(gaussian{x, 0.0, p});
  check_impossible(gaussian{x, 0.0, p * y});
  check_impossible(polynomial{x, p} * polynomial{y, p});
  check_impossible(p * uniform{x});
  check_impossible(argus{x, 0.8, p});
  CHECK_REFUSED(usage_error, ff::plain_nll(uniform{x} * exponential{x, p}, data), "share observable 'x'");
  CHECK_REFUSED(usage_error, ff::plain_nll(argus{x, 2.0, p, 0.7}, data), "p = 0.5");
  CHECK_REFUSED(data_error, ff::plain_nll(uniform{x.within({{0, 0.95}})}, data), "range");
}

TEST_CASE("users' structs compose, fit and are checked") {
  const ff::observable x{"x", -1, 1};
  const ff::observable y{"y", -1, 1};
  const ff::parameter a{"a", 0.8};
  const ff::parameter b{"b", 0.3};
  const ff::dataset one{{x, numbers{0.5}}, {y, numbers{-0.25}}};
  CHECK_THAT(ff::likelihood(analysis::saddle{x, y, {a, b}}, one).nll(),
             close_to(-std::log((2 - 0.1 + 0.15) / 8), 1e-10));

  const auto both = 5000 * (analysis::slope_up{x, a} * analysis::slope_up{y, b});
  CHECK_THAT(ff::likelihood(both, one).nll(), close_to(5000 - std::log(5000 * 1.4 / 2.8 * 1.075 / 2.3)));
  CHECK(ff::any_model{2 * analysis::slope_up{x, a} + analysis::slope_up{x, b} * 3.5}.describe() ==
        "2 * slope_up(x, a) + 3.5 * slope_up(x, b)");
  const ff::fit_result result = ff::fit(both, ff::generate(both, {.seed = 2}));
  CHECK(result.valid());
  CHECK_THAT(result[a].value, near(0.8, 4 * result[a].error));

  CHECK_REFUSED(model_error, ff::pdf{analysis::false_integral{x}}, "antiderivative is not that of the formula");
  CHECK_REFUSED(model_error, (ff::pdf{ff::shapes::histogram{x, {1, -1}}}), "bin 1 holds -1");
  CHECK((2.0 * analysis::material{}).density == 2);
}

TEST_CASE("a model prints as it was declared") {
  const ff::observable m{"m", 5, 7};
  const ff::observable t{"t", 0, 9};
  const ff::parameter n{"n", 1};
  const ff::parameter s{"s", 0.5};
  const auto text = [](const auto& model) { return (std::ostringstream{} << model).str(); };
  const auto own = ff::shape(t, [](auto v, auto k) { return select(v < 1, k, 1 / (v - (k - 2))); }, s);
  CHECK(text((n + 1) * (ff::mix(s, ff::gaussian(m, 5.28, 2 * s), ff::histogram(m, {1, 2})) * own)) ==
        "(n + 1) * (mix(s, gaussian(m, 5.28, 2 * s), histogram(m, {5, 6, 7}, {1, 2})) * "
        "shape(t, select(t < 1, s, 1 / (t - (s - 2)))))");
  CHECK(text((n * ff::uniform(m) + ff::named("Tail", s * ff::exponential(m, n))) * ff::shapes::uniform{m}) ==
        "(n * uniform(m) + named(\"Tail\", s * exponential(m, n))) * uniform(m)");

  ff::expression doubling = s;
  for (int i = 0; i < 100; ++i) doubling = doubling + doubling;
  const std::string cut = text(ff::exponential(m, doubling));
  CHECK(cut.ends_with("..."));
  CHECK(cut.size() < 1'100'000);
}

TEST_CASE("digests tell declarations apart, but not labels or handles") {
  const auto digest_of = [](const ff::any_model& model, unsigned ignored = 0) {
    ff::detail::digest all{ignored};
    all.add_model(*model.declared());
    return all.text();
  };
  const ff::observable x{"x", 1, 2};
  const ff::parameter p{"p", 1};
  const std::vector<ff::any_model> models{ff::gaussian(x, p, 1.0),
                                          ff::gaussian(x, 1.0, p),
                                          ff::breit_wigner(x, p, 1.0),
                                          ff::gaussian(x, p, 1 + 1e-15),
                                          ff::gaussian(x, ff::parameter{"q", 1}, 1.0),
                                          p * ff::gaussian(x, p, 1.0),
                                          ff::histogram(x, {1, 2}),
                                          ff::histogram(x, {2, 1}),
                                          ff::chebyshev(x, 0.1),
                                          ff::chebyshev(ff::observable{"x", 0, 2}.within({{1, 2}}), 0.1),
                                          ff::shape(x, [](auto t) { return sin(t); }),
                                          ff::shape(x, [](auto t) { return atan(t); })};
  for (const ff::any_model& a : models)
    for (const ff::any_model& b : models) CHECK((digest_of(a) == digest_of(b)) == (&a == &b));
  CHECK(digest_of(ff::named("peak", ff::shapes::gaussian{x, ff::parameter{"p", 1}, 1.0})) == digest_of(models[0]));
  CHECK(digest_of(models[3], 16) == digest_of(models[0], 16));
}

TEST_CASE("a model that doubles at each step is refused at the limit of parts") {
  ff::pdf model = ff::uniform(ff::observable{"x", 0, 1});
  const auto keep_doubling = [&] {
    for (int i = 0; i < 100; ++i) model = ff::mix(0.5, model, model);
  };
  CHECK_REFUSED(model_error, keep_doubling(), "at most 2000000");
}
