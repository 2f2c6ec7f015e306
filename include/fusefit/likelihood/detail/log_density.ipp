#pragma once

#include <fusefit/data/detail/ranges.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/likelihood/log_density.hpp>
#include <fusefit/model/detail/density.hpp>
#include <fusefit/model/detail/event_function.hpp>

#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace fusefit {

FUSEFIT_INLINE std::vector<double> log_density(const any_model& model, const dataset& data,
                                               const std::vector<setting>& at) {
  const detail::model_node& root = *model.tree();
  const detail::parameter_point point{model.parameters(), at};
  std::vector<detail::requirement> needs = detail::needs_of(root);
  const detail::factored density = detail::density_of(root, needs);
  needs.push_back(detail::positive(root.total, "the total yield"));
  point.demand(needs);
  detail::check_states(root.given, data);

  std::erase_if(needs, [](const detail::requirement& need) { return !detail::root_of(need.value).has_observable; });
  std::vector<expression> formulas{density.logarithm() - log(root.total)};
  for (const detail::requirement& need : needs) formulas.push_back(need.value);
  auto values = detail::event_function{formulas, point, detail::evaluation::careful}(data, data.size());

  std::vector<std::span<const double>> columns;
  for (const observable& x : root.over) columns.push_back(data[x]);
  for (std::size_t event = 0; event < data.size(); ++event) {
    bool inside = true;
    for (std::size_t i = 0; i < columns.size(); ++i) inside = inside && root.over[i].contains(columns[i][event]);
    if (!inside) values[0][event] = -detail::infinity;
    if (!inside || (data.weighted() && data.weights()[event] == 0)) continue;
    for (std::size_t i = 0; i < needs.size(); ++i)
      if (!needs[i].allowed.contains(values[1 + i][event]))
        throw model_error(detail::concat("event ", event, ": ", needs[i].complaint(values[1 + i][event])));
    if (std::isnan(values[0][event]))
      throw model_error(
          detail::concat("event ", event, ": the density of ", root.name, " is negative or not a number"));
  }
  return std::move(values[0]);
}

} // namespace fusefit
