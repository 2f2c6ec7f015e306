// Generates and fits toys. Toy k takes all its random numbers from (seed, k).
#pragma once

#include <fusefit/detail/util/threads.hpp>
#include <fusefit/generate/detail/generator.hpp>
#include <fusefit/likelihood/detail/constraint_term.hpp>
#include <fusefit/toys/detail/toy_header.hpp>
#include <fusefit/toys/toys.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

class toy_runner {
public:
  toy_runner(const any_model& model, const toy_options& options);

  [[nodiscard]] std::size_t threads() const { return workers_.size(); }

  [[nodiscard]] toy_results results(std::vector<toy_record> toys) const {
    std::vector<std::optional<double>> truths;
    truths.reserve(parameters_.size());
    for (const parameter& p : parameters_) truths.push_back(truth_of(p));
    return toy_results{study_record{parameters_, std::move(truths), std::move(toys)}};
  }

  toy run(std::size_t number, std::size_t thread = 0);

  /// Runs these toys, and hands each to `done`, one at a time and in any order.
  void run_all(std::span<const std::size_t> numbers, const std::function<void(toy_record)>& done);

  [[nodiscard]] study_identity identity() const;

private:
  /// A toy for each thread while they are small; large ones, and those on devices, run one after another.
  void choose_threads() {
    constexpr double largest_small_toy = 2e6;
    const std::optional<std::size_t> named = options_.runs_on.cpu_threads();
    if (options_.threads > most_threads)
      throw usage_error(concat("toy_options::threads can be at most ", most_threads));
    const std::size_t threads = named ? thread_count(options_.threads != 0 ? options_.threads : *named) : 1;
    const bool small = generator_.expected_events() <= largest_small_toy;
    runs_on_ = named ? backend{concat(options_.runs_on.takes_shortcuts() ? "cpu:" : "direct:", small ? 1 : threads)}
                     : options_.runs_on;
    workers_.resize(small ? threads : 1);
  }

  [[nodiscard]] std::optional<double> truth_of(const parameter& p) const {
    const parameter_point& point = generator_.point();
    const auto found = std::ranges::find(point.parameters, p.name(), &parameter::name);
    if (found == point.parameters.end()) return std::nullopt;
    return point.values[static_cast<std::size_t>(found - point.parameters.begin())];
  }

  /// The true values, where limits allow. A fitted model's own fixed parameters keep theirs.
  [[nodiscard]] std::vector<setting> at_truth(const std::vector<parameter>& all) const {
    std::vector<setting> settings;
    for (const parameter& p : all)
      if (const auto truth = truth_of(p); truth && (!p.fixed() || contains(generator_.point().parameters, p)))
        settings.push_back({p, std::clamp(*truth, p.min(), p.max())});
    return settings;
  }

  [[nodiscard]] likelihood build(const dataset& data) const {
    likelihood like{fitted_, data, runs_on_};
    for (std::size_t c = 0; c < centres_.size(); ++c)
      like += constraint_about(options_.constraints[c], {centres_[c].begin(), centres_[c].end()});
    for (const auto& [target, value] : at_truth(like.all_parameters())) like.set(target, value);
    return like;
  }

  const toy_options& options_;
  any_model generating_;
  any_model fitted_;
  generator generator_;
  backend runs_on_{"cpu"};
  std::vector<std::vector<parameter>> centres_;
  std::vector<std::vector<double>> true_centres_;
  std::vector<parameter> parameters_;
  std::vector<std::optional<likelihood>> workers_; ///< each thread compiles the model once
};

} // namespace fusefit::detail
