#pragma once

#include <fusefit/math/functions.hpp>

#include <string>

namespace fusefit {

/// A parameter's limits, and whether a fit may vary it. The limits bind `fit`; `nll()` takes any value.
struct parameter_options {
  double min = -detail::infinity; ///< the lower limit, which a fit may reach
  double max = detail::infinity;  ///< the upper limit
  bool fixed = false;             ///< whether fits hold it, until a likelihood releases it
  bool blind = false;             ///< whether summaries, files and plots hide its fitted value
};

struct detail::parameter_info {
  std::string name;
  double value = 0;
  parameter_options options;
};

/// A named number that a fit may vary. It is a handle: copies are the same parameter.
class parameter : public expression {
public:
  /// Throws model_error for an empty name, or a value that is not a finite number within the limits.
  parameter(std::string name, double value, const parameter_options& options = {});

  /// @private
  explicit parameter(detail::known_leaf found) : expression(found.leaf) {}

  /// No other parameter of a model or likelihood may have it.
  [[nodiscard]] const std::string& name() const { return root().parameter->name; }
  /// The declared value. A fit never changes it.
  [[nodiscard]] double value() const { return root().parameter->value; }
  /// The lower limit, which may be -infinity.
  [[nodiscard]] double min() const { return root().parameter->options.min; }
  /// The upper limit, which may be infinity.
  [[nodiscard]] double max() const { return root().parameter->options.max; }
  /// Whether it was declared as fixed, or with equal limits.
  [[nodiscard]] bool fixed() const { return root().parameter->options.fixed || min() == max(); }

  /// Whether it was declared as blind.
  [[nodiscard]] bool blinded() const { return root().parameter->options.blind; }

  /// Whether both are copies of one declaration. Equal names are not enough.
  friend bool operator==(const parameter& a, const parameter& b) { return &a.root() == &b.root(); }
};

/// A value for a parameter, as in `{mean, 5.28}`.
struct setting {
  parameter target; ///< which parameter
  double value = 0; ///< a finite number within its limits
};

} // namespace fusefit
