// An engine of one's own that reads the formula of each request, compiles it, and does the sums itself.
#include <fusefit/core.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ff = fusefit;

namespace {

// [own_engine]
/// What a compiled step sees: its part of the request, the row, and the values of the earlier steps.
struct place {
  const ff::request_part& part;
  std::size_t row;
  std::span<const double> values;
};

using instruction = std::function<double(const place&)>;

instruction compile(const ff::row_formula::step& step) {
  const std::string_view name = step.operation();
  const std::span<const std::size_t> in = step.operands();
  if (name == "coefficient") return [k = step.index()](const place& at) { return at.part.coefficients[k]; };
  if (name == "column") return [c = step.index()](const place& at) { return at.part.columns[c][at.row]; };
  if (name == "constant") return [value = step.compute({})](const place&) { return value; };
  if (name == "add") return [in](const place& at) { return at.values[in[0]] + at.values[in[1]]; };
  if (name == "multiply") return [in](const place& at) { return at.values[in[0]] * at.values[in[1]]; };
  if (name == "exp") return [in](const place& at) { return std::exp(at.values[in[0]]); };
  // The library computes the rest, those of later releases too.
  return [step, in, operands = std::vector<double>(in.size())](const place& at) mutable {
    for (std::size_t i = 0; i < in.size(); ++i) operands[i] = at.values[in[i]];
    return step.compute(operands);
  };
}

struct program {
  ff::row_formula formula; // keeps the steps alive
  std::vector<instruction> instructions;

  explicit program(const ff::row_formula& source) : formula(source) {
    for (const ff::row_formula::step& step : source.steps()) instructions.push_back(compile(step));
  }
};

class closure_engine final : public ff::engine {
public:
  void add(const ff::request& work, ff::event_range range, std::span<ff::compensated> sums) override {
    for (std::size_t p = 0; p < work.parts(); ++p) {
      const ff::request_part part = work.part(p, range);
      const program& code = programs_.try_emplace(part.formula.identity(), part.formula).first->second;
      std::vector<double> values(code.instructions.size());
      for (std::size_t row = part.rows.begin; row < part.rows.end; ++row) {
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = code.instructions[i]({part, row, values});
        std::size_t total = part.first_total;
        for (const auto [left, right] : part.formula.summands()) sums[total++] += values[left] * values[right];
      }
    }
  }

  [[nodiscard]] std::string describe() const override { return "closures"; }

private:
  std::map<std::uint64_t, program> programs_;
};
// [own_engine]

} // namespace

int main() try {
  const ff::observable mass{"mass", 0, 10};
  const ff::parameter fraction{"fraction", 0.3, {.min = 0, .max = 1}};
  const ff::parameter mean{"mean", 5};
  const ff::parameter sigma{"sigma", 0.4, {.min = 0}};
  const ff::parameter slope{"slope", -0.2};
  const auto model = ff::mix(fraction, ff::gaussian(mass, mean, sigma), ff::exponential(mass, slope));
  const ff::dataset data = ff::generate(model, {.events = 5000, .seed = 1});

  const ff::backend closures{"closures", [] { return std::make_unique<closure_engine>(); }};
  const ff::fit_result own = ff::fit(ff::likelihood{model, data, closures});
  const ff::fit_result cpu = ff::fit(ff::likelihood{model, data, ff::backend{"cpu"}});
  std::cout << own << '\n';

  bool agree = own.valid() && cpu.valid() && std::abs(own.nll() - cpu.nll()) < 1e-8;
  for (const ff::parameter& p : cpu.parameters())
    agree = agree && std::abs(own[p].value - cpu[p].value) < 1e-6 * cpu[p].error &&
            std::abs(own[p].error - cpu[p].error) < 1e-6 * cpu[p].error;
  std::cout << (agree ? "The cpu backend agrees.\n" : "The cpu backend DISAGREES.\n");
  return agree ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
