// The JSON that fit_result::to_json writes, as a result again.
#pragma once

#include <fusefit/detail/math/constants.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/hs3/detail/json_file.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

inline fit_status status_from(const node& name) {
  for (int code = 0; code <= static_cast<int>(fit_status::doubtful); ++code)
    if (to_string(static_cast<fit_status>(code)) == name.text()) return static_cast<fit_status>(code);
  name.fail("there is no status ", excerpt(name.text()));
}

/// The file has null for a number that is not finite.
inline Eigen::MatrixXd covariance_of_result(const node& rows, const fit_record& record) {
  std::vector<bool> unconstrained;
  for (const estimate& e : record.estimates)
    if (!e.fixed) unconstrained.push_back(e.unconstrained);
  const std::size_t size = unconstrained.size();
  const auto demand_size = [&](const node& list) {
    if (list.size() != size) list.fail("expected one for each of the ", size, " free parameters");
  };
  demand_size(rows);
  for (const node& row : rows.items()) demand_size(row);
  Eigen::MatrixXd matrix(size, size);
  for (std::size_t i = 0; i < size; ++i)
    for (std::size_t j = 0; j < size; ++j) {
      const json& cell = rows.raw()[i][j];
      matrix.data()[i * size + j] = cell.is_null()     ? (i == j && unconstrained[i] ? infinity : not_a_number)
                                    : cell.is_number() ? cell.get<double>()
                                                       : rows.item(i).item(j).number();
    }
  return matrix;
}

/// Each of the `known` parameters takes the place of the one that has its name.
inline fit_result result_from(std::string_view text, const std::string& file, const std::vector<parameter>& known) {
  const json root = parse_json(text, file);
  const node top{root, file + '#'};
  if (top.text_or("format") != "fusefit-fit-result") top.fail("this is no fit result of fusefit");
  if (top["version"].number() != 1) top["version"].fail("this release of fusefit reads version 1");
  const auto count = [&](const char* key) { return top[key].whole<std::size_t>(0, std::size_t{1} << 62U); };
  const bool is_sandwich = top["errors"].text() == "sandwich";
  if (!is_sandwich && top["errors"].text() != "hessian") top["errors"].fail("expected 'hessian' or 'sandwich'");
  fit_record record{.status = status_from(top["status"]),
                    .message = top["message"].text(),
                    .nll = top.number_or("nll", infinity),
                    .distance = top.number_or("distance_to_minimum", not_a_number),
                    .passes = count("passes"),
                    .batches = top.flag("on_device") ? count("passes") : 0,
                    .events = count("events"),
                    .dropped = count("dropped"),
                    .weighted = is_sandwich,
                    .errors = is_sandwich ? error_method::sandwich : error_method::hessian};
  if (top.flag("valid") != (record.status == fit_status::converged)) top.fail("'valid' and 'status' disagree");
  if (top.flag("valid") && !top.has("nll")) top.fail("a valid result needs its 'nll'");
  for (const node& note : top.items("notes")) record.notes.push_back(note.text());

  std::unordered_map<std::string, parameter> by_name;
  for (const parameter& p : known) by_name.emplace(p.name(), p);
  (void)top["parameters"];
  for (const node& at : top.named_items("parameters")) {
    const bool is_blind = at.flag("blinded");
    const bool is_loose = at.flag("unconstrained");
    const estimate& e =
        record.estimates.emplace_back(estimate{at.name(), is_blind ? not_a_number : at["value"].number(),
                                               at.number_or("error", is_loose ? infinity : not_a_number),
                                               at.flag("fixed"), at.flag("at_limit"), is_loose});
    if (!known.empty() && !by_name.contains(e.name)) at.fail("it is not among the parameters that were given");
    const auto made_anew = [&] {
      return parameter{e.name, is_blind ? 0 : e.value, {.fixed = e.fixed, .blind = is_blind}};
    };
    record.all.push_back(known.empty() ? at.blaming(made_anew) : by_name.at(e.name));
    if (!e.fixed) record.free.push_back(record.all.back());
  }
  record.covariance = covariance_of_result(top["covariance"], record);
  return fit_result{std::move(record)};
}

} // namespace fusefit::detail::hs3
