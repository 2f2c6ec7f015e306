// The operations of expressions that no formula's text can say, for the reader and the writer.
#pragma once

#include <fusefit/math/detail/operation_table.hpp>
#include <fusefit/math/detail/term_list.hpp>
#include <fusefit/math/functions.hpp>
#include <fusefit/model/parameter.hpp>

#include <array>
#include <cstddef>
#include <vector>

namespace fusefit::detail::hs3 {

/// Each has its operand's value, so it is a plain function to other programs.
inline constexpr std::array markers{op::frozen, op::shift, op::sealed};

/// These have a type of their own, which other programs refuse.
inline constexpr std::array extra_operations{op::bin, op::entry};

/// With the parameters as they were declared. NaN for an observable or a quadrature.
inline double declared_value(const expression& formula) {
  term_list terms;
  terms.add(formula);
  std::vector<double> values;
  for (const term_list::entry& listed : terms) {
    const term& t = listed.node.root();
    const auto operand = [&](std::size_t i) { return i < t.operands.size() ? values[listed.operands[i]] : 0.0; };
    if (is_computed(facts_of(t.code)))
      values.push_back(apply(t.code, operand(0), operand(1), operand(2), t.attached.table.get()));
    else
      values.push_back(t.parameter ? t.parameter->value : constant_value(listed.node).value_or(not_a_number));
  }
  return values.back();
}

/// -e, without a second minus sign.
inline expression negated(const expression& e) {
  const term& t = e.root();
  return t.code == op::multiply && constant_value(t.operands[0]) == -1 ? t.operands[1] : -e;
}

/// exp(e), which undoes a logarithm.
inline expression antilog(const expression& e) { return e.root().code == op::log ? e.root().operands[0] : exp(e); }

} // namespace fusefit::detail::hs3
