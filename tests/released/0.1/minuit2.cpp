// Uses every public name of minuit2.hpp in release 0.1.
#include <fusefit/fusefit.hpp>
#include <fusefit/minuit2.hpp>

#include "check.hpp"

#include <Minuit2/FunctionMinimum.h>
#include <Minuit2/MnHesse.h>
#include <Minuit2/MnMigrad.h>

namespace ff = fusefit;

int main() {
  const ff::observable x{"x", -20, 20};
  const auto model = ff::gaussian(x, ff::parameter{"mean", 0.5}, ff::parameter{"sigma", 1.5, {.min = 0.1}});
  const numbers values = bell(400, 1, 2);
  ff::minuit2_function function{ff::likelihood{model, ff::dataset{{x, values}}}};
  check_near(function(numbers{1, 2}), bell_nll(400, 2), 1e-8);
  check_near(function.Gradient(numbers{0, 2}).at(0), -100, 1e-8);
  check(function.Up() == 0.5 && function.parameters().Parameter(1).LowerLimit() == 0.1);

  function.SetErrorDef(2);
  ROOT::Minuit2::FunctionMinimum minimum = ROOT::Minuit2::MnMigrad{function, function.parameters()}();
  ROOT::Minuit2::MnHesse{}(function, minimum);
  check(minimum.IsValid());
  check_near(minimum.UserState().Value("mean"), 1, 0.01);
  check_near(minimum.UserState().Error("mean"), 0.2, 0.005);
  return failures == 0 ? 0 : 1;
}
