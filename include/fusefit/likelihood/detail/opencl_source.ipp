#pragma once

#include <fusefit/backend/device/source.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/likelihood/detail/call_at.hpp>
#include <fusefit/likelihood/opencl_source.hpp>

#include <array>
#include <cstddef>
#include <mutex>
#include <string>

namespace fusefit {

FUSEFIT_INLINE std::string opencl_source(const likelihood& like, std::size_t order, std::size_t term) {
  using detail::pass_kind;
  constexpr std::array kinds{pass_kind::value, pass_kind::gradient, pass_kind::hessian};
  detail::likelihood_state& state = like.state();
  if (order >= kinds.size() || term >= state.parts.terms.size())
    throw usage_error(detail::concat("opencl_source takes an order of 0, 1 or 2, and one of ",
                                     state.parts.terms.size(), " terms"));
  const std::scoped_lock lock{state.mutex};
  return detail::device::sweep_source{*state.calls().compiled().terms()[term].formula, kinds[order], 1}
      .writer.text();
}

} // namespace fusefit
