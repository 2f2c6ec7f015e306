// Sums over Monte Carlo samples, on the backend of the term that they normalise, and shared among its processes.
//
// A sum that has no coefficient is done once, for all the kinds of call. The others read what does not change from
// kept columns.
#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/detail/integrate/scalar_program.hpp>
#include <fusefit/likelihood/detail/kept_columns.hpp>
#include <fusefit/likelihood/detail/peers.hpp>
#include <fusefit/likelihood/detail/terms.hpp>

#include <algorithm>
#include <cstddef>
#include <exception>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// Some sums that one loop does.
struct sample_loop {
  pass work;
  std::vector<node_id> coefficients;
  std::vector<std::size_t> totals_of_sums;
  std::vector<compensated> totals;
};

/// This process's share of one sample, with its engine.
class sample_table {
public:
  /// `moving` are the summands whose parts are worth keeping.
  sample_table(const graph& g, std::span<const node_id> moving, sample_points sample, backend runs_on,
               peers* others)
      : sample_(std::move(sample)), runs_on_(std::move(runs_on)), others_(others),
        rows_(others != nullptr ? others->share_of(sample_.size) : event_range{0, sample_.size}),
        kept_nodes_(worth_keeping(g, moving, rows_.size())),
        kept_(g, kept_nodes_, first_numbers(sample_.columns.size())) {}

  [[nodiscard]] sample_loop loop_for(const graph& g, std::span<const node_id> summands) const {
    std::vector<std::size_t> columns = first_numbers(sample_.columns.size());
    for (std::size_t i = 0; i < kept_nodes_.size(); ++i) columns.push_back(loop_body::first_kept + i);
    const loop_body body{g, summands, std::move(columns), kept_nodes_};
    const auto loop =
        std::make_shared<const event_loop>(std::make_shared<event_formula>(body, sample_.weights != nullptr),
                                           pass_kind::gradient, std::vector<bool>(body.coefficients.size()));
    sample_loop made{{{{loop}}, loop->totals()}, body.coefficients, {}, std::vector<compensated>(loop->totals())};
    for (const node_id root : body.roots) made.totals_of_sums.push_back(loop->moments.total_of(root));
    return made;
  }

  /// All processes call it together.
  void add_up(sample_loop& loop, std::span<const double> coefficients, std::span<double> sums) {
    std::exception_ptr failure;
    try {
      add_up_share(loop, coefficients);
    } catch (const std::exception&) {
      if (others_ == nullptr) throw;
      failure = std::current_exception();
    }
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = loop.totals[loop.totals_of_sums[i]].value();
    if (others_ != nullptr) others_->add(sums, {}, failure);
  }

  /// The sums that have no coefficient and have been done, by their summands.
  std::map<node_id, double> known;

private:
  void add_up_share(sample_loop& loop, std::span<const double> coefficients) {
    std::fill(loop.totals.begin(), loop.totals.end(), compensated{});
    if (rows_.size() == 0) return;
    if (!runner_) set_up(loop);
    const request work{{&workload_, &loop.work, coefficients}};
    runner_->start(work, {0, rows_.size()});
    runner_->add(work, {0, rows_.size()}, loop.totals);
  }

  /// At the first call, so that a likelihood which is only added to others costs nothing.
  void set_up(const sample_loop& first) {
    std::vector<const double*> columns;
    for (const double* const column : sample_.columns) columns.push_back(column + rows_.begin);
    if (!kept_nodes_.empty()) kept_.fill(store_, columns, rows_.size(), runs_on_);
    for (std::size_t i = 0; i < kept_nodes_.size(); ++i) columns.push_back(store_[i]);
    if (sample_.weights != nullptr) columns.push_back(sample_.weights + rows_.begin);
    workload_ = {{rows_.size(), std::move(columns)}};
    runner_ = runs_on_.make_engine();
    runner_->reserve(request{{&workload_, &first.work, {}}});
  }

  sample_points sample_;
  backend runs_on_;
  peers* others_;
  event_range rows_;
  std::vector<node_id> kept_nodes_;
  kept_columns kept_;
  column_store store_;
  workload workload_;
  std::unique_ptr<engine> runner_;
};

/// The sums over one sample that one kind of call needs.
class sample_job final : public quadrature_job {
public:
  sample_job(const graph& g, std::vector<node_id> summands, sample_table& table)
      : table_(&table), summands_(std::move(summands)) {
    const std::vector<node_id> moving = moving_among(g, summands_);
    std::vector<node_id> unknown;
    for (std::size_t i = 0, m = 0; i < summands_.size(); ++i) {
      is_moving_.push_back(m < moving.size() && moving[m] == summands_[i]);
      if (is_moving_.back())
        ++m;
      else if (!table.known.contains(summands_[i]))
        unknown.push_back(summands_[i]);
    }
    for (std::size_t first = 0; first < unknown.size(); first += most_in_a_loop) {
      const std::span some = std::span{unknown}.subspan(first, std::min(most_in_a_loop, unknown.size() - first));
      once_.push_back({{some.begin(), some.end()}, table.loop_for(g, some)});
    }
    each_call_ = table.loop_for(g, moving);
    sums_.resize(moving.size());
  }

  /// Those that have a coefficient, in their order.
  static std::vector<node_id> moving_among(const graph& g, std::vector<node_id> summands) {
    std::vector<char> moves(g.size());
    for (const node_id id : g.needed(summands, [](const node& n) { return !n.varies(); })) {
      const auto [a, b, c] = g[id].operands;
      moves[id] = static_cast<char>(g[id].varies() ? moves[a] != 0 || moves[b] != 0 || moves[c] != 0
                                                   : g[id].code != op::constant);
    }
    std::erase_if(summands, [&](node_id id) { return moves[id] == 0; });
    return summands;
  }

  [[nodiscard]] const std::vector<node_id>& coefficients() const override { return each_call_.coefficients; }

  void run(std::span<const double> coefficients, std::span<double> results) override {
    for (; !once_.empty(); once_.pop_back()) {
      auto& [summands, loop] = once_.back();
      if (std::ranges::all_of(summands, [&](node_id id) { return table_->known.contains(id); })) continue;
      std::vector<double> sums(summands.size());
      table_->add_up(loop, {}, sums);
      for (std::size_t i = 0; i < sums.size(); ++i) table_->known.emplace(summands[i], sums[i]);
    }
    if (!sums_.empty()) table_->add_up(each_call_, coefficients, sums_);
    for (std::size_t i = 0, m = 0; i < results.size(); ++i)
      results[i] = is_moving_[i] ? sums_[m++] : table_->known.at(summands_[i]);
  }

private:
  /// A device's compiler takes long over many more.
  static constexpr std::size_t most_in_a_loop = 512;

  sample_table* table_;
  std::vector<node_id> summands_;
  std::vector<bool> is_moving_;
  std::vector<std::pair<std::vector<node_id>, sample_loop>> once_;
  sample_loop each_call_;
  std::vector<double> sums_; ///< of that loop
};

/// The samples of a likelihood. All the jobs that it makes must come from one graph.
class sample_passes {
public:
  sample_passes(const likelihood_parts& parts, peers* others) : others_(others) {
    for (const auto& term : parts.terms)
      for (const model_node* shape : term->numerical_shapes)
        if (shape->sample) backends_.try_emplace(shape->sample->table.get(), term->runs_on);
  }

  sample_job_factory jobs() {
    return [this](const graph& g, const std::vector<node_id>& integrals,
                  const sample_points& sample) -> std::unique_ptr<quadrature_job> {
      const auto runs_on = backends_.find(sample.table.get());
      if (runs_on == backends_.end())
        return std::make_unique<sample_sums>(g, integrals, sample); // one of a constraint
      std::vector<node_id> summands = integrands_of(g, integrals);
      std::unique_ptr<sample_table>& table = tables_[sample.table.get()];
      if (!table)
        table = std::make_unique<sample_table>(g, sample_job::moving_among(g, summands), sample, runs_on->second,
                                               others_);
      return std::make_unique<sample_job>(g, std::move(summands), *table);
    };
  }

private:
  peers* others_;
  std::map<const void*, backend> backends_;
  std::map<const void*, std::unique_ptr<sample_table>> tables_;
};

} // namespace fusefit::detail
