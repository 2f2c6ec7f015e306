// What a minimiser calls thousands of times, and what every new Parameter calls. These bypass the table.
#include "functions.hpp"

#include <cstring>

namespace fusefit::python {
namespace {

/// NumPy's buffer is several times quicker to get than an `nb::ndarray`.
bool read_array(nb::handle x, std::vector<double>& point) {
  if (std::strcmp(Py_TYPE(x.ptr())->tp_name, "numpy.ndarray") != 0) return false;
  Py_buffer view;
  if (PyObject_GetBuffer(x.ptr(), &view, PyBUF_ND | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return false;
  }
  const bool is_plain = view.ndim == 1 && std::strcmp(view.format, "d") == 0;
  if (is_plain)
    point.assign(static_cast<const double*>(view.buf), static_cast<const double*>(view.buf) + view.shape[0]);
  PyBuffer_Release(&view);
  return is_plain;
}

bool read_floats(nb::handle x, std::vector<double>& point) {
  if (!PyTuple_Check(x.ptr()) && !PyList_Check(x.ptr())) return false;
  const std::span items{PySequence_Fast_ITEMS(x.ptr()),
                        static_cast<std::size_t>(PySequence_Fast_GET_SIZE(x.ptr()))};
  point.reserve(items.size());
  for (PyObject* const item : items)
    if (PyFloat_Check(item)) point.push_back(PyFloat_AS_DOUBLE(item));
  return point.size() == items.size();
}

/// `given` holds nothing for the start, one array, or a number for each free parameter.
std::vector<double> point_from(const likelihood& like, const nb::tuple& given) {
  if (given.empty()) return like.start();
  const nb::handle x =
      given.size() == 1 && (PySequence_Check(given[0].ptr()) != 0) ? nb::handle{given[0]} : nb::handle{given};
  std::vector<double> point;
  if (!read_array(x, point) && !read_floats(x, point)) point = from_python<std::vector<double>>(x);
  return point;
}

template <std::invocable<const likelihood&, const std::vector<double>&> Call>
void add_call(nb::module_& module, const char* name, Call call) {
  module.def(name, [call](const nb::capsule& held, const nb::tuple& given) {
    const auto& like = *static_cast<const likelihood*>(held.data(box_of<likelihood>::python_name));
    const std::vector<double> x = point_from(like, given);
    refuse_inherited_devices();
    return to_python([&] {
      const unlocked meanwhile;
      return std::invoke(call, like, x);
    }());
  });
}

} // namespace

void add_calls(nb::module_& module) {
  add_call(module, "nll", [](const likelihood& like, std::span<const double> x) { return like.nll(x); });
  add_call(module, "nll_and_gradient", [](const likelihood& like, std::span<const double> x) {
    std::vector<double> gradient(like.parameters().size());
    const double nll = like.nll_and_gradient(x, gradient);
    return std::pair{nll, std::move(gradient)};
  });
  add_call(module, "hessian", &likelihood::hessian);
  add_call(module, "score_outer_product", &likelihood::score_outer_product);
  add_call(module, "explain", [](const likelihood& like, std::span<const double> x) { return like.explain(x); });
  module.def("address", [](const nb::capsule& held) {
    return address_of(*static_cast<const expression*>(held.data(box_of<expression>::python_name)));
  });
}

} // namespace fusefit::python
