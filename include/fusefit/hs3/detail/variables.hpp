// The parameters and observables of a file, which HS3 does not tell apart: a variable is an observable if some data
// have it.
#pragma once

#include <fusefit/hs3/detail/axes.hpp>
#include <fusefit/hs3/detail/document.hpp>
#include <fusefit/hs3/options.hpp>
#include <fusefit/math/detail/term.hpp>
#include <fusefit/model/detail/states.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace fusefit::detail::hs3 {

/// The one that the options name, or else the only one.
inline std::optional<node> chosen_analysis(const document& file, const hs3_read_options& options) {
  const std::vector<node> all = file.top().items("analyses");
  for (const node& each : all)
    each.allow({"likelihood domain domains init parameters_of_interest parameter_of_interest"});
  if (!options.analysis.empty()) return file.listed("analyses", options.analysis, file.top());
  return all.size() == 1 ? std::optional{all.front()} : std::nullopt;
}

inline std::vector<node> parameters_of_point(const node& point) {
  point.allow({"parameters"});
  const std::vector<node> all = point.named_items("parameters");
  for (const node& each : all)
    each.allow({"value const min max nbins err error relErr fusefit_blind fusefit_literal"});
  return all;
}

/// What the domains, the point and the data say of a name.
struct variable {
  node where;                    ///< the last place that says something
  std::optional<double> value{}; ///< of a parameter
  parameter_options options{};
  bool is_observable = false;
  bool is_measured = false;        ///< ROOT has it as a global observable
  bool is_literal = false;         ///< a number, which ROOT wants as a variable
  bool is_cut = false;             ///< its range holds in place of any wider one that data have
  std::optional<node> in_point{};  ///< its item in the parameter point
  std::optional<node> axis{};      ///< that of a domain
  std::optional<node> data_axis{}; ///< the first that has a range
  std::vector<node> asked{};       ///< its axes in the domains that the options name
  std::vector<category::state> states{};
  std::optional<expression> made{}; ///< empty if it lacks a value or a range
};

class variables {
public:
  variables(const document& file, const hs3_read_options& options) {
    const std::optional<node> analysis = chosen_analysis(file, options);
    read_points(file, analysis, options.point);
    read_domains(file, analysis, options.domain);
    read_categories(file);
    find_observables(file, options.observables);
    for (auto& [name, known] : all_) {
      if (file.find(name) != nullptr)
        known.where.fail("the name is repeated: ", file.find(name)->at.place(), " has it too");
      make(name, known);
      if (known.is_observable && known.made) observables_.push_back(as_observable(*known.made));
    }
  }

  [[nodiscard]] const std::map<std::string, variable>& all() const { return all_; }

  /// Those that have a range.
  [[nodiscard]] const std::vector<observable>& observables() const { return observables_; }

  /// Null if there is none.
  [[nodiscard]] const variable* find(const std::string& name) const {
    const auto found = all_.find(name);
    return found != all_.end() ? &found->second : nullptr;
  }

  /// Empty if no variable has the name. It is the fault of the `asker` if one has, but cannot be used.
  [[nodiscard]] std::optional<expression> value_of(const std::string& name, const node& asker) const {
    const variable* const known = find(name);
    if (known != nullptr && !known->made)
      asker.fail(known->is_observable ? "observable " : "parameter ", excerpt(name),
                 known->is_observable ? " needs a finite range, from a domain or an axis"
                                      : " has no value in the parameter point");
    return known != nullptr ? known->made : std::nullopt;
  }

  /// An axis with its own range, unless it has none or the observable has been cut.
  [[nodiscard]] observable along(const node& axis) const {
    observable usual = as_observable(*value_of(axis.name(), axis));
    const std::optional<observable> own = observable_of(axis);
    if (own && is_category(*own) != is_category(usual))
      axis.fail("elsewhere this is ", is_category(usual) ? "a" : "no", " category");
    if (own && is_category(*own) && !axis.has("fusefit_numbers")) return usual;
    if (own && find(axis.name())->is_cut) {
      if (!std::ranges::all_of(usual.windows(), [&](interval w) { return is_within(w, *own); }))
        axis.fail("the range to fit, ", range_text(usual), ", reaches beyond that of these data");
      return usual;
    }
    return own && (*own != usual || own->min() != usual.min() || own->max() != usual.max()) ? *own : usual;
  }

private:
  variable& mention(const std::string& name, const node& where) {
    variable& known = all_.try_emplace(name, variable{where}).first->second;
    known.where = where;
    return known;
  }

  variable& take_in(const node& item) {
    variable& known = mention(item.name(), item);
    known.options.min = item.number_or("min", known.options.min);
    known.options.max = item.number_or("max", known.options.max);
    return known;
  }

  /// The usual item of a list, or else its only one, and then those that the analysis names.
  static std::vector<node> in_use(const document& file, const std::string& list, const std::string& usual,
                                  const std::vector<node>& of_analysis, bool has_option) {
    const std::vector<node> all = file.top().items(list);
    std::vector<node> used;
    for (const node& each : all)
      if (each.name() == usual || all.size() == 1) used.push_back(each);
    for (const node& name : of_analysis) used.push_back(file.listed(list, name.text(), name));
    if (used.empty() && !all.empty() && !has_option)
      file.top()[list].fail(is_not_among("item", usual, names_of_items(all)),
                            ": name one, or an analysis, in the options");
    return used;
  }

  void read_points(const document& file, const std::optional<node>& analysis, const std::string& wanted) {
    const std::vector<node> initial =
        analysis && analysis->has("init") ? std::vector{(*analysis)["init"]} : std::vector<node>{};
    std::vector<node> points = in_use(file, "parameter_points", "default_values", initial, !wanted.empty());
    if (!wanted.empty()) points.push_back(file.listed("parameter_points", wanted, file.top()));
    for (const node& point : points)
      for (const node& item : parameters_of_point(point)) {
        variable& known = take_in(item);
        known.in_point = item;
        if (item.has("value")) known.value = item["value"].number();
        known.options.fixed = item.flag("const");
        known.options.blind |= item.flag("fusefit_blind");
        known.is_literal = item.flag("fusefit_literal");
      }
  }

  void read_domains(const document& file, const std::optional<node>& analysis, const std::string& wanted) {
    std::vector<node> names;
    for (const std::string_view key : {"domain", "domains"})
      if (analysis && analysis->has(key)) append(names, (*analysis)[key].one_or_more());
    for (const node& domain : in_use(file, "domains", "default_domain", names, !wanted.empty()))
      read_domain(domain, false);
    for (const std::string_view name : wanted.empty() ? std::vector<std::string_view>{} : split_at(wanted, ','))
      read_domain(file.listed("domains", std::string{name}, file.top()), true);
  }

  void read_domain(const node& domain, bool is_asked) {
    domain.allow({"type axes"});
    if (domain["type"].text() != "product_domain")
      domain["type"].fail("fusefit reads only the type 'product_domain'");
    for (const node& axis : axes_of(domain)) {
      variable& known = take_in(axis);
      if (!is_asked || !known.axis) known.axis = axis;
      if (is_asked && axis.has("min") && axis.has("max")) known.asked.push_back(axis);
      if (!known.value && axis.has("value")) known.value = axis["value"].number();
      known.options.fixed |= axis.flag("const") || (axis.has("value") && !axis.has("min") && !axis.has("max"));
      known.is_measured |= domain.name().ends_with("_global_observables");
      known.is_observable |= axis.has("categories");
    }
  }

  /// ROOT says what states a category has only where it has split something by it. Ours are among the miscellanea.
  void read_categories(const document& file) {
    for (const node& axis : file.is_ours() ? axes_of(*file.ours()) : std::vector<node>{})
      mention(axis.name(), axis).axis = axis;
    for (const std::string_view table : {"combined_datasets", "combined_distributions"})
      for (const auto& [name, at] : file.root_internal(table)) {
        variable& known = mention(at["index_cat"].text(), at);
        known.is_observable = true;
        append(known.states, states_from(at["labels"], at.find("indices")));
      }
  }

  void find_observables(const document& file, const std::vector<std::string>& also) {
    const auto take_axes = [&](const node& owner) {
      for (const node& axis : axes_of(owner)) {
        variable& known = mention(axis.name(), axis);
        known.is_observable = true;
        if (!known.data_axis && observable_of(axis)) known.data_axis = axis;
      }
    };
    const std::vector<node> data = file.top().named_items("data");
    for (const node& each : data) take_axes(each);
    for (const entry& each : file.entries()) {
      if (each.at.has("data")) take_axes(each.at["data"]);
      if (each.is("projected_dist")) observe(each.at["observables"]);
    }
    if (file.is_ours())
      observe((*file.ours())["observables"]);
    else if (data.empty() && also.empty() && !has_inline_data(file))
      observe_variates(file);
    for (const std::string& name : also) {
      if (!all_.contains(name)) file.top().fail("there is no variable ", excerpt(name), " to be an observable");
      all_.at(name).is_observable = true;
    }
  }

  void observe(const node& names) {
    for (const node& name : names.one_or_more())
      all_.try_emplace(name.text(), variable{name}).first->second.is_observable = true;
  }

  /// For a model that has no data, ROOT writes a lone 0.
  static bool has_inline_data(const document& file) {
    return !file.is_from_root() &&
           std::ranges::any_of(file.top().items("likelihoods"), [](const node& each) { return each.has("data"); });
  }

  /// Without data, the observables are what the distributions are densities in, but for constants.
  void observe_variates(const document& file) {
    for (const entry& each : file.entries())
      for (const std::string_view key : {"x", "m", "mass", "t"})
        for (const node& name :
             !each.is_function() && each.at.has(key) ? each.at[key].one_or_more() : std::vector<node>{})
          if (const auto found = name.raw().is_string() ? all_.find(name.text()) : all_.end(); found != all_.end())
            found->second.is_observable |= !found->second.options.fixed;
  }

  static void make(const std::string& name, variable& known) {
    known.made =
        known.where.blaming([&] { return known.is_observable ? cut_axis(name, known) : as_value(name, known); });
  }

  static std::optional<expression> as_axis(const std::string& name, variable& known) {
    if (const std::optional<observable> x = known.axis ? observable_of(*known.axis) : std::nullopt) return *x;
    if (!known.states.empty()) {
      const auto identity = [](const category::state& s) { return std::tie(s.value, s.label); };
      std::ranges::sort(known.states, {}, identity);
      known.states.erase(std::ranges::unique(known.states, {}, identity).begin(), known.states.end());
      return category{name, known.states};
    }
    if (known.data_axis) return *observable_of(*known.data_axis);
    if (!std::isfinite(known.options.max - known.options.min)) return std::nullopt;
    return observable{name, known.options.min, known.options.max};
  }

  /// ROOT's domain spans all ranges that a variable has in its data, and its point has the present one.
  static std::optional<expression> cut_axis(const std::string& name, variable& known) {
    std::optional<expression> whole = as_axis(name, known);
    if (!whole || is_category(as_observable(*whole))) return whole;
    observable x = as_observable(*whole);
    if (const std::optional<observable> now = known.in_point ? observable_of(*known.in_point) : std::nullopt;
        now && *now != x && is_within(span_of(*now), x)) {
      x = *now;
      known.is_cut = true;
    }
    windows parts;
    for (const node& axis : known.asked) parts.push_back({axis["min"].number(), axis["max"].number()});
    known.is_cut |= !parts.empty();
    return parts.empty() ? x : x.within(parts);
  }

  /// A constant may lie outside the range that it would have if it were free.
  static std::optional<expression> as_value(const std::string& name, const variable& known) {
    if (!known.value) return std::nullopt;
    if (known.is_literal) return *known.value;
    parameter_options options = known.options;
    if (options.fixed) options.min = std::min(options.min, *known.value);
    if (options.fixed) options.max = std::max(options.max, *known.value);
    return parameter{name, *known.value, options};
  }

  std::map<std::string, variable> all_;
  std::vector<observable> observables_;
};

} // namespace fusefit::detail::hs3
