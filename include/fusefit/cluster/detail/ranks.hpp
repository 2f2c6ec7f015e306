// Joins the ranks' results, in rank order and with 2Sum, so that every rank has the same bits.
#pragma once

#include <fusefit/cluster/detail/communicator.hpp>
#include <fusefit/detail/math/random.hpp>
#include <fusefit/likelihood/detail/call_at.hpp>
#include <fusefit/model/detail/digest.hpp>
#include <fusefit/model/detail/printer.hpp>
#include <fusefit/searches/detail/team.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

inline event_range even_share(const communicator& ranks, std::size_t events) {
  const auto start = [&](std::size_t r) { return events / ranks.size() * r + std::min(r, events % ranks.size()); };
  return {start(ranks.rank()), start(ranks.rank() + 1)};
}

class mpi_peers final : public peers {
public:
  explicit mpi_peers(const communicator& ranks) : ranks_(ranks) {}

  [[nodiscard]] bool is_first() const override { return ranks_.rank() == 0; }
  [[nodiscard]] event_range share_of(std::size_t rows) const override { return even_share(ranks_, rows); }
  [[nodiscard]] std::string describe() const override {
    return concat("MPI rank ", ranks_.rank(), " of ", ranks_.size());
  }

  /// One collective call. Its first number is a digest of the point, or -1 from a rank that has failed.
  void add(std::span<double> results, std::span<const double> parameters,
           const std::exception_ptr& failure) override {
    std::uint64_t digest = 0;
    for (const double x : parameters) digest = scramble(digest + std::bit_cast<std::uint64_t>(x));
    own_.assign(1, failure ? -1 : static_cast<double>(digest >> 12U));
    own_.insert(own_.end(), results.begin(), results.end());
    ranks_.gather(own_, all_);
    for (std::size_t r = 0; r < ranks_.size(); ++r)
      if (all_[r * own_.size()] < 0) ranks_.share_failure(failure);
    for (std::size_t r = 1; r < ranks_.size(); ++r)
      if (all_[r * own_.size()] != all_.front())
        throw usage_error(concat("rank ", r, " was asked for other parameter values than rank 0"));
    for (std::size_t i = 0; i < results.size(); ++i) {
      compensated sum;
      for (std::size_t r = 0; r < ranks_.size(); ++r) sum += all_[r * own_.size() + 1 + i];
      results[i] = sum.value();
    }
  }

  std::string first_text(const std::string& text) override {
    const std::vector<std::string> all = ranks_.gather(text);
    for (std::size_t r = 0; r < all.size(); ++r)
      if (!all[r].empty()) return concat("rank ", r, ": ", all[r]);
    return {};
  }

private:
  communicator ranks_;
  std::vector<double> own_;
  std::vector<double> all_;
};

class mpi_team final : public team {
public:
  explicit mpi_team(const communicator& ranks) : ranks_(ranks) {}

  [[nodiscard]] std::size_t rank() const override { return ranks_.rank(); }
  [[nodiscard]] std::size_t size() const override { return ranks_.size(); }

  [[nodiscard]] std::vector<std::string> gather(const std::function<std::string()>& make) const override {
    std::string own;
    ranks_.together([&] { own = make(); });
    return ranks_.gather(own);
  }

private:
  communicator ranks_;
};

/// All ranks have the same histograms and points. They count once, as constraints do, so the others leave them out.
inline void leave_bins_to_first(likelihood_parts& parts) {
  for (std::size_t t = 0; t < parts.terms.size(); ++t) {
    if (!parts.terms[t]->binned) continue;
    likelihood_term& term = parts.own_term(t);
    binned_rows rows = *term.binned;
    rows.events = {};
    term.binned = std::make_shared<const binned_rows>(std::move(rows));
    term.data = dataset{event_table{term.data.observables(), term.data.weighted()}};
  }
}

/// What must agree between the ranks' likelihoods: the models as declared, the bins, and the constraints. A source
/// model's patches follow its photons, so of those only the predicted counts are compared.
inline std::string formulas_text(const likelihood_parts& parts) {
  constexpr std::size_t shown = 300;
  digest all{bits_that_machines_round};
  std::string models;
  for (const expression& formula : parts.constraint_formulas()) all.add_formula(formula);
  for (const auto& term : parts.terms) {
    if (term->declared) {
      all.add_model(*term->declared);
      if (models.size() < shown) models += ' ' + model_printer{*term->declared, shown}.text();
    } else if (term->binned) {
      if (!term->binned->is_first) continue;
      term->binned->source->identify(all);
      identify_sample(term->binned->source->observed(), all);
    } else if (term->yields) {
      all.add_formula(*term->yields);
    }
  }
  return all.text() + models;
}

inline std::string parameters_text(const likelihood& like) {
  std::size_t p = 0;
  return join(like.all_parameters(), ", ", [&](const parameter& target) {
    return concat(target.name(), " = ", like.settings().values[p++],
                  contains(like.parameters(), target) ? concat(" in [", target.min(), ", ", target.max(), ']')
                                                      : " fixed");
  });
}

} // namespace fusefit::detail
