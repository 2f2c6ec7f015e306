// The three reference models, for tests and benchmarks. Their parameters come from tests/reference.
#pragma once

#include <fusefit/fusefit.hpp>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace reference {

namespace ff = fusefit;

inline std::filesystem::path file(const std::string& name) {
  return std::filesystem::path{FUSEFIT_SOURCE_DIR} / "tests/reference" / name;
}

inline std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream in{text + separator};
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  return parts;
}

/// The rows of a plain CSV file, without its header.
inline std::vector<std::vector<std::string>> rows_of(const std::string& name) {
  std::ifstream in{file(name)};
  std::vector<std::vector<std::string>> rows;
  std::string line;
  if (!std::getline(in, line)) throw ff::data_error("cannot read " + name);
  while (std::getline(in, line)) rows.push_back(split(std::string{ff::detail::trim(line)}, ','));
  return rows;
}

inline double number(const std::string& text) { return ff::detail::parse<double>(text).value_or(NAN); }

struct expectation {
  double nominal = 0;
  double gradient = 0;
  double fitted = 0; ///< NaN where the fit holds it
  double error = 0;
};

/// Which parameters are free, and where they start.
enum class purpose : std::uint8_t {
  call, ///< all but m0, at their nominal values
  fit,  ///< those with a fitted value; yields, fsig and widths 10 % high
};

inline const std::vector<std::string> names{"mass", "etaprime21", "etaprime29"};

class model {
public:
  /// Yields are scaled from the files' 10,000 events to `events`.
  explicit model(std::string which, purpose use = purpose::call, std::size_t events = 10'000)
      : name(std::move(which)) {
    for (const auto& row : rows_of(name + ".expected.csv"))
      expected[row[0]] = {number(row[1]), number(row[2]), number(row[3]), number(row[4])};
    for (const auto& [key, row] : expected) {
      const bool is_yield = key.starts_with("n_");
      const bool positive = is_yield || key == "fsig" || key.find("sigma") != std::string::npos;
      const bool fixed = key == "m0" || (use == purpose::fit && std::isnan(row.fitted));
      const double nominal = row.nominal * (is_yield ? static_cast<double>(events) / 10'000 : 1);
      const double start = use == purpose::fit && !fixed && positive ? 1.1 * nominal : nominal;
      parameters.emplace(
          key,
          ff::parameter{
              key, start, {.min = positive ? 0 : -HUGE_VAL, .max = key == "fsig" ? 1 : HUGE_VAL, .fixed = fixed}});
    }
  }

  const ff::parameter& operator[](const std::string& key) const { return parameters.at(key); }

  [[nodiscard]] std::vector<ff::observable> observables() const {
    return name == "mass" ? std::vector{m} : std::vector{mes, de, fisher};
  }
  [[nodiscard]] ff::dataset data() const { return ff::read_csv(file(name + ".csv"), observables()); }

  [[nodiscard]] ff::any_model pdf() const {
    const model& p = *this;
    if (name == "mass")
      return ff::mix(p["fsig"], ff::gaussian(m, p["mean"], p["sigma"]), ff::exponential(m, p["slope"]));
    return p["n_sig"] * (peak(mes, "sig_mes") * peak(de, "sig_de") * peak(fisher, "sig_f")) +
           p["n_feed"] * (peak(mes, "feed_mes") * slope(de, "feed_de") * peak(fisher, "feed_f")) +
           p["n_rare"] * (ff::argus(mes, p["m0"], p["rare_c"]) * slope(de, "rare_de") * peak(fisher, "rare_f")) +
           p["n_charm"] *
               (ff::argus(mes, p["m0"], p["charm_c"]) * slope(de, "charm_de") * slope(fisher, "charm_f")) +
           p["n_cont"] * (ff::argus(mes, p["m0"], p["cont_c"]) * slope(de, "cont_de") * peak(fisher, "cont_f"));
  }

  std::string name;
  std::map<std::string, expectation> expected;
  std::map<std::string, ff::parameter> parameters;
  ff::observable m{"m", 5, 7};
  ff::observable mes{"mes", 5.25, 5.29};
  ff::observable de{"de", -0.2, 0.2};
  ff::observable fisher{"fisher", -3, 3};

private:
  [[nodiscard]] ff::pdf peak(const ff::observable& x, const std::string& stem) const {
    const model& p = *this;
    ff::pdf core = ff::gaussian(x, p[stem + "_mean"], p[stem + "_sigma"]);
    if (!parameters.contains(stem + "_core")) return core;
    return ff::mix(p[stem + "_core"], core, ff::gaussian(x, p[stem + "_mean2"], p[stem + "_sigma2"]));
  }

  [[nodiscard]] ff::pdf slope(const ff::observable& x, const std::string& stem) const {
    const model& p = *this;
    return parameters.contains(stem + "_a2") ? ff::polynomial(x, p[stem + "_a1"], p[stem + "_a2"])
                                             : ff::polynomial(x, p[stem + "_a1"]);
  }
};

} // namespace reference
