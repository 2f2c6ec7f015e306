#pragma once

#include <fusefit/detail/util/hash_index.hpp>
#include <fusefit/math/detail/term.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace fusefit::detail {

/// The nodes of some expressions, each once and after its operands, from left to right. A loop over them does the
/// work of a recursive function.
class term_list {
public:
  struct entry {
    expression node;                         ///< holding it keeps its address from being reused
    std::array<std::uint32_t, 3> operands{}; ///< their places in the list
  };

  term_list() = default;

  /// A list that has no operands of the nodes for which this flag is false.
  explicit term_list(bool term::* wanted) : wanted_(wanted) {}

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] const entry& operator[](std::size_t place) const { return entries_[place]; }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

  /// Adds the nodes of an expression that are new, and returns the place of its root.
  [[gnu::noinline]] std::uint32_t add(const expression& root) {
    if (const std::uint32_t known = place_of(root.root()); known < size()) return known;
    for (open_.push_back({&root});;) {
      visit& top = open_.back();
      const term& t = top.node->root();
      if (top.done < t.operands.size() && (wanted_ == nullptr || t.*wanted_)) {
        const expression& operand = t.operands[top.done];
        if (const std::uint32_t known = place_of(operand.root()); known < size())
          top.operands[top.done++] = known;
        else
          open_.push_back({&operand});
        continue;
      }
      const auto place = static_cast<std::uint32_t>(entries_.size());
      places_.push_back(hash_of(t));
      entries_.push_back({*top.node, top.operands});
      open_.pop_back();
      if (open_.empty()) return place;
      open_.back().operands[open_.back().done++] = place;
    }
  }

private:
  struct visit {
    const expression* node;
    std::array<std::uint32_t, 3> operands{};
    std::uint32_t done = 0;
  };

  /// Nodes that were made one after another tend to get hashes that follow each other.
  static std::size_t hash_of(const term& t) { return reinterpret_cast<std::uintptr_t>(&t) / sizeof(term); }

  /// size() where it is not in the list. Nodes do not overlap, so no two have one hash.
  [[nodiscard]] std::uint32_t place_of(const term& t) const {
    return static_cast<std::uint32_t>(places_.find(hash_of(t), [](std::size_t) { return true; }));
  }

  bool term::* wanted_ = nullptr;
  std::vector<entry> entries_;
  hash_index places_;
  std::vector<visit> open_;
};

} // namespace fusefit::detail
