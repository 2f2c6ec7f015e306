// Searches and toy studies.
#include "functions.hpp"

namespace fusefit::python {
namespace {

void add_searches(function_table& table) {
  table.slow("cls_limit", cls_limit);
  table.slow("limit_scan", limit_scan);
  table.slow("discovery", discovery);
  table.slow("discovery_scan", discovery_scan);
  table.slow("feldman_cousins", feldman_cousins);
  table.quick("ClsResult.summary", &cls_result::summary);
  table.quick("LimitCurve.summary", &limit_curve::summary);
  table.quick("DiscoveryTest.summary", &discovery_test::summary);
  table.quick("DiscoveryCurve.summary", &discovery_curve::summary);
  table.quick("UnifiedInterval.summary", &unified_interval::summary);
}

toy_options joined(toy_options options, const fit_options& of_fits) {
  options.fit = of_fits;
  return options;
}

std::optional<double> any_truth(const toy_results& study, const parameter& p) try {
  return study.truth(p);
} catch (const usage_error&) {
  return std::nullopt;
}

detail::study_record saved_study(const toy_results& study) {
  detail::study_record saved{.fitted = study.parameters(), .truths = {}, .toys = study.toys()};
  for (const parameter& p : saved.fitted) saved.truths.push_back(any_truth(study, p));
  return saved;
}

toy_results restored_study(const detail::study_record& saved) {
  const auto fits = [&](const toy_record& each) {
    return each.values.size() == saved.fitted.size() && each.errors.size() == saved.fitted.size();
  };
  if (saved.truths.size() != saved.fitted.size() || !std::ranges::all_of(saved.toys, fits))
    throw data_error("the pickle of a toy study is damaged");
  return toy_results{saved};
}

void add_toys(function_table& table) {
  table.slow("toy_study", [](const any_model& model, const toy_options& options, const fit_options& of_fits) {
    return toy_study(model, joined(options, of_fits));
  });
  table.slow("run_toy",
             [](const any_model& model, std::size_t number, const toy_options& options,
                const fit_options& of_fits) { return run_toy(model, joined(options, of_fits), number); });
  table.quick("ToyResults.parameters", &toy_results::parameters);
  table.quick("ToyResults.toys", &toy_results::toys);
  table.quick("ToyResults.size", &toy_results::size);
  table.quick("ToyResults.failed", &toy_results::failed);
  table.quick("ToyResults.truth", &toy_results::truth);
  table.quick("ToyResults.pulls", &toy_results::pulls);
  table.quick("ToyResults.pull", &toy_results::pull);
  table.quick("ToyResults.bias", &toy_results::bias);
  table.quick("ToyResults.coverage", &toy_results::coverage);
  table.quick("ToyResults.to_csv", &toy_results::to_csv);
  table.quick("ToyResults.save_csv", &toy_results::save_csv);
  table.quick("ToyResults.summary", &toy_results::summary);
  table.quick("ToyResults#saved", saved_study);
  table.quick("ToyResults#restored", restored_study);
}

} // namespace

void add_studies(function_table& table) {
  add_searches(table);
  add_toys(table);
}

} // namespace fusefit::python
