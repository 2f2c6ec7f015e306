// A density that changes with a parameter, from templates at some of its values.
#pragma once

#include <fusefit/model/compose.hpp>

#include <cstdint>
#include <vector>

namespace fusefit {

/// What is interpolated between templates.
enum class morphing : std::uint8_t {
  vertical,  ///< the densities: one peak shrinks while another grows
  moments,   ///< the mean and the standard deviation, to which each template is moved and stretched; one observable
  quantiles, ///< the place below which each share of the events lies; one observable, and no parameters in a
             ///< template
};

/// A template, and the value of the parameter that it stands for.
struct morph_point {
  double at; ///< the value
  pdf model; ///< the density there
};

/// How templates are morphed. Quantiles take neither `smooth` nor `extrapolate`, since they could then cross.
struct morph_options {
  morphing method = morphing::vertical; ///< what is interpolated
  bool smooth = false;                  ///< by cubic weights, which leave no kink at the templates
  bool extrapolate = false; ///< in a straight line beyond the outer templates, where the NLL is else infinite
};

/// The density between two or more templates, at the value `at`: `morph(mass, {{120, light}, {130, heavy}})`.
/// The templates may come in any order, and need the same observables. Throws model_error where they cannot be
/// morphed as asked.
pdf morph(const expression& at, const std::vector<morph_point>& templates, const morph_options& options = {});

} // namespace fusefit
