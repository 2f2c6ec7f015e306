#pragma once

#include <fusefit/backend/detail/pass.hpp>

#include <memory>

namespace fusefit::detail {

/// What the `cpu` engine is to do for one term. A shortcut changes it for one call to other rows and another loop,
/// whose totals are the same but for rounding. How it does must not depend on earlier calls.
struct term_task {
  sample& rows;
  std::shared_ptr<const event_loop>& loop;
};

} // namespace fusefit::detail
