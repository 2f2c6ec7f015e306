// The readers of the Fermi tools' files, on files that are written here.
#ifdef WITH_FERMI
#include "support/crowded_field.hpp"

#include <fusefit/fermi.hpp>

namespace sky = ff::sky;

namespace {

struct fits_column {
  std::string name;
  numbers values{};
  std::string unit{};
  std::vector<std::string> texts{};
};

/// Writes a FITS file. Cards are given as in "BUNIT = 'm2 s'".
class fits_sample {
public:
  explicit fits_sample(const std::filesystem::path& path) {
    std::filesystem::remove(path);
    fitsfile* opened = nullptr;
    fits_create_file(&opened, path.c_str(), &status_);
    file_.reset(opened);
  }

  fits_sample& table(const char* name, long rows, std::vector<fits_column> columns,
                     const std::vector<std::string>& cards = {}) {
    fits_create_tbl(file_.get(), BINARY_TBL, rows, 0, nullptr, nullptr, nullptr, name, &status_);
    for (int place = 1; fits_column & column : columns) {
      std::string form = column.texts.empty() ? std::to_string(std::ssize(column.values) / rows) + 'D' : "30A";
      fits_insert_col(file_.get(), place, column.name.data(), form.data(), &status_);
      fits_write_key_str(file_.get(), ("TUNIT" + std::to_string(place)).c_str(), column.unit.c_str(), nullptr,
                         &status_);
      if (column.texts.empty())
        fits_write_col_dbl(file_.get(), place, 1, 1, std::ssize(column.values), column.values.data(), &status_);
      for (long row = 1; std::string & text : column.texts)
        fits_write_col_str(file_.get(), place, row++, 1, 1, std::array{text.data()}.data(), &status_);
      ++place;
    }
    return with(cards);
  }

  fits_sample& image(std::vector<long> axes, numbers values, const std::vector<std::string>& cards) {
    fits_create_img(file_.get(), DOUBLE_IMG, static_cast<int>(axes.size()), axes.data(), &status_);
    fits_write_img_dbl(file_.get(), 0, 1, std::ssize(values), values.data(), &status_);
    return with(cards);
  }

private:
  fits_sample& with(std::vector<std::string> cards) {
    for (std::string& text : cards) {
      std::array<char, FLEN_CARD> card{};
      int kind = 0;
      fits_parse_template(text.data(), card.data(), &kind, &status_);
      fits_write_record(file_.get(), card.data(), &status_);
    }
    REQUIRE(status_ == 0);
    return *this;
  }

  int status_ = 0;
  std::unique_ptr<fitsfile, ff::detail::fits_closer> file_;
};

/// The whole sky in Galactic pixels of 10 degrees, from longitude 0 upwards. A value is l + 1000 (b + 90), and
/// twice that in the second plane.
void write_whole_sky(const std::filesystem::path& file, const std::string& unit,
                     const char* extension = "ENERGIES") {
  numbers values;
  for (int plane = 1; plane <= 2; ++plane)
    for (int b = 5; b < 180; b += 10)
      for (int l = 5; l < 360; l += 10) values.push_back(plane * (l + 1000 * b));
  fits_sample{file}
      .image({36, 18, 2}, values,
             {"CTYPE1 = 'GLON-CAR'", "CTYPE2 = 'GLAT-CAR'", "CRVAL1 = 0.", "CRVAL2 = 0.", "CRPIX1 = 0.5",
              "CRPIX2 = 9.5", "CDELT1 = 10.", "CDELT2 = 10.", "BUNIT = '" + unit + '\''})
      .table(extension, 2, {{"Energy", {1, 100}, "GeV"}});
}

/// A catalogue of one source, at a pivot of 2 GeV.
sky::catalogue_source catalogued(const std::string& type, std::vector<fits_column> columns,
                                 const std::vector<fits_column>& shape = {}) {
  const scratch_folder folder;
  ff::detail::append(columns,
                     std::vector<fits_column>{{"Source_Name", {}, "", {"4FGL J0000.0+4000"}},
                                              {"RAJ2000", {359.6}, "deg"},
                                              {"DEJ2000", {40}, "deg"},
                                              {"Signif_Avg", {12}},
                                              {"Pivot_Energy", {2}, "GeV"},
                                              {"SpectrumType", {}, "", {type}},
                                              {"Extended_Source_Name", {}, "", {shape.empty() ? " " : "Nebula"}}});
  fits_sample{folder / "catalogue.fit"}
      .table("LAT_Point_Source_Catalog", 1, columns)
      .table("ExtendedSources", 1, shape);
  sky::write_fits(folder / "nebula.fits",
                  {{"nebula", {crowded::circle.centre, 0.1, 4, 3}, [](sky::position) { return 1.0; }}});
  return sky::read_catalogue(folder / "catalogue.fit", folder / "").at(0);
}

/// dN/dE of its model at 8 GeV.
double density_of(const sky::catalogue_source& entry) {
  const sky::observation seen =
      sky::simulate({}, {"energy", 1e3, 1e4}, crowded::circle, {sky::psf::king({}), sky::exposure{1}});
  return value_of(sky::field_model({entry}, seen).at(0).spectrum(8e3));
}

} // namespace

TEST_CASE("event lists are read in their units and frames, within their cuts") {
  const scratch_folder folder;
  const sky::region centre{{266.40499, -28.93617}, 2};
  const std::filesystem::path file = folder / "events.fits.gz";
  const auto write = [&](const std::string& unit, const std::vector<std::string>& cards) {
    fits_sample{file}.table(
        "EVENTS", 3, {{"ENERGY", {2, 3, 50}, unit}, {"L", {0, 5, 359}, "deg"}, {"B", {0, 0, 0}, "deg"}}, cards);
  };
  write("GeV", {"DSTYP1 = 'ENERGY'", "DSUNI1 = 'MeV'", "DSVAL1 = '1000:100000'", "DSTYP2 = 'POS(RA,DEC)'",
                "DSVAL2 = 'CIRCLE(266.405,-28.936,6)'"});
  const ff::dataset photons = sky::read_events(file, centre, {1e3, 1e4});
  REQUIRE(photons.size() == 1);
  CHECK(photons.dropped() == 2);
  CHECK_THAT(photons[photons.observables()[0]][0], close_to(2000));
  CHECK_THAT(photons[photons.observables()[1]][0], near(266.40499, 2e-5));
  CHECK_REFUSED(data_error, sky::read_events(file, centre, {100, 1e4}), "events.fits.gz",
                "does not cover the band");
  CHECK_REFUSED(data_error, sky::read_events(file, {centre.centre, 7}, {1e3, 1e4}), "does not cover the region");
  CHECK_REFUSED(data_error, sky::read_psf(file), "no extension 'THETA'");
  CHECK_REFUSED(data_error, sky::read_map(file), "has no image");
  write("GeV", {"DSTYP1 = 'ENERGY'", "DSVAL1 = '1:2,5:9'"});
  CHECK_REFUSED(data_error, sky::read_events(file, centre, {1e3, 1e4}), "is not one range");
  write("furlong", {});
  CHECK_REFUSED(data_error, sky::read_events(file, centre, {1e3, 1e4}), "column 'ENERGY'", "furlong");
  fits_sample{file}.table("EVENTS", 1, {{"ENERGY", {2}}, {"RA", {1}}, {"DEC", {1}}}, {"RADECSYS = 'FK4'"});
  CHECK_REFUSED(data_error, sky::read_events(file, centre, {1, 10}), "FK4");
}

TEST_CASE("cubes are read in their units, all around the sky") {
  const scratch_folder folder;
  const std::filesystem::path file = folder / "cube.fits";
  write_whole_sky(file, "m2 s");
  const sky::exposure exposed = sky::read_exposure(file);
  for (const double l : {20.0, 179.0, 183.0, 350.0})
    CHECK_THAT(exposed.at(sky::to_equatorial({l, -30}))(1e4), close_to(1.5e4 * (l + 6e4), 1e-6));
  CHECK_THAT(exposed.at(sky::to_equatorial({1, -30}))(1e3), close_to(1e4 * (0.6 * 5 + 0.4 * 355 + 6e4), 1e-6));
  sky::write_fits(file, {sky::read_map(file)});
  CHECK_REFUSED(data_error, sky::read_diffuse(file), "cube.fits", "m2 s");
  write_whole_sky(file, "photons/cm2/s/MeV/deg2");
  CHECK_THAT(sky::read_diffuse(file)(1e3, sky::to_equatorial({40, 10})),
             close_to(100'040 * std::pow(180 / pi, 2), 1e-6));
  write_whole_sky(file, "cm-2 s-1 GeV-1 sr-1");
  CHECK_THAT(sky::read_diffuse(file)(1e4, sky::to_equatorial({40, 10})), close_to(std::sqrt(2) * 100.04, 1e-6));
  write_whole_sky(file, "", "OTHER");
  CHECK_REFUSED(data_error, sky::read_diffuse(file), "no extension 'ENERGIES'");
  std::filesystem::resize_file(file, 5760);
  CHECK_REFUSED(data_error, sky::read_diffuse(file), "cannot be read to its end");
}

TEST_CASE("the pixels of an Aitoff map that are off the sky have no say") {
  const scratch_folder folder;
  numbers values;
  for (int y = 0; y < 36; ++y)
    for (int x = 0; x < 70; ++x)
      values.push_back(5 * std::hypot((x - 34.5) / 2, y - 17.5) < std::sqrt(2) * 180 / pi ? 3 : 0);
  fits_sample{folder / "sky.fits"}.image({70, 36}, values,
                                         {"CTYPE1 = 'GLON-AIT'", "CTYPE2 = 'GLAT-AIT'", "CRPIX1 = 35.5",
                                          "CRPIX2 = 18.5", "CDELT1 = -5.", "CDELT2 = 5."});
  for (const sky::galactic_position where : {sky::galactic_position{180, 0}, {179.9, 40}, {0, 90}})
    CHECK_THAT(sky::read_map(folder / "sky.fits")(sky::to_equatorial(where)), close_to(3, 1e-6));
}

TEST_CASE("a PSF is read as gtpsf writes it") {
  const scratch_folder folder;
  fits_sample{folder / "psf.fits"}
      .table("PSF", 2, {{"Energy", {1, 100}, "MeV"}, {"Psf", {9, 5, 1, 20, 2, 0}}})
      .table("THETA", 3, {{"Theta", {0, 30, 120}, "arcmin"}});
  const sky::psf spread = sky::read_psf(folder / "psf.fits");
  CHECK_THAT(spread.reach(), close_to(2));
  CHECK_THAT(spread(10, 0.25), close_to(9));
}

TEST_CASE("a spectrum's text file is read, and its faults are named") {
  const scratch_folder folder;
  const auto read = [&](const std::string& text) {
    std::ofstream{folder / "iso.txt", std::ios::binary} << text;
    return sky::read_spectrum(folder / "iso.txt");
  };
  const sky::spectrum_table table = read("# energy, intensity\r\n  10\t2e-3 1e-5\r\n\r\n100 4E-6 0 # last");
  CHECK(table.energies == numbers{10, 100});
  CHECK(table.values == numbers{2e-3, 4e-6});
  CHECK_REFUSED(data_error, read("10 2\n100 1,5\n"), "iso.txt", "line 2", "1,5");
  CHECK_REFUSED(data_error, read("10 2\n5 1\n"), "line 2", "must rise");
  CHECK_REFUSED(data_error, read("10 2\n"), "at least two");
  CHECK_REFUSED(data_error, sky::read_spectrum(folder / "none.txt"), "none.txt", "cannot be opened");
}

TEST_CASE("each catalogue's spectra follow its own formulas") {
  const fits_column density{"Flux_Density", {3000}, "photon/cm**2/GeV/s"};
  CHECK_THAT(density_of(catalogued("PowerLaw", {density, {"PowerLaw_Index", {2}}, {"Spectral_Index", {9}}})),
             close_to(3.0 / 16, 1e-9));
  CHECK_THAT(density_of(catalogued("LogParabola", {density, {"Spectral_Index", {2}}, {"beta", {0.1}}})),
             close_to(3 * std::pow(4, -2 - 0.1 * std::log(4)), 1e-9));
  CHECK_THAT(density_of(catalogued("PLExpCutoff", {density, {"Spectral_Index", {1}}, {"Cutoff", {3000}, "MeV"}})),
             close_to(0.75 * std::exp(-2), 1e-9));
  const auto fourth = [](const char* type, const fits_column& index, const fits_column& factor) {
    return density_of(catalogued(
        type, {{"PL_Flux_Density", {9}}, {"PLEC_Flux_Density", {3}}, {"PLEC_Exp_Index", {0.5}}, index, factor}));
  };
  CHECK_THAT(fourth("PLSuperExpCutoff2", {"PLEC_Index", {1}}, {"PLEC_Expfactor", {0.01}}),
             close_to(0.75 * std::exp(0.01 * (std::sqrt(2e3) - std::sqrt(8e3))), 1e-9));
  CHECK_THAT(fourth("PLSuperExpCutoff4", {"PLEC_IndexS", {2}}, {"PLEC_ExpfactorS", {0.4}}),
             close_to(3 * std::pow(4, -2 + 0.8) * std::exp(1.6 * (1 - 2)), 1e-9));
  CHECK_REFUSED(data_error, catalogued("Gaussian", {density}), "J0000.0+4000", "Gaussian");
  CHECK_REFUSED(data_error, catalogued("PowerLaw", {density}), "PowerLaw_Index");
}

TEST_CASE("a catalogue's extended sources are discs, Gaussians or templates") {
  const auto shaped = [](const std::string& form, const std::string& function) {
    return catalogued("PowerLaw", {{"Flux_Density", {1}}, {"PowerLaw_Index", {2}}},
                      {{"Source_Name", {}, "", {"Nebula"}},
                       {"Model_SemiMajor", {0.6}, "deg"},
                       {"Model_Form", {}, "", {form}},
                       {"Spatial_Function", {}, "", {function}},
                       {"Spatial_Filename", {}, "", {"$(DIR)/nebula.fits"}}});
  };
  const sky::catalogue_source disc = shaped("Disk", "RadialDisk");
  CHECK(disc.name == "J0000.0+4000");
  CHECK((disc.shape == sky::spatial_type::disc && disc.size == 0.6 && disc.significance == 12));
  const sky::catalogue_source gaussian = shaped("2D Gaussian", "RadialGauss");
  CHECK(gaussian.shape == sky::spatial_type::gaussian);
  CHECK_THAT(std::exp(-0.5 * std::pow(0.6 / gaussian.size, 2)), close_to(0.32));
  const sky::catalogue_source ellipse = shaped("Disk", "SpatialMap");
  CHECK((ellipse.shape == sky::spatial_type::image && ellipse.image && ellipse.image->width() == 4));
}

TEST_CASE("maps are written with their coordinates, and a refusal leaves the old file") {
  const scratch_folder folder;
  const std::filesystem::path file = folder / "maps[1].fits";
  const sky::pixel_map image{"it's north", {{10, 89.5}, 0.5, 7, 4}, [](sky::position where) { return where.dec; }};
  const sky::pixel_map cube = crowded::cube_of("ridge", 0.5, crowded::ridge_at);
  sky::write_fits(file, {image, cube});
  CHECK_REFUSED(usage_error, sky::write_fits(file, {{"é", {}, [](sky::position) { return 1.0; }}}), "ASCII");
  for (const sky::pixel_map& written : {image, cube}) {
    const sky::pixel_map back = sky::read_map(file, written.name());
    CHECK(std::ranges::equal(back.values(), written.values()));
    CHECK(back.energies() == written.energies());
    CHECK_THAT(sky::separation(back.position_of(1, 3), written.position_of(1, 3)), near(0, 1e-9));
  }
}
#endif
