// The C++ side of overhead.py: times one turn of a task for each line of its input, and answers with a line.
//
//   same_in_cpp MASSES START...
//
// MASSES is a file of raw doubles, and START the seven starting values of the J/psi with two Gaussians.
// A line of input is "call" or "fit", and a backend. The answer is the seconds of one, and the NLL that it gave.
#include <fusefit/core.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace ff = fusefit;

namespace {

constexpr std::size_t calls_in_a_row = 50; // as in overhead.py

std::vector<double> read_doubles(const std::filesystem::path& path) {
  std::vector<double> values(std::filesystem::file_size(path) / sizeof(double));
  std::ifstream{path, std::ios::binary}.read(reinterpret_cast<char*>(values.data()),
                                             static_cast<std::streamsize>(values.size() * sizeof(double)));
  return values;
}

ff::any_model two_gaussians(const ff::observable& mass, char** start) {
  const ff::parameter n_sig{"n_sig", std::stod(start[0]), {.min = 0}};
  const ff::parameter n_bkg{"n_bkg", std::stod(start[1]), {.min = 0}};
  const ff::parameter mean{"mean", std::stod(start[2])};
  const ff::parameter core{"core", std::stod(start[3]), {.min = 0, .max = 1}};
  const ff::parameter sigma1{"sigma1", std::stod(start[4]), {.min = 0}};
  const ff::parameter sigma2{"sigma2", std::stod(start[5]), {.min = 0}};
  const ff::parameter slope{"slope", std::stod(start[6])};
  return n_sig * ff::mix(core, ff::gaussian(mass, mean, sigma1), ff::gaussian(mass, mean, sigma2)) +
         n_bkg * ff::exponential(mass, slope);
}

/// Repeats a task for 20 ms, and prints its median seconds over `count`, and its result.
void turn(const auto& task, std::size_t count) {
  std::vector<double> times;
  double nll = 0;
  for (double spent = 0; spent < 0.02;) {
    const auto start = std::chrono::steady_clock::now();
    nll = task();
    spent += times.emplace_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  std::cout << times[times.size() / 2] / static_cast<double>(count) << ' ' << nll << '\n' << std::flush;
}

void time_calls(const ff::likelihood& like) {
  std::vector<std::vector<double>> points(calls_in_a_row, like.start());
  for (std::size_t i = 0; i < points.size(); ++i)
    for (double& value : points[i]) value *= 1 + 1e-9 * static_cast<double>(i);
  const auto calls = [&] {
    double nll = 0;
    for (const auto& point : points) nll = like.nll(point);
    return nll;
  };
  calls(); // the first ones prepare the shortcuts
  turn(calls, points.size());
}

} // namespace

int main(int argc, char** argv) try {
  if (argc != 9) throw std::runtime_error("the arguments are a file of masses and seven starting values");
  const ff::observable mass{"m", 2.8, 3.4};
  const ff::any_model model = two_gaussians(mass, argv + 2);
  const ff::dataset data{{mass, read_doubles(argv[1])}};
  std::cout.precision(17);
  for (std::string task, name; std::cin >> task >> name;) {
    const ff::backend backend{name};
    if (task == "call")
      time_calls({model, data, backend});
    else
      turn([&] { return ff::fit({model, data, backend}).nll(); }, 1);
  }
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
