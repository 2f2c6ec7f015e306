// A counting experiment with few events and uncertain rates: its significance, limit and interval from toys.
#include <fusefit/fusefit.hpp>

#include <iostream>

namespace ff = fusefit;

int main() try {
  // [counting]
  const ff::observable region{"region", 0, 1};
  const ff::parameter signal{"signal", 5, {.min = 0}};
  const ff::parameter background{"background", 3, {.min = 0}}, efficiency{"efficiency", 0.8, {.min = 0}};
  const ff::binned_data seen{{{region, 1}}, {7}};
  const ff::likelihood like =
      ff::binned_likelihood((efficiency * signal + background) * ff::uniform(region), seen) +
      ff::constraint::poisson(5 * background, 16) + // in a sideband five times as wide
      ff::constraint::log_normal(efficiency, 0.8, 1.1);

  const ff::cls_result limit = ff::cls_limit(like, signal, {.toys = 5000, .seed = 1});
  std::cout << limit << ff::discovery(like, signal, {.toys = 5000}) << ff::feldman_cousins(like, signal);
  ff::plot(limit).save("cls.svg");
  ff::plot(limit.points.back()).save("statistic.svg");
  // [counting]

  // [impacts]
  const ff::impact_table table = ff::impacts(like, ff::fit(like), signal);
  std::cout << table;
  ff::plot(table).save("impacts.svg");
  // [impacts]
  return limit.valid ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
