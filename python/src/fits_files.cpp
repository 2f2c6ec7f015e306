// The readers of FITS files. They are a module of their own, so that the rest imports without their libraries.
#include "functions.hpp"
#include "sky_types.hpp"

#include <fusefit/fermi.hpp>

namespace fusefit::python {
FUSEFIT_OPTIONS(fits_options, columns, weights, extension);
}

// They keep the GIL, since CFITSIO and WCSLIB need not be safe on several threads.
NB_MODULE(_fits_files, module) { // NOLINT(performance-unnecessary-value-param)
  using namespace fusefit;
  module.doc() = "Adds the readers of FITS files to the table of functions.";
  python::function_table table;
  table.quick("read_fits", read_fits);
  table.quick("sky.read_events", sky::read_events);
  table.quick("sky.read_exposure", sky::read_exposure);
  table.quick("sky.read_diffuse", sky::read_diffuse);
  table.quick("sky.read_map", sky::read_map);
  table.quick("sky.read_psf", sky::read_psf);
  table.quick("sky.read_spectrum", sky::read_spectrum);
  table.quick("sky.read_catalogue", sky::read_catalogue);
  table.quick("sky.write_fits", sky::write_fits);
}
