#pragma once

#include <fusefit/model/detail/shape_fields.hpp>

namespace fusefit {

/// A struct that can stand in a model as a shape. It needs no base class:
///
///     struct turn_on {
///       ff::observable t;
///       ff::expression rise;
///
///       auto fields() const { return std::tie(t, rise); }
///       static auto density(auto t, auto rise) { return t / (t + rise); }
///     };
///
/// `fields()` starts with the observables that the shape is a density in. Its arguments follow:
/// parameters, expressions, numbers, or vectors of one of those. `density`, before normalisation, takes one
/// argument for each field, and is written as the formula of `ff::shape` is. Two more members are optional: an
/// `antiderivative` with the same arguments, which spares the quadrature, and a `name` for messages and printing.
template <class S>
concept shape_struct = detail::meant_as_shape<S> && detail::first_mistake<S>() == detail::shape_mistake::none;

} // namespace fusefit
