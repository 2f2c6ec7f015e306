// What a fit needs: models, shapes, data, CSV files, generation, backends, the likelihood and `fit`.
#pragma once

#include <fusefit/backend/backend.hpp>
#include <fusefit/backend/engine.hpp>
#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/fit/fit.hpp>
#include <fusefit/fit/result.hpp>
#include <fusefit/generate/generate.hpp>
#include <fusefit/io/csv.hpp>
#include <fusefit/likelihood/constraint.hpp>
#include <fusefit/likelihood/kernel_source.hpp>
#include <fusefit/likelihood/likelihood.hpp>
#include <fusefit/likelihood/log_density.hpp>
#include <fusefit/likelihood/plain_nll.hpp>
#include <fusefit/model/category.hpp>
#include <fusefit/shapes/all.hpp>

#ifdef FUSEFIT_DEFINITIONS
#include <fusefit/backend/detail/backend.ipp>
#include <fusefit/backend/detail/engine.ipp>
#include <fusefit/backend/detail/row_formula.ipp>
#include <fusefit/data/detail/dataset.ipp>
#include <fusefit/fit/detail/fit.ipp>
#include <fusefit/fit/detail/result.ipp>
#include <fusefit/generate/detail/generate.ipp>
#include <fusefit/io/detail/csv.ipp>
#include <fusefit/likelihood/detail/constraint.ipp>
#include <fusefit/likelihood/detail/kernel_source.ipp>
#include <fusefit/likelihood/detail/likelihood.ipp>
#include <fusefit/likelihood/detail/log_density.ipp>
#include <fusefit/likelihood/detail/plain_nll.ipp>
#include <fusefit/math/detail/expression.ipp>
#include <fusefit/model/detail/category.ipp>
#include <fusefit/model/detail/compose.ipp>
#include <fusefit/model/detail/observable.ipp>
#include <fusefit/model/detail/parameter.ipp>
#include <fusefit/shapes/detail/b_decay.ipp>
#include <fusefit/shapes/detail/convolution.ipp>
#include <fusefit/shapes/detail/discrete.ipp>
#include <fusefit/shapes/detail/functions.ipp>
#include <fusefit/shapes/detail/histogram.ipp>
#include <fusefit/shapes/detail/renormalise.ipp>
#include <fusefit/shapes/detail/simultaneous.ipp>
#include <fusefit/shapes/detail/spline.ipp>
#endif
