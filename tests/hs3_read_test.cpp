// Reading HS3: ROOT's files, files written by hand to the standard, and bad ones.
#ifdef WITH_JSON
#include "support/checks.hpp"

#include <fusefit/hs3.hpp>

namespace {

using nlohmann::json;

json reference_hs3(const std::string& name) {
  return json::parse(contents_of(reference::file("hs3/" + name + ".json")));
}

/// A file with x in [0, 4] and y in [-1, 1], three events in both, and the parameters a = 1.5, b = 0.8 and n = 4.
/// Each member of `more` adds to a list.
json small_hs3(const std::string& more) {
  json file = json::parse(R"({"metadata": {"hs3_version": "0.2"},
    "domains": [{"name": "ranges", "type": "product_domain", "axes": [{"name": "x", "min": 0, "max": 4},
      {"name": "y", "min": -1, "max": 1}, {"name": "b", "min": 0.1, "max": 5}, {"name": "seen", "min": 0, "max": 2}]}],
    "parameter_points": [{"name": "start", "parameters": [{"name": "a", "value": 1.5}, {"name": "b", "value": 0.8},
      {"name": "n", "value": 4}, {"name": "seen", "value": 1.1, "const": true}, {"name": "count", "value": 3, "const": true}]}],
    "data": [{"name": "data", "type": "unbinned", "axes": [{"name": "x"}, {"name": "y"}], "entries": [[1, 0], [2, 0.5], [2.5, -0.5]]}],
    "distributions": [{"name": "peak", "type": "gaussian_dist", "x": "x", "mean": "a", "sigma": "b"}]})");
  const json added = json::parse('{' + more + '}');
  for (const auto& list : added.items())
    for (const json& item : list.value()) file[list.key()].push_back(item);
  return file;
}

ff::workspace small_workspace(const std::string& more, const ff::hs3_read_options& options = {}) {
  return ff::parse_hs3(small_hs3(more).dump(), options);
}

/// Of the three events, for a function of x that is not yet normalised.
double small_nll(const std::function<double(double)>& f) {
  return 3 * std::log(simpson(f, 0, 4)) - std::log(f(1) * f(2) * f(2.5));
}
double small_peak(double x) { return normal_density(x, 1.5, 0.8); }

} // namespace

TEST_CASE("ROOT's nine files give RooFit's fits") {
  for (const std::string name : {"argus_product", "conditional", "crystal_ball", "decay", "derived", "extended",
                                 "formula", "fractions", "landau_gauss"}) {
    const ff::workspace file = ff::read_hs3(reference::file("hs3/" + name + ".json"));
    const ff::likelihood like = file.likelihood();
    const ff::fit_result result = ff::fit(like);
    INFO(name << '\n' << result);
    REQUIRE(result.valid());
    const auto rows = reference::rows_of("hs3/" + name + ".expected.csv");
    CHECK(result.parameters().size() == rows.size() - 1);
    // RooFit's FFT is inexact, so that NLL is from direct quadrature.
    CHECK_THAT(like.nll(), near(name == "landau_gauss" ? 2890.8621 : reference::number(rows[0][1]), 1e-4));
    ff::likelihood at_theirs = like;
    for (const auto& row : rows | std::views::drop(1)) {
      const double error = reference::number(row[3]);
      CHECK(file.parameter(row[0]).value() == reference::number(row[1]));
      CHECK_THAT(result[file.parameter(row[0])].value, near(reference::number(row[2]), 0.05 * error));
      CHECK_THAT(result[row[0]].error, near(error, 0.03 * error));
      at_theirs.set(file.parameter(row[0]), reference::number(row[2]));
    }
    // Migrad has stopped up to 5e-4 above the minimum, so the NLLs are compared where it stopped. The FFT has
    // the same least NLL at a slightly different point.
    CHECK_THAT(name == "landau_gauss" ? result.nll() : at_theirs.nll(), near(reference::number(rows[0][2]), 1e-4));
    CHECK(result.nll() <= at_theirs.nll());
    CHECK(result.notes().size() == (name == "conditional" || name == "decay" || name == "landau_gauss" ? 1 : 0));
    CHECK_THAT(ff::parse_hs3(ff::to_hs3(like)).likelihood().nll(), close_to(like.nll()));
  }
}

TEST_CASE("a workspace's parts are found by name") {
  const ff::workspace file = ff::parse_hs3(reference_hs3("extended").dump());
  CHECK(file.model().describe() ==
        R"(n_sig * named("peak", gaussian(m, mean, sigma)) + n_bkg * named("fall", exponential(m, slope)))");
  CHECK(file.observable("m") == ff::observable{"m", 5, 7});
  CHECK(file.parameter("sigma").min() == 0.01);
  CHECK(file.model("peak").parameters().front() == file.parameter("mean"));
  CHECK(value_of(file.function("slope_exponential_inverted")) == 1);
  CHECK(ff::likelihood{file.model(), file.data()}.nll() == file.likelihood().nll());
  CHECK_REFUSED(data_error, file.parameter("m"), "no parameter 'm'", "'n_sig'");
  CHECK_REFUSED(data_error, file.model("Model"), "'Model'", "'peak'");
  CHECK_REFUSED(data_error, file.bins(), "not one histogram");

  json bare = reference_hs3("extended");
  bare.erase("data");
  CHECK(ff::likelihood{ff::parse_hs3(bare.dump()).model(), file.data()}.nll() == file.likelihood().nll());
  bare = reference_hs3("formula");
  bare.erase("data");
  CHECK_REFUSED(data_error, ff::parse_hs3(bare.dump()).model(), "no observable", "options");
  CHECK(ff::parse_hs3(bare.dump(), {.observables = {"x"}}).model().observables().size() == 1);
}

TEST_CASE("the standard's distributions that ROOT lacks have their formulas") {
  const auto nll_of = [](const std::string& keys) {
    return small_workspace(R"("functions": [{"name": "f", "type": "generic_function", "expression": "a + x^2"}],
      "distributions": [{"name": "model", )" +
                           keys + "}]")
        .likelihood()
        .nll();
  };
  const auto f = [](double x) { return 1.5 + x * x; };
  const double area = 6 + 64.0 / 3;
  CHECK_THAT(nll_of(R"("type": "density_function_dist", "function": "f")"), close_to(small_nll(f)));
  CHECK_THAT(nll_of(R"("type": "log_density_function_dist", "function": "f")"),
             close_to(small_nll([&](double x) { return std::exp(f(x)); })));
  CHECK_THAT(nll_of(R"("type": "rate_density_dist", "x": "x", "density": "f")"),
             close_to(small_nll(f) + area - 3 * std::log(area)));
  CHECK_THAT(nll_of(R"("type": "rate_extended_dist", "rate": "n", "dist": "peak")"),
             close_to(small_nll(small_peak) + 4 - 3 * std::log(4)));
  CHECK_THAT(nll_of(R"("type": "normal_dist", "x": "f", "mean": 5, "sigma": 3)"),
             close_to(small_nll([&](double x) { return normal_density(f(x), 5, 3); })));
  CHECK_THAT(nll_of(R"("type": "polynomial_dist", "x": "x", "coefficients": ["a", 0, 1])"), close_to(small_nll(f)));
  CHECK_THAT(
      nll_of(R"("type": "argus_dist", "mass": "x", "resonance": 5, "slope": "a", "power": 1)"),
      close_to(small_nll([](double x) { return x * (1 - x * x / 25) * std::exp(1.5 * (1 - x * x / 25)); }), 1e-10));
  const auto two_tails = [](double x) {
    const double t = std::abs(x - 1.5) / 0.8;
    return t < 1 ? std::exp(-t * t / 2) : 4 * std::exp(-0.5) / std::pow(1 + t, 2);
  };
  CHECK_THAT(nll_of(R"("type": "crystalball_dist", "m": "x", "m0": "a", "sigma": "b", "alpha": 1, "n": 2)"),
             close_to(small_nll(two_tails), 1e-10));
}

TEST_CASE("a spline through points of a cubic is that cubic, beyond the points too") {
  const auto cubic = [](double x) { return 2 + x * (1 + x * (-0.8 + 0.2 * x)); };
  json file = small_hs3(R"("functions": [
    {"name": "s", "type": "spline", "x": "x", "x0": [0.5, 0.6, 1.52, 2.2, 3]}, {"name": "t", "type": "spline", "x": "a"}],
    "distributions": [{"name": "model", "type": "generic_dist", "expression": "s^t"}])");
  json& spline = file["functions"][0];
  for (const double x : spline["x0"].get<numbers>()) spline["y0"].push_back(cubic(x));
  file["functions"][1].update({{"x0", spline["x0"]}, {"y0", spline["y0"]}});
  const ff::likelihood like = ff::parse_hs3(file.dump()).likelihood();
  CHECK_THAT(like.nll(), close_to(small_nll([&](double x) { return std::pow(cubic(x), cubic(1.5)); }), 1e-10));
  check_derivatives(like, like.start());
  check_agreement(ff::parse_hs3(ff::to_hs3(like)).likelihood(), like);

  const auto with = [&](const char* key, const json& value) {
    json changed = file;
    changed["functions"][0][key] = value;
    return ff::parse_hs3(changed.dump()).function("s");
  };
  CHECK_REFUSED(data_error, with("x0", numbers{1, 2, 2, 3, 4}), "('s')/x0", "rise");
  CHECK_REFUSED(data_error, with("y0", numbers{1, 2}), "('s')/y0", "each of the 5");
  CHECK_REFUSED(data_error, with("interpolation", "poly5"), "only 'poly3'");
  CHECK_REFUSED(data_error, with("logy", true), "logarithms");
}

TEST_CASE("a resolution takes scale factors from the options") {
  const auto nll_with = [](const std::vector<ff::hs3_scale>& scales) {
    const std::string more =
        R"("distributions": [{"name": "model", "type": "gauss_model_function", "x": "x", "mean": 0.75, "sigma": 0.2}])";
    return small_workspace(more, {.scales = scales}).likelihood().nll();
  };
  CHECK_THAT(nll_with({{"model", "2", "n"}}), close_to(small_nll(small_peak)));
  CHECK_THAT(nll_with({{"model", "n"}}), close_to(small_nll([](double x) { return normal_density(x, 3, 0.8); })));
  CHECK_REFUSED(data_error, nll_with({{"model", "m"}}), "nothing is named 'm'");
  CHECK_REFUSED(data_error, nll_with({{"smear", "n"}}), "no distribution 'smear'");
  CHECK_REFUSED(data_error, nll_with({{"peak", "n"}}), "('peak')", "only a 'gauss_model_function'");
  CHECK_REFUSED(usage_error, nll_with({{"model", "n"}, {"model", "2"}}), "given twice");
}

TEST_CASE("a sum or a product that names its observables must name those of its parts") {
  const auto nll_in = [](const std::string& names) {
    return small_workspace(
               R"("distributions": [{"name": "model", "type": "product_dist", "factors": ["peak"], "x": )" + names +
               "}]")
        .likelihood()
        .nll();
  };
  CHECK_THAT(nll_in(R"("x")"), close_to(small_nll(small_peak)));
  for (const char* names : {R"("y")", R"(["x", "y"])", R"("a")"})
    CHECK_REFUSED(data_error, nll_in(names), "('model')/x", "a density in 'x'");
}

TEST_CASE("a product's factors are normalised one by one, or on request together") {
  const auto joint = [](double x, double y) { return normal_density(x, 1.5 + y, 0.8); };
  double one_by_one = 0;
  double together =
      3 * std::log(simpson(
              [&](double y) { return std::exp(-y) * simpson([&](double x) { return joint(x, y); }, 0, 4, 400); },
              -1, 1, 400));
  for (const auto& event : {numbers{1, 0}, {2, 0.5}, {2.5, -0.5}}) {
    const double raw = joint(event[0], event[1]) * std::exp(-event[1]);
    together -= std::log(raw);
    one_by_one -= std::log(raw / simpson([&](double x) { return joint(x, event[1]); }, 0, 4) / (2 * std::sinh(1)));
  }
  for (const std::string keys : {R"("type": "gaussian_dist", "x": "x", "mean": "centre", "sigma": "b")",
                                 R"hs3("type": "generic_dist", "expression": "exp(-0.5*((x-centre)/b)^2)")hs3"}) {
    const std::string more =
        R"("functions": [{"name": "centre", "type": "sum", "summands": ["a", "y"]}], "distributions": [
      {"name": "model", "type": "product_dist", "factors": ["moving", "fall"]},
      {"name": "fall", "type": "exponential_dist", "x": "y", "c": 1}, {"name": "moving", )" +
        keys + "}]";
    CHECK_THAT(small_workspace(more).likelihood().nll(), close_to(one_by_one, 1e-10));
    CHECK(has(small_workspace(more).notes().at(0), "'moving': taken as conditional"));
    CHECK_THAT(small_workspace(more, {.products = ff::hs3_products::together}).likelihood().nll(),
               close_to(together, 1e-9));
  }
}

TEST_CASE("constraints add minus the logarithm of their densities, each once") {
  const std::string parts = R"("distributions": [
    {"name": "usual", "type": "gaussian_dist", "x": "seen", "mean": "a", "sigma": 0.5},
    {"name": "turned", "type": "gaussian_dist", "x": "a", "mean": 1, "sigma": "b"},
    {"name": "counted", "type": "poisson_dist", "x": "count", "mean": "n"},
    {"name": "skewed", "type": "lognormal_dist", "x": "n", "mu": 1, "sigma": 0.3},
    {"name": "falling", "type": "gamma_dist", "x": "b", "gamma": 1, "beta": 0.5, "mu": 0},
    {"name": "both", "type": "multivariate_normal_dist", "x": ["a", "n"], "mean": [1, 3], "covariances": [[1, 1], [1, 4]]},
    {"name": "model", "type": "product_dist", "factors": ["usual", "peak"]}],)";
  const double usual = -std::log(normal_density(1.1, 1.5, 0.5) / (normal_below(1) - normal_below(-3)));
  const std::vector<std::pair<std::string, double>> cases{
      {"usual", 0},
      {"turned", -std::log(normal_density(1.5, 1, 0.8))},
      {"counted", -std::log(64 * std::exp(-4) / 6)},
      {"skewed", -std::log(normal_density(std::log(4), 1, 0.3) / 4)},
      {"falling", -std::log(2 * std::exp(-1.6) / (std::exp(-0.2) - std::exp(-10)))},
      {"both", 0.5 * (4 * 0.25 - 2 * 0.5 + 1) / 3 + std::log(2 * pi * std::sqrt(3))}};
  for (const auto& [name, added] : cases) {
    INFO(name);
    const ff::workspace file =
        small_workspace(parts + R"("likelihoods": [{"name": "all", "distributions": ["model", "model"],
      "data": ["data", "data"], "aux_distributions": [")" +
                        name + R"("]}])");
    const ff::likelihood like = file.likelihood();
    CHECK_THAT(like.nll(), close_to(2 * small_nll(small_peak) + usual + added));
    check_derivatives(like, like.start());
    check_agreement(ff::parse_hs3(ff::to_hs3(like)).likelihood(), like);
    CHECK_REFUSED(usage_error, file.model(), "has constraints");
    CHECK_THAT((ff::likelihood{file.density(), file.data()} + file.constraints()).nll(),
               close_to(small_nll(small_peak) + usual));
  }
  const ff::workspace constrained = small_workspace(parts.substr(0, parts.size() - 1));
  CHECK_THAT(constrained.constraints().set(constrained.parameter("seen"), 1.5).nll(), close_to(usual - 0.32));
  CHECK(ff::toy_study(constrained.density(), {.toys = 5, .events = 200, .constraints = constrained.measurements()})
            .failed() == 0);
  const std::string in_line = R"("likelihoods": [{"name": "one", "distributions": ["counted"], "data": [2]}])";
  CHECK_THAT(small_workspace(parts + in_line).likelihood().nll(), close_to(4 - std::log(8)));
}

TEST_CASE("data may have weights, bins, categories and ranges of their own") {
  const ff::workspace file = small_workspace(R"("data": [
    {"name": "weighted", "type": "unbinned", "axes": [{"name": "x"}], "entries": [[1], [2], [9]], "weights": [2, -0.5, 1]},
    {"name": "narrow", "type": "unbinned", "axes": [{"name": "x", "min": 1, "max": 2}], "entries": [[1.5]]},
    {"name": "tagged", "type": "unbinned", "axes": [{"name": "run", "categories": ["one", "two"]}], "entries": [["two"], ["one"]]},
    {"name": "point", "type": "point", "value": 2, "axes": [{"name": "x", "min": 0, "max": 4}]},
    {"name": "bins", "type": "binned", "axes": [{"name": "x", "edges": [0, 1, 4]}], "contents": [2, 5]},
    {"name": "errors", "type": "binned", "axes": [{"name": "x", "min": 0, "max": 4, "nbins": 2}], "contents": [2, 5],
     "uncertainty": {"type": "gaussian_uncertainty", "correlation": 0, "sigma": [3, 4]}}],
    "distributions": [{"name": "counts", "type": "bincounts_extended_dist", "rate": "n", "dist": "peak", "axes": [{"name": "x", "edges": [0, 1, 4]}]}])");
  const auto nll_of = [&](const char* model, const char* data) {
    return file.likelihood({.model = model, .data = data}).nll();
  };
  const double area = simpson(small_peak, 0, 4);
  const double low = simpson(small_peak, 0, 1) / area;
  CHECK_THAT(nll_of("peak", "weighted"),
             close_to(0.5 * std::log(small_peak(2) / area) - 2 * std::log(small_peak(1) / area)));
  CHECK(file.data("weighted").dropped() == 1);
  CHECK_THAT(nll_of("peak", "narrow"), close_to(std::log(simpson(small_peak, 1, 2) / small_peak(1.5))));
  CHECK_THAT(nll_of("peak", "point"), close_to(std::log(area / small_peak(2))));
  CHECK_THAT(nll_of("counts", "bins"), close_to(4 - 2 * std::log(4 * low) - 5 * std::log(4 * (1 - low) / 3)));
  CHECK_REFUSED(data_error, nll_of("counts", "errors"), "axes are not those");
  CHECK(file.data("tagged")[file.category("run")].front() == 1);
  CHECK(file.bins("errors").variances() == numbers{9, 16});
}

TEST_CASE("a range is cut by named domains, or by ROOT's variable") {
  json file = small_hs3(
      R"("domains": [{"name": "left", "type": "product_domain", "axes": [{"name": "x", "min": 0, "max": 1.5}]},
    {"name": "right", "type": "product_domain", "axes": [{"name": "x", "min": 2.2, "max": 4}]}])");
  file["domains"][0]["name"] = "default_domain";
  file["data"][0]["axes"][0].update({{"min", 0}, {"max", 4}});
  file["misc"]["ROOT_internal"]["attributes"]["peak"]["dict"]["fitrange"] = "left,right";
  const auto likelihood_in = [&](const char* domain) {
    return ff::parse_hs3(file.dump(), {.domain = domain}).likelihood({.model = "peak"});
  };
  const double sidebands = simpson(small_peak, 0, 1.5) + simpson(small_peak, 2.2, 4);
  CHECK_THAT(likelihood_in("left,right").nll(),
             close_to(std::log(sidebands * sidebands / small_peak(1) / small_peak(2.5))));
  CHECK(has(ff::fit(likelihood_in("")).summary(), "last fitted it in the range 'left,right'"));

  file["parameter_points"][0]["parameters"].push_back({{"name", "x"}, {"value", 1}, {"min", 0.5}, {"max", 1.5}});
  CHECK_THAT(likelihood_in("").nll(), close_to(std::log(simpson(small_peak, 0.5, 1.5) / small_peak(1))));
  CHECK(likelihood_in("").dropped() == 2);
}

TEST_CASE("an analysis chooses its likelihood, its domain and its point") {
  json file = small_hs3(
      R"("domains": [{"name": "tight", "type": "product_domain", "axes": [{"name": "a", "min": 1, "max": 3}]}],
    "parameter_points": [{"name": "later", "parameters": [{"name": "a", "value": 2}, {"name": "b", "value": 1, "const": true}]}],
    "likelihoods": [{"name": "fit", "distributions": ["peak"], "data": ["data"]}],
    "analyses": [{"name": "first", "likelihood": "fit", "domain": "ranges", "init": "start"},
                 {"name": "second", "likelihood": "fit", "domains": ["ranges", "tight"], "init": "later"}])");
  CHECK(ff::parse_hs3(file.dump(), {.analysis = "first"}).likelihood().start() == numbers{1.5, 0.8});
  const ff::likelihood second = ff::parse_hs3(file.dump(), {.analysis = "second"}).likelihood();
  CHECK(second.start() == numbers{2});
  CHECK(second.parameters().front().max() == 3);
  CHECK_REFUSED(data_error, ff::parse_hs3(file.dump()), "name one, or an analysis");
  CHECK_REFUSED(data_error, ff::parse_hs3(file.dump(), {.point = "start", .domain = "ranges"}).likelihood(),
                "'first', 'second'");
  file["analyses"][0]["prior"] = "peak";
  CHECK_REFUSED(data_error, ff::parse_hs3(file.dump(), {.analysis = "first"}), "analyses/0", "'prior'");
}

TEST_CASE("a fault of an HS3 file is named with its place") {
  const auto refused = [](const std::string& pointer, const json& value, const std::vector<std::string>& words) {
    json file = reference_hs3("extended");
    file[json::json_pointer{pointer}] = value;
    check_refusal<ff::data_error>([&] { (void)ff::parse_hs3(file.dump()).likelihood(); }, words);
  };
  refused("/distributions/2/type", "voigt", {"HS3#/distributions/2 ('peak')", "'voigt'"});
  refused("/distributions/2/type", "histfactory_dist", {"HistFactory"});
  refused("/distributions/2", {{"name", "peak"}}, {"no type", "RooBreitWigner"});
  refused("/distributions/2/skew", 1, {"'skew'", "may change the meaning"});
  refused("/distributions/2/sigma", "width", {"('peak')/sigma", "nothing is named 'width'"});
  refused("/distributions/2/sigma", nullptr, {"('peak')", "'sigma' is missing"});
  refused("/distributions/2/sigma", -1, {"('peak')", "sigma must be"});
  refused("/distributions/2/sigma", json::array({1, 2}), {"('peak')/sigma", "a list"});
  refused("/distributions/2/sigma", "fall", {"is a distribution"});
  refused("/distributions/2/name", "fall", {"distributions/2", "repeated"});
  refused("/functions/0/name", "mean", {"repeated", "functions/0"});
  refused("/distributions/0/summands/0", "model", {"cycle"});
  refused("/distributions/0/coefficients", json::array({"n_sig"}), {"2 summands", "1 coefficients"});
  refused("/functions/0/expression", "1 + slope_exponential_inverted", {"functions/0", "cycle"});
  refused("/functions/0/expression", "slope +", {"/expression", "character 8"});
  refused("/functions/0/expression", "1/2*slope", {"ROOT drops the remainder"});
  refused("/parameter_points/0/parameters/5/value", 2, {"'sigma'", "outside its limits"});
  refused("/parameter_points/0/parameters/5/name", "other", {"'sigma' has no value"});
  refused("/data/0/entries/7", json::array({1, 2}), {"entries/7", "each of the 1 axes"});
  refused("/data/0/entries/7/0", nullptr, {"entries/7/0", "a number"});
  refused("/data/0/weights", json::array({1}), {"1000 entries, but 1 weights"});
  refused("/data/0/entries_uncertainties", json::array(), {"'entries_uncertainties'"});
  refused("/metadata/hs3_version", "1.0", {"'1.0'"});
  refused("/misc/fusefit/version", 2, {"later release"});

  CHECK_REFUSED(data_error, ff::parse_hs3("{\"data\": [{\"a\": 1,\n \"a\": 2}]}"), "'data'/0/'a'", "repeated");
  CHECK_REFUSED(data_error, ff::parse_hs3("{\"data\": [1,\n]}"), "not JSON", "line 2");
  CHECK_REFUSED(data_error, ff::parse_hs3(std::string(1'000'000, '[')), "deeper than the limit of 32");
  CHECK_REFUSED(data_error, ff::parse_hs3("{}"), "no HS3 file");
  CHECK_REFUSED(data_error, ff::read_hs3("no such.json"), "no such.json", "cannot be opened");
  CHECK_REFUSED(data_error, ff::read_hs3(reference::file("hs3")), "cannot be read");
}

TEST_CASE("functions nest to any depth, and distributions to a limit") {
  using ff::detail::concat;
  json file = small_hs3(R"("functions": [{"name": "f0", "type": "sum", "summands": ["a"]}])");
  for (int i = 1; i <= 5000; ++i) {
    const std::string last = concat('f', i - 1);
    file["functions"].push_back({{"name", concat('f', i)},
                                 {"type", "generic_function"},
                                 {"expression", concat("0.5*(", last, '+', last, ")+1")}});
  }
  CHECK(value_of(ff::parse_hs3(file.dump()).function("f5000")) == 5001.5);

  file = small_hs3("");
  for (int i = 1; i <= 100; ++i)
    file["distributions"].push_back({{"name", concat('d', i)},
                                     {"type", "product_dist"},
                                     {"factors", json::array({i == 1 ? "peak" : concat('d', i - 1)})}});
  CHECK_REFUSED(data_error, ff::parse_hs3(file.dump()), "'d100'", "limit of 100");
}
#endif
