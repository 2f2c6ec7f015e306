#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/backend/detail/scalar_loop.hpp>
#include <fusefit/backend/engine.hpp>
#include <fusefit/backend/row_formula.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>
#include <fusefit/math/detail/operation_table.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace fusefit {
namespace detail {

struct listed_step {
  op code = op::constant;
  std::array<std::size_t, 3> operands{};
  std::size_t index = 0;
  double constant = 0;
  const lookup_table* table = nullptr; ///< which the loop's scalar form owns
};

/// A scalar loop's values as steps, in the same places, and then a constant 1.
struct listed_formula {
  std::uint64_t identity;
  std::vector<listed_step> listed;
  std::vector<row_formula::step> steps;
  std::vector<row_formula::summand> summands;

  explicit listed_formula(const event_loop& loop) : identity(loop.identity()) {
    const auto& scalar = loop.compiled<scalar_loop>();
    const tape& source = scalar.steps();
    for (const double value : source.initial()) listed.push_back({.constant = value});
    for (const auto [place, number] : source.inputs()) listed[place] = {.code = op::input, .index = number};
    for (const auto [place, number] : source.columns()) listed[place] = {.code = op::column, .index = number};
    for (const tape::step& s : source.steps())
      listed[s.result] = {
          .code = s.code, .operands = {s.operands[0], s.operands[1], s.operands[2]}, .table = s.values};
    const std::size_t one = listed.size();
    listed.push_back({.constant = 1});

    for (const listed_step& s : listed) steps.emplace_back(s);
    scalar.for_each_total([&](std::size_t a) { summands.push_back({a, one}); },
                          [&](std::size_t a, std::size_t b) { summands.push_back({a, b}); });
  }
};

} // namespace detail

FUSEFIT_INLINE std::string_view row_formula::step::operation() const {
  return listed_->code == detail::op::input ? "coefficient" : detail::facts_of(listed_->code).name;
}

FUSEFIT_INLINE std::span<const std::size_t> row_formula::step::operands() const {
  return {listed_->operands.data(), detail::arity(listed_->code)};
}

FUSEFIT_INLINE std::size_t row_formula::step::index() const { return listed_->index; }

FUSEFIT_INLINE std::span<const double> row_formula::step::table() const {
  if (listed_->table == nullptr) return {};
  return *listed_->table;
}

FUSEFIT_INLINE double row_formula::step::compute(std::span<const double> operand_values) const {
  const detail::op code = listed_->code;
  if (code == detail::op::input || code == detail::op::column)
    throw usage_error(detail::concat("a ", operation(), " is not computed: read it from the request's part"));
  if (operand_values.size() != operands().size())
    throw usage_error(detail::concat("the step '", operation(), "' takes ", operands().size(),
                                     " values, but was given ", operand_values.size()));
  const auto value = [&](std::size_t i) { return i < operand_values.size() ? operand_values[i] : 0.0; };
  if (code == detail::op::constant) return listed_->constant;
  return detail::apply(code, value(0), value(1), value(2), listed_->table);
}

FUSEFIT_INLINE std::uint64_t row_formula::identity() const { return listed_->identity; }
FUSEFIT_INLINE std::span<const row_formula::step> row_formula::steps() const { return listed_->steps; }
FUSEFIT_INLINE std::span<const row_formula::summand> row_formula::summands() const { return listed_->summands; }

FUSEFIT_INLINE std::size_t request::parts() const { return data_.samples->size(); }

FUSEFIT_INLINE request_part request::part(std::size_t number, event_range range) const {
  if (number >= parts() || range.begin > range.end || range.end > events())
    throw usage_error(
        detail::concat("request::part takes one of ", parts(), " parts, and a range within ", events(), " events"));
  const detail::sample& table = (*data_.samples)[number];
  const detail::sample_pass& task = data_.plan->samples[number];
  // The loop owns the listing, so the formula keeps the loop alive.
  return {.formula = row_formula{{task.loop, &task.loop->compiled<detail::listed_formula>()}},
          .rows = detail::own_events(table, range),
          .columns = table.columns,
          .coefficients = data_.coefficients.empty() ? data_.coefficients : detail::coefficients_of(data_, number),
          .first_total = task.first_total};
}

} // namespace fusefit
