// The Fermi-LAT catalogues. Each has its own columns for the same few spectra.
#pragma once

#include <fusefit/fermi/detail/map_file.hpp>
#include <fusefit/sky/catalogue.hpp>

#include <cmath>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace fusefit::detail {

/// Reads the cells of a table by the names of their columns. A column need be there only if it is asked for.
class table_cells {
public:
  table_cells(fits_file& file, const std::string& extension) : table_(file, extension) {}

  [[nodiscard]] std::size_t rows() const { return table_.rows(); }

  [[nodiscard]] bool has(const std::string& name) {
    if (!present_.contains(name)) present_[name] = table_.has(name);
    return present_[name];
  }

  double number(const std::string& name, std::size_t row, const std::string& unit = {}) {
    if (!numbers_.contains(name)) numbers_[name] = read_column(table_, name, unit);
    return numbers_[name][row];
  }

  std::string text(const std::string& name, std::size_t row) {
    if (!columns_.contains(name)) columns_[name] = table_.column(name, true);
    const std::optional<std::string> found = table_.text(columns_[name], row);
    if (!found) table_.file().fail("column '", name, "' does not hold text");
    return *found;
  }

private:
  fits_table table_;
  std::map<std::string, bool> present_;
  std::map<std::string, int> columns_;
  std::map<std::string, std::vector<double>> numbers_;
};

class catalogue_file {
public:
  explicit catalogue_file(const std::filesystem::path& path) : file_(path) {}

  std::vector<sky::catalogue_source> sources(const std::filesystem::path& templates) {
    if (!templates.empty() && !is_directory(templates)) throw data_error(templates.string() + ": no such folder");
    table_cells cells{file_, "LAT_Point_Source_Catalog"};
    demand_j2000(file_);
    std::vector<sky::catalogue_source> found;
    std::map<std::size_t, std::string> extended; // by their rows
    for (std::size_t row = 0; row < cells.rows(); ++row) {
      const std::string name = cells.text("Source_Name", row);
      sky::catalogue_source& entry = found.emplace_back();
      entry.name = name.substr(name.find(' ') + 1);
      entry.position = {cells.number("RAJ2000", row, "deg"), cells.number("DEJ2000", row, "deg")};
      blaming(concat(file_.name(), ", source '", entry.name, '\''), [&] { return direction_of(entry.position); });
      entry.significance = cells.number("Signif_Avg", row);
      read_spectrum_of(entry, cells, row);
      if (const std::string other = cells.text("Extended_Source_Name", row); !other.empty()) extended[row] = other;
    }
    if (!extended.empty()) {
      table_cells shapes{file_, "ExtendedSources"};
      for (const auto& [row, name] : extended) read_shape_of(found[row], shapes, name, templates);
    }
    return found;
  }

private:
  /// 4FGL has columns for each type, under a prefix. The older catalogues share theirs among the types.
  void read_spectrum_of(sky::catalogue_source& entry, table_cells& cells, std::size_t row) const {
    const auto number = [&](const std::string& name) { return cells.number(name, row); };
    const bool prefixed = cells.has("PL_Flux_Density");
    const auto density = [&](const std::string& prefix) {
      return cells.number((prefixed ? prefix : "") + "Flux_Density", row, "cm-2 s-1 MeV-1");
    };
    entry.pivot = cells.number("Pivot_Energy", row, "MeV");
    const std::string type = cells.text("SpectrumType", row);
    if (type == "PowerLaw") {
      entry.flux_density = density("PL_");
      entry.index = number(prefixed ? "PL_Index" : "PowerLaw_Index"); // 3FHL's Spectral_Index is the parabola's
    } else if (type == "LogParabola") {
      entry.spectrum = sky::spectral_type::log_parabola;
      entry.flux_density = density("LP_");
      entry.index = number(prefixed ? "LP_Index" : "Spectral_Index");
      entry.curvature = number(prefixed ? "LP_beta" : "beta");
    } else if (type == "PLExpCutoff" || type.starts_with("PLSuperExpCutoff")) {
      entry.spectrum = sky::spectral_type::cutoff;
      entry.flux_density = density("PLEC_");
      entry.sharpness = prefixed ? number("PLEC_Exp_Index") : (type == "PLExpCutoff" ? 1 : number("Exp_Index"));
      read_cutoff_of(entry, cells, row);
    } else {
      file_.fail("source '", entry.name, "' has the unknown type of spectrum ", excerpt(type));
    }
  }

  /// 4FGL gives the index and curvature at the pivot from its third release on. Before, it and 3FGL give the index
  /// far below the cut-off, and the exponent -rate (E / pivot)^b.
  static void read_cutoff_of(sky::catalogue_source& entry, table_cells& cells, std::size_t row) {
    if (cells.has("PLEC_IndexS")) {
      entry.index = cells.number("PLEC_IndexS", row);
      entry.curvature = cells.number("PLEC_ExpfactorS", row);
      return;
    }
    const double b = entry.sharpness;
    const bool prefixed = cells.has("PLEC_Expfactor");
    const double rate = prefixed ? cells.number("PLEC_Expfactor", row) * std::pow(entry.pivot, b)
                                 : std::pow(entry.pivot / cells.number("Cutoff", row, "MeV"), b);
    entry.index = cells.number(prefixed ? "PLEC_Index" : "Spectral_Index", row) + rate * b;
    entry.curvature = rate * b * b;
  }

  void read_shape_of(sky::catalogue_source& entry, table_cells& shapes, const std::string& name,
                     const std::filesystem::path& templates) const {
    std::size_t row = 0;
    while (row < shapes.rows() && shapes.text("Source_Name", row) != name) ++row;
    if (row == shapes.rows())
      file_.fail("source '", entry.name, "' is ", excerpt(name), ", which extension 'ExtendedSources' lacks");
    entry.size = shapes.number("Model_SemiMajor", row, "deg");
    const std::string form = shapes.text("Model_Form", row);
    const bool is_formula = shapes.has("Spatial_Function")
                                ? shapes.text("Spatial_Function", row).starts_with("Radial")
                                : entry.size == shapes.number("Model_SemiMinor", row, "deg");
    if (is_formula && form == "Disk") {
      entry.shape = sky::spatial_type::disc;
    } else if (is_formula && form == "2D Gaussian") {
      entry.shape = sky::spatial_type::gaussian;
      entry.size /= std::sqrt(-2 * std::log(1 - 0.68)); // the table has the radius that holds 68 %
    } else {
      entry.shape = sky::spatial_type::image;
      entry.template_file = shapes.text("Spatial_Filename", row);
      const std::filesystem::path file = templates / std::filesystem::path{entry.template_file}.filename();
      for (const std::filesystem::path& spelt : {file, std::filesystem::path{file.string() + ".gz"}})
        if (!templates.empty() && !entry.image && is_regular_file(spelt)) entry.image = read_map(spelt, {}, {});
    }
  }

  fits_file file_;
};

} // namespace fusefit::detail
