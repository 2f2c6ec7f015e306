// Expression templates for pieces of a graph. One type both recognises a piece and is its fused SIMD loop.
#pragma once

#include <fusefit/detail/graph/graph.hpp>
#include <fusefit/detail/math/exp.hpp>
#include <fusefit/detail/simd/instructions.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// An attempt to fit a pattern to the nodes under `root`.
class matching {
public:
  matching(const graph& g, const std::vector<std::uint32_t>& uses, const std::vector<char>& computed, node_id root)
      : g_(&g), uses_(&uses), computed_(&computed), root_(root) {}

  [[nodiscard]] const node& operator[](node_id id) const { return (*g_)[id]; }
  [[nodiscard]] std::span<const node_id> operands() const { return {operands_.data(), count_}; }

  /// Whether the pattern may compute this node itself. A node that others need too is worth computing twice only
  /// if it is `cheap`.
  [[nodiscard, gnu::noinline]] bool absorbs(node_id id, op code, bool cheap) const {
    return (*g_)[id].code == code && (*g_)[id].varies() &&
           (id == root_ || cheap || ((*uses_)[id] == 1 && (*computed_)[id] == 0));
  }

  bool take(node_id id) {
    operands_[count_++] = id;
    return true;
  }

  using test = bool (*)(matching&, node_id);

  /// Fits two patterns to the operands of a node; for + and *, in either order.
  [[gnu::noinline]] bool either_way(node_id id, test first, test second) {
    const node& n = (*g_)[id];
    const std::size_t before = count_;
    if (first(*this, n.operands[0]) && second(*this, n.operands[1])) return true;
    count_ = before;
    return ignores_order(n.code) && first(*this, n.operands[1]) && second(*this, n.operands[0]);
  }

private:
  const graph* g_;
  const std::vector<std::uint32_t>* uses_;
  const std::vector<char>* computed_;
  node_id root_;
  std::array<node_id, most_operands> operands_{};
  std::size_t count_ = 0;
};

template <class P>
concept pattern = requires(matching& m, node_id id) {
  { P::fits(m, id) } -> std::same_as<bool>;
  { P::leaves } -> std::convertible_to<std::size_t>;
};

// A pattern object reads its operands from register `first` on. Its at(i) is the pack of results at event i.

/// A number for each event.
struct varying {
  static constexpr std::size_t leaves = 1;
  static bool fits(matching& m, node_id id) { return m[id].varies() && m.take(id); }

  const double* data;
  [[gnu::always_inline]] varying(const instruction& ins, const frame& f, std::size_t first)
      : data(f.registers[ins.in[first]]) {}
  [[nodiscard, gnu::always_inline]] pack at(std::size_t i) const { return load(data + i); }
};

/// One number for all events.
struct fixed {
  static constexpr std::size_t leaves = 1;
  static bool fits(matching& m, node_id id) { return !m[id].varies() && m.take(id); }

  pack value;
  [[gnu::always_inline]] fixed(const instruction& ins, const frame& f, std::size_t first)
      : value(*f.registers[ins.in[first]]) {}
  [[nodiscard, gnu::always_inline]] pack at(std::size_t /*event*/) const { return value; }
};

/// Either of those, at the price of a load. For loops that are bound by arithmetic.
struct either {
  static constexpr std::size_t leaves = 1;
  static bool fits(matching& m, node_id id) { return m.take(id); }

  const double* data;
  std::size_t mask;
  [[gnu::always_inline]] either(const instruction& ins, const frame& f, std::size_t first)
      : data(f.registers[ins.in[first]]), mask(((ins.varying >> first) & 1U) != 0 ? ~std::size_t{0} : 0) {
    if (mask == 0) data = f.spread(first, *data);
  }
  [[nodiscard, gnu::always_inline]] pack at(std::size_t i) const { return load(data + (i & mask)); }
};

template <op Code, pattern A>
struct unary {
  static_assert(arity(Code) == 1);
  static constexpr std::size_t leaves = A::leaves;
  static bool fits(matching& m, node_id id) { return m.absorbs(id, Code, false) && A::fits(m, m[id].operands[0]); }

  A a;
  [[gnu::always_inline]] unary(const instruction& ins, const frame& f, std::size_t first) : a(ins, f, first) {}
  [[nodiscard, gnu::always_inline]] pack at(std::size_t i) const {
    return apply<Code>(a.at(i), pack(0.0), pack(0.0));
  }
};

template <op Code, pattern A, pattern B, bool Cheap = false>
struct binary {
  static constexpr std::size_t leaves = A::leaves + B::leaves;
  static bool fits(matching& m, node_id id) {
    return m.absorbs(id, Code, Cheap) && m.either_way(id, A::fits, B::fits);
  }

  A a;
  B b;
  [[gnu::always_inline]] binary(const instruction& ins, const frame& f, std::size_t first)
      : a(ins, f, first), b(ins, f, first + A::leaves) {}

  [[nodiscard, gnu::always_inline]] pack at(std::size_t i) const {
    if constexpr (Code == op::add && requires { b.multiply_plus(i, pack(0.0)); })
      return b.multiply_plus(i, a.at(i));
    else
      return apply<Code>(a.at(i), b.at(i), pack(0.0));
  }

  [[nodiscard, gnu::always_inline]] pack multiply_plus(std::size_t i, pack addend) const
    requires(Code == op::multiply)
  {
    return multiply_add(a.at(i), b.at(i), addend);
  }
};

template <pattern A>
struct squared : A {
  using A::A;
  static bool fits(matching& m, node_id id) {
    return m.absorbs(id, op::multiply, true) && m[id].operands[0] == m[id].operands[1] &&
           A::fits(m, m[id].operands[0]);
  }

  [[nodiscard, gnu::always_inline]] pack at(std::size_t i) const {
    const pack root = A::at(i);
    return root * root;
  }
};

template <pattern Test, pattern Yes, pattern No>
struct choice {
  static constexpr std::size_t leaves = Test::leaves + Yes::leaves + No::leaves;
  static bool fits(matching& m, node_id id) {
    const auto [a, b, c] = m[id].operands;
    return m.absorbs(id, op::select, false) && Test::fits(m, a) && Yes::fits(m, b) && No::fits(m, c);
  }

  Test test;
  Yes yes;
  No no;
  [[gnu::always_inline]] choice(const instruction& ins, const frame& f, std::size_t first)
      : test(ins, f, first), yes(ins, f, first + Test::leaves), no(ins, f, first + Test::leaves + Yes::leaves) {}
  [[nodiscard, gnu::always_inline]] pack at(std::size_t i) const {
    return apply<op::select>(test.at(i), yes.at(i), no.at(i));
  }
};

/// out = the pattern. `out` may be one of its operands.
template <pattern P, std::size_t Packs = packs_per_turn>
void map(const instruction& ins, frame& f) {
  const P formula{ins, f, 0};
  double* const out = f.slot(ins.out);
  for (std::size_t i = 0, end = f.length; i < end; i += Packs * lanes) {
#pragma GCC unroll 4
    for (std::size_t j = 0; j < Packs * lanes; j += lanes) store(out + i + j, formula.at(i + j));
  }
}

/// What happens to an exponential before it is stored.
enum class epilogue : std::uint8_t {
  none,     ///< exp
  factor,   ///< f exp
  term,     ///< sum + yield exp
  weighted, ///< sum + yield (f exp)
};

/// An exponential with the arithmetic before and after it. Its loop has loads to spare, so it also prefetches.
template <pattern Exponent, epilogue Then>
struct exponential_term {
  static constexpr bool has_factor = Then == epilogue::factor || Then == epilogue::weighted;
  static constexpr bool has_sum = Then == epilogue::term || Then == epilogue::weighted;

  static bool fits(matching& m, node_id id) {
    using bare = unary<op::exp, Exponent>;
    using shape = std::conditional_t<has_factor, binary<op::multiply, bare, varying>, bare>;
    using scaled_shape = binary<op::multiply, shape, fixed>;
    if constexpr (!has_sum) return shape::fits(m, id);
    // The first term of a sum is added to 0.
    else if (m[id].code == op::multiply)
      return scaled_shape::fits(m, id) && m.take(zero_node);
    else
      return binary<op::add, scaled_shape, either>::fits(m, id);
  }

  static void run(const instruction& ins, frame& f) {
    static_assert(Exponent::leaves + 3 <= most_operands);
    constexpr std::size_t after = Exponent::leaves + (has_factor ? 1 : 0);
    const Exponent exponent{ins, f, 0};
    const varying factor{ins, f, has_factor ? after - 1 : 0};
    const fixed yield{ins, f, has_sum ? after : 0};
    const std::conditional_t<has_sum, either, varying> sum{ins, f, has_sum ? after + 1 : 0};
    double* const out = f.slot(ins.out);
    const double* const ahead = f.columns_ahead != 0 ? f.ahead[--f.columns_ahead] : out;
    for (std::size_t i = 0, end = f.length; i < end; i += turn) {
#pragma GCC unroll 4
      for (std::size_t line = 0; line < turn; line += 8) __builtin_prefetch(ahead + i + line, 0, 2);
      std::array<pack, packs_per_turn> x;
#pragma GCC unroll 4
      for (std::size_t j = 0; j < packs_per_turn; ++j) x[j] = exponent.at(i + j * lanes);
      exp_in_place(x);
#pragma GCC unroll 4
      for (std::size_t j = 0; j < packs_per_turn; ++j) {
        const std::size_t at = i + j * lanes;
        const pack shape = has_factor ? x[j] * factor.at(at) : x[j];
        store(out + at, has_sum ? multiply_add(yield.at(at), shape, sum.at(at)) : shape);
      }
    }
  }
};

} // namespace fusefit::detail
