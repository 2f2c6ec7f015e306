#pragma once

#include <fusefit/model/detail/tree.hpp>

namespace fusefit::detail {

/// The claim that `primitive` is the antiderivative of a shape's formula, for fits to check at their minimum.
///
/// Throws if it is false at the declared values, or on both sides of them, where it may hold by chance.
claim antiderivative_claim(const model_node& shape, const expression& primitive);

} // namespace fusefit::detail
