// Categories: their sums, their data, simultaneous models, and their plots.
#include "support/checks.hpp"

#include <numeric>
#include <sstream>

namespace {

ff::category flavour_tag() { return {"tag", {{"B", 1}, {"untagged", 0}, {"Bbar", -1}}}; }

double count_of(const ff::dataset& data, const ff::condition& test) {
  return static_cast<double>(data.within(test).size());
}

} // namespace

TEST_CASE("a category checks its states") {
  const ff::category tag = flavour_tag();
  CHECK(tag.labels() == std::vector<std::string>{"Bbar", "untagged", "B"});
  CHECK(tag.only({"B", "Bbar"}).labels() == std::vector<std::string>{"Bbar", "B"});
  CHECK(tag.within({{0.5, 9}}) == tag.only({"B"}));
  CHECK_REFUSED(usage_error, tag.is("b"), "'b' is not a state of category 'tag'", "'Bbar' = -1");
  CHECK_REFUSED(model_error, ff::category("c", {}), "from 1 to");
  CHECK_REFUSED(model_error, ff::category("c", {"a", "a"}), "the label 'a'");
  CHECK_REFUSED(model_error, ff::category("c", {{"a", 1}, "b"}), "the number 1");
  CHECK_REFUSED(model_error, ff::category("c", {"1", "2"}), "'1' is the number of another state");
  CHECK_REFUSED(model_error, tag.only({}), "at least one state");
}

TEST_CASE("a dataset takes states as numbers or labels, and names the row of an unknown one") {
  const ff::category tag = flavour_tag();
  const ff::dataset labelled{{tag, std::vector<std::string>{"B", "Bbar", "untagged"}}};
  CHECK(std::ranges::equal(labelled[tag], numbers{1, -1, 0}));
  const ff::dataset tagged{{tag.only({"B", "Bbar"}), std::vector{1, -1, 0}}};
  CHECK(tagged.size() == 2);
  CHECK(tagged.dropped() == 1);
  CHECK_REFUSED(data_error, events(tag, {1, 0.5}), "row 1", "0.5 is not a state");
  CHECK_REFUSED(data_error, events(tag, {1, 0, 7}), "row 2", "7 is not a state");
  CHECK_REFUSED(data_error, ff::column(tag, std::vector{"B", "C"}), "row 1", "'C' is not a state");

  const ff::observable x{"x", 0, 1}, plain_tag{"tag", -1, 1};
  CHECK_REFUSED(data_error,
                ff::likelihood(ff::exponential(x, tag), ff::dataset{{x, numbers{0.5}}, {plain_tag, numbers{0.3}}}),
                "'tag'", "{Bbar, untagged, B}");
}

TEST_CASE("a CSV file gives states as numbers or labels") {
  const ff::category tag = flavour_tag();
  const ff::observable x{"x", 0, 9};
  const auto read = [&](const std::string& text) {
    std::istringstream in{text};
    return ff::read_csv(in, {x, tag});
  };
  CHECK(std::ranges::equal(read("A title\ntag,x\nB,1.5\n\"Bbar\",2\n-1.0,3\n+1,4\n untagged ,5\nTRUE,6\n")[tag],
                           numbers{1, -1, -1, 1, 0, 1}));
  CHECK_REFUSED(data_error, read("x,tag\n1,B\n2,D\n"), "line 3", "'D' is not a state");
  CHECK_REFUSED(data_error, read("x,tag\n1,D\n2,B\n"), "line 2", "'D' is not a state");
  CHECK_REFUSED(data_error, read("x,tag\n1,B\n20,2\n"), "line 3", "'2' is not a state");

  const ff::category size{"size", {"none", "3\" <pipe>"}};
  std::istringstream quoted{"size\n\"3\"\" <pipe>\"\nnone\n"};
  const ff::dataset sizes = ff::read_csv(quoted, {size});
  CHECK(std::ranges::equal(sizes[size], numbers{1, 0}));
  const ff::pdf shares = ff::state_fractions(size, {ff::parameter{"f", 0.4}});
  CHECK(has(ff::plot(shares, sizes, ff::fit(shares, sizes), size).svg(), "&#60;pipe"));
}

TEST_CASE("normalisation sums over a category, or is done for each of its states", "[backend]") {
  const ff::category tag = flavour_tag();
  const ff::observable x{"x", 0, 1};
  const ff::parameter a{"a", 0.7};
  const ff::dataset data{{x, numbers{0.1, 0.5, 0.9}}, {tag, numbers{-1, 0, 1}}};
  const auto formula = [](auto u, auto s, auto slope) { return exp(slope * (s + 2) * u); };
  const numbers integrals{std::expm1(0.7) / 0.7, std::expm1(1.4) / 1.4, std::expm1(2.1) / 2.1};
  const double logarithms = 0.07 + 0.7 + 1.89;

  const ff::likelihood joint{ff::shape({x, tag}, formula, a), data};
  CHECK_THAT(joint.nll(), close_to(3 * std::log(integrals[0] + integrals[1] + integrals[2]) - logarithms));
  check_derivatives(joint, joint.start());
  const ff::likelihood conditional{ff::shape(x, formula, tag, a), data};
  CHECK_THAT(conditional.nll(), close_to(std::log(integrals[0] * integrals[1] * integrals[2]) - logarithms));
  check_derivatives(conditional, conditional.start());
  CHECK_THAT(ff::likelihood(ff::uniform(tag), data).nll(), close_to(3 * std::log(3)));
  CHECK_THAT(value_of(ff::integral(ff::shape({x, tag}, formula, a), {tag.only({"B"})})),
             close_to(integrals[2] / (integrals[0] + integrals[1] + integrals[2])));
}

TEST_CASE("fractions of states are generated, and fitted with their multinomial errors") {
  const ff::category tag = flavour_tag();
  const ff::parameter f{"f", 0.2}, g{"g", 0.5};
  const ff::pdf model = ff::state_fractions(tag, {f, g});
  const ff::dataset data = ff::generate(model, {.events = 4000, .seed = 1});
  const double share = count_of(data, tag.is("Bbar")) / 4000;
  CHECK_THAT(share, near(0.2, 0.025));
  const ff::fit_result result = ff::fit(model, data);
  REQUIRE(result.valid());
  CHECK_THAT(result[f].value, near(share, 1e-5));
  CHECK_THAT(result[f].error, near(std::sqrt(share * (1 - share) / 4000), 1e-6));
  const std::vector<numbers> bins = series_of(ff::plot(model, data, result, tag), "Expected");
  REQUIRE(bins.size() == 3);
  CHECK_THAT(bins[0][3], near(4000 * share, 0.05));

  CHECK_REFUSED(model_error, ff::state_fractions(tag, {f}), "2 states", "has 3");
  CHECK_REFUSED(model_error, ff::asymmetry(ff::category{"c", {"a", "b"}}, f), "negative number");
  CHECK(has(ff::likelihood(model, data).explain(numbers{0.6, 0.5}), "state 'B' must be 0 or more"));
}

TEST_CASE("an efficiency and an asymmetry are generated, fitted and plotted") {
  const ff::observable x{"x", 0, 1};
  const ff::category cut{"cut", {{"fail", -1}, {"pass", 1}}};
  const ff::parameter a{"a", 0.2}, b{"b", 0.6};
  const ff::pdf model = ff::efficiency(cut, "pass", a + b * x);
  const ff::dataset data = ff::generate(model * ff::uniform(x), {.events = 5000, .seed = 1});
  const ff::fit_result result = ff::fit(model, data);
  REQUIRE(result.valid());
  CHECK_THAT(result[b].value, near(0.6, 4 * result[b].error));
  CHECK_THAT(ff::likelihood(ff::asymmetry(cut, 2 * (a + b * x) - 1), data).nll(),
             close_to(ff::likelihood(model, data).nll()));

  const ff::dataset first = data.within(x < 0.25);
  double mean = 0;
  for (const double value : first[x]) mean += value / static_cast<double>(first.size());
  const double share = count_of(first, cut.is("pass")) / static_cast<double>(first.size());
  const ff::measurement expected = result.propagate(a + b * mean);
  const ff::figure shown = ff::plot_efficiency(model, data, result, x, cut.only({"pass"}), {.bins = 4, .band = 2});
  CHECK_THAT(series_of(shown, "Data")[0][3], close_to(share, 1e-6));
  CHECK_THAT(series_of(shown, "Fit")[0][3], close_to(expected.value, 1e-6));
  CHECK_THAT(series_of(shown, "±2 σ")[0][5], close_to(expected.value + 2 * expected.error, 1e-6));
  CHECK_THAT(series_of(ff::plot_asymmetry(model, data, result, x, cut, {.bins = 4}), "Data")[0][3],
             close_to(2 * share - 1, 1e-6));

  const ff::dataset folded = data.within(x < 0.25 || (x >= 0.5 && x < 0.75));
  CHECK_THAT(series_of(ff::plot_asymmetry(model, data, result, x, cut, {.bins = 2, .period = 0.5}), "Data")[0][3],
             close_to(2 * count_of(folded, cut.is("pass")) / static_cast<double>(folded.size()) - 1, 1e-6));
  CHECK_REFUSED(usage_error, ff::plot_efficiency(model, data, result, x, cut), "category::only");
  CHECK(has(ff::likelihood(model, data).explain(numbers{0.2, 0.9}), "state 'fail'"));
}

TEST_CASE("a bin whose weighted events all pass has Wilson's error bar") {
  const ff::observable x{"x", 0, 2};
  const ff::category cut{"cut", {"fail", "pass"}};
  const ff::pdf model = ff::efficiency(cut, "pass", ff::parameter{"chance", 0.5} * (1 - 0.1 * x));
  const ff::dataset data =
      ff::dataset{{x, numbers{0.1, 0.2, 0.3, 1.5, 1.6}}, {cut, numbers{1, 1, 1, 0, 0}}}.with_weights(
          numbers(5, 7.0));
  const numbers first = series_of(
      ff::plot_efficiency(model, data, ff::fit(model, data), x, cut.only({"pass"}), {.bins = 2}), "Data")[0];
  CHECK_THAT(first[4], close_to(0.75, 1e-6)); // n / (n + 1)
  CHECK_THAT(first[5], close_to(1, 1e-6));
}

TEST_CASE("sWeights are taken state by state from a simultaneous fit") {
  const ff::observable m{"m", 5, 5.6};
  const ff::category run{"run", {"a", "b"}};
  const ff::parameter mean{"mean", 5.28}, signal{"signal", 200};
  const auto first = signal * ff::gaussian(m, mean, 0.02) + ff::parameter{"rest", 500} * ff::uniform(m);
  const ff::any_model model =
      ff::simultaneous(run, {{"a", first}, {"b", ff::parameter{"n", 300} * ff::gaussian(m, mean, 0.03)}});
  const ff::dataset data = ff::generate(model, {.seed = 1});
  const ff::fit_result result = ff::fit(model, data);
  CHECK_REFUSED(usage_error, ff::sweights(model, data, result), "each state's own model");
  const ff::sweight_table table = ff::sweights(first, data.within(run.is("a")), result);
  CHECK_THAT(std::accumulate(table[signal].begin(), table[signal].end(), 0.0), near(result[signal].value, 0.05));
}

TEST_CASE("a simultaneous model is the sum of the likelihoods of its states", "[backend]") {
  const ff::observable x{"x", -5, 5};
  const ff::category run{"run", {"first", "second", "empty"}};
  const ff::parameter sigma{"sigma", 1}, left{"left", -1}, right{"right", 2}, n{"n", 30}, k{"k", 20};
  const ff::pdf a = ff::gaussian(x, left, sigma), b = ff::gaussian(x, right, sigma);
  const ff::dataset data{
      {x, numbers{-1.2, 2.5, 0.3, 9}}, {run, numbers{0, 1, 0, 1}}, ff::weights(numbers{1, 2, 0.5, 1})};
  const ff::dataset first = data.within(run.is("first")), second = data.within(run.is("second"));

  const ff::any_model plain = ff::simultaneous(run, {{"second", b}, {"first", a}, {"empty", a}});
  check_agreement({plain, data}, ff::likelihood{a, first} + ff::likelihood{b, second});
  const ff::likelihood extended{ff::simultaneous(run, {{"first", n * a}, {"second", k * b}, {"empty", 3 * a}}),
                                data};
  CHECK_THAT(extended.nll(), close_to((ff::likelihood{n * a, first} + ff::likelihood{k * b, second}).nll() + 3));
  CHECK(extended.events() == 3);
  CHECK(extended.dropped() == 1);

  CHECK_REFUSED(model_error, ff::simultaneous(run, {{"first", a}, {"second", b}}), "'empty' has no model");
  CHECK_REFUSED(model_error, ff::simultaneous(run, {{"first", a}, {"first", b}}), "two models");
  CHECK_REFUSED(model_error, ff::simultaneous(run, {{"first", a}, {"second", n * b}}), "yields");
}

TEST_CASE("a simultaneous model is generated, plotted by state, and studied with toys") {
  const ff::observable x{"x", -5, 5};
  const ff::category run{"run", {"first", "second"}};
  const ff::parameter sigma{"sigma", 1};
  const ff::any_model model = ff::simultaneous(run, [&](const std::string& state) {
    const double sign = state == "first" ? -1 : 1;
    return ff::parameter{"n_" + state, 400 + 100 * sign} *
               ff::gaussian(x, ff::parameter{"mean_" + state, sign}, sigma) +
           50 * ff::uniform(x);
  });
  const ff::dataset data = ff::generate(model, {.seed = 1});
  CHECK_THAT(count_of(data, run.is("first")), near(350, 75));
  const ff::fit_result result = ff::fit(model, data);
  REQUIRE(result.valid());
  const auto expected = [&](const ff::plot_options& options) {
    return series_of(ff::plot(model, data, result, x, options), "Expected")[0][3];
  };
  CHECK_THAT(expected({.bins = 1, .cuts = {run.only({"second"})}}), close_to(result["n_second"].value + 50, 1e-6));
  CHECK_THAT(expected({.bins = 1, .where = run.is("first")}), close_to(result["n_first"].value + 50, 1e-6));
  CHECK_THAT(expected({.bins = 1}), close_to(result["n_first"].value + result["n_second"].value + 100, 1e-6));

  const ff::toy_results toys = ff::toy_study(model, {.toys = 100, .seed = 1});
  CHECK(toys.failed() == 0);
  for (const ff::parameter& p : toys.parameters()) {
    CHECK_THAT(toys.pull(p).mean, near(0, 0.4));
    CHECK_THAT(toys.pull(p).width, near(1, 0.28));
  }
}

TEST_CASE("a plot shows a state of a joint model, a slice of a condition, or any cut") {
  const ff::observable x{"x", 0, 1}, y{"y", 0, 1};
  const ff::category tag{"tag", {{"Bbar", -1}, {"B", 1}}};
  const ff::parameter a{"a", 0.5};
  const ff::pdf model =
      ff::shape({x, tag}, [](auto u, auto s, auto p) { return 1 + p * s * u; }, a) * ff::uniform(y);
  const ff::dataset data = ff::generate(model, {.events = 1000, .seed = 1});
  const ff::fit_result result = ff::fit(model, data);
  const auto first_bin = [&](const ff::pdf& shown, const ff::plot_options& options, const char* name) {
    return series_of(ff::plot(shown, data, result, x, options), name)[0][3];
  };
  CHECK_THAT(first_bin(model, {.bins = 2, .cuts = {tag.only({"B"})}}, "Expected"),
             close_to(250 * (1 + result[a].value / 4), 1e-6));
  CHECK_THAT(first_bin(model, {.bins = 2, .where = y < x}, "Expected"), close_to(125, 1e-6));
  CHECK(first_bin(model, {.bins = 2, .where = y < x}, "Data") == count_of(data, y < x && x < 0.5));
  const double p = result[a].value;
  CHECK_THAT(first_bin(ff::polynomial(x, a * tag), {.bins = 2, .cuts = {tag.only({"B"})}}, "Expected"),
             close_to(count_of(data, tag.is("B")) * (0.5 + p / 8) / (1 + p / 2), 1e-6));
  CHECK_REFUSED(usage_error, first_bin(model, {.where = y < a}, "Data"), "parameter");
}

TEST_CASE("a fit to sidebands is drawn over the full range, with its error band") {
  const ff::observable m{"m", 0, 10};
  const ff::observable sidebands = m.within({{0, 4}, {6, 10}});
  const ff::parameter n{"n", 800}, slope{"slope", -0.2};
  const auto model = n * ff::exponential(sidebands, slope);
  const ff::dataset all = ff::generate(ff::exponential(m, slope), {.events = 1000, .seed = 1});
  const ff::dataset blind = all.within({sidebands});
  const ff::fit_result result = ff::fit(model, blind);

  const ff::figure shown = ff::plot(model, blind, result, m, {.bins = 10, .band = 1});
  CHECK(series_of(shown, "Data").size() == 8);
  const std::vector<numbers> band = series_of(shown, "±1 σ");
  const numbers& middle = *std::ranges::find_if(band, [](const numbers& row) { return row[0] >= 5; });
  const ff::measurement height = result.propagate(n * slope * exp(slope * middle[0]) /
                                                  (exp(10 * slope) - exp(6 * slope) + exp(4 * slope) - 1));
  CHECK(middle[0] < 5.1);
  CHECK_THAT(middle[3], close_to(height.value, 1e-6));
  CHECK_THAT(middle[5] - middle[3], close_to(height.error, 1e-4));
  CHECK(series_of(shown, "Extrapolated").size() == band.size());

  const ff::figure opened = ff::plot(model, all, result, m, {.bins = 10});
  CHECK(series_of(opened, "Data")[4][3] == count_of(all, m >= 4 && m < 5));
  CHECK_THAT(series_of(opened, "Expected")[4][3],
             close_to(ff::integral(model, result, {m.within({{4, 5}})}).value, 1e-6));
  CHECK_REFUSED(usage_error, ff::plot(model, blind, result, m, {.band = -1}), "positive number");
}
