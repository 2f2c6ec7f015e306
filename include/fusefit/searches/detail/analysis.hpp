// One search: the fits of its data, its Asimov samples, its toys, and what is to be reported of them.
#pragma once

#include <fusefit/searches/detail/doubts.hpp>
#include <fusefit/searches/detail/toy_farm.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The test statistic of one sample, as a function of the strength. It keeps its fits.
class statistic_curve {
public:
  /// The fitter must outlive it, with the same data.
  statistic_curve(fitter& fits, const best_fit& from) : fits_(&fits), best_(fits.free(from)) {}

  [[nodiscard]] const best_fit& best() const { return best_; }

  const best_fit& held(double value) {
    auto nearest = held_.lower_bound(value);
    if (nearest != held_.end() && nearest->first == value) return nearest->second;
    if (nearest != held_.begin()) --nearest;
    const bool is_guide = nearest != held_.end() && nearest->second.is_guide();
    return held_[value] = fits_->held(value, is_guide ? nearest->second : best_);
  }

  /// As fitter::statistic.
  double operator()(double value) {
    const double found = fits_->statistic(best_, held(value));
    if (std::isnan(found) && !failure_) failure_ = value;
    return found;
  }

  /// The root of q-tilde, which counts only a deficit.
  double root_below(double value) { return std::sqrt(std::abs(std::min((*this)(value), 0.0))); }

  /// A strength at which a fit has failed, if any has.
  [[nodiscard]] std::optional<double> failure() const { return failure_; }

private:
  fitter* fits_;
  best_fit best_;
  std::map<double, best_fit> held_;
  std::optional<double> failure_;
};

class analysis {
public:
  /// In a scan, `mass` is held at a value. The options must outlive it.
  analysis(const alternatives& like, const parameter& strength, const search_options& options,
           const std::optional<parameter>& mass = {})
      : options_(&options), choices_(checked_choices(like, strength, mass)),
        rules_{strength, checked_range(strength, options), like.penalty(), true}, fits_(choices_, rules_) {
    rules_.is_thorough = false;
    if (!mass) start_anew();
  }

  analysis(const analysis&) = delete;
  analysis(analysis&&) = delete;
  analysis& operator=(const analysis&) = delete;
  analysis& operator=(analysis&&) = delete;
  ~analysis() = default;

  void move_to(const setting& mass) {
    mass_ = mass;
    fits_.set(mass.target, mass.value);
    start_anew();
  }

  [[nodiscard]] const search_options& options() const { return *options_; }
  [[nodiscard]] const parameter& strength() const { return rules_.strength; }
  [[nodiscard]] interval range() const { return rules_.range; }
  [[nodiscard]] fitter& fits() { return fits_; }
  [[nodiscard]] statistic_curve& observed() { return *observed_; }

  /// For a discovery or a limit.
  void demand_no_signal_in_range() const {
    if (range().lo != options_->no_signal)
      throw usage_error(concat("parameter '", strength().name(), "' cannot fall below ", strength().min(),
                               ", but has the value ", options_->no_signal,
                               " without a signal: widen its limits, or set search_options::no_signal"));
  }

  /// Of the Asimov sample for a strength, with the nuisance parameters that fit the data best there. It is valid
  /// until the next is asked for.
  statistic_curve& asimov(double value) {
    const best_fit& truth = truth_at(value);
    check_fits(asimov_, "the Asimov sample");
    if (!asimov_fits_) asimov_fits_ = source().replica(rules_);
    if (mass_) asimov_fits_->set(mass_->target, mass_->value);
    source().take(*asimov_fits_, source().asimov(truth.chosen, point_of(fits_.at(truth))));
    return asimov_.emplace(*asimov_fits_, truth);
  }

  /// The strengths in which to look for a limit. Where none is excluded, the search must end before doubles do.
  interval reach() { return {range().lo, std::min(range().hi, observed_->best().strength + 1e8 * sensitivity())}; }

  /// The way from no signal to a strength that the last Asimov sample rejects by two sigma, with the nuisance
  /// parameters held. It is cheap, and serves as a scale.
  double sensitivity() {
    const double way =
        rise_to(
            2, [&](double value) { return std::sqrt(held_rise(value)); }, {range().lo, infinity}, 1) -
        range().lo;
    return std::isnan(way) ? 1 : way;
  }

  /// After asimov() without a signal. In a counting experiment, the NLL is the less of a parabola the fewer events
  /// there are. So its shape tells how many count.
  void warn_of_few_events() {
    constexpr double enough = 20;
    if (const double events = background_events(held_rise(range().lo + 2 * sensitivity()) / 4); events < enough)
      note(concat("too few events for the asymptotic formulae: about ",
                  decimals(std::min(events, enough - 1), events < 3 ? 1 : 0),
                  " of background lie under the signal, and they need ", enough, ". Set .toys"));
  }

  /// The statistics of toys with some strength, and the nuisance parameters that fit the data best there.
  toy_columns toys(double value, std::vector<toy_test> tests, sided side, std::size_t count) {
    const best_fit& truth = truth_at(value);
    for (toy_test& test : tests)
      if (!test.mass) test.mass = mass_;
    if (!farm_) farm_.emplace(source(), rules_, *options_, choices_.front().events());
    toy_columns found =
        farm_->run({truth, point_of(fits_.at(truth)), std::move(tests), side, count, has_rivals_, is_smooth()});
    report_.toys += count;
    for (std::size_t toy = 0; toy < count; ++toy)
      report_.failed +=
          std::ranges::any_of(found, [&](const auto& column) { return std::isnan(column[toy]); }) ? 1U : 0U;
    return found;
  }

  void note(const std::string& text) { enrol(report_.notes, text); }

  void fail(const std::string& why) {
    report_.valid = false;
    note(why);
  }

  /// Fails if a fit of the data has, or its model is not what it should be there.
  void check(const best_fit& fit) {
    const std::string where =
        strength().blinded() ? "" : concat(" at ", strength().name(), " = ", significant(fit.strength, 4));
    if (!fit.converged()) return fail(concat("the fit of the data ended as '", to_string(fit.status), '\'', where));
    if (const std::string fault = fit.is_guide() ? fault_of_model(fits_.at(fit)) : ""; !fault.empty())
      fail(concat("in the fit of the data", where, ", ", fault));
  }

  /// Fails if the data's NLL falls again beyond an upper limit, as it may where the signal interferes.
  void check_beyond(double limit) {
    const best_fit& held = observed_->held(limit);
    double last = fits_.at(held).nll();
    for (int step = 1; step <= 15; ++step) {
      const double value = range().lo + (limit - range().lo) * std::pow(1.4, step);
      if (value > range().hi) break;
      if (const double nll = fits_.at(held, value).nll(); nll < std::exchange(last, nll) - 0.01)
        return fail(concat("the fit gets better again at larger values of '", strength().name(),
                           "', so those may not be excluded: scan the profile, and give it a limit below them"));
    }
  }

  /// All that has come up since the last report.
  search_report report() {
    check(observed_->best());
    for (const std::string& doubt : doubts_about(fits_.at(observed_->best()), observed_->best().nll)) fail(doubt);
    check_fits(observed_, "the data");
    check_fits(asimov_, "the Asimov sample");
    if (!loose_.empty() && options_->toys == 0 && report_.toys == 0)
      fail(concat("without a signal, ", quoted_names(loose_),
                  " has no meaning, so the asymptotic formulae do not hold: "
                  "fix it, scan it, or set .toys"));
    if (100 * report_.failed > report_.toys)
      note("more than 1 % of the toys failed, which makes the result too cautious: limits on the nuisance "
           "parameters may help");
    report_.name = strength().name();
    report_.blinded = strength().blinded();
    return std::exchange(report_, {});
  }

private:
  static std::vector<likelihood> checked_choices(const alternatives& like, const parameter& strength,
                                                 const std::optional<parameter>& mass) {
    if (mass == strength) throw usage_error("a scan needs two different parameters for the strength and the mass");
    std::vector<likelihood> choices = like.choices();
    for (likelihood& choice : choices) {
      choice.release(strength);
      if (mass) choice.fix(*mass);
      for (const auto& term : choice.state().parts.terms)
        if (term->binned ? term->binned->source->weighted() : choice.weighted())
          throw usage_error(
              "a significance or a limit needs events without weights, whose NLL is a true likelihood");
    }
    return choices;
  }

  static interval checked_range(const parameter& strength, const search_options& options) {
    constexpr std::size_t most_toys = 100'000'000;
    if (!(options.confidence > 0.5 && options.confidence < 1))
      throw usage_error(concat("the confidence must lie between 0.5 and 1, but is ", options.confidence));
    if (options.toys > most_toys)
      throw usage_error(concat("there can be at most ", most_toys, " toys for a hypothesis"));
    if (!(std::isfinite(options.no_signal) && std::max(options.no_signal, strength.min()) < strength.max()))
      throw usage_error(concat("parameter '", strength.name(), "' has no room within its limits above ",
                               options.no_signal, ", which is its value without a signal"));
    return {std::max(options.no_signal, strength.min()), strength.max()};
  }

  void start_anew() {
    asimov_.reset();
    const best_fit& best = observed_.emplace(fits_, fits_.start()).best();
    if (best.nll == infinity)
      throw usage_error("the data are impossible for any signal: " +
                        fits_.at(fits_.start(), best.strength).explain());
    const double statistic = (*observed_)(range().lo); // which may find a better fit
    const best_fit& null = observed_->held(range().lo);
    loose_ = loose_parameters(fits_.at(null), fits_.at(null, std::min(range().lo + 1, range().middle())),
                              fits_.at(null.chosen == best.chosen ? best : null), strength(), statistic);
    has_rivals_ = has_rivals_ || best.has_rivals || null.has_rivals || !loose_.empty();
  }

  [[nodiscard]] bool is_smooth() const {
    for (std::size_t k = 0; k < choices_.size(); ++k)
      if (worst_at(objective{fits_.choice_at(k)}, observed_->best().points[k]) != roughness::none) return false;
    return true;
  }

  const best_fit& truth_at(double value) {
    const best_fit& truth = observed_->held(value);
    check(truth);
    return truth;
  }

  void check_fits(const std::optional<statistic_curve>& curve, const char* sample) {
    if (curve && curve->failure())
      fail(concat("a fit of ", sample,
                  " failed: limits on the nuisance parameters, or better start values, may help"));
  }

  /// Twice the rise of the Asimov sample's NLL from its minimum, along the strength alone.
  double held_rise(double value) {
    const best_fit& null = asimov_->held(range().lo);
    return std::max(2 * (asimov_fits_->at(null, value).nll() - asimov_fits_->at(null).nll()), 0.0);
  }

  const experiment& source() { return source_ ? *source_ : source_.emplace(choices_); }

  const search_options* options_;
  std::vector<likelihood> choices_;
  fit_rules rules_; ///< of toys and Asimov samples
  fitter fits_;
  std::optional<setting> mass_;
  std::optional<statistic_curve> observed_;
  std::vector<parameter> loose_;
  bool has_rivals_ = false; ///< at any mass so far
  std::optional<experiment> source_;
  std::optional<fitter> asimov_fits_;
  std::optional<statistic_curve> asimov_;
  std::optional<toy_farm> farm_;
  search_report report_;
};

/// Adds what came up at one mass of a scan. A note that differs only in its numbers is given for the first mass.
inline void add_report(search_report& whole, const search_report& part, const setting& mass) {
  const auto gist = [](std::string text) {
    std::erase_if(text, [](char c) { return c < 'a' || c > 'z' || c == 'e'; });
    return text;
  };
  whole = {part.name,
           whole.valid && part.valid,
           part.blinded,
           whole.toys + part.toys,
           whole.failed + part.failed,
           std::move(whole.notes)};
  for (const std::string& note : part.notes)
    if (const std::string placed =
            concat("first at ", mass.target.name(), " = ", significant(mass.value, 6), ": ", note);
        std::ranges::none_of(whole.notes, [&](const std::string& known) { return gist(known) == gist(placed); }))
      whole.notes.push_back(placed);
}

inline void check_masses(const parameter& mass, const std::vector<double>& masses) {
  if (masses.empty()) throw usage_error("a scan needs at least one mass");
  for (const double value : masses) check_value(mass, value);
  if (std::ranges::adjacent_find(masses, std::greater_equal{}) != masses.end())
    throw usage_error(concat("the values of '", mass.name(), "' in a scan must rise"));
}

} // namespace fusefit::detail
