// Generates and fits toys. Toy k takes all its random numbers from (seed, k).
#pragma once

#include <fusefit/generate/detail/generator.hpp>
#include <fusefit/likelihood/detail/constraint_term.hpp>
#include <fusefit/toys/detail/toy_header.hpp>
#include <fusefit/toys/detail/toy_threads.hpp>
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
    likelihood like{fitted_, data, threads_.runs_on};
    for (std::size_t c = 0; c < centres_.size(); ++c)
      like += constraint_about(options_.constraints[c], {centres_[c].begin(), centres_[c].end()});
    for (const auto& [target, value] : at_truth(like.all_parameters())) like.set(target, value);
    return like;
  }

  const toy_options& options_;
  any_model generating_;
  any_model fitted_;
  generator generator_;
  toy_threads threads_{options_.runs_on, options_.threads, generator_.expected_events()};
  std::vector<std::vector<parameter>> centres_;
  std::vector<std::vector<double>> true_centres_;
  std::vector<parameter> parameters_;
  std::vector<std::optional<likelihood>> workers_{threads_.count}; ///< each thread compiles the model once
};

} // namespace fusefit::detail
