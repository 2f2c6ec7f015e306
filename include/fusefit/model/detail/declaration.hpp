// A model as its user wrote it. Whatever shows, compares or saves a model reads this; whatever computes reads the
// tree that it is lowered to (tree.hpp), in which sums are flat and shapes are normalised.
#pragma once

#include <fusefit/detail/util/nesting.hpp>
#include <fusefit/model/detail/exp_form.hpp>
#include <fusefit/model/detail/observables.hpp>
#include <fusefit/model/detail/requirement.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fusefit::detail {

/// A part that is used twice counts twice, so a few lines can declare more than any memory holds.
inline constexpr std::size_t most_model_parts = 2'000'000;

/// What a user gave for a shape of their own. The name of a built-in one says all that.
struct own_formula {
  expression density;
  std::optional<expression> antiderivative{};
  double accuracy = default_tolerance;
};

/// A term of a coherent sum, as its real and imaginary parts.
struct named_amplitude {
  std::string name;
  expression real;
  expression imaginary;

  [[nodiscard]] expression intensity() const { return square(real) + square(imaginary); }
};

struct declaration {
  enum class kind : std::uint8_t {
    shape,
    product,  ///< of two children
    species,  ///< a yield, which is its argument, times one child
    sum,      ///< of children with yields
    mixture,  ///< with a fraction, as an argument, for each child but the last
    label,    ///< one child, under a name for plots
    region,   ///< one child, normalised where its argument is not 0
    sampled,  ///< one child, normalised on a sample
    marginal, ///< one child, with the observables in `over` integrated out
    function, ///< what the function `name` makes of `over`, its children, its arguments and its tables
  };

  kind type = kind::shape;
  std::string name{}; ///< of a shape, or the label
  std::vector<observable> over{};
  std::vector<expression> arguments{};
  std::vector<lookup_table> tables{};
  std::vector<lookup_table> breaks{}; ///< of the splines whose coefficients a kernel estimate has as its table
  std::optional<own_formula> formula{};
  std::vector<named_amplitude> amplitudes{}; ///< of a shape whose formula is the intensity of their sum
  std::shared_ptr<const sample_points> sample{};
  child_list<std::shared_ptr<const declaration>> children{};
  std::size_t parts = 1; ///< this one and all below it
};

struct model_node;
using model_tree = std::shared_ptr<const model_node>;

/// Each part is lowered as soon as it is declared, so that a mistake is found where it is made.
struct built_model {
  std::shared_ptr<const declaration> declared;
  model_tree lowered;
};

/// The logarithm of a shape's integral between two numbers.
using integral_formula = std::function<expression(double lo, double hi)>;

/// What a built-in shape's struct gives for its arguments.
struct shape_formulas {
  std::vector<requirement> needs{};
  exp_form<expression> density{};
  integral_formula log_integral{}; ///< quadrature stands in where this is empty
  bool may_be_negative = false;
};

built_model build_shape(declaration shape, shape_formulas formulas);

/// For a declaration that has its `formula`. An antiderivative is checked against that.
built_model build_own_shape(declaration shape);
built_model build_own_shape(declaration shape, const expression& antiderivative);

/// For a declaration of the kind `function`, which its maker has lowered.
built_model build_function(declaration declared, const std::vector<built_model>& children, model_tree lowered);

/// Anything else.
built_model build(declaration declared, const std::vector<built_model>& children);
built_model build(declaration::kind type, const std::vector<built_model>& children,
                  std::vector<expression> arguments = {}, std::string label = {});

} // namespace fusefit::detail
