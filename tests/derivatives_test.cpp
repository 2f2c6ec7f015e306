#include "support/random_model.hpp"

#include <fusefit/backend/cpu/engine.hpp>
#include <fusefit/likelihood/detail/call_at.hpp>

TEST_CASE("the reference models have their gradients", "[backend][reference]") {
  for (const std::string& name : reference::names) {
    const reference::model model{name};
    ff::likelihood like{model.pdf(), model.data()};
    if (name != "mass") like.release(model["m0"]);
    const Eigen::VectorXd gradient = like.gradient(like.start());
    // The root of the sum of the terms' squares is below the sum of their sizes, so this is the stricter test.
    const Eigen::VectorXd size = like.score_outer_product(like.start()).diagonal().cwiseSqrt();
    for (Eigen::Index i = 0; const ff::parameter& p : like.parameters()) {
      INFO(name << ' ' << p.name());
      CHECK_THAT(gradient(i), near(model.expected.at(p.name()).gradient, 1e-9 * size(i)));
      ++i;
    }
  }
}

TEST_CASE("a Gaussian's scores and Hessian have their closed forms", "[backend]") {
  const ff::observable x{"x", -100, 100};
  const ff::likelihood like{ff::gaussian(x, ff::parameter{"mean", 1}, ff::parameter{"sigma", 2}),
                            events(x, {5, -1})};
  // With t = 2 and -1, the scores are (t, t² - 1) / sigma.
  Eigen::MatrixXd outer(2, 2);
  Eigen::MatrixXd hessian(2, 2);
  outer << 5, 6, 6, 9;
  hessian << 2, 2, 2, 13;
  CHECK(like.score_outer_product(like.start()).isApprox(outer / 4, 1e-13));
  CHECK(like.hessian(like.start()).isApprox(hessian / 4, 1e-13));
}

TEST_CASE("a polynomial of any degree has the closed forms of its derivatives, with weights or without") {
  const ff::observable x{"x", 0, 1};
  random_stream random{1, 0};
  numbers values(301);
  numbers weights(values.size());
  for (double& value : values) value = random.uniform();
  for (double& weight : weights) weight = std::floor(4 * random.uniform()) - 1;
  std::vector<ff::expression> coefficients;
  for (Eigen::Index degree = 1; degree <= 9; ++degree) {
    coefficients.push_back(ff::parameter{"a" + std::to_string(degree), 1});
    const ff::pdf model = ff::polynomial(x, coefficients);
    const Eigen::ArrayXd powers = Eigen::ArrayXd::LinSpaced(degree, 1, static_cast<double>(degree));
    const Eigen::VectorXd means = 1 / (powers + 1) / (1 + (1 / (powers + 1)).sum());
    for (const bool weighted : {false, true}) {
      INFO("degree " << degree << (weighted ? ", weighted" : ""));
      Eigen::VectorXd gradient = Eigen::VectorXd::Zero(degree);
      Eigen::MatrixXd outer = Eigen::MatrixXd::Zero(degree, degree);
      Eigen::MatrixXd hessian = outer;
      for (std::size_t i = 0; i < values.size(); ++i) {
        const double weight = weighted ? weights[i] : 1;
        const Eigen::VectorXd terms = powers.unaryExpr([&](double power) { return std::pow(values[i], power); });
        const Eigen::VectorXd shares = terms / (1 + terms.sum());
        gradient -= weight * (shares - means);
        outer += weight * (shares - means) * (shares - means).transpose();
        hessian += weight * (shares * shares.transpose() - means * means.transpose());
      }
      const ff::likelihood like{model, weighted ? events(x, values).with_weights(weights) : events(x, values)};
      CHECK(like.gradient(like.start()).isApprox(gradient, 1e-11));
      CHECK(like.score_outer_product(like.start()).isApprox(outer, 1e-11));
      CHECK(like.hessian(like.start()).isApprox(hessian, 1e-11));
    }
  }
}

TEST_CASE("random trees have the gradient and Hessian of their differences") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const ff::any_model model = random_model{seed}.make();
    INFO("seed " << seed << ": " << model);
    ff::dataset data = ff::generate(model, {.events = 21, .seed = seed});
    if (seed % 3 == 0) data = data.with_weights(data[data.observables().front()]);
    const ff::likelihood like{model, data};
    check_derivatives(like, like.start());
    check_agreement(like, {model, data, ff::backend{"reference"}});
  }
}

TEST_CASE("random trees agree with the reference backend", "[backend]") {
  for (std::uint64_t seed = 100; seed < 103; ++seed) {
    const ff::any_model model = random_model{seed}.make();
    INFO("seed " << seed << ": " << model);
    const ff::dataset data = ff::generate(model, {.events = 1500, .seed = seed});
    check_agreement({model, data}, {model, data, ff::backend{"reference"}});
  }
}

TEST_CASE("a leaf whose parameters are all fixed adds no work for derivatives") {
  const reference::model mass{"mass"};
  const auto instructions = [](const ff::likelihood& like) {
    auto& calls = like.state().calls();
    const auto& plan = calls.call_for(ff::detail::pass_kind::hessian, like.settings().free).plan;
    return ff::detail::program_of(plan.passes.front()->samples.front()).instructions.size();
  };
  ff::likelihood like{mass.pdf(), mass.data()};
  const std::size_t all_free = instructions(like);
  like.fix(mass["mean"]).fix(mass["sigma"]);
  const ff::likelihood constants{
      ff::mix(mass["fsig"], ff::gaussian(mass.m, 5.28, 0.06), ff::exponential(mass.m, mass["slope"])), mass.data()};
  CHECK(instructions(like) == instructions(constants));
  CHECK(instructions(like) < all_free);
}
