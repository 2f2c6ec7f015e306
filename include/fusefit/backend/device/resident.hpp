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

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail::device {

/// Where each thing starts in the buffer of numbers, in order. The head is all before `parameters`.
struct resident_layout {
  /// What the minimiser remembers between iterations.
  enum state : std::uint8_t {
    outcome,   ///< first, where every kernel looks for the flag that stops it
    passes,    ///< made so far
    damping,   ///< added to the curvature: more of it makes a shorter step, nearer to the gradient
    growth,    ///< by which the damping is multiplied if the next step fails
    predicted, ///< the fall of the NLL that the last step promised
    distance,  ///< the estimated height above the minimum
    near,      ///< whether steps take the Hessian yet, in place of the scores' outer product
    zero,      ///< stays 0
    state_size
  };

  std::size_t best_point = state_size;
  std::size_t best_results = 0;
  std::size_t parameters = 0; ///< all of them, at the point being tried
  std::size_t prepared = 0;
  std::size_t totals = 0; ///< two numbers each
  std::size_t results = 0;
  std::size_t size = 0;

  explicit resident_layout(const resident_problem& problem)
      : best_results(best_point + problem.free.size()), parameters(best_results + problem.finish->outputs().size()),
        prepared(parameters + problem.parameters.size()), totals(prepared + problem.prepare->outputs().size()),
        results(totals + 2 * problem.pass.plan->totals), size(results + problem.finish->outputs().size()) {}
};

class resident_minimiser final : public resident_descent {
public:
  resident_minimiser(runtime& queue, pass_runner& passes, const resident_problem& problem)
      : queue_(queue), passes_(passes), problem_(problem), at_(problem), prepare_(upload_prepare()),
        finish_(upload_finish()), bounds_(queue.upload(bounds())), numbers_(queue.upload(first_numbers())),
        scratch_(queue.allocate(scratch_bytes())), head_(at_.parameters) {
    compile();
  }

  resident_progress advance() override {
    for (std::size_t i = 0; i < iterations_in_batch; ++i) queue_iteration();
    numbers_->read(head_);
    queue_.wait();
    const std::span<const double> head{head_};
    return {.outcome = static_cast<resident_outcome>(static_cast<int>(head[layout::outcome])),
            .passes = static_cast<std::size_t>(head[layout::passes]),
            .distance = head[layout::distance],
            .x = head.subspan(at_.best_point, problem_.free.size()),
            .results = head.subspan(at_.best_results)};
  }

private:
  using layout = resident_layout;
  static constexpr std::size_t iterations_in_batch = 16;

  void queue_iteration() {
    prepare_.launch(*run_tape_, group_, numbers_, at_.prepared);
    passes_.queue_pass(problem_.pass, {0, events_in(*problem_.pass.samples)}, numbers_, at_.prepared, numbers_,
                       at_.totals);
    finish_.launch(*run_tape_, group_, numbers_, at_.results);
    take_step_->launch(1, group_, numbers_, bounds_, static_cast<std::uint32_t>(problem_.free.size()),
                       static_cast<std::uint32_t>(problem_.needs.size()), std::uint64_t{at_.results}, scratch_,
                       problem_.tolerance, static_cast<double>(problem_.max_passes));
  }

  /// A tape's input is the sum of two numbers, as a total is. This makes an input of a single one.
  static std::pair<std::size_t, std::size_t> single(std::size_t place) { return {place, layout::zero}; }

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
    numbers[layout::damping] = problem_.damping;
    for (std::size_t p = 0; p < problem_.parameters.size(); ++p)
      numbers[at_.parameters + p] = problem_.parameters[p];
    return numbers;
  }

  /// take_step() works in five vectors and a matrix.
  [[nodiscard]] std::size_t scratch_bytes() const {
    const std::size_t n = problem_.free.size();
    return (5 + n) * n * sizeof(double);
  }

  /// The group's size is compiled in, and a kernel tells its limit only once it has been compiled.
  void compile() {
    for (std::size_t allowed = queue_.limits().scalar_group; allowed != group_;) {
      group_ = allowed;
      const std::string text = source();
      run_tape_ = queue_.compile(text, "run_tape");
      take_step_ = queue_.compile(text, "take_step");
      allowed = take_step_->group_size(run_tape_->group_size(group_));
    }
  }

  [[nodiscard]] std::string source() const {
    source_writer writer{1};
    add_tape_kernel(writer, group_);
    const auto define_place = [&](std::string_view name, std::size_t place) {
      writer.define(name, to_text(place));
    };
    define_place("OUTCOME", layout::outcome);
    define_place("PASSES", layout::passes);
    define_place("DAMPING", layout::damping);
    define_place("GROWTH", layout::growth);
    define_place("PREDICTED", layout::predicted);
    define_place("DISTANCE", layout::distance);
    define_place("NEAR", layout::near);
    define_place("STATE_SIZE", layout::state_size);
    const auto define_outcome = [&](std::string_view name, resident_outcome outcome) {
      writer.define(name, literal(static_cast<int>(outcome)));
    };
    define_outcome("CONVERGED", resident_outcome::converged);
    define_outcome("PASS_LIMIT", resident_outcome::pass_limit);
    define_outcome("HANDED_BACK", resident_outcome::handed_back);
    for (const auto& [name, value] : problem_.steering) writer.define(name, literal(value));
    writer.add(files::minimise);
    return writer.text();
  }

  runtime& queue_;
  pass_runner& passes_;
  const resident_problem& problem_;
  layout at_;
  device_tape prepare_;
  device_tape finish_;
  buffer bounds_;
  buffer numbers_;
  buffer scratch_;
  std::unique_ptr<kernel> run_tape_;
  std::unique_ptr<kernel> take_step_;
  std::size_t group_ = 0;
  std::vector<double> head_;
  drain_on_exit drain_{queue_};
};

} // namespace fusefit::detail::device
