// Writes a declaration as one would in C++.
#pragma once

#include <fusefit/math/detail/operation_table.hpp>
#include <fusefit/model/detail/declaration.hpp>
#include <fusefit/model/detail/observables.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

class model_printer {
public:
  /// A formula that uses its parts again and again is far longer than its declaration, so the text has a limit.
  explicit model_printer(const declaration& root, std::size_t longest = std::size_t{1} << 20U) {
    for (waiting_.push_back(of(root)); !waiting_.empty() && text_.size() <= longest;) {
      const piece next = std::move(waiting_.back());
      waiting_.pop_back();
      text_ += next.text;
      if (next.model != nullptr) spell(*next.model, next.place);
      if (next.formula != nullptr) spell(next.formula->root(), next.place);
    }
    if (!waiting_.empty()) text_ += "...";
  }

  [[nodiscard]] const std::string& text() const { return text_; }

private:
  /// How tightly an operator holds its operands. What holds less tightly than its place asks gets brackets.
  enum binding : std::uint8_t { comparison, sum, product, tightest };

  /// Some text, and then perhaps a model or a formula.
  struct piece {
    std::string text{};
    const declaration* model = nullptr;
    const expression* formula = nullptr;
    binding place = comparison;
  };

  static piece of(const declaration& model) { return {.model = &model}; }
  static piece of(const expression& formula) { return {.formula = &formula}; }

  static piece of(const lookup_table& table) {
    return {table.size() <= 8 ? concat('{', join(table, ", "), '}') : concat('{', table.size(), " numbers}")};
  }

  void write_next(const std::string& opening, std::vector<piece> items, const std::string& gap,
                  const char* closing) {
    text_ += opening;
    waiting_.push_back({closing});
    for (std::size_t i = items.size(); i-- > 0;) {
      if (i > 0) items[i].text.insert(0, gap);
      waiting_.push_back(std::move(items[i]));
    }
  }

  void call(std::string_view function, std::vector<piece> arguments) {
    write_next(concat(function, '('), std::move(arguments), ", ", ")");
  }

  void infix(std::string_view sign, std::vector<piece> operands, binding place) {
    const binding own = sign == "*" || sign == "/" ? product : (sign == "+" || sign == "-" ? sum : comparison);
    for (piece& operand : operands) operand.place = static_cast<binding>(own + 1);
    if (own != comparison) operands.front().place = own;
    write_next(own < place ? "(" : "", std::move(operands), concat(' ', sign, ' '), own < place ? ")" : "");
  }

  void spell(const term& t, binding place) {
    const op_facts& facts = facts_of(t.code);
    std::vector<piece> operands;
    if (t.attached.table) operands.push_back(of(*t.attached.table));
    for (const expression& operand : t.operands) operands.push_back(of(operand));
    if (t.parameter)
      text_ += t.parameter->name;
    else if (t.observable)
      text_ += t.observable->name;
    else if (operands.empty())
      text_ += concat(t.code == op::constant ? "" : facts.name, t.number);
    else if (facts.sign.empty())
      call(facts.name, std::move(operands));
    else
      infix(facts.sign, std::move(operands), place);
  }

  void spell(const declaration& model, binding place) {
    using kind = declaration::kind;
    if (model.type == kind::shape || model.type == kind::function) return spell_shape(model);
    std::vector<piece> items;
    if (model.type == kind::label) items.push_back({concat('"', model.name, '"')});
    if (model.type == kind::sampled) items.push_back({concat('{', model.sample->size, " events}")});
    if (model.type == kind::marginal) items.push_back({concat('{', names_in(model.over), '}')});
    for (std::size_t i = 0; i < model.children.size(); ++i) {
      if (i < model.arguments.size()) items.push_back(of(model.arguments[i]));
      items.push_back(of(*model.children[i]));
    }
    switch (model.type) {
    case kind::mixture: return call("mix", std::move(items));
    case kind::label: return call("named", std::move(items));
    case kind::region: return call("within", std::move(items));
    case kind::sampled: return call("normalised_on", std::move(items));
    case kind::marginal: return call("integrated_out", std::move(items));
    default: return infix(model.type == kind::sum ? "+" : "*", std::move(items), place);
    }
  }

  /// A shape that has no name of its own shows its formula in place of its arguments, and a coherent sum the
  /// names of its terms.
  void spell_shape(const declaration& shape) {
    std::vector<piece> items;
    for (const observable& x : shape.over) items.push_back(of(x));
    for (const auto& child : shape.children) items.push_back(of(*child));
    for (const named_amplitude& term : shape.amplitudes) items.push_back({concat('"', term.name, '"')});
    if (shape.formula && shape.name == "shape") {
      items.push_back(of(shape.formula->density));
    } else if (shape.amplitudes.empty()) {
      for (const expression& argument : shape.arguments) items.push_back(of(argument));
      for (const lookup_table& table : shape.tables) items.push_back(of(table));
    }
    call(shape.name, std::move(items));
  }

  std::string text_;
  std::vector<piece> waiting_; ///< the next to be written is the last
};

} // namespace fusefit::detail
