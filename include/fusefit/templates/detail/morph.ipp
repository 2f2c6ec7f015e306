#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/model/detail/lowering.hpp>
#include <fusefit/templates/detail/moment_morph.hpp>
#include <fusefit/templates/detail/morph_name.hpp>
#include <fusefit/templates/detail/quantile_morph.hpp>
#include <fusefit/templates/morph.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {
namespace detail {

inline constexpr std::size_t most_morph_templates = 200;

/// The same model with one more requirement. It goes to a shape, since sums and products are taken apart.
inline model_tree with_requirement(const model_tree& model, const requirement& need) {
  std::vector<model_node> path{*model};
  while (!path.back().children.empty()) path.push_back(*path.back().children.front());
  path.back().needs.insert(path.back().needs.begin(), need);
  ++path.back().needs_of_form;
  for (; path.size() > 1; path.pop_back()) path[path.size() - 2].children.front() = share(std::move(path.back()));
  return share(std::move(path.front()));
}

/// Checks a morph's templates, and lowers it by one of the methods.
class morph_maker {
public:
  morph_maker(const expression& at, std::vector<morph_point> templates, const morph_options& options)
      : grid_{at, {}}, options_(options) {
    if (templates.size() < 2 || templates.size() > most_morph_templates)
      throw model_error(
          concat("morph: it takes 2 to ", most_morph_templates, " templates, not ", templates.size()));
    for (const morph_point& point : templates)
      if (!std::isfinite(point.at))
        throw model_error(concat("morph: a template stands at ", point.at, ", which is not finite"));
    std::ranges::sort(templates, {}, &morph_point::at);
    for (const morph_point& point : templates) {
      if (!grid_.values.empty() && point.at == grid_.values.back())
        throw model_error(concat("morph: two templates stand at ", point.at));
      grid_.values.push_back(point.at);
      children_.push_back(point.model.built());
      trees_.push_back(finished(children_.back().lowered));
    }
    node_ = shape_node({.name = "morph", .over = trees_.front()->over}, {at});
    for (const model_tree& tree : trees_) check_template(*tree);
  }

  [[nodiscard]] pdf operator()() const {
    model_tree lowered = options_.method == morphing::vertical ? vertical()
                         : options_.method == morphing::moments
                             ? moment_morph(node_, grid_, options_.smooth, trees_)
                             : by_quantiles();
    lowered = with_requirement(lowered, inside_grid());
    return pdf{build_function({.name = morph_name(options_), .arguments = {grid_.at}, .tables = {grid_.values}},
                              children_, std::move(lowered))};
  }

private:
  [[noreturn]] void refuse(const auto&... why) const { throw model_error(concat(node_.name, ": ", why...)); }

  void check_template(const model_node& model) const {
    const auto is_shared = [&](const observable& x) { return contains(node_.over, x); };
    if (model.over.size() != node_.over.size() || !std::ranges::all_of(model.over, is_shared))
      refuse("the templates need the same observables and ranges, but ", trees_.front()->name, " and ", model.name,
             " differ in them");
    if (options_.method == morphing::vertical) return;
    if (model.over.size() > 1 || !model.given.empty())
      refuse("moments and quantiles are morphed in one observable with no condition, but ", model.name, " has ",
             quoted_names(model.observables()));
    if (is_category(model.over.front())) refuse("a category can be morphed only vertically");
    if (model.has_sample) refuse(model.name, " is normalised on a sample, so it can be morphed only vertically");
  }

  [[nodiscard]] requirement inside_grid() const {
    const interval span =
        options_.extrapolate ? interval{-largest, largest} : interval{grid_.values.front(), grid_.values.back()};
    const requirement need{
        grid_.at, span,
        concat(node_.name, ": its value must lie between the outer templates, in [", span.lo, ", ", span.hi, ']'),
        true, !options_.smooth && trees_.size() > 2};
    if (const auto value = constant_value(grid_.at); value && !span.contains(*value))
      throw model_error(need.complaint(*value));
    return need;
  }

  [[nodiscard]] bool has_negative_weights() const { return options_.smooth || options_.extrapolate; }

  [[nodiscard]] model_tree vertical() const {
    model_node sum = make_sum(node_.name, grid_.weights(options_.smooth), trees_, false);
    sum.may_be_negative = has_negative_weights();
    for (const model_tree& tree : trees_) sum.may_be_negative |= tree->may_be_negative;
    return share(std::move(sum));
  }

  [[nodiscard]] model_tree by_quantiles() const {
    if (has_negative_weights()) refuse("quantiles take neither 'smooth' nor 'extrapolate', since they could cross");
    for (const model_tree& tree : trees_) {
      if (const std::vector<parameter> own = parameters_of(arguments_of(*tree)); !own.empty())
        refuse("quantiles are tabulated once, but ", tree->name, " depends on ", quoted_names(own),
               ": give it numbers, or morph by moments");
      parameter_point{{}, {}}.demand(needs_of(*tree));
    }
    model_node shape = node_;
    const quantile_morph tables{shape, grid_, trees_};
    if (tables.has_jumps() && !parameters_of({grid_.at}).empty())
      shape.claims.emplace_back([name = shape.name](const parameter_point&) {
        return name + ": a template has steps, which move with its quantiles and make the errors too small; "
                      "interpolate it, with an order of 1 or 2";
      });
    shape.tolerance = 1e-7; // of a quadrature that it is part of, which cannot see where its pieces join
    shape.form = {tables.density(shape.over.front())};
    shape.log_integral = [tables](double lo, double hi) {
      return log(max(tables.below(hi) - tables.below(lo), 0.0));
    };
    return normalised(std::move(shape));
  }

  morph_grid grid_;
  morph_options options_;
  std::vector<built_model> children_;
  std::vector<model_tree> trees_;
  model_node node_; ///< a shape in the templates' observables, with no formula yet
};

} // namespace detail

FUSEFIT_INLINE pdf morph(const expression& at, const std::vector<morph_point>& templates,
                         const morph_options& options) {
  return detail::morph_maker{at, templates, options}();
}

} // namespace fusefit
