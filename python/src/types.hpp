// The library's types, as Python sees them. Those of the sky are in sky_types.hpp.
#pragma once

#include "catalogue.hpp"

#include <fusefit/fusefit.hpp>

namespace fusefit::python {

// Formulas and models
FUSEFIT_BOX(expression, "Expression");
FUSEFIT_BOX(condition, "Condition");
FUSEFIT_BOX(complex_expression, "ComplexExpression");
FUSEFIT_BOX(detail::built_model, "Model");
FUSEFIT_BOX(resolution, "Resolution");
FUSEFIT_BOX(three_body, "ThreeBody");
FUSEFIT_RECORD(interval, "Interval", lo, hi);
FUSEFIT_RECORD(setting, "tuple", target, value);
FUSEFIT_RECORD(detail::state_info, "tuple", label, value);
FUSEFIT_RECORD(formula_name, "tuple", name, value);
FUSEFIT_RECORD(morph_point, "tuple", at, model);
FUSEFIT_RECORD(amplitude_term, "tuple", name, amplitude);
FUSEFIT_RECORD(flatte_channel, "tuple", coupling, masses);
FUSEFIT_OPTIONS(parameter_options, min, max, fixed, blind);
FUSEFIT_OPTIONS(observable_options, label, unit);
FUSEFIT_OPTIONS(decay_rate, tau, delta_gamma, delta_m, cosh, sinh, cos, sin, sides);
FUSEFIT_OPTIONS(convolution_options, cyclic, accuracy);
FUSEFIT_OPTIONS(histogram_options, order, clip_negative);
FUSEFIT_OPTIONS(kernel_options, adaptive, scale, widths, mirror, clip_negative);
FUSEFIT_OPTIONS(morph_options, method, smooth, extrapolate);
FUSEFIT_OPTIONS(two_body, masses, spin, radius);
FUSEFIT_OPTIONS(three_body_options, s12, s23, unit);
FUSEFIT_OPTIONS(resonance_options, spin, radius, parent_radius);
FUSEFIT_CHOICE(decay_sides, positive, negative, both);
FUSEFIT_CHOICE(mirror_at, neither, lower, upper, both);
FUSEFIT_CHOICE(morphing, vertical, moments, quantiles);

// Data
FUSEFIT_BOX(dataset, "Dataset");
FUSEFIT_BOX(binned_data, "BinnedData");
FUSEFIT_OPTIONS(csv_options, columns, weights, separator, decimal);
FUSEFIT_OPTIONS(generate_options, events, seed, at, conditions);

// Likelihoods and backends
FUSEFIT_BOX(likelihood, "Likelihood");
FUSEFIT_BOX(constraint, "Constraint");
FUSEFIT_BOX(backend, "Backend");
FUSEFIT_RECORD(device_info, "DeviceInfo", index, name, platform, is_host_cpu, has_doubles, compute_units,
               memory_bytes, kind, obstacle);
FUSEFIT_RECORD(balance_cycle, "BalanceCycle", events, seconds, call_seconds);
FUSEFIT_RECORD(balance_report, "BalanceReport", cycles, split);
FUSEFIT_OPTIONS(balance_options, threshold, calls, cycles, granularity, split);
FUSEFIT_OPTIONS(binned_options, method, runs_on);
FUSEFIT_CHOICE(bin_method, automatic, poisson, multinomial, chi_square, barlow_beeston);

// Fits
FUSEFIT_BOX(fit_result, "FitResult");
FUSEFIT_RECORD(estimate, "Estimate", name, value, error, fixed, at_limit, unconstrained);
FUSEFIT_RECORD(measurement, "Measurement", value, error);
FUSEFIT_RECORD(fit_progress, "FitProgress", passes, nll, distance_to_minimum, values);
FUSEFIT_RECORD(detail::terrain, "dict", errors, rivals, first_rise);
FUSEFIT_RECORD(detail::fit_record, "dict", status, message, nll, distance, passes, batches, events, dropped,
               weighted, errors, all, estimates, free, covariance, nll_scales, on_steps, notes, around);
FUSEFIT_OPTIONS(fit_options, start, fixed, tolerance, max_passes, errors, on_device);
FUSEFIT_CHOICE(fit_status, converged, impossible_start, pass_limit, stalled, cancelled, not_positive_definite,
               negative_density, doubtful);
FUSEFIT_CHOICE(error_method, automatic, hessian, sandwich);

// Inference
FUSEFIT_BOX(alternatives, "Alternatives");
FUSEFIT_RECORD(profile_bounds, "ProfileBounds", lower, upper, lower_at_limit, upper_at_limit, valid);
FUSEFIT_RECORD(scan_point, "ScanPoint", value, delta_nll, converged);
FUSEFIT_RECORD(profile_scan, "ProfileScan", name, points);
FUSEFIT_RECORD(contour_point, "ContourPoint", x, y, at_limit);
FUSEFIT_RECORD(profile_contour, "ProfileContour", x_name, y_name, x_best, y_best, probability, points, valid);
FUSEFIT_RECORD(profile_envelope, "ProfileEnvelope", target, fits, rises, best, interval, scans, envelope);
FUSEFIT_RECORD(ratio_test, "RatioTest", statistic, degrees_of_freedom, p_value, significance);
FUSEFIT_RECORD(chi_square_test, "ChiSquareTest", statistic, degrees_of_freedom, p_value);
FUSEFIT_RECORD(kolmogorov_test, "KolmogorovTest", distance, p_value);
FUSEFIT_RECORD(impact, "Impact", name, pull, up, down, valid);
FUSEFIT_RECORD(impact_table, "ImpactTable", name, error, impacts);
FUSEFIT_OPTIONS(contour_options, probability, points);
FUSEFIT_OPTIONS(chi_square_options, bins, cuts, fitted);

// Searches
#define FUSEFIT_REPORT(type, class_name, ...)                                                                      \
  FUSEFIT_RECORD(type, class_name, name, valid, blinded, toys, failed, notes, __VA_ARGS__)
FUSEFIT_RECORD(hypothesis_test, "HypothesisTest", value, statistic, p_value, null_toys, alternative_toys);
FUSEFIT_RECORD(cls_point, "ClsPoint", value, statistic, p_value, null_toys, alternative_toys, clb, cls, expected);
FUSEFIT_REPORT(cls_result, "ClsResult", confidence, observed, expected, points);
FUSEFIT_REPORT(limit_curve, "LimitCurve", mass_name, masses, limits);
FUSEFIT_REPORT(discovery_test, "DiscoveryTest", significance, p_value, expected, best, test);
FUSEFIT_REPORT(discovery_curve, "DiscoveryCurve", mass_name, masses, local, best, global_p_value,
               global_significance);
FUSEFIT_REPORT(unified_interval, "UnifiedInterval", confidence, best, lower, upper, points);
FUSEFIT_OPTIONS(search_options, confidence, toys, seed, no_signal, signal, values, threads, checkpoint, progress);

// Toys
FUSEFIT_BOX(toy_results, "ToyResults");
FUSEFIT_RECORD(toy, "Toy", data, like, result);
FUSEFIT_RECORD(toy_record, "ToyRecord", number, events, status, nll, values, errors);
FUSEFIT_RECORD(spread, "Spread", mean, width, mean_error, width_error);
FUSEFIT_RECORD(detail::study_record, "dict", fitted, truths, toys);
FUSEFIT_OPTIONS(toy_options, toys, seed, events, at, conditions, fit_model, constraints, threads, runs_on,
                checkpoint, progress);

// Plots
FUSEFIT_BOX(figure, "Figure");
FUSEFIT_OPTIONS(plot_options, bins, cuts, log_y, pulls, components, title, where, band);
FUSEFIT_OPTIONS(map_options, x_bins, y_bins, cuts, title);
FUSEFIT_OPTIONS(share_options, bins, cuts, period, band, pulls, title);

} // namespace fusefit::python
