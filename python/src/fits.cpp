// Backends, likelihoods, fits, and what is read from a fit.
#include "functions.hpp"

namespace fusefit::python {
namespace {

using like_in = const likelihood&;
using result_in = const fit_result&;
using model_in = const any_model&;

void add_backends(function_table& table) {
  table.quick("devices", list_devices);
  table.quick("Backend", [](const backend& chosen) { return chosen; });
  table.quick("Backend.__add__", [](const backend& a, const backend& b) { return a + b; });
  table.quick("Backend.with_", &backend::with);
  table.quick("Backend.name", &backend::name);
  table.quick("DeviceInfo.usable", &device_info::usable);
  table.quick("DeviceInfo.backend_name", &device_info::backend_name);
  table.quick("DeviceInfo.describe", &device_info::describe);
  table.slow("opencl_source", opencl_source);
  table.slow("cuda_source", cuda_source);
}

template <std::movable Owner>
std::vector<std::string> names_of_free(const Owner& owner) {
  std::vector<std::string> names;
  for (const parameter& p : owner.parameters()) names.push_back(p.name());
  return names;
}

likelihood sum_of(const std::vector<likelihood>& terms) {
  likelihood all;
  for (like_in term : terms) all += term;
  return all;
}

void add_likelihoods(function_table& table) {
  table.slow("Likelihood", [](model_in model, const dataset& data, const backend& runs_on) {
    return likelihood{model, data, runs_on};
  });
  table.quick("Likelihood.__add__", sum_of);
  table.quick("Likelihood.parameters", &likelihood::parameters);
  table.quick("Likelihood.all_parameters", &likelihood::all_parameters);
  table.quick("Likelihood.start", &likelihood::start);
  table.quick("Likelihood.names", names_of_free<likelihood>);
  table.quick("Likelihood.events", &likelihood::events);
  table.quick("Likelihood.dropped", &likelihood::dropped);
  table.quick("Likelihood.weighted", &likelihood::weighted);
  table.slow("Likelihood.describe", &likelihood::describe);
  table.slow("Likelihood.balance", &likelihood::balance);
  table.slow("Likelihood.rebalance", [](likelihood like) { return like.rebalance(); });
  table.quick("Likelihood.set",
              [](likelihood like, const parameter& p, double value) { return like.set(p, value); });
  table.quick("Likelihood.fix", [](likelihood like, const parameter& p, std::optional<double> value) {
    return value ? like.fix(p, *value) : like.fix(p);
  });
  table.quick("Likelihood.release", [](likelihood like, const parameter& p) { return like.release(p); });
  table.slow("binned_likelihood", binned_likelihood);
  table.slow("least_squares", least_squares);

  table.quick("Constraint", [](const expression& quantity, double mean, double sigma) {
    return constraint{quantity, mean, sigma};
  });
  table.quick("Constraint.correlated",
              [](const std::vector<expression>& quantities, const std::vector<double>& means,
                 const Eigen::MatrixXd& covariance) { return constraint{quantities, means, covariance}; });
  table.quick("Constraint.poisson", &constraint::poisson);
  table.quick("Constraint.log_normal", &constraint::log_normal);
  table.quick("Constraint.is_poisson", &constraint::is_poisson);
  table.quick("Constraint.quantities", &constraint::quantities);
  table.quick("Constraint.means", &constraint::means);
  table.quick("Constraint.covariance_root", &constraint::covariance_root);
}

/// `progress` is None, or a Python function.
fit_result fit_watched(like_in like, nb::handle progress, fit_options options) {
  if (!progress.is_none())
    options.progress = [progress](const fit_progress& now) {
      bool goes_on = true;
      unlocked::call_python([&] {
        const nb::object answer = progress(to_python(now));
        goes_on = answer.is_none() || nb::bool_{answer};
      });
      return goes_on;
    };
  return fit(like, options);
}

fit_result restored_result(const detail::fit_record& saved) {
  if (saved.estimates.size() != saved.all.size() || saved.covariance.rows() != std::ssize(saved.free))
    throw data_error("the pickle of a fit result is damaged");
  return fit_result{saved};
}

/// An estimate of this result, and whether it is blinded.
std::pair<estimate, bool> with_blinding(result_in result, const estimate& found) {
  return {found, result.record().all[&found - result.estimates().data()].blinded()};
}

std::vector<double> errors_of(result_in result) {
  std::vector<double> errors;
  for (const estimate& each : result.estimates())
    if (!each.fixed) errors.push_back(each.error);
  return errors;
}

std::vector<std::uintptr_t> addresses_of(result_in result) {
  std::vector<std::uintptr_t> addresses;
  for (const parameter& p : result.record().all) addresses.push_back(address_of(p));
  return addresses;
}

void add_results(function_table& table) {
  table.slow("fit", fit_watched);
  table.quick("FitResult.valid", &fit_result::valid);
  table.quick("FitResult.status", &fit_result::status);
  table.quick("FitResult.message", &fit_result::message);
  table.quick("FitResult.notes", &fit_result::notes);
  table.quick("FitResult.nll", &fit_result::nll);
  table.quick("FitResult.distance_to_minimum", &fit_result::distance_to_minimum);
  table.quick("FitResult.passes", &fit_result::passes);
  table.quick("FitResult.on_device", &fit_result::on_device);
  table.quick("FitResult.round_trips", &fit_result::round_trips);
  table.quick("FitResult.events", &fit_result::events);
  table.quick("FitResult.dropped", &fit_result::dropped);
  table.quick("FitResult.weighted", &fit_result::weighted);
  table.quick("FitResult.errors_from", &fit_result::errors_from);
  table.quick("FitResult.parameters", &fit_result::parameters);
  table.quick("FitResult.estimates", &fit_result::estimates);
  table.quick("FitResult.values", &fit_result::values);
  table.quick("FitResult.covariance", &fit_result::covariance);
  table.quick("FitResult.summary", &fit_result::summary);
  table.quick("FitResult.to_json", &fit_result::to_json);
  table.slow("FitResult.propagate", &fit_result::propagate);
  table.quick("FitResult.names", names_of_free<fit_result>);
  table.quick("FitResult.errors", errors_of);
  table.quick("FitResult#addresses", addresses_of);
  table.quick("FitResult._known", [](result_in result) { return result.record().all; });
  table.quick("FitResult.__getitem__",
              [](result_in result, const parameter& p) { return with_blinding(result, result[p]); });
  table.quick("FitResult.__getitem__#name",
              [](result_in result, const std::string& name) { return with_blinding(result, result[name]); });
  table.quick("FitResult.correlation", [](result_in result) { return result.correlation(); });
  table.quick("FitResult.correlation#pair",
              [](result_in result, const parameter& a, const parameter& b) { return result.correlation(a, b); });
  table.quick("FitResult#saved", &fit_result::record);
  table.quick("FitResult#restored", restored_result);
}

void add_profiles(function_table& table) {
  table.slow("profile_interval", profile_interval);
  table.slow("upper_limit", upper_limit);
  table.slow("contour", contour);
  table.slow("impacts", impacts);
  table.slow("discrete_profile", discrete_profile);
  table.slow("scan", [](like_in like, result_in result, const parameter& p,
                        const std::optional<std::vector<double>>& values) {
    return values ? scan(like, result, p, *values) : scan(like, result, p);
  });
  table.quick("likelihood_ratio_test", likelihood_ratio_test);
  table.slow("Alternatives",
             [](const std::vector<likelihood>& choices, double penalty) { return alternatives{choices, penalty}; });
  table.quick("Alternatives.choices", &alternatives::choices);
  table.quick("Alternatives.penalty", &alternatives::penalty);
  table.quick("ImpactTable.summary", &impact_table::summary);
  table.quick("ProfileEnvelope.summary", &profile_envelope::summary);
}

void add_projections(function_table& table) {
  table.slow("chi_square",
             [](model_in model, const dataset& data, result_in result, const observable& x,
                const chi_square_options& options) { return chi_square(model, data, result, x, options); });
  table.slow("chi_square#binned", [](like_in like, result_in result) { return chi_square(like, result); });
  table.slow("kolmogorov_smirnov", kolmogorov_smirnov);
  table.slow("integral",
             [](model_in model, const std::vector<observable>& windows) { return integral(model, windows); });
  table.slow("integral#region", [](model_in model, const condition& region) { return integral(model, region); });
  table.slow("sweights", [](model_in model, const dataset& data, result_in result) {
    const sweight_table found = sweights(model, data, result);
    std::vector<std::pair<parameter, std::vector<double>>> all;
    for (const parameter& yield : found.yields()) all.emplace_back(yield, found[yield]);
    return all;
  });
}

} // namespace

void add_fits(function_table& table) {
  add_backends(table);
  add_likelihoods(table);
  add_results(table);
  add_profiles(table);
  add_projections(table);
}

} // namespace fusefit::python
