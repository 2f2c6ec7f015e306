#include "functions.hpp"

#include <fusefit/detail/util/release.hpp>

NB_MODULE(_core, module) {
  using namespace fusefit::python;
  nb::set_leak_warnings(false); // the table of functions lasts as long as the process
  prepare_for_forks();
  function_table table;
  for (const auto add : {add_formulas, add_models, add_data, add_fits, add_studies, add_plots, add_sky, add_hs3})
    add(table);
  add_calls(module);
  module.attr("version") = text_of(fusefit::detail::release_version);
}
