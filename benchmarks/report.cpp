// Checks and times every device of this machine, and writes Markdown. scripts/gpu-report packs it into a folder.
//
//   report [SECONDS [MOST_EVENTS]]
#include "device_timings.hpp"
#include "support/shape_table.hpp"

#include <fusefit/backend/cuda/bus.hpp>

#include <exception>
#include <iostream>

namespace bench {
namespace {

/// Keeps the largest of some deviations, each as a share of what it may be. A NaN counts as infinite.
struct deviation {
  double worst = 0;

  void add(double found, double expected, double allowed) {
    const double share = std::abs(found - expected) / allowed;
    worst = std::max(worst, std::isnan(share) ? HUGE_VAL : share);
  }
};

double at_nominal_values(const std::string& name, const ff::backend& runs_on) {
  const reference::model model{name};
  ff::likelihood like{model.pdf(), model.data(), runs_on};
  if (name != "mass") like.release(model["m0"]);
  const double nll = model.expected.at("nll").nominal;
  deviation off;
  off.add(like.nll(), nll, 1e-12 * std::abs(nll));
  const Eigen::VectorXd gradient = like.gradient(like.start());
  const Eigen::MatrixXd outer = like.score_outer_product(like.start());
  for (Eigen::Index i = 0; const ff::parameter& p : like.parameters()) {
    off.add(gradient(i), model.expected.at(p.name()).gradient, 1e-9 * std::sqrt(outer(i, i)));
    ++i;
  }
  return off.worst;
}

double fitted(const std::string& name, const ff::backend& runs_on, bool on_device) {
  const reference::model model{name, reference::purpose::fit};
  const ff::fit_result result = ff::fit({model.pdf(), model.data(), runs_on}, {.on_device = on_device});
  if (!result.valid() || result.on_device() != on_device) throw std::runtime_error(result.summary());
  deviation off;
  off.add(result.nll(), model.expected.at("nll").fitted, 1e-4);
  for (const ff::parameter& p : result.parameters()) {
    const reference::expectation& expected = model.expected.at(p.name());
    off.add(result[p].value, expected.fitted, 0.02 * expected.error);
    off.add(result[p].error, expected.error, 0.005 * expected.error);
  }
  return off.worst;
}

double every_shape(const ff::backend& runs_on) {
  deviation off;
  for (const auto& row : reference::rows_of("shapes.csv")) {
    const reference::shape_case shape{row};
    const ff::likelihood like{shape.model, ff::dataset{{shape.x, std::vector{shape.at}}}, runs_on};
    off.add(-like.nll(), shape.log_density, 1e-10 * std::max(1.0, std::abs(shape.log_density)));
  }
  return off.worst;
}

/// Every 97th event needs careful evaluation, and the groups are many. Each call must repeat its bits.
double weights_and_tails(const ff::backend& runs_on) {
  const ff::observable x{"x", -50, 50};
  const auto model = ff::mix(ff::parameter{"f", 0.4}, ff::gaussian(x, ff::parameter{"mean", 0}, 1),
                             ff::gaussian(x, 1, ff::parameter{"sigma", 0.7}));
  std::vector<double> values;
  std::vector<double> weights;
  for (int i = 0; i < 200'001; ++i) {
    values.push_back(i % 97 == 0 ? 45 : 3 * std::sin(i));
    weights.push_back(i % 5 - 1);
  }
  const ff::dataset data = ff::dataset{{x, values}}.with_weights(weights);
  const ff::likelihood like{model, data, runs_on};
  const ff::likelihood expected{model, data, ff::backend{"reference"}};
  const Eigen::MatrixXd hessian = like.hessian(like.start());
  const Eigen::MatrixXd right = expected.hessian(like.start());
  deviation off;
  off.add(like.nll(), expected.nll(), 1e-12 * std::abs(expected.nll()));
  for (Eigen::Index i = 0; i < right.size(); ++i) off.add(hessian(i), right(i), 1e-10 * std::abs(right(i)));
  for (int call = 0; call < 10; ++call)
    if (like.hessian(like.start()) != hessian) throw std::runtime_error("a call did not repeat its bits");
  return off.worst;
}

class checklist {
public:
  explicit checklist(double seconds) : seconds_left_(seconds) {
    table("Checks against independent values", {"backend", "check", "result", "share of its tolerance", "seconds"});
  }

  void run_on(const std::string& name, bool is_one_device) {
    const ff::backend runs_on{name};
    for (const std::string& model : reference::names) {
      check(name, model + ": NLL and gradient", [&] { return at_nominal_values(model, runs_on); });
      check(name, model + ": fit", [&] { return fitted(model, runs_on, false); });
      if (is_one_device) check(name, model + ": fit on_device", [&] { return fitted(model, runs_on, true); });
    }
    check(name, "weights and far tails", [&] { return weights_and_tails(runs_on); });
    if (is_one_device) check(name, "155 densities of 13 shapes", [&] { return every_shape(runs_on); });
  }

  void fail(const std::string& backend, const std::string& why) {
    check(backend, "it can be used", [&]() -> double { throw std::runtime_error(why); });
  }

  [[nodiscard]] bool passed() const { return passed_; }
  [[nodiscard]] double seconds_left() const { return seconds_left_; }

private:
  void check(const std::string& backend, const std::string& what, const std::function<double()>& deviation_of) {
    double share = NAN;
    std::string fault = seconds_left_ > 0 ? "" : ": no time was left";
    const double seconds = seconds_for([&] {
      try {
        if (fault.empty()) share = deviation_of();
      } catch (const std::exception& thrown) {
        fault = ": " + one_line(thrown.what());
      }
    });
    seconds_left_ -= seconds;
    passed_ = passed_ && share <= 1;
    row({backend, what, share <= 1 ? "passed" : "FAILED" + fault, ff::detail::significant(share, 2),
         cell(seconds)});
  }

  double seconds_left_;
  bool passed_ = true;
};

void describe_machine() {
  std::cout << "# fusefit's devices\n\n" << host_line() << '\n';
  for (const ff::device_info& device : ff::devices())
    std::cout << "- " << device.describe() << ", " << device.memory_bytes / (1U << 20U) << " MiB\n";
  for (const char* kind : {"opencl", "cuda"})
    if (ff::detail::devices_of(kind).empty())
      std::cout << "- " << kind << ": " << ff::detail::why_no_device(kind) << '\n';
  const auto& cards = ff::detail::cuda::installation::get().cards();
  if (!cards.empty() && cards.front()->tools().nvrtc)
    std::cout << "- NVRTC " << cards.front()->tools().nvrtc->release().text() << '\n';
}

/// A report on a machine with an NVIDIA card must not pass on OpenCL alone.
void check_cuda_works(checklist& checks) {
  const std::vector<ff::device_info> cards = ff::detail::devices_of("cuda");
  if (cards.empty() && ff::detail::cuda::is_card_on_bus()) checks.fail("cuda", ff::detail::why_no_device("cuda"));
  for (const ff::device_info& card : cards)
    if (!card.usable()) checks.fail(card.backend_name(), card.obstacle);
}

bool report(double seconds, std::size_t most_events) {
  describe_machine();
  const std::vector<ff::device_info> devices = usable_devices();
  if (devices.empty()) throw std::runtime_error("There is no usable device.");
  // "hybrid" would leave out a device that runs on the host's cores.
  const std::string hybrid =
      ff::backend{"hybrid"}.cpu_threads() ? "cpu+" + devices.front().backend_name() : "hybrid";

  checklist checks{0.9 * seconds}; // the rest is for estimates that fall short
  check_cuda_works(checks);
  for (const ff::device_info& device : devices) checks.run_on(device.backend_name(), true);
  checks.run_on(hybrid, false);

  size_tables tables;
  add_hybrid(tables, hybrid);
  add_devices(tables);
  return tables.run(most_events, checks.seconds_left()) && checks.passed();
}

} // namespace
} // namespace bench

int main(int argc, char** argv) try {
  const auto seconds = fusefit::detail::parse<double>(argc > 1 ? argv[1] : "300");
  const auto most_events = fusefit::detail::parse<std::size_t>(argc > 2 ? argv[2] : "100000000");
  if (argc > 3 || !seconds || !(*seconds > 0) || !most_events)
    throw std::runtime_error("usage: run [SECONDS [MOST_EVENTS]]");
  bool passed = false;
  const double taken = bench::seconds_for([&] { passed = bench::report(*seconds, *most_events); });
  std::cout << '\n'
            << (passed ? "Every check passed" : "SOME CHECK FAILED") << ", in " << bench::cell(taken) << " s.\n";
  return passed ? 0 : 1;
} catch (const std::exception& fault) {
  std::cout << '\n' << fault.what() << '\n';
  return 2;
}
