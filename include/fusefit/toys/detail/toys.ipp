#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/toys/detail/toy_ledger.hpp>
#include <fusefit/toys/toys.hpp>

#include <cstddef>
#include <utility>

namespace fusefit {

FUSEFIT_INLINE toy_results toy_study(const any_model& model, const toy_options& options) {
  detail::toy_runner runner{model, options};
  detail::toy_ledger ledger{runner, options, true};
  runner.run_all(ledger.missing(), [&](toy_record record) { ledger.add(std::move(record)); });
  return runner.results(ledger.toys());
}

FUSEFIT_INLINE toy run_toy(const any_model& model, const toy_options& options, std::size_t number) {
  return detail::toy_runner{model, options}.run(number);
}

} // namespace fusefit
