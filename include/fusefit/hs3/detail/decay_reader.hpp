// A decay, and the resolution models that smear it.
#pragma once

#include <fusefit/hs3/detail/findings.hpp>
#include <fusefit/hs3/detail/scope.hpp>
#include <fusefit/model/detail/observables.hpp>
#include <fusefit/shapes/b_decay.hpp>
#include <fusefit/shapes/decay.hpp>
#include <fusefit/shapes/gaussian.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

class decay_reader {
public:
  /// All three must outlive it.
  decay_reader(const entry& of, scope& names, findings& found) : of_(&of), names_(&names), found_(&found) {}

  /// For a decay.
  [[nodiscard]] pdf smeared() const {
    constexpr std::array sides{decay_sides::positive, decay_sides::both, decay_sides::negative};
    const decay_rate rate{.tau = names_->value(of_->at["tau"]),
                          .sides = sides[of_->at["decayType"].whole<std::size_t>(0, 2)]};
    std::vector<resolution::part> parts;
    add_parts(of_->at["resolutionModel"], 1.0, parts);
    if (from().file.is_from_root()) weigh_as_root_does(parts);
    if (parts.size() == 1 && rate.sides == decay_sides::positive && !is_exact(parts.front()))
      return decay(time(), rate.tau, parts.front().bias, parts.front().sigma);
    return b_decay(time(), rate, resolution{std::move(parts)});
  }

  /// For a Gaussian resolution that is itself a density, as that of prompt events is.
  [[nodiscard]] pdf prompt() const {
    const resolution::part only = gaussian_part(*of_, 1.0);
    return gaussian(time(), only.bias, only.sigma);
  }

private:
  [[nodiscard]] const source& from() const { return names_->from(); }
  [[nodiscard]] observable time() const { return names_->axis(of_->variate()); }
  static bool is_exact(const resolution::part& part) { return constant_value(part.sigma) == 0; }

  /// Adds the Gaussians of a resolution that has a share in the whole.
  void add_parts(const node& name, const expression& share, std::vector<resolution::part>& parts) const {
    const entry& blur = from().file.distribution(name);
    if (blur.type->is != role::resolution) name.fail(excerpt(blur.name), " is no resolution model");
    if (parts.size() == most_resolution_parts)
      of_->at.fail("its resolution has more than the limit of ", most_resolution_parts, " parts");
    if (!blur.is("mixture_model")) {
      if (blur.at["x"].text() != of_->variate().text())
        name.fail("the resolution is in another variable than the decay");
      return parts.push_back(blur.is("truth_model_function") ? resolution::part{share, 0.0, 0.0}
                                                             : gaussian_part(blur, share));
    }
    const std::vector<node> summands = blur.at["summands"].items();
    std::vector<expression> weights = names_->values(blur.at["coefficients"]);
    if (weights.size() + 1 != summands.size())
      blur.at.fail("a resolution of ", summands.size(), " summands needs one coefficient fewer");
    weights.push_back(1 - summed(weights));
    for (std::size_t i = 0; i < summands.size(); ++i)
      add_parts(summands[i], constant_value(share) == 1 ? weights[i] : share * weights[i], parts);
  }

  void weigh_as_root_does(std::vector<resolution::part>& parts) const {
    if (std::ranges::all_of(parts, is_exact) || std::ranges::none_of(parts, is_exact)) return;
    found_->note(of_->name, "as in RooFit, the Gaussians of its resolution count twice beside the exact part");
    for (resolution::part& part : parts)
      if (!is_exact(part)) part.share *= 2;
  }

  /// ROOT leaves out the factors of the mean and the width. Where the file shows a sign of one, the user must say.
  [[nodiscard]] resolution::part gaussian_part(const entry& blur, const expression& share) const {
    const expression mean = names_->value(blur.at["mean"]);
    const expression sigma = names_->value(blur.at["sigma"]);
    const std::vector<hs3_scale>& scales = from().options.scales;
    if (const auto given = std::ranges::find(scales, blur.name, &hs3_scale::resolution); given != scales.end())
      return {share, scaled(mean, given->mean, blur), scaled(sigma, given->sigma, blur)};
    if (!from().file.is_from_root()) return {share, mean, sigma};
    if (const std::optional<std::string> sign = likely_factor(sigma))
      blur.at.fail("ROOT does not write the scale factors of a RooGaussModel, and ", excerpt(*sign),
                   " may be one. Give them in the option 'scales': ", excerpt(blur.name + '=' + *sign),
                   " if it is, or ", excerpt(blur.name + "=1"), " if there are none");
    found_->note(blur.name,
                 "taken to have no scale factors, which ROOT does not write; the option 'scales' gives them");
    return {share, mean, sigma};
  }

  [[nodiscard]] expression scaled(const expression& plain, const std::string& factor, const entry& blur) const {
    const expression by = names_->named(factor, blur.at);
    return constant_value(by) == 1 ? plain : plain * by;
  }

  /// Something that the file has and nothing uses, or an observable that could be an error for each event. Unlike
  /// most masses, such an error ranges over more than a factor of 2.
  [[nodiscard]] std::optional<std::string> likely_factor(const expression& sigma) const {
    if (!from().unused.empty()) return from().unused.front();
    if (sigma.root().has_observable) return std::nullopt;
    for (const observable& x : from().known.observables())
      if (x.name() != time().name() && !is_category(x) && x.min() >= 0 && x.max() > 2 * x.min()) return x.name();
    return std::nullopt;
  }

  const entry* of_;
  scope* names_;
  findings* found_;
};

} // namespace fusefit::detail::hs3
