cmake_minimum_required(VERSION 3.21)
project(fusefit VERSION 0.1.0 DESCRIPTION "Fast unbinned maximum-likelihood fits" LANGUAGES CXX)

option(FUSEFIT_WITH_OPENCL "Use OpenCL if it is found" ON)
option(FUSEFIT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(FUSEFIT_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(FUSEFIT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(FUSEFIT_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)

add_library(fusefit INTERFACE)
add_library(fusefit::fusefit ALIAS fusefit)
target_compile_features(fusefit INTERFACE cxx_std_20)
target_include_directories(fusefit SYSTEM INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(fusefit INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# The same, for the instruction set of the machine that builds it.
add_library(fusefit_native INTERFACE)
add_library(fusefit::native ALIAS fusefit_native)
set_target_properties(fusefit_native PROPERTIES EXPORT_NAME native)
target_link_libraries(fusefit_native INTERFACE fusefit)

include(cmake/dependencies.cmake)
fusefit_link_dependencies(fusefit fusefit_native BUILD_INTERFACE)
fusefit_add_public_compiled(src/fusefit.cpp)

if(FUSEFIT_INSTALL)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/fusefit)
  write_basic_package_version_file(fusefit-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
  install(DIRECTORY include/ TYPE INCLUDE)
  install(TARGETS fusefit fusefit_native EXPORT fusefit-targets)
  install(EXPORT fusefit-targets NAMESPACE fusefit:: DESTINATION ${package_dir})
  install(FILES cmake/fusefit-config.cmake cmake/dependencies.cmake src/fusefit.cpp
                ${PROJECT_BINARY_DIR}/fusefit-config-version.cmake
          DESTINATION ${package_dir})
  install(FILES LICENSE TYPE DOC)
endif()

if(FUSEFIT_BUILD_TESTS OR FUSEFIT_BUILD_EXAMPLES OR FUSEFIT_BUILD_BENCHMARKS)
  include(cmake/development.cmake)
  enable_testing()
endif()
if(FUSEFIT_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(FUSEFIT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(FUSEFIT_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
