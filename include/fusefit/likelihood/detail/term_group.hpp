// The terms that share a backend: their rows, their engine, and on the CPU the shortcuts of the large ones.
#pragma once

#include <fusefit/likelihood/detail/condensed_term.hpp>
#include <fusefit/likelihood/detail/fixed_parts.hpp>
#include <fusefit/likelihood/detail/subsample.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Where a pass is to be made, and over what.
struct pass_point {
  std::span<const double> coefficients; ///< of all terms
  const std::vector<std::size_t>& free; // NOLINT(*-avoid-const-or-ref-data-members): it lasts for one call
  coverage rows = coverage::all;
};

class term_group {
public:
  explicit term_group(const backend& runs_on) : runner_(runs_on.make_engine()) {}

  /// For other rows. An engine on the CPU keeps nothing of the rows, so it stays, with its memory.
  void clear(const backend& runs_on) {
    if (!runs_on.cpu_threads()) {
      runner_.reset();
      runner_ = runs_on.make_engine();
    }
    samples_.clear();
    large_.clear();
    rows_ = {};
  }

  /// All but the declared term must outlive it.
  void add(const compiled_term& compiled, const likelihood_term& term, const graph& scalars,
           const std::vector<std::size_t>& declared_free, column_store& kept) {
    const std::size_t size = term.data.size();
    if (term.takes_shortcuts() && size >= fixed_parts::least_events) {
      large_term& large = large_.emplace_back(large_term{samples_.size()});
      large.fixed = std::make_unique<fixed_parts>(compiled, term, scalars, declared_free);
      if (compiled.is_condensed)
        large.condensed = std::make_unique<condensed_term>(compiled, term);
      else if (subsample::rows_of(size) < size)
        large.part = std::make_unique<subsample>();
    }
    samples_.push_back({size, compiled.columns_of(term.data, kept, term.runs_on), events_in(samples_)});
    // A condensed term hardly counts.
    rows_[0] += compiled.is_condensed ? 0 : size;
    rows_[1] += compiled.is_condensed ? 0 : (term.takes_shortcuts() ? subsample::rows_of(size) : size);
  }

  [[nodiscard]] const workload& samples() const { return samples_; }
  [[nodiscard]] engine& runner() const { return *runner_; }
  /// How many a call has to sum.
  [[nodiscard]] std::size_t rows(coverage of) const { return rows_[of == coverage::all ? 0 : 1]; }

  /// A line for each that is in use.
  [[nodiscard]] std::vector<std::string> shortcuts() const {
    std::vector<std::string> lines;
    for (const large_term& term : large_) {
      if (term.condensed) lines.push_back(term.condensed->describe());
      if (!term.condensed || term.condensed->gave_up()) lines.push_back(term.fixed->describe());
    }
    std::erase(lines, "");
    return lines;
  }

  /// After this, that pass allocates nothing while the same parameters are free.
  void reserve(const pass& work, const std::vector<std::size_t>& free) {
    runner_->reserve(request{{&samples_, &work, {}}});
    if (large_.empty()) return;
    for (const bool condenses : {false, true}) {
      changed_rows_ = samples_;
      changed_work_ = work;
      for (const large_term& term : large_) {
        term.fixed->choose(free);
        if (condenses && term.condensed)
          term.condensed->reserve(task_of(term));
        else
          term.fixed->reserve(task_of(term));
      }
      runner_->reserve(request{{&changed_rows_, &changed_work_, {}}});
    }
  }

  /// Sets a pass going. Its arguments must last until finish().
  void start(const pass& work, const pass_point& at) {
    coverage_ = at.rows;
    pending_ = large_.empty() ? request_data{&samples_, &work, at.coefficients} : with_shortcuts(work, at);
    if (const request asked{pending_}; asked.events() != 0) runner_->start(asked, {0, asked.events()});
  }

  /// Adds to totals that are 0.
  void finish(std::span<compensated> totals) {
    if (const request asked{pending_}; asked.events() != 0) runner_->add(asked, {0, asked.events()}, totals);
    for (const large_term& term : large_) {
      if (coverage_ == coverage::all || !term.part) continue;
      const sample_pass& own = changed_work_.samples[term.place];
      const double scale =
          static_cast<double>(samples_[term.place].size) / static_cast<double>(changed_rows_[term.place].size);
      for (compensated& total : totals.subspan(own.first_total, own.loop->totals()))
        total = {scale * total.value()};
    }
  }

private:
  struct large_term {
    std::size_t place = 0; ///< among the samples
    std::unique_ptr<fixed_parts> fixed{};
    // It has at most one of these.
    std::unique_ptr<condensed_term> condensed{};
    std::unique_ptr<subsample> part{};
  };

  term_task task_of(const large_term& term) {
    return {changed_rows_[term.place], changed_work_.samples[term.place].loop};
  }

  void shorten(const large_term& term, std::span<const double> coefficients, const std::vector<std::size_t>& free) {
    term.fixed->choose(free);
    if (!term.condensed || !term.condensed->take(task_of(term), coefficients, term.fixed->share_left()))
      term.fixed->take(task_of(term), coefficients);
  }

  request_data with_shortcuts(const pass& work, const pass_point& at) {
    changed_rows_ = samples_;
    changed_work_ = work;
    const request_data changed{&changed_rows_, &changed_work_, at.coefficients};
    for (const large_term& term : large_)
      if (at.rows == coverage::subsample && term.part)
        term.part->thin_out(changed_rows_[term.place]);
      else
        shorten(term, coefficients_of(changed, term.place), at.free);
    for (std::size_t s = 1; s < changed_rows_.size(); ++s)
      changed_rows_[s].first_event = changed_rows_[s - 1].first_event + changed_rows_[s - 1].size;
    return changed;
  }

  std::unique_ptr<engine> runner_;
  workload samples_;
  std::vector<large_term> large_;
  std::array<std::size_t, 2> rows_{};

  // Of the latest pass.
  workload changed_rows_;
  pass changed_work_;
  request_data pending_;
  coverage coverage_ = coverage::all;
};

} // namespace fusefit::detail
