// Draws from a model that is normalised on a sample. Its density is relative to that of the sample, which only the
// sample's own events tell. So those are drawn, each in proportion to its weight times the density.
#pragma once

#include <fusefit/generate/detail/rejection.hpp>
#include <fusefit/model/detail/density.hpp>

#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace fusefit::detail {

/// Immutable, so threads can share it.
class resampler {
public:
  /// `all` are the observables of the whole model.
  resampler(const model_node& node, const parameter_point& point, const std::vector<observable>& all) {
    const auto refuse = [&](const auto&... why) {
      throw model_error(concat("cannot generate from ", node.name, ": ", why...));
    };
    if (!node.given.empty()) refuse("it is normalised on a sample, and conditional on ", quoted_names(node.given));
    for (const observable& x : node.over) {
      const model_node* const shape = sampled_shape_of(node, x);
      if (shape == nullptr || (sample_ && shape->sample->table != sample_->table))
        refuse("some of its terms are negative in places, and not all its observables are in one sample");
      sample_ = shape->sample;
      sources_.push_back(column_of_sample(*sample_, x));
      targets_.push_back(index_of_name(all, x.name()));
    }
    const event_function density{{density_of(node).value()}, point, evaluation::careful};
    std::vector<const double*> columns;
    for (const observable& x : density.observables()) columns.push_back(column_of_sample(*sample_, x));
    std::vector<double> shares(sample_->size);
    machine runner;
    density(runner, columns, shares.size(), std::array{shares.data()});
    for (std::size_t event = 0; event < shares.size(); ++event) {
      const double weight = sample_->weight(event);
      shares[event] = weight == 0 ? 0 : weight * shares[event];
      if (!(shares[event] >= 0 && std::isfinite(shares[event])))
        refuse("event ", event, " of its sample has a weight or a density that is negative or not finite");
    }
    choose_ = chooser{shares};
  }

  void fill(draw_context& context, std::span<const std::size_t> rows) const {
    for (const std::size_t row : rows) {
      const std::size_t event = choose_(context.random.uniform());
      for (std::size_t i = 0; i < sources_.size(); ++i) context.columns[targets_[i]][row] = sources_[i][event];
    }
  }

private:
  std::shared_ptr<const sample_points> sample_;
  std::vector<const double*> sources_;
  std::vector<std::size_t> targets_; ///< the columns that it fills
  chooser choose_;
};

} // namespace fusefit::detail
