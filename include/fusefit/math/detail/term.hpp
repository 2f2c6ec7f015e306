// The nodes of an expression, and how they are made.
#pragma once

#include <fusefit/detail/util/nesting.hpp>
#include <fusefit/math/detail/op.hpp>
#include <fusefit/math/expression.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

namespace fusefit::detail {

struct observable_info;
struct parameter_info;
struct region;

/// What an operation refers to, besides its operands.
struct attachment {
  std::shared_ptr<const lookup_table> table{}; ///< of a look-up
  std::shared_ptr<const region> over{};        ///< of a survey; or of a dummy or a table, if it belongs to one

  bool operator==(const attachment&) const = default;
};

struct term {
  op code = op::constant;
  bool has_observable = false; ///< here or below
  bool has_survey = false;
  double number = 0; ///< a constant, or which input or dummy it is
  child_list<expression> operands{};
  attachment attached{};
  std::shared_ptr<const parameter_info> parameter{};
  std::shared_ptr<const observable_info> observable{};
};

/// A leaf that is known to be a parameter or an observable, on its way back to being that.
struct known_leaf {
  const expression& leaf;
};

inline const term& root_of(const expression& e) { return e.root(); }

inline std::optional<double> constant_value(const expression& e) {
  return e.root().code == op::constant ? std::optional{e.root().number} : std::nullopt;
}

expression as_expression(term root);

/// An operation on some operands; or its value, if they are constants.
expression record(op code, std::vector<expression> operands, attachment attached = {});
expression record(op code, const expression& a);
expression record(op code, const expression& a, const expression& b);

/// The n-th `input` or `dummy`.
expression placeholder(op code, std::size_t n);

/// The nodes of one kind, in order of first appearance.
std::vector<expression> nodes_of(const std::vector<expression>& roots, op code);

} // namespace fusefit::detail
