// Searches a mass spectrum for a narrow peak: at one mass, and then at all masses.
//
//   bump_hunt [FILE.csv MASS LOW HIGH]
//
// It reads column M of the file on [LOW, HIGH]. The signal is a Gaussian at MASS, whose width is 1 % of that, over
// an exponential. Without arguments, the events are generated. The scan's plots are bump_limits.svg and
// bump_p_values.svg.
#include <fusefit/fusefit.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iostream>
#include <string>
#include <vector>

namespace ff = fusefit;

namespace {

double number_in(const std::string& text) {
  double value = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (fault != std::errc{} || end != text.data() + text.size())
    throw ff::usage_error("'" + text + "' is not a number");
  return value;
}

/// Half a width apart, but no more than 300 of them, and clear of the range's ends.
std::vector<double> masses_in(const ff::observable& m) {
  const double margin = std::min(0.02 * m.max(), 0.1 * (m.max() - m.min()));
  const double first = std::max(m.min(), 0.0) + margin;
  const double ratio = (m.max() - margin) / first;
  const int steps = std::clamp(static_cast<int>(std::log(ratio) / 0.005), 1, 299);
  std::vector<double> masses;
  for (int i = 0; i <= steps; ++i) masses.push_back(first * std::pow(ratio, static_cast<double>(i) / steps));
  return masses;
}

} // namespace

int main(int argc, char** argv) try {
  const bool has_file = argc == 5;
  if (argc != 1 && !has_file) throw ff::usage_error("usage: bump_hunt [FILE.csv MASS LOW HIGH]");
  const ff::observable m{"M", has_file ? number_in(argv[3]) : 6.5, has_file ? number_in(argv[4]) : 8.2};
  const double guess = has_file ? number_in(argv[2]) : 7.35;
  if (!(guess > 0 && m.contains(guess))) throw ff::usage_error("MASS must be above 0, and lie from LOW to HIGH");

  // [model]
  const ff::parameter mass{"mass", guess, {.fixed = true}};
  const ff::parameter n_sig{"n_sig", 0};
  const ff::parameter n_bkg{"n_bkg", 5000, {.min = 0}}, slope{"slope", 0};
  const auto model = n_sig * ff::gaussian(m, mass, 0.01 * mass) + n_bkg * ff::exponential(m, slope);
  // [model]
  const ff::dataset data =
      has_file ? ff::read_csv(argv[1], {m}) : ff::generate(model, {.seed = 1, .at = {{n_sig, 100}, {slope, -0.3}}});
  if (data.size() == 0) throw ff::data_error("no event lies from LOW to HIGH");
  ff::likelihood like{model, data};
  like.set(n_bkg, static_cast<double>(data.size()));

  // [search]
  const ff::discovery_test excess = ff::discovery(like, n_sig);
  const ff::cls_result limit = ff::cls_limit(like, n_sig);
  std::cout << "significance " << excess.significance << '\n'
            << "observed_limit " << limit.observed.value << '\n'
            << "expected_limit " << limit.expected[2].value << '\n';
  // [search]
  if (!excess.valid || !excess.notes.empty()) std::cout << "At this mass, the " << excess;
  std::cout << limit;

  const std::vector<double> masses = masses_in(m);
  // [scan]
  const ff::discovery_curve p_values = ff::discovery_scan(like, n_sig, mass, masses);
  std::cout << p_values;
  ff::plot(p_values).save("bump_p_values.svg");
  ff::plot(ff::limit_scan(like, n_sig, mass, masses)).save("bump_limits.svg");
  // [scan]
  std::cout << "The plots are in bump_limits.svg and bump_p_values.svg\n";
  return excess.valid && limit.valid ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
