// From where a minimiser stopped to a result: the errors, and whether it is valid.
#pragma once

#include <fusefit/fit/detail/errors.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/model/detail/event_function.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline std::string why_it_stopped(const likelihood& like, const minimum& found) {
  switch (found.status) {
  case fit_status::impossible_start: {
    const std::string fault = like.explain();
    return fault.empty() ? "the derivatives are not finite at the start" : fault;
  }
  case fit_status::pass_limit: return concat("no minimum after ", found.passes, " passes");
  case fit_status::stalled: {
    const std::string fault = found.obstacle.empty() ? "" : like.explain(found.obstacle);
    return concat("no step lowers the NLL; the minimum may lie at the edge of the possible points, or on a kink",
                  fault.empty() ? "" : "; a step further, ", fault);
  }
  case fit_status::cancelled: return "the progress callback asked to stop";
  default: return {};
  }
}

/// The terms of a sum that have no events, on any process. One without a yield adds nothing at all.
inline std::vector<std::string> empty_terms(likelihood_state& state) {
  const auto& terms = state.parts.terms;
  std::vector<std::size_t> channels; // not the patches of a source model, which differ between processes
  std::vector<double> counts;
  for (std::size_t t = 0; t < terms.size(); ++t) {
    if (!terms[t]->model) continue;
    channels.push_back(t);
    append(counts, {static_cast<double>(terms[t]->data.size()), static_cast<double>(terms[t]->data.dropped())});
  }
  if (state.others) state.others->add(counts, state.point, nullptr);
  std::vector<std::string> notes;
  for (std::size_t i = 0; i < channels.size(); ++i) {
    const bool extended = terms[channels[i]]->yields.has_value();
    if (counts[2 * i] == 0 && (!extended || channels.size() > 1))
      notes.push_back(concat(term_text(state.parts, channels[i]), " has no events (", counts[2 * i + 1],
                             " were outside the range)", extended ? "" : " and no yield, so it adds nothing"));
  }
  return notes;
}

inline std::vector<std::string> biases_of(const likelihood_parts& parts) {
  std::vector<std::string> notes;
  for (const auto& term : parts.terms)
    if (term->binned && term->binned->is_first) notes.push_back(term->binned->source->bias());
  std::erase(notes, "");
  return notes;
}

/// How the first of the models' claims that is false at a point is so; empty if all hold.
inline std::string false_claim(const likelihood_state& state) {
  const parameter_point point = point_of(state.parameters(), state.point);
  for (const auto& term : state.parts.terms)
    for (const claim& check : term->claims)
      if (std::string fault = check(point); !fault.empty()) return fault;
  return {};
}

/// The terms whose Monte Carlo sample adds more than about 5 % to the errors.
inline std::vector<std::string> small_samples(likelihood_state& state) {
  constexpr double enough = 10;
  std::vector<std::string> notes;
  const parameter_point point = point_of(state.parameters(), state.point);
  for (std::size_t t = 0; t < state.parts.terms.size() && state.parts.has_sample; ++t) {
    const likelihood_term& term = *state.parts.terms[t];
    if (!term.model || !term.model->has_sample) continue;
    double worth = infinity;
    for (const model_node* shape : term.numerical_shapes)
      if (shape->sample) worth = std::min(worth, effective_sample_size(*shape, point));
    std::array events{term.data.sum_of_weights() / term.data.table().typical_weight};
    if (state.others) state.others->add(events, state.point, nullptr);
    if (worth < enough * events[0])
      notes.push_back(concat("the Monte Carlo sample of ", term_text(state.parts, t), " is worth only ",
                             decimals(worth, 0), " events beside the data's ", decimals(events[0], 0),
                             "; the errors leave out its fluctuations, which make them about ",
                             significant(std::sqrt(1 + events[0] / worth), 3), " times as large"));
  }
  return notes;
}

class verdict {
public:
  verdict(const likelihood& like, const minimum& found, error_method errors) : like_(like), found_(found) {
    const auto size = std::ssize(found.point.x);
    if (errors == error_method::automatic)
      errors = like.weighted() ? error_method::sandwich : error_method::hessian;
    record_ = {.status = found.status,
               .message = why_it_stopped(like, found),
               .nll = found.point.nll,
               .distance = found.distance,
               .passes = found.passes,
               .batches = found.batches,
               .events = like.events(),
               .dropped = like.dropped(),
               .weighted = like.weighted(),
               .errors = errors,
               .all = like.all_parameters(),
               .free = like.parameters(),
               .covariance = Eigen::MatrixXd::Constant(size, size, not_a_number),
               .notes = call_at(like, found.point.x, empty_terms),
               .around = found.around};
    append(record_.notes, like.state().parts.notes);
    add_values();
    if (!found.point.usable) return;
    if (found.around.first_rise > 0)
      record_.notes.push_back(
          concat("there are several minima within the limits; the NLL of the one nearest to the start is ",
                 significant(found.around.first_rise, 3), " higher"));
    check_model();
    if (found.point.exact) add_errors();
    if (record_.status != fit_status::converged && record_.status != fit_status::cancelled) add_likely_causes();
  }

  fit_result result() && { return fit_result{std::move(record_)}; }

private:
  estimate& estimate_of(std::size_t i) { return record_.estimates[like_.settings().free[i]]; }

  void add_fault(fit_status status, const std::string& why) {
    if (why.empty()) return;
    if (record_.status == fit_status::converged) record_.status = status;
    record_.message += (record_.message.empty() ? "" : "; ") + why;
  }

  /// The free parameters whose place passes a test.
  template <std::predicate<std::size_t> Test>
  [[nodiscard]] std::vector<parameter> those(Test test) const {
    std::vector<parameter> list;
    for (std::size_t i = 0; i < record_.free.size(); ++i)
      if (test(i)) list.push_back(record_.free[i]);
    return list;
  }

  [[nodiscard]] std::vector<parameter> moving(roughness kind) const {
    return those([&](std::size_t i) { return found_.rough[i] == kind; });
  }

  void add_values() {
    for (std::size_t p = 0; p < record_.all.size(); ++p)
      record_.estimates.push_back(
          {.name = record_.all[p].name(), .value = like_.settings().values[p], .fixed = true});
    for (std::size_t i = 0; i < record_.free.size(); ++i)
      estimate_of(i) = {.name = record_.free[i].name(),
                        .value = found_.point.x[i],
                        .error = not_a_number,
                        .at_limit = found_.at_limit[i]};
  }

  void check_model() {
    call_at(like_, found_.point.x, [&](likelihood_state& state) {
      add_fault(fit_status::negative_density,
                state.from_any_process(state.find_negative(state.calls(), state.parts, state.point)));
      add_fault(fit_status::doubtful, false_claim(state));
      append(record_.notes, small_samples(state));
      append(record_.notes, biases_of(state.parts));
    });
  }

  void add_errors() {
    const error_analysis errors{like_, found_, record_.errors == error_method::sandwich};
    record_.covariance = errors.covariance();
    record_.nll_scales = errors.scales();
    record_.passes += errors.passes();
    record_.batches += record_.batches != 0 ? errors.passes() : 0;
    for (Eigen::Index i = 0; i < record_.covariance.rows(); ++i) {
      estimate_of(i).error = std::sqrt(record_.covariance(i, i));
      estimate_of(i).unconstrained = estimate_of(i).error == infinity;
    }
    if (const auto loose = those([&](std::size_t i) { return estimate_of(i).unconstrained; }); !loose.empty())
      add_fault(fit_status::not_positive_definite,
                concat("the data leave ", quoted_names(loose), " unconstrained"));
    if (!errors.lost().empty())
      add_fault(fit_status::doubtful, concat("the profile of ", quoted_names(errors.lost()),
                                             " falls below this minimum or does not converge"));
    if (!errors.at_edge().empty())
      add_fault(fit_status::doubtful,
                concat(quoted_names(errors.at_edge()), " ran into the impossible value 0, "
                                                       "where the error is far too small: declare a limit there"));
    explain_rough_errors();
  }

  void explain_rough_errors() {
    if (const auto movers = moving(roughness::kink); !movers.empty())
      record_.notes.push_back(concat("a kink of the density moves with ", quoted_names(movers),
                                     ", so for that the scores' outer product stands in for the Hessian"));
    for (const auto& [kind, what] : {std::pair{roughness::endpoint, "an endpoint"}, {roughness::step, "a step"}})
      for (const parameter& p : moving(kind))
        record_.notes.push_back(concat(what, " of the density moves with '", p.name(),
                                       "', so its error is the distance that holds 68.3 % of the likelihood"));
    if (const auto lost = those([&](std::size_t i) { return is_on_pole(found_.point, i, found_.rough[i]); });
        !lost.empty())
      add_fault(fit_status::doubtful, concat("the endpoint that moves with ", quoted_names(lost),
                                             " has run into an event of negative weight"));
    record_.on_steps = moving(roughness::step);
    if (const auto movers = moving(roughness::shared_step); !movers.empty())
      add_fault(fit_status::doubtful, concat("one step of the density moves with ", quoted_names(movers),
                                             ": for errors, give each step a single parameter for its position"));
  }

  void add_likely_causes() {
    if (like_.events() == 0 && like_.dropped() != 0)
      add_fault(record_.status, concat("all ", like_.dropped(), " events were outside the range"));
    if (const std::string fault = like_.explain(); !fault.empty())
      add_fault(record_.status, "the start was impossible: " + fault);
  }

  const likelihood& like_;
  const minimum& found_;
  fit_record record_;
};

} // namespace fusefit::detail
