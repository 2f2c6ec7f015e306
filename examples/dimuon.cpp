// Fits the J/psi peak.
//
//   dimuon [FILE.csv]
#include "jpsi.hpp"

#include <iostream>

int main(int argc, char** argv) try {
  const ff::fit_result result = ff::fit(jpsi_likelihood(argc, argv));
  std::cout << result;
  return result.valid() ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
