#pragma once

#include <fusefit/backend/device/sweep_source.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/likelihood/detail/call_at.hpp>
#include <fusefit/likelihood/kernel_source.hpp>

#include <array>
#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>

namespace fusefit {
namespace detail {

/// The text that CUDA and OpenCL share.
inline std::string sweep_text(std::string_view caller, const likelihood& like, std::size_t order,
                              std::size_t term) {
  constexpr std::array kinds{pass_kind::value, pass_kind::gradient, pass_kind::hessian};
  likelihood_state& state = like.state();
  if (order >= kinds.size() || term >= state.parts.terms.size())
    throw usage_error(
        concat(caller, " takes an order of 0, 1 or 2, and one of ", state.parts.terms.size(), " terms"));
  const std::scoped_lock lock{state.mutex};
  return device::sweep_source{*state.calls().compiled().terms()[term].formula, kinds[order], 1}.text();
}

} // namespace detail

FUSEFIT_INLINE std::string opencl_source(const likelihood& like, std::size_t order, std::size_t term) {
  return detail::concat(detail::device::files::opencl, detail::sweep_text("opencl_source", like, order, term));
}

FUSEFIT_INLINE std::string cuda_source(const likelihood& like, std::size_t order, std::size_t term) {
  return detail::concat(detail::device::files::cuda, detail::sweep_text("cuda_source", like, order, term));
}

} // namespace fusefit
