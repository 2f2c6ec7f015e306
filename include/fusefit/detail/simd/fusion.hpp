// The pieces of a graph that run as one loop. A store costs as much as four operations, so each intermediate
// result that stays in a register is a gain. A shape that is not listed here is only a little slower.
#pragma once

#include <fusefit/detail/simd/abreast.hpp>
#include <fusefit/detail/simd/patterns.hpp>

#include <array>
#include <span>

namespace fusefit::detail {

struct fused_instruction {
  bool (*fits)(matching&, node_id);
  instruction::routine run;
};

namespace fusion {

using enum epilogue;
using V = varying;
using U = fixed;

// clang-format off
template <pattern A, pattern B> using plus = binary<op::add, A, B>;
template <pattern A, pattern B> using minus = binary<op::subtract, A, B>;
template <pattern A, pattern B> using times = binary<op::multiply, A, B>;
template <pattern C, pattern A, pattern B> using plus_product = plus<C, binary<op::multiply, A, B, true>>;
using offset = binary<op::subtract, V, U, true>;
template <pattern C> using plus_line = plus_product<C, U, offset>;
template <pattern C> using plus_parabola = plus_product<C, U, squared<offset>>;
using linear = plus_product<U, U, V>;
using two_parabolas = plus_parabola<plus_parabola<U>>;
template <pattern C> using plus_two_terms = plus_product<plus_product<C, U, V>, U, V>;
using quadratic = plus_product<U, linear, V>;

template <pattern P> inline constexpr fused_instruction loop{P::fits, map<P>};
template <pattern E, epilogue Then> inline constexpr fused_instruction exp_loop{exponential_term<E, Then>::fits, exponential_term<E, Then>::run};

/// The larger pieces come first.
inline constexpr std::array list{
    exp_loop<plus_parabola<linear>, weighted>, exp_loop<plus_parabola<either>, weighted>, exp_loop<linear, weighted>, exp_loop<V, weighted>,
    exp_loop<two_parabolas, term>, exp_loop<plus_parabola<linear>, term>, exp_loop<plus_parabola<either>, term>,
    exp_loop<plus_line<either>, term>, exp_loop<V, term>,
    exp_loop<plus_parabola<either>, factor>, exp_loop<V, factor>,
    exp_loop<plus_parabola<either>, none>, exp_loop<plus_line<either>, none>, exp_loop<V, none>,

    // Exponents.
    loop<two_parabolas>, loop<plus_parabola<linear>>, loop<plus_parabola<U>>, loop<plus_parabola<V>>, loop<plus_line<U>>,
    loop<times<U, squared<offset>>>,
    // Polynomials, and the Argus root.
    loop<times<V, quadratic>>, loop<times<V, linear>>, loop<quadratic>, loop<linear>,
    loop<binary<op::max, times<minus<U, V>, plus<U, V>>, U>>, loop<times<V, unary<op::sqrt, V>>>,
    // Sums and products.
    loop<times<U, times<V, V>>>,
    loop<plus_two_terms<plus_two_terms<times<U, V>>>>, loop<plus_two_terms<plus_two_terms<V>>>, loop<plus_two_terms<V>>,
    loop<plus_product<times<U, V>, U, V>>, loop<plus_product<V, U, times<V, V>>>,
    loop<plus_product<U, V, V>>, loop<plus_product<V, U, V>>, loop<plus_product<V, V, V>>, loop<times<V, times<V, V>>>,
    // The scores of a Gaussian.
    loop<times<V, squared<offset>>>, loop<times<V, offset>>,
    // Branches.
    loop<choice<binary<op::less, V, U, true>, U, U>>, loop<choice<binary<op::less, V, U, true>, V, V>>,
    loop<choice<V, U, U>>, loop<choice<V, V, U>>, loop<choice<V, U, V>>,
    // One operation with a uniform operand.
    loop<plus<U, V>>, loop<minus<V, U>>, loop<minus<U, V>>, loop<times<U, V>>, loop<binary<op::divide, U, V>>,
    loop<binary<op::min, V, U>>, loop<binary<op::max, V, U>>, loop<binary<op::less, V, U>>, loop<binary<op::less, U, V>>,
};
// clang-format on

} // namespace fusion

inline std::span<const fused_instruction> fused_instructions() { return fusion::list; }

template <op Code>
struct bare_loop_column {
  static constexpr instruction::routine entry() {
    // A loop of one machine instruction is unrolled.
    constexpr bool is_short = Code == op::abs || (arity(Code) == 2 && !facts_of(Code).composite);
    constexpr std::size_t packs = is_short ? packs_per_turn : 1;
    if constexpr (!is_arithmetic(Code))
      return nullptr;
    else if constexpr (Code == op::select)
      return map<choice<varying, varying, varying>>;
    else if constexpr (Code == op::exp)
      return exponential_term<varying, epilogue::none>::run;
    else if constexpr (Code == op::erfcx || Code == op::erfcx_real || Code == op::erfcx_imag)
      return map_abreast<Code>;
    else if constexpr (arity(Code) == 2)
      return map<binary<Code, varying, varying>, packs>;
    else
      return map<unary<Code, varying>, packs>;
  }
};

/// The loop of one operation whose operands are all in slots.
inline instruction::routine bare_instruction(op code) { return look_up_row<bare_loop_column>(code); }

} // namespace fusefit::detail
