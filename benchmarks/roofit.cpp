// The same models in RooFit.
#include "rivals.hpp"

#ifdef BENCH_WITH_ROOT
#include <RooAddPdf.h>
#include <RooArgusBG.h>
#include <RooBDecay.h>
#include <RooBernstein.h>
#include <RooBifurGauss.h>
#include <RooBreitWigner.h>
#include <RooCBShape.h>
#include <RooCategory.h>
#include <RooChebychev.h>
#include <RooCrystalBall.h>
#include <RooDataHist.h>
#include <RooDataSet.h>
#include <RooDecay.h>
#include <RooExponential.h>
#include <RooFFTConvPdf.h>
#include <RooFormulaVar.h>
#include <RooGaussModel.h>
#include <RooGaussian.h>
#include <RooHistPdf.h>
#include <RooJohnson.h>
#include <RooLandau.h>
#include <RooMCStudy.h>
#include <RooMinimizer.h>
#include <RooMsgService.h>
#include <RooPolynomial.h>
#include <RooPowerSum.h>
#include <RooProdPdf.h>
#include <RooRandom.h>
#include <RooRealVar.h>
#include <RooStats/FrequentistCalculator.h>
#include <RooStats/HypoTestInverter.h>
#include <RooStats/ProfileLikelihoodTestStat.h>
#include <RooStats/ToyMCSampler.h>
#include <RooUniform.h>
#include <RooVoigtian.h>
#include <RooWorkspace.h>
#include <TEnv.h>

#include <cmath>
#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace bench {
namespace {

class workspace {
public:
  explicit workspace(const problem& given) : given_(given) {
    // RooFit loads its kernels once a process, and by default those without SIMD.
    if (const char* const kernels = std::getenv("ROOFIT_KERNELS")) // NOLINT(concurrency-mt-unsafe): one thread
      gEnv->SetValue("RooFit.BatchCompute", kernels);
    RooMsgService::instance().setGlobalKillBelow(RooFit::ERROR);
    RooMsgService::instance().setSilentMode(true);
    for (int stream = 0; stream < 2; ++stream) RooMsgService::instance().setStreamStatus(stream, false);
    for (const variable& v : given.variables) {
      RooRealVar& made = *variables_.emplace_back(&make<RooRealVar>(v.value));
      made.setConstant(v.fixed);
      if (!v.fixed && std::isfinite(v.min)) made.setMin(v.min);
      if (!v.fixed && std::isfinite(v.max)) made.setMax(v.max);
    }
    tag_.defineTypes({{"Bbar", -1}, {"B", 1}});
    for (const column& c : given.columns) {
      columns_.push_back(&make<RooRealVar>(c.min, c.max));
      observables_.add(c.is_tag ? static_cast<RooAbsArg&>(tag_) : *columns_.back());
      if (c.is_condition) conditions_.add(*columns_.back());
    }
    pdf_ = &build(given.model);
    data_ = std::make_unique<RooDataSet>("data", "data", observables_);
    for (std::size_t event = 0; event < given.columns.front().values.size(); ++event) {
      move_to(event);
      data_->add(observables_);
    }
  }

  workspace(const workspace&) = delete;
  workspace(workspace&&) = delete;
  workspace& operator=(const workspace&) = delete;
  workspace& operator=(workspace&&) = delete;

  ~workspace() {
    while (!owned_.empty()) owned_.pop_back(); // users before what they use
  }

  void set(std::span<const double> x) const {
    for (std::size_t i = 0; i < x.size(); ++i) variables_[i]->setVal(x[i]);
  }

  void move_to(std::size_t event) {
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      columns_[c]->setVal(given_.columns[c].values[event]);
      if (given_.columns[c].is_tag) tag_.setIndex(static_cast<int>(given_.columns[c].values[event]));
    }
  }

  [[nodiscard]] double log_density() const { return std::log(pdf_->getVal(observables_)); }

  /// Each fit starts afresh, with first steps of a hundredth of each value, and a tenth of that for a mean or a
  /// frequency.
  void reset() const {
    for (std::size_t i = 0; i < variables_.size(); ++i) {
      const variable& v = given_.variables[i];
      variables_[i]->setVal(v.value);
      variables_[i]->setError(std::max(std::abs(v.value), 0.1) *
                              (v.name.ends_with("mean") || v.name == "delta_m" ? 1e-3 : 1e-2));
    }
  }

  [[nodiscard]] std::unique_ptr<RooAbsReal> nll(const std::string& backend) const {
    const RooCmdArg conditions = conditions_.empty() ? RooCmdArg{} : RooFit::ConditionalObservables(conditions_);
    return std::unique_ptr<RooAbsReal>{pdf_->createNLL(*data_, RooFit::EvalBackend(backend), conditions)};
  }

  [[nodiscard]] std::size_t run_toys(std::size_t toys, std::size_t events) const {
    reset();
    RooMCStudy study{*pdf_, observables_, RooFit::Silence(), RooFit::FitOptions(RooFit::EvalBackend("cpu"))};
    study.generateAndFit(static_cast<int>(toys), static_cast<int>(events));
    return static_cast<std::size_t>(study.fitParDataSet().numEntries());
  }

  /// With the settings that ROOT's own tutorial calls optimised.
  [[nodiscard]] std::array<double, 2> run_limit(const limit_task& task, const std::string& backend) const {
    reset();
    RooFit::EvalBackend::defaultValue() = RooFit::EvalBackend{backend}.value();
    RooRandom::randomGenerator()->SetSeed(1);
    const std::unique_ptr<RooAbsData> data =
        task.bins != 0 ? binned(task.bins) : std::make_unique<RooDataSet>(*data_);
    RooWorkspace space;
    RooStats::ModelConfig with_signal{"with_signal", &space};
    with_signal.SetPdf(*pdf_);
    with_signal.SetObservables(observables_);
    with_signal.SetParametersOfInterest(RooArgSet{*variables_.front()});
    RooArgSet nuisances;
    for (std::size_t i = 1; i < variables_.size(); ++i)
      if (!variables_[i]->isConstant()) nuisances.add(*variables_[i]);
    with_signal.SetNuisanceParameters(nuisances);
    RooRealVar& strength = *space.var(variables_.front()->GetName());
    with_signal.SetSnapshot(RooArgSet{strength});
    RooStats::ModelConfig without{with_signal};
    without.SetName("without");
    strength.setVal(0);
    without.SetSnapshot(RooArgSet{strength});

    RooStats::ProfileLikelihoodTestStat statistic{*with_signal.GetPdf()};
    statistic.SetOneSided(true);
    statistic.SetReuseNLL(true);
    statistic.SetStrategy(0);
    statistic.SetPrintLevel(0);
    RooStats::FrequentistCalculator calculator{*data, without, with_signal};
    calculator.SetToys(static_cast<int>(task.toys), static_cast<int>(task.toys));
    auto& sampler = dynamic_cast<RooStats::ToyMCSampler&>(*calculator.GetTestStatSampler());
    sampler.SetTestStatistic(&statistic);
    sampler.SetGenerateBinned(task.bins != 0);
    sampler.SetUseMultiGen(true);
    RooStats::HypoTestInverter inverter{calculator, &strength, 0.05};
    inverter.UseCLs(true);
    inverter.SetVerbose(0);
    inverter.SetFixedScan(static_cast<int>(task.values.size()), task.values.front(), task.values.back());
    const std::unique_ptr<RooStats::HypoTestInverterResult> result{inverter.GetInterval()};
    return {result->UpperLimit(), result->UpperLimitEstimatedError()};
  }

private:
  /// As weighted events, since that is what RooStats' binned toys are.
  [[nodiscard]] std::unique_ptr<RooDataSet> binned(int bins) const {
    columns_.front()->setBins(bins);
    const RooDataHist counts{"counts", "counts", observables_, *data_};
    auto weighted = std::make_unique<RooDataSet>("bins", "bins", observables_, RooFit::WeightVar());
    for (int bin = 0; bin < bins; ++bin) weighted->add(*counts.get(bin), counts.weight(bin));
    return weighted;
  }

  template <std::derived_from<TObject> T, class... Arguments>
  T& make(Arguments&&... arguments) {
    const std::string name = "object" + std::to_string(names_++);
    return static_cast<T&>(*owned_.emplace_back(
        std::make_unique<T>(name.c_str(), name.c_str(), std::forward<Arguments>(arguments)...)));
  }

  RooAbsPdf& build(const part& from) {
    RooArgList list;
    RooArgList children;
    for (const std::size_t i : from.arguments) list.add(*variables_[i]);
    for (const part& child : from.children) children.add(build(child));
    const auto p = [&](std::size_t i) -> RooRealVar& { return *variables_[from.arguments[i]]; };
    RooRealVar& x = *columns_[from.column];
    const std::string& kind = from.kind;
    if (kind == "product") return make<RooProdPdf>(children);
    if (kind == "mix" || kind == "extended") return make<RooAddPdf>(children, list);
    if (kind == "uniform") return make<RooUniform>(RooArgSet{x});
    if (kind == "gaussian") return make<RooGaussian>(x, p(0), p(1));
    if (kind == "exponential") return make<RooExponential>(x, p(0));
    if (kind == "polynomial") return make<RooPolynomial>(x, list);
    if (kind == "chebyshev") return make<RooChebychev>(x, list);
    if (kind == "bernstein") return make<RooBernstein>(x, list);
    if (kind == "argus") return make<RooArgusBG>(x, p(0), p(1), p(2));
    if (kind == "power_law")
      return make<RooPowerSum>(x, RooArgList{make<RooRealVar>(1.0)},
                               RooArgList{make<RooFormulaVar>("-x[0]", list)});
    if (kind == "bifurcated_gaussian") return make<RooBifurGauss>(x, p(0), p(1), p(2));
    if (kind == "crystal_ball") return make<RooCBShape>(x, p(0), p(1), p(2), p(3));
    if (kind == "double_crystal_ball") return make<RooCrystalBall>(x, p(0), p(1), p(2), p(3), p(4), p(5));
    if (kind == "breit_wigner") return make<RooBreitWigner>(x, p(0), p(1));
    if (kind == "voigtian") return make<RooVoigtian>(x, p(0), p(1), p(2));
    if (kind == "johnson_su") return make<RooJohnson>(x, p(0), p(1), p(2), p(3));
    if (kind == "decay") return make<RooDecay>(x, p(0), make<RooGaussModel>(x, p(1), p(2)), RooDecay::SingleSided);
    // The cpu backend loses the tag in a RooProduct.
    const auto tagged = [&](RooRealVar& size) -> RooAbsReal& {
      return make<RooFormulaVar>("x[0] * x[1]", RooArgList{size, tag_});
    };
    if (kind == "landau") return make<RooLandau>(x, p(0), p(1));
    if (kind ==
        "b_decay") // tau, delta_gamma, delta_m, cosh, sinh, cos and sin over the tag, bias, scale of the error
      return make<RooBDecay>(x, p(0), p(1), p(3), p(4), tagged(p(5)), tagged(p(6)), p(2),
                             make<RooGaussModel>(x, p(7), p(8), *columns_.back()), RooBDecay::SingleSided);
    if (kind == "convolution") {
      x.setBins(given_.fft_bins, "cache");
      return make<RooFFTConvPdf>(x, dynamic_cast<RooAbsPdf&>(children[0]), dynamic_cast<RooAbsPdf&>(children[1]));
    }
    if (kind != "histogram") throw std::runtime_error("no RooFit shape is set up for " + kind);
    x.setBins(static_cast<int>(given_.histogram.size()));
    auto& bins = make<RooDataHist>(RooArgSet{x});
    for (std::size_t i = 0; i < given_.histogram.size(); ++i) bins.set(i, given_.histogram[i], 0);
    return make<RooHistPdf>(RooArgSet{x}, bins);
  }

  problem given_;
  std::size_t names_ = 0;
  std::vector<std::unique_ptr<TObject>> owned_;
  std::vector<RooRealVar*> variables_;
  std::vector<RooRealVar*> columns_;
  RooCategory tag_{"tag", "tag"};
  RooArgSet observables_;
  RooArgSet conditions_;
  RooAbsPdf* pdf_ = nullptr;
  std::unique_ptr<RooDataSet> data_;
};

} // namespace

function roofit_call(const problem& given, const std::string& backend) {
  const auto space = std::make_shared<workspace>(given);
  const std::shared_ptr<RooAbsReal> nll{space->nll(backend).release(),
                                        [space](RooAbsReal* made) { std::default_delete<RooAbsReal>{}(made); }};
  return [nll, model = space.get()](std::span<const double> x) {
    model->set(x);
    return nll->getVal();
  };
}

std::vector<double> roofit_log_density(const problem& given) {
  workspace space{given};
  std::vector<double> logarithms;
  for (std::size_t event = 0; event < given.columns.front().values.size(); ++event) {
    space.move_to(event);
    logarithms.push_back(space.log_density());
  }
  return logarithms;
}

std::function<double()> roofit_fit(const problem& given, const std::string& backend) {
  return [backend, space = std::make_shared<workspace>(given)] {
    space->reset();
    const std::unique_ptr<RooAbsReal> nll = space->nll(backend);
    RooMinimizer minimiser{*nll};
    minimiser.setPrintLevel(-1);
    minimiser.minimize("Minuit2", "Migrad");
    minimiser.hesse();
    return nll->getVal();
  };
}

std::function<std::size_t()> roofit_toys(const problem& given, std::size_t toys, std::size_t events) {
  return [=, space = std::make_shared<workspace>(given)] { return space->run_toys(toys, events); };
}

std::function<std::array<double, 2>()> roostats_limit(const problem& given, const limit_task& task,
                                                      const std::string& backend) {
  return [=, space = std::make_shared<workspace>(given)] { return space->run_limit(task, backend); };
}

} // namespace bench
#else
std::function<std::array<double, 2>()> bench::roostats_limit(const problem& /*given*/, const limit_task& /*task*/,
                                                             const std::string& /*backend*/) {
  return {};
}
bench::function bench::roofit_call(const problem& /*given*/, const std::string& /*backend*/) { return {}; }
std::vector<double> bench::roofit_log_density(const problem& /*given*/) { return {}; }
std::function<double()> bench::roofit_fit(const problem& /*given*/, const std::string& /*backend*/) { return {}; }
std::function<std::size_t()> bench::roofit_toys(const problem& /*given*/, std::size_t /*toys*/,
                                                std::size_t /*events*/) {
  return {};
}
#endif
