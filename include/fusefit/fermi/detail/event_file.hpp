// An event list, as gtselect and Gammapy write it.
#pragma once

#include <fusefit/fermi/detail/header.hpp>
#include <fusefit/io/detail/reading.hpp>
#include <fusefit/sky/detail/band.hpp>
#include <fusefit/sky/detail/sphere.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

class event_file {
public:
  explicit event_file(const std::filesystem::path& path) : file_(path), table_(file_, "EVENTS") {}

  dataset photons(const sky::region& circle, interval band) {
    constexpr std::size_t piece = 4096;
    check_band(band);
    check_region(circle);
    check_cuts(circle, band);
    const bool galactic = !table_.has("RA") && (table_.has("L") || table_.has("GLON"));
    if (!galactic) demand_j2000(file_);
    const std::vector<std::string> names = !galactic         ? std::vector<std::string>{"ENERGY", "RA", "DEC"}
                                           : table_.has("L") ? std::vector<std::string>{"ENERGY", "L", "B"}
                                                             : std::vector<std::string>{"ENERGY", "GLON", "GLAT"};
    event_table events{
        {{"energy", band.lo, band.hi, {.label = "Energy", .unit = "MeV"}}, {"ra", 0, 360}, {"dec", -90, 90}},
        false};
    std::array<int, 3> numbers{};
    std::array<double, 3> factors{};
    for (std::size_t c = 0; c < 3; ++c) {
      numbers[c] = table_.column(names[c]);
      factors[c] = unit_factor(file_, concat("column '", names[c], '\''), table_.unit_of(numbers[c]),
                               c == 0 ? "MeV" : "deg");
    }
    const unit_vector centre = direction_of(circle.centre);
    const double radius = chord_of(circle.radius);
    std::array<std::vector<double>, 3> columns;
    for (std::size_t first = 0; first < table_.rows(); first += piece) {
      for (std::size_t c = 0; c < 3; ++c) {
        columns[c].resize(std::min(piece, table_.rows() - first));
        table_.read(numbers[c], first, columns[c]);
        for (double& value : columns[c]) value *= factors[c];
      }
      for (std::size_t i = 0; i < columns.front().size(); ++i) {
        const double energy = columns[0][i];
        if (!std::isfinite(energy + columns[1][i]) || !(std::abs(columns[2][i]) <= 90))
          file_.fail("row ", first + i + 1, " has the energy ", energy, " and the position ", columns[1][i], ", ",
                     columns[2][i]);
        const unit_vector direction = out_of(galactic ? sky::frame::galactic : sky::frame::equatorial,
                                             direction_at(columns[1][i], columns[2][i]));
        if (chord_between(centre, direction) > radius) {
          ++events.dropped;
          continue;
        }
        const auto [ra, dec] = position_of(direction);
        events.add_row(std::array{energy, ra, dec});
      }
    }
    return dataset{std::move(events)};
  }

private:
  /// The Fermi tools record each cut in the keywords DSTYPn, DSUNIn and DSVALn.
  void check_cuts(const sky::region& circle, interval band) const {
    for (int n = 1; !file_.keyword(concat("DSTYP", n)).empty(); ++n) {
      const std::string type = lower_case(file_.keyword(concat("DSTYP", n)));
      const std::string cut = file_.keyword(concat("DSVAL", n));
      if (type == "energy")
        check_energy_cut(cut, unit_factor(file_, "the cut in energy", file_.keyword(concat("DSUNI", n)), "MeV"),
                         band);
      if (type == "pos(ra,dec)") check_circle_cut(cut, circle);
    }
  }

  /// As in "100:300000", where either end may be missing.
  void check_energy_cut(const std::string& cut, double unit, interval band) const {
    const std::vector<std::string_view> ends = split_at(cut, ':');
    const auto end_of = [&](std::string_view text, double missing) {
      return text.empty() ? missing : unit * parse<double>(text).value_or(not_a_number);
    };
    const double lo = end_of(trim(ends.front()), 0);
    const double hi = end_of(trim(ends.back()), infinity);
    if (ends.size() != 2 || std::isnan(lo + hi))
      file_.fail("its cut in energy, ", excerpt(cut), ", is not one range");
    if (band.lo < lo * (1 - 1e-6) || band.hi > hi * (1 + 1e-6))
      file_.fail("its events were cut to [", lo, ", ", hi, "] MeV, which does not cover the band [", band.lo, ", ",
                 band.hi, ']');
  }

  /// As in "CIRCLE(83.63,22.01,10)". The tools round its numbers.
  void check_circle_cut(const std::string& cut, const sky::region& circle) const {
    const std::size_t start = cut.find('(') + 1;
    std::vector<double> numbers;
    for (const std::string_view word : split_at(std::string_view{cut}.substr(start, cut.find(')') - start), ','))
      numbers.push_back(parse<double>(trim(word)).value_or(not_a_number));
    if (numbers.size() != 3 || !std::isfinite(numbers[0] + numbers[1] + numbers[2]))
      file_.fail("its cut on the position, ", excerpt(cut), ", is not a circle");
    if (numbers[2] < 180 &&
        sky::separation({numbers[0], numbers[1]}, circle.centre) + circle.radius > numbers[2] + 2e-3)
      file_.fail("its events were cut to ", cut, ", which does not cover the region");
  }

  fits_file file_;
  fits_table table_;
};

} // namespace fusefit::detail
