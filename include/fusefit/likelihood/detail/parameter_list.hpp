#pragma once

#include <fusefit/detail/util/hash_index.hpp>
#include <fusefit/model/detail/parameters.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace fusefit::detail {

/// Parameters in order of first appearance. Finding or adding one takes constant time.
class parameter_list {
public:
  parameter_list() = default;

  /// Those of some formulas.
  explicit parameter_list(const std::vector<expression>& formulas) : all_(parameters_of(formulas)) {
    for (const parameter& p : all_) by_name_.push_back(hash_of(p));
  }

  [[nodiscard]] const std::vector<parameter>& all() const { return all_; }

  /// Throws if `p` is not among them.
  [[nodiscard]] std::size_t place_of(const parameter& p) const {
    const std::size_t place = place_of_name(p);
    return place < all_.size() && all_[place] == p ? place : detail::place_of(all_, p);
  }

  /// Throws if one of `others` has the name of a different parameter here.
  void check_names(const parameter_list& others) const {
    for (const parameter& p : others.all_)
      if (const std::size_t place = place_of_name(p); place < all_.size() && all_[place] != p)
        parameters_of({all_[place], p}); // which refuses namesakes
  }

  /// Adds those of `others` that are new. Their names must have been checked.
  void append(const parameter_list& others) {
    for (const parameter& p : others.all_) {
      if (place_of_name(p) < all_.size()) continue;
      all_.push_back(p);
      by_name_.push_back(hash_of(p));
    }
  }

private:
  static std::size_t hash_of(const parameter& p) { return std::hash<std::string>{}(p.name()); }

  [[nodiscard]] std::size_t place_of_name(const parameter& p) const {
    return by_name_.find(hash_of(p), [&](std::size_t place) { return all_[place].name() == p.name(); });
  }

  std::vector<parameter> all_;
  hash_index by_name_;
};

} // namespace fusefit::detail
