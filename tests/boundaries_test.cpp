// Derivatives where a parameter moves a boundary, and where their parts overflow or cancel.
#include "support/brute_force.hpp"

namespace {

/// The NLL, its gradient and the lower triangle of its Hessian, from differences in 120-digit arithmetic.
struct precise_values {
  double nll = 0;
  numbers gradient;
  numbers hessian;
};

void check_precise(const ff::likelihood& like, const precise_values& expected) {
  const numbers x = like.start();
  CHECK_THAT(like.nll(), close_to(expected.nll, 1e-11));
  for (std::size_t i = 0, next = 0; i < x.size(); ++i) {
    CHECK_THAT(like.gradient(x).data()[i], close_to(expected.gradient[i], 1e-9));
    for (std::size_t j = 0; j <= i; ++j)
      CHECK_THAT(like.hessian(x).data()[i * x.size() + j], close_to(expected.hessian[next++], 1e-7));
  }
}

} // namespace

TEST_CASE("the derivatives of an integral have their boundary terms", "[backend]") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter a{"a", 0.3};
  const ff::likelihood root{ff::shape(x, [&](auto t) { return sqrt(max(t - a, 0.0)); }), events(x, {0.5, 0.9})};
  CHECK_THAT(root.gradient(root.start())(0), close_to(0.5 / 0.2 + 0.5 / 0.6 - 3 / 0.7, 1e-9));
  CHECK_THAT(root.hessian(root.start())(0, 0), close_to(0.5 / 0.04 + 0.5 / 0.36 - 3 / 0.49, 1e-8));

  const ff::likelihood ramp{ff::shape(x, [&](auto t) { return 1 + 10 * max(t - a, 0.0); }), events(x, {0.1})};
  CHECK_THAT(ramp.hessian(ramp.start())(0, 0), close_to(10 / 3.45 - std::pow(7 / 3.45, 2), 1e-9));

  const ff::likelihood step{ff::shape(x, [&](auto t) { return select(t < a, 2.0, 1.0); }), events(x, {0.1})};
  CHECK_THAT(step.gradient(numbers{0.5})(0), close_to(2.0 / 3, 1e-9));
  CHECK_THAT(step.hessian(numbers{0.5})(0, 0), close_to(-4.0 / 9, 1e-9));
}

TEST_CASE("boundaries may be many, curved in their parameters, and among others that stay") {
  const ff::observable whole{"x", 0, 4};
  const ff::observable y{"y", 0, 1};
  const ff::parameter a{"a", 1.3};
  const ff::parameter b{"b", 0.45};
  for (const ff::observable& x : {whole, whole.within({{0, 0.9}, {1.2, 3.7}})}) {
    const ff::pdf box = ff::shape(x, [&](auto t) { return select(abs(t - a) < b, 3 + t, 1.0); });
    const std::vector<ff::pdf> models{
        box,
        box * ff::histogram(x, {1, 3, 2, 5, 1, 2, 7}),
        box * ff::crystal_ball(x, 2 * a, b, 1.1, 3),
        ff::shape(x, [&](auto t) { return b + abs(sin(3 * a * t + b)); }),
        ff::shape(x, [&](auto t) { return select(t * t > a * a * a && t < 4 - b * b, exp(b * t), 0.5); }),
        ff::shape(x, [&](auto t) { return 0.1 + pow(max(b * b * 4 - square(t - 2 * a), 0.0), 0.7); }),
        ff::shape({x, y}, [&](auto t, auto u) { return 1 + select(t < a, u, 0.0) + t * max(u - b, 0.0); })};
    for (std::size_t i = 0; i < models.size(); ++i) {
      INFO("model " << i << " in " << x.windows().size() << " windows");
      const ff::likelihood like{models[i], ff::dataset{{x, numbers{0.2, 1.5, 2.9}}, {y, numbers{0.1, 0.7, 0.9}}}};
      check_derivatives(like, like.start(), 1e-5);
    }
  }
}

TEST_CASE("a boundary moves at any scale") {
  for (const double scale : {1e-12, 1e12}) {
    const ff::observable x{"x", -scale, scale};
    const ff::parameter a{"a", 0};
    const ff::likelihood like{ff::shape(x, [&](auto t) { return select(t < a, 2.0, 1.0); }),
                              events(x, {scale / 2})};
    CHECK_THAT(like.gradient(like.start())(0) * scale, close_to(1.0 / 3, 1e-9));
  }
}

TEST_CASE("a term that is absent still has its share in an integral's derivative") {
  const ff::observable x{"x", 0, 1000};
  const ff::parameter height{"height", 0};
  const ff::likelihood like{ff::shape(x, [&](auto t) { return 1 + height * exp(-square(t - 333.3)); }),
                            events(x, {1})};
  CHECK_THAT(like.gradient(like.start())(0) * 1000, close_to(std::sqrt(pi), 1e-9));
}

TEST_CASE("an Argus shape in a product is that shape alone", "[backend]") {
  const ff::observable m{"m", 5.2, 5.3};
  const ff::pdf alone = ff::argus(m, ff::parameter{"m0", 5.291}, ff::parameter{"c", -20});
  const ff::dataset data = ff::generate(alone, {.events = 1000, .seed = 1});
  check_agreement({alone * ff::uniform(m), data}, {alone, data}, 1e-7);
}

TEST_CASE("a junction on the edge of the range has the derivatives of its neighbourhood", "[backend]") {
  const ff::observable x{"x", 5, 7};
  const ff::parameter mean{"mean", 5.5};
  const ff::pdf model = ff::double_crystal_ball(x, mean, ff::parameter{"sigma", 0.25}, ff::parameter{"left", 2}, 3,
                                                ff::parameter{"right", 1.5}, 4);
  for (const double shift : {0.0, 1e-15, -1e-15, 1e-12})
    check_precise(ff::likelihood{model, events(x, {5.2, 5.9, 6.8})}.set(mean, 5.5 + shift),
                  {5.254519683679028,
                   {-2.890027730497, -17.52721696417, 0, 2.271645422011},
                   {0.7889114120191, -19.16061796285, 123.7808654647, 0, 0, 0, -6.765668419703, -14.67791371189, 0,
                    -0.7942127538365}});

  const ff::parameter width{"width", 0.5};
  const ff::parameter alpha{"alpha", 1};
  for (const ff::pdf& other :
       {ff::bifurcated_gaussian(x, mean, width, alpha), ff::crystal_ball(x, mean, width, alpha, 3),
        ff::crystal_ball(x, mean, width, -alpha, 3)})
    for (const double at : {4.5, 5.0, 5.5, 6.5, 7.0, 7.5})
      for (const double shift : {0.0, 1e-15, -1e-15}) {
        const ff::likelihood like{other, events(x, {5.2, 5.9, 6.8})};
        const Eigen::MatrixXd on_edge = like.hessian(numbers{at + shift, 0.5, 1});
        INFO(other << " at " << at << " + " << shift);
        CHECK((on_edge.isApprox(like.hessian(numbers{at + 1e-7, 0.5, 1}), 1e-5) ||
               on_edge.isApprox(like.hessian(numbers{at - 1e-7, 0.5, 1}), 1e-5)));
      }
}

TEST_CASE("a decay keeps its derivatives where the lifetime or the resolution is tiny", "[backend]") {
  const ff::observable t{"t", -1, 6};
  const ff::parameter tau{"tau", 1};
  const ff::parameter sigma{"sigma", 1};
  const ff::pdf model = ff::decay(t, tau, ff::parameter{"bias", 0.1}, sigma);
  ff::likelihood like{model, events(t, {-0.5, 0.3, 2})};
  check_precise(like.set(tau, 0.02), {4.309587064784447,
                                      {-0.7396581543383, -0.7034660364388, -1.773121108357},
                                      {0.2887261116717, 2.061368831099, 1.994299295342, 3.494061675453,
                                       3.266496660898, 9.228811234421}});
  check_precise(like.set(tau, 1e-6),
                {4.324426605493458,
                 {-0.743860980842, -0.7438591390904, -1.841749670776},
                 {0.1359189226711, 1.977669209413, 1.977665840986, 3.368434522932, 3.368423224701, 9.45646203196}});
  check_precise(like.set(tau, 1e-9), {4.324427348610646,
                                      {-0.7438611166215, -0.7438611147798, -1.841753035839},
                                      {0.1359119250056, 1.977664961461, 1.977664958092, 3.368428158576,
                                       3.368428147278, 9.456472937726}});
  check_precise(
      ff::likelihood{model, events(t, {0.3, 2})}.set(sigma, 1e-9),
      {2.094513592070779,
       {-0.1324142458995, -2.005493939983, -2.005493939983e-9},
       {2.073059099324, 1.972990653123, -0.005509031671226, 3.978484593106e-9, -5.5e-12, -2.005493939983}});
}

TEST_CASE("an exponential that overflows inside a formula leaves its derivatives finite", "[backend]") {
  const ff::observable x{"x", 0, 10};
  const ff::parameter a{"a", 2};
  const auto check = [&](const auto& edge, double height) {
    const ff::likelihood like{ff::shape(x, [&](auto t) { return 1 + edge(200 * (t - a)); }), events(x, {0.1, 9.9})};
    const double norm =
        10 + brute::integral([&](double t) { return edge(std::min(200 * (t - 2), 700.0)); }, {0, 1.8, 2, 2.2, 10});
    CHECK_THAT(like.gradient(like.start())(0), close_to(2 * height / norm, 1e-9));
    CHECK_THAT(like.hessian(like.start())(0, 0), close_to(-2 * height / (norm * norm), 1e-7));
  };
  using std::cosh, std::exp, std::pow, std::sqrt;
  check([](auto u) { return 1 / (1 + exp(u)); }, 1);
  check([](auto u) { return pow(1 + exp(u), -1.7); }, 1);
  check([](auto u) { return 1 / sqrt(1 + exp(u)); }, 1);
  check([](auto u) { return exp(-exp(u)); }, 1);
  check([](auto u) { return 1 / cosh(u); }, 0);
}
