// Any bytes give a data_error that names a line, or events in range that survive being written and read again.
#include "fuzz.hpp"

#include <fusefit/core.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <string>
#include <vector>

namespace ff = fusefit;

namespace {

void check_events(const ff::dataset& data, std::size_t most_rows) {
  demand(data.size() + data.dropped() <= most_rows, "each event has a line");
  demand(std::ranges::all_of(data.weights(), [](double w) { return std::isfinite(w); }), "weights are finite");
  for (const ff::observable& x : data.observables()) {
    demand(std::ranges::all_of(data[x], [&](double value) { return x.contains(value); }), "events are in range");
    std::istringstream written{x.name() + '\n' + ff::detail::join(data[x], "\n")};
    demand(std::ranges::equal(ff::read_csv(written, {x})[x], data[x]), "events read back the same");
  }
}

} // namespace

/// The first byte chooses the options, and whether a header goes before the rest.
void try_input(std::string_view input) {
  if (input.empty()) return;
  const unsigned choice = static_cast<unsigned char>(input.front());
  std::vector<ff::observable> wanted{{"x", -100, 100}};
  if ((choice & 1U) != 0) wanted.emplace_back("y", 0, 1e300);
  const ff::csv_options options{.weights = (choice & 2U) != 0 ? "w" : "",
                                .separator = std::array{'\0', '\0', ',', ' '}[(choice >> 2U) % 4],
                                .decimal = std::array{'\0', '\0', '.', ','}[(choice >> 4U) % 4]};
  const std::string text = std::array{"", "x\n", "x,y,w\n", "x;y\n"}[choice >> 6U] + std::string{input.substr(1)};
  std::istringstream in{text};
  std::optional<ff::dataset> data;
  try {
    data = ff::read_csv(in, wanted, options);
  } catch (const ff::data_error& fault) {
    demand(std::string_view{fault.what()}.starts_with("CSV input"), "an error names its source");
    return;
  }
  check_events(*data, std::ranges::count_if(text, [](char c) { return c == '\n' || c == '\r'; }));
}
