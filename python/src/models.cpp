// Shapes, amplitudes, and the models that are made of them.
#include "functions.hpp"

namespace fusefit::python {
namespace {

using detail::built_model;
using kind = detail::declaration::kind;
using axis = const shapes::axis&;
using observables = const std::vector<observable>&;
using expressions = const std::vector<expression>&;
using numbers = const std::vector<double>&;

void add_shapes(function_table& table) {
  table.quick("argus", argus);
  table.quick("beta_shape", beta_shape);
  table.quick("bifurcated_crystal_ball", bifurcated_crystal_ball);
  table.quick("bifurcated_gaussian", bifurcated_gaussian);
  table.quick("breit_wigner", breit_wigner);
  table.quick("bukin", bukin);
  table.quick("chi_square_shape", chi_square_shape);
  table.quick("cruijff", cruijff);
  table.quick("crystal_ball", crystal_ball);
  table.quick("double_crystal_ball", double_crystal_ball);
  table.quick("decay", decay);
  table.quick("dstar_d0", dstar_d0);
  table.quick("exponential", exponential);
  table.quick("gamma_shape", gamma_shape);
  table.quick("gaussian", gaussian);
  table.quick("hypatia", hypatia);
  table.quick("johnson_su", johnson_su);
  table.quick("landau", landau);
  table.quick("log_normal", log_normal);
  table.quick("novosibirsk", novosibirsk);
  table.quick("power_law", power_law);
  table.quick("spline", spline);
  table.quick("student_t", student_t);
  table.quick("uniform", uniform);
  table.quick("voigtian", voigtian);
  table.quick("state_fractions", state_fractions);
  table.quick("efficiency", efficiency);
  table.quick("asymmetry", asymmetry);
  table.quick("bernstein", [](axis x, expressions coefficients) { return bernstein(x, coefficients); });
  table.quick("chebyshev", [](axis x, expressions coefficients) { return chebyshev(x, coefficients); });
  table.quick("polynomial", [](axis x, expressions coefficients) { return polynomial(x, coefficients); });
  table.quick("multivariate_gaussian",
              [](observables over, expressions means, const std::vector<std::vector<expression>>& rows) {
                return multivariate_gaussian(over, means, rows);
              });
  table.quick("b_decay", [](observables over, const std::optional<resolution>& blur, const decay_rate& rate) {
    return b_decay(over, rate, blur.value_or(resolution{}));
  });
  table.quick("Resolution",
              [](const expression& bias, const expression& sigma) { return resolution{bias, sigma}; });
  table.quick("Resolution.mix", [](const expression& fraction, const resolution& first, const resolution& rest) {
    return resolution{fraction, first, rest};
  });
  table.slow("convolution", convolution);
}

/// A formula that Python has traced.
built_model own_shape(observables over, const expression& density, expressions arguments,
                      const std::optional<expression>& antiderivative, double wanted) {
  if (over.empty()) throw model_error("a shape needs at least one observable");
  if (antiderivative && over.size() > 1)
    throw model_error("only a shape in one observable takes an antiderivative");
  const detail::declaration declared{
      .name = "shape", .over = over, .arguments = arguments, .formula = {{.density = density, .accuracy = wanted}}};
  return antiderivative ? detail::build_own_shape(declared, *antiderivative) : detail::build_own_shape(declared);
}

void add_own_shapes(function_table& table) {
  table.quick("shape", own_shape);
  table.quick("parse_shape", [](observables over, const std::string& text, const std::vector<formula_name>& names,
                                double wanted) { return parse_shape(over, text, names, {wanted}); });
  table.quick("histogram",
              [](const binning& bins, numbers contents) { return histogram(bins.x, bins.edges, contents); });
  table.quick("histogram#binned", [](const binned_data& simulated) { return histogram(simulated); });
  table.slow("interpolated_histogram",
             [](const std::vector<binning>& axes, numbers contents, const histogram_options& options) {
               return interpolated_histogram(axes, contents, options);
             });
  table.slow("interpolated_histogram#sample",
             [](const std::vector<binning>& axes, const dataset& sample, const histogram_options& options) {
               return interpolated_histogram(axes, sample, options);
             });
  table.slow("kernel_estimate", [](observables over, const dataset& sample, const kernel_options& options) {
    return kernel_estimate(over, sample, options);
  });
  table.slow("morph", morph);
}

void add_amplitudes(function_table& table) {
  table.quick("relativistic_breit_wigner", relativistic_breit_wigner);
  table.quick("gounaris_sakurai", gounaris_sakurai);
  table.quick("flatte", flatte);
  table.quick("coherent_sum", [](observables over, const std::vector<amplitude_term>& terms, double wanted) {
    return coherent_sum(over, terms, {wanted});
  });
  table.quick("fit_fraction", fit_fraction);
  table.quick("interference_fraction", interference_fraction);
  table.quick("ThreeBody", [](double parent, const std::array<double, 3>& masses,
                              const three_body_options& options) { return three_body{parent, masses, options}; });
  table.quick("ThreeBody.s12", &three_body::s12);
  table.quick("ThreeBody.s23", &three_body::s23);
  table.quick("ThreeBody.s", &three_body::s);
  table.quick("ThreeBody.is_allowed", &three_body::is_allowed);
  table.quick("ThreeBody.helicity_cosine", &three_body::helicity_cosine);
  table.quick("ThreeBody.spin_factor", &three_body::spin_factor);
  table.quick("ThreeBody.parent_barrier", &three_body::parent_barrier);
  table.quick("ThreeBody.resonance", &three_body::resonance);
  table.slow("ThreeBody.phase_space", &three_body::phase_space);
}

// These three refuse what does not compile in C++.
built_model product(const built_model& left, const built_model& right) {
  if (left.lowered->extended && right.lowered->extended)
    throw model_error("only one factor of a product can have yields");
  return detail::build(kind::product, {left, right});
}

built_model sum_of_species(const std::vector<built_model>& terms) {
  for (const built_model& term : terms)
    if (!term.lowered->extended)
      throw model_error(
          "pdf + pdf is ambiguous, write n1 * a + n2 * b for yields or ff.mix(f, a, b) for a fraction");
  return detail::build(kind::sum, terms);
}

built_model mixture(expressions fractions, const std::vector<built_model>& parts) {
  if (fractions.empty() || parts.size() != fractions.size() + 1)
    throw model_error("mix takes a fraction before every pdf but the last, as in mix(f1, a, f2, b, c)");
  for (const built_model& part : parts)
    if (part.lowered->extended) throw model_error("the pdfs in a mix cannot have yields, add them with + instead");
  return detail::build(kind::mixture, parts, fractions);
}

/// What a function of a `pdf` or an `extended_pdf` makes of a model.
template <std::invocable<pdf> Rework>
built_model reworked(const built_model& model, Rework rework) {
  return model.lowered->extended ? rework(extended_pdf{model}).built() : rework(pdf{model}).built();
}

void add_compositions(function_table& table) {
  table.quick("product", product);
  table.quick("sum", sum_of_species);
  table.quick("mix", mixture);
  table.quick("species", [](const expression& yield, const built_model& model) {
    return detail::build(kind::species, {model}, {yield});
  });
  table.quick("named", [](const std::string& label, const built_model& model) {
    return reworked(model, [&](const auto& typed) { return named(label, typed); });
  });
  table.quick("within", [](const condition& region, const built_model& model) {
    return reworked(model, [&](const auto& typed) { return within(region, typed); });
  });
  table.slow("normalised_on", [](const dataset& sample, const built_model& model) {
    return reworked(model, [&](const auto& typed) { return normalised_on(sample, typed); });
  });
  table.quick("integrated_out", [](observables over, const built_model& model) {
    return reworked(model, [&](const auto& typed) { return integrated_out(over, typed); });
  });
  table.quick("simultaneous", [](const category& by, const std::vector<std::pair<std::string, any_model>>& models) {
    return simultaneous(by, models);
  });
  table.quick("Model.extended", &any_model::extended);
  table.quick("Model.parameters", &any_model::parameters);
  table.quick("Model.observables", &any_model::observables);
  table.quick("Model.describe", &any_model::describe);
}

} // namespace

void add_models(function_table& table) {
  add_shapes(table);
  add_own_shapes(table);
  add_amplitudes(table);
  add_compositions(table);
}

} // namespace fusefit::python
