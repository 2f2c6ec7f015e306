// The minimiser that stays on one device: the host's side of kernels/minimise.cl.
//
// An iteration is four steps, each of which reads what the one before left in a single buffer of numbers:
//
//     prepare     parameters -> coefficients
//     pass        coefficients -> totals over the events
//     finish      totals -> the NLL, its gradient and its Hessian
//     take_step   keeps the point if it is the best yet, and sets the next parameters, or the outcome
//
// Few drivers let a kernel queue another, so the host queues a batch of iterations at once. Once the outcome is
// set, those that are left do nothing. After each batch the host reads the head of the buffer.
#pragma once

#include <fusefit/backend/detail/resident_descent.hpp>
#include <fusefit/backend/device/device_tape.hpp>
#include <fusefit/backend/device/pass_runner.hpp>
#include <fusefit/backend/device/runtime.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail::device {

/// What the minimiser remembers between iterations, as `state` in kernels/minimise.cl. A flag is 0 or 1.
struct resident_state {
  double outcome = 0;   ///< first, where every kernel looks for the flag that stops it
  double passes = 0;    ///< made so far
  double effort = 0;    ///< the passes that the host would have made for the same steps
  double distance = 0;  ///< the estimated height above the minimum
  double damping = 0;   ///< added to the curvature: more of it makes a shorter step, nearer to the gradient
  double memory = 0;    ///< the share of a parameter's curvature that its unit keeps from step to step
  double growth = 4;    ///< by which the damping is multiplied if the next step fails
  double predicted = 0; ///< the fall of the NLL that the last step promised
  double stretches = 0; ///< how often that step has been doubled
  double near = 0;      ///< whether new points use their Hessian, beside the scores' outer product
  double exact = 0;     ///< whether the best point does
  double newton = 0;    ///< and whether that is positive
  double has_flat = 0;  ///< whether some parameter has no curvature

  using numbers = std::array<double, 13>;
};

/// Where each thing starts in the buffer of numbers, after the state. The head is all before `zero`.
struct resident_layout {
  std::size_t best_point = resident_state::numbers{}.size();
  std::size_t best_results = 0;
  std::size_t zero = 0;       ///< stays 0
  std::size_t parameters = 0; ///< all of them, at the point being tried
  std::size_t prepared = 0;
  std::size_t totals = 0; ///< two numbers each
  std::size_t results = 0;
  std::size_t size = 0;

  explicit resident_layout(const resident_problem& problem)
      : best_results(best_point + problem.free.size()), zero(best_results + problem.finish->outputs().size()),
        parameters(zero + 1), prepared(parameters + problem.parameters.size()),
        totals(prepared + problem.prepare->outputs().size()), results(totals + 2 * problem.pass.plan->totals),
        size(results + problem.finish->outputs().size()) {}
};

/// The text of run_tape() and take_step(), for groups of up to this size.
inline std::string resident_source(std::size_t group, std::span<const resident_problem::constant> steering) {
  source_writer writer{1};
  add_tape_kernel(writer, group);
  const auto define_outcome = [&](std::string_view name, resident_outcome outcome) {
    writer.define(name, literal(static_cast<int>(outcome)));
  };
  define_outcome("CONVERGED", resident_outcome::converged);
  define_outcome("PASS_LIMIT", resident_outcome::pass_limit);
  define_outcome("HANDED_BACK", resident_outcome::handed_back);
  for (const auto& [name, value] : steering) writer.define(name, literal(value));
  writer.add(files::solve);
  writer.add(files::minimise);
  return writer.text();
}

/// What an engine keeps from one descent to the next, since a driver is slow to make it.
struct resident_kit {
  std::unique_ptr<kernel> run_tape;
  std::unique_ptr<kernel> take_step;
  std::size_t group;
  std::unique_ptr<pinned_memory> head{};

  resident_kit(runtime& queue, const std::string& source)
      : run_tape(queue.compile(source, "run_tape")), take_step(queue.compile(source, "take_step")),
        group(take_step->group_size(run_tape->group_size(queue.limits().scalar_group))) {}
};

class resident_minimiser final : public resident_descent {
public:
  resident_minimiser(runtime& queue, pass_runner& passes, resident_kit& kit, const resident_problem& problem)
      : queue_(queue), passes_(passes), kit_(kit), problem_(problem), at_(problem), prepare_(upload_prepare()),
        finish_(upload_finish()), bounds_(queue.upload(bounds())), numbers_(queue.upload(first_numbers())),
        scratch_(queue.upload(std::vector<double>(scratch_size()))) {
    grow(queue, kit.head, at_.zero);
  }

  resident_progress advance() override {
    for (std::size_t i = 0; i < iterations_in_batch; ++i) queue_iteration();
    const std::span<double> head = kit_.head->values().first(at_.zero);
    numbers_->read(head);
    queue_.wait();
    resident_state::numbers first{};
    std::copy_n(head.begin(), first.size(), first.begin());
    const auto now = std::bit_cast<resident_state>(first);
    return {.outcome = static_cast<resident_outcome>(static_cast<int>(now.outcome)),
            .passes = static_cast<std::size_t>(now.passes),
            .effort = static_cast<std::size_t>(now.effort),
            .has_flat = now.has_flat != 0,
            .distance = now.distance,
            .x = head.subspan(at_.best_point, problem_.free.size()),
            .results = head.subspan(at_.best_results)};
  }

private:
  static constexpr std::size_t iterations_in_batch = 16;

  void queue_iteration() {
    prepare_.launch(*kit_.run_tape, kit_.group, numbers_, at_.prepared);
    const auto send = [&](std::size_t first, std::size_t count, memory& target) {
      target.copy_from(*numbers_, at_.prepared + first, count);
    };
    passes_.queue_pass(problem_.pass, {0, events_in(*problem_.pass.samples)}, send, numbers_, at_.totals);
    finish_.launch(*kit_.run_tape, kit_.group, numbers_, at_.results);
    kit_.take_step->launch(1, kit_.group, numbers_, bounds_, static_cast<std::uint32_t>(problem_.free.size()),
                           static_cast<std::uint32_t>(problem_.needs.size()), std::uint64_t{at_.results}, scratch_,
                           problem_.tolerance, static_cast<double>(problem_.max_passes));
  }

  /// A tape's input is the sum of two numbers, as a total is. This makes an input of a single one.
  [[nodiscard]] std::pair<std::size_t, std::size_t> single(std::size_t place) const { return {place, at_.zero}; }

  [[nodiscard]] device_tape upload_prepare() const {
    return {queue_, *problem_.prepare, [this](std::size_t p) { return single(at_.parameters + p); }};
  }

  [[nodiscard]] device_tape upload_finish() const {
    return {queue_, *problem_.finish, [this](std::size_t input) {
              const std::size_t totals = problem_.pass.plan->totals;
              if (input >= totals) return single(at_.prepared + problem_.first_import + input - totals);
              return std::pair{at_.totals + 2 * input, at_.totals + 2 * input + 1};
            }};
  }

  /// The table that take_step() calls `limits`.
  [[nodiscard]] std::vector<double> bounds() const {
    std::vector<double> table;
    for (const auto& p : problem_.free) table.push_back(p.lo);
    for (const auto& p : problem_.free) table.push_back(p.hi);
    for (const auto& p : problem_.free) table.push_back(static_cast<double>(at_.parameters + p.number));
    for (const auto& need : problem_.needs)
      append(table, {static_cast<double>(at_.prepared + need.number), need.lo, need.hi});
    return table;
  }

  [[nodiscard]] std::vector<double> first_numbers() const {
    std::vector<double> numbers(at_.size);
    const resident_state start{.damping = problem_.damping, .memory = problem_.memory};
    std::ranges::copy(std::bit_cast<resident_state::numbers>(start), numbers.begin());
    for (std::size_t p = 0; p < problem_.parameters.size(); ++p)
      numbers[at_.parameters + p] = problem_.parameters[p];
    return numbers;
  }

  /// take_step() works in seven vectors and a matrix.
  [[nodiscard]] std::size_t scratch_size() const { return (7 + problem_.free.size()) * problem_.free.size(); }

  runtime& queue_;
  pass_runner& passes_;
  resident_kit& kit_;
  const resident_problem& problem_;
  resident_layout at_;
  device_tape prepare_;
  device_tape finish_;
  buffer bounds_;
  buffer numbers_;
  buffer scratch_;
};

} // namespace fusefit::detail::device
