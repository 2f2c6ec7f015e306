// The Galactic centre, from its files to a fit and a map.
#include "problems.hpp"

#ifdef WITH_FERMI
#include "galactic_centre.hpp"

namespace bench {
namespace {

/// zlib alone: the bytes of each file, unpacked into a buffer that stays in the cache.
void unpack_files(const std::filesystem::path& folder) {
  std::vector<char> buffer(1U << 18U);
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator{folder}) {
    if (entry.path().extension() != ".gz" && entry.path().extension() != ".txt") continue;
    gzFile file = gzopen(entry.path().c_str(), "rb");
    gzbuffer(file, 1U << 17U);
    while (gzread(file, buffer.data(), static_cast<unsigned>(buffer.size())) > 0) {}
    if (gzclose(file) != Z_OK) throw std::runtime_error(entry.path().string() + " cannot be unpacked");
  }
}

} // namespace

void field() {
  namespace sky = ff::sky;
  const std::filesystem::path folder = std::filesystem::path{FUSEFIT_SHARED_DIR} / "data" / "galactic_centre";
  if (!exists(folder)) {
    std::cout << "\nSkipped: the public data are not in " << folder << ".\n";
    return;
  }
  const auto build = [](const galactic_centre::field& f) {
    return sky::make_likelihood(f.seen, f.sources, ff::backend{"cpu:1"});
  };
  const galactic_centre::field centre = galactic_centre::read(folder);
  const ff::likelihood like = build(centre);
  const ff::fit_result result = ff::fit(like);
  if (!result.valid()) throw std::runtime_error("the fit of the Galactic centre is not valid");
  const auto statistics = [&] {
    return sky::map_test_statistic(centre.seen, centre.sources, result, {.pixel = 0.062, .threads = 1});
  };
  const sky::pixel_map shown = statistics();
  const auto positions = std::ranges::count_if(shown.values(), [](float value) { return !std::isnan(value); });

  const std::vector<std::pair<std::string, task>> steps{
      {"reading and unpacking the files, by zlib alone", [&] { unpack_files(folder); }},
      {"from the files to a fit with errors", [&] { (void)ff::fit(build(galactic_centre::read(folder))); }},
      {"of that, the readers and the model", [&] { (void)galactic_centre::read(folder); }},
      {"of that, building the likelihood", [&] { (void)build(centre); }},
      {"of that, the fit with errors", [&] { (void)ff::fit(like); }},
      {concat("a map of the test statistic at ", positions, " positions"), [&] { (void)statistics(); }},
      {"maps of counts, model and residuals", [&] { (void)sky::map_counts(centre.seen, centre.sources, result); }}};
  std::vector<task> tasks;
  tasks.reserve(steps.size());
  for (const auto& step : steps) tasks.push_back(step.second);
  const std::vector<double> seconds = side_by_side(tasks, 5);
  table(concat(like.events(), " photons and ", like.parameters().size(), " free parameters, on one thread"),
        {"step", "ms", "in unpackings", "in fits"});
  for (std::size_t i = 0; i < steps.size(); ++i)
    row({steps[i].first, cell(1e3 * seconds[i]), cell(seconds[i] / seconds[0]), cell(seconds[i] / seconds[4])});
  std::cout << "\nThe process held at most " << cell(peak_mebibytes()) << " MiB.\n";
}

} // namespace bench
#else
void bench::field() { std::cout << "\nSkipped: it needs CFITSIO, WCSLIB and zlib.\n"; }
#endif
