// One formula's loop over events, as a description that each engine compiles for itself.
#pragma once

#include <fusefit/detail/graph/event_formula.hpp>
#include <fusefit/detail/util/polymorphic.hpp>

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// What engines have compiled from one loop. It only grows, so any thread may read it or add to it without a lock.
class compiled_forms {
public:
  compiled_forms() = default;
  compiled_forms(const compiled_forms&) = delete;
  compiled_forms(compiled_forms&&) = delete;
  compiled_forms& operator=(const compiled_forms&) = delete;
  compiled_forms& operator=(compiled_forms&&) = delete;

  ~compiled_forms() {
    for (const entry* next = newest_; next != nullptr;) delete std::exchange(next, next->older);
  }

  /// The `Form` of this variant, which `make` returns if there is none yet. Threads that race may each make one.
  template <std::destructible Form, std::invocable Make>
  const Form& get(std::size_t variant, Make make) {
    for (const entry* known = newest_; known != nullptr; known = known->older)
      if (known->type == &entry_of<Form>::tag && known->variant == variant)
        return static_cast<const entry_of<Form>*>(known)->form;
    auto* const made = new entry_of<Form>{make};
    made->type = &entry_of<Form>::tag;
    made->variant = variant;
    while (!newest_.compare_exchange_weak(made->older, made)) {}
    return made->form;
  }

private:
  struct entry : polymorphic {
    const char* type = nullptr;
    std::size_t variant = 0;
    const entry* older = nullptr;
  };

  template <std::destructible Form>
  struct entry_of final : entry {
    template <std::invocable Make>
    explicit entry_of(Make make) : form(make()) {}

    static inline char tag = 0; ///< its address stands for the type; not const, or a linker might merge tags
    Form form;
  };

  std::atomic<const entry*> newest_ = nullptr;
};

/// The sums over events that one kind of pass takes of a formula, for one choice of active coefficients: those
/// that depend on a free parameter.
class event_loop {
public:
  std::shared_ptr<event_formula> formula;
  pass_kind kind;
  std::vector<bool> active;
  moment_list moments;

  event_loop(std::shared_ptr<event_formula> of, pass_kind pass, std::vector<bool> coefficients)
      : formula(std::move(of)), kind(pass), active(std::move(coefficients)),
        moments(formula->moments_for(kind, active)) {
    // Engines compile on any thread, so they must find every derivative already in the formula.
    if (kind != pass_kind::value) formula->scores();
  }

  /// No other loop of this process has had the same, or will.
  [[nodiscard]] std::uint64_t identity() const { return identity_; }

  /// The totals that are plain sums: the value and the moments. The outer product of the scores follows them.
  [[nodiscard]] std::size_t sums() const { return 1 + moments.moments.size(); }

  [[nodiscard]] std::size_t totals() const {
    return sums() + (has_outer_product(kind) ? triangle_size(moments.scores.size()) : 0);
  }

  /// The recipe says what to compute for each event. The fast one takes exponentials as they come, and has checks
  /// that tell when they left the range of a double. The careful one shifts them into range, and suits any event.
  [[nodiscard]] recipe recipe_for(evaluation mode) const { return formula->recipe_for(kind, moments, mode); }

  /// `Form{*this}`, made at first use and kept as long as the loop. So it outlasts the engine that asked for it,
  /// and a toy study, which makes new engines for each toy, compiles once.
  template <std::constructible_from<const event_loop&> Form>
  const Form& compiled() const {
    return forms_.get<Form>(0, [this] { return Form{*this}; });
  }

  /// `Form{*this, variant}` likewise, for a form that comes in variants, such as one for each vector width.
  template <std::constructible_from<const event_loop&, std::size_t> Form>
  const Form& compiled(std::size_t variant) const {
    return forms_.get<Form>(variant, [this, variant] { return Form{*this, variant}; });
  }

private:
  static inline std::atomic<std::uint64_t> loops_made = 0;

  std::uint64_t identity_ = ++loops_made;
  mutable compiled_forms forms_;
};

} // namespace fusefit::detail
