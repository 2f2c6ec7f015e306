#include <fusefit/fusefit.hpp>

#include <cmath>
#include <vector>

int main() try {
  const fusefit::observable x{"x", -50, 50};
  const fusefit::likelihood like{fusefit::gaussian(x, 0, 1), fusefit::dataset{{x, std::vector{40.0}}}};
  return std::abs(like.nll() - 800.9189385332) < 1e-9 ? 0 : 1;
} catch (const std::exception&) {
  return 2;
}
