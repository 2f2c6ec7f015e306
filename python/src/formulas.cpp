// Expressions, parameters and observables.
#include "functions.hpp"

#include <fusefit/model/detail/printer.hpp>

namespace fusefit::python {
namespace {

using real = const expression&;
using complex = const complex_expression&;
using test = const condition&;

void add_real_functions(function_table& table) {
  using unary = expression (*)(real);
  for (const auto& [name, function] :
       std::initializer_list<std::pair<const char*, unary>>{{"abs", fusefit::abs},
                                                            {"sqrt", fusefit::sqrt},
                                                            {"exp", fusefit::exp},
                                                            {"expm1", fusefit::expm1},
                                                            {"log", fusefit::log},
                                                            {"log1p", fusefit::log1p},
                                                            {"sin", fusefit::sin},
                                                            {"cos", fusefit::cos},
                                                            {"atan", fusefit::atan},
                                                            {"tanh", fusefit::tanh},
                                                            {"asinh", fusefit::asinh},
                                                            {"erf", fusefit::erf},
                                                            {"erfc", fusefit::erfc},
                                                            {"square", fusefit::square},
                                                            {"tan", fusefit::tan},
                                                            {"sinh", fusefit::sinh},
                                                            {"cosh", fusefit::cosh},
                                                            {"lgamma", fusefit::lgamma}})
    table.quick(name, function);
  using binary = expression (*)(real, real);
  for (const auto& [name, function] : std::initializer_list<std::pair<const char*, binary>>{{"add", operator+}, {"subtract", operator-}, {"multiply", operator*}, {"divide", operator/}, {"pow", fusefit::pow}, {"min", fusefit::min}, {"max", fusefit::max}, {"atan2", fusefit::atan2}})
    table.quick(name, function);
  table.quick("select", [](test holds, real yes, real no) { return select(holds, yes, no); });
  table.quick("legendre", legendre);
  table.quick("wigner_d", wigner_d);
  table.quick("parse_formula", parse_formula);
  table.quick("Expression", [](real value) { return value; });
  table.quick("Expression.__repr__", [](real formula) {
    const std::string call = detail::model_printer{{.arguments = {formula}}, 2000}.text();
    return call.substr(1, call.size() - (call.ends_with(')') ? 2 : 1));
  });
}

void add_conditions(function_table& table) {
  table.quick("less", [](real a, real b) { return a < b; });
  table.quick("less_equal", [](real a, real b) { return a <= b; });
  table.quick("equal", equal);
  table.quick("Condition.__and__", [](test a, test b) { return a && b; });
  table.quick("Condition.__or__", [](test a, test b) { return a || b; });
  table.quick("Condition.__invert__", [](test a) { return !a; });
  table.quick("Condition.indicator", &condition::indicator);
}

void add_complex_functions(function_table& table) {
  table.quick("ComplexExpression", [](real re, real im) { return complex_expression{re, im}; });
  table.quick("ComplexExpression.real", &complex_expression::real);
  table.quick("ComplexExpression.imag", &complex_expression::imag);
  table.quick("add#complex", [](complex a, complex b) { return a + b; });
  table.quick("subtract#complex", [](complex a, complex b) { return a - b; });
  table.quick("multiply#complex", [](complex a, complex b) { return a * b; });
  table.quick("divide#complex", [](complex a, complex b) { return a / b; });
  table.quick("exp#complex", [](complex z) { return exp(z); });
  table.quick("select#complex", [](test holds, complex yes, complex no) { return select(holds, yes, no); });
  table.quick("polar", polar);
  table.quick("conj", conj);
  table.quick("norm", norm);
}

void add_variables(function_table& table) {
  table.quick("Parameter", [](const std::string& name, double value, const parameter_options& options) {
    return parameter{name, value, options};
  });
  table.quick("Parameter.name", &parameter::name);
  table.quick("Parameter.value", &parameter::value);
  table.quick("Parameter.min", &parameter::min);
  table.quick("Parameter.max", &parameter::max);
  table.quick("Parameter.fixed", &parameter::fixed);
  table.quick("Parameter.blinded", &parameter::blinded);

  table.quick("Observable", [](const std::string& name, double min, double max, const observable_options& options) {
    return observable{name, min, max, options};
  });
  table.quick("Observable.name", &observable::name);
  table.quick("Observable.label", &observable::label);
  table.quick("Observable.unit", &observable::unit);
  table.quick("Observable.min", &observable::min);
  table.quick("Observable.max", &observable::max);
  table.quick("Observable.windows", &observable::windows);
  table.quick("Observable.within", &observable::within);
  table.quick("Observable.contains", &observable::contains);

  table.quick("Category", [](const std::string& name, const std::vector<std::pair<std::string, int>>& numbered,
                             const observable_options& options) {
    std::vector<category::state> states;
    for (const auto& [label, number] : numbered) states.emplace_back(label, number);
    return category{name, states, options};
  });
  table.quick("Category.is_", &category::is);
  table.quick("Category.only",
              [](const category& of, const std::vector<std::string>& labels) { return of.only(labels); });
  table.quick("Category.labels", &category::labels);
  table.quick("Category._states", [](const category& of) { return of.root().observable->states; });
}

} // namespace

void add_formulas(function_table& table) {
  add_real_functions(table);
  add_conditions(table);
  add_complex_functions(table);
  add_variables(table);
}

} // namespace fusefit::python
