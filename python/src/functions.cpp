#include "functions.hpp"

#include <exception>

namespace fusefit::python {
namespace {

void raise_as(const char* class_name, const std::exception& fault) {
  PyErr_SetObject(in_package("fusefit._errors", class_name).ptr(), text_of(fault.what()).ptr());
}

void translate(const std::exception_ptr& pending, void* /*unused*/) {
  try {
    std::rethrow_exception(pending);
  } catch (const model_error& fault) {
    raise_as("ModelError", fault);
  } catch (const data_error& fault) {
    raise_as("DataError", fault);
  } catch (const backend_error& fault) {
    raise_as("BackendError", fault);
  } catch (const usage_error& fault) {
    raise_as("UsageError", fault);
  } catch (const error& fault) {
    raise_as("Error", fault);
  }
}

} // namespace

arguments::arguments(std::string_view function, const nb::dict& given)
    : function_(function.substr(0, function.find('#'))) {
  entries_.reserve(given.size());
  for (const auto [name, value] : given) entries_.push_back({nb::cast<std::string>(name), value});
}

nb::handle arguments::next() {
  const auto found = std::ranges::find(entries_, false, &entry::is_taken);
  if (found == entries_.end()) throw nb::type_error(detail::concat(function_, "() lacks an argument").c_str());
  return named(found->name);
}

nb::handle arguments::named(const std::string& name) {
  const auto found = std::ranges::find(entries_, name, &entry::name);
  if (found == entries_.end()) return Py_None;
  found->is_taken = true;
  last_ = found->name;
  return found->value;
}

void arguments::demand_all_taken() const {
  for (const entry& each : entries_)
    if (!each.is_taken)
      throw nb::type_error(
          detail::concat(function_, "() got an unexpected keyword argument '", each.name, '\'').c_str());
}

void arguments::blame() const {
  const std::string where = detail::concat(function_, "(), argument '", last_, "': ");
  try {
    throw;
  } catch (const mismatch& fault) {
    const auto found = nb::cast<std::string>(in_package("fusefit._errors", "in_short")(fault.found));
    throw nb::type_error(detail::concat(where, "expected ", fault.expected, ", but got ", found).c_str());
  } catch (const usage_error& fault) {
    throw usage_error(where + fault.what());
  } catch (const nb::python_error& fault) {
    if (!fault.matches(in_package("fusefit._errors", "DataError"))) throw;
    throw data_error(where + nb::str{fault.value()}.c_str());
  }
}

function_table::function_table() : table_(nb::borrow<nb::dict>(in_package("fusefit._objects", "functions"))) {
  nb::register_exception_translator(translate);
}

void function_table::enter(const char* name, std::function<nb::object(arguments&)> body) {
  table_[name] = nb::cpp_function([name, body = std::move(body)](const nb::dict& given) {
    arguments call{name, given};
    nb::object result = body(call);
    call.progress.pass_on();
    return result;
  });
}

} // namespace fusefit::python
