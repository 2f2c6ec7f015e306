// The distributions that have one variable, as shapes in a given observable.
#pragma once

#include <fusefit/hs3/detail/built_ins.hpp>
#include <fusefit/hs3/detail/findings.hpp>
#include <fusefit/hs3/detail/scope.hpp>
#include <fusefit/model/detail/tree.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail::hs3 {

inline built_model own_shape(const std::vector<observable>& over, const expression& density) {
  return build_own_shape({.name = "shape", .over = over, .formula = {{density}}});
}

/// ln of the chance of a count.
inline expression log_poisson(const expression& count, const expression& mean) {
  return select(equal(count, 0.0), 0.0, count * log(mean)) - mean - lgamma(count + 1);
}

class shape_reader {
public:
  /// All three must outlive it.
  shape_reader(const entry& of, scope& names, findings& found) : of_(&of), names_(&names), found_(&found) {}

  /// Its values, but for its variable.
  [[nodiscard]] std::vector<expression> arguments() const {
    const std::vector<std::string_view> keys = words_of(of_->type->values);
    std::vector<expression> all;
    for (std::size_t k = 1; k < keys.size(); ++k)
      if (of_->at.has(keys[k]) || !is_crystal_ball())
        append(all,
               keys[k] == "coefficients" || keys[k] == "exponents" ? list(keys[k]) : std::vector{value(keys[k])});
    return all;
  }

  [[nodiscard]] built_model in(const observable& x) const {
    if (!of_->type->shape.empty())
      return built_in({.name = std::string{of_->type->shape}, .over = {x}, .arguments = arguments()}).built();
    if (is_crystal_ball()) return crystal_ball_in(x).built();
    if (of_->is("exponential_dist")) return exponential(x, negated(value("c"))).built();
    if (of_->is("lognormal_dist")) return log_normal(x, antilog(value("mu")), antilog(value("sigma"))).built();
    if (of_->is("poisson_dist"))
      return own_shape({x}, select(x >= 0, exp(log_poisson(count_in(x), value("mean"))), 0.0));
    const std::vector<expression> c = list("coefficients");
    if (of_->is("legacy_exp_poly_dist")) return own_shape({x}, exp(power_series(c, x)));
    if (of_->is("power_sum_dist")) return own_shape({x}, power_sum(c, x));
    if (c.empty() || constant_value(c.front()) != 1) return own_shape({x}, power_series(c, x));
    return polynomial(x, std::vector(c.begin() + 1, c.end())).built();
  }

  /// Its formula as the standard and RooFit have it before they normalise, at any value of its variable.
  [[nodiscard]] expression unnormalised_at(const expression& variable) const {
    const bool needs_range = of_->is("chebychev_dist") || of_->is("bernstein_poly_dist");
    if (of_->is("lognormal_dist") || of_->is("gamma_dist") || of_->is("poisson_dist") ||
        (needs_range && !variable.root().observable))
      of_->at.fail("fusefit can normalise this type only over its own variable, which must be an observable");
    const observable x = needs_range ? as_observable(variable) : observable{"the variable of " + of_->name, 0, 1};
    return substitute(in(x).lowered->form.value(), {x}, {variable});
  }

private:
  [[nodiscard]] expression value(std::string_view key) const { return names_->value(of_->at[key]); }
  [[nodiscard]] std::vector<expression> list(std::string_view key) const { return names_->values(of_->at[key]); }
  [[nodiscard]] bool is_crystal_ball() const { return of_->type->name.starts_with("crystalball"); }

  /// The value on one side: that of "n_L", say, or else that of "n".
  [[nodiscard]] expression on_side(const std::string& key, const char* side) const {
    if (of_->at.has(key) && of_->at.has(key + side))
      of_->at.fail("it cannot have both '", key, "' and '", key, side, '\'');
    return value(of_->at.has(key) ? key : key + side);
  }

  /// With a lone `alpha`, ROOT means one tail, and the standard two.
  [[nodiscard]] bool has_one_tail() const {
    const node& at = of_->at;
    if (!at.has("alpha")) return of_->is("crystalball_doublesided_dist") && !at.has("alpha_R") && !at.has("n_R");
    if (!at.has("n") || !at.has("sigma")) return false;
    const document& file = names_->from().file;
    if (file.is_from_root() || file.is_ours()) return true;
    found_->note(of_->name,
                 "taken to have two equal tails, as the standard says; in a file from ROOT it would have one");
    return false;
  }

  [[nodiscard]] pdf crystal_ball_in(const observable& x) const {
    const expression mean = value("m0");
    const expression left = on_side("sigma", "_L");
    const expression right = on_side("sigma", "_R");
    const bool is_even =
        &left.root() == &right.root() || (constant_value(left) && constant_value(left) == constant_value(right));
    if (has_one_tail()) {
      if (!is_even) of_->at.fail("it has two widths, but only one tail");
      if (of_->at.has("alpha_R") || of_->at.has("n_R"))
        of_->at.fail("it has the keys of one tail, and those of two");
      return crystal_ball(x, mean, left, on_side("alpha", "_L"), on_side("n", "_L"));
    }
    const auto start = [&](const char* side) {
      const expression alpha = on_side("alpha", side);
      return declared_value(alpha) < 0 ? abs(alpha) : alpha;
    };
    if (is_even)
      return double_crystal_ball(x, mean, left, start("_L"), on_side("n", "_L"), start("_R"), on_side("n", "_R"));
    return bifurcated_crystal_ball(x, mean, left, right, start("_L"), on_side("n", "_L"), start("_R"),
                                   on_side("n", "_R"));
  }

  /// x, or with the key "integer" its whole part.
  [[nodiscard]] expression count_in(const observable& x) const {
    constexpr double most_steps = 10'000;
    if (!of_->at.flag("integer")) return x;
    const interval range{std::floor(std::max(x.min(), 0.0)), std::floor(std::max(x.max(), 0.0)) + 1};
    if (!(range.width() >= 1 && range.width() <= most_steps))
      of_->at.fail("the range of a whole count can be at most ", most_steps, " wide");
    return range.lo + bin_of(share_table(equal_edges(range, static_cast<std::size_t>(range.width()))), x);
  }

  [[nodiscard]] expression power_sum(std::vector<expression> terms, const observable& x) const {
    const std::vector<expression> powers = list("exponents");
    if (powers.size() != terms.size())
      of_->at.fail(terms.size(), " coefficients do not go with ", powers.size(), " exponents");
    for (std::size_t k = 0; k < terms.size(); ++k) terms[k] *= pow(x, powers[k]);
    return summed(terms);
  }

  const entry* of_;
  scope* names_;
  findings* found_;
};

} // namespace fusefit::detail::hs3
