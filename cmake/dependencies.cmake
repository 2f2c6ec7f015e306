# Finds what the headers need, on the machine where they are used. The source tree and the installed package share it.

# Sets `reason` to why fusefit cannot be used, or to nothing. A project's own targets for Eigen and xsimd come first.
function(fusefit_find_required reason)
  set(missing "")
  if(NOT TARGET Eigen3::Eigen)
    find_package(Eigen3 QUIET NO_MODULE)
  endif()
  if(NOT TARGET Eigen3::Eigen)
    list(APPEND missing "Eigen was not found: install it (libeigen3-dev on Debian), or set Eigen3_DIR.")
  endif()
  if(TARGET xsimd)
    set(FUSEFIT_XSIMD_DIR $<TARGET_PROPERTY:xsimd,INTERFACE_INCLUDE_DIRECTORIES> PARENT_SCOPE)
  elseif(TARGET xsimd::xsimd)
    set(FUSEFIT_XSIMD_DIR $<TARGET_PROPERTY:xsimd::xsimd,INTERFACE_INCLUDE_DIRECTORIES> PARENT_SCOPE)
  else()
    find_package(xsimd QUIET)
    find_path(FUSEFIT_XSIMD_DIR xsimd/xsimd.hpp HINTS ${xsimd_INCLUDE_DIRS})
    if(NOT FUSEFIT_XSIMD_DIR)
      list(APPEND missing "xsimd was not found: install it (libxsimd-dev on Debian), or set FUSEFIT_XSIMD_DIR.")
    endif()
  endif()
  list(JOIN missing " " text)
  set(${reason} "${text}" PARENT_SCOPE)
endfunction()

# Links what fusefit_find_required found, and what is optional.
#
# `scope` is BUILD_INTERFACE in the source tree, which keeps these out of the exported targets.
function(fusefit_link_dependencies target native_target scope)
  if(fusefit_FIND_QUIETLY)
    set(CMAKE_MESSAGE_LOG_LEVEL WARNING)
  endif()
  # Only its headers: Debian's xsimd target links to xtl, which nothing here needs.
  target_include_directories(${target} SYSTEM INTERFACE $<${scope}:${FUSEFIT_XSIMD_DIR}>)
  find_package(OpenMP COMPONENTS CXX)
  set(libraries Eigen3::Eigen ${CMAKE_DL_LIBS}) # which loads CUDA, if it is there
  if(OpenMP_CXX_FOUND)
    list(APPEND libraries OpenMP::OpenMP_CXX)
  else()
    message(WARNING "fusefit: this compiler has no OpenMP, so the cpu backend will use one thread")
  endif()

  if(NOT DEFINED FUSEFIT_WITH_OPENCL OR FUSEFIT_WITH_OPENCL)
    find_package(OpenCL QUIET)
    find_path(FUSEFIT_OPENCL_HPP_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
    if(OpenCL_FOUND AND FUSEFIT_OPENCL_HPP_DIR)
      list(APPEND libraries OpenCL::OpenCL)
      target_include_directories(${target} SYSTEM INTERFACE $<${scope}:${FUSEFIT_OPENCL_HPP_DIR}>)
      target_compile_definitions(${target} INTERFACE $<${scope}:FUSEFIT_WITH_OPENCL>)
    else()
      message(STATUS "fusefit: OpenCL or its C++ bindings were not found, so there will be no OpenCL devices")
    endif()
  endif()
  foreach(library IN LISTS libraries)
    target_link_libraries(${target} INTERFACE $<${scope}:${library}>)
  endforeach()

  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-march=native FUSEFIT_HAS_MARCH_NATIVE)
  target_compile_options(${native_target} INTERFACE $<${scope}:$<IF:$<BOOL:${FUSEFIT_HAS_MARCH_NATIVE}>,-march=native,-mcpu=native>>)
endfunction()

# Makes `target`, which is `headers` with the library compiled once. It is built only if something links to it.
function(fusefit_add_compiled target headers source)
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${target} PUBLIC ${headers})
  target_compile_definitions(${target} PUBLIC FUSEFIT_COMPILED)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()

# Makes fusefit::compiled. It is optimised in any type of build, so a program can be debugged with fast fits.
function(fusefit_add_public_compiled source)
  fusefit_add_compiled(fusefit_compiled fusefit::native ${source})
  target_compile_options(fusefit_compiled PRIVATE -O3)
  # Not an alias: a library that links to this must be able to export itself.
  add_library(fusefit::compiled INTERFACE IMPORTED GLOBAL)
  target_link_libraries(fusefit::compiled INTERFACE fusefit_compiled)
endfunction()
