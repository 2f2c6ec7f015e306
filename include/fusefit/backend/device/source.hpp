// Writes the text of kernels, in the dialect of OpenCL C that kernels/ uses. No name or other text of the user's
// goes into it.
#pragma once

#include <fusefit/backend/device/embedded.hpp>
#include <fusefit/detail/graph/event_formula.hpp>
#include <fusefit/detail/util/text.hpp>

#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail::device {

/// Exact, whatever the locale.
inline std::string literal(double value) {
  if (std::isnan(value)) return "NAN";
  const std::string size = std::isinf(value) ? "INFINITY" : "0x" + to_text(std::abs(value), std::chars_format::hex);
  return value < 0 ? "(-" + size + ')' : size;
}

/// An operation's kernel text, on operands that are named `a`, `b` and `c`. A look-up's table is named `t`.
inline std::string operation_text(op code, const std::string& a, const std::string& b, const std::string& c,
                                  const std::string& t = {}) {
  std::string text;
  for (const char* at = facts_of(code).kernel.data(); *at != '\0'; ++at) {
    if (*at == '#')
      text += *++at == 'a' ? a : (*at == 'b' ? b : (*at == 'c' ? c : t));
    else
      text += *at;
  }
  return text;
}

inline std::string variable(node_id id) { return concat('v', id); }

/// The program's text, and the tables that it looks numbers up in.
class source_writer {
public:
  explicit source_writer(std::size_t width)
      : text_(concat("#define WIDTH ", width, "\n#define EXP_SERIES ", join(exp_series, ", ", literal), '\n',
                     files::math, files::reduce)) {}

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<double>& tables() const { return tables_; }

  void add(std::string_view more) { text_ += more; }
  void define(std::string_view name, const std::string& value) {
    text_ += concat("#define ", name, ' ', value, '\n');
  }

  /// Defines a special function from its formula, unless that has been done.
  void need(op code) {
    if (!facts_of(code).composite || contains(defined_, code)) return;
    defined_.push_back(code);
    graph g;
    const node_id first = g.leaf(op::input, 0);
    const node_id result = expand(g, code, first, g.leaf(op::input, 1));
    const std::string body = statements(g, {result}, "ARGUMENT_");
    text_ += concat("\nreal ", operation_text(code, "real ARGUMENT_0", "real ARGUMENT_1", ""), " {\n", body,
                    "  return ", variable(result), ";\n}\n");
  }

  /// Defines a function that evaluates a recipe for the `event` of kernels/event.cl. It returns the lanes that fail
  /// a check.
  void event_function(std::string_view head, const recipe& r) {
    std::string body = statements(r.nodes, r.roots(), "");
    body += concat("  e->factor = ", r.product == no_node ? "ONE" : variable(r.product),
                   ";\n  e->rest = ", variable(r.sums.front()), ";\n");
    for (std::size_t i = 0; i < r.stores.size(); ++i)
      body += concat("  DERIVATIVE(", i, ", ", variable(r.stores[i]), ");\n");
    std::vector<recipe::check> checks = r.checks;
    if (r.product != no_node) checks.push_back({r.product, least_factor, 1 / least_factor});
    body += "  mask fails = 0;\n";
    for (const auto& [value, lo, hi] : checks)
      body += concat("  fails |= !(", variable(value), " >= (real)(", literal(lo), ")) | !(", variable(value),
                     " <= (real)(", literal(hi), "));\n");
    text_ += concat('\n', head, "(event* e) {\n", body, "  return fails;\n}\n");
  }

private:
  /// A product is written inside the sum that takes it, where the compiler may fuse the two.
  std::string statements(const graph& g, const std::vector<node_id>& roots, std::string_view input_prefix) {
    const auto term = [&](node_id id) {
      const node& n = g[id];
      return n.code == op::multiply && n.varies() ? variable(n.operands[0]) + " * " + variable(n.operands[1])
                                                  : variable(id);
    };
    std::string lines;
    for (const node_id id : g.needed(roots)) {
      const node& n = g[id];
      const auto [a, b, c] = n.operands;
      need(n.code);
      std::string value;
      if (n.code == op::constant)
        value = concat("(real)(", literal(n.number()), ')');
      else if (n.code == op::input)
        value = input_prefix.empty() ? concat("COEFFICIENT(", n.datum, ')') : concat(input_prefix, n.datum);
      else if (n.code == op::column)
        value = concat("COLUMN(", n.datum, ')');
      else if (is_lookup(n.code))
        value = operation_text(n.code, variable(a), "", "", table_text(g.attached(id)));
      else if (n.code == op::add)
        value = operation_text(n.code, term(a), term(b), "");
      else
        value = operation_text(n.code, variable(a), variable(b), variable(c));
      lines += concat("  const real ", variable(id), " = ", value, ";\n");
    }
    return lines;
  }

  std::string table_text(const attachment& item) {
    const lookup_table& values = *item.table;
    const std::size_t place = enrol(known_tables_, item);
    if (place == table_starts_.size()) {
      table_starts_.push_back(tables_.size());
      append(tables_, values);
    }
    return concat("TABLE(", table_starts_[place], "), ", values.size());
  }

  std::string text_;
  std::vector<op> defined_;
  std::vector<double> tables_;
  std::vector<attachment> known_tables_;
  std::vector<std::size_t> table_starts_;
};

/// The fused kernel of a formula. It can give the derivatives for every coefficient, so fixing or releasing a
/// parameter changes only which of them it is asked for.
struct sweep_source {
  std::vector<node_id> derivatives;
  source_writer writer;

  sweep_source(event_formula& formula, pass_kind kind, std::size_t width)
      : derivatives(formula.moments_for(kind, std::vector(formula.coefficients(), true)).moments), writer(width) {
    writer.define("DERIVATIVES", kind == pass_kind::value ? "0" : "1");
    if (formula.weighted()) writer.define("WEIGHT_COLUMN", to_text(formula.columns() - 1));
    writer.add(files::event);
    writer.event_function("INLINE mask fast",
                          formula.recipe_for(pass_kind::value, {}, evaluation::fast, derivatives));
    writer.event_function("INLINE mask careful",
                          formula.recipe_for(pass_kind::value, {}, evaluation::careful, derivatives));
    writer.add(files::sweep);
  }
};

} // namespace fusefit::detail::device
