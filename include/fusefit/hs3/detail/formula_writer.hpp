// Expressions as generic formulas, which ROOT's parser and ours read alike.
//
// A part that is used twice, or has grown long, becomes a function of its own. So the file grows in proportion to
// the formula, and no text nests deeply.
#pragma once

#include <fusefit/hs3/detail/draft.hpp>
#include <fusefit/hs3/detail/portable.hpp>
#include <fusefit/shapes/formula.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

class formula_writer {
public:
  /// The draft must outlive it.
  explicit formula_writer(draft& file) : file_(&file) {}

  std::string text(const expression& formula) { return spaced_for_root(pieces_[written(formula)].text); }

  /// A number, or the name of a variable or a function.
  json reference(const expression& formula) {
    const term& t = formula.root();
    if (t.code == op::constant && std::isfinite(t.number)) return t.number;
    if (t.parameter) return as_utf8(t.parameter->name);
    if (t.observable) return file_->name_of(as_observable(formula));
    piece& found = pieces_[written(formula)];
    if (!found.is_name) found = named(generic(found.text));
    return found.text;
  }

  template <std::derived_from<expression> Formula>
  json references(const std::vector<Formula>& formulas) {
    json all = json::array();
    for (const expression& formula : formulas) all.push_back(reference(formula));
    return all;
  }

private:
  static constexpr std::size_t longest_repeated = 24;
  static constexpr std::size_t longest = 160;
  static constexpr std::size_t deepest = 40;

  enum binding : std::uint8_t { sum, product, tightest };

  struct piece {
    std::string text{};
    binding binds = tightest;
    std::string test{}; ///< of a comparison, without what makes a number of it
    bool is_name = false;
    bool may_be_nan = false;
    std::size_t depth = 0;

    [[nodiscard]] std::string at(binding place) const { return binds < place ? concat('(', text, ')') : text; }
  };

  struct usage {
    std::size_t uses = 0;
    bool is_in_branch = false;
  };

  static json generic(const std::string& text) {
    return {{"type", "generic_function"}, {"expression", spaced_for_root(text)}};
  }

  piece named(json function) {
    return {.text = file_->add("functions", std::move(function), file_->new_name("f")), .is_name = true};
  }

  /// Spells the nodes that are new, and gives the place of the root.
  std::size_t written(const expression& formula) {
    const std::size_t first = terms_.size();
    const std::size_t root = terms_.add(formula);
    const std::size_t end = terms_.size();
    pieces_.resize(end);
    usages_.resize(end);
    for (std::size_t i = end; i-- > first;)
      for (std::size_t k = 0; k < terms_[i].node.root().operands.size(); ++k) {
        usage& operand = usages_[terms_[i].operands[k]];
        ++operand.uses;
        operand.is_in_branch |= usages_[i].is_in_branch || (terms_[i].node.root().code == op::select && k > 0);
      }
    for (std::size_t i = first; i < end; ++i) {
      const term_list::entry listed = terms_[i];
      piece made = spelt(listed);
      if (!made.is_name) take_after_operands(made, listed);
      if (!made.is_name && i != root && is_too_long(made, usages_[i])) {
        const std::string test = made.test.size() < longest ? made.test : "";
        made = named(generic(made.text));
        made.test = test;
      }
      pieces_[i] = std::move(made);
    }
    return root;
  }

  void take_after_operands(piece& made, const term_list::entry& listed) const {
    const term& t = listed.node.root();
    made.may_be_nan |= t.code == op::log || t.code == op::log1p || t.code == op::sqrt;
    for (std::size_t k = 0; k < t.operands.size(); ++k) {
      made.may_be_nan |= pieces_[listed.operands[k]].may_be_nan;
      made.depth = std::max(made.depth, pieces_[listed.operands[k]].depth + 1);
    }
  }

  /// RooFit evaluates every function, and takes a NaN for an error. So what a branch protects stays in it if it
  /// can.
  static bool is_too_long(const piece& made, const usage& used) {
    if (made.may_be_nan && used.is_in_branch) return made.text.size() > 20 * longest || made.depth > deepest;
    return made.text.size() > (used.uses > 1 ? longest_repeated : longest);
  }

  /// With a point, since ROOT divides whole numbers as C++ does.
  static std::string spelt_number(double x) {
    if (!std::isfinite(x)) return std::isnan(x) ? "(0.0/0.0)" : (x > 0 ? "(1.0/0.0)" : "(-1.0/0.0)");
    std::string digits = to_text(x);
    if (digits.find('.') == std::string::npos) digits.insert(std::min(digits.find('e'), digits.size()), ".0");
    return std::signbit(x) ? concat('(', digits, ')') : digits;
  }

  /// A name that a formula cannot hold stands in a sum of one term.
  piece spelt_variable(const expression& leaf) {
    const json name = reference(leaf);
    if (is_plain_identifier(name.get<std::string>())) return {.text = name.get<std::string>(), .is_name = true};
    return named({{"type", "sum"}, {"summands", json::array({name})}});
  }

  piece spelt(const term_list::entry& listed) {
    const term& t = listed.node.root();
    const op_facts& facts = facts_of(t.code);
    if (t.code == op::constant) return {spelt_number(t.number)};
    if (t.parameter || t.observable) return spelt_variable(listed.node);
    if (is_quadrature(t.code) || t.code == op::dummy)
      refuse_to_save(
          "a formula has a numerical integral, as a fit fraction does, or a constraint whose normalisation moves");
    if (std::ranges::count(extra_operations, t.code) > 0) {
      json function{{"type", "fusefit_operation"},
                    {"operation", facts.name},
                    {"operands", references<expression>(t.operands)}};
      function["table"] = *t.attached.table;
      return named(std::move(function));
    }
    if (facts.composite || !is_arithmetic(t.code) || t.code == op::unit || facts.name.starts_with("log_bessel_"))
      return pieces_[written(in_elementary_terms(t))];

    const piece a = pieces_[listed.operands[0]];
    const piece b = pieces_[listed.operands[1]];
    if (std::ranges::count(markers, t.code) > 0)
      return named(
          {{"type", "generic_function"}, {"expression", spaced_for_root(a.text)}, {"fusefit_marker", facts.name}});
    if (t.code == op::select)
      return {concat('(', a.test.empty() ? a.at(tightest) : a.test, " ? ", b.text, " : ",
                     pieces_[listed.operands[2]].text, ')')};
    if (t.code == op::less || t.code == op::less_equal || t.code == op::equal) {
      const std::string test = concat(a.text, ' ', t.code == op::equal ? "==" : facts.sign, ' ', b.text);
      return {concat('(', test, " ? 1.0 : 0.0)"), tightest, test};
    }
    if (t.code == op::log_bessel)
      return {concat("log(cyl_bessel_k(abs(", a.text, "), ", b.text, ")) + ", b.at(product)), sum};
    if (facts.sign.empty()) return {concat(facts.name, '(', a.text, facts.arity == 2 ? ", " + b.text : "", ')')};
    if (constant_value(t.operands[0]) == (t.code == op::add ? 0 : (t.code == op::multiply ? 1 : not_a_number)))
      return {b.text, b.binds};
    if (t.code == op::multiply && constant_value(t.operands[0]) == -1) return {concat("(-", b.at(tightest), ')')};
    if (t.code == op::multiply || t.code == op::divide)
      return {concat(a.at(product), facts.sign, b.at(tightest)), product};
    return {concat(a.text, ' ', facts.sign, ' ', b.at(product)), sum};
  }

  draft* file_;
  term_list terms_;
  std::vector<piece> pieces_;
  std::vector<usage> usages_;
};

} // namespace fusefit::detail::hs3
