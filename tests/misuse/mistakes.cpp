#include <fusefit/fusefit.hpp>

namespace ff = fusefit;

#ifdef MISTAKES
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
