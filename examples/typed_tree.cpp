// A model whose whole tree is in its type, with a shape of one's own, and a check of its NLL by plain evaluation.
#include <fusefit/core.hpp>

#include <cmath>
#include <iostream>

namespace ff = fusefit;

// [own_struct]
struct logistic {
  ff::observable x;
  ff::expression centre, width;

  static constexpr auto name = "logistic";
  [[nodiscard]] auto fields() const { return std::tie(x, centre, width); }

  static auto density(auto x, auto centre, auto width) { return 1 - square(tanh((x - centre) / width)); }
  static auto antiderivative(auto x, auto centre, auto width) { return width * tanh((x - centre) / width); }
};
// [own_struct]

int main() try {
  const ff::observable m{"m", 5, 7};
  const ff::observable t{"t", 0, 5};
  const ff::parameter n_sig{"n_sig", 3000};
  const ff::parameter n_bkg{"n_bkg", 7000};
  const ff::parameter mean{"mean", 5.6};
  const ff::parameter width{"width", 0.1, {.min = 0}};
  const ff::parameter tau{"tau", 1.5, {.min = 0}};
  const ff::parameter slope{"slope", -1};

  // [typed_tree]
  const auto signal = logistic{m, mean, width} * ff::shapes::exponential{t, -1 / tau};
  const auto background = ff::shapes::exponential{.x = m, .slope = slope} * ff::shapes::uniform{t};
  const auto model = n_sig * signal + n_bkg * background;

  const ff::dataset data = ff::generate(model, {.seed = 1});
  const ff::fit_result result = ff::fit(model, data);
  const double checked = ff::plain_nll(model, data, result.settings());
  // [typed_tree]

  std::cout << model << '\n' << result << "plain evaluation differs by " << checked - result.nll() << '\n';
  return result.valid() && std::abs(checked - result.nll()) < 1e-8 ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
