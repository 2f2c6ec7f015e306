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
#include <unordered_set>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

/// Distributions within distributions. Functions may nest to any depth.
inline constexpr std::size_t deepest_distribution = 100;

/// ROOT writes some numbers as texts.
inline std::optional<double> number_in_text(const std::string& text) {
  const std::optional<double> number = parse<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

/// Looks up what entries refer to, and remembers which names they use.
class linker {
public:
  /// Both must outlive it.
  linker(const document& file, const variables& known) : file_(&file), known_(&known) {}

  /// The distributions and functions that an entry refers to.
  std::vector<const entry*> needs_of(const entry& of) {
    for (const std::string_view key : words_of(of.type->values))
      if (of.at.has(key)) link_values(of.at[key]);
    for (const std::string_view key : words_of(of.type->parts))
      for (const node& name : of.at.has(key) ? of.at[key].one_or_more() : std::vector<node>{})
        needs_.push_back(&file_->distribution(name));
    if (const std::optional<node> text = of.at.find("expression")) {
      const auto look_up = [&](std::string_view name) {
        return link_value(std::string{name}, *text) ? std::optional<expression>{1.0} : std::nullopt;
      };
      text->blaming(
          [&] { return parse_in({.look_up = look_up, .is_from_root = file_->is_from_root()}, text->text()); });
    }
    return std::exchange(needs_, {});
  }

  /// The functions and parameters that no entry has used so far.
  [[nodiscard]] std::vector<std::string> unused() const {
    std::vector<std::string> names;
    for (const entry& each : file_->entries())
      if (each.is_function() && !used_.contains(each.name)) names.push_back(each.name);
    for (const auto& [name, each] : known_->all())
      if (each.made && !each.is_observable && !used_.contains(name)) names.push_back(name);
    return names;
  }

private:
  /// Whether a name is that of a function or a variable, which can then be used.
  bool link_value(const std::string& name, const node& asker) {
    used_.insert(name);
    const entry* const found = file_->find(name);
    if (found == nullptr) return known_->value_of(name, asker).has_value();
    if (!found->is_function())
      asker.fail(excerpt(name), " is a distribution, but only a function or a variable can stand here");
    needs_.push_back(found);
    return true;
  }

  /// The limit of JSON's depth is that of this recursion.
  void link_values(const node& at) {
    if (at.raw().is_array())
      for (const node& item : at.items()) link_values(item);
    else if (!at.raw().is_number() && !link_value(at.text(), at) && !number_in_text(at.text()))
      at.fail("nothing is named ", excerpt(at.text()));
  }

  const document* file_;
  const variables* known_;
  std::vector<const entry*> needs_; ///< of the entry at hand
  std::unordered_set<std::string> used_;
};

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

/// Refuses a cycle and deep nesting. The entries must have their needs.
inline void check_nesting(const document& file) {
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
