// A file that is being written: its names, its variables and its lists.
#pragma once

#include <fusefit/detail/util/escape.hpp>
#include <fusefit/detail/util/release.hpp>
#include <fusefit/hs3/detail/document.hpp>
#include <fusefit/model/detail/observables.hpp>
#include <fusefit/model/detail/parameters.hpp>
#include <fusefit/model/detail/states.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

template <printable... Parts>
[[noreturn]] void refuse_to_save(const Parts&... why) {
  throw usage_error(concat("cannot save as HS3: ", why...));
}

/// JSON is UTF-8, so any other byte is taken as Latin-1.
inline std::string as_utf8(const std::string& text) {
  return respell(text, [](char c) { return std::string(1, c); });
}

inline bool is_same_axis(const observable& a, const observable& b) {
  const auto is_same = [](const state_info& s, const state_info& t) {
    return s.value == t.value && s.label == t.label;
  };
  return a == b && a.min() == b.min() && a.max() == b.max() &&
         std::ranges::equal(states_of(a), states_of(b), is_same);
}

inline json axis_json(const observable& x) {
  json axis{{"name", as_utf8(x.name())}};
  if (!is_category(x)) axis.update({{"min", x.min()}, {"max", x.max()}});
  for (const state_info& state : states_of(x)) {
    axis["categories"].push_back(as_utf8(state.label));
    axis["fusefit_numbers"].push_back(static_cast<int>(state.value));
  }
  if (is_category(x) ? x.windows().size() < states_of(x).size() : x.windows().front() != interval{x.min(), x.max()})
    for (const interval window : x.windows())
      axis["fusefit_windows"].push_back(json::array({window.lo, window.hi}));
  if (x.label() != x.name()) axis["fusefit_label"] = as_utf8(x.label());
  if (!x.unit().empty()) axis["fusefit_unit"] = as_utf8(x.unit());
  return axis;
}

/// A parameter as it is to be saved.
struct saved_parameter {
  parameter declared;
  double value = declared.value();
  bool fixed = declared.fixed();
};

class draft {
public:
  /// The variables keep their names, so all must be known before anything else is named.
  draft(const std::vector<saved_parameter>& parameters, const std::vector<observable>& observables) {
    for (const auto& [p, value, fixed] : parameters) {
      const std::string name = claim(p.name());
      json& point = lists_["values"].emplace_back(json{{"name", name}, {"value", value}});
      if (fixed) point["const"] = true;
      if (p.blinded()) point["fusefit_blind"] = true;
      json limits{{"name", name}};
      if (std::isfinite(p.min())) limits["min"] = p.min();
      if (std::isfinite(p.max())) limits["max"] = p.max();
      if (limits.size() > 1) lists_["axes"].push_back(limits);
    }
    for (const observable& x : observables) {
      if (!usual_.emplace(x.name(), x).second) continue;
      observables_.push_back(claim(x.name()));
      lists_[is_category(x) ? "categories" : "axes"].push_back(axis_json(x));
      if (!is_category(x))
        lists_["values"].push_back({{"name", observables_.back()}, {"value", span_of(x).middle()}});
    }
  }

  /// The observables of the data of the model that comes next. Their ranges hold for that model.
  void use_ranges(std::vector<observable> of_data) { of_data_ = std::move(of_data); }

  /// The file has one range for a name, but for those that data give it.
  [[nodiscard]] std::string name_of(const observable& x) const {
    const std::size_t place = index_of_name(of_data_, x.name());
    if (!is_same_axis(x, place < of_data_.size() ? of_data_[place] : usual_.at(x.name())))
      refuse_to_save("observable ", excerpt(x.name()),
                     " has two different ranges, and no data tell them apart: give one another name");
    return as_utf8(x.name());
  }

  /// The stem if that is free and may stand alone, and else the stem with a number.
  std::string new_name(const std::string& stem, bool may_stand_alone = false) {
    if (may_stand_alone && taken_.insert(stem).second) return stem;
    for (std::size_t& count = counts_[stem];;)
      if (std::string name = concat(stem, '_', ++count); taken_.insert(name).second) return name;
  }

  /// Adds to one of the file's lists, and gives back the name.
  std::string add(const std::string& list, json item, std::string name) {
    item["name"] = name;
    lists_[list].push_back(std::move(item));
    return name;
  }

  /// A number as a constant variable, which other programs want in some places. To fusefit it stays a number.
  std::string add_constant(const std::string& stem, double value) {
    return add("values", {{"value", value}, {"const", true}, {"fusefit_literal", true}}, new_name(stem));
  }

  [[nodiscard]] json& root_internal() { return root_internal_; }

  /// A line for each item of a list.
  [[nodiscard]] std::string text() && {
    add("domains", {{"type", "product_domain"}, {"axes", take("axes")}}, "default_domain");
    add("parameter_points", {{"parameters", take("values")}}, "default_values");
    // ROOT would make a real variable of a category in a domain.
    json misc{
        {"fusefit", {{"version", format_version}, {"observables", observables_}, {"axes", take("categories")}}}};
    if (!root_internal_.is_null()) misc["ROOT_internal"] = root_internal_;
    std::string all = concat(R"({"metadata": {"hs3_version": "0.2", "packages": [{"name": "fusefit", "version": ")",
                             release_version, "\"}]},");
    for (const auto& [list, items] : lists_)
      all += concat("\n \"", list, "\": [\n  ", join(items, ",\n  ", [](const json& item) { return item.dump(); }),
                    "],");
    all += concat("\n \"misc\": ", misc.dump(), "}\n");
    if (lists_["functions"].size() > most_entries || lists_["distributions"].size() > most_entries)
      refuse_to_save("it has more than the limit of ", most_entries, " functions or distributions");
    check_outline(all, "cannot save as HS3: the file");
    return all;
  }

private:
  std::string claim(const std::string& name) {
    if (!taken_.insert(as_utf8(name)).second)
      refuse_to_save("two variables, such as a parameter and an observable, are named ", excerpt(name));
    return as_utf8(name);
  }

  json take(const std::string& list) {
    json items = std::move(lists_[list]);
    lists_.erase(list);
    return items;
  }

  std::map<std::string, std::vector<json>> lists_;
  json root_internal_;
  std::vector<std::string> observables_;
  std::unordered_map<std::string, observable> usual_;
  std::vector<observable> of_data_;
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, std::size_t> counts_;
};

} // namespace fusefit::detail::hs3
