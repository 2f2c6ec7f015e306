// Evaluates the part of a model that runs once a call: coefficients, normalisations and their derivatives.
#pragma once

#include <fusefit/detail/graph/tape.hpp>
#include <fusefit/detail/integrate/survey.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Several integrals on the points of one survey: a normalisation and its derivatives.
class integral_group {
public:
  integral_group(const graph& g, const std::vector<node_id>& integrals, const survey& points)
      : survey_(&points), points_(points.axes()), totals_(integrals.size()) {
    std::vector<node_id> integrands;
    integrands.reserve(integrals.size());
    for (const node_id id : integrals) integrands.push_back(g[id].operands[0]);
    const loop_body body{g, integrands};
    coefficients_ = body.coefficients;
    for (const std::size_t dummy : body.columns) {
      if (dummy >= most_quadrature_axes) told_.push_back(dummy);
      columns_.push_back(dummy < most_quadrature_axes ? points_.column(dummy)
                                                      : told_columns_.emplace_back(points_.size()).data());
    }
    columns_.push_back(points_.column(points.axes()));

    recipe sums;
    const node_id weight = sums.nodes.leaf(op::column, body.columns.size());
    const evaluation mode = hidden_sums(body.nodes, body.roots).empty() ? evaluation::fast : evaluation::careful;
    for (const node_id f : for_evaluation(body.nodes, sums.nodes, mode)(body.roots))
      sums.sums.push_back(sums.nodes.multiply(weight, f));
    program_ = assemble(sums);
    lanes_.reserve(totals_.size());
  }

  [[nodiscard]] const std::vector<node_id>& coefficients() const { return coefficients_; }

  std::span<const compensated> run(std::span<const double> coefficients) {
    machine_.load(program_, coefficients);
    for (const panel& p : survey_->panels()) {
      points_.lay_out(p);
      for (std::size_t i = 0; i < told_.size(); ++i)
        std::fill_n(told_columns_[i].begin(), points_.size(), survey_->tell(cut_dummy::numbered(told_[i]), p));
      machine_.run(columns_, 0, points_.size(), lanes_);
    }
    for (compensated& total : totals_) total = {};
    lanes_.empty_into(totals_);
    return totals_;
  }

private:
  lane_totals lanes_;
  const survey* survey_;
  panel_points points_;
  std::vector<std::size_t> told_; ///< the dummies that tell of cuts
  std::vector<std::vector<double>> told_columns_;
  std::vector<compensated> totals_;
  std::vector<node_id> coefficients_;
  std::vector<const double*> columns_;
  program program_;
  machine machine_;
};

/// A tape and the quadratures that it needs. Integrals may depend on others, so they run in stages, with the tape
/// between them.
class scalar_program {
public:
  scalar_program() = default;

  scalar_program(const graph& g, std::vector<node_id> roots) : results_(roots.size()) {
    numbering surveyed;
    std::vector<const survey*> surveys;
    for (const auto& [stage, survey_id, members] : group_quadratures(g, roots)) {
      stages_.resize(std::max(stages_.size(), stage));
      job& next = stages_[stage - 1].emplace_back(job{.results = members});
      if (const std::size_t place = surveyed.enrol(survey_id); place == surveys.size()) {
        next.points = std::make_unique<survey>(g, survey_id);
        surveys.push_back(next.points.get());
      } else {
        next.integrals = std::make_unique<integral_group>(g, members, *surveys[place]);
      }
      next.coefficients = next.points ? next.points->coefficients() : next.integrals->coefficients();
      scratch_.resize(std::max(scratch_.size(), next.coefficients.size()));
      append(roots, next.coefficients);
      append(roots, members);
    }
    tape_ = tape{g, roots};
    values_ = tape_.initial();
  }

  /// The tape, if it is all there is to run.
  [[nodiscard]] const tape* plain_tape() const { return stages_.empty() ? &tape_ : nullptr; }

  /// The values of the roots. They stay valid until the next run.
  std::span<const double> run(std::span<const double> inputs) {
    tape_.set_inputs(values_, inputs);
    tape_.run(values_);
    for (std::vector<job>& stage : stages_) {
      for (job& j : stage) perform(j);
      tape_.run(values_);
    }
    tape_.read(values_, results_);
    return results_;
  }

private:
  struct job {
    std::vector<node_id> results;
    std::vector<node_id> coefficients{};
    std::unique_ptr<survey> points{};
    std::unique_ptr<integral_group> integrals{};
  };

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
    const std::span inputs{scratch_.data(), j.coefficients.size()};
    for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = values_[tape_.place(j.coefficients[i])];
    if (j.points) {
      values_[tape_.place(j.results.front())] = j.points->run(inputs);
      return;
    }
    const std::span<const compensated> totals = j.integrals->run(inputs);
    for (std::size_t i = 0; i < totals.size(); ++i) values_[tape_.place(j.results[i])] = totals[i].value();
  }

  tape tape_;
  std::vector<double> values_;
  std::vector<double> results_;
  std::vector<double> scratch_;
  std::vector<std::vector<job>> stages_;
};

} // namespace fusefit::detail
