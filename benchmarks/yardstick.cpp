// A hand-fused AVX2 loop for etaprime21, without checks or rescue, where the shared material supplies one.
#include "rivals.hpp"

#if defined(BENCH_YARDSTICK) && defined(__AVX2__)
#define main yardstick_main
#include BENCH_YARDSTICK
#undef main

bench::function bench::yardstick(const problem& etaprime21) {
  std::vector<double> columns;
  for (const column& c : etaprime21.columns) columns.insert(columns.end(), c.values.begin(), c.values.end());
  return [columns](std::span<const double> x) {
    return nll<Own, true, true>(columns.data(), columns.size() / 3, 1e-15 * x[0]);
  };
}
#else
bench::function bench::yardstick(const problem& /*etaprime21*/) { return {}; }
#endif
