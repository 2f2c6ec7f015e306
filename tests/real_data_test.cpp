// Fits to public data, against RooFit's and iminuit's results for them.
#include "../examples/crab.hpp"
#include "../examples/jpsi.hpp"
#include "support/checks.hpp"

#ifdef WITH_FERMI
#include "../examples/galactic_centre.hpp"
#endif

namespace {

std::filesystem::path data_folder() { return std::filesystem::path{FUSEFIT_SHARED_DIR} / "data"; }

bool has_data() {
  if (!exists(data_folder())) WARN("skipped: the public data are not in " << data_folder());
  return exists(data_folder());
}

struct published {
  const char* name;
  double value;
  double error;
};

void check_published(const ff::fit_result& result, const std::vector<published>& table,
                     double share_of_error = 0.05) {
  INFO(result);
  REQUIRE(result.valid());
  CHECK(result.parameters().size() == table.size());
  for (const auto& [name, value, error] : table) {
    CHECK_THAT(result[name].value, near(value, share_of_error * error));
    CHECK_THAT(result[name].error, near(error, 0.02 * error));
  }
}

void check_crab(bool from_fits, const ff::fit_options& options) {
  const std::vector<ff::sky::source> sources = crab::sources();
  const ff::likelihood like = ff::sky::make_likelihood(crab::read(data_folder(), from_fits), sources);
  CHECK(like.events() == 5373);
  CHECK(like.dropped() == (from_fits ? 10'441 - 5373 : 0));
  const ff::fit_result result = ff::fit(like, options);
  CHECK(result.on_device() == options.on_device);
  check_published(result,
                  {{"crab_flux", 8.5387, 0.171},
                   {"crab_index", 2.2171, 0.0252},
                   {"txs_flux", 1.1716, 0.0649},
                   {"txs_index", 2.1371, 0.0654},
                   {"nvss_flux", 0.03789, 0.0132},
                   {"nvss_index", 2.785, 0.567},
                   {"background_flux", 8.0855, 0.168},
                   {"background_index", 2.5654, 0.0327}},
                  0.1);
  const std::array statistics{26357.6, 2643.0, 33.67};
  for (std::size_t s = 0; s < statistics.size(); ++s)
    CHECK_THAT(ff::sky::test_statistic(like, result, sources[s].spectrum),
               near(statistics[s], 0.01 * statistics[s]));
}

} // namespace

TEST_CASE("J/psi as two Gaussians, with profile intervals", "[backend]") {
  if (!has_data()) return;
  std::string file = data_folder() / "dimuon_mass.csv";
  std::array<char*, 2> words{nullptr, file.data()};
  const ff::likelihood like = jpsi_likelihood(2, words.data());
  const ff::fit_result result = ff::fit(like);
  CHECK(result.events() == 12'149);
  CHECK_THAT(result.nll(), near(-115305.4876, 0.001));
  check_published(result, {{"n_sig", 8077.20, 112.7},
                           {"n_bkg", 4071.80, 93.21},
                           {"mean", 3.092748, 0.000453},
                           {"core", 0.55314, 0.06945},
                           {"sigma1", 0.025085, 0.001347},
                           {"sigma2", 0.050852, 0.003528},
                           {"slope", -1.03625, 0.09432}});
  for (const auto& [name, below, above] : {published{"sigma2", 0.003237, 0.003894}, {"core", 0.07126, 0.06764}}) {
    const auto [lower, upper] = ff::profile_interval(
        like, result, *std::ranges::find(like.parameters(), std::string{name}, &ff::parameter::name));
    CHECK_THAT(result[name].value - lower, near(below, 0.02 * below));
    CHECK_THAT(upper - result[name].value, near(above, 0.02 * above));
  }
}

TEST_CASE("J/psi as a Crystal Ball, and the Upsilon family", "[backend]") {
  if (!has_data()) return;
  const auto p = [](const char* name, double value) { return ff::parameter{name, value}; };
  const ff::observable low{"M", 2.8, 3.4};
  const auto jpsi = p("n_sig", 8000) * ff::crystal_ball(low, p("mean", 3.1), p("sigma", 0.03), p("alpha", 1), 3) +
                    p("n_bkg", 4000) * ff::exponential(low, p("slope", -1));
  const ff::fit_result first = ff::fit(jpsi, ff::read_csv(data_folder() / "dimuon_mass.csv", {low}));
  CHECK_THAT(first.nll(), near(-115284.3412, 0.001));
  check_published(first, {{"n_sig", 8108.01, 113.4},
                          {"n_bkg", 4040.99, 93.71},
                          {"mean", 3.093551, 0.0004854},
                          {"sigma", 0.032457, 0.000486},
                          {"alpha", 1.5128, 0.06237},
                          {"slope", -0.68239, 0.1026}});

  const ff::observable high{"M", 8.5, 11.5};
  const ff::parameter mean{"mean", 9.46};
  const ff::parameter sigma{"sigma", 0.1};
  const auto state = [&](double above) { return ff::gaussian(high, mean + above, sigma * (mean + above) / mean); };
  const auto family = p("n1", 1000) * state(0) + p("n2", 400) * state(0.563) + p("n3", 200) * state(0.895) +
                      p("n_bkg", 8000) * ff::chebyshev(high, p("c1", 0), p("c2", 0));
  const ff::fit_result second = ff::fit(family, ff::read_csv(data_folder() / "dimuon_mass.csv", {high}));
  CHECK_THAT(second.nll(), near(-73553.5951, 0.001));
  check_published(second, {{"n1", 1395.1, 73.63},
                           {"n2", 329.44, 53.33},
                           {"n3", 200.60, 46.89},
                           {"n_bkg", 8296.9, 159.4},
                           {"mean", 9.445128, 0.004236},
                           {"sigma", 0.096452, 0.005315},
                           {"c1", -0.09114, 0.02015},
                           {"c2", -0.03991, 0.02864}});
}

TEST_CASE("the Crab field", "[backend]") {
  if (!has_data()) return;
  check_crab(false, {});
#ifdef WITH_CFITSIO
  check_crab(true, {});
#endif
}

TEST_CASE("the Crab field, with the minimiser on the device", "[device]") {
  if (!has_data()) return;
  check_crab(false, {.on_device = true});
#ifdef WITH_CFITSIO
  check_crab(true, {.on_device = true});
#endif
}

#ifdef WITH_FERMI
TEST_CASE("the Galactic centre agrees with its catalogue", "[slow]") {
  if (!has_data()) return;
  const auto [seen, sources] = galactic_centre::read(data_folder() / "galactic_centre");
  CHECK(seen.photons().size() == 9902);
  const ff::fit_result result = ff::fit(ff::sky::make_likelihood(seen, sources));
  INFO(result);
  REQUIRE(result.valid());
  CHECK(result.parameters().size() == 23);
  for (const auto& [name, value, error] : {published{"J1745.6-2900_flux", 1.381, 0.083},
                                           {"J1745.6-2900_index", 2.727, 0.103},
                                           {"J1745.8-3028e_flux", 0.725, 0.084}})
    CHECK_THAT(result[name].value, near(value, error));
  const std::vector points =
      ff::sky::flux_points(seen, sources, result, "J1745.6-2900", {1e4, 2e4, 5e4, 1.5e5, 5e5});
  const std::array<ff::measurement, 4> listed{{{0.987, 0.071}, {0.297, 0.038}, {0.0819, 0.017}, {0.0137, 0.007}}};
  for (std::size_t k = 0; k < listed.size(); ++k)
    CHECK_THAT(points[k].flux / 1e-9, near(listed[k].value, listed[k].error));
}
#endif

#ifdef WITH_CFITSIO
TEST_CASE("FITS tables are read, and their faults named") {
  const scratch_folder folder;
  const std::string file = folder / "events[1].fits";
  std::array<std::string, 8> words{"ENERGY", "PAIR", "BAD", "E", "2D", "D", "EVENTS"};
  std::array names{words[0].data(), words[1].data(), words[2].data()};
  std::array forms{words[3].data(), words[4].data(), words[5].data()};
  numbers energies{1.5, 20, 3};
  numbers bad{1, NAN, 1};
  fitsfile* out = nullptr;
  int status = 0;
  fits_create_diskfile(&out, file.c_str(), &status);
  fits_create_tbl(out, BINARY_TBL, 3, 3, names.data(), forms.data(), nullptr, words[6].data(), &status);
  fits_write_col(out, TDOUBLE, 1, 1, 1, 3, energies.data(), &status);
  fits_write_col(out, TDOUBLE, 3, 1, 1, 3, bad.data(), &status);
  fits_close_file(out, &status);
  REQUIRE(status == 0);

  const ff::observable energy{"energy", 1, 10};
  const ff::dataset data = ff::read_fits(file, {energy});
  CHECK(std::ranges::equal(data[energy], numbers{1.5, 3}));
  CHECK(data.dropped() == 1);
  CHECK_REFUSED(data_error, ff::read_fits(file, {energy}, {.columns = {"bad"}}), "row 2", "'bad'");
  CHECK_REFUSED(data_error, ff::read_fits(file, {energy}, {.columns = {"pair"}}), "'pair'", "one number");
  CHECK_REFUSED(data_error, ff::read_fits(file, {{"ra", 0, 1}}), "column 'ra'");
  CHECK_REFUSED(data_error, ff::read_fits(file, {energy}, {.extension = "GTI"}), "extension 'GTI'");
  CHECK_REFUSED(data_error, ff::read_fits(reference::file("mass.csv"), {energy}), "cannot be opened as FITS");
}

TEST_CASE("a FITS table gives states as numbers or labels") {
  const scratch_folder folder;
  const std::string file = folder / "states.fits";
  std::array<std::string, 8> words{"NAME", "CODE", "6A", "J", "EVENTS", "front", "back", "side"};
  std::array names{words[0].data(), words[1].data()};
  std::array forms{words[2].data(), words[3].data()};
  std::array labels{words[6].data(), words[5].data(), words[7].data()};
  numbers codes{1, 0, 2};
  fitsfile* out = nullptr;
  int status = 0;
  fits_create_diskfile(&out, file.c_str(), &status);
  fits_create_tbl(out, BINARY_TBL, 3, 2, names.data(), forms.data(), nullptr, words[4].data(), &status);
  fits_write_col(out, TSTRING, 1, 1, 1, 3, static_cast<void*>(labels.data()), &status);
  fits_write_col(out, TDOUBLE, 2, 1, 1, 3, codes.data(), &status);
  fits_close_file(out, &status);
  REQUIRE(status == 0);

  for (const char* const column : {"name", "code"}) {
    const ff::category all{column, {"front", "back", "side"}};
    CHECK(std::ranges::equal(ff::read_fits(file, {all})[all], codes));
    CHECK_REFUSED(data_error, ff::read_fits(file, {ff::category{column, {"front", "back"}}}), "row 3",
                  "is not a state");
  }
}

namespace {

/// Writes tables of one row, in which column c of table t holds 10 t + c. A name that ends in .gz is compressed.
void write_fits_tables(const std::string& file, const std::vector<std::string>& extensions,
                       std::vector<std::string> columns) {
  std::string form = "D";
  std::vector<char*> names;
  for (std::string& name : columns) names.push_back(name.data());
  std::vector<char*> forms(names.size(), form.data());
  fitsfile* out = nullptr;
  int status = 0;
  fits_create_file(&out, file.c_str(), &status);
  for (std::size_t t = 0; t < extensions.size(); ++t) {
    const auto width = static_cast<int>(names.size());
    fits_create_tbl(out, BINARY_TBL, 1, width, names.data(), forms.data(), nullptr, extensions[t].c_str(), &status);
    for (int c = 0; c < width; ++c) {
      double value = 10 * static_cast<double>(t) + c;
      fits_write_col(out, TDOUBLE, c + 1, 1, 1, 1, &value, &status);
    }
  }
  fits_close_file(out, &status);
  REQUIRE(status == 0);
}

} // namespace

TEST_CASE("the name of a FITS column or extension is only a name") {
  const scratch_folder folder;
  const std::string file = folder / "names.fits";
  write_fits_tables(file, {"EVENTS", "EV*", "GTI7", "GTI#", "1"}, {"E1", "E*", "E?", "E#", "1", "pt", "PT"});
  const ff::observable x{"x", 0, 100};
  const auto value = [&](const char* column, const char* extension = "events") {
    const ff::dataset data = ff::read_fits(file, {x}, {.columns = {column}, .extension = extension});
    return data[x][0];
  };
  CHECK(numbers{value("e1"), value("E*"), value("E?"), value("E#"), value("1"), value("pt"), value("PT")} ==
        numbers{0, 1, 2, 3, 4, 5, 6});
  CHECK(numbers{value("E1", "EV*"), value("E1", "GTI#"), value("E1", "1")} == numbers{10, 30, 40});
  for (const char* column : {"*1", "?1", "2"}) CHECK_REFUSED(data_error, value(column), "no column", column);
  for (const char* extension : {"G*", "GTI?", "2"})
    CHECK_REFUSED(data_error, value("E1", extension), "no extension", extension);
  CHECK_REFUSED(data_error, value("Pt"), "more than one column 'Pt'");
}

TEST_CASE("the name of a FITS file is only a name") {
  const scratch_folder folder;
  write_fits_tables(folder / "lead.fits", {"EVENTS"}, {"x"});
  write_fits_tables(folder / "plain.fits", {"EVENTS"}, {"other", "x"});
  write_fits_tables(folder / "packed.fits.gz", {"EVENTS"}, {"other", "x"});
  const ff::observable x{"x", 0, 100};
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder / "");
  for (const char* source : {"plain.fits", "packed.fits.gz"})
    for (const char* name : {"~t.fits", " lead.fits", "lead.fits ", "lead.fits[1]", "lead.fits+1", "-", "stdin",
                             "!lead.fits", "mem:", "a(b).fits", "run.Zenith.fits.gz", "a.bz2.fits"}) {
      INFO(source << " as '" << name << '\'');
      std::filesystem::copy_file(source, name);
      double value = 0;
      CHECK_NOTHROW(value = ff::read_fits(name, {x})[x][0]);
      CHECK(value == 1);
      std::filesystem::remove(name);
    }
  std::filesystem::current_path(before);
}
#endif
