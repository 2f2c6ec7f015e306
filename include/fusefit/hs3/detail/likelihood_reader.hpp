// Pairs distributions with their data, and adds up their likelihoods and constraints.
#pragma once

#include <fusefit/binned/binned_likelihood.hpp>
#include <fusefit/hs3/channel.hpp>
#include <fusefit/hs3/detail/model_reader.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

/// Σ n ln(volume) over some bins. RooFit's NLL has that too, since it takes a bin's mean density for its integral.
inline double log_volumes(const bin_table& bins) {
  double sum = 0;
  for (std::size_t cell = 0; cell < bins.cells(); ++cell)
    for (std::size_t a = 0; a < bins.axes.size(); ++a)
      sum += bins.contents[cell] * std::log(bins.edges_of(bins.bin_of(cell, a), a).width());
  return sum;
}

class likelihood_reader {
public:
  /// The source must outlive it.
  likelihood_reader(const source& from, const hs3_choice& choice) : from_(&from), usual_(scope{from}, found_) {
    if (const std::optional<node> listed = chosen(choice))
      read_listed(*listed);
    else
      read_pair(choice.model.empty() ? "model" : choice.model, choice.data.empty() ? "data" : choice.data);
    if (from.options.domain.empty()) note_fit_ranges();
  }

  likelihood_reader(const likelihood_reader&) = delete;
  likelihood_reader(likelihood_reader&&) = delete;
  likelihood_reader& operator=(const likelihood_reader&) = delete;
  likelihood_reader& operator=(likelihood_reader&&) = delete;
  ~likelihood_reader() = default;

  [[nodiscard]] const std::vector<hs3_channel>& channels() const { return channels_; }

  [[nodiscard]] likelihood whole() const {
    likelihood_parts first{.notes = found_.notes(), .parameters = parameter_list{order_}};
    append(first.notes, saved_notes_);
    likelihood sum{std::move(first)};
    for (const auto& [at, make] : terms_) sum += at.blaming(make);
    for (const likelihood& each : found_.constraints()) sum += each;
    return sum;
  }

private:
  [[nodiscard]] std::optional<node> chosen(const hs3_choice& choice) const {
    const node& top = from_->file.top();
    const std::vector<node> all = top.items("likelihoods");
    const bool is_pair = !choice.model.empty() || !choice.data.empty();
    if (is_pair && !choice.likelihood.empty())
      throw usage_error("name a likelihood, or else a model and its data, but not both");
    if (!choice.likelihood.empty()) return from_->file.listed("likelihoods", choice.likelihood, top);
    if (is_pair || all.empty()) return std::nullopt;
    if (const std::optional<node> analysis = chosen_analysis(from_->file, from_->options))
      return from_->file.listed("likelihoods", (*analysis)["likelihood"].text(), *analysis);
    const std::vector<node> analyses = top.items("analyses");
    if (all.size() == 1 && analyses.empty()) return all.front();
    top.fail("name one of its ", analyses.empty() ? "likelihoods: " : "analyses: ",
             join(names_of_items(analyses.empty() ? all : analyses), ", ", excerpt));
  }

  void read_pair(const std::string& model, const std::string& data) {
    const node& top = from_->file.top();
    pair(from_->file.distribution(model, top), from_->data.named(data, top));
    for (const node& each : top.items("likelihoods"))
      if (!each.items("aux_distributions").empty())
        found_.note(each.name(),
                    "the constraints of this likelihood are left out, since a model was named in its place");
  }

  /// RooFit marks a distribution with the ranges of its last fit.
  void note_fit_ranges() {
    for (const auto& [name, marks] : from_->file.root_internal("attributes"))
      if (marks.has("dict") && marks["dict"].has("fitrange"))
        found_.note(name, concat("RooFit last fitted it in the range ", excerpt(marks["dict"]["fitrange"].text()),
                                 ", and this fit is of the whole range; the option 'domain' picks a part"));
  }

  void read_listed(const node& at) {
    const std::vector<node> models = at["distributions"].items();
    if (!models.empty() &&
        (!at.has("data") || (from_->file.is_from_root() && at["data"].raw() == json::array({0}))))
      at.fail("it has no data: ask for its models, and give them your own");
    for (const std::string_view key : {"data", "fusefit_methods"})
      if (at.has(key) && at[key].size() != models.size())
        at[key].fail("expected one for each of the ", models.size(), " distributions");
    for (std::size_t i = 0; i < models.size(); ++i) {
      const node data = at["data"].item(i);
      pair(from_->file.distribution(models[i]),
           data.raw().is_number() ? sample{.at = data, .lone_value = data.number()}
                                  : from_->data.named(data.text(), data),
           at.has("fusefit_methods") ? method_from(at["fusefit_methods"].item(i)) : bin_method::automatic);
    }
    for (const node& name : at.items("aux_distributions"))
      if (usual_.read(from_->file.distribution(name))) name.fail("it has no data, but depends on an observable");
    for (const expression& added : usual_.names().values(at, "fusefit_penalties"))
      terms_.emplace_back(at, [added] { return penalty(added); });
    order_ = usual_.names().values(at, "fusefit_parameters");
    for (const node& note : at.items("fusefit_notes")) saved_notes_.push_back(note.text());
  }

  static bin_method method_from(const node& name) { return static_cast<bin_method>(name.among(bin_methods)); }

  void pair(const entry& model, const sample& data, bin_method method = bin_method::automatic) {
    if (data.lone_value) return measure(model, *data.lone_value);
    if (data.by_label.empty()) return add_channel(model, data, method);
    if (!model.is("fusefit_simultaneous") || model.at["index_cat"].text() != data.at["index_cat"].text())
      return add_channel(model, {data.at, from_->events_of(data)}, method);
    std::map<std::string, const sample*> left = data.by_label;
    for (const auto& [label, name] : parts_by_label(model)) {
      if (!left.contains(label)) data.at.fail("there are no data for state ", excerpt(label));
      add_channel(from_->file.distribution(name), *left.extract(label).mapped(), method);
    }
    for (const auto& [label, part] : left)
      if (!part->events || part->events->size() > 0)
        model.at.fail("state ", excerpt(label), " has data, but no distribution");
  }

  /// One number is a measurement of a distribution's variable.
  void measure(const entry& model, double seen) {
    if (model.type->is != role::shape)
      model.at.fail("its data are one number, so it must be a distribution of one variable");
    scope names = usual_.names().with(model.variate().text(), seen);
    likelihood term = model.at.blaming([&] { return constraint_reader{model, names, found_}.term(); });
    terms_.emplace_back(model.at, [made = std::move(term)] { return made; });
  }

  /// The data's own ranges, where those are not the domain's.
  scope::bindings ranges_of(const sample& data) {
    scope::bindings bound;
    for (const observable& x : data.observables())
      if (&from_->known.value_of(x.name(), data.at)->root() != &x.root()) bound.emplace(x.name(), x);
    if (!bound.empty() && !from_->file.is_ours())
      found_.note(bound.begin()->first, "its range is that of the data's axis, which differs from the domain's");
    return bound;
  }

  void add_channel(const entry& model, const sample& data, bin_method method) {
    std::optional<model_reader> own;
    if (scope::bindings bound = ranges_of(data); !bound.empty())
      own.emplace(scope{*from_, std::move(bound)}, found_);
    model_reader& reader = own ? *own : usual_;
    const backend& runs_on = from_->options.runs_on;
    if (model.is("fusefit_least_squares")) {
      const auto make = [curve = reader.names().value(model.at["curve"]), points = from_->events_of(data),
                         y = reader.names().axis(model.at["y"]), error = reader.names().value(model.at["error"]),
                         runs_on] { return least_squares(curve, points, y, error, runs_on); };
      terms_.emplace_back(model.at, make);
      return;
    }
    if (!data.events && !data.bins) data.at.fail("a part of some data must have events or bins");
    const any_model density = as_model(reader.density(model));
    const hs3_channel channel{model.name, density, density.tree()->over, data.events, data.bins};
    if (model.at.has("axes")) check_bins(model.at, data);
    if (data.bins && !from_->file.is_ours()) {
      found_.note(
          model.name,
          "integrated over each bin, as with RooFit's IntegrateBins; by default RooFit takes the bins' centres");
      terms_.emplace_back(data.at, [bins = data.bins->table()] { return penalty(log_volumes(*bins)); });
    }
    terms_.emplace_back(model.at, [channel, method, runs_on] {
      return channel.bins ? binned_likelihood(channel.model, *channel.bins, {method, runs_on})
                          : likelihood{channel.model, *channel.events, runs_on};
    });
    channels_.push_back(channel);
  }

  static void check_bins(const node& model, const sample& data) {
    const auto is_same = [](const node& axis, const binning& bins) {
      return axis.name() == bins.x.name() && edges_of(axis) == bins.edges;
    };
    if (!data.bins || !std::ranges::equal(axes_of(model), data.bins->axes(), is_same))
      model.fail("its axes are not those of the bins of its data");
  }

  const source* from_;
  findings found_;
  model_reader usual_;
  std::vector<hs3_channel> channels_;
  std::vector<std::pair<node, std::function<likelihood()>>> terms_; ///< made only if the likelihood is wanted
  std::vector<expression> order_;                                   ///< of the parameters, if the file gives one
  std::vector<std::string> saved_notes_;
};

} // namespace fusefit::detail::hs3
