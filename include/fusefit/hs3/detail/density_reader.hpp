// The distributions that are not made of others.
#pragma once

#include <fusefit/hs3/detail/constraint_reader.hpp>
#include <fusefit/hs3/detail/decay_reader.hpp>
#include <fusefit/model/detail/observables.hpp>

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

/// What a distribution's parent asks of it.
struct demands {
  bool without_yields = false;
  std::set<std::string> conditions{}; ///< observables that a formula is not to be normalised over

  auto operator<=>(const demands&) const = default;
};

inline constexpr const char* taken_as_steps =
    "taken as steps, since ROOT does not write a template's order of interpolation";

/// The name under which a formula is declared whose integral is its yield.
inline constexpr const char* rate_density = "rate_density";

/// The parts of a sum or a product, and of those among them that are of the same kind.
inline std::vector<const declaration*> flat_parts(const declaration& whole) {
  std::vector<const declaration*> parts;
  for (std::vector waiting{&whole}; !waiting.empty();) {
    const declaration* const part = waiting.back();
    waiting.pop_back();
    if (part != &whole && (part->type != whole.type ||
                           (whole.type != declaration::kind::sum && whole.type != declaration::kind::product)))
      parts.push_back(part);
    else
      for (std::size_t i = part->children.size(); i-- > 0;) waiting.push_back(part->children[i].get());
  }
  return parts;
}

inline built_model product_of(const std::vector<built_model>& factors) {
  built_model whole = factors.front();
  for (std::size_t i = 1; i < factors.size(); ++i) whole = build(declaration::kind::product, {whole, factors[i]});
  return whole;
}

inline std::vector<built_model> uniform_in(const std::vector<observable>& axes) {
  std::vector<built_model> factors;
  for (const observable& x : axes) factors.push_back(uniform(x).built());
  return factors;
}

/// Each function gives nothing for a distribution that has no observable, and adds it to the constraints.
class density_reader {
public:
  /// All four must outlive it.
  density_reader(const entry& of, const demands& asked, scope& names, findings& found)
      : of_(&of), asked_(&asked), names_(&names), found_(&found) {}

  [[nodiscard]] std::optional<built_model> read() const {
    const node& at = of_->at;
    if (of_->type->is == role::shape) return shape();
    if (of_->is("uniform_dist")) return flat();
    if (of_->is("multivariate_normal_dist")) return correlated();
    if (of_->is("histogram_dist")) return steps();
    if (of_->is("decay_dist")) return alone(decay_reader{*of_, *names_, *found_}.smeared());
    if (of_->is("fusefit_shape")) return built_in(declared()).built();
    if (of_->is("generic_dist")) return generic();
    if (of_->is("density_function_dist")) return of_formula(value("function"));
    if (of_->is("log_density_function_dist")) return of_formula(exp(value("function")));
    if (of_->is("weighted_sum_dist")) return of_formula(names_->weighted_sum(at), at.flag("extended"));
    if (of_->is("rate_density_dist") || of_->is("bincounts_density_dist"))
      return with_rate(own_shape(names_->axes(at["x"]), value("density")));
    if (of_->is("gauss_model_function")) return alone(decay_reader{*of_, *names_, *found_}.prompt());
    at.fail("this is no density");
  }

private:
  [[nodiscard]] expression value(std::string_view key) const { return names_->value(of_->at[key]); }
  [[nodiscard]] bool is_together() const { return names_->from().options.products == hs3_products::together; }

  [[nodiscard]] std::nullopt_t as_constraint() const {
    found_->constrain(*of_, [&] { return constraint_reader{*of_, *names_, *found_}.term(); });
    return std::nullopt;
  }

  void note_conditions() const {
    if (!names_->from().file.is_ours())
      found_->note(of_->name, "taken as conditional on its other observables, which the file does not say; the "
                              "option 'together' normalises over all");
  }

  /// A shape that can be normalised only over its own observables.
  [[nodiscard]] built_model alone(const pdf& shape) const {
    if (shape.built().lowered->given.empty()) return shape.built();
    if (is_together())
      of_->at.fail("fusefit can normalise this type only over its own observables, and not together with others");
    note_conditions();
    return shape.built();
  }

  [[nodiscard]] std::optional<built_model> shape() const {
    const shape_reader reader{*of_, *names_, *found_};
    const expression x = names_->value(of_->variate());
    const std::vector<observable> others = observables_of(reader.arguments());
    if (!x.root().has_observable && others.empty()) return as_constraint();
    if (x.root().observable && !has_name(others, as_observable(x)) && (others.empty() || !is_together()))
      return alone(pdf{reader.in(as_observable(x))});
    return of_formula(reader.unnormalised_at(x));
  }

  [[nodiscard]] std::optional<built_model> flat() const {
    const std::vector<observable> axes = observables_of(names_->values(of_->variate()));
    if (axes.empty()) return as_constraint();
    return product_of(uniform_in(axes));
  }

  [[nodiscard]] std::optional<built_model> correlated() const {
    const std::vector<expression> means = names_->values(of_->at["mean"]);
    if (observables_of(names_->values(of_->variate())).empty() && observables_of(means).empty())
      return as_constraint();
    return alone(multivariate_gaussian(names_->axes(of_->variate()), means, covariance_from(of_->at, *names_)));
  }

  [[nodiscard]] built_model steps() const {
    const std::vector<binning> axes = names_->bins_of(of_->at["data"]);
    const std::vector<double> contents = of_->at["data"]["contents"].numbers();
    if (of_->at.has("fusefit_variances"))
      return histogram(binned_data{axes, contents, of_->at["fusefit_variances"].numbers()}).built();
    if (names_->from().file.is_from_root()) found_->note(of_->name, taken_as_steps);
    return (axes.size() == 1 ? histogram(axes.front().x, axes.front().edges, contents)
                             : interpolated_histogram(axes, contents, {.order = 0}))
        .built();
  }

  /// What the extensions say of a shape.
  [[nodiscard]] declaration declared() const {
    const node& at = of_->at;
    declaration d{.name = at.text_or("fusefit_shape", at.text_or("fusefit_name", "shape")),
                  .over = names_->axes(at["fusefit_over"]),
                  .arguments = names_->values(at, "fusefit_arguments")};
    if (d.over.empty()) at["fusefit_over"].fail("a shape needs an observable");
    for (const node& table : at.items("fusefit_tables")) d.tables.push_back(table.numbers());
    return d;
  }

  [[nodiscard]] std::optional<built_model> generic() const {
    const node& at = of_->at;
    const expression density = names_->formula(at["expression"]);
    if (!at.has("fusefit_over")) return of_formula(density);
    declaration d = declared();
    if (at.has("fusefit_shape")) return same_as(density, built_in(d).built());
    d.formula = {.density = density, .accuracy = at.number_or("fusefit_accuracy", default_tolerance)};
    const std::vector<expression> parts = names_->values(at, "fusefit_amplitudes");
    const std::vector<node> terms = at.items("fusefit_terms");
    if (parts.size() != 2 * terms.size()) at.fail("each of its terms needs a real and an imaginary part");
    for (std::size_t i = 0; i < terms.size(); ++i)
      d.amplitudes.push_back({terms[i].text(), parts[2 * i], parts[2 * i + 1]});
    if (!at.has("fusefit_antiderivative")) return build_own_shape(std::move(d));
    if (d.over.size() != 1) at.fail("an antiderivative is for one observable only");
    return build_own_shape(std::move(d), value("fusefit_antiderivative"));
  }

  /// A built-in shape takes the place of the formula that other programs read, unless someone has changed one
  /// alone.
  [[nodiscard]] built_model same_as(const expression& density, built_model shape) const {
    constexpr std::size_t probes = 12;
    const std::vector<observable> all = shape.lowered->observables();
    const expression own_density = shape.lowered->form.value();
    std::optional<double> first;
    bool agrees = has_names(all, observables_of({density}));
    for (std::size_t n = 0; n < probes; ++n) {
      const std::vector<double> point = probe_point(all, n);
      const auto at_point = [&](const expression& e) {
        return declared_value(substitute(e, all, {point.begin(), point.end()}));
      };
      const double written = at_point(density);
      const double own = at_point(own_density);
      if (!(std::max(std::abs(written), std::abs(own)) > 1e-200)) continue;
      if (!first) first = written / own;
      agrees &= !(std::abs(written / own / *first - 1) > 1e-6);
    }
    if (!agrees)
      of_->at.fail("its expression is not that of its 'fusefit_shape': to use the expression, remove that key");
    return shape;
  }

  [[nodiscard]] built_model with_rate(const built_model& shape) const {
    if (asked_->without_yields) return shape;
    const built_model scaled = build(declaration::kind::species, {shape}, {exp(shape.lowered->log_norm)});
    return build_function({.name = rate_density}, {shape}, scaled.lowered);
  }

  /// A density in all of a formula's observables, but for the conditions.
  [[nodiscard]] std::optional<built_model> of_formula(const expression& density, bool is_rate = false) const {
    std::vector<observable> over = of_->at.has("fusefit_over") ? declared().over : observables_of({density});
    if (over.empty()) {
      found_->constrain(*of_, [&] { return constraint_reader{*of_, *names_, *found_}.unmeasured(log(density)); });
      return std::nullopt;
    }
    const auto is_condition = [&](const observable& x) { return asked_->conditions.contains(x.name()); };
    if (!std::ranges::all_of(over, is_condition) && std::erase_if(over, is_condition) > 0) note_conditions();
    return is_rate ? with_rate(own_shape(over, density)) : own_shape(over, density);
  }

  const entry* of_;
  const demands* asked_;
  scope* names_;
  findings* found_;
};

} // namespace fusefit::detail::hs3
