// The measurements that a likelihood is made of, and other outcomes that they might have had.
#pragma once

#include <fusefit/generate/detail/generator.hpp>
#include <fusefit/inference/alternatives.hpp>
#include <fusefit/likelihood/detail/constraint_term.hpp>
#include <fusefit/model/detail/as_model.hpp>
#include <fusefit/searches/detail/asimov_events.hpp>
#include <fusefit/searches/detail/fitter.hpp>

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The events of a model.
class event_channel final : public channel {
public:
  explicit event_channel(const likelihood_term& term)
      : model_(as_model({term.declared, term.model})), events_(term.data) {}

  [[nodiscard]] const dataset& observed() const override { return events_; }
  [[nodiscard]] bool weighted() const override { return events_.weighted(); }
  void add_tables(const dataset& sample, std::vector<dataset>& tables) const override { tables.push_back(sample); }
  void identify(digest& identity) const override { identity.add_model(*model_.declared()); }

  [[nodiscard]] dataset asimov_at(const parameter_point& point) const override {
    return asimov_events{*model_.tree(), events_, point}.events();
  }

  [[nodiscard]] sample_maker toys_at(const parameter_point& point) const override {
    if (model_.extended() ? point.evaluate({model_.tree()->total}).front() == 0 : events_.size() == 0)
      return [none = dataset{event_table{model_.observables(), false}}](random_stream&) { return none; };
    generate_options options;
    if (!model_.extended()) options.events = events_.size();
    if (!model_.tree()->given.empty()) options.conditions = events_;
    for (const parameter& p : model_.parameters())
      options.at.push_back({p, point.values[place_of(point.parameters, p)]});
    return [events = std::make_shared<const generator>(model_, std::move(options))](random_stream& random) {
      return (*events)(random, true);
    };
  }

private:
  any_model model_;
  dataset events_;
};

inline parameter_point point_of(const likelihood& like) {
  return point_of(like.all_parameters(), like.settings().values);
}

/// A sample for each channel, and the means of each constraint.
struct outcome {
  std::vector<dataset> samples{};
  std::vector<std::vector<double>> means{};
};

/// Immutable, so threads can share it.
class experiment {
public:
  explicit experiment(std::vector<likelihood> choices) : choices_(std::move(choices)) {
    for (const likelihood& like : choices_) {
      if (like.state().others)
        throw usage_error("toys and Asimov samples need the whole likelihood on each rank: share the toys out with "
                          "search_options::ranks in place of mpi::join");
      channels_.push_back(channels_of(like.state().parts));
      if (measurements_of(like) != measurements_of(choices_.front()))
        throw usage_error(
            "toys and Asimov samples need alternatives that have the same constraints, in the same order");
    }
    for (const auto& constraint : choices_.front().state().parts.declared_constraints)
      centres_.push_back(movable_centres(constraint->known, concat("measurement ", centres_.size())));
  }

  /// Likelihoods of their own, which can take() any outcome.
  [[nodiscard]] fitter replica(const fit_rules& rules, const std::optional<backend>& runs_on = {}) const {
    std::vector<likelihood> copies;
    for (const likelihood& original : choices_) {
      const likelihood_parts& declared = original.state().parts;
      likelihood_parts parts{.penalties = declared.penalties, .parameters = declared.parameters};
      for (const auto& term : declared.terms) {
        likelihood_term copy = *term;
        if (runs_on) copy.runs_on = *runs_on;
        parts.add(std::move(copy));
      }
      likelihood& like = copies.emplace_back(std::move(parts));
      for (std::size_t c = 0; c < centres_.size(); ++c)
        like += constraint_about(declared.declared_constraints[c]->known, {centres_[c].begin(), centres_[c].end()});
      like += likelihood{{.parameters = declared.parameters}, original.settings()};
    }
    return {copies, rules};
  }

  void take(fitter& replica, const outcome& other) const {
    for (std::size_t k = 0; k < choices_.size(); ++k) {
      std::vector<dataset> tables;
      for (std::size_t c = 0; c < other.samples.size(); ++c) channels_[k][c]->add_tables(other.samples[c], tables);
      replica.choice_at(k).state().replace_data(tables);
    }
    for (std::size_t c = 0; c < centres_.size(); ++c)
      for (std::size_t i = 0; i < centres_[c].size(); ++i) replica.set(centres_[c][i], other.means[c][i]);
  }

  /// At the point of one alternative.
  [[nodiscard]] outcome asimov(std::size_t choice, const parameter_point& point) const {
    outcome made{.means = true_means(choice, point)};
    for (const auto& source : channels_[choice]) made.samples.push_back(source->asimov_at(point));
    return made;
  }

  [[nodiscard]] std::function<outcome(random_stream&)> toys(std::size_t choice,
                                                            const parameter_point& point) const {
    std::vector<sample_maker> makers;
    for (const auto& source : channels_[choice]) makers.push_back(source->toys_at(point));
    return [makers, truths = true_means(choice, point),
            &constraints = choices_[choice].state().parts.declared_constraints](random_stream& random) {
      outcome made;
      for (std::size_t c = 0; c < truths.size(); ++c)
        made.means.push_back(measured_again(constraints[c]->known, truths[c], random));
      for (const sample_maker& make : makers) made.samples.push_back(make(random));
      return made;
    };
  }

  /// The one backend of all terms, if they have the same.
  [[nodiscard]] std::optional<backend> common_backend() const {
    std::vector<backend> all;
    for (const likelihood& like : choices_)
      for (const auto& term : like.state().parts.terms) enrol(all, term->runs_on);
    if (all.empty()) return backend{"cpu"};
    return all.size() == 1 ? std::optional{all.front()} : std::nullopt;
  }

  /// Adds the models, data, constraints and parameters. Checkpoints hold that, so it must not change.
  void identify(digest& identity) const {
    for (std::size_t k = 0; k < choices_.size(); ++k) {
      const likelihood& like = choices_[k];
      for (const auto& source : channels_[k]) {
        source->identify(identity);
        identify_sample(source->observed(), identity);
      }
      for (const auto& constraint : like.state().parts.declared_constraints)
        for (const expression& quantity : constraint->known.quantities()) identity.add_formula(quantity);
      identity.add_numbers(measurements_of(like));
      for (std::size_t place = 0; const parameter& p : like.all_parameters()) {
        identity.add_text(p.name());
        identity.add_numbers(std::array{like.settings().values[place], p.min(), p.max(),
                                        like.settings().is_free(place) ? 1.0 : 0.0});
        ++place;
      }
    }
  }

private:
  static std::vector<std::shared_ptr<const channel>> channels_of(const likelihood_parts& parts) {
    std::vector<std::shared_ptr<const channel>> channels;
    for (const auto& term : parts.terms) {
      if (term->binned && term->binned->is_first) channels.push_back(term->binned->source);
      if (term->binned) continue;
      if (!term->model)
        throw model_error(
            concat("no toy or Asimov sample can be made of ", term->name, ", since it is not a model's density"));
      channels.push_back(std::make_shared<const event_channel>(*term));
    }
    return channels;
  }

  /// All the numbers of the constraints.
  static std::vector<double> measurements_of(const likelihood& like) {
    std::vector<double> numbers;
    std::vector<expression> centres;
    for (const auto& constraint : like.state().parts.declared_constraints) {
      const Eigen::MatrixXd& root = constraint->known.covariance_root();
      numbers.insert(numbers.end(), root.data(), root.data() + root.size());
      numbers.push_back(constraint->known.is_poisson() ? -1 : 0);
      append(centres, constraint->centres);
    }
    append(numbers, point_of(like).evaluate(centres));
    return numbers;
  }

  [[nodiscard]] std::vector<std::vector<double>> true_means(std::size_t choice,
                                                            const parameter_point& point) const {
    const auto& constraints = choices_[choice].state().parts.declared_constraints;
    std::vector<expression> quantities;
    for (const auto& constraint : constraints) append(quantities, constraint->known.quantities());
    const std::vector<double> values = point.evaluate(quantities);
    std::vector<std::vector<double>> means;
    for (auto next = values.begin(); const auto& constraint : constraints)
      next += std::ssize(means.emplace_back(next, next + std::ssize(constraint->centres)));
    return means;
  }

  std::vector<likelihood> choices_;
  std::vector<std::vector<std::shared_ptr<const channel>>> channels_; ///< of each of those
  std::vector<std::vector<parameter>> centres_;                       ///< of each constraint
};

} // namespace fusefit::detail
