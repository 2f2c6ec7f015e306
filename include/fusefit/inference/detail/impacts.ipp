#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/inference/detail/at_result.hpp>
#include <fusefit/inference/impacts.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

/// By name, for each free parameter: the pulls of the constrained quantities that depend on no other.
inline std::map<std::string, std::vector<expression>> pulls_by_parameter(const likelihood& like,
                                                                         const fit_result& result) {
  std::map<std::string, std::vector<expression>> pulls;
  for (const auto& constraint : like.state().parts.declared_constraints)
    for (std::size_t i = 0; i < constraint->centres.size(); ++i) {
      const expression& quantity = constraint->known.quantities()[i];
      std::vector<parameter> free = parameters_of({quantity});
      std::erase_if(free, [&](const parameter& p) { return result[p].fixed; });
      if (free.size() == 1)
        pulls[free.front().name()].push_back(
            (quantity - constraint->centres[i]) /
            constraint->known.covariance_root().row(static_cast<Eigen::Index>(i)).norm());
    }
  return pulls;
}

inline impact impact_of(const likelihood& like, const fit_result& result, const parameter& nuisance,
                        const parameter& p) {
  std::vector<parameter> others = result.parameters();
  std::erase(others, nuisance);
  profiler profile = profiler_of(like, result, {nuisance});
  impact found{nuisance.name()};
  for (const double side : {-1.0, 1.0}) {
    const crossing end = interval_end(profile, result, side, 0.5);
    (side < 0 ? found.down : found.up) = end.point.others[index_of(others, p)] - result[p].value;
    found.valid = found.valid && end.valid && end.point.converged;
  }
  return found;
}

} // namespace detail

FUSEFIT_INLINE impact_table impacts(const likelihood& like, const fit_result& result, const parameter& p) {
  using namespace detail;
  demand_valid(result, "a table of impacts");
  row_of(result, p);
  auto pulls = pulls_by_parameter(like, result);
  impact_table table{p.name(), result[p].error};
  for (const parameter& nuisance : result.parameters()) {
    if (nuisance == p) continue;
    impact& found = table.impacts.emplace_back(impact_of(like, result, nuisance, p));
    if (const std::vector<expression>& own = pulls[nuisance.name()]; own.size() == 1 && !nuisance.blinded())
      found.pull = result.propagate(own.front());
  }
  std::ranges::sort(table.impacts, {},
                    [](const impact& i) { return std::pair{-std::max(std::abs(i.up), std::abs(i.down)), i.name}; });
  return table;
}

FUSEFIT_INLINE std::string impact_table::summary() const {
  using namespace detail;
  std::size_t width = 9;
  for (const impact& i : impacts) width = std::max(width, i.name.size());
  std::string text = concat("impacts on ", name, ", whose error is ", significant(error, 4), '\n');
  const auto add_row = [&](const std::string& first, const std::string& pull, const std::string& up,
                           const std::string& down, bool valid) {
    text += concat("  ", pad_right(first, width), pad_left(pull, 18), pad_left(up, 13), pad_left(down, 13),
                   valid ? "\n" : "  INVALID\n");
  };
  add_row("parameter", "pull", "up", "down", true);
  for (const impact& i : impacts)
    add_row(i.name, i.pull ? concat(decimals(i.pull->value, 2), " +/- ", decimals(i.pull->error, 2)) : "",
            significant(i.up, 4), significant(i.down, 4), i.valid);
  return text;
}

} // namespace fusefit
