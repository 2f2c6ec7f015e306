# The Python package: the library, compiled once for each instruction set, and the modules that call it.
cmake_minimum_required(VERSION 3.21)
project(fusefit_python LANGUAGES CXX)

option(FUSEFIT_WERROR "Make warnings errors" OFF)
set(FUSEFIT_LEVELS "x86-64-v3;x86-64-v4" CACHE STRING "The instruction sets to build besides the baseline")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(root ${PROJECT_SOURCE_DIR}/..)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
include(${root}/cmake/warnings.cmake)
include(cmake/headers.cmake)

# The modules serve every instruction set, so all must agree on how Eigen aligns its memory.
add_library(headers INTERFACE)
target_compile_features(headers INTERFACE cxx_std_20)
target_compile_definitions(headers INTERFACE FUSEFIT_COMPILED EIGEN_MAX_ALIGN_BYTES=64)
target_compile_options(headers INTERFACE ${fusefit_warnings})
target_include_directories(headers INTERFACE ${root}/include)
target_include_directories(headers SYSTEM INTERFACE ${eigen_folder} ${xsimd_folder} ${json_folder})
target_link_libraries(headers INTERFACE ${CMAKE_DL_LIBS})

find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_link_libraries(headers INTERFACE OpenMP::OpenMP_CXX)
else()
  message(WARNING "fusefit: this compiler has no OpenMP, so the cpu backend will use one thread")
endif()

find_path(opencl_folder CL/opencl.hpp)
if(opencl_folder)
  target_include_directories(headers SYSTEM INTERFACE ${opencl_folder})
  target_compile_definitions(headers INTERFACE FUSEFIT_WITH_OPENCL)
else()
  message(WARNING "fusefit: OpenCL's C++ headers (opencl-clhpp-headers on Debian) were not found, so there will be no OpenCL devices")
endif()

function(add_build target folder)
  add_library(${target} SHARED src/library.cpp)
  target_link_libraries(${target} PUBLIC headers)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition ${ARGN})
  target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic>)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME fusefit LIBRARY_OUTPUT_DIRECTORY ${folder} VISIBILITY_INLINES_HIDDEN ON)
  install(TARGETS ${target} LIBRARY DESTINATION ${folder})
endfunction()

# Of the libraries of one name, glibc's loader takes the best under glibc-hwcaps that the processor can run.
add_build(baseline fusefit)
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  foreach(level IN LISTS FUSEFIT_LEVELS)
    add_build(${level} fusefit/glibc-hwcaps/${level} -march=${level})
  endforeach()
  if(TARGET x86-64-v4)
    target_compile_options(x86-64-v4 PRIVATE -Wno-uninitialized) # GCC 12 warns falsely in its own AVX-512 header
  endif()
endif()

function(add_module name)
  nanobind_add_module(${name} NB_SUPPRESS_WARNINGS ${ARGN})
  target_link_libraries(${name} PRIVATE plumbing)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
  install(TARGETS ${name} LIBRARY DESTINATION fusefit)
endfunction()

add_library(plumbing STATIC src/convert.cpp src/functions.cpp src/processes.cpp src/unlocked.cpp)
set_target_properties(plumbing PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_link_libraries(plumbing PUBLIC baseline nanobind-static)
target_compile_options(plumbing PRIVATE -Os PUBLIC -Wno-missing-braces)

add_module(_core
  src/core.cpp src/calls.cpp src/data.cpp src/fits.cpp src/formulas.cpp src/hs3.cpp src/models.cpp src/plots.cpp
  src/sky.cpp src/studies.cpp)

find_path(cfitsio_folder fitsio.h)
find_path(wcslib_folder wcslib/wcs.h)
find_library(cfitsio_library cfitsio)
find_library(wcslib_library wcs)
find_package(ZLIB QUIET)
if(cfitsio_folder AND wcslib_folder AND cfitsio_library AND wcslib_library AND ZLIB_FOUND)
  add_module(_fits_files src/fits_files.cpp)
  target_include_directories(_fits_files SYSTEM PRIVATE ${cfitsio_folder} ${wcslib_folder})
  target_link_libraries(_fits_files PRIVATE ${wcslib_library} ${cfitsio_library} ZLIB::ZLIB)
else()
  message(WARNING "fusefit: CFITSIO, WCSLIB or zlib (libcfitsio-dev, wcslib-dev, zlib1g-dev on Debian) was not found, so FITS files cannot be read")
endif()
