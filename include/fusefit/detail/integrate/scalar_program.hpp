// Evaluates the part of a model that runs once a call: coefficients, normalisations and their derivatives.
#pragma once

#include <fusefit/detail/graph/tape.hpp>
#include <fusefit/detail/integrate/sums.hpp>
#include <fusefit/detail/integrate/tabulation.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Makes the job for some integrals over one sample.
using sample_job_factory = std::function<std::unique_ptr<quadrature_job>(
    const graph&, const std::vector<node_id>& integrals, const sample_points&)>;

/// A tape and the quadratures that it needs. Integrals may depend on others, so they run in stages, with the tape
/// between them. One is not done again while its coefficients stay the same.
class scalar_program {
public:
  scalar_program() = default;

  /// Without a factory, samples are summed on the calling thread.
  scalar_program(const graph& g, std::vector<node_id> roots, const sample_job_factory& for_samples = {})
      : results_(roots.size()) {
    numbering surveyed;
    std::vector<const survey*> surveys;
    for (const auto& [stage, survey_id, members] : group_quadratures(g, roots)) {
      if (g.attached(survey_id).over->tables) {
        add_tabulation(g, survey_id, members);
        append(roots, members);
        continue;
      }
      const std::shared_ptr<const sample_points>& sample = g.attached(survey_id).over->sample;
      if (sample && members.front() == survey_id) continue; // it has no panels to choose
      stages_.resize(std::max(stages_.size(), stage));
      job& next = stages_[stage - 1].emplace_back(job{.members = members});
      if (sample) {
        next.sums =
            for_samples ? for_samples(g, members, *sample) : std::make_unique<sample_sums>(g, members, *sample);
      } else if (const std::size_t place = surveyed.enrol(survey_id); place == surveys.size()) {
        next.points = std::make_unique<survey>(g, survey_id);
        surveys.push_back(next.points.get());
      } else {
        next.sums = std::make_unique<panel_sums>(g, members, *surveys[place]);
        next.coefficients = surveys[place]->coefficients(); // which decide its points
      }
      const std::vector<node_id>& own = next.points ? next.points->coefficients() : next.sums->coefficients();
      next.coefficients.insert(next.coefficients.begin(), own.begin(), own.end());
      next.inputs.resize(next.coefficients.size());
      next.results.resize(members.size());
      append(roots, next.coefficients);
      append(roots, members);
    }
    tape_ = tape{g, roots};
    values_ = tape_.initial();
    for (const tabulation& t : tabulations_)
      for (const node_id id : t.ones) values_[tape_.place(id)] = 1;
  }

  /// The tape, if it is all there is to run.
  [[nodiscard]] const tape* plain_tape() const {
    return stages_.empty() && tabulations_.empty() ? &tape_ : nullptr;
  }

  /// The values of the roots. They stay valid until the next run.
  std::span<const double> run(std::span<const double> inputs) {
    tape_.set_inputs(values_, inputs);
    for (const tabulation& t : tabulations_) values_[tape_.place(t.stamp)] = t.source->fill(inputs, t.wanted);
    tape_.run(values_);
    for (std::vector<job>& stage : stages_) {
      for (job& j : stage) perform(j);
      if (!stage.empty()) tape_.run(values_);
    }
    tape_.read(values_, results_);
    return results_;
  }

private:
  struct job {
    std::vector<node_id> members;
    std::vector<node_id> coefficients{};
    std::unique_ptr<survey> points{};
    std::unique_ptr<quadrature_job> sums{};
    std::vector<double> inputs{};
    std::vector<double> results{};
    bool is_done = false; ///< for those inputs
  };

  /// Tables depend on the inputs alone, so they are filled first.
  struct tabulation {
    node_id stamp = zero_node;
    std::shared_ptr<table_source> source;
    wanted_tables wanted{};
    std::vector<node_id> ones{}; ///< the first derivatives of its changes. All others are 0.
  };

  void add_tabulation(const graph& g, node_id stamp, const std::vector<node_id>& members) {
    if (members.front() == stamp) return tabulations_.push_back({stamp, g.attached(stamp).over->tables});
    tabulation& t = *std::ranges::find(tabulations_, stamp, &tabulation::stamp);
    for (const node_id id : members) {
      const auto order = static_cast<std::size_t>(g[g[id].operands[2]].number());
      t.wanted.order = std::max(t.wanted.order, order);
      if (order == 1) t.ones.push_back(id);
      if (order != 0) enrol<std::size_t>(t.wanted.inputs, g[g[id].operands[0]].datum);
    }
    std::ranges::sort(t.wanted.inputs);
  }

  /// One survey; or the integrals on its points that run in one stage.
  struct quadrature_group {
    std::size_t stage = 0;
    node_id survey_id = zero_node;
    std::vector<node_id> members{};
  };

  /// Those that the roots need, each survey before its integrals.
  static std::vector<quadrature_group> group_quadratures(const graph& g, const std::vector<node_id>& roots) {
    std::vector<quadrature_group> groups;
    numbering known;
    std::vector<std::size_t> stage(g.size());
    for (const node_id id : g.needed(roots)) {
      for (const node_id operand : g[id].used()) stage[id] = std::max(stage[id], stage[operand]);
      if (!is_quadrature(g[id].code)) continue;
      const node_id survey_id = g[id].code == op::survey ? id : g[id].operands[1];
      const std::size_t place = known.enrol(++stage[id] * g.size() + survey_id);
      if (place == groups.size()) groups.push_back({stage[id], survey_id});
      groups[place].members.push_back(id);
    }
    return groups;
  }

  void perform(job& j) {
    for (std::size_t i = 0; i < j.inputs.size(); ++i) {
      const double value = values_[tape_.place(j.coefficients[i])];
      j.is_done = std::exchange(j.inputs[i], value) == value && j.is_done;
    }
    if (j.is_done) return;
    if (j.points)
      j.results.front() = j.points->run(j.inputs);
    else
      j.sums->run(std::span{j.inputs}.first(j.sums->coefficients().size()), j.results);
    for (std::size_t i = 0; i < j.results.size(); ++i) values_[tape_.place(j.members[i])] = j.results[i];
    j.is_done = true;
  }

  tape tape_;
  std::vector<double> values_;
  std::vector<double> results_;
  std::vector<tabulation> tabulations_;
  std::vector<std::vector<job>> stages_;
};

} // namespace fusefit::detail
