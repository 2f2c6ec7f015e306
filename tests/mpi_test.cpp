// Runs under mpirun, on any number of ranks.
#include "dalitz.hpp"
#include "support/checks.hpp"
#include "support/counting.hpp"
#include "support/sized_models.hpp"
#include "support/sky_field.hpp"

#include <fusefit/mpi.hpp>

namespace {

const ff::mpi::environment mpi;

bool is_last() { return ff::mpi::rank() + 1 == ff::mpi::size(); }
std::string last_rank() { return "rank " + std::to_string(ff::mpi::size() - 1); }

/// With three ranks or more, the last has no events.
ff::dataset own_share(const ff::dataset& all) {
  const std::size_t holders = ff::mpi::size() - (ff::mpi::size() > 2 ? 1 : 0);
  const auto start = [&](std::size_t rank) { return all.size() * std::min(rank, holders) / holders; };
  std::vector<ff::column> columns;
  for (const ff::observable& x : all.observables())
    columns.emplace_back(x, all[x].first(start(ff::mpi::rank() + 1)).subspan(start(ff::mpi::rank())));
  return ff::dataset{columns};
}

void check_same_on_all_ranks(const std::string& text) {
  for (const std::string& other : ff::detail::communicator{MPI_COMM_WORLD}.gather(text)) CHECK(other == text);
}

} // namespace

TEST_CASE("the reference NLLs and fits hold, with the same bits on every rank") {
  for (const std::string& name : reference::names) {
    const reference::model nominal{name};
    const ff::backend runs_on{ff::mpi::rank() == 1 ? "cpu:1+reference" : "hybrid"};
    const ff::likelihood like = ff::mpi::join({nominal.pdf(), own_share(nominal.data()), runs_on});
    CHECK(like.events() == 10'000);
    CHECK_THAT(like.nll(), close_to(nominal.expected.at("nll").nominal));
    const reference::model fitted{name, reference::purpose::fit};
    const ff::fit_result result = ff::fit(ff::mpi::join({fitted.pdf(), own_share(fitted.data())}));
    check_fit(fitted, result);
    check_same_on_all_ranks(result.to_json());
  }
}

TEST_CASE("each rank condenses its own events, or takes a subsample of them") {
  for (const std::string name : {"mass", "etaprime21"}) {
    constexpr std::size_t size = 700'000;
    const ff::dataset data = ff::generate(reference::model{name}.pdf(), {.events = size, .seed = 3});
    const ff::any_model model = reference::model{name, reference::purpose::fit, size}.pdf();
    const ff::likelihood like = ff::mpi::join({model, own_share(data), ff::backend{"cpu:1"}});
    const ff::fit_result result = ff::fit(like);
    const ff::fit_result expected = ff::fit({model, data, ff::backend{"direct:1"}});
    CHECK(result.valid());
    for (const ff::parameter& p : expected.parameters())
      CHECK_THAT(result[p].value, near(expected[p].value, 1e-4 * expected[p].error));
    check_same_on_all_ranks(result.to_json());
    CHECK(has(like.describe(), "condensed") == (name == "mass" && own_share(data).size() != 0));
  }
}

TEST_CASE("the ranks share the passes over a Monte Carlo sample") {
  const ff::dataset sample = dalitz::decay.phase_space(20'001, 1);
  const ff::pdf model = ff::normalised_on(sample, dalitz::intensity());
  const ff::dataset data = ff::generate(model, {.events = 3000, .seed = 2});
  const ff::likelihood known = ff::constraint(ff::fit_fraction(model, "flat"), 0.05, 0.002);
  const ff::likelihood whole = ff::likelihood{model, data} + known;
  const ff::likelihood like = ff::mpi::join(ff::likelihood{model, own_share(data)} + known);
  check_agreement(like, whole);
  const ff::fit_result result = ff::fit(like);
  CHECK(result.valid());
  CHECK(result.notes() == ff::fit(whole).notes());
  check_same_on_all_ranks(result.to_json());
  if (ff::mpi::size() == 1) return;

  numbers point = like.start();
  if (is_last()) point.back() *= 2;
  CHECK_REFUSED(usage_error, like.nll(point), "other parameter values");
  const ff::pdf other = ff::normalised_on(dalitz::decay.phase_space(100, is_last() ? 1 : 2), dalitz::intensity());
  CHECK_REFUSED(model_error, ff::mpi::join({other, data}), "its model");
}

TEST_CASE("constraints count once, and intervals work") {
  const reference::model mass{"mass"};
  const ff::constraint known{mass["slope"], -1.1, 0.02};
  const ff::likelihood whole = ff::likelihood{mass.pdf(), mass.data()} + known;
  const ff::likelihood spread = ff::mpi::join(ff::likelihood{mass.pdf(), own_share(mass.data())} + known);
  check_agreement(spread, whole);
  CHECK_THAT(ff::profile_interval(spread, ff::fit(spread), mass["fsig"]).upper,
             near(ff::profile_interval(whole, ff::fit(whole), mass["fsig"]).upper, 1e-6));
  CHECK(has(spread.describe(), "MPI rank"));
  CHECK_REFUSED(usage_error, spread + known, "first");
}

TEST_CASE("a large correlated constraint counts once, and must be the same on every rank") {
  constexpr std::size_t n = 40;
  std::vector<ff::expression> known;
  for (std::size_t i = 0; i < n; ++i) known.push_back(sized::amount(i));
  const auto constrained = [&](const ff::dataset& data, double correlation) {
    return ff::likelihood{ff::gaussian(sized::axis(), known.front(), 1), data} +
           ff::constraint{known, numbers(n, 2), sized::chained_covariance(n, correlation)};
  };
  const ff::dataset all = events(sized::axis(), {4, 3, 1, 2.5});
  check_agreement(ff::mpi::join(constrained(own_share(all), 0.6)), constrained(all, 0.6));
  if (ff::mpi::size() > 1)
    CHECK_REFUSED(model_error, ff::mpi::join(constrained(own_share(all), is_last() ? 0.5 : 0.6)), last_rank());
}

TEST_CASE("a source model spreads over the ranks") {
  const reference::sky_field field{6, 10'000};
  const ff::sky::observation all = field.observe();
  const ff::sky::observation own{own_share(all.photons()), field.region, field.instrument};
  check_agreement(ff::mpi::join(ff::sky::make_likelihood(own, field.sources)),
                  ff::sky::make_likelihood(all, field.sources));
}

TEST_CASE("an error on one rank reaches all") {
  const ff::observable x{"x", -1, 1};
  const ff::parameter slope{"slope", 0.5};
  const ff::pdf model = ff::polynomial(x, slope);
  const ff::dataset data = events(x, {is_last() ? -0.9 : 0.5});
  CHECK_REFUSED(data_error, ff::mpi::join([&] {
                  return ff::likelihood{model, is_last() ? ff::read_csv("absent.csv", {x}) : data};
                }),
                last_rank(), "absent.csv");

  const ff::likelihood like = ff::mpi::join({model, data});
  CHECK(like.nll(numbers{2}) == infinity);
  CHECK(has(like.explain(numbers{2}), last_rank() + ": event 0"));

  struct broken final : ff::engine {
    void add(const ff::request& /*work*/, ff::event_range /*range*/, std::span<ff::compensated> /*sums*/) override {
      throw ff::backend_error("it broke");
    }
    [[nodiscard]] std::string describe() const override { return "broken"; }
  };
  const ff::backend failing{"broken", [] { return std::make_unique<broken>(); }};
  CHECK_REFUSED(backend_error, ff::mpi::join({model, data, is_last() ? failing : ff::backend{}}).nll(), last_rank(),
                "it broke");
  if (ff::mpi::size() == 1) return;
  CHECK_REFUSED(model_error, ff::mpi::join({ff::polynomial(x, slope, is_last() ? 0.1 : 0.2), data}), last_rank(),
                "its model");
  CHECK_REFUSED(model_error, ff::mpi::join(ff::likelihood{model, data}.set(slope, is_last() ? 0.1 : 0.2)),
                last_rank(), "its parameters");
  CHECK_REFUSED(usage_error, like.nll(numbers{is_last() ? 0.1 : 0.2}), last_rank(), "other parameter values");
  CHECK_REFUSED(model_error, ff::mpi::toy_study(model, {.toys = 2, .seed = is_last() ? 1U : 2U, .events = 5}),
                last_rank(), "its study");
  CHECK_REFUSED(model_error,
                ff::mpi::toy_study(ff::polynomial(x, slope, is_last() ? 0.1 : 0.2), {.toys = 2, .events = 5}),
                last_rank(), "another model");
}

TEST_CASE("toys over the ranks are those of one process, also after a kill") {
  const reference::model mass{"mass"};
  const scratch_folder folder;
  ff::toy_options options{.toys = 37, .seed = 5, .events = 300};
  const std::string expected = ff::toy_study(mass.pdf(), options).to_csv();
  options.checkpoint = folder / "toys.txt";
  CHECK(ff::mpi::toy_study(mass.pdf(), options).to_csv() == expected);

  const std::size_t size = contents_of(options.checkpoint).size();
  CHECK((size != 0) == (ff::mpi::rank() == 0));
  if (size != 0) std::filesystem::resize_file(options.checkpoint, size * 2 / 3);
  CHECK(ff::mpi::toy_study(mass.pdf(), options).to_csv() == expected);
  CHECK(contents_of(options.checkpoint).size() == size);
  options.seed = 6;
  CHECK_REFUSED(data_error, ff::mpi::toy_study(mass.pdf(), options), "rank 0", "another seed");
}

TEST_CASE("a histogram counts once, whatever the number of ranks") {
  const ff::observable x{"x", 0, 1};
  const ff::parameter n{"n", 10}, slope{"slope", -1};
  const auto model = n * ff::exponential(x, slope);
  const ff::dataset all = events(x, {0.1, 0.2, 0.4, 0.5, 0.9});
  const auto with_bins = [&](const ff::dataset& data, double last) {
    return ff::likelihood{model, data} +
           ff::binned_likelihood(model, {{{x, 3}}, {7, 4, last}}, {ff::bin_method::chi_square});
  };
  const ff::likelihood joined = ff::mpi::join(with_bins(own_share(all), 2));
  CHECK(joined.events() == 18);
  check_agreement(joined, with_bins(all, 2));
  CHECK_THAT(ff::discovery(joined, n, {.no_signal = 3}).significance,
             close_to(ff::discovery(with_bins(all, 2), n, {.no_signal = 3}).significance, 1e-6));
  if (ff::mpi::size() > 1)
    CHECK_REFUSED(model_error, ff::mpi::join(with_bins(all, is_last() ? 3 : 2)), last_rank());
}

TEST_CASE("a limit over the ranks is that of one process, also after a kill") {
  const counting::experiment count{3};
  const scratch_folder folder;
  ff::search_options options{.toys = 301, .seed = 5};
  const std::string expected = ff::cls_limit(count.binned(4), count.signal, options).summary();
  options.ranks = ff::mpi::ranks();
  options.checkpoint = folder / "search.txt";
  CHECK(ff::cls_limit(count.binned(4), count.signal, options).summary() == expected);

  const std::size_t size = contents_of(options.checkpoint).size();
  CHECK((size != 0) == (ff::mpi::rank() == 0));
  if (size != 0) std::filesystem::resize_file(options.checkpoint, size * 2 / 3);
  CHECK(ff::cls_limit(count.binned(4), count.signal, options).summary() == expected);
  CHECK(contents_of(options.checkpoint).size() == size);
  CHECK_REFUSED(data_error, ff::cls_limit(count.binned(5), count.signal, options), "other data");
  if (ff::mpi::size() > 1)
    CHECK_REFUSED(usage_error, ff::cls_limit(count.binned(is_last() ? 5 : 4), count.signal, options), last_rank(),
                  "its likelihood");
}
