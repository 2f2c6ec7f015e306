#pragma once

#include <fusefit/study/generate.hpp>
#include <fusefit/study/generator.hpp>
#include <fusefit/support/linkage.hpp>

namespace fusefit {

FUSEFIT_INLINE dataset generate(const any_model& model, const generate_options& options) {
  detail::random_stream random{options.seed, 0};
  return detail::generator{model, options}(random);
}

} // namespace fusefit
