// A shape's struct with its fields bound to numbers, for plain evaluation.
#pragma once

#include <fusefit/likelihood/detail/plain_inputs.hpp>
#include <fusefit/model/detail/states.hpp>

#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// One field. It gives for each event what the shape's formulas take.
template <shape_field F>
class bound_field {
public:
  bound_field(const F& field, const plain_inputs& inputs) : values_(inputs.values(field)) {}
  [[nodiscard]] bool varies() const { return values_.stride != 0; }
  plain operator[](std::size_t event) const { return values_[event]; }

private:
  plain_column values_;
};

template <shape_field F>
  requires table_field<F>
class bound_field<F> {
public:
  bound_field(lookup_table field, const plain_inputs& /*inputs*/) : table_(std::move(field)) {}
  [[nodiscard]] bool varies() const { return false; }
  const lookup_table& operator[](std::size_t /*event*/) const { return table_; }

private:
  lookup_table table_;
};

template <shape_field F>
  requires list_field<F>
class bound_field<F> {
public:
  bound_field(const F& field, const plain_inputs& inputs) : present_(field.size()) {
    for (const expression& item : field) varies_ |= items_.emplace_back(inputs.values(item)).stride != 0;
    if (!varies_) load(0);
  }

  [[nodiscard]] bool varies() const { return varies_; }

  const std::vector<plain>& operator[](std::size_t event) {
    if (varies_) load(event);
    return present_;
  }

private:
  void load(std::size_t event) {
    for (std::size_t i = 0; i < items_.size(); ++i) present_[i] = items_[i][event];
  }

  std::vector<plain_column> items_;
  std::vector<plain> present_;
  bool varies_ = false;
};

template <class S>
concept has_closed_form = has_log_integral<S> || (has_density<S, plain> && has_antiderivative<S, plain>);

/// A shape's normalised density at each event.
template <has_closed_form S, shape_field... Arguments>
class plain_shape {
public:
  plain_shape(const S& shape, plain_inputs& inputs, const observable& x, const Arguments&... arguments)
      : shape_(&shape), windows_(x.windows()), x_(inputs.values(x)),
        arguments_(bound_field<Arguments>{arguments, inputs}...) {
    if (is_category(x)) throw usage_error(concat("plain_nll cannot sum over category '", x.name(), '\''));
    if constexpr (built_in_shape<S>) inputs.check(requirements_of(shape));
    is_conditional_ = std::apply([](const auto&... bound) { return (bound.varies() || ...); }, arguments_);
    if (is_conditional_) return;
    log_norm_ = with_arguments(0, [this](const auto&... values) { return this->log_norm(values...); });
    inputs.check({finite(log_norm_.value, {})});
  }

  exp_form<plain> operator()(std::size_t event) {
    return with_arguments(event, [&, this](const auto&... values) {
      exp_form<plain> form{shape_->density(x_[event], values...)};
      form.exponent -= is_conditional_ ? this->log_norm(values...) : log_norm_;
      return form;
    });
  }

private:
  template <std::copy_constructible Use>
  auto with_arguments(std::size_t event, Use use) {
    return std::apply([&](auto&... bound) { return use(bound[event]...); }, arguments_);
  }

  [[nodiscard]] plain log_norm(const operand_type<plain, Arguments>&... values) const {
    std::vector<exp_form<plain>> parts;
    for (const auto [lo, hi] : windows_) {
      if constexpr (has_log_integral<S>)
        parts.push_back({.exponent = shape_->log_integral(lo, hi, values...)});
      else
        parts.push_back(
            {shape_->antiderivative(plain{hi}, values...) - shape_->antiderivative(plain{lo}, values...)});
    }
    return log_of_sum(parts);
  }

  const S* shape_;
  windows windows_;
  plain_column x_;
  std::tuple<bound_field<Arguments>...> arguments_;
  bool is_conditional_ = false;
  plain log_norm_;
};

} // namespace fusefit::detail
