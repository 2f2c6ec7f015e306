// HS3 between ROOT and fusefit: each reads what the other writes, and gets the other's NLL.
#include "support/checks.hpp"
#include "support/shape_table.hpp"

#include <fusefit/hs3.hpp>

#include <RooAbsPdf.h>
#include <RooAddPdf.h>
#include <RooCategory.h>
#include <RooDataHist.h>
#include <RooDataSet.h>
#include <RooEffProd.h>
#include <RooFit/ModelConfig.h>
#include <RooFitHS3/RooJSONFactoryWSTool.h>
#include <RooFitResult.h>
#include <RooHistFunc.h>
#include <RooHistPdf.h>
#include <RooMsgService.h>
#include <RooMultiVarGaussian.h>
#include <RooNumIntConfig.h>
#include <RooRandom.h>
#include <RooRealSumFunc.h>
#include <RooRealSumPdf.h>
#include <RooRealVar.h>
#include <RooSpline.h>
#include <RooWorkspace.h>
#include <TMatrixDSym.h>

#include <memory>

namespace {

/// A workspace that is quiet, repeats its random numbers, and integrates as well as it can.
struct roofit {
  RooWorkspace w{"w"};

  roofit() {
    RooMsgService::instance().setGlobalKillBelow(RooFit::ERROR);
    RooMsgService::instance().setSilentMode(true);
    RooRandom::randomGenerator()->SetSeed(1);
    RooAbsReal::defaultIntegratorConfig()->setEpsRel(1e-10);
    RooAbsReal::defaultIntegratorConfig()->setEpsAbs(1e-14);
  }

  /// Runs the factory on some parts with semicolons between them, after it has declared the usual variables.
  void make(const std::string& parts) {
    declare();
    for (const std::string& part : reference::split(parts, ';')) REQUIRE(w.factory(part) != nullptr);
  }

  void declare() {
    if (w.var("x") != nullptr) return;
    for (const char* part : {"x[0.5,5]", "y[-1,1]", "a[2,0.5,4]", "b[0.7,0.2,3]", "c[1.3,1.1,4]", "d[-0.4,-3,3]",
                             "f[0.3,0,1]", "n[120,0,900]", "k[80,0,900]"})
      w.factory(part);
  }

  /// From a copy, since ROOT 6.40.00 leaves out of its export a sum of functions that has been integrated.
  RooAbsData& generate(const char* observables) {
    RooWorkspace copy{w};
    const std::unique_ptr<RooDataSet> events{
        copy.pdf("model")->generate(copy.argSet(observables), 200, RooFit::AutoBinned(false))};
    w.import(*events, RooFit::Rename("data"));
    return *w.data("data");
  }

  double nll(const RooCmdArg& option = {}, const RooCmdArg& backend = {}, const std::string& suffix = {}) {
    const std::unique_ptr<RooAbsReal> made{
        w.pdf("model" + suffix)->createNLL(*w.data("data" + suffix), option, backend)};
    return made->getVal();
  }

  ff::workspace exported(const ff::hs3_read_options& options = {}) {
    return ff::parse_hs3(RooJSONFactoryWSTool{w}.exportJSONtoString(), options);
  }

  /// At the stored point, and with each parameter moved. RooFit's default backend takes no category in a formula,
  /// and in ROOT 6.40.00 it disagrees with `getVal` for a polynomial that skips orders and for an extended product.
  void check_export(double margin = 1e-6, const RooCmdArg& option = {}, double offset = 0,
                    const ff::hs3_read_options& options = {}) {
    ff::likelihood like = exported(options).likelihood();
    CHECK_THAT(ff::parse_hs3(ff::to_hs3(like)).likelihood().nll(), close_to(like.nll()));
    CHECK_THAT(like.nll() + offset, near(nll(option, RooFit::EvalBackend::Legacy()), margin));
    REQUIRE(!like.parameters().empty());
    for (const ff::parameter& p : like.parameters()) {
      like.set(p, 1.03 * p.value());
      w.var(p.name())->setVal(1.03 * p.value());
    }
    CHECK_THAT(like.nll() + offset, near(nll(option, RooFit::EvalBackend::Legacy()), margin));
  }
};

double nll_in_root(const ff::likelihood& like) {
  roofit root;
  REQUIRE(RooJSONFactoryWSTool{root.w}.importJSONfromString(ff::to_hs3(like)));
  if (has(ff::to_hs3(like), "fft_conv_pdf")) root.w.var("t")->setBins(400'000, "cache");
  return root.nll();
}

void check_import(const ff::any_model& model, double margin = 1e-5) {
  INFO(model);
  const ff::likelihood like{model, ff::generate(model, {.events = 100, .seed = 1})};
  CHECK_THAT(nll_in_root(like), near(like.nll(), margin));
}

} // namespace

TEST_CASE("each type that ROOT exports gives RooFit's NLL") {
  struct example {
    std::string parts;
    const char* observables = "x";
    double margin = 1e-6;
  };
  const std::string peak = "Gaussian::peak(x,a,b);Exponential::fall(x,d);";
  const std::vector<example> examples{
      {"Gaussian::model(x,a,b)"},
      {"Gaussian::model(a,x,b)"},
      {"Gaussian::model(expr::l('log(x)',x),f,b)"},
      {"Exponential::model(x,d)"},
      {"Exponential::model(x,b,1)"},
      {"ArgusBG::model(x,5.5,d)"},
      {"ArgusBG::model(x,5.5,d,c)"},
      {"Bernstein::model(x,{a,b,2})"},
      {"BifurGauss::model(x,a,b,c)"},
      {"Chebychev::model(x,{f,d})"},
      {"Gamma::model(x,a,b,0.1)"},
      {"Landau::model(x,a,b)", "x", 1e-4},
      {"CBShape::model(x,a,b,c,3)"},
      {"CBShape::model(x,a,b,d,3)"},
      {"CrystalBall::model(x,a,b,d,3)"},
      {"CrystalBall::model(x,a,b,c,3,1)"},
      {"CrystalBall::model(x,a,b,f,c,3,0.9,2)"},
      {"Lognormal::model(x,a,c)"},
      {"Polynomial::model(x,{b,f})"},
      {"Polynomial::model(x,{b,f},2)"},
      {"Polynomial::model(x,{b,f},0)"},
      {"LegacyExpPoly::model(x,{b,d})"},
      {"PowerSum::model(x,{a,b},{c,d})"},
      {"count[0,30];Poisson::model(count,a)", "count"},
      {"EXPR::model('TMath::Erf(@0/@1) + x**2*TMath::Pi() + (x>a?1:2) + TMath::Gaus(x,a,b) + 4/2',x,b,a)", "x",
       1e-3},
      {"Gaussian::model(x,sum::s(a,prod::p(b,f),0.1),PolyVar::v(f,{b,c}))"},
      {"EXPR::model('gaus(x,c,a,b) + landau(x,f,a,b)',x,c,a,b,f)", "x", 1e-4},
      {"ASUM::model(f*expr::e1('x',x),expr::e2('exp(d*x)',x,d))"},
      {peak + "SUM::model(f*peak,fall)"},
      {peak + "SUM::model(n*peak,k*fall)"},
      {peak + "ExtendPdf::model(peak,n)"},
      {peak + "SUM::model(n*SUM::inner(k*peak,a*fall),k*peak)"},
      {peak + "PROD::model(peak,fall)"},
      {peak + "PROD::model(SUM::s(n*peak,k*fall),Polynomial::line(y,{f}))", "x,y"},
      {peak + "SUM::model(f*PROD::p(peak,Polynomial::line(y,{b})),Uniform::flat({x,y}))", "x,y"},
      {peak + "SUM::model(f*PROD::p(peak,Polynomial::line(y,{b})),fall)", "x,y"},
      {"PROD::model(Gaussian::moving(x,sum::m(a,y),b)|y,Polynomial::line(y,{f}))", "x,y"},
      {"PROJ::model(EXPR::p('1+a*x*y*y',x,y,a),y)"},
      {"tag[B=1,Bbar=-1];EXPR::model('1+f*tag*x/5',x,tag,f)", "x,tag"},
      {"t[-4,6];Decay::model(t,a,GaussModel::g(t,d,b),SingleSided)", "t"},
      {"t[-4,6];Decay::model(t,a,TruthModel::g(t),DoubleSided)", "t"},
      {"t[-4,6];Decay::model(t,a,AddModel::r({GaussModel::g(t,d,b),GaussModel::h(t,d,c)},{f}),Flipped)", "t"},
      {"t[-4,6];Decay::model(t,a,AddModel::r({GaussModel::g(t,d,b),TruthModel::h(t)},{f}),DoubleSided)", "t"},
      {"t[-4,6];m[5,5.6];PROD::model(Decay::s(t,a,GaussModel::g(t,d,b),SingleSided),Gaussian::h(m,5.3,f))", "t,m"},
      {"t[-4,6];e[0.1,2];PROD::model(Decay::s(t,a,GaussModel::g(t,d,prod::w(b,e)),SingleSided)|e,Uniform::h(e))",
       "t,e"},
      {"t[-20,20];FCONV::model(t,BifurGauss::g(t,a,b,c),Gaussian::h(t,0,f))", "t", 2e-3},
      {"t[-10,30];FCONV::model(t,BifurGauss::g(t,a,b,c),SUM::r(0.5*Gaussian::h(t,0,f),Gaussian::i(t,d,b)))", "t",
       2e-3}};
  for (const auto& [parts, observables, margin] : examples) {
    INFO(parts);
    roofit root;
    root.make(parts);
    if (has(parts, "FCONV")) root.w.var("t")->setBins(400'000, "cache");
    root.generate(observables);
    root.check_export(margin);
  }
}

TEST_CASE_METHOD(roofit, "so do the types that ROOT's factory cannot make") {
  make("Gaussian::peak(x,a,b)");
  RooRealVar& x = *w.var("x");
  RooRealVar& y = *w.var("y");
  x.setBins(3);
  y.setBins(2);
  RooDataHist cells{"cells", "", {x, y}};
  for (int i = 0; i < 6; ++i) cells.set(i, 1 + i * i, 0);
  const char* observables = "x,y";
  SECTION("a template") {
    w.import(RooHistPdf{"steps", "", {x, y}, cells});
    make("SUM::model(f*steps,PROD::p(peak,Uniform::u(y)))");
  }
  SECTION("a sum of histograms") {
    w.import(RooHistFunc{"steps", "", {x, y}, cells});
    w.import(RooRealSumPdf{"model", "", RooArgList{*w.function("steps")}, RooArgList{*w.var("a")}, true});
  }
  SECTION("correlated observables") {
    make("u[-20,20];v[-20,20]");
    const std::array<double, 4> covariance{1, 0.4, 0.4, 2};
    w.import(RooMultiVarGaussian{
        "model", "", {*w.var("u"), *w.var("v")}, {*w.var("a"), *w.var("d")}, TMatrixDSym{2, covariance.data()}});
    observables = "u,v";
  }
  SECTION("an efficiency that is a sum of functions") {
    make("SUM::counted(n*peak,k*Uniform::u(x));expr::one('x/9',x);expr::two('0.2/x',x)");
    RooRealSumFunc efficiency{
        "efficiency", "", {*w.function("one"), *w.function("two")}, {*w.var("f"), *w.var("c")}};
    w.import(RooEffProd{"model", "", *w.pdf("counted"), efficiency});
    observables = "x";
  }
  SECTION("yields of their own, and a yield in a range") {
    x.setRange("signal", 1, 3);
    make("ExtendPdf::one(peak,n,'signal');ExtendPdf::two(Exponential::fall(x,d),k)");
    w.import(RooAddPdf{"model", "", RooArgList{*w.pdf("one"), *w.pdf("two")}});
    observables = "x";
  }
  generate(observables);
  check_export(1e-5);
}

TEST_CASE("ROOT's splines give RooFit's NLL, in an observable and in a parameter") {
  const numbers knots{1, 1.4, 2.5, 4, 4.2, 4.8};
  const numbers heights{1, 1.3, 0.9, 1.5, 1.6, 1.4};
  for (std::size_t count = 2; count <= knots.size(); ++count) {
    INFO(count << " points");
    roofit root;
    root.declare();
    const numbers x0(knots.begin(), knots.begin() + static_cast<int>(count));
    const numbers y0(heights.begin(), heights.begin() + static_cast<int>(count));
    root.w.import(RooSpline{"bent", "", *root.w.var("x"), x0, y0});
    root.w.import(RooSpline{"width", "", *root.w.var("a"), x0, y0});
    root.make("EXPR::model('bent*bent*exp(-x/width)',bent,x,width)");
    root.generate("x");
    root.check_export();
  }
}

TEST_CASE("the scale factors that ROOT leaves out of a resolution are asked for, and then give RooFit's NLL") {
  struct example {
    std::string parts;
    const char* observables;
    ff::hs3_scale scale;
    const char* sign;
  };
  const std::string errors = "e[0.1,2];Exponential::spread(e,-1);";
  const std::vector<example> examples{
      {errors + "PROD::model(Decay::s(t,a,GaussModel::g(t,d,b,e),SingleSided)|e,spread)",
       "t,e",
       {"g", "e"},
       "'g=e'"},
      {errors + "PROD::model(GaussModel::g(t,d,b,1,e)|e,spread)", "t,e", {"g", "1", "e"}, "'g=e'"},
      {errors + "PROD::model(Decay::s(t,a,GaussModel::g(t,d,b),SingleSided),spread)", "t,e", {"g"}, "'g=1'"},
      {"Decay::model(t,a,GaussModel::g(t,d,b,c),DoubleSided)", "t", {"g", "c"}, "'g=c'"},
      {"Decay::model(t,a,GaussModel::g(t,d,b,0.5,prod::p(c,f)),SingleSided)", "t", {"g", "0.5", "p"}, "'g=p'"}};
  for (const auto& [parts, observables, scale, sign] : examples) {
    INFO(parts);
    roofit root;
    root.make("t[-4,6];" + parts);
    root.generate(observables);
    CHECK_REFUSED(data_error, root.exported().likelihood(), "('g')", "scale factors", sign);
    root.check_export(1e-6, {}, 0, {.scales = {scale}});
  }
}

TEST_CASE_METHOD(roofit, "ROOT's weights, bins and joint products give RooFit's NLL") {
  SECTION("weights") {
    make("SUM::model(n*Gaussian::peak(x,a,b),k*Exponential::fall(x,d))");
    RooDataSet events{"data", "", w.argSet("x"), RooFit::WeightVar()};
    for (int i = 0; i < 40; ++i) {
      w.var("x")->setVal(0.6 + 0.1 * i);
      events.add(w.argSet("x"), 3 - 0.08 * i);
    }
    w.import(events);
    check_export();
  }
  SECTION("bins") {
    make("SUM::whole(n*Gaussian::peak(x,a,b),k*Exponential::fall(x,d));BinSamplingPdf::model(x,whole,1e-9)");
    w.var("x")->setBins(9);
    w.import(*std::unique_ptr<RooDataHist>{w.pdf("whole")->generateBinned(w.argSet("x"), 200)},
             RooFit::Rename("data"));
    check_export();
  }
  SECTION("a product that is normalised as a whole") {
    make("PROD::model(Gaussian::moving(x,sum::m(a,y),b),Polynomial::line(y,{f}))");
    generate("x,y");
    check_export(1e-4, {}, 0, {.products = ff::hs3_products::together});
  }
}

TEST_CASE_METHOD(roofit, "a simultaneous analysis with constraints gives RooFit's fit") {
  make("run[one=3,two=5];Gaussian::usual(b0[0.75,0,1],b,0.1);Gaussian::turned(d,d0[-0.3,-0.5,0],0.2);Poisson::"
       "counted(k0[70],k);Lognormal::skewed(a0[2.1],"
       "a,1.2);"
       "PROD::first(SUM::s1(n*Gaussian::peak(x,a,b),k*Exponential::fall(x,d)),usual,counted);"
       "PROD::second(SUM::s2(k*peak),usual,turned,skewed);SIMUL::model(run,one=first,two=second)");
  w.var("b0")->setConstant();
  w.var("d0")->setConstant();
  w.var("a0")->setRange(1e-3, 100);
  RooAbsData& data = generate("x,run");
  RooFit::ModelConfig config{"config", &w};
  config.SetPdf("model");
  config.SetObservables("x,run");
  config.SetParametersOfInterest("n");
  config.SetGlobalObservables("b0,d0,k0,a0");
  w.import(config);

  const ff::workspace file = exported();
  CHECK(file.data().size() == 200);
  CHECK(file.category("run").labels() == std::vector<std::string>{"one", "two"});
  CHECK_THAT((ff::likelihood{file.density(), file.data()} + file.constraints()).nll(),
             close_to(file.likelihood().nll()));
  CHECK_THAT(file.likelihood({.model = "model"}).nll(), close_to(file.likelihood().nll()));
  const RooArgSet measured = w.argSet("b0,d0,k0,a0");
  check_export(1e-6, RooFit::GlobalObservables(measured), 200 * std::log(2));

  const ff::fit_result ours = ff::fit(file.likelihood());
  const std::unique_ptr<RooFitResult> theirs{
      w.pdf("model")->fitTo(data, RooFit::GlobalObservables(measured), RooFit::Save(), RooFit::PrintLevel(-1))};
  REQUIRE(ours.valid());
  REQUIRE(ours.parameters().size() == theirs->floatParsFinal().size());
  for (const ff::parameter& p : ours.parameters()) {
    const RooRealVar& found = *w.var(p.name());
    CHECK_THAT(ours[p].value, near(found.getVal(), 0.05 * found.getError()));
    CHECK_THAT(ours[p].error, near(found.getError(), 0.03 * found.getError()));
  }
}

TEST_CASE("ROOT imports the reference models, and gets our NLL") {
  for (const std::string& name : reference::names) {
    const reference::model model{name};
    const ff::likelihood like{model.pdf(), model.data()};
    CHECK_THAT(nll_in_root(like), near(like.nll(), 1e-6));
  }
}

TEST_CASE("ROOT imports every shape, and gets our NLL") {
  const ff::observable x{"x", 0.5, 5}, y{"y", -1, 1}, t{"t", -10, 10}, u{"u", -10, 10};
  const ff::parameter a{"a", 2}, b{"b", 0.7}, c{"c", 1.3}, d{"d", -0.4}, f{"f", 0.3}, odd{"pi", 1.5};
  const std::vector<std::pair<std::string, std::vector<ff::expression>>> shapes{
      {"gaussian", {a, 2 * b}},
      {"bifurcated_gaussian", {a, b, c}},
      {"exponential", {d}},
      {"polynomial", {b, f}},
      {"chebyshev", {f, d}},
      {"bernstein", {a, b, 1.0}},
      {"argus", {5.5, d, 0.5}},
      {"crystal_ball", {a, b, c, 3.0}},
      {"crystal_ball", {a, b, d, 3.0}},
      {"double_crystal_ball", {a, b, c, 3.0, 0.9, 2.0}},
      {"bifurcated_crystal_ball", {a, b, f, c, 3.0, 0.9, 2.0}},
      {"breit_wigner", {odd, b}},
      {"voigtian", {a, b, f}},
      {"johnson_su", {a, b, d, c}},
      {"power_law", {c}},
      {"landau", {a, b}},
      {"log_normal", {a, c}},
      {"log_normal", {a, b}},
      {"gamma_shape", {a, b, 0.1}},
      {"chi_square_shape", {a + c}},
      {"student_t", {a, b, c}},
      {"novosibirsk", {a, b, f}},
      {"bukin", {a, b, f, d, d}},
      {"cruijff", {a, b, c, f, 0.1}},
      {"dstar_d0", {0.4, b, c, f}},
      {"hypatia", {-c, 0.0, 0.0, b, a, 1.0, 2.0, c, 3.0}},
      {"hypatia", {-c, f, 0.1, b, a, 1.0, 2.0, c, 3.0}}};
  for (const auto& [name, arguments] : shapes)
    check_import(reference::shape_named(name, x, arguments), name == "landau" ? 1e-4 : 1e-5);

  const ff::pdf peak = ff::gaussian(x, a, b);
  check_import(ff::mix(f, peak, ff::uniform(x)));
  check_import(ff::mix(f, peak, ff::histogram(x, {0.5, 1, 2, 5}, {1, 4, 2})));
  check_import(ff::mix(f, peak * ff::uniform(y),
                       ff::interpolated_histogram({{x, 2}, {y, 3}}, {1, 2, 3, 4, 5, 9}, {.order = 0})));
  check_import(a * (30 * peak) + ff::named("Rest", 40 * ff::uniform(x)));
  check_import(peak * ff::shape(x, [&](auto m) { return select(m < a, 1 + erf(m - a), cos(f * (m - a))); }));
  check_import(ff::parse_shape({x}, "exp(x/a) + max(a, x) + expm1(m) + am*a",
                               {a, ff::parameter{"m", 1}, ff::parameter{"am", 1}}));
  check_import(ff::spline(x, {0.5, 2, 5}, {a, b, c, 1.0, f}));
  check_import(ff::multivariate_gaussian({t, u}, {a, d}, {{1, 0.4}, {0.4, 1.5}}));
  check_import(ff::decay(t, a, 0.1, b));
  check_import(ff::decay(t, a, 0.1, 2 * f));
  check_import(ff::b_decay(t, {.tau = a, .sides = ff::decay_sides::both}, {f, {d, b}, {0.0, c}}));
  check_import(
      ff::b_decay(t, {.tau = a, .delta_gamma = 0.1, .delta_m = c, .sinh = f, .cos = d, .sin = 0.2}, {0.0, b}));
  check_import(ff::convolution(t, ff::bifurcated_gaussian(t, d, b, c), ff::gaussian(t, 0.0, b)), 2e-3);
}

TEST_CASE("ROOT imports a simultaneous model, and a likelihood of several terms") {
  const ff::observable x{"x", 0.5, 5};
  const ff::category run{"run", {"one", "two"}};
  const ff::parameter a{"a", 2}, b{"b", 0.7}, n{"n", 50};
  const ff::any_model model =
      ff::simultaneous(run, {{"one", n * ff::gaussian(x, a, b)}, {"two", 2 * n * ff::exponential(x, -b)}});
  roofit alone;
  REQUIRE(RooJSONFactoryWSTool{alone.w}.importJSONfromString(ff::to_hs3(model)));
  const ff::dataset drawn = ff::generate(model, {.events = 200, .seed = 1});
  RooDataSet events{"data", "", alone.w.argSet("x,run")};
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    alone.w.var("x")->setVal(drawn[x][i]);
    alone.w.cat("run")->setIndex(static_cast<int>(drawn[run][i]));
    events.add(alone.w.argSet("x,run"));
  }
  alone.w.import(events);
  const ff::likelihood like{model, drawn};
  CHECK_THAT(alone.nll(), near(like.nll() + 200 * std::log(2), 1e-6));

  roofit whole;
  REQUIRE(RooJSONFactoryWSTool{whole.w}.importJSONfromString(ff::to_hs3(like + ff::constraint{a, 2, 0.1})));
  double sum = 0;
  for (const std::string part : {"_1", "_2"}) sum += whole.nll({}, {}, part);
  CHECK_THAT(sum, near(like.nll(), 1e-6));
  CHECK(whole.w.set("analysis_ExternalConstraints")->find("constraint_1") != nullptr);
}
