// Writes the text of kernels, in the part of OpenCL C that kernels/ uses. It compiles after kernels/opencl.cl, or
// after kernels/cuda.cu. No name or other text of the user's goes into it.
#pragma once

#include <fusefit/backend/device/embedded.hpp>
#include <fusefit/detail/graph/recipe.hpp>
#include <fusefit/detail/graph/rewrite.hpp>
#include <fusefit/detail/util/text.hpp>

#include <cmath>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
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

/// Statements, and roughly how many instructions they take.
struct code_block {
  std::string text{};
  std::size_t work = 0;
};

/// The program's text, and the tables that it looks numbers up in.
class source_writer {
public:
  explicit source_writer(std::size_t width)
      : text_(concat("#define WIDTH ", width, "\n#define EXP_SERIES ", join(exp_series, ", ", literal), '\n',
                     files::math, files::reduce)) {}

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<double>& tables() const { return tables_; }

  /// Those of them that each call fills anew, and where they start.
  [[nodiscard]] std::vector<std::pair<std::size_t, std::shared_ptr<const lookup_table>>> changing_tables() const {
    std::vector<std::pair<std::size_t, std::shared_ptr<const lookup_table>>> found;
    for (std::size_t i = 0; i < known_tables_.size(); ++i)
      if (known_tables_[i].over) found.emplace_back(table_starts_[i], known_tables_[i].table);
    return found;
  }

  void add(std::string_view more) { text_ += more; }
  void define(std::string_view name, const std::string& value) {
    text_ += concat("#define ", name, ' ', value, '\n');
  }

  /// Defines a special function from its formula, unless that has been done. Returns the work of one operation.
  std::size_t need(op code) {
    constexpr std::size_t work_of_call = 25;
    if (!facts_of(code).composite) return facts_of(code).kernel.ends_with(')') ? work_of_call : 1;
    for (const auto& [known, work] : defined_)
      if (known == code) return work;
    graph g;
    const node_id first = g.leaf(op::input, 0);
    const node_id result = expand(g, code, first, g.leaf(op::input, 1));
    const code_block body = statements(g, {result}, {}, "ARGUMENT_");
    text_ += concat("\nFUNCTION real ", operation_text(code, "real ARGUMENT_0", "real ARGUMENT_1", ""), " {\n",
                    body.text, "  return ", variable(result), ";\n}\n");
    return defined_.emplace_back(code, body.work).second;
  }

  /// Defines a function that evaluates a recipe for the `event` of kernels/event.cl. Returns its work.
  std::size_t event_function(std::string_view head, const recipe& r) {
    std::vector<node_id> roots = r.roots();
    append(roots, r.weights);
    code_block body = statements(r.nodes, roots, r.stores, "");
    if (!r.weights.empty()) body.text += concat("  SET_WEIGHTS(", join(r.weights, ", ", variable), ");\n");
    std::vector<recipe::check> checks = r.checks;
    if (r.product != no_node) checks.push_back({r.product, least_factor, 1 / least_factor});
    body.text += concat("  density f = {", r.product == no_node ? "ONE" : variable(r.product), ", ",
                        variable(r.sums.front()), ", 0};\n");
    for (const auto& [value, lo, hi] : checks)
      body.text += concat("  f.fails |= !(", variable(value), " >= (real)(", literal(lo), ")) | !(",
                          variable(value), " <= (real)(", literal(hi), "));\n");
    text_ += concat('\n', head, "(event e) {\n", body.text, "  return f;\n}\n");
    return body.work;
  }

private:
  /// Each of the `derivatives` is stored as soon as it is known, which frees its register.
  code_block statements(const graph& g, const std::vector<node_id>& roots, const std::vector<node_id>& derivatives,
                        std::string_view input_prefix) {
    std::vector<std::string> stores(g.size());
    for (std::size_t i = 0; i < derivatives.size(); ++i)
      stores[derivatives[i]] += concat("  DERIVATIVE(", i, ", ", variable(derivatives[i]), ");\n");
    code_block lines;
    for (const node_id id : g.needed(roots)) {
      lines.work += need(g[id].code);
      lines.text +=
          concat("  const real ", variable(id), " = ", value_text(g, id, input_prefix), ";\n", stores[id]);
    }
    return lines;
  }

  /// A product is written inside the sum that takes it, where the compiler may fuse the two.
  std::string value_text(const graph& g, node_id id, std::string_view input_prefix) {
    const auto term = [&](node_id operand) {
      const node& n = g[operand];
      return n.code == op::multiply && n.varies() ? variable(n.operands[0]) + " * " + variable(n.operands[1])
                                                  : variable(operand);
    };
    const node& n = g[id];
    const auto [a, b, c] = n.operands;
    if (n.code == op::constant) return concat("(real)(", literal(n.number()), ')');
    if (n.code == op::input)
      return input_prefix.empty() ? concat("COEFFICIENT(", n.datum, ')') : concat(input_prefix, n.datum);
    if (n.code == op::column) return concat("COLUMN(", n.datum, ')');
    if (is_lookup(n.code)) return operation_text(n.code, variable(a), "", "", table_text(g.attached(id)));
    if (n.code == op::add) return operation_text(n.code, term(a), term(b), "");
    return operation_text(n.code, variable(a), variable(b), variable(c));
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
  std::vector<std::pair<op, std::size_t>> defined_; ///< with the work of each
  std::vector<double> tables_;
  std::vector<attachment> known_tables_;
  std::vector<std::size_t> table_starts_;
};

} // namespace fusefit::detail::device
