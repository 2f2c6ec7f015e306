// Any distribution as a model: the sums, products and others that are made of parts.
//
// It recurses on those parts, whose depth links.hpp has limited.
#pragma once

#include <fusefit/hs3/detail/density_reader.hpp>
#include <fusefit/inference/integral.hpp>
#include <fusefit/model/detail/as_model.hpp>
#include <fusefit/templates/detail/morph_name.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

/// The labels of a simultaneous distribution, each with the name of its part.
inline std::vector<std::pair<std::string, node>> parts_by_label(const entry& of) {
  const std::vector<node> labels = of.at["labels"].items();
  const node parts = of.at["distributions"];
  if (parts.size() != labels.size())
    of.at.fail("there are ", labels.size(), " labels, but ", parts.size(), " distributions");
  std::vector<std::pair<std::string, node>> all;
  for (const node& label : labels) all.emplace_back(label.text(), parts.item(all.size()));
  return all;
}

class model_reader {
public:
  /// The findings must outlive it.
  model_reader(scope names, findings& found) : names_(std::move(names)), found_(&found) {
    if (file().is_from_root() && !file().any_histogram().empty())
      found.note(file().any_histogram(), taken_as_steps);
  }

  [[nodiscard]] scope& names() { return names_; }

  /// Empty if it is made of constraints alone.
  std::optional<built_model> read(const entry& of, const demands& asked = {}) {
    if (const auto known = built_.find({&of, asked}); known != built_.end()) return known->second;
    std::optional<built_model> made = of.at.blaming([&] {
      return of.type->is == role::composite ? composite(of, asked)
                                            : density_reader{of, asked, names_, *found_}.read();
    });
    if (made && of.type->is == role::composite && of.at.has("x")) check_variates(of.at["x"], *made->lowered);
    if (made && of.at.has("fusefit_label"))
      made = build(declaration::kind::label, {*made}, {}, of.at["fusefit_label"].text());
    return built_[{&of, asked}] = std::move(made);
  }

  built_model density(const entry& of, const demands& asked = {}) {
    if (std::optional<built_model> made = read(of, asked)) return *std::move(made);
    of.at.fail("it has no observable, so it is a constraint, and can only be a factor of a product. If a variable "
               "of it is an observable that no data have, name that among the options of read_hs3");
  }

private:
  using kind = declaration::kind;

  [[nodiscard]] const document& file() const { return names_.from().file; }
  built_model part(const node& name, const demands& asked) { return density(file().distribution(name), asked); }
  pdf plain_part(const node& name) { return pdf{part(name, {.without_yields = true})}; }

  /// A sum or a product may say what it is a density in, which must then be what its parts make of it.
  void check_variates(const node& said, const model_node& made) {
    const std::vector<observable> listed = observables_of(names_.values(said));
    if (!has_names(listed, made.over) || !has_names(made.observables(), listed))
      said.fail("its parts make it a density in ", quoted_names(made.over), ", and not in these");
  }

  std::optional<built_model> composite(const entry& of, const demands& asked) {
    const node& at = of.at;
    if (of.is("product_dist")) return product(at, asked);
    if (of.is("mixture_dist")) return mixture(at, asked);
    if (of.is("extend_pdf") || of.type->name.ends_with("extended_dist")) return extended(at, asked);
    if (of.is("fft_conv_pdf") && file().is_from_root())
      found_->note(of.name, "convolved exactly; RooFit's FFT has bins, and lets long tails wrap round the range");
    if (of.is("fft_conv_pdf") || of.is("fusefit_convolution")) return convolved(at).built();
    if (of.is("fusefit_morph")) return morphed(at).built();
    if (of.is("fusefit_simultaneous")) return by_states(of, asked);
    if (of.is("projected_dist"))
      return build({.type = kind::marginal, .over = names_.axes(at["observables"])},
                   {part(at["input_pdf"], asked)});
    if (of.is("efficiency_product_pdf_dist")) // which in RooFit has no yield
      return with_efficiency(part(at["pdf"], {true, asked.conditions}), names_.value(at["eff"]));
    built_model inner = part(at["pdf"], asked);
    if (of.is("fusefit_within")) return build(kind::region, {inner}, {names_.value(at["region"])});
    if (of.is("fusefit_normalised_on"))
      return build(
          declare_sample(names_.from().events_of(names_.from().data.named(at["sample"].text(), at["sample"]))),
          {inner});
    found_->note(of.name, "its sampling of bins is left out: a fit of binned data always integrates over each bin");
    return inner;
  }

  /// The observables in which a factor has others beside it that are densities in fewer.
  static demands among(const built_model& factor, const std::vector<built_model>& all, const demands& asked) {
    const std::vector<observable>& own = factor.lowered->over;
    demands narrowed = asked;
    for (const built_model& other : all)
      if (const auto& theirs = other.lowered->over; theirs.size() < own.size() && has_names(own, theirs))
        for (const observable& x : theirs) narrowed.conditions.insert(x.name());
    const bool has_any_left =
        std::ranges::any_of(own, [&](const observable& x) { return !narrowed.conditions.contains(x.name()); });
    return has_any_left ? narrowed : asked;
  }

  std::optional<built_model> product(const node& at, const demands& asked) {
    std::vector<const entry*> entries;
    std::vector<built_model> factors;
    for (const node& name : at["factors"].items())
      if (const std::optional<built_model> factor = read(file().distribution(name), asked)) {
        entries.push_back(&file().distribution(name));
        factors.push_back(*factor);
      }
    if (factors.empty()) return std::nullopt;
    std::size_t count = 0;
    for (const built_model& factor : factors)
      if ((count += factor.declared->type == kind::product ? flat_parts(*factor.declared).size() : 1) >
          most_factors)
        at.fail("it has more than the limit of ", most_factors, " factors with observables");
    if (std::ranges::count_if(factors, [](const built_model& f) { return f.lowered->extended; }) > 1)
      at.fail("only one factor of a product can have yields");
    if (names_.from().options.products == hs3_products::together || file().is_ours()) return product_of(factors);
    std::vector<built_model> conditional;
    for (std::size_t i = 0; i < factors.size(); ++i) {
      const demands narrowed = among(factors[i], factors, asked);
      if (const built_model& factor = conditional.emplace_back(density(*entries[i], narrowed));
          narrowed != asked && factor.lowered->over == factors[i].lowered->over)
        found_->note(entries[i]->name, "normalised together with the factors that share its observables; the file "
                                       "does not say whether it is conditional on them");
    }
    return product_of(conditional);
  }

  static built_model with_efficiency(const built_model& inner, const expression& efficiency) {
    std::vector<observable> over = observables_of({efficiency});
    std::erase_if(over, [&](const observable& x) { return has_name(inner.lowered->given, x); });
    return product_of(
        {inner, own_shape(over.empty() ? std::vector{inner.lowered->over.front()} : over, efficiency)});
  }

  /// Each is flat in the observables that only others have, as in RooFit, and has its name for plots.
  std::vector<built_model> summands(const node& at, const demands& asked) {
    const std::vector<node> names = at["summands"].items();
    if (names.empty()) at.fail("it has no summands");
    std::vector<built_model> terms;
    std::vector<observable> over;
    for (const node& name : names)
      for (const observable& x : terms.emplace_back(part(name, asked)).lowered->over) enrol_observable(over, x);
    for (std::size_t i = 0; i < terms.size() && !file().is_ours(); ++i) {
      std::vector<observable> lacking = over;
      std::erase_if(lacking, [&](const observable& x) { return has_name(terms[i].lowered->over, x); });
      std::vector<built_model> factors = uniform_in(lacking);
      factors.insert(factors.begin(), terms[i]);
      terms[i] = build(kind::label, {product_of(factors)}, {}, names[i].text());
    }
    return terms;
  }

  built_model mixture(const node& at, const demands& asked) {
    const std::size_t count = at["summands"].size();
    std::vector<expression> weights = names_.values(at, "coefficients");
    const bool is_extended = at.flag(
        "extended", weights.size() + 1 != count ||
                        (count == 1 && part(at["summands"].item(0), {false, asked.conditions}).lowered->extended));
    if (weights.empty() && is_extended) {
      const std::vector<built_model> species = summands(at, {false, asked.conditions});
      if (!std::ranges::all_of(species, [](const built_model& s) { return s.lowered->extended; }))
        at.fail("without coefficients, each summand needs a yield of its own");
      if (!asked.without_yields) return build(kind::sum, species);
      for (const built_model& each : species) weights.push_back(each.lowered->total);
    }
    if (weights.size() != count && (weights.size() + 1 != count || is_extended))
      at.fail(count, " summands do not go with ", weights.size(), " coefficients",
              is_extended ? " that are yields" : "");
    std::vector<built_model> terms = summands(at, {true, asked.conditions});
    if (is_extended && !asked.without_yields) {
      for (std::size_t i = 0; i < count; ++i) terms[i] = build(kind::species, {terms[i]}, {weights[i]});
      return count == 1 ? terms.front() : build(kind::sum, terms);
    }
    if (weights.size() == count) {
      const expression total = summed(weights);
      weights.pop_back();
      for (expression& weight : weights) weight /= total;
    }
    return count == 1 ? terms.front() : build(kind::mixture, terms, weights);
  }

  /// ROOT's `norm` multiplies any yields that its part has, and may count the events in a part of the range.
  built_model extended(const node& at, const demands& asked) {
    const bool is_roots = at.has("pdf") || at.has("norm");
    if (at.has("dist") && at.has("distribution")) at.fail("it cannot have both 'dist' and 'distribution'");
    const node name = at[is_roots ? "pdf" : (at.has("distribution") ? "distribution" : "dist")];
    built_model inner = part(name, {asked.without_yields || !is_roots, asked.conditions});
    if (asked.without_yields) return inner;
    expression yield = names_.value(at[is_roots ? "norm" : "rate"]);
    if (at.has("range")) {
      std::vector<observable> cuts;
      for (const node& axis : axes_of(file().listed("domains", at["range"].text(), at["range"])))
        if (const std::size_t place = index_of_name(inner.lowered->over, axis.name());
            place < inner.lowered->over.size())
          cuts.push_back(inner.lowered->over[place].within({{axis["min"].number(), axis["max"].number()}}));
      yield /= integral(as_model(part(name, {true, asked.conditions})), cuts);
    }
    return build(kind::species, {inner}, {yield});
  }

  /// The terms of a kernel are normalised on the offsets, which in RooFit span the width of the range.
  pdf convolved(const node& at) {
    const observable x = names_.axis(at["conv_var"]);
    pdf kernel = plain_part(at["pdf2"]);
    if (const model_node& shape = *kernel.built().lowered;
        shape.type != model_node::kind::shape && has_name(shape.over, x)) {
      const double reach = (x.max() - x.min()) / 2;
      kernel =
          model_reader{names_.with(at["conv_var"].text(), observable{"the offset of " + x.name(), -reach, reach}),
                       *found_}
              .plain_part(at["pdf2"]);
    }
    return convolution(x, plain_part(at["pdf1"]), kernel,
                       {at.flag("cyclic"), at.number_or("fusefit_accuracy", convolution_options{}.accuracy)});
  }

  pdf morphed(const node& at) {
    const auto method = static_cast<morphing>(at["method"].among(morphing_names));
    const std::vector<double> places = at["places"].numbers();
    if (places.size() != at["templates"].size()) at.fail("each template needs one place");
    std::vector<morph_point> points;
    for (const node& name : at["templates"].items()) points.push_back({places[points.size()], plain_part(name)});
    return morph(names_.value(at["at"]), points, {method, at.flag("smooth"), at.flag("extrapolate")});
  }

  built_model by_states(const entry& of, const demands& asked) {
    const observable by = names_.axis(of.at["index_cat"]);
    if (!is_category(by)) of.at["index_cat"].fail("it must be a category");
    std::vector<std::string> labels;
    std::vector<std::pair<std::string, any_model>> models;
    for (const auto& [label, name] : parts_by_label(of))
      models.emplace_back(labels.emplace_back(label), as_model(part(name, asked)));
    const any_model whole = simultaneous(category{known_leaf{by}}.only(labels), models);
    return {whole.declared(), whole.tree()};
  }

  scope names_;
  findings* found_;
  std::map<std::pair<const entry*, demands>, std::optional<built_model>> built_;
};

} // namespace fusefit::detail::hs3
