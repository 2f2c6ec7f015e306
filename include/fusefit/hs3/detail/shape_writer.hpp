// A shape as a distribution: of HS3's own type if there is one, else as its formula, and else as an extension.
#pragma once

#include <fusefit/hs3/detail/built_ins.hpp>
#include <fusefit/hs3/detail/data_writer.hpp>
#include <fusefit/hs3/detail/formula_writer.hpp>
#include <fusefit/model/detail/tree.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail::hs3 {

class shape_writer {
public:
  /// All three must outlive it.
  shape_writer(const declaration& shape, draft& file, formula_writer& formulas)
      : d_(&shape), file_(&file), formulas_(&formulas) {}

  [[nodiscard]] json written() const {
    if (d_->formula) return own();
    const std::string& name = d_->name;
    const std::vector<expression>& a = d_->arguments;
    if (const auto* const type = std::ranges::find(entry_types, name, &entry_type::shape);
        type != entry_types.end()) {
      if (type->values.ends_with("coefficients")) return with_list(type->name, a);
      return with_keys(type->name, type->values, a);
    }
    if (name == "uniform") return {{"type", "uniform_dist"}, {"x", formulas_->references(d_->over)}};
    if (name == "exponential") return with_keys("exponential_dist", "x c", {negated(a[0])});
    if (name == "log_normal")
      return with_keys("lognormal_dist", "x mu sigma",
                       {log(a[0]), declared_value(a[1]) < 1 ? -log(a[1]) : log(a[1])});
    if (name == "crystal_ball") return with_keys("crystalball_dist", "m m0 sigma alpha n", a);
    if (name == "double_crystal_ball") return two_tails({a[0], a[1], a[1], a[2], a[3], a[4], a[5]});
    if (name == "bifurcated_crystal_ball") return two_tails(a);
    if (name == "polynomial") return with_list("polynomial_dist", a, 1.0);
    if (name == "multivariate_gaussian") return correlated();
    if (name == "histogram" || name == template_with_errors ||
        (name == "interpolated_histogram" && constant_value(a[0]) == 0))
      return steps();
    if (name == "decay" && is_leaf(a[1]) && is_leaf(a[2])) return lifetime(a[0], 0, {1.0, a[1], a[2]});
    if (name.ends_with("b_decay") && is_plain_decay())
      return lifetime(a[0], name == "b_decay" ? 0 : (name == "two_sided_b_decay" ? 1 : 2),
                      {a.begin() + rate_arguments, a.end()});
    return any_other();
  }

private:
  static bool is_leaf(const expression& e) { return e.root().operands.empty(); }

  /// The first key is for the observable, and the others for the arguments.
  [[nodiscard]] json with_keys(std::string_view type, std::string_view keys,
                               const std::vector<expression>& arguments) const {
    const std::vector<std::string_view> words = words_of(keys);
    json made{{"type", type}, {words.front(), formulas_->reference(d_->over.front())}};
    for (std::size_t i = 0; i < arguments.size(); ++i)
      made[std::string{words[i + 1]}] = formulas_->reference(arguments[i]);
    return made;
  }

  [[nodiscard]] json with_list(std::string_view type, std::vector<expression> coefficients,
                               std::optional<double> first = {}) const {
    if (first) coefficients.insert(coefficients.begin(), *first);
    json made = with_keys(type, "x", {});
    made["coefficients"] = formulas_->references(coefficients);
    return made;
  }

  [[nodiscard]] json two_tails(const std::vector<expression>& arguments) const {
    return with_keys("crystalball_doublesided_dist", "m m0 sigma_L sigma_R alpha_L n_L alpha_R n_R", arguments);
  }

  [[nodiscard]] json correlated() const {
    const auto size = std::ssize(d_->over);
    const auto row = [&](std::ptrdiff_t i) {
      return formulas_->references(
          std::vector(d_->arguments.begin() + i * size, d_->arguments.begin() + (i + 1) * size));
    };
    json made{{"type", "multivariate_normal_dist"}, {"x", formulas_->references(d_->over)}, {"mean", row(0)}};
    for (std::ptrdiff_t i = 1; i <= size; ++i) made["covariances"].push_back(row(i));
    return made;
  }

  /// What was clipped is saved as 0.
  [[nodiscard]] lookup_table contents() const {
    lookup_table clipped = d_->tables[d_->over.size()];
    for (double& content : clipped) content = std::max(content, 0.0);
    return clipped;
  }

  [[nodiscard]] json steps() const {
    json made{{"type", "histogram_dist"}, {"data", {{"contents", contents()}}}};
    for (std::size_t a = 0; a < d_->over.size(); ++a)
      made["data"]["axes"].push_back({{"name", formulas_->reference(d_->over[a])}, {"edges", d_->tables[a]}});
    if (d_->name == template_with_errors) made["fusefit_variances"] = d_->tables.back();
    return made;
  }

  /// Whether it is a decay without mixing, whose resolution ROOT can import.
  [[nodiscard]] bool is_plain_decay() const {
    const std::vector<expression>& a = d_->arguments;
    bool is_plain = d_->over.size() == 1 && a.size() <= rate_arguments + 3 * most_resolution_parts;
    for (std::size_t i = 1; i < rate_arguments; ++i) is_plain &= constant_value(a[i]) == (i == 3 ? 1 : 0);
    for (std::size_t i = rate_arguments; i < a.size(); i += 3)
      is_plain &=
          is_leaf(a[i + 1]) && is_leaf(a[i + 2]) &&
          (constant_value(a[i + 2]) != 0 || (constant_value(a[i + 1]) == 0 && a.size() == rate_arguments + 3));
    return is_plain;
  }

  /// `blur` has the share, the bias and the width of each part of the resolution.
  [[nodiscard]] json lifetime(const expression& tau, int sides, const std::vector<expression>& blur) const {
    const auto variable = [&](const expression& e) {
      return constant_value(e) ? json(file_->add_constant("constant", e.root().number)) : formulas_->reference(e);
    };
    const auto added = [&](json part) {
      return file_->add("distributions", std::move(part), file_->new_name("resolution"));
    };
    json mixed{{"type", "mixture_model"}, {"extended", false}};
    for (std::size_t i = 0; i < blur.size(); i += 3) {
      const bool is_exact = constant_value(blur[i + 2]) == 0;
      json part = with_keys(is_exact ? "truth_model_function" : "gauss_model_function", "x", {});
      if (!is_exact) part.update({{"mean", variable(blur[i + 1])}, {"sigma", variable(blur[i + 2])}});
      mixed["summands"].push_back(added(part));
      if (i + 3 < blur.size()) mixed["coefficients"].push_back(formulas_->reference(blur[i]));
    }
    json made = with_keys("decay_dist", "t tau", {tau});
    made.update(
        {{"decayType", sides}, {"resolutionModel", blur.size() == 3 ? mixed["summands"][0] : json(added(mixed))}});
    return made;
  }

  [[nodiscard]] json fields() const {
    json made{{"fusefit_over", formulas_->references(d_->over)}};
    if (!d_->arguments.empty()) made["fusefit_arguments"] = formulas_->references(d_->arguments);
    return made;
  }

  [[nodiscard]] json any_other() const {
    declaration again{.name = d_->name, .over = d_->over, .arguments = d_->arguments, .tables = d_->breaks};
    append(again.tables, d_->tables);
    if (d_->name == "interpolated_histogram") again.tables.back() = contents();
    const expression density = built_in(again).built().lowered->form.value();
    json made = fields();
    made.update({{"type", "fusefit_shape"}, {"fusefit_shape", d_->name}});
    if (!again.tables.empty()) made["fusefit_tables"] = again.tables;
    if (is_portable(density)) made.update({{"type", "generic_dist"}, {"expression", formulas_->text(density)}});
    return made;
  }

  [[nodiscard]] json own() const {
    const auto& [density, antiderivative, accuracy] = *d_->formula;
    json made = fields();
    made.update({{"type", "generic_dist"}, {"expression", formulas_->text(density)}});
    if (d_->name != "shape") made["fusefit_name"] = as_utf8(d_->name);
    if (accuracy != default_tolerance) made["fusefit_accuracy"] = accuracy;
    if (antiderivative) made["fusefit_antiderivative"] = formulas_->reference(*antiderivative);
    for (const named_amplitude& each : d_->amplitudes) {
      made["fusefit_terms"].push_back(as_utf8(each.name));
      for (const expression& part : {each.real, each.imaginary})
        made["fusefit_amplitudes"].push_back(formulas_->reference(part));
    }
    return made;
  }

  const declaration* d_;
  draft* file_;
  formula_writer* formulas_;
};

} // namespace fusefit::detail::hs3
