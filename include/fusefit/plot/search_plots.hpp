// Plots of limits, p-values, test statistics, impacts and alternatives. None shows what a blinded strength
// observed.
#pragma once

#include <fusefit/inference/impacts.hpp>
#include <fusefit/plot/figure.hpp>
#include <fusefit/searches/cls.hpp>
#include <fusefit/searches/discovery.hpp>

#include <string>

namespace fusefit {

/// CLs against the strength: observed, and expected with its green and yellow bands.
figure plot(const cls_result& limit, const std::string& title = {});

/// The limit against the mass, with the same bands.
figure plot(const limit_curve& limits, const std::string& title = {});

/// The local p-value against the mass, with a guide at each whole number of sigmas.
figure plot(const discovery_curve& scan, const std::string& title = {});

/// The distributions of a test's statistic in its toys, and the observed value. A usage_error if it has no toys.
figure plot(const hypothesis_test& test, const std::string& title = {});

/// The pulls of the nuisance parameters beside their impacts, the largest first.
figure plot(const impact_table& table, const std::string& title = {});

/// The profile of each alternative, and their envelope.
figure plot(const profile_envelope& profiles, const std::string& title = {});

} // namespace fusefit
