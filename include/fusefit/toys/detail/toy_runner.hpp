// Generates and fits toys. Toy k takes all its random numbers from (seed, k).
#pragma once

#include <fusefit/detail/util/threads.hpp>
#include <fusefit/fit/detail/run.hpp>
#include <fusefit/generate/detail/generator.hpp>
#include <fusefit/likelihood/detail/constraint_term.hpp>
#include <fusefit/toys/detail/toy_file.hpp>
#include <fusefit/toys/detail/toy_identity.hpp>
#include <fusefit/toys/toys.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

class toy_runner {
public:
  toy_runner(const any_model& model, const toy_options& options)
      : options_(options), generating_(model), fitted_(options.fit_model.value_or(model)),
        generator_(model, {.events = options.events, .at = options.at, .conditions = options.conditions}) {
    for (const constraint& known : options.constraints) {
      std::vector<parameter>& centres = centres_.emplace_back();
      for (const double mean : known.means())
        centres.emplace_back(concat("centre ", centres.size(), " of constraint ", centres_.size() - 1), mean,
                             parameter_options{.fixed = true});
    }
    choose_threads();
    random_stream random{options.seed, 0};
    const likelihood& first = workers_.front().emplace(build(generator_.draw(random, 0)));
    const parameter_point truth{first.all_parameters(), at_truth(first.all_parameters())};
    for (const constraint& known : options.constraints) true_centres_.push_back(truth.evaluate(known.quantities()));
    likelihood settled = first;
    for (const auto& [target, value] : options.fit.fixed) settled.fix(target, value);
    parameters_ = settled.parameters();
  }

  [[nodiscard]] std::size_t threads() const { return workers_.size(); }

  [[nodiscard]] toy_results results(std::vector<toy_record> toys) const {
    std::vector<std::optional<double>> truths;
    truths.reserve(parameters_.size());
    for (const parameter& p : parameters_) truths.push_back(truth_of(p));
    return toy_results{study_record{parameters_, std::move(truths), std::move(toys)}};
  }

  toy run(std::size_t number, std::size_t thread = 0) {
    random_stream random{options_.seed, number};
    dataset data = generator_(random);
    std::optional<likelihood>& like = workers_[thread];
    if (like)
      like->state().replace_data(data);
    else
      like = build(data);
    for (std::size_t c = 0; c < centres_.size(); ++c) {
      Eigen::VectorXd normal(centres_[c].size());
      for (double& z : normal) z = random.normal();
      const Eigen::VectorXd shift = times(options_.constraints[c].covariance_root(), normal);
      for (std::size_t i = 0; i < centres_[c].size(); ++i)
        like->set(centres_[c][i], true_centres_[c][i] + shift.data()[i]);
    }
    return {std::move(data), *like, fit_as_it_is(*like, options_.fit)};
  }

  /// Runs these toys, and hands each to `done`, one at a time and in any order.
  void run_all(std::span<const std::size_t> numbers, const std::function<void(toy_record)>& done) {
    std::mutex mutex;
    std::exception_ptr failure;
    std::atomic<bool> failed = false;
    parallel_for(numbers.size(), threads(), [&](std::size_t i, std::size_t thread) {
      if (failed) return;
      try {
        const fit_result result = run(numbers[i], thread).result;
        toy_record record{numbers[i], result.events(), result.status(), result.nll(), result.values()};
        for (const parameter& p : parameters_) record.errors.push_back(result[p].error);
        const std::scoped_lock lock{mutex};
        done(std::move(record));
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    });
    if (failure) std::rethrow_exception(failure);
  }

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
    runs_on_ = named ? backend{concat("cpu:", small ? 1 : threads)} : options_.runs_on;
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

inline study_identity toy_runner::identity() const {
  identity_builder study;
  study.add_size(generator_.expected_events());
  study.add_model(generating_, generator_.point(), false);
  study.add_model(fitted_, {fitted_.parameters(), at_truth(fitted_.parameters())}, true);
  const fit_options& fit = options_.fit;
  study.add_numbers({options_.events ? static_cast<double>(*options_.events) : -1.0, fit.tolerance,
                     static_cast<double>(fit.max_passes), static_cast<double>(fit.errors),
                     static_cast<double>(fit.start.size())});
  for (const auto* settings : {&fit.start, &fit.fixed})
    for (const auto& [target, value] : *settings) {
      study.add_name(target.name());
      study.add_numbers({value});
    }
  for (std::size_t c = 0; c < centres_.size(); ++c) {
    const constraint& known = options_.constraints[c];
    const std::vector<parameter> constrained = parameters_of(known.quantities());
    for (const parameter& p : constrained) study.add_name(p.name());
    study.add_numbers(true_centres_[c]);
    const Eigen::MatrixXd& root = known.covariance_root();
    study.add_numbers(std::vector(root.data(), root.data() + root.size()));
    const parameter_point truth{constrained, at_truth(constrained)};
    for (const expression& quantity : known.quantities()) study.add_quantity(quantity, truth);
  }
  for (const observable& x : generating_.tree()->given) {
    std::string values;
    if (options_.conditions)
      values = join((*options_.conditions)[x], " ", [](double v) { return significant(v, 8); });
    study.add_checksum(checksum(values));
  }
  return study.finish(options_.seed, parameters_.size());
}

} // namespace fusefit::detail
