// The angular and Dalitz fits, beside the same fits in JAX under Minuit.
#include "angular.hpp"
#include "dalitz.hpp"
#include "problems.hpp"

#include <malloc.h>

#include <cstdlib>
#include <sstream>

namespace bench {
namespace {

/// A reference file, repeated up to some size as the rival does.
ff::dataset repeated(const std::string& file, const std::vector<ff::observable>& observables, std::size_t size) {
  const ff::dataset few = ff::read_csv(reference::file(file), observables);
  std::vector<ff::column> columns;
  for (const ff::observable& x : observables) {
    std::vector<double> values(size);
    for (std::size_t i = 0; i < size; ++i) values[i] = few[x][i % few.size()];
    columns.emplace_back(x, std::move(values));
  }
  return ff::dataset{columns};
}

struct analysis {
  std::string name;
  std::function<ff::pdf()> model;
  ff::dataset data;
  std::size_t sample_size = 0;

  /// From writing the model to having errors.
  [[nodiscard]] double fit() const {
    const ff::fit_result result = ff::fit(ff::likelihood{model(), data, ff::backend{"cpu:1"}});
    if (!result.valid()) throw std::runtime_error(result.message());
    return result.nll();
  }

  /// What its likelihood holds after a fit, besides the events and the sample.
  [[nodiscard]] double mebibytes() const {
    const auto in_use = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
    const double before = in_use();
    const ff::likelihood like{model(), data, ff::backend{"cpu:1"}};
    ff::fit(like);
    return (in_use() - before) / (1U << 20U);
  }
};

analysis angular_fit(std::size_t events) {
  return {"angular", angular::model,
          repeated("angular.csv", {angular::cos_l, angular::cos_k, angular::phi}, events)};
}

analysis dalitz_fit(std::size_t events, std::size_t sample_size) {
  const std::vector both{dalitz::decay.s12(), dalitz::decay.s23()};
  const ff::dataset sample = repeated("phase_space.csv", both, sample_size);
  return {"dalitz", [=] { return ff::normalised_on(sample, dalitz::intensity()); },
          repeated("dalitz.csv", both, events), sample_size};
}

/// Its seconds and its NLL, from the lines "NAME fit_s SECONDS nll NLL" in the variable BENCH_JAX; NaN without
/// those.
std::array<double, 2> rival_of(const std::string& name) {
  const char* const output = std::getenv("BENCH_JAX"); // NOLINT(concurrency-mt-unsafe)
  std::istringstream lines{output != nullptr ? output : ""};
  std::array<double, 2> found{};
  for (std::string own, word; lines >> own >> word >> found[0] >> word >> found[1];)
    if (own == name) return found;
  return {NAN, NAN};
}

} // namespace

void analyses() {
  table("A whole fit of 100,000 events on one core, ms",
        {"fit", "JAX and Minuit", "first", "later", "JAX / first", "JAX / later"});
  for (const analysis& a : {angular_fit(100'000), dalitz_fit(100'000, 1'000'000)}) {
    const auto [theirs, nll] = rival_of(a.name);
    const double first = seconds_for([&] { (void)a.fit(); });
    const double later = side_by_side({[&] { (void)a.fit(); }}, 31).front();
    if (!std::isnan(nll)) check_agreement("JAX", nll, a.fit(), 2e-3);
    row({a.name, cell(1e3 * theirs), cell(1e3 * first), cell(1e3 * later), cell(theirs / first),
         cell(theirs / later)});
  }

  table("Growth", {"fit", "events", "sample", "ms", "MiB held"});
  for (const analysis& a :
       {angular_fit(100'000), angular_fit(1'000'000), angular_fit(10'000'000), dalitz_fit(100'000, 1'000'000),
        dalitz_fit(100'000, 10'000'000), dalitz_fit(1'000'000, 10'000'000)})
    row({a.name, concat(a.data.size()), concat(a.sample_size),
         cell(1e3 * side_by_side({[&] { (void)a.fit(); }}, 5).front()), cell(a.mebibytes())});

  table("500 toys of 10,000 events: the range of the pulls over the parameters",
        {"generated from", "fitted with", "failed", "means", "widths", "s"});
  const ff::pdf intensity = dalitz::intensity();
  const ff::pdf exact = ff::within(dalitz::decay.is_allowed(), intensity);
  const ff::pdf sampled = ff::normalised_on(dalitz::decay.phase_space(1'000'000, 1), intensity);
  const auto study = [](const char* generated, const char* fitted, const ff::pdf& model, const ff::pdf& fit_model) {
    std::optional<ff::toy_results> toys;
    const double seconds = seconds_for(
        [&] { toys = ff::toy_study(model, {.toys = 500, .seed = 1, .events = 10'000, .fit_model = fit_model}); });
    std::vector<double> means;
    std::vector<double> widths;
    for (const ff::parameter& p : toys->parameters()) {
      means.push_back(toys->pull(p).mean);
      widths.push_back(toys->pull(p).width);
    }
    const auto range = [](const std::vector<double>& all) {
      return concat(decimals(std::ranges::min(all), 2), " to ", decimals(std::ranges::max(all), 2));
    };
    row({generated, fitted, concat(toys->failed()), range(means), range(widths), cell(seconds)});
  };
  const ff::pdf angles = angular::model();
  study("angular", "the same", angles, angles);
  study("dalitz, a million events", "the same", sampled, sampled);
  study("dalitz, quadrature", "the same", exact, exact);
  study("dalitz, quadrature", "a million events", exact, sampled);
}

} // namespace bench
