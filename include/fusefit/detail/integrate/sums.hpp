// Several integrals on the same points: a normalisation and its derivatives.
#pragma once

#include <fusefit/detail/integrate/survey.hpp>
#include <fusefit/detail/simd/machine.hpp>
#include <fusefit/detail/util/polymorphic.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace fusefit::detail {

/// A step of a call that no tape can do.
class quadrature_job : public polymorphic {
public:
  /// The uniform nodes whose values run() takes.
  [[nodiscard]] virtual const std::vector<node_id>& coefficients() const = 0;

  virtual void run(std::span<const double> coefficients, std::span<double> results) = 0;
};

inline std::vector<node_id> integrands_of(const graph& g, const std::vector<node_id>& integrals) {
  std::vector<node_id> integrands;
  integrands.reserve(integrals.size());
  for (const node_id id : integrals) integrands.push_back(g[id].operands[0]);
  return integrands;
}

/// The weighted sums of a body's roots. The weights, if any, are the column after the body's own.
class weighted_sums {
public:
  weighted_sums(const loop_body& body, bool weighted) : totals_(body.roots.size()) {
    recipe sums;
    const node_id weight = weighted ? sums.nodes.leaf(op::column, body.columns.size()) : one_node;
    const evaluation mode = hidden_sums(body.nodes, body.roots).empty() ? evaluation::fast : evaluation::careful;
    for (const node_id f : for_evaluation(body.nodes, sums.nodes, mode)(body.roots))
      sums.sums.push_back(sums.nodes.multiply(weight, f));
    program_ = assemble(sums);
    machine_.reserve(program_);
    lanes_.reserve(totals_.size());
  }

  void start(std::span<const double> coefficients) {
    machine_.load(program_, coefficients);
    for (compensated& total : totals_) total = {};
  }

  /// For a few thousand rows at most.
  void add(column_pointers columns, std::size_t begin, std::size_t end) {
    machine_.run(columns, begin, end, lanes_);
    lanes_.empty_into(totals_);
  }

  void read(std::span<double> results) const {
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = totals_[i].value();
  }

private:
  lane_totals lanes_;
  std::vector<compensated> totals_;
  program program_;
  machine machine_;
};

/// Integrals on the panels of a survey.
class panel_sums final : public quadrature_job {
public:
  panel_sums(const graph& g, const std::vector<node_id>& integrals, const survey& points)
      : survey_(&points), body_(g, integrands_of(g, integrals), first_numbers(points.axes())), sums_(body_, true),
        numbers_((body_.columns.size() + 1) * rows) {
    for (std::size_t c = 0; c <= body_.columns.size(); ++c) columns_.push_back(column(c));
  }

  [[nodiscard]] const std::vector<node_id>& coefficients() const override { return body_.coefficients; }

  void run(std::span<const double> coefficients, std::span<double> results) override {
    sums_.start(coefficients);
    for (std::span leaves{survey_->rule().leaves()}; !leaves.empty();) {
      std::size_t row = 0;
      for (; row < rows && !leaves.empty(); row += panel::order, leaves = leaves.subspan(1))
        lay_out(leaves.front(), row);
      sums_.add(columns_, 0, row);
    }
    sums_.read(results);
  }

private:
  static constexpr std::size_t rows = 32 * panel::order;

  double* column(std::size_t number) { return &numbers_[number * rows]; }

  void lay_out(const leaf_panel& leaf, std::size_t row) {
    const std::size_t innermost = survey_->axes() - 1;
    leaf.points.lay_out(column(innermost) + row, column(body_.columns.size()) + row, leaf.weight);
    for (std::size_t c = 0; c < body_.columns.size(); ++c)
      if (c != innermost)
        std::fill_n(column(c) + row, panel::order,
                    c < innermost ? leaf.line[c]
                                  : survey_->rule().tell(cut_dummy::numbered(body_.columns[c]), leaf));
  }

  const survey* survey_;
  loop_body body_;
  weighted_sums sums_;
  aligned_doubles numbers_; ///< the axes, the dummies that tell of cuts, and the weights
  std::vector<const double*> columns_;
};

/// Sums over a sample, whose columns are the dummies, on the calling thread.
class sample_sums final : public quadrature_job {
public:
  sample_sums(const graph& g, const std::vector<node_id>& integrals, const sample_points& sample)
      : sample_(sample), body_(g, integrands_of(g, integrals), first_numbers(sample.columns.size())),
        sums_(body_, sample.weights != nullptr) {
    sample_.columns.push_back(sample.weights);
  }

  [[nodiscard]] const std::vector<node_id>& coefficients() const override { return body_.coefficients; }

  void run(std::span<const double> coefficients, std::span<double> results) override {
    constexpr std::size_t chunk = 4096;
    sums_.start(coefficients);
    for (std::size_t first = 0; first < sample_.size; first += chunk)
      sums_.add(sample_.columns, first, std::min(first + chunk, sample_.size));
    sums_.read(results);
  }

private:
  sample_points sample_;
  loop_body body_;
  weighted_sums sums_;
};

} // namespace fusefit::detail
