// Gathers what tells one study from another. Files hold all of it in this order, so none of it may change within a
// format.
#pragma once

#include <fusefit/data/dataset.hpp>
#include <fusefit/detail/util/escape.hpp>
#include <fusefit/model/compose.hpp>
#include <fusefit/model/detail/density.hpp>
#include <fusefit/model/detail/digest.hpp>
#include <fusefit/model/detail/printer.hpp>
#include <fusefit/toys/detail/toy_header.hpp>
#include <fusefit/toys/detail/toy_probe.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

class identity_builder {
public:
  void add_name(const std::string& name) { names_ += json_text(name); }
  void add_checksum(const std::string& digits) { names_ += digits; }
  void add_numbers(const std::vector<double>& values) {
    numbers_.add(values);
    digest_.add_numbers(values);
  }

  void add_quantity(const expression& constrained, const parameter_point& point) {
    digest_.add_formula(constrained);
    add_formula(constrained, {}, point, true);
  }

  void add_size(double value) { sizes_.add({value}); }

  /// A formula that is `fitted` matters at other values of its parameters too.
  void add_formula(const expression& formula, const std::vector<observable>& axes, const parameter_point& point,
                   bool fitted, double tolerance = rounded_numbers::tolerance) {
    for (const bool nudged : {false, true}) {
      if (nudged && !fitted) continue;
      const formula_probe probe{formula, axes, point, tolerance, nudged};
      probes_.push_back({"probe", [probe] { return probe.record(); },
                         [probe](std::span<const double> found) { return probe.matches(found); }});
    }
    for (const observable& x : axes)
      sizes_.add(edges_in(formula, x), 1e-14 * magnitude({x.min(), x.max()}).hi, 1e-14);
  }

  /// A model's declarations, the densities of it and of all its parts at a few fixed points, which show how it is
  /// put together, and a probe of each shape and weight.
  void add_model(const any_model& model, const parameter_point& point, bool fitted) {
    digest_.add_model(*model.declared());
    models_.push_back(json_text(model_printer{*model.declared(), 400}.text()));
    for (std::size_t i = 0; i < point.parameters.size(); ++i) {
      const parameter& p = point.parameters[i];
      add_name(p.name());
      add_numbers({point.values[i], p.min(), p.max(), p.fixed() ? 1.0 : 0.0});
    }
    for (const observable& x : model.observables()) {
      add_name(x.name());
      for (const interval window : x.windows()) add_numbers({window.lo, window.hi});
    }
    std::vector<model_tree> parts;
    double tolerance = 0;
    for (std::vector waiting{model.tree()}; !waiting.empty();) {
      const model_tree& part = parts.emplace_back(waiting.back());
      waiting.pop_back();
      append(waiting, part->children);
      tolerance += tolerance_of(*part);
      if (part->type == model_node::kind::shape)
        add_formula(density_of(*part).value() * volume_of(part->over), part->observables(), point, fitted,
                    tolerance_of(*part));
      for (const expression& weight : part->weights) add_formula(weight, observables_of({weight}), point, fitted);
    }
    const dataset points = fixed_points(model.observables());
    for (const std::vector<double>& values :
         event_function{log_densities(parts), point, evaluation::careful}(points, points.size()))
      numbers_.add(values, tolerance);
  }

  [[nodiscard]] study_identity finish(std::uint64_t seed, std::size_t parameters) const {
    study_identity study{seed,           parameters,         names_,
                         digest_.text(), join(models_, " "), {numbers_.line("numbers"), sizes_.line("sizes")}};
    append(study.lines, probes_);
    return study;
  }

private:
  /// Of the parts of a tree, listed with parents first and children from right to left. A sum is made of its
  /// children's formulas, since making each anew takes the square of the depth.
  static std::vector<expression> log_densities(const std::vector<model_tree>& parts) {
    std::vector<expression> logarithms(parts.size());
    std::vector<factored> open; // of the parts whose parent is yet to come
    for (std::size_t i = parts.size(); i-- > 0;) {
      const model_node& part = *parts[i];
      std::vector<factored> terms(open.end() - std::ssize(part.children), open.end());
      open.resize(open.size() - terms.size());
      for (std::size_t k = 0; k < part.weights.size(); ++k) terms[k].factor *= part.weights[k];
      open.push_back(part.type == model_node::kind::sum ? mixture_of(terms) : density_of(part));
      logarithms[i] = open.back().logarithm();
    }
    return logarithms;
  }

  /// Two quadratures may each be off by the accuracy that was asked for.
  static double tolerance_of(const model_node& part) {
    return std::max(rounded_numbers::tolerance, 2 * part.tolerance);
  }

  static double volume_of(const std::vector<observable>& axes) {
    double volume = 1;
    for (const observable& x : axes) volume *= is_category(x) ? 1 : span_of(x).width();
    return volume;
  }

  static dataset fixed_points(const std::vector<observable>& axes) {
    constexpr std::size_t count = 32;
    event_table points{axes, false};
    for (std::size_t i = 0; i < count; ++i) {
      std::vector<double> row;
      for (const observable& x : axes) {
        const interval window = x.windows()[i % x.windows().size()];
        const std::size_t step = i * (2 * row.size() * row.size() + 8 * row.size() + 1) % count;
        row.push_back(std::lerp(window.lo, window.hi, (static_cast<double>(step) + 0.37) / count));
      }
      points.add_row(row);
    }
    return dataset{std::move(points)};
  }

  std::string names_;
  digest digest_;
  std::vector<std::string> models_;
  rounded_numbers numbers_;
  rounded_numbers sizes_;
  std::vector<number_line> probes_;
};

} // namespace fusefit::detail
