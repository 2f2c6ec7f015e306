// Fits a workspace that ROOT has exported, changes its model, and saves that for ROOT.
//
//   workspace FILE.json
#include <fusefit/hs3.hpp>

#include <iostream>

namespace ff = fusefit;

int main(int argc, char** argv) try {
  if (argc != 2) throw ff::usage_error("name a file such as tests/reference/hs3/extended.json");

  // [read_hs3]
  const ff::workspace file = ff::read_hs3(argv[1]);
  const ff::fit_result result = ff::fit(file.likelihood());
  std::cout << result << "yield: " << result[file.parameter("n_sig")].value << '\n';
  // [read_hs3]

  // [parse_shape]
  const ff::observable m = file.observable("m");
  const ff::parameter slope{"slope", -1}, bend{"bend", 0};
  const ff::pdf background = ff::parse_shape({m}, "exp(slope*m + bend*(m - 6)^2)", {slope, bend});
  // [parse_shape]

  // [write_hs3]
  const ff::pdf peak = ff::gaussian(m, file.parameter("mean"), file.parameter("sigma"));
  const ff::likelihood like{file.parameter("n_sig") * peak + file.parameter("n_bkg") * background, file.data()};
  const ff::fit_result bent = ff::fit(like);
  ff::write_hs3("bent.json", like, {.at = bent.settings()});
  // [write_hs3]
  std::cout << bent;
  return result.valid() && bent.valid() ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
