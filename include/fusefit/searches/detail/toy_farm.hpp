// Runs the toys of a search: on threads and ranks, with a checkpoint and a progress bar.
#pragma once

#include <fusefit/detail/util/progress_bar.hpp>
#include <fusefit/searches/detail/experiment.hpp>
#include <fusefit/searches/detail/statistics_file.hpp>
#include <fusefit/searches/detail/team.hpp>
#include <fusefit/searches/detail/toy_fitter.hpp>
#include <fusefit/searches/options.hpp>
#include <fusefit/toys/detail/toy_threads.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Toys of one hypothesis.
struct toy_set {
  best_fit truth;
  parameter_point point; ///< all the parameters of that
  std::vector<toy_test> tests;
  sided side = sided::both;
  std::size_t size = 0;
  bool is_thorough = false;
  bool is_smooth = false; ///< no free parameter moves a kink or a step
};

/// For each test, its statistic in each toy; NaN where a fit failed.
using toy_columns = std::vector<std::vector<double>>;

class toy_farm {
public:
  /// The experiment and the options must outlive it.
  toy_farm(const experiment& source, fit_rules rules, const search_options& options, std::size_t events)
      : source_(&source), rules_(std::move(rules)), options_(&options),
        team_(options.ranks ? options.ranks : std::make_shared<const team>()),
        threads_(source.common_backend().value_or(backend{"reference"}), options.threads,
                 static_cast<double>(events)),
        workers_(threads_.count) {
    if (options.checkpoint.empty() && team_->size() == 1) return;
    digest identity{bits_that_machines_round};
    source.identify(identity);
    identity.add_text(rules_.strength.name());
    identity.add_numbers(std::array{rules_.range.lo, rules_.penalty});
    demand_same(concat(identity.text(), " with the seed ", options.seed), "likelihood");
    (void)team_->gather([&] {
      if (team_->rank() == 0 && !options.checkpoint.empty())
        file_.emplace(options.checkpoint, options.seed, identity.text());
      return "";
    });
  }

  toy_columns run(const toy_set& toys) {
    harvest done{name_of(toys),
                 toy_columns(toys.tests.size(), std::vector<double>(toys.size)),
                 std::vector<bool>(toys.size),
                 {team_->rank() == 0 ? options_->progress : nullptr, toys.size,
                  concat("toys with ", rules_.strength.name(), " = ",
                         rules_.strength.blinded() ? "blinded" : significant(toys.truth.strength, 4))}};
    demand_same(concat(toys.size, " of the set ", done.set), "toys");
    for (const std::string& lines : team_->gather([&] { return file_ ? file_->take(done.set) : ""; }))
      done.add(lines);
    std::function<outcome(random_stream&)> make;
    // A round takes about a second. After each, the ranks exchange their toys and those are saved.
    for (std::size_t round = threads_.count; done.first_missing() < toys.size;) {
      const auto start = std::chrono::steady_clock::now();
      const std::vector<std::string> texts = team_->gather([&] {
        if (!make) make = source_->toys(toys.truth.chosen, toys.point);
        return run_round(toys, make, done, round);
      });
      if (std::chrono::steady_clock::now() - start < std::chrono::milliseconds{500}) round *= 2;
      for (std::size_t rank = 0; rank < texts.size(); ++rank)
        if (rank != team_->rank()) done.add(texts[rank]);
      (void)team_->gather([&] {
        if (file_) file_->add(join(texts, ""));
        return "";
      });
    }
    return std::move(done.columns);
  }

private:
  /// The toys that a set has so far.
  struct harvest {
    std::string set;
    toy_columns columns;
    std::vector<bool> present;
    progress_bar bar;
    std::size_t whole = 0; ///< none is missing before this

    /// A file may hold more toys than are asked for now.
    void add(std::size_t number, std::span<const double> values) {
      if (number >= present.size() || present[number] || values.size() != columns.size()) return;
      present[number] = true;
      for (std::size_t i = 0; i < values.size(); ++i) columns[i][number] = values[i];
      bar.add(std::ranges::any_of(values, [](double value) { return std::isnan(value); }));
    }

    void add(std::string_view lines) {
      for (const std::string_view line : whole_lines(lines))
        if (const std::optional<toy_statistics> toy = toy_statistics::from(line)) add(toy->number, toy->values);
    }

    std::size_t first_missing() {
      while (whole < present.size() && present[whole]) ++whole;
      return whole;
    }
  };

  void demand_same(const std::string& own, const char* what) const {
    const std::vector<std::string> all = team_->gather([&] { return own; });
    for (std::size_t rank = 1; rank < all.size(); ++rank)
      if (all[rank] != all.front())
        throw usage_error(
            concat("rank ", rank, " differs from rank 0 in its ", what, ": ", all[rank], " against ", all.front()));
  }

  static std::string name_of(const toy_set& toys) {
    digest name{bits_that_machines_round};
    name.add_numbers(std::array{toys.truth.strength, static_cast<double>(toys.side)});
    for (const auto& [strength, mass] : toys.tests) {
      name.add_text(mass ? mass->target.name() : "");
      name.add_numbers(std::array{strength, mass ? mass->value : 0});
    }
    return name.text();
  }

  /// Runs up to so many of this rank's toys. Returns their lines, if a file or another rank wants them.
  std::string run_round(const toy_set& toys, const std::function<outcome(random_stream&)>& make, harvest& done,
                        std::size_t most) {
    std::vector<std::size_t> own;
    for (std::size_t number = done.first_missing(); number < toys.size && own.size() < most; ++number)
      if (!done.present[number] && number % team_->size() == team_->rank()) own.push_back(number);
    std::vector<double> all(own.size() * toys.tests.size());
    const auto statistics_of = [&](std::size_t i) {
      return std::span{all}.subspan(i * toys.tests.size(), toys.tests.size());
    };
    threads_.for_each(own.size(), [&](std::size_t i, std::size_t thread) {
      // Toys with a signal share their random numbers, so that a p-value changes smoothly with the strength.
      random_stream random{options_->seed, 2 * own[i] + (toys.truth.strength == options_->no_signal ? 0 : 1)};
      toy_fitter& fits = worker(thread, toys.is_thorough);
      source_->take(fits.fits(), make(random));
      fits.test(toys.tests, toys.side, toys.truth, toys.is_smooth && !toys.is_thorough, statistics_of(i));
    });
    std::string lines;
    for (std::size_t i = 0; i < own.size(); ++i) {
      const std::span<const double> statistics = statistics_of(i);
      done.add(own[i], statistics);
      if (file_ || team_->size() > 1)
        lines += toy_statistics{done.set, own[i], {statistics.begin(), statistics.end()}}.line();
    }
    return lines;
  }

  toy_fitter& worker(std::size_t thread, bool is_thorough) {
    std::unique_ptr<toy_fitter>& own = workers_[thread];
    if (!own || own->fits().rules().is_thorough != is_thorough) {
      fit_rules rules = rules_;
      rules.is_thorough = is_thorough;
      own = std::make_unique<toy_fitter>(
          source_->replica(rules, source_->common_backend() ? std::optional{threads_.runs_on} : std::nullopt));
    }
    return *own;
  }

  const experiment* source_;
  fit_rules rules_;
  const search_options* options_;
  process_team team_;
  toy_threads threads_;
  std::vector<std::unique_ptr<toy_fitter>> workers_; ///< each thread compiles the likelihood once
  std::optional<statistics_file> file_;
};

} // namespace fusefit::detail
