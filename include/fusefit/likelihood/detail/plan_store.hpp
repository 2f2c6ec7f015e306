// A likelihood's plans. When it goes, they are left on a shelf for the next one that has the same formulas, so a
// loop that builds and fits a likelihood for each toy derives and compiles them once.
#pragma once

#include <fusefit/likelihood/detail/plan.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// A plan with the memory for its calls.
struct planned_call {
  call_plan plan;
  std::vector<compensated> totals{plan.totals};
  std::vector<double> values = plan.finish.initial();
  std::vector<double> results = std::vector<double>(plan.layout.size());
};

struct plan_set {
  std::optional<blueprint> made_from; ///< if the plans can serve another likelihood
  planned_call of_value;
  std::array<std::unique_ptr<planned_call>, 12> others{}; ///< the most recently used first
};

/// The few sets that were left last. Nobody ever waits for it, since plans can always be made anew.
class plan_shelf {
public:
  /// Its users share it, so that it outlasts even a static likelihood.
  static std::shared_ptr<plan_shelf> of_process() {
    static const auto shelf = std::make_shared<plan_shelf>();
    return shelf;
  }

  std::unique_ptr<plan_set> take(const blueprint& wanted) {
    if (const std::unique_lock lock{mutex_, std::try_to_lock})
      for (std::unique_ptr<plan_set>& set : sets_)
        if (set && set->made_from == wanted) return std::move(set);
    return nullptr;
  }

  void leave(std::unique_ptr<plan_set> set) {
    if (const std::unique_lock lock{mutex_, std::try_to_lock})
      for (std::unique_ptr<plan_set>& place : sets_)
        if (set) place.swap(set);
  }

private:
  std::mutex mutex_;
  std::array<std::unique_ptr<plan_set>, 8> sets_; ///< the newest first
};

class plan_store {
public:
  /// The likelihood must not have made any plan yet, and must outlive this.
  explicit plan_store(compiled_likelihood& of) : compiled_(&of) {
    std::optional<blueprint> outline = of.outline();
    if (outline) set_ = shelf_->take(*outline);
    if (!set_) set_ = std::make_unique<plan_set>(plan_set{std::move(outline), {of.plan(pass_kind::value, {})}});
  }

  plan_store(const plan_store&) = delete;
  plan_store(plan_store&&) = delete;
  plan_store& operator=(const plan_store&) = delete;
  plan_store& operator=(plan_store&&) = delete;

  ~plan_store() {
    if (set_->made_from) shelf_->leave(std::move(set_));
  }

  [[nodiscard]] planned_call& of_value() const { return set_->of_value; }

  planned_call& operator()(pass_kind kind, const std::vector<std::size_t>& free) {
    if (kind == pass_kind::value) return of_value();
    auto& calls = set_->others;
    const auto serves = [&](const planned_call& c) { return c.plan.layout.kind == kind && c.plan.free == free; };
    std::size_t i = 0;
    while (i + 1 < calls.size() && calls[i] && !serves(*calls[i])) ++i;
    if (!calls[i] || !serves(*calls[i]))
      calls[i] = std::make_unique<planned_call>(planned_call{compiled_->plan(kind, free)});
    for (; i > 0; --i) calls[i].swap(calls[i - 1]);
    return *calls.front();
  }

private:
  compiled_likelihood* compiled_;
  std::shared_ptr<plan_shelf> shelf_ = plan_shelf::of_process();
  std::unique_ptr<plan_set> set_;
};

} // namespace fusefit::detail
