#pragma once

#include <fusefit/detail/math/random.hpp>
#include <fusefit/math/detail/operation_table.hpp>
#include <fusefit/math/detail/term_list.hpp>
#include <fusefit/model/detail/declaration.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline constexpr unsigned bits_that_machines_round = 16;

/// Sixty-four bits that stand for some declarations, formulas, names and numbers, and differ where those do.
/// Parameters count by their names, and labels for plots not at all.
class digest {
public:
  /// Unlike machines may round a constant differently, so some of the last bits of each can be `ignored`.
  explicit digest(unsigned ignored = 0) : ignored_(ignored) {}

  [[nodiscard]] std::string text() const { return to_text(state_, 16); }

  void add_text(std::string_view text) {
    add_word(text.size());
    for (const char c : text) add_word(static_cast<unsigned char>(c));
  }

  void add_numbers(std::span<const double> values) {
    add_word(values.size());
    for (const double value : values) add_number(value);
  }

  void add_formula(const expression& formula) {
    const std::size_t root = terms_.add(formula);
    const std::uint64_t so_far = state_;
    while (of_terms_.size() < terms_.size()) of_terms_.push_back(digest_of(terms_[of_terms_.size()]));
    state_ = so_far;
    add_word(of_terms_[root]);
  }

  void add_model(const declaration& root) {
    for (std::vector waiting{&root}; !waiting.empty();) {
      const declaration& part = *waiting.back();
      waiting.pop_back();
      for (const auto& child : part.children) waiting.push_back(child.get());
      if (part.type != declaration::kind::label) add_part(part);
    }
  }

private:
  void add_word(std::uint64_t word) { state_ = scramble(state_ + word + 1); }

  /// Rounded, not cut off, so that the neighbours of a round number go with it.
  void add_number(double value) {
    add_word((std::bit_cast<std::uint64_t>(value) + (std::uint64_t{1} << ignored_) / 2) >> ignored_);
  }

  void add_windows(const windows& ranges) {
    add_word(ranges.size());
    for (const interval range : ranges) add_numbers(std::array{range.lo, range.hi});
  }

  void add_sample(const sample_points& sample) {
    for (const double* const column : sample.columns) add_numbers({column, sample.size});
    if (sample.weights != nullptr) add_numbers({sample.weights, sample.size});
  }

  std::uint64_t digest_of(const term_list::entry& listed) {
    const term& t = listed.node.root();
    state_ = 0;
    add_text(facts_of(t.code).name);
    add_number(t.number);
    for (std::size_t i = 0; i < t.operands.size(); ++i) add_word(of_terms_[listed.operands[i]]);
    if (t.parameter) add_text(t.parameter->name);
    if (t.observable) {
      add_text(t.observable->name);
      add_windows({t.observable->range});
      add_windows(t.observable->windows);
    }
    if (t.attached.table) add_numbers(*t.attached.table);
    if (t.code == op::survey || t.code == op::tabulated) {
      if (t.attached.over->sample) add_sample(*t.attached.over->sample);
      add_number(t.attached.over->tolerance);
      for (const windows& axis : t.attached.over->axes) add_windows(axis);
    }
    return state_;
  }

  void add_part(const declaration& part) {
    add_word(static_cast<std::uint64_t>(part.type));
    add_text(part.name);
    for (const std::size_t count : {part.over.size(), part.arguments.size(), part.children.size()}) add_word(count);
    for (const observable& x : part.over) add_formula(x);
    for (const expression& argument : part.arguments) add_formula(argument);
    for (const lookup_table& table : part.tables) add_numbers(table);
    if (part.sample) add_sample(*part.sample);
    if (!part.formula) return;
    add_formula(part.formula->density);
    add_formula(part.formula->antiderivative.value_or(0.0));
    add_number(part.formula->accuracy);
  }

  unsigned ignored_;
  std::uint64_t state_ = 0;
  term_list terms_;
  std::vector<std::uint64_t> of_terms_;
};

} // namespace fusefit::detail
