// Says why a point is impossible, and looks for a negative density where there are no events.
#pragma once

#include <fusefit/likelihood/detail/evaluator.hpp>
#include <fusefit/model/detail/on_sample.hpp>

#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {

/// An event formula's factor, exponent and checked values, in that order.
inline std::vector<node_id> copy_parts(const event_formula& formula, evaluation mode, graph& target) {
  return for_evaluation(formula.nodes(), target, mode)(formula.parts());
}

inline std::string term_text(const likelihood_parts& parts, std::size_t t) {
  return parts.terms.size() == 1 || parts.terms[t]->binned ? parts.terms[t]->name
                                                           : concat("term ", t, ", ", parts.terms[t]->name, ',');
}

inline std::string fault_of_event(const compiled_term& term, row_kind rows, const std::string& name,
                                  std::span<const double> parts) {
  if (rows == row_kind::residual)
    return std::isfinite(parts[0]) ? "" : concat("its distance from ", name, " is not finite");
  for (std::size_t i = 0; i < term.event_needs.size(); ++i)
    if (!term.event_needs[i].allowed.contains(parts[2 + i])) return term.event_needs[i].complaint(parts[2 + i]);
  const double logarithm = std::log(std::abs(parts[0])) + parts[1];
  if (parts[0] > 0 && std::isfinite(logarithm)) return {};
  const char* const what = std::isnan(logarithm)
                               ? "not a number"
                               : (logarithm == -infinity ? "0" : (parts[0] < 0 ? "negative" : "infinite"));
  return concat(rows == row_kind::bin ? "the integral of " : "the density of ", name, " is ", what);
}

inline std::string first_faulty_event(const compiled_term& term, const likelihood_term& declared,
                                      const std::string& name, std::span<const double> coefficients) {
  const dataset& data = declared.data;
  graph g;
  const tape formulas{g, copy_parts(*term.whole, evaluation::careful, g)};
  const std::vector<const double*> columns = term.observables_in(data);
  std::vector<double> values = formulas.initial();
  std::vector<double> parts(formulas.outputs().size());
  formulas.set_inputs(values, coefficients);
  for (std::size_t event = 0; event < data.size(); ++event) {
    if (data.weighted() && data.weights()[event] == 0) continue;
    formulas.set_event(values, columns, event);
    formulas.run(values);
    formulas.read(values, parts);
    if (const std::string fault = fault_of_event(term, declared.rows(), name, parts); !fault.empty()) {
      if (declared.binned) return concat(declared.binned->name_of(event), ": ", fault);
      std::vector<double> at;
      for (const observable& x : term.observables) at.push_back(data[x][event]);
      return concat("event ", event, at.empty() ? "" : concat(" (", place_text(term.observables, at), ')'), ": ",
                    fault);
    }
  }
  return {};
}

/// The first parameter, shape or event that makes the point impossible; empty if there is none.
inline std::string find_fault(evaluator& calls, const likelihood_parts& parts, std::span<const double> values) {
  const compiled_likelihood& compiled = calls.compiled();
  for (std::size_t p = 0; p < values.size(); ++p)
    if (!std::isfinite(values[p]))
      return concat("parameter '", compiled.parameters()[p].name(), "' is ", values[p]);
  const std::span<const double> prepared = calls.prepare(values);
  if (const std::size_t broken = compiled.broken_need(prepared); broken < compiled.needs().size())
    return compiled.needs()[broken].complaint(prepared[compiled.first_need() + broken]);
  for (std::size_t t = 0; t < parts.terms.size(); ++t) {
    const compiled_term& term = compiled.terms()[t];
    std::string fault =
        first_faulty_event(term, *parts.terms[t], term_text(parts, t), prepared.subspan(term.first_coefficient));
    if (!fault.empty()) return fault;
  }
  return {};
}

/// Whether an impossible point is not worth leaving: no free parameter has a say in what is wrong, or a quadrature
/// has run out of panels, which takes long and would happen again.
inline bool is_hopeless(evaluator& calls, const std::vector<parameter>& free, std::span<const double> values) {
  const std::vector<requirement>& needs = calls.compiled().needs();
  const std::span<const double> found = calls.prepare(values).subspan(calls.compiled().first_need());
  for (std::size_t i = 0; i < needs.size(); ++i) {
    if (needs[i].allowed.contains(found[i])) continue;
    if (root_of(needs[i].value).code == op::survey && std::isinf(found[i])) return true;
    bool can_change = false;
    for (const parameter& p : parameters_of({needs[i].value})) can_change = can_change || contains(free, p);
    if (!can_change) return true;
  }
  return free.empty();
}

/// Searches the whole range of every term's model for a negative density. It keeps its tapes from one search to the
/// next.
class positivity_check {
public:
  /// Says where a density is negative; empty if it is nowhere.
  std::string operator()(evaluator& calls, const likelihood_parts& parts, std::span<const double> values) {
    const std::vector<compiled_term>& terms = calls.compiled().terms();
    const std::span<const double> prepared = calls.prepare(values);
    searches_.resize(terms.size());
    for (std::size_t t = 0; t < terms.size(); ++t) {
      if (const auto& rows = parts.terms[t]->binned; rows && rows->is_first)
        if (std::string fault = rows->source->find_negative(point_of(parts.parameters.all(), values));
            !fault.empty())
          return fault;
      const model_tree& model = parts.terms[t]->model;
      if (!model || !model->may_be_negative) continue;
      if (!searches_[t]) {
        graph g;
        const std::vector<node_id> formulas = copy_parts(*terms[t].whole, evaluation::fast, g);
        searches_[t] = std::make_unique<negative_search>(std::move(g), formulas);
      }
      searches_[t]->set_inputs(prepared.subspan(terms[t].first_coefficient, terms[t].coefficients.size()));
      std::vector<std::size_t> signs{0};
      for (std::size_t i = 0; i < terms[t].event_needs.size(); ++i)
        if (terms[t].event_needs[i].allowed == either_factor_positive) signs.push_back(2 + i);
      for (const std::size_t formula : signs)
        if (const auto at = find_negative(*searches_[t], formula, *model, terms[t].observables))
          return concat("the density of ", term_text(parts, t), " is negative", at->empty() ? "" : " at ",
                        place_text(terms[t].observables, *at));
    }
    return {};
  }

private:
  std::vector<std::unique_ptr<negative_search>> searches_;
};

} // namespace fusefit::detail
