# What our own tests, examples and benchmarks are built with. None of it reaches a consumer.
option(FUSEFIT_NATIVE "Build tests, examples and benchmarks for this machine's instruction set" ON)
option(FUSEFIT_HEADER_ONLY "Compile the library into each test and example, instead of once" OFF)
option(FUSEFIT_WERROR "Make warnings errors" OFF)
option(FUSEFIT_FUZZ "Build the fuzzers, which need Clang" OFF)
option(FUSEFIT_EXTRAS "Build what needs MPI, Minuit2 or ROOT, where they are found" ON)
set(FUSEFIT_LIBRARY_LEVEL "" CACHE STRING "An optimisation flag, such as -O1, for the library alone in an unoptimised build")
set(FUSEFIT_SHARED_DIR "${PROJECT_SOURCE_DIR}/../shared" CACHE PATH "Holds data/, the public data sets; tests skip without it")
set(FUSEFIT_MINUIT2_PREFIX "" CACHE PATH "Where the standalone Minuit2 is installed")
set(FUSEFIT_ROOT_PREFIX "" CACHE PATH "Where ROOT is installed")
set(FUSEFIT_CUDA_PREFIX "" CACHE PATH "Holds NVRTC and CUDA's headers, for the tests")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

add_library(fusefit_headers INTERFACE)
target_link_libraries(fusefit_headers INTERFACE $<IF:$<BOOL:${FUSEFIT_NATIVE}>,fusefit::native,fusefit::fusefit>)
include(${CMAKE_CURRENT_LIST_DIR}/warnings.cmake)
target_compile_options(fusefit_headers INTERFACE ${fusefit_warnings})

if(FUSEFIT_HEADER_ONLY)
  add_library(fusefit_development ALIAS fusefit_headers)
else()
  fusefit_add_compiled(fusefit_development fusefit_headers ${PROJECT_SOURCE_DIR}/src/fusefit.cpp)
  target_compile_options(fusefit_development PRIVATE ${FUSEFIT_LIBRARY_LEVEL})
endif()

# The reference models and their files.
add_library(fusefit_reference INTERFACE)
target_link_libraries(fusefit_reference INTERFACE fusefit_development)
target_include_directories(fusefit_reference INTERFACE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(fusefit_reference INTERFACE
  FUSEFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" FUSEFIT_SHARED_DIR="${FUSEFIT_SHARED_DIR}")

# The program of scripts/gpu-report. It reads tests/reference under the folder that it runs in.
add_executable(gpu_report EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/benchmarks/report.cpp)
target_link_libraries(gpu_report PRIVATE fusefit_development)
target_include_directories(gpu_report PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(gpu_report PRIVATE FUSEFIT_SOURCE_DIR=".")

# Makes `target` for libraries under one prefix. The packages' own CMake files would add their compiler's flags.
function(fusefit_find_extra target prefix header)
  find_path(${target}_include ${header} HINTS ${prefix}/include PATH_SUFFIXES Minuit2 root)
  set(libraries)
  foreach(name IN LISTS ARGN)
    find_library(${target}_${name} ${name} HINTS ${prefix}/lib PATH_SUFFIXES root)
    list(APPEND libraries ${${target}_${name}})
  endforeach()
  if(NOT "${${target}_include};${libraries}" MATCHES "NOTFOUND")
    # A conda prefix needs its own, newer C++ runtime.
    find_library(${target}_runtime stdc++ HINTS ${prefix}/lib NO_DEFAULT_PATH)
    add_library(${target} INTERFACE)
    target_include_directories(${target} SYSTEM INTERFACE ${${target}_include} $<$<BOOL:${prefix}>:${prefix}/include>)
    target_link_libraries(${target} INTERFACE ${libraries} $<$<BOOL:${${target}_runtime}>:${${target}_runtime}>)
  endif()
endfunction()

fusefit_find_extra(with_cfitsio "" fitsio.h cfitsio)
fusefit_find_extra(with_json "" nlohmann/json.hpp)
fusefit_find_extra(with_fermi "" wcslib/wcs.h wcs cfitsio z)
if(FUSEFIT_EXTRAS)
  if(FUSEFIT_MINUIT2_PREFIX)
    fusefit_find_extra(with_minuit2 "${FUSEFIT_MINUIT2_PREFIX}" Minuit2/FCNBase.h Minuit2 Minuit2Math)
  endif()
  if(FUSEFIT_ROOT_PREFIX)
    fusefit_find_extra(with_root "${FUSEFIT_ROOT_PREFIX}" TTree.h RooStats RooFit RooFitCore Minuit2 MathCore Hist Tree RIO Core)
    fusefit_find_extra(with_root_hs3 "${FUSEFIT_ROOT_PREFIX}" RooFitHS3/RooJSONFactoryWSTool.h RooFitHS3 RooFit RooFitCore Matrix MathCore Core)
  endif()
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()

# ROOT's interpreter looks for the compiler that came with it.
set(root_environment "PATH=$ENV{PATH}:${FUSEFIT_ROOT_PREFIX}/bin")

# Runs a program on some ranks, also as root and on fewer cores.
function(fusefit_add_mpi_test name ranks)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 PROCESSORS ${ranks} ENVIRONMENT
    "OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_rmaps_base_oversubscribe=1;PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe;OMPI_MCA_btl=^tcp,openib;OMP_NUM_THREADS=1")
endfunction()
