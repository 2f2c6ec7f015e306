#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/generate/detail/generator.hpp>
#include <fusefit/generate/generate.hpp>

namespace fusefit {

FUSEFIT_INLINE dataset generate(const any_model& model, const generate_options& options) {
  detail::random_stream random{options.seed, 0};
  return detail::generator{model, options}(random);
}

} // namespace fusefit
