# Finds the header-only dependencies: the system's, or else those in the packages that pyproject.toml asks for.
function(find_headers folder header suffixes description)
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /${ARGN} OUTPUT_VARIABLE packaged)
  find_path(${folder} ${header} PATHS ${packaged} PATH_SUFFIXES ${suffixes})
  if(NOT ${folder})
    message(FATAL_ERROR "fusefit: ${description} was not found. Install it, or let pip build in isolation, which brings it.")
  endif()
  message(STATUS "fusefit: ${header} is in ${${folder}}")
endfunction()

find_headers(eigen_folder Eigen/Core eigen3 "Eigen (libeigen3-dev on Debian)" cmeel.prefix/include)
find_headers(xsimd_folder xsimd/xsimd.hpp "" "xsimd (libxsimd-dev on Debian)" pythran)
find_headers(json_folder nlohmann/json.hpp "" "nlohmann/json (nlohmann-json3-dev on Debian)" nlohmann_json/include)
