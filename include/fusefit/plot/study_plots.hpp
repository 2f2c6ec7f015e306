// Plots of scans, contours and pull distributions.
#pragma once

#include <fusefit/inference/profile.hpp>
#include <fusefit/plot/figure.hpp>
#include <fusefit/toys/toy_results.hpp>

#include <string>
#include <vector>

namespace fusefit {

/// The profile, with guides where it marks one and two sigma. Points that did not converge are marked.
figure plot(const profile_scan& profile, const std::string& title = {});

/// Contours of the same two parameters, and their best values.
figure plot(const std::vector<profile_contour>& contours, const std::string& title = {});

/// One contour, and the best values.
figure plot(const profile_contour& region, const std::string& title = {});

/// The pulls of one parameter against a unit Gaussian. The legend counts the failed toys, and those beyond ±5.
figure plot(const toy_results& study, const parameter& p, const std::string& title = {});

} // namespace fusefit
