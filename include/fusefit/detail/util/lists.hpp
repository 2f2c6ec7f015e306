#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <vector>

namespace fusefit::detail {

/// The place of `item` in `list`, or the list's size where it is absent.
template <std::equality_comparable T>
std::size_t index_of(const std::vector<T>& list, const T& item) {
  return static_cast<std::size_t>(std::find(list.begin(), list.end(), item) - list.begin());
}

template <std::equality_comparable T>
bool contains(const std::vector<T>& list, const T& item) {
  return index_of(list, item) < list.size();
}

/// The place of `item` in `list`, to which it is added if it is new.
template <std::equality_comparable T>
std::size_t enrol(std::vector<T>& list, const T& item) {
  const std::size_t place = index_of(list, item);
  if (place == list.size()) list.push_back(item);
  return place;
}

template <std::copyable T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

/// 0, 1, ... up to `count` - 1.
inline std::vector<std::size_t> first_numbers(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = i;
  return numbers;
}

/// Symmetric matrices are stored as their lower triangle, row by row.
constexpr std::size_t triangle_size(std::size_t rows) { return rows * (rows + 1) / 2; }

constexpr std::size_t triangle_index(std::size_t i, std::size_t j) {
  return triangle_size(std::max(i, j)) + std::min(i, j);
}

} // namespace fusefit::detail
