#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/model/compose.hpp>
#include <fusefit/model/event_function.hpp>
#include <fusefit/study/toy_file.hpp>

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Adds a model's declarations to an identity, and at 32 fixed points the densities of it and of all its
/// parts, which show its formulas. The whole alone would hide a narrow peak.
inline void add_to_identity(study_identity& study, const any_model& model, const parameter_point& point) {
  for (std::size_t i = 0; i < point.parameters.size(); ++i) {
    const parameter& p = point.parameters[i];
    study.names += json_text(p.name());
    append(study.numbers, {point.values[i], p.min(), p.max(), p.fixed() ? 1.0 : 0.0});
  }
  event_table probes{model.observables(), false};
  for (const observable& x : probes.observables) {
    study.names += json_text(x.name());
    for (const interval window : x.windows()) append(study.numbers, {window.lo, window.hi});
  }
  constexpr std::size_t count = 32;
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<double> row;
    for (const observable& x : probes.observables) {
      const interval window = x.windows()[i % x.windows().size()];
      const std::size_t step = i * (2 * row.size() * row.size() + 8 * row.size() + 1) % count;
      row.push_back(std::lerp(window.lo, window.hi, (static_cast<double>(step) + 0.37) / count));
    }
    probes.add_row(row);
  }
  const dataset points{std::move(probes)};
  std::vector<expression> logarithms;
  for (std::vector parts{model.tree()}; !parts.empty();) {
    const model_tree part = parts.back();
    parts.pop_back();
    logarithms.push_back(density_of(*part).logarithm());
    append(parts, part->children);
  }
  for (const std::vector<double>& values :
       event_function{logarithms, point, evaluation::careful}(points, points.size()))
    append(study.numbers, values);
}

} // namespace fusefit::detail
