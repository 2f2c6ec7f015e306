// Finds what each distribution and function refers to, and refuses a missing name, a cycle and deep nesting.
#pragma once

#include <fusefit/hs3/detail/variables.hpp>
#include <fusefit/shapes/formula.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace fusefit::detail::hs3 {

/// Distributions within distributions. Functions may nest to any depth.
inline constexpr std::size_t deepest_distribution = 100;

/// ROOT writes some numbers as texts.
inline std::optional<double> number_in_text(const std::string& text) {
  const std::optional<double> number = parse<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

/// Whether a name is that of a function or a variable, which can then be used. Adds a function to `needs`.
inline bool link_value(const document& file, const variables& known, const std::string& name, const node& asker,
                       std::vector<const entry*>& needs) {
  const entry* const found = file.find(name);
  if (found == nullptr) return known.value_of(name, asker).has_value();
  if (!found->is_function())
    asker.fail(excerpt(name), " is a distribution, but only a function or a variable can stand here");
  needs.push_back(found);
  return true;
}

/// The limit of JSON's depth is that of this recursion.
inline void link_values(const document& file, const variables& known, const node& at,
                        std::vector<const entry*>& needs) {
  if (at.raw().is_array())
    for (const node& item : at.items()) link_values(file, known, item, needs);
  else if (!at.raw().is_number() && !link_value(file, known, at.text(), at, needs) && !number_in_text(at.text()))
    at.fail("nothing is named ", excerpt(at.text()));
}

inline std::vector<const entry*> needs_of_entry(const document& file, const variables& known, const entry& of) {
  std::vector<const entry*> needs;
  for (const std::string_view key : words_of(of.type->values))
    if (of.at.has(key)) link_values(file, known, of.at[key], needs);
  for (const std::string_view key : words_of(of.type->parts))
    for (const node& name : of.at.has(key) ? of.at[key].one_or_more() : std::vector<node>{})
      needs.push_back(&file.distribution(name));
  if (const std::optional<node> text = of.at.find("expression")) {
    const auto look_up = [&](std::string_view name) {
      return link_value(file, known, std::string{name}, *text, needs) ? std::optional<expression>{1.0}
                                                                      : std::nullopt;
    };
    text->blaming(
        [&] { return parse_in({.look_up = look_up, .is_from_root = file.is_from_root()}, text->text()); });
  }
  return needs;
}

/// Calls `finish` on an entry, after all that it needs, unless it `is_done`.
template <std::predicate<const entry&> IsDone, std::invocable<const entry&> Finish>
void in_order_of_need(const entry& root, IsDone is_done, Finish finish) {
  if (is_done(root)) return;
  std::vector<const entry*> open{&root};
  std::unordered_map<const entry*, std::size_t> turns{{&root, 0}}; // of those that are open
  while (!open.empty()) {
    const entry& top = *open.back();
    if (turns[&top] == top.needs.size()) {
      finish(top);
      turns.erase(&top);
      open.pop_back();
    } else if (const entry* const next = top.needs[turns[&top]++]; !is_done(*next)) {
      if (!turns.try_emplace(next, 0).second)
        top.at.fail("there is a cycle: it needs ", excerpt(next->name),
                    next == &top ? "" : ", which in turn needs it");
      open.push_back(next);
    }
  }
}

inline void link_entries(document& file, const variables& known) {
  for (entry& each : file.entries()) each.needs = needs_of_entry(file, known, each);
  std::unordered_map<const entry*, std::size_t> depths;
  const auto measure = [&](const entry& each) {
    std::size_t depth = 0;
    for (const entry* const needed : each.needs) depth = std::max(depth, depths.at(needed));
    if ((depths[&each] = each.is_function() ? 0 : depth + 1) > deepest_distribution)
      each.at.fail("its distributions nest deeper than the limit of ", deepest_distribution);
  };
  for (const entry& each : file.entries())
    in_order_of_need(each, [&](const entry& e) { return depths.contains(&e); }, measure);
}

} // namespace fusefit::detail::hs3
