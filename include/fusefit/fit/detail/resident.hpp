// The minimiser that stays on one OpenCL device: the host's side of kernels/minimise.cl.
//
// Few drivers let a kernel queue another, so the host queues many iterations at once, and a flag turns those after
// the last into nothing. All the state is in one buffer of numbers, whose head the host reads after each batch.
#pragma once

#include <fusefit/backend/device/device_tape.hpp>
#include <fusefit/backend/device/engine.hpp>
#include <fusefit/fit/detail/objective.hpp>
#include <fusefit/fit/detail/steering.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

class resident_minimiser {
public:
  resident_minimiser(opencl::device_engine& device, const evaluator& calls, const call_plan& plan,
                     const std::vector<double>& values)
      : device_(device), calls_(calls), plan_(plan), n_(plan.free.size()),
        parameters_(state_size + n_ + plan.layout.size()), prepared_(parameters_ + values.size()),
        totals_(prepared_ + plan.prepare.plain_tape()->outputs().size()), results_(totals_ + 2 * plan.totals),
        prepare_(commands(), *plan.prepare.plain_tape(),
                 [this](std::size_t p) { return std::pair{parameters_ + p, std::size_t{zero}}; }),
        finish_(commands(), plan.finish,
                [this](std::size_t i) {
                  return i < plan_.totals
                             ? std::pair{totals_ + 2 * i, totals_ + 2 * i + 1}
                             : std::pair{prepared_ + plan_.first_import + i - plan_.totals, std::size_t{zero}};
                }),
        limits_(commands().upload(limits())), work_(commands().allocate((n_ + 5) * n_ * sizeof(double))) {
    std::vector<double> numbers(results_ + plan.layout.size());
    numbers[damping] = steering::least_damping;
    std::ranges::copy(values, numbers.begin() + static_cast<std::ptrdiff_t>(parameters_));
    numbers_ = commands().upload(std::move(numbers));
    // The group's size is compiled in, and a kernel tells its limit only once it has been compiled.
    for (std::size_t allowed = commands().limits().scalar_group; allowed != group_;) {
      group_ = allowed;
      const std::string text = source(group_);
      run_tape_ = commands().target().kernel(text, "run_tape");
      take_step_ = commands().target().kernel(text, "take_step");
      allowed = commands().target().group_size(take_step_, commands().target().group_size(run_tape_, group_));
    }
  }

  /// Nothing, where the fit needs the host's remedies: an impossible start, a saddle, or a stall.
  std::optional<minimum> run(const fit_options& options) {
    std::vector<double> state(parameters_);
    const opencl::drain_on_exit guard{commands()};
    for (std::size_t batches = 1;; ++batches) {
      for (std::size_t i = 0; i < batch; ++i) queue_iteration(options);
      commands().read(numbers_, state);
      commands().wait();
      if (state[outcome] == handed_back) return std::nullopt;
      const std::span<const double> x = std::span{state}.subspan(state_size, n_);
      minimum found{
          local_model::from({x.begin(), x.end()}, plan_.layout, std::span{state}.subspan(state_size + n_)),
          state[outcome] == converged ? fit_status::converged : fit_status::pass_limit, state[distance],
          static_cast<std::size_t>(state[passes]), batches};
      if (options.progress && !options.progress({found.passes, found.point.nll, found.distance, x}))
        found.status = fit_status::cancelled;
      if (!found.point.usable) return std::nullopt;
      if (state[outcome] != 0 || found.status == fit_status::cancelled) return found;
    }
  }

private:
  static constexpr std::size_t batch = 16;
  static constexpr double converged = 1;
  static constexpr double pass_limit = 2;
  static constexpr double handed_back = 3;

  // The numbers start with these. Then come the best point and its results, all the parameters, and what
  // `prepare`, the pass and `finish` give.
  enum place : std::uint8_t { outcome, passes, damping, growth, predicted, distance, near, zero, state_size };

  static std::string source(std::size_t group) {
    opencl::source_writer writer{1};
    opencl::add_tape_kernel(writer, group);
    std::size_t next = 0;
    for (const char* name : {"OUTCOME", "PASSES", "DAMPING", "GROWTH", "PREDICTED", "DISTANCE", "NEAR"})
      writer.define(name, to_text(next++));
    writer.define("STATE_SIZE", to_text(std::size_t{state_size}));
    using namespace steering;
    for (const auto& [name, value] : {std::pair{"CONVERGED", converged},
                                      {"PASS_LIMIT", pass_limit},
                                      {"HANDED_BACK", handed_back},
                                      {"LEAST_DAMPING", least_damping},
                                      {"FIRST_DAMPING", first_damping},
                                      {"MOST_DAMPING", most_damping},
                                      {"LEAST_GAIN", least_gain},
                                      {"FAR_DAMPING", far_damping},
                                      {"WARY_APPROACH", wary_approach},
                                      {"BOLD_APPROACH", bold_approach},
                                      {"LANDING", landing},
                                      {"FAR_DISTANCE", far_distance},
                                      {"NEAR_DISTANCE", near_distance},
                                      {"PATIENCE", patience},
                                      {"ROUNDING", rounding}})
      writer.define(name, opencl::literal(value));
    writer.add(opencl::files::minimise);
    return writer.text();
  }

  [[nodiscard]] const opencl::queue& commands() const { return device_.commands(); }

  [[nodiscard]] std::vector<double> limits() const {
    const compiled_likelihood& compiled = calls_.compiled();
    std::vector<double> table;
    for (const std::size_t p : plan_.free) table.push_back(compiled.parameters()[p].min());
    for (const std::size_t p : plan_.free) table.push_back(compiled.parameters()[p].max());
    for (const std::size_t p : plan_.free) table.push_back(static_cast<double>(parameters_ + p));
    std::size_t at = prepared_ + compiled.first_need();
    for (const requirement& need : compiled.needs())
      append(table, {static_cast<double>(at++), need.allowed.lo, need.allowed.hi});
    return table;
  }

  void queue_iteration(const fit_options& options) {
    const request work = calls_.request_for(0, plan_, {});
    prepare_.launch(commands(), run_tape_, group_, numbers_, prepared_);
    device_.queue_pass(request_data::of(work), {0, work.events()}, numbers_, prepared_, numbers_, totals_);
    finish_.launch(commands(), run_tape_, group_, numbers_, results_);
    commands().launch(take_step_, 1, group_, numbers_, limits_, static_cast<cl_uint>(n_),
                      static_cast<cl_uint>(calls_.compiled().needs().size()), cl_ulong{results_}, work_,
                      options.tolerance, static_cast<double>(options.max_passes));
  }

  opencl::device_engine& device_;
  const evaluator& calls_;
  const call_plan& plan_;
  std::size_t n_;
  std::size_t parameters_;
  std::size_t prepared_;
  std::size_t totals_;
  std::size_t results_;
  opencl::device_tape prepare_;
  opencl::device_tape finish_;
  opencl::buffer limits_;
  opencl::buffer work_;
  opencl::buffer numbers_;
  cl::Kernel run_tape_;
  cl::Kernel take_step_;
  std::size_t group_ = 0;
};

/// Nothing, unless the whole likelihood is on one device, needs no adaptive quadrature, and converges there.
inline std::optional<minimum> minimise_on_device(const likelihood& like, const fit_options& options) {
  return call_at(like, like.start(), [&](likelihood_state& state) -> std::optional<minimum> {
    evaluator& calls = state.calls();
    auto* const device = calls.groups().size() == 1
                             ? dynamic_cast<opencl::device_engine*>(calls.groups().front().runner.get())
                             : nullptr;
    if (device == nullptr || state.others || like.parameters().empty()) return std::nullopt;
    const call_plan& plan = calls.call_for(pass_kind::hessian, like.settings().free).plan;
    if (plan.prepare.plain_tape() == nullptr) return std::nullopt;
    return resident_minimiser{*device, calls, plan, state.point}.run(options);
  });
}

} // namespace fusefit::detail
