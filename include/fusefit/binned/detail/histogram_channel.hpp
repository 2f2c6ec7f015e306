// A histogram and its model, as terms of a likelihood: one for each block of bins, and for Barlow and Beeston's
// method a second.
#pragma once

#include <fusefit/binned/binned_likelihood.hpp>
#include <fusefit/binned/detail/bin_integrals.hpp>
#include <fusefit/inference/detail/pulls.hpp>
#include <fusefit/likelihood/detail/terms.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// What a bin's Poisson NLL falls by if its mean has a variance.
///
/// The mean gets a factor β, which a Poisson count of k = mean² / variance events has measured to be 1. The best
/// factor is (count + k) / (mean + k) = 1 + z, so it needs no parameter.
inline expression gain_by_template_errors(const expression& count, const expression& mean,
                                          const expression& variance) {
  const expression z = (count - mean) / mean * variance / (mean + variance);
  const expression series = z * horner(std::array{1 / 2.0, -1 / 6.0, 1 / 12.0, -1 / 20.0, 1 / 30.0, -1 / 42.0}, z);
  return select(mean > 0, (count - mean) * select(abs(z) < 0.005, series, (1 + z) * log1p(z) / z - 1), 0.0);
}

/// A sample has the content of each cell.
class histogram_channel final : public binned_channel {
public:
  histogram_channel(const any_model& model, const binned_data& data, bin_method method)
      : model_(model), bins_(data.table()), integrals_(model.tree(), data.table()),
        method_(method != bin_method::automatic
                    ? method
                    : (model.extended() ? bin_method::poisson : bin_method::multinomial)),
        observed_{{content_, data.contents()}} {
    if (is_poisson() && !model.extended())
      throw model_error(concat(model.tree()->name, " has no yields, which a Poisson likelihood needs: give it one, "
                                                   "or use bin_method::multinomial"));
    if (method_ == bin_method::barlow_beeston) take_template_errors();
  }

  /// `self` owns this.
  [[nodiscard]] likelihood_parts parts(const std::shared_ptr<const binned_channel>& self,
                                       const backend& runs_on) const {
    const model_node& root = integrals_.model();
    likelihood_parts made{.parameters = parameter_list{arguments_of(root)}};
    std::vector<dataset> tables;
    add_tables(observed_, tables);
    for (const bin_block& block : integrals_.blocks())
      for (const auto& [summand, kind] : summands_of(block)) {
        binned_rows rows{self, kind, [this, &block](std::size_t row) { return data().name_of(block.cells[row]); },
                         variance_, made.terms.empty()};
        likelihood_term term{.name = root.name,
                             .summand = summand,
                             .data = tables[made.terms.size()],
                             .runs_on = runs_on,
                             .needs = block.needs};
        if (rows.is_first) add_whole(term, rows);
        term.binned = std::make_shared<const binned_rows>(std::move(rows));
        made.add(std::move(term));
      }
    return made;
  }

  [[nodiscard]] const dataset& observed() const override { return observed_; }
  [[nodiscard]] bool weighted() const override { return data().weighted && method_ != bin_method::chi_square; }

  void add_tables(const dataset& sample, std::vector<dataset>& tables) const override {
    const std::span<const double> contents = sample[content_];
    for (const bin_block& block : integrals_.blocks()) {
      if (method_ == bin_method::chi_square) {
        tables.push_back(table_of(block, contents, row_kind::residual));
        continue;
      }
      tables.push_back(table_of(block, contents, row_kind::bin));
      if (method_ == bin_method::barlow_beeston) tables.push_back(table_of(block, contents, row_kind::event));
    }
  }

  [[nodiscard]] dataset asimov_at(const parameter_point& point) const override {
    return dataset{{content_, possible_means(point)}};
  }

  [[nodiscard]] sample_maker toys_at(const parameter_point& point) const override {
    return [this, means = possible_means(point), variances = template_variances(point)](random_stream& random) {
      event_table table{{content_}, false};
      table.size = means.size();
      aligned_doubles& counts = table.owned.front();
      counts.resize(table.size);
      draw(random, means, variances, counts);
      return dataset{std::move(table)};
    };
  }

  [[nodiscard]] std::array<misfit, 2> misfit_at(const parameter_point& point) const override {
    const std::vector<double> means = means_at(point);
    const std::vector<double> variances = template_variances(point);
    std::vector<projected_bin> bins;
    std::vector<double> pulls;
    for (std::size_t cell = 0; cell < means.size(); ++cell) {
      const double content = data().contents[cell];
      const double variance = data().variances[cell];
      if (means[cell] == 0 && variance == 0) continue;
      bins.push_back(bin_of_sums({}, means[cell], content, variance, variances[cell]));
      pulls.push_back((content - means[cell]) / error_of(variance));
    }
    const auto sum_of = [&](const std::vector<double>& all) {
      return misfit{std::inner_product(all.begin(), all.end(), all.begin(), 0.0),
                    all.size() - (is_scaled() && !all.empty() ? 1 : 0)};
    };
    if (method_ == bin_method::chi_square) return {sum_of(pulls), sum_of(pulls)};
    pulls = pulls_to_test(bins, weighted());
    return {sum_of(pulls), sum_of(weighted() ? pulls : even_pulls(bins))};
  }

  /// A bin that falls short has too small an error, and so pulls the fit down by one event on average.
  [[nodiscard]] std::string bias() const override {
    double squares = 0; // of that pull, in errors
    for (std::size_t cell = 0; cell < data().cells() && method_ == bin_method::chi_square; ++cell)
      if (data().contents[cell] > 0)
        squares += std::min(data().variances[cell] / std::pow(data().contents[cell], 2), 1.0);
    if (squares < 0.25) return {};
    return concat("the bins of ", integrals_.model().name,
                  " have too few events for a chi-square, which lowers the fitted total by about ",
                  significant(std::sqrt(squares), 2), " errors: bin_method::poisson has no such bias");
  }

  [[nodiscard]] std::string find_negative(const parameter_point& point) const override {
    return integrals_.model().may_be_negative ? fault_of(integrals_.at(point)) : "";
  }

  [[nodiscard]] binned_declaration declared() const override {
    return {.model = model_.declared(), .bins = bins_, .method = static_cast<std::size_t>(method_)};
  }

  void identify(digest& identity) const override {
    identity.add_model(*model_.declared());
    identity.add_numbers(std::array{static_cast<double>(method_)});
    for (const binning& axis : data().axes) identity.add_numbers(axis.edges);
  }

private:
  [[nodiscard]] const bin_table& data() const { return integrals_.data(); }
  [[nodiscard]] bool is_poisson() const {
    return method_ == bin_method::poisson || method_ == bin_method::barlow_beeston;
  }
  /// Whether the model is scaled to the sum of the contents.
  [[nodiscard]] bool is_scaled() const { return method_ == bin_method::multinomial || !model_.extended(); }

  /// From the model's integral to a number of events.
  [[nodiscard]] expression scale() const {
    return is_scaled()
               ? std::accumulate(data().contents.begin(), data().contents.end(), 0.0) / integrals_.model().total
               : 1.0;
  }

  [[nodiscard]] double error_of(double variance) const { return variance > 0 ? std::sqrt(variance) : weight_; }

  void take_template_errors() {
    const template_variance found{integrals_.model(), data(), integrals_.cell()};
    if (weighted())
      throw data_error("Barlow and Beeston's method needs counts without weights; the templates may have weights");
    if (found.templates < templates_in(*model_.declared()))
      throw model_error(concat("a template of ", integrals_.model().name,
                               " has lost its errors, since another factor, a cut, a "
                               "convolution or a horizontal morph has reshaped it. To do without them, make it "
                               "with interpolated_histogram"));
    if (found.templates == 0)
      throw model_error(
          concat(integrals_.model().name, " has no template with errors: make them with histogram(binned_data)"));
    if (found.misfit != nullptr)
      throw model_error(concat(
          "each bin of the template ", found.misfit->name,
          " must lie within one bin of the data, in all its observables, or their errors would be correlated"));
    template_variance_ = found.in_cell;
  }

  [[nodiscard]] std::vector<std::pair<factored, row_kind>> summands_of(const bin_block& block) const {
    const factored& integral = block.integral;
    switch (method_) {
    case bin_method::multinomial: return {{1 / integrals_.model().total * integral, row_kind::bin}};
    case bin_method::chi_square: return {{{(scale_ * integral.value() - content_) / error_}, row_kind::residual}};
    case bin_method::barlow_beeston:
      return {{integral, row_kind::bin},
              {{1.0, {gain_by_template_errors(content_, integral.value(), template_variance_)}}, row_kind::event}};
    default: return {{integral, row_kind::bin}};
    }
  }

  /// Gives the first term what belongs to the whole model.
  void add_whole(likelihood_term& term, binned_rows& rows) const {
    const model_node& root = integrals_.model();
    std::vector<requirement> needs = needs_of(root);
    std::erase_if(needs, [](const requirement& need) { return need.value.root().has_observable; });
    append(needs, term.needs);
    term.needs = std::move(needs);
    term.claims = claims_of(root);
    append(term.claims, integrals_.claims());
    if (is_poisson()) term.yields = root.total;
    if (root.extended) term.needs.push_back(not_negative(root.total, "the total yield"));
    rows.events = {data().events, data().dropped, weighted(), weighted() ? weight_ : 1};
  }

  [[nodiscard]] dataset table_of(const bin_block& block, std::span<const double> contents, row_kind kind) const {
    const bool is_bin = kind == row_kind::bin;
    event_table table =
        is_bin ? integrals_.table_of(block, {variance_}, true) : integrals_.table_of(block, {error_, content_});
    aligned_doubles& last = table.owned.back(); // a bin's content is its weight
    aligned_doubles& errors = table.owned[table.owned.size() - 2];
    last.reserve(table.size);
    errors.reserve(table.size);
    for (const std::size_t cell : block.cells) {
      const double variance = data().weighted ? data().variances[cell] : contents[cell];
      last.push_back(contents[cell]);
      errors.push_back(is_bin ? variance : error_of(variance));
    }
    return dataset{std::move(table)};
  }

  [[nodiscard]] std::vector<double> means_at(const parameter_point& point) const {
    std::vector<double> means = integrals_.at(point);
    const double scale = point.evaluate({scale_}).front();
    for (double& mean : means) mean *= scale;
    return means;
  }

  [[nodiscard]] std::vector<double> template_variances(const parameter_point& point) const {
    return method_ == bin_method::barlow_beeston ? integrals_.at(point, template_variance_)
                                                 : std::vector<double>(data().cells());
  }

  /// A template's error moves the mean of a toy's bin, since the toy is fitted with the same template.
  void draw(random_stream& random, const std::vector<double>& means, const std::vector<double>& variances,
            std::span<double> contents) const {
    if (is_scaled() && !data().weighted) return random.multinomial(data().events, means, contents);
    for (std::size_t cell = 0; cell < means.size(); ++cell) {
      const double mean = means[cell];
      const double grain = mean > 0 ? variances[cell] / mean : 0;
      contents[cell] = data().weighted
                           ? mean + error_of(data().variances[cell]) * random.normal()
                           : random.quick_poisson(grain > 0 ? grain * random.gamma(mean / grain) : mean);
    }
  }

  /// Allows for rounding.
  [[nodiscard]] std::string fault_of(const std::vector<double>& means) const {
    const double least = -1e-12 * std::max(std::ranges::max(means), 0.0);
    for (std::size_t cell = 0; cell < means.size(); ++cell)
      if (!(means[cell] >= least))
        return concat("the integral of ", integrals_.model().name, " is negative in ", data().name_of(cell));
    return {};
  }

  [[nodiscard]] std::vector<double> possible_means(const parameter_point& point) const {
    std::vector<double> means = means_at(point);
    if (const std::string fault = fault_of(means); !fault.empty())
      throw model_error("no sample can be made: " + fault);
    for (double& mean : means) mean = std::max(mean, 0.0);
    return means;
  }

  observable content_{"content", -largest / 2, largest / 2};
  observable variance_{"variance", 0, largest};
  observable error_{"error", 0, largest};
  any_model model_;
  std::shared_ptr<const bin_table> bins_;
  bin_integrals integrals_;
  bin_method method_;
  dataset observed_;
  expression scale_ = scale();
  double weight_ = data().typical_weight();
  expression template_variance_ = 0.0;
};

} // namespace fusefit::detail
