// What the copies of a likelihood share.
#pragma once

#include <fusefit/likelihood/detail/diagnosis.hpp>
#include <fusefit/likelihood/detail/peers.hpp>
#include <fusefit/likelihood/detail/roughness.hpp>
#include <fusefit/likelihood/likelihood.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct likelihood_state {
  likelihood_parts parts;
  event_counts events = count_events();
  std::shared_ptr<peers> others{};

  // The rest is guarded by the mutex.
  std::mutex mutex{};
  /// All parameters' values, for the next call.
  std::vector<double> point = std::vector<double>(parameters().size());
  std::unique_ptr<evaluator> compiled{};
  planned_point planned{.is_checked = true};          ///< what that is, or will be, compiled for
  std::optional<std::vector<std::size_t>> holdable{}; ///< the parameters that it may take as constants
  positivity_check find_negative{};
  roughness_check find_roughness{};

  explicit likelihood_state(likelihood_parts declared) : parts(std::move(declared)) {}
  likelihood_state(likelihood_parts declared, event_counts counted) : parts(std::move(declared)), events(counted) {}

  [[nodiscard]] const std::vector<parameter>& parameters() const { return parts.parameters.all(); }

  /// Those of this process.
  [[nodiscard]] event_counts count_events() const {
    event_counts counts;
    for (const auto& term : parts.terms) counts.add(term->events());
    return counts;
  }

  /// Takes on another's parts, whose names have been checked, and forgets what it has compiled. No copy may share
  /// this state.
  void add(const likelihood_state& more) {
    forget_compiled();
    planned = {.is_checked = true};
    holdable.reset();
    parts.add(more.parts);
    events.add(more.events);
  }

  void forget_compiled() {
    compiled.reset();
    find_negative = {};
    find_roughness = {};
  }

  /// Sets the values for the next call. A fixed parameter of a hard integral is compiled in as a constant, so that
  /// what depends on no other is done once. It is compiled again when a copy has released or changed one.
  void take_settings(const likelihood_settings& settings) {
    point = settings.values;
    if (!holdable) holdable = parts.fixed_in_hard_integrals();
    for (const std::size_t p : *holdable) {
      const bool is_held = !settings.is_free(p) && point[p] == parameters()[p].value();
      planned.held.resize(point.size());
      if (planned.held[p] == is_held) continue;
      planned.held[p] = is_held;
      planned.values.clear();
      forget_compiled();
    }
  }

  /// Compiled on first use, so that building a long sum term by term costs little.
  evaluator& calls();

  /// Gives each term other events, and keeps what has been compiled. No copy may be in use elsewhere.
  void replace_data(const std::vector<dataset>& data) {
    for (std::size_t t = 0; t < parts.terms.size(); ++t) parts.own_term(t).data = data[t];
    events = count_events();
    if (compiled && !compiled->suits(parts)) forget_compiled();
    if (compiled) compiled->use_data(parts);
  }

  /// On this process's events.
  std::span<double> evaluate_here(pass_kind kind, const std::vector<std::size_t>& free, coverage rows) {
    const std::span<double> results = calls().evaluate(kind, free, point, rows);
    if (!compiled->wants_new_plan()) return results;
    planned.values = point;
    forget_compiled();
    return calls().evaluate(kind, free, point, rows);
  }

  /// Passes over a sample are collective, so no process may start one unless all are at this point, and ready.
  void agree_to_start(pass_kind kind, const std::vector<std::size_t>& free) {
    std::exception_ptr failure;
    try {
      calls().call_for(kind, free);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    others->add({}, point, failure);
  }

  std::span<const double> evaluate(pass_kind kind, const std::vector<std::size_t>& free,
                                   coverage rows = coverage::all) {
    if (!others) return evaluate_here(kind, free, rows);
    std::span<double> results;
    std::vector<double> placeholder;
    std::exception_ptr failure;
    try {
      if (parts.has_sample) agree_to_start(kind, free);
      results = evaluate_here(kind, free, rows);
    } catch (const std::exception&) {
      failure = std::current_exception();
      placeholder.resize(result_layout{kind, free.size()}.size());
      results = placeholder;
    }
    others->add(results, point, failure);
    if (!std::isfinite(results.front())) results.front() = infinity;
    return results;
  }

  /// Whether most of the work of a call is over terms that have a subsample.
  bool has_subsample() {
    if (subsample::rows_of(events.kept) == events.kept) return false;
    if (parts.has_sample) return false;
    constexpr double for_quadrature = 300'000;
    // The rows that are spared, and those that are left.
    std::array rows{0.0, calls().call_for(pass_kind::value, {}).plan.is_all_tapes() ? 0 : for_quadrature};
    for (const term_group& group : calls().groups()) {
      rows[0] += static_cast<double>(group.rows(coverage::all) - group.rows(coverage::subsample));
      rows[1] += static_cast<double>(group.rows(coverage::subsample));
    }
    if (others) others->add(rows, point, nullptr);
    return rows[0] > 4 * rows[1];
  }

  /// The worst that any process finds: the terms of a source model follow its own photons.
  std::vector<roughness> roughness_of(const std::vector<std::size_t>& free) {
    std::vector<roughness> kinds = find_roughness(calls().compiled(), parts, free, point);
    if (!others) return kinds;
    constexpr std::size_t levels = static_cast<std::size_t>(roughness::shared_step) + 1;
    std::vector<double> votes(levels * kinds.size());
    for (std::size_t i = 0; i < kinds.size(); ++i) votes[levels * i + static_cast<std::size_t>(kinds[i])] = 1;
    others->add(votes, point, nullptr);
    for (std::size_t i = 0; i < votes.size(); ++i)
      if (votes[i] > 0) kinds[i / levels] = static_cast<roughness>(i % levels);
    return kinds;
  }

  [[nodiscard]] std::string from_any_process(const std::string& text) const {
    return others ? others->first_text(text) : text;
  }
};

} // namespace fusefit::detail
