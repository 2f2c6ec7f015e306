// Joins the ranks' results, in rank order and with 2Sum, so that every rank has the same bits.
#pragma once

#include <fusefit/cluster/detail/communicator.hpp>
#include <fusefit/detail/math/random.hpp>
#include <fusefit/likelihood/detail/call_at.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace fusefit::detail {

class mpi_peers final : public peers {
public:
  explicit mpi_peers(const communicator& ranks) : ranks_(ranks) {}

  [[nodiscard]] bool is_first() const override { return ranks_.rank() == 0; }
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

/// A digest of some formulas: their operations, constants, tables, ranges and names.
inline std::uint64_t digest_of(const std::vector<expression>& formulas) {
  const auto mixed = [](std::uint64_t digest, double x) {
    return scramble(digest + std::bit_cast<std::uint64_t>(x));
  };
  const auto named = [](std::uint64_t digest, const std::string& name) {
    for (const char c : name) digest = scramble(digest + static_cast<unsigned char>(c));
    return digest;
  };
  term_list terms;
  std::vector<std::uint64_t> digests;
  std::uint64_t whole = 0;
  for (const expression& formula : formulas) {
    const std::size_t root = terms.add(formula);
    while (digests.size() < terms.size()) {
      const auto& [e, places] = terms[digests.size()];
      const term& t = e.root();
      std::uint64_t digest = mixed(static_cast<std::uint64_t>(t.code),
                                   static_cast<double>(static_cast<float>(std::clamp(t.number, -1e38, 1e38))));
      for (std::size_t i = 0; i < t.operands.size(); ++i) digest = scramble(digest + digests[places[i]]);
      if (t.parameter) digest = named(digest, t.parameter->name);
      if (t.observable) digest = named(digest, t.observable->name + range_text(as_observable(e)));
      if (t.attached.table)
        for (const double value : *t.attached.table) digest = mixed(digest, value);
      digests.push_back(digest);
    }
    whole = scramble(whole + digests[root]);
  }
  return whole;
}

/// What must agree between the ranks' likelihoods. A source model's patches follow its photons, so of those only
/// the predicted counts are compared.
inline std::string formulas_text(const likelihood_parts& parts) {
  std::vector<expression> formulas = parts.constraint_formulas();
  std::string names;
  for (const auto& term : parts.terms) {
    if (term->yields) formulas.push_back(*term->yields);
    if (!term->model) continue;
    formulas.push_back(term->summand.value());
    names += term->name + ' ';
  }
  return concat(to_text(digest_of(formulas), 16), ' ', names);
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
