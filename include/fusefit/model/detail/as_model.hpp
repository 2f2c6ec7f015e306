#pragma once

#include <fusefit/model/compose.hpp>
#include <fusefit/model/detail/tree.hpp>

namespace fusefit::detail {

/// With yields or without, as it was built.
inline any_model as_model(const built_model& built) {
  return built.lowered->extended ? any_model{extended_pdf{built}} : any_model{pdf{built}};
}

} // namespace fusefit::detail
