// The shortcut of a term in one continuous observable: a few weighted nodes stand for its events.
#pragma once

#include <fusefit/detail/condense/condenser.hpp>
#include <fusefit/likelihood/detail/compiled_term.hpp>
#include <fusefit/likelihood/detail/term_task.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {

/// An event loop, as it runs over nodes.
struct node_loop {
  std::size_t power; ///< of the events' weights
  std::shared_ptr<const event_loop> loop;
  condense::smoothness_formula smoothness;

  explicit node_loop(const event_loop& of)
      : power(of.kind == pass_kind::variance ? 2 : 1),
        loop(std::make_shared<const event_loop>(std::make_shared<event_formula>(of.formula->with_weights()),
                                                power == 2 ? pass_kind::outer : of.kind, of.active)),
        smoothness(*of.formula, of.moments) {}
};

class condensed_term {
public:
  condensed_term(const compiled_term& compiled, const likelihood_term& term)
      : name_(term.name), events_(term.data.size()),
        rows_(compiled.source_of(term.data), thread_count(*term.runs_on.cpu_threads())) {}

  /// False if it leaves the task as it is. An event would take `share` of the time of a node.
  bool take(term_task work, std::span<const double> coefficients, double share) {
    const auto& form = work.loop->compiled<node_loop>();
    last_rows_ = events_;
    if (!rows_(form.smoothness, coefficients, form.power, share)) return false;
    last_rows_ = work.rows.size = rows_.rows();
    hand_over(work, form);
    return true;
  }

  /// Gives the task the loop that take() would, and sets memory aside for that.
  void reserve(term_task work) {
    const auto& form = work.loop->compiled<node_loop>();
    rows_.reserve(form.smoothness);
    hand_over(work, form);
  }

  /// In the last call.
  [[nodiscard]] bool gave_up() const { return last_rows_ == events_; }

  [[nodiscard]] std::string describe() const {
    return concat("condensed: the ", events_, " events of ", name_,
                  !last_rows_ ? ""
                  : gave_up() ? "; but the last call had to sum them all"
                              : concat("; the last call summed ", *last_rows_, " rows"));
  }

private:
  void hand_over(term_task work, const node_loop& form) const {
    work.rows.columns.clear();
    for (const aligned_doubles& column : rows_.columns()) work.rows.columns.push_back(column.data());
    work.loop = form.loop;
  }

  std::string name_;
  std::size_t events_;
  condense::condenser rows_;
  std::optional<std::size_t> last_rows_;
};

} // namespace fusefit::detail
