// Fits the J/psi peak with Minuit2, from the library's value and exact gradient.
//
//   minuit2 [FILE.csv]
#include "jpsi.hpp"

#include <fusefit/minuit2.hpp>

#include <Minuit2/FunctionMinimum.h>
#include <Minuit2/MnHesse.h>
#include <Minuit2/MnMigrad.h>

#include <iostream>

int main(int argc, char** argv) try {
  const ff::likelihood like = jpsi_likelihood(argc, argv);
  // [minuit2]
  const ff::minuit2_function function{like};
  ROOT::Minuit2::FunctionMinimum minimum = ROOT::Minuit2::MnMigrad{function, function.parameters()}();
  ROOT::Minuit2::MnHesse{}(function, minimum);
  // [minuit2]

  // Minuit2 must agree with our own minimiser.
  const ff::fit_result ours = ff::fit(like);
  bool agree = minimum.IsValid();
  for (const ff::estimate& own : ours.estimates()) {
    const double value = minimum.UserState().Value(own.name);
    const double error = minimum.UserState().Error(own.name);
    std::cout << own.name << " = " << value << " +/- " << error << '\n';
    agree = agree && std::abs(value - own.value) < 0.05 * own.error && std::abs(error / own.error - 1) < 0.02;
  }
  return agree ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
