#include <fusefit/fusefit.hpp>
#include <fusefit/math/detail/operation_table.hpp>

namespace ff = fusefit;

#ifdef MISTAKES
struct no_fields {
  ff::observable x;
  static auto density(auto t) { return t; }
};

struct parameter_first {
  ff::parameter p;
  auto fields() const { return std::tie(p); }
  static auto density(auto t) { return t; }
};

struct text_field {
  ff::observable x;
  std::string text;
  auto fields() const { return std::tie(x, text); }
  static auto density(auto t, auto) { return t; }
};

struct takes_doubles {
  ff::observable x;
  auto fields() const { return std::tie(x); }
  static double density(double t) { return t; }
};

struct short_antiderivative {
  ff::observable x;
  ff::parameter p;
  auto fields() const { return std::tie(x, p); }
  static auto density(auto t, auto k) { return k * t; }
  static auto antiderivative(auto t) { return t * t / 2; }
};

void struct_mistakes(const ff::observable& x, const ff::parameter& p, const ff::dataset& data) {
  // expect: a shape's struct lists its fields
  (void)ff::fit(p * no_fields{x}, data);
  // expect: the first of a shape's fields must be an ff::observable
  (void)ff::fit(parameter_first{p}, data);
  // expect: a shape's fields are observables, parameters, expressions, numbers or vectors
  (void)ff::fit(text_field{x, ""}, data);
  // expect: needs a static or const density() with one auto argument for each field
  (void)ff::fit(ff::mix(p, takes_doubles{x}, takes_doubles{x}), data);
  // expect: a shape's antiderivative() takes what its density() does
  (void)ff::plain_nll(short_antiderivative{x, p}, data);
  // expect: plain_nll needs a typed tree
  (void)ff::plain_nll(p * ff::uniform(x), data);
  // expect: plain_nll needs integrals in closed form
  (void)ff::plain_nll(ff::shapes::voigtian{x, p, p, p}, data);
}

// Each row lacks one thing.
using ff::detail::checked_facts;
using sine = ff::detail::operation<ff::detail::op::sin>;

// clang-format off
struct no_value : sine { static void value(); };
struct no_simd : sine { static double value(double); };
struct no_slope : sine { static void slope(); };
struct no_bounds : sine { static void bounds(); };
struct no_leeway : sine { static constexpr int leeway_of = 0; };
struct no_kernel : sine { static constexpr ff::detail::op_facts facts{.name = "sine", .arity = 1}; };
// clang-format on

void operation_mistakes() {
  // expect: every operation needs a row
  checked_facts<ff::detail::operation<ff::detail::op::count>>();
  // expect: an operation needs its value
  checked_facts<no_value>();
  // expect: an operation's value must take SIMD packs too
  checked_facts<no_simd>();
  // expect: an operation needs its derivative
  checked_facts<no_slope>();
  // expect: an operation needs its bounds
  checked_facts<no_bounds>();
  // expect: an operation needs its leeway
  checked_facts<no_leeway>();
  // expect: an operation needs its kernel text
  checked_facts<no_kernel>();
}

void mistakes(const ff::observable& x, const ff::parameter& p, const ff::pdf& a) {
  // expect: write n1 * a + n2 * b for yields or ff::mix(f, a, b) for a fraction
  (void)(a + a);
  // expect: the first argument of a shape must be an observable
  (void)ff::gaussian(p, x, 1.0);
  // expect: a formula cannot branch with if
  (void)ff::shape(x, [](auto t) {
    if (t < 0) return -t;
    return t;
  });
  // expect: takes one auto argument for each observable, then one for each parameter
  (void)ff::shape(x, [](auto t) { return t; }, p);
  // expect: only one factor of a product can have yields
  (void)((p * a) * (p * a));
  // expect: mix takes a fraction before every pdf but the last
  ff::mix(p, a, p, a);
  // expect: the pdfs in a mix cannot have yields
  (void)ff::mix(p, p * a, a);
  // expect: every term of ff::sum needs a yield
  (void)ff::sum(std::vector{a});
}
#endif
