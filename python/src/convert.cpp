#include "convert.hpp"

#include "processes.hpp"

#include <fusefit/model/detail/parameters.hpp>
#include <fusefit/model/detail/states.hpp>

#include <complex>
#include <memory>

namespace fusefit::python {

std::vector<std::string> listed(std::string_view names) {
  std::vector<std::string> all;
  for (const std::string_view name : detail::split_at(names, ',')) all.emplace_back(detail::trim(name));
  return all;
}

void expected(std::string what, nb::handle found) { throw mismatch{std::move(what), nb::borrow(found)}; }

nb::object in_package(const char* module, const char* name) {
  PyObject* const loaded = PyDict_GetItemString(PyImport_GetModuleDict(), module);
  return (loaded != nullptr ? nb::borrow(loaded) : nb::module_::import_(module)).attr(name);
}

void* contents(nb::handle object, const char* name) {
  const nb::object held = nb::getattr(object, "_box", nb::none());
  return PyCapsule_IsValid(held.ptr(), name) != 0 ? PyCapsule_GetPointer(held.ptr(), name) : nullptr;
}

nb::object make(std::string_view class_name, nb::handle box_or_fields) {
  return unless_closing([&] { return in_package("fusefit._objects", "make")(text_of(class_name), box_or_fields); });
}

doubles doubles_from(nb::handle values) {
  const nb::object array = unless_closing([&] { return in_package("fusefit._arrays", "doubles")(values); });
  return {nb::cast<decltype(doubles::array)>(array, false)};
}

nb::object array_of(std::vector<double> values, std::initializer_list<std::size_t> shape) {
  auto* const held = new std::vector<double>(std::move(values));
  const nb::capsule owner{held, [](void* gone) noexcept { delete static_cast<std::vector<double>*>(gone); }};
  return nb::ndarray<nb::numpy, double>(held->data(), shape, owner).cast();
}

/// A message may quote a file in any encoding.
nb::object text_of(std::string_view bytes) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "backslashreplace"));
}

nb::tuple items_of(nb::handle values, std::optional<std::size_t> count) {
  // An iterator would be used up, and a pickle could not repeat the call.
  const bool is_list =
      nb::isinstance<nb::iterable>(values) && PyIter_Check(values.ptr()) == 0 && !nb::isinstance<nb::str>(values);
  const nb::tuple items =
      !is_list ? nb::tuple{}
               : nb::tuple{nb::isinstance<nb::dict>(values) ? values.attr("items")() : nb::borrow(values)};
  if (!is_list || (count && items.size() != count))
    expected(count ? detail::concat(*count, " values") : "a list", values);
  return items;
}

nb::tuple fields_from(nb::handle value, std::string_view names, std::string_view class_name) {
  const std::vector<std::string> wanted = listed(names);
  const bool is_dict = nb::isinstance<nb::dict>(value);
  nb::list fields;
  for (const std::string& name : wanted)
    if (is_dict ? nb::borrow<nb::dict>(value).contains(name.c_str()) : nb::hasattr(value, name.c_str()))
      fields.append(is_dict ? nb::object{value[name.c_str()]} : nb::object{value.attr(name.c_str())});
  if (fields.size() == wanted.size()) return nb::tuple{fields};
  // A named tuple of another kind, such as a Galactic position for an equatorial one, is no plain tuple.
  if (!is_dict && !nb::hasattr(value, "_fields") && nb::len_hint(value) == wanted.size())
    return items_of(value, wanted.size());
  expected(detail::concat(class_name, '(', names, ')'), value);
}

std::size_t place_of_word(nb::handle word, std::string_view words) {
  const std::vector<std::string> all = listed(words);
  const std::string given = from_python<std::string>(word);
  const auto found = std::ranges::find(all, given);
  if (found == all.end()) throw usage_error(detail::concat(detail::excerpt(given), " is not one of: ", words));
  return static_cast<std::size_t>(found - all.begin());
}

namespace {

bool is_category(const expression& e) {
  return e.root().observable && detail::is_category(detail::as_observable(e));
}

bool is_number(nb::handle value, const char* kind) {
  return PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr()) ||
         nb::isinstance(value, in_package("numbers", kind));
}

} // namespace

nb::object expression_to_python(const expression& value) {
  const char* const name = value.root().parameter    ? "Parameter"
                           : is_category(value)      ? "Category"
                           : value.root().observable ? "Observable"
                                                     : "Expression";
  return make(name, box(value));
}

double convert(nb::handle value, std::type_identity<double>) {
  double number = 0;
  if (!is_number(value, "Real") || !nb::try_cast(value, number)) expected("a real number", value);
  return number;
}

bool convert(nb::handle value, std::type_identity<bool>) {
  if (!PyBool_Check(value.ptr())) expected("True or False", value);
  return value.is(Py_True);
}

char convert(nb::handle value, std::type_identity<char>) {
  const std::string text = from_python<std::string>(value);
  if (text.size() != 1) expected("one character", value);
  return text.front();
}

doubles convert(nb::handle value, std::type_identity<doubles>) { return doubles_from(value); }

std::vector<double> convert(nb::handle value, std::type_identity<std::vector<double>>) {
  const doubles values = doubles_from(value);
  return {values.begin(), values.end()};
}

Eigen::MatrixXd convert(nb::handle value, std::type_identity<Eigen::MatrixXd>) {
  const auto rows = from_python<std::vector<std::vector<double>>>(value);
  Eigen::MatrixXd matrix(rows.size(), rows.size());
  for (Eigen::Index i = 0; const std::vector<double>& row : rows) {
    if (row.size() != rows.size()) expected("a square matrix", value);
    matrix.row(i++) = Eigen::RowVectorXd::Map(row.data(), std::ssize(row));
  }
  return matrix;
}

expression convert(nb::handle value, std::type_identity<expression>) {
  if (const auto* const formula = unbox<expression>(value)) return *formula;
  if (const auto* const test = unbox<condition>(value)) return test->indicator();
  if (!is_number(value, "Real")) expected("a real number or Expression", value);
  return from_python<double>(value);
}

complex_expression convert(nb::handle value, std::type_identity<complex_expression>) {
  if (const auto* const formula = unbox<complex_expression>(value)) return *formula;
  if (is_number(value, "Complex")) return nb::cast<std::complex<double>>(value);
  return from_python<expression>(value);
}

parameter convert(nb::handle value, std::type_identity<parameter>) {
  const auto* const leaf = unbox<expression>(value);
  if (leaf == nullptr || !leaf->root().parameter) expected("Parameter", value);
  return detail::as_parameter(*leaf);
}

observable convert(nb::handle value, std::type_identity<observable>) {
  const auto* const leaf = unbox<expression>(value);
  if (leaf == nullptr || !leaf->root().observable) expected("Observable", value);
  return detail::as_observable(*leaf);
}

shapes::axis convert(nb::handle value, std::type_identity<shapes::axis>) { return from_python<observable>(value); }

category convert(nb::handle value, std::type_identity<category>) {
  const auto* const leaf = unbox<expression>(value);
  if (leaf == nullptr || !is_category(*leaf)) expected("Category", value);
  return category{detail::known_leaf{*leaf}};
}

any_model convert(nb::handle value, std::type_identity<any_model>) {
  return detail::as_model(from_python<detail::built_model>(value));
}

pdf convert(nb::handle value, std::type_identity<pdf>) {
  const auto& built = from_python<detail::built_model>(value);
  if (built.lowered->extended) expected("a Model without yields", value);
  return pdf{built};
}

binning convert(nb::handle value, std::type_identity<binning>) {
  const auto [x, bins] = from_python<std::pair<observable, nb::handle>>(value);
  if (is_number(bins, "Real")) return {x, from_python<std::size_t>(bins)};
  return {x, from_python<std::vector<double>>(bins)};
}

backend convert(nb::handle value, std::type_identity<backend>) {
  if (const auto* const chosen = unbox<backend>(value)) return *chosen;
  if (!value.is_none() && !nb::isinstance<nb::str>(value)) expected("Backend, or its name", value);
  return choose_backend(from_python<std::optional<std::string>>(value));
}

likelihood convert(nb::handle value, std::type_identity<likelihood>) {
  if (const auto* const like = unbox<likelihood>(value)) return *like;
  if (const auto* const known = unbox<constraint>(value)) return *known;
  expected("Likelihood", value);
}

alternatives convert(nb::handle value, std::type_identity<alternatives>) {
  if (const auto* const several = unbox<alternatives>(value)) return *several;
  return from_python<likelihood>(value);
}

} // namespace fusefit::python
