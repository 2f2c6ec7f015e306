// A model's declaration as distributions.
//
// Sums of sums and products of products are written flat. It recurses on the rest, as deeply as a reader does.
#pragma once

#include <fusefit/hs3/detail/density_reader.hpp>
#include <fusefit/hs3/detail/shape_writer.hpp>
#include <fusefit/model/category.hpp>
#include <fusefit/templates/detail/morph_name.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

/// All that a model has, those that are integrated out or convolved too.
inline std::vector<observable> every_observable(const declaration& root) {
  std::vector<expression> formulas;
  std::unordered_set<const declaration*> seen;
  for (std::vector waiting{&root}; !waiting.empty();) {
    const declaration& part = *waiting.back();
    waiting.pop_back();
    if (!seen.insert(&part).second) continue;
    formulas.insert(formulas.end(), part.over.begin(), part.over.end());
    append(formulas, part.arguments);
    if (part.formula) formulas.push_back(part.formula->density);
    for (const auto& child : part.children) waiting.push_back(child.get());
  }
  std::vector<observable> all;
  for (const expression& leaf : nodes_of(formulas, op::observable)) all.push_back(as_observable(leaf));
  return all;
}

class model_writer {
public:
  /// Both must outlive it.
  model_writer(draft& file, formula_writer& formulas) : file_(&file), formulas_(&formulas) {}

  /// Adds a model under a name. ROOT keeps a simultaneous one among the miscellanea.
  std::string add(const declaration& model, std::string name) {
    json made = written(model, 1).made;
    if (made["type"] != "fusefit_simultaneous" || made.contains("fusefit_label"))
      return file_->add("distributions", std::move(made), std::move(name));
    made.erase("type");
    file_->root_internal()["combined_distributions"][name] = std::move(made);
    return name;
  }

private:
  using kind = declaration::kind;

  /// A distribution, or its name, and how many levels it has.
  struct levels {
    json made;
    std::size_t depth = 1;
  };

  static bool has_own_yields(const declaration& root) {
    for (std::vector waiting{&root}; !waiting.empty();) {
      const declaration& part = *waiting.back();
      waiting.pop_back();
      if (part.type == kind::species || (part.type == kind::function && part.name == rate_density)) return true;
      for (const auto& child : part.children) waiting.push_back(child.get());
    }
    return false;
  }

  static void check_depth(std::size_t depth) {
    // A decay has two more levels for its resolution.
    if (depth + 2 > deepest_distribution)
      refuse_to_save("the model's mixtures, yields and labels nest deeper than the limit of ",
                     deepest_distribution - 2);
  }

  /// Its label if that will do, and else its type with a number.
  std::string name_for(const json& made) {
    if (const std::string label = made.value("fusefit_label", ""); is_plain_identifier(label))
      return file_->new_name(label, true);
    std::string stem = made.value("fusefit_shape", made["type"].get<std::string>());
    if (stem.starts_with("fusefit_")) stem.erase(0, stem.find('_') + 1);
    return file_->new_name(stem.substr(0, stem.rfind("_dist")));
  }

  /// The names of some parts, each written once.
  levels names_of_parts(const std::vector<const declaration*>& parts, std::size_t level) {
    levels names{json::array()};
    for (const declaration* const part : parts) {
      if (!known_.contains(part)) {
        auto [made, depth] = written(*part, level + 1);
        const std::string name = name_for(made);
        known_.emplace(part, levels{file_->add("distributions", std::move(made), name), depth});
      }
      names.made.push_back(known_.at(part).made);
      names.depth = std::max(names.depth, known_.at(part).depth + 1);
    }
    check_depth(names.depth);
    return names;
  }

  levels written(const declaration& d, std::size_t level) {
    check_depth(level);
    if (d.children.empty()) return {shape_writer{d, *file_, *formulas_}.written()};
    if (d.type == kind::label) {
      levels inner = written(*d.children.front(), level + 1);
      inner.made["fusefit_label"] = as_utf8(d.name);
      return inner;
    }
    if (d.type == kind::function && d.name == rate_density) {
      const declaration& shape = *d.children.front();
      return {{{"type", "weighted_sum_dist"},
               {"extended", true},
               {"samples", formulas_->references<expression>({shape.formula->density})},
               {"coefficients", json::array({1.0})},
               {"fusefit_over", formulas_->references(shape.over)}}};
    }
    std::vector<const declaration*> parts = d.type == kind::species ? std::vector{&d} : flat_parts(d);
    if (d.type == kind::product && parts.size() > most_factors)
      refuse_to_save("a product has more than the limit of ", most_factors, " factors");
    std::vector<expression> arguments = d.arguments;
    const auto is_species = [](const declaration* part) {
      return part->type == kind::species && !has_own_yields(*part->children.front());
    };
    const bool has_coefficients =
        (d.type == kind::sum || d.type == kind::species) && std::ranges::all_of(parts, is_species);
    if (has_coefficients || d.type == kind::species) {
      arguments.clear();
      for (const declaration*& part : parts) {
        arguments.push_back(part->arguments.front());
        part = part->children.front().get();
      }
    }
    const levels names = names_of_parts(parts, level);
    return {composite(d, has_coefficients ? kind::sum : d.type, names.made, formulas_->references(arguments)),
            names.depth};
  }

  json composite(const declaration& d, kind as, const json& parts, const json& arguments) {
    switch (as) {
    case kind::product: return {{"type", "product_dist"}, {"factors", parts}};
    case kind::sum:
    case kind::mixture:
      return {{"type", "mixture_dist"},
              {"summands", parts},
              {"coefficients", arguments},
              {"extended", as == kind::sum}};
    case kind::species: return {{"type", "extend_pdf"}, {"pdf", parts[0]}, {"norm", arguments[0]}};
    case kind::region: return {{"type", "fusefit_within"}, {"pdf", parts[0]}, {"region", arguments[0]}};
    case kind::marginal:
      return {{"type", "projected_dist"}, {"input_pdf", parts[0]}, {"observables", formulas_->references(d.over)}};
    case kind::sampled: return {{"type", "fusefit_normalised_on"}, {"pdf", parts[0]}, {"sample", sample_of(d)}};
    default: break;
    }
    if (d.name == "simultaneous") return by_states(d.over.front(), parts);
    if (d.name.ends_with("convolution")) return convolved(d, parts, arguments[0]);
    const std::optional<morph_options> how = morph_options_of(d.name);
    if (!how) refuse_to_save("HS3 has nothing like ", excerpt(d.name));
    return {{"type", "fusefit_morph"},
            {"at", arguments[0]},
            {"places", d.tables.front()},
            {"templates", parts},
            {"method", method_name(how->method)},
            {"smooth", how->smooth},
            {"extrapolate", how->extrapolate}};
  }

  /// Models that share a sample must go on sharing it.
  std::string sample_of(const declaration& d) {
    const sample_points& sample = *d.sample;
    std::string& name = samples_[sample.table.get()];
    if (name.empty())
      name = file_->add("data", events_json(d.over, sample.columns, sample.weights, sample.size),
                        file_->new_name("sample"));
    return name;
  }

  json by_states(const observable& by, const json& parts) {
    json made{{"type", "fusefit_simultaneous"}, {"index_cat", formulas_->reference(by)}, {"distributions", parts}};
    for (const interval state : by.windows()) {
      made["labels"].push_back(as_utf8(find_state(by, state.lo)->label));
      made["indices"].push_back(static_cast<int>(state.lo));
    }
    return made;
  }

  /// ROOT's is of two densities in the observable itself.
  json convolved(const declaration& d, const json& parts, const json& accuracy) {
    const observable& x = d.over.front();
    json made{{"type", "fft_conv_pdf"},
              {"conv_var", formulas_->reference(x)},
              {"pdf1", parts[0]},
              {"pdf2", parts[1]},
              {"fusefit_accuracy", accuracy}};
    if (d.name == "convolution" &&
        std::ranges::all_of(d.children, [&](const auto& part) { return has_name(every_observable(*part), x); }))
      made["ipOrder"] = 2;
    else
      made.update({{"type", "fusefit_convolution"}, {"cyclic", d.name != "convolution"}});
    return made;
  }

  draft* file_;
  formula_writer* formulas_;
  std::unordered_map<const declaration*, levels> known_;
  std::unordered_map<const void*, std::string> samples_;
};

} // namespace fusefit::detail::hs3
