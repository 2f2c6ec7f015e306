// One table of cases, on everything that evaluates an operation.
#include "support/continuations.hpp"
#include "support/devices.hpp"

#include <fusefit/fit/detail/resident.hpp>
#include <fusefit/model/detail/event_function.hpp>

namespace {

using ff::detail::op;

struct operation_case {
  op code;
  std::array<double, 3> operands;
  double value;
  std::array<double, 3> slopes;
};

// Values and slopes from 40-digit arithmetic. Look-ups read the table {0, 1, 2.5, 4}. A series is
// 0.75 + t / 2 on [0, 1], and 1.75 + t + t² + t^15 on [1, 3].
const std::vector<operation_case> operation_cases{
    {op::add, {1.5, -0.25}, 1.25, {1.0, 1.0}},
    {op::subtract, {1.5, -0.25}, 1.75, {1.0, -1.0}},
    {op::multiply, {1.5, -0.25}, -0.375, {-0.25, 1.5}},
    {op::divide, {1.5, -0.7}, -2.142857142857143, {-1.4285714285714286, -3.0612244897959187}},
    {op::min, {1.0, 2.0}, 1.0, {1.0, 0.0}},
    {op::min, {2.0, -1.0}, -1.0, {0.0, 1.0}},
    {op::max, {1.0, 2.0}, 2.0, {0.0, 1.0}},
    {op::max, {2.0, -1.0}, 2.0, {1.0, 0.0}},
    {op::voigt, {0.8, 0.3}, 0.46947960662474275, {-0.5098509365891697, -0.20318091242621691}},
    {op::voigt, {-9.0, 0.01}, 7.098444804004905e-05, {1.607987152497451e-05, 0.007098426469765886}},
    {op::voigt, {1.0, 8.0}, 0.06894724478210476, {-0.0020459055037122453, -0.008242177574274161}},
    {op::abs, {-0.7}, 0.7, {-1.0}},
    {op::abs, {0.4}, 0.4, {1.0}},
    {op::sqrt, {0.3}, 0.5477225575051661, {0.9128709291752769}},
    {op::exp, {-2.3}, 0.10025884372280375, {0.10025884372280375}},
    {op::exp, {1.1}, 3.0041660239464334, {3.0041660239464334}},
    {op::expm1, {1e-09}, 1.0000000005000001e-09, {1.000000001}},
    {op::expm1, {-1.3}, -0.7274682069659875, {0.2725317930340126}},
    {op::log, {0.2}, -1.6094379124341003, {5.0}},
    {op::log, {40.0}, 3.6888794541139363, {0.025}},
    {op::log1p, {1e-09}, 9.999999995e-10, {0.999999999}},
    {op::log1p, {-0.6}, -0.916290731874155, {2.5}},
    {op::sin, {0.4}, 0.3894183423086505, {0.9210609940028851}},
    {op::sin, {-20.0}, -0.9129452507276277, {0.40808206181339196}},
    {op::cos, {0.4}, 0.9210609940028851, {-0.3894183423086505}},
    {op::cos, {-20.0}, 0.40808206181339196, {0.9129452507276277}},
    {op::atan, {-0.3}, -0.2914567944778671, {0.9174311926605505}},
    {op::atan, {30.0}, 1.5374753309166493, {0.0011098779134295228}},
    {op::tanh, {-0.3}, -0.2913126124515909, {0.9151369618266292}},
    {op::tanh, {2.5}, 0.9866142981514303, {0.02659222668316062}},
    {op::asinh, {-0.01}, -0.009999833340832888, {0.9999500037496876}},
    {op::asinh, {50.0}, 4.605270170991424, {0.01999600119960014}},
    {op::erf, {-0.3}, -0.3286267594591274, {1.031260909618963}},
    {op::erf, {2.1}, 0.997020533343667, {0.013715649999806834}},
    {op::erfc, {-0.3}, 1.3286267594591274, {-1.031260909618963}},
    {op::erfc, {3.5}, 7.430983723414128e-07, {-5.399426777384783e-06}},
    {op::erfc, {20.0}, 5.395865611607901e-176, {-2.1610374743867984e-174}},
    {op::erfcx, {0.2}, 0.8090195199015807, {-0.8047713591348803}},
    {op::erfcx, {12.0}, 0.04685422101489376, {-0.003877862738062271}},
    {op::dawson, {0.3}, 0.28263166502131193, {0.8304210009872128}},
    {op::dawson, {4.2}, 0.12276081600652292, {-0.031190854454792548}},
    {op::erfcx_real, {0.0, 1.7}, 0.05557621261148308, {0.30094073972714686, -0.18895912287904246}},
    {op::erfcx_imag, {0.0, 1.7}, -0.4203882078890175, {0.18895912287904246, 0.30094073972714686}},
    {op::erfcx_real, {0.6, -0.4}, 0.5222462879809148, {-0.36737985858169153, 0.21634138597964683}},
    {op::erfcx_imag, {0.6, -0.4}, 0.16787970367090418, {-0.21634138597964683, -0.36737985858169153}},
    {op::erfcx_real, {25.0, 40.0}, 0.006341882437139736, {0.00011100873896390399, -0.00022806123524781537}},
    {op::erfcx_imag, {25.0, 40.0}, -0.01014245067471862, {0.00022806123524781537, 0.00011100873896390399}},
    {op::log_bessel, {-2.3, 1.7}, 1.092196180341006, {-0.9853101661409838, -0.8037780874875006}},
    {op::log_bessel, {0.4, 0.6}, 0.4336962841321133, {0.42385144984490875, -0.7774954426511685}},
    {op::log_bessel, {7.0, 40.0}, -1.0181337816878029, {0.17204909082381215, -0.027263191298915454}},
    {op::log_bessel_slope, {-2.3, 1.7}, -0.9853101661409838, {0.35234112783716404, 0.41255703694907003}},
    {op::log_bessel_slope, {0.4, 0.6}, 0.42385144984490875, {1.0316484061005464, -0.5009012884873858}},
    {op::log_bessel_slope, {7.0, 40.0}, 0.17204909082381215, {0.024346949642787687, -0.004210243491434153}},
    {op::log_bessel_curvature, {-2.3, 1.7}, 0.35234112783716404, {}},
    {op::log_bessel_curvature, {0.4, 0.6}, 1.0316484061005464, {}},
    {op::log_bessel_curvature, {7.0, 40.0}, 0.024346949642787687, {}},
    {op::less, {1, 2}, 1, {}},
    {op::less, {2, 2}, 0, {}},
    {op::less_equal, {2, 2}, 1, {}},
    {op::less_equal, {3, 2}, 0, {}},
    {op::equal, {2, 2}, 1, {}},
    {op::equal, {1, 2}, 0, {}},
    {op::select, {1, 0.5, 3}, 0.5, {0, 1, 0}},
    {op::select, {0, 0.5, 3}, 3, {0, 0, 1}},
    {op::frozen, {0.7}, 0.7, {}},
    {op::shift, {0.7}, 0.7, {}},
    {op::sealed, {0.7}, 0.7, {1}},
    {op::unit, {0.7}, 1, {1}},
    {op::bin, {2.5}, 2, {}},
    {op::bin, {-3}, 0, {}},
    {op::entry, {2}, 2.5, {}},
    {op::entry, {7}, 4, {}},
    {op::series, {0.25}, 0.5, {1}},
    {op::series, {2.5}, 2.5 + 1.0 / 32768, {2 + 15.0 / 16384}},
    {op::series_slope, {2.5}, 2 + 15.0 / 16384, {2 + 210.0 / 8192}},
    {op::series_curvature, {2.5}, 2 + 210.0 / 8192, {}},
};

ff::expression applied(op code, std::vector<ff::expression> operands) {
  operands.resize(ff::detail::arity(code));
  ff::detail::attachment attached;
  if (ff::detail::is_lookup(code)) attached.table = std::make_shared<const numbers>(numbers{0, 1, 2.5, 4});
  if (code == op::series || code == op::series_slope || code == op::series_curvature) {
    using ff::detail::piecewise;
    std::vector<piecewise::polynomial> pieces{{0.75, 0.5}, {1.75, 1, 1}};
    pieces.back().back() = 1;
    numbers table(piecewise::length(2));
    piecewise::write(numbers{0, 1, 3}, pieces, table);
    attached.table = std::make_shared<const numbers>(table);
  }
  return ff::detail::record(code, operands, attached);
}

/// Operations on three parameters that are 0, each added to a column that holds an operand.
struct per_event_operands {
  std::vector<ff::observable> columns{{"a", -99, 99}, {"b", -99, 99}, {"c", -99, 99}};
  std::vector<ff::parameter> parameters{{"p", 0}, {"q", 0}, {"r", 0}};
  ff::observable x{"x", 0, 1};
  ff::observable operation{"operation", 0, ff::detail::op_count};

  [[nodiscard]] ff::expression formula(op code) const {
    return applied(code, {columns[0] + parameters[0], columns[1] + parameters[1], columns[2] + parameters[2]});
  }

  /// The operation that each event names. One formula serves all cases, so a device compiles few kernels.
  [[nodiscard]] ff::expression any_formula() const {
    ff::expression chosen = 0.0;
    for (const operation_case& c : operation_cases)
      chosen = select(equal(operation, static_cast<double>(c.code)), formula(c.code), chosen);
    return chosen;
  }

  [[nodiscard]] ff::dataset data(const operation_case& c, std::size_t count) const {
    return {{x, numbers(count, 0.0)},
            {operation, numbers(count, static_cast<double>(c.code))},
            {columns[0], numbers(count, c.operands[0])},
            {columns[1], numbers(count, c.operands[1])},
            {columns[2], numbers(count, c.operands[2])}};
  }
};

auto nearly(double expected) { return near(expected, 1e-12 * std::abs(expected) + 1e-300); }

} // namespace

TEST_CASE("every operation that has a value has a case") {
  for (std::size_t number = 0; number < ff::detail::op_count; ++number) {
    const auto code = static_cast<op>(number);
    INFO(ff::detail::facts_of(code).name);
    CHECK(ff::detail::is_computed(ff::detail::facts_of(code)) ==
          (std::ranges::find(operation_cases, code, &operation_case::code) != operation_cases.end()));
  }
}

TEST_CASE("each case holds on constants, on a tape, and in both modes of differentiation") {
  using namespace ff::detail;
  for (const operation_case& c : operation_cases) {
    INFO(facts_of(c.code).name << " at " << c.operands[0]);
    const auto [a, b, third] = c.operands;
    CHECK_THAT(parameter_point({}, {}).evaluate({applied(c.code, {a, b, third})}).front(), nearly(c.value));

    const std::vector<ff::parameter> p{{"a", a}, {"b", b}, {"c", third}};
    model_graph g{p};
    const node_id root = g(applied(c.code, {p[0], p[1], p[2]}));
    std::vector<node_id> roots = reverse_derivatives(g.nodes(), root, one_node, 3);
    roots.resize(6, zero_node);
    forward_derivatives forward{g.nodes(), {0, 1, 2}};
    for (const auto& [variable, slope] : forward(root)) roots[3 + variable] = slope;
    roots.push_back(root);
    scalar_program program{g.nodes(), roots};
    const std::span<const double> found = program.run(c.operands);
    CHECK_THAT(found.back(), nearly(c.value));
    for (std::size_t i = 0; i < 6; ++i) CHECK_THAT(found[i], close_to(c.slopes[i % 3]));
  }
}

TEST_CASE("each case holds in SIMD loops, in interval arithmetic and in plain evaluation") {
  using namespace ff::detail;
  for (const operation_case& c : operation_cases) {
    INFO(facts_of(c.code).name << " at " << c.operands[0]);
    const per_event_operands given;
    const ff::expression formula = given.formula(c.code);
    const ff::dataset data = given.data(c, 37);
    const event_function function{{formula}, {given.parameters, {}}, evaluation::careful};
    const std::vector<numbers> values = function(data, data.size());
    for (const double value : values.front()) CHECK_THAT(value, nearly(c.value));

    enclosure bounds = function.bounds();
    for (const double reach : {0.0, 0.005}) {
      std::vector<ff::interval> sides;
      for (const ff::observable& x : function.observables())
        sides.push_back({data[x][0] - reach, data[x][0] + reach});
      bounds.enclose_with_rounding(sides);
      CHECK(bounds.bounds(0).lo <= c.value + 1e-13);
      CHECK(bounds.bounds(0).hi >= c.value - 1e-13);
      CHECK(bounds.bounds(0).width() <=
            (facts_of(c.code).discrete || c.code == op::select ? 2.6 : 1e-12 + 12 * reach));
    }

    const plain_inputs inputs{ff::exponential(given.x, formula), data, {}};
    CHECK_THAT(inputs.values(formula)[36].value, nearly(c.value));
  }
}

TEST_CASE("no operation strays further over a disc than its leeway says") {
  using namespace ff::detail;
  random_stream random{5, 5};
  const auto size = [&](double lo, double hi) { return lo * std::pow(hi / lo, random.uniform()); };
  for (const auto& [code, function] : continued::operations()) {
    std::size_t bounded = 0;
    for (int trial = 0; trial < (code == op::log_bessel ? 100 : 1500); ++trial) {
      const auto random_disc = [&] {
        return disc{{size(1e-3, 10)}, size(1e-2, 15) * (random.uniform() < 0.7 ? 1 : -1)};
      };
      disc a = random_disc();
      disc b = random_disc();
      if (code == op::log_bessel) a.radius = 0;
      if (code == op::voigt && trial % 4 != 0) b = {{}, size(1e-4, 20)};
      const disc y = look_up_row<condense::disc_column>(code)(a, b, {}, nullptr);
      if (!y.is_bounded()) continue;
      ++bounded;
      double furthest = 0;
      for (int k = 0; k < 24; ++k) {
        const std::complex rim = std::polar(1.0, pi * k / 12);
        furthest =
            std::max(furthest, std::abs(function(a.centre + a.radius * rim, b.centre + b.radius * rim * rim * rim) -
                                        y.centre));
      }
      INFO(facts_of(code).name << " at " << a.centre << " ± " << a.radius << ", " << b.centre << " ± " << b.radius);
      if (!(furthest <= y.radius * (1 + 1e-9) + 1e-13 * (1 + std::abs(y.centre))))
        FAIL(furthest << " is above " << y.radius);
    }
    CHECK(bounded > 30);
  }
}

TEST_CASE("each case holds in a backend's loops or kernels", "[backend]") {
  // An exponential of slope s on [0, 1] has, for each event at 0, the NLL log((exp(s) - 1) / s).
  const per_event_operands given;
  const ff::pdf model = ff::exponential(given.x, given.any_formula() + 10);
  for (const operation_case& c : operation_cases) {
    if (c.code == op::shift) continue; // the fast loops take it as 0, and tests in far tails reach the others
    INFO(ff::detail::facts_of(c.code).name << " at " << c.operands[0]);
    const ff::likelihood like{model, given.data(c, 5)};
    const double s = c.value + 10;
    CHECK_THAT(like.nll() / 5, close_to(std::log(std::expm1(s) / s)));
    const Eigen::VectorXd gradient = like.gradient(like.start());
    for (Eigen::Index i = 0; i < gradient.size(); ++i)
      CHECK_THAT(gradient(i) / 5, close_to((-1 / std::expm1(-s) - 1 / s) * c.slopes[static_cast<std::size_t>(i)]));
  }
}

TEST_CASE("NVRTC compiles every operation, for events and for the resident minimiser", "[cuda][nvrtc]") {
  const per_event_operands given;
  check_nvrtc_compiles(
      ff::likelihood{ff::exponential(given.x, given.any_formula()), given.data(operation_cases.front(), 1)});
  check_nvrtc_compiles(ff::detail::device::resident_source(128, ff::detail::resident_steering));
}

TEST_CASE("each case holds on a device's tape", "[device]") {
  using namespace ff::detail;
  std::vector<ff::parameter> inputs{{"running", 0}}; // a tape runs only if the first number is 0
  std::vector<ff::expression> formulas;
  for (const operation_case& c : operation_cases) {
    for (const double operand : c.operands) inputs.emplace_back(concat('p', inputs.size()), operand);
    formulas.push_back(applied(c.code, {inputs.end() - 3, inputs.end()}));
  }
  model_graph g{inputs};
  const std::vector<node_id> roots = g(formulas);
  numbers memory = values_of(inputs, {});
  const std::size_t first_output = memory.size();
  memory.resize(first_output + roots.size(), NAN);

  const auto opened = open_device(tested_device());
  device::runtime& queue = *opened;
  device::source_writer writer{1};
  device::add_tape_kernel(writer, 1);
  const auto run_tape = queue.compile(writer.text(), "run_tape");
  const device::device_tape steps{queue, tape{g.nodes(), roots},
                                  [](std::size_t i) { return std::pair{i, std::size_t{0}}; }};
  const device::buffer on_device = queue.upload(memory);
  steps.launch(*run_tape, 1, on_device, first_output);
  on_device->read(memory);
  queue.wait();
  for (std::size_t i = 0; i < roots.size(); ++i)
    CHECK_THAT(memory[first_output + i], nearly(operation_cases[i].value));
}
