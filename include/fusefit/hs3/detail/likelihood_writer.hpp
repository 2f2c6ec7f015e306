// A whole file: that of a model, or that of a likelihood with its data and constraints.
#pragma once

#include <fusefit/hs3/detail/model_writer.hpp>
#include <fusefit/hs3/options.hpp>
#include <fusefit/likelihood/detail/state.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

/// Settings may be of more parameters than are saved, as those of a larger fit are.
inline std::vector<saved_parameter> moved_to(std::vector<saved_parameter> saved, const std::vector<setting>& at) {
  std::unordered_map<std::string, saved_parameter*> by_name;
  for (saved_parameter& each : saved) by_name[each.declared.name()] = &each;
  for (const auto& [target, value] : at) {
    const auto found = by_name.find(target.name());
    if (found == by_name.end()) continue;
    (void)place_of({found->second->declared}, target); // which refuses a namesake
    if (target.blinded() && value != found->second->value)
      refuse_to_save("parameter ", excerpt(target.name()),
                     " is blind, and the file would show its value: leave it out of the settings");
    check_value(target, value);
    found->second->value = value;
  }
  return saved;
}

inline std::string model_text(const any_model& model, const hs3_write_options& options) {
  std::vector<saved_parameter> saved;
  for (const parameter& p : model.parameters()) saved.push_back({p});
  std::vector<observable> observables = model.observables();
  append(observables, every_observable(*model.declared()));
  draft file{moved_to(std::move(saved), options.at), observables};
  formula_writer formulas{file};
  model_writer{file, formulas}.add(*model.declared(), file.new_name("model", true));
  return std::move(file).text();
}

/// A model or a curve with its data. The terms of a histogram are one.
struct saved_channel {
  std::shared_ptr<const likelihood_term> term;
  binned_declaration binned{};

  [[nodiscard]] const declaration* model() const {
    return term->binned ? binned.model.get() : term->declared.get();
  }
  [[nodiscard]] const dataset& rows() const { return term->data; }

  /// Those of its data that it uses.
  [[nodiscard]] std::vector<observable> axes() const {
    if (binned.bins) return binned.bins->observables();
    return term->model ? term->model->observables() : observables_of({binned.curve, binned.y, binned.error});
  }
};

inline std::vector<saved_channel> channels_of_likelihood(const likelihood& like) {
  if (like.state().others) refuse_to_save("the likelihood is spread over MPI ranks: save it before it is joined");
  std::vector<saved_channel> channels;
  for (const auto& term : like.state().parts.terms) {
    if (!term->binned && !term->declared)
      refuse_to_save("HS3 has nothing like the likelihood of gamma-ray sources");
    if (!term->binned)
      channels.push_back({term});
    else if (term->binned->is_first)
      channels.push_back({term, term->binned->source->declared()});
  }
  return channels;
}

class likelihood_writer {
public:
  likelihood_writer(const likelihood& like, const hs3_write_options& options)
      : channels_(channels_of_likelihood(like)), file_(moved_to(parameters_from(like), options.at), observables()) {
    const likelihood_parts& parts = like.state().parts;
    for (const saved_channel& channel : channels_) add(channel, options.with_data);
    if (!options.with_data) listed_["data"] = nullptr;
    for (const auto& each : parts.declared_constraints)
      listed_["aux_distributions"].push_back(
          file_.add("distributions", constraint_json(each->known), file_.new_name("constraint")));
    if (!parts.penalties.empty()) listed_["fusefit_penalties"] = formulas_.references(parts.penalties);
    for (const std::string& note : parts.notes) listed_["fusefit_notes"].push_back(as_utf8(note));
    listed_["fusefit_parameters"] = formulas_.references(like.all_parameters());
    file_.add("likelihoods", listed_, "likelihood");
    file_.add("analyses",
              {{"likelihood", "likelihood"},
               {"domains", json::array({"default_domain"})},
               {"parameters_of_interest", json::array()}},
              "analysis");
  }

  [[nodiscard]] std::string text() && { return std::move(file_).text(); }

private:
  static std::vector<saved_parameter> parameters_from(const likelihood& like) {
    std::vector<saved_parameter> saved;
    for (const parameter& p : like.all_parameters())
      saved.push_back({p, like.settings().values[saved.size()], !like.settings().is_free(saved.size())});
    return saved;
  }

  [[nodiscard]] std::vector<observable> observables() const {
    std::vector<observable> all;
    for (const saved_channel& channel : channels_) {
      append(all, channel.axes());
      if (channel.model() != nullptr) append(all, every_observable(*channel.model()));
    }
    return all;
  }

  void add(const saved_channel& channel, bool with_data) {
    const bool is_alone = channels_.size() == 1;
    const binned_declaration& binned = channel.binned;
    file_.use_ranges(with_data ? channel.axes() : std::vector<observable>{});
    std::string name = file_.new_name("model", is_alone);
    listed_["distributions"].push_back(channel.model() != nullptr
                                           ? models_.add(*channel.model(), std::move(name))
                                           : file_.add("distributions",
                                                       {{"type", "fusefit_least_squares"},
                                                        {"curve", formulas_.reference(binned.curve)},
                                                        {"y", formulas_.reference(binned.y)},
                                                        {"error", formulas_.reference(binned.error)}},
                                                       std::move(name)));
    listed_["fusefit_methods"].push_back(bin_methods[binned.method]);
    if (with_data)
      listed_["data"].push_back(
          file_.add("data", binned.bins ? bins_json(*binned.bins) : events_json(channel.axes(), channel.rows()),
                    is_alone ? "data" : file_.new_name("data")));
  }

  /// What was measured is its variable, and what is constrained its mean.
  json constraint_json(const constraint& known) {
    json made{{"fusefit_normalised", false}, {"mean", formulas_.references(known.quantities())}};
    for (const double mean : known.means()) made["x"].push_back(file_.add_constant("measured", mean));
    const Eigen::MatrixXd& root = known.covariance_root();
    if (known.means().size() == 1) {
      for (const char* const key : {"x", "mean"}) made[key] = json(made[key][0]);
      made.update(known.is_poisson() ? json{{"type", "poisson_dist"}, {"integer", false}}
                                     : json{{"type", "gaussian_dist"}, {"sigma", root(0, 0)}});
      return made;
    }
    made["type"] = "multivariate_normal_dist";
    for (Eigen::Index i = 0; i < root.rows(); ++i) {
      json& row = made["covariances"].emplace_back();
      for (Eigen::Index j = 0; j < root.rows(); ++j) row.push_back(root.row(i).dot(root.row(j)));
    }
    return made;
  }

  std::vector<saved_channel> channels_;
  draft file_;
  formula_writer formulas_{file_};
  model_writer models_{file_, formulas_};
  json listed_{{"distributions", json::array()}};
};

} // namespace fusefit::detail::hs3
