// What FITS headers say of units and frames. WCSLIB reads the units.
#pragma once

#include <fusefit/io/detail/fits_table.hpp>

#include <wcslib/wcsunits.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <string>
#include <vector>

namespace fusefit::detail {

/// What turns numbers in the `given` unit into the `wanted` one. Photons have no dimension, and no unit at all
/// means the wanted one.
inline double unit_factor(const fits_file& file, const std::string& what, const std::string& given,
                          const std::string& wanted) {
  if (given.empty() || wanted.empty()) return 1;
  std::array<char, std::size_t{4} * FLEN_VALUE> standard{}; // room for the translation to grow
  (given.starts_with("photons") ? "photon" + given.substr(7) : given).copy(standard.data(), FLEN_VALUE);
  wcsutrn(0, standard.data());
  // WCSLIB keeps steradians apart from square degrees.
  const std::string by_angle = wanted.ends_with("sr-1") ? wanted.substr(0, wanted.size() - 4) + "rad-2" : wanted;
  for (const std::string& target : {wanted, "photon " + wanted, by_angle, "photon " + by_angle}) {
    double scale = 0;
    double offset = 0;
    double power = 0;
    if (wcsunits(standard.data(), target.c_str(), &scale, &offset, &power) == 0 && offset == 0 && power == 1)
      return scale;
  }
  file.fail(what, " has the unit ", excerpt(given), ", which is unknown or cannot be converted to ", wanted);
}

/// A whole column, with `count` numbers in each row, in the wanted unit. Without one, as it stands.
inline std::vector<double> read_column(fits_table& table, const std::string& name, const std::string& unit = {},
                                       std::size_t count = 1) {
  constexpr std::size_t most_numbers = 10'000'000;
  const int column = table.array_column(name, count);
  const double factor = unit_factor(table.file(), concat("column '", name, '\''), table.unit_of(column), unit);
  if (table.rows() > most_numbers / std::max<std::size_t>(count, 1))
    table.file().fail("column '", name, "' has more than the limit of ", most_numbers, " numbers");
  std::vector<double> values(table.rows() * count);
  table.read(column, 0, values);
  for (double& value : values) value *= factor;
  return values;
}

/// What `make` returns. A data_error on the way gains the name of the file that is at fault.
template <std::invocable Make>
auto blaming(const std::string& file, Make make) {
  try {
    return make();
  } catch (const data_error& fault) {
    throw data_error(concat(file, ": ", fault.what()));
  }
}

/// Throws unless the equatorial coordinates of the current extension are those of J2000.
inline void demand_j2000(const fits_file& file) {
  const std::string system = file.keyword(file.keyword("RADESYS").empty() ? "RADECSYS" : "RADESYS");
  const std::string equinox = file.keyword(file.keyword("EQUINOX").empty() ? "EPOCH" : "EQUINOX");
  const std::string kind = lower_case(system);
  const bool is_2000 = equinox.empty() || parse<double>(equinox.substr(equinox.front() == 'J' ? 1 : 0)) == 2000.0;
  if (kind != "icrs" && !((kind.empty() || kind == "fk5") && is_2000))
    file.fail("its coordinates are in the system ", excerpt(system), " of equinox ", excerpt(equinox),
              ", but must be ICRS, FK5 of 2000, or Galactic");
}

} // namespace fusefit::detail
