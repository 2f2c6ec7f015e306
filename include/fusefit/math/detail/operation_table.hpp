// Checks that each row of operations.hpp is complete, and looks rows up at run time.
#pragma once

#include <fusefit/math/detail/operations.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace fusefit::detail {

template <class Row>
concept has_facts = requires { op_facts{Row::facts}; };

/// The first operands of a row's functions: as many of type T as it has, after the table of a look-up.
#define FUSEFIT_TAKES_OPERANDS(function, T)                                                                        \
  (Row::facts.kind == op_kind::lookup ? requires(lookup_table t, T x) { Row::function(t, x); }                     \
   : Row::facts.arity == 1            ? requires(T x) { Row::function(x); }                                        \
   : Row::facts.arity == 2            ? requires(T x) { Row::function(x, x); }                                     \
                                      : requires(T x) { Row::function(x, x, x); })

template <class Row>
concept has_value = FUSEFIT_TAKES_OPERANDS(value, double);

/// A look-up's is in detail/simd/lookups.hpp, which does not compile without it.
template <class Row>
concept has_simd_form = Row::facts.kind == op_kind::lookup || FUSEFIT_TAKES_OPERANDS(value, pack);

template <class Row>
concept has_bounds = FUSEFIT_TAKES_OPERANDS(bounds, interval) && requires(ranges_at_step at) { Row::gentle(at); };

template <class Row>
concept has_branches = FUSEFIT_TAKES_OPERANDS(taken, double);

#undef FUSEFIT_TAKES_OPERANDS

template <class Row>
concept has_leeway = std::is_function_v<decltype(Row::leeway_of)>;

template <class Row>
concept has_slopes = (Row::facts.arity == 1 && requires(double x) { Row::slope(x, x); }) ||
                     (Row::facts.arity == 2 && requires(double x) {
                       Row::slope_in_a(x, x, x);
                       Row::slope_in_b(x, x, x);
                     });

template <class Row>
concept has_slope_op = requires { op{Row::slope_op}; };

template <class Row>
concept has_no_slope = Row::has_no_slope;

constexpr bool is_computed(const op_facts& facts) {
  return facts.kind == op_kind::arithmetic || facts.kind == op_kind::lookup;
}

/// The facts of a row that has all it needs.
template <std::default_initializable Row>
constexpr op_facts checked_facts() {
  static_assert(has_facts<Row>, "fusefit: every operation needs a row in operations.hpp");
  if constexpr (has_facts<Row>) {
    if constexpr (is_computed(Row::facts)) {
      static_assert(has_value<Row>, "fusefit: an operation needs its value");
      static_assert(!has_value<Row> || has_simd_form<Row>,
                    "fusefit: an operation's value must take SIMD packs too");
      static_assert(has_slopes<Row> || has_branches<Row> || has_slope_op<Row> || has_no_slope<Row>,
                    "fusefit: an operation needs its derivative");
      static_assert(has_bounds<Row>, "fusefit: an operation needs its bounds, and a rule for where it is gentle");
      static_assert(has_leeway<Row>, "fusefit: an operation needs its leeway on a disc");
      static_assert(!Row::facts.kernel.empty(), "fusefit: an operation needs its kernel text");
    }
    return Row::facts;
  }
  return {};
}

inline constexpr auto op_count = static_cast<std::size_t>(op::count);

/// An array with an entry for each operation: what `Column<Code>::entry()` gives.
template <template <op> class Column>
inline constexpr auto column_of = []<std::size_t... I>(std::index_sequence<I...>) {
  return std::array{Column<static_cast<op>(I)>::entry()...};
}(std::make_index_sequence<op_count>{});

template <template <op> class Column>
constexpr const auto& look_up_row(op code) {
  return column_of<Column>[static_cast<std::size_t>(code)];
}

template <op Code>
struct facts_column {
  static constexpr op_facts entry() { return checked_facts<operation<Code>>(); }
};

template <op Code>
struct flatness_column {
  static constexpr bool entry() { return has_no_slope<operation<Code>>; }
};

constexpr const op_facts& facts_of(op code) { return look_up_row<facts_column>(code); }
constexpr std::size_t arity(op code) { return facts_of(code).arity; }
constexpr bool is_arithmetic(op code) { return facts_of(code).kind == op_kind::arithmetic; }
constexpr bool is_lookup(op code) { return facts_of(code).kind == op_kind::lookup; }
constexpr bool is_quadrature(op code) { return facts_of(code).kind == op_kind::quadrature; }
constexpr bool is_flat(op code) { return look_up_row<flatness_column>(code); }

/// An arithmetic operation on the first of these operands.
template <op Code, real T>
[[gnu::always_inline]] inline T apply(T a, [[maybe_unused]] T b, [[maybe_unused]] T c) {
  if constexpr (arity(Code) == 1)
    return operation<Code>::value(a);
  else if constexpr (arity(Code) == 2)
    return operation<Code>::value(a, b);
  else
    return operation<Code>::value(a, b, c);
}

template <op Code>
struct value_column {
  static double of(double a, double b, double c, [[maybe_unused]] const lookup_table* table) {
    if constexpr (is_lookup(Code))
      return operation<Code>::value(*table, a);
    else
      return apply<Code>(a, b, c);
  }

  static constexpr auto entry() -> double (*)(double, double, double, const lookup_table*) {
    if constexpr (is_computed(facts_of(Code))) return of;
    return nullptr;
  }
};

/// The value of an arithmetic operation or a look-up.
inline double apply(op code, double a, double b = 0, double c = 0, const lookup_table* table = nullptr) {
  return look_up_row<value_column>(code)(a, b, c, table);
}

} // namespace fusefit::detail
