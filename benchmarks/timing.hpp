// Side-by-side timing, and Markdown tables.
#pragma once

#include "tasks.hpp"

#include <fusefit/detail/util/text.hpp>

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

using fusefit::detail::concat;
using fusefit::detail::decimals;

inline double seconds_for(const task& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The median seconds of each task; NaN for an empty one. They take turns, so a drift in the machine's speed meets
/// them all. A turn repeats a short task for 20 ms.
inline std::vector<double> side_by_side(const std::vector<task>& tasks, std::size_t rounds = 9) {
  std::vector<std::vector<double>> turns(tasks.size());
  for (std::size_t round = 0; round < rounds; ++round)
    for (std::size_t t = 0; t < tasks.size(); ++t) {
      std::vector<double> times;
      for (double spent = 0; tasks[t] && spent < 0.02;) spent += times.emplace_back(seconds_for(tasks[t]));
      turns[t].push_back(times.empty() ? NAN : median(times));
    }
  std::vector<double> medians;
  medians.reserve(turns.size());
  for (const auto& times : turns) medians.push_back(median(times));
  return medians;
}

/// The most memory that the process has held, as Linux reports it.
inline double peak_mebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

inline std::string host_line() {
  std::string processor = "an unknown processor";
  std::ifstream info{"/proc/cpuinfo"};
  for (std::string line; std::getline(info, line);)
    if (line.starts_with("model name")) processor = line.substr(line.find(':') + 2);
  return concat("On ", processor, "; ", ff::backend{"cpu"}.make_engine()->describe(), "; compiler ", __VERSION__,
                ".\n");
}

/// A message, such as a compiler's, as a table's cell.
inline std::string one_line(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '|'; }, ' ');
  return text;
}

/// Three significant digits; a dash for what was not measured.
inline std::string cell(double value) {
  if (!std::isfinite(value)) return "-";
  return decimals(value, value <= 0 ? 0 : std::max(0, 2 - static_cast<int>(std::floor(std::log10(value)))));
}

inline void row(const std::vector<std::string>& cells) {
  std::cout << "| " << fusefit::detail::join(cells, " | ") << " |\n" << std::flush;
}

inline void table(const std::string& title, const std::vector<std::string>& heads) {
  std::cout << "\n" << title << "\n\n";
  row(heads);
  row(std::vector<std::string>(heads.size(), "---"));
}

inline void check_agreement(const std::string& what, double value, double ours, double tolerance) {
  if (!(std::abs(value - ours) <= tolerance))
    throw std::runtime_error(concat(what, " gives ", value, ", but fusefit gives ", ours));
}

} // namespace bench
