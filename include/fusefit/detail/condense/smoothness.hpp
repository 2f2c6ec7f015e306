// Proves that a polynomial through a panel's nodes is as good as the logarithm of a density itself.
//
// Let g = ln f stay within M of its central value on a disc 5 times as wide as the panel. By Hermite's formula, the
// polynomial through the 16 nodes is then within 4e-16 M of g all along the panel.
#pragma once

#include <fusefit/detail/graph/event_formula.hpp>
#include <fusefit/detail/graph/tape.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace fusefit::detail::condense {

template <op Code>
struct disc_column {
  static disc of(const disc& a, const disc& b, const disc& c, [[maybe_unused]] const lookup_table* table) {
    using row = operation<Code>;
    const double y = value_column<Code>::of(a.centre, b.centre, c.centre, table);
    if (a.radius == 0 && (arity(Code) < 2 || b.radius == 0) && (arity(Code) < 3 || c.radius == 0)) return {{}, y};
    leeway around;
    if constexpr (is_lookup(Code))
      around = row::leeway_of(*table, a, y);
    else if constexpr (arity(Code) == 1)
      around = row::leeway_of(a, y);
    else if constexpr (arity(Code) == 2)
      around = row::leeway_of(a, b, y);
    else
      around = row::leeway_of(a, b, c, y);
    if (around.radius != 0 && !has_branches<row>) around.rounding += epsilon / 2 * std::abs(y);
    return {around, y};
  }

  static constexpr auto entry() -> disc (*)(const disc&, const disc&, const disc&, const lookup_table*) {
    if constexpr (is_computed(facts_of(Code))) return of;
    return nullptr;
  }
};

/// What has to be smooth for a pass over a formula.
class smoothness_formula {
public:
  smoothness_formula(const event_formula& formula, const moment_list& list) : checks_(formula.checks()) {
    graph g;
    copier copy = for_evaluation(formula.nodes(), g, evaluation::fast);
    std::vector roots{g.add(g.make(op::log, copy(formula.factor())), copy(formula.exponent())),
                      copy(formula.factor())};
    for (const recipe::check& check : checks_) roots.push_back(copy(check.value));
    // A derivative may read tables that the value does not.
    for (const node_id id : formula.nodes().needed(list.moments, [](const node& n) { return n.code == op::unit; }))
      if (is_lookup(formula.nodes()[id].code)) roots.push_back(copy(id));
    steps_ = tape{g, roots};
    least_panels_ = std::clamp(std::pow(highest_power(), 2) / 16, 8.0, 1024.0);
  }

  /// The most places at which its tables change piece.
  [[nodiscard]] std::size_t cuts() const {
    std::size_t most = 0;
    for (const tape::step& s : steps_.steps())
      if (s.values != nullptr && s.code != op::entry)
        most = std::max(most, s.code == op::bin ? s.values->size() - 2 : piecewise{*s.values}.pieces() - 1);
    return most;
  }

  /// Into how many panels the range must be cut, whatever the coefficients. Where those of a polynomial are 0 no
  /// bound sees its high powers, which the derivatives have all the same.
  [[nodiscard]] double least_panels() const { return least_panels_; }

private:
  friend class smoothness_test;
  static constexpr std::size_t first_check = 2; ///< the logarithm and the factor come before

  [[nodiscard]] double highest_power() const {
    std::vector<double> degrees(steps_.initial().size());
    for (const tape::source& column : steps_.columns()) degrees[column.place] = 1;
    for (const tape::step& s : steps_.steps()) {
      const auto [a, b, c] = s.operands;
      const double highest =
          std::max({degrees[a], arity(s.code) > 1 ? degrees[b] : 0, arity(s.code) > 2 ? degrees[c] : 0});
      degrees[s.result] = s.code == op::multiply ? degrees[a] + degrees[b] : highest;
      if (s.code == op::exp || s.code == op::log) degrees[s.result] = min(highest, 1.0);
    }
    return std::ranges::max(degrees);
  }

  std::vector<recipe::check> checks_;
  tape steps_;
  double least_panels_ = 0;
};

class smoothness_test {
public:
  enum class verdict : std::uint8_t {
    smooth,
    rough,  ///< narrower panels may be smooth
    faulty, ///< even at the centre, the density is not positive or has lost too many digits
  };

  /// After this, nothing is allocated for that formula.
  void reserve(const smoothness_formula& formula) {
    discs_.reserve(formula.steps_.initial().size());
    records_.reserve(formula.steps_.initial().size());
  }

  /// The formula must outlive the tests that follow. Each verdict may depend on the panels tested since.
  void start(const smoothness_formula& formula, std::span<const double> coefficients) {
    formula_ = &formula;
    discs_.clear();
    for (const double value : formula.steps_.initial()) discs_.push_back({{}, value});
    for (const auto [place, number] : formula.steps_.inputs()) discs_[place].centre = coefficients[number];
    records_.assign(discs_.size(), {});
  }

  /// The panel has an interval for each column, of which only one may have a width.
  verdict operator()(std::span<const interval> panel) {
    enclose(panel);
    const disc& logarithm = output(0);
    const double factor = output(1).centre;
    const double size = max(1.0, std::abs(logarithm.centre) - logarithm.on_interval());
    if (!(factor >= least_fast_factor && std::isfinite(logarithm.centre))) return verdict::faulty;
    if (!(logarithm.radius <= most_radius * size)) return verdict::rough;
    if (!(logarithm.rounding <= most_rounding * size)) return verdict::faulty;
    return is_rest_smooth() ? verdict::smooth : verdict::rough;
  }

private:
  // Both are shares of |ln f|, or of 1 if that is more.
  static constexpr double most_radius = 4;
  static constexpr double most_rounding =
      4e-13; ///< at worst; many nodes average it, though less than all events do

  static constexpr double most_gain = 1e5;
  static constexpr double least_fast_factor = 1e-250; ///< what underflows is nothing beside it

  /// What is known of a step besides its disc. *So far* means at the centres of the panels that have been tested.
  struct record {
    double top = -infinity;          ///< of an exponential: its highest exponent so far
    double size = least_fast_factor; ///< of a function: its largest magnitude so far
    double gain = 1;                 ///< how many times their sizes its functions reach over the disc
  };

  [[nodiscard]] const disc& output(std::size_t i) const { return discs_[formula_->steps_.outputs()[i]]; }

  void enclose(std::span<const interval> panel) {
    for (const auto [place, column] : formula_->steps_.columns())
      discs_[place] = {{disc_per_interval * panel[column].width() / 2}, panel[column].middle()};
    for (const tape::step& s : formula_->steps_.steps()) {
      const auto [a, b, c] = s.operands;
      disc& y = discs_[s.result];
      // The commonest operations are spared a call.
      if (s.code == op::multiply)
        y = disc_column<op::multiply>::of(discs_[a], discs_[b], y, nullptr);
      else if (s.code == op::add)
        y = disc_column<op::add>::of(discs_[a], discs_[b], y, nullptr);
      else
        y = look_up_row<disc_column>(s.code)(discs_[a], discs_[b], discs_[c], s.values);
      if (grows_too_fast(s)) y.radius = infinity;
    }
  }

  /// Each function limits its own growth, but a product multiplies theirs. A coefficient of 0 hides that from the
  /// density, though not from the derivative in that coefficient. So gains take no account of coefficients.
  bool grows_too_fast(const tape::step& s) {
    const auto [a, b, c] = s.operands;
    record& own = records_[s.result];
    if (s.code == op::multiply) {
      own.gain = records_[a].gain * records_[b].gain;
      return own.gain > most_gain && min(records_[a].gain, records_[b].gain) > 1;
    }
    if (s.code == op::add || s.code == op::subtract) {
      own.gain = max(records_[a].gain, records_[b].gain);
      return false;
    }
    own.size = max(own.size, std::abs(discs_[s.result].centre));
    own.gain = max(1.0, discs_[s.result].radius / own.size);
    return (s.code == op::exp || s.code == op::expm1) && is_steep(discs_[a], own.top);
  }

  /// An exponential that grows fast must be negligible beside its values elsewhere. Beside the density is not
  /// enough: a peak whose yield is 0 still rules the derivative in that yield.
  static bool is_steep(const disc& exponent, double& top) {
    top = max(top, exponent.centre);
    return exponent.radius > most_growth && exponent.centre + exponent.radius > top - 2 * most_growth;
  }

  [[nodiscard]] bool is_rest_smooth() const {
    std::size_t i = smoothness_formula::first_check;
    for (const recipe::check& check : formula_->checks_) {
      const disc& value = output(i++);
      if (!(value.centre - value.on_interval() >= check.lo && value.centre + value.on_interval() <= check.hi))
        return false;
    }
    for (; i < formula_->steps_.outputs().size(); ++i)
      if (!output(i).is_bounded()) return false;
    return true;
  }

  const smoothness_formula* formula_ = nullptr;
  std::vector<disc> discs_;
  std::vector<record> records_;
};

} // namespace fusefit::detail::condense
