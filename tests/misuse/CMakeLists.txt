# Each mistake must fail to compile, with its own plain sentence. All are in one file, which is compiled once.
get_target_property(eigen Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DFUSEFIT_COMPILED -I${PROJECT_SOURCE_DIR}/include -I${eigen} -I${FUSEFIT_XSIMD_DIR})
add_test(NAME misuse COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compile}" -P ${CMAKE_CURRENT_SOURCE_DIR}/run.cmake)

add_test(NAME misuse.fast_math COMMAND ${compile} -ffast-math -xc++ ${PROJECT_SOURCE_DIR}/include/fusefit/math/compensated.hpp)
set_tests_properties(misuse.fast_math PROPERTIES PASS_REGULAR_EXPRESSION "fusefit gives wrong numbers under -ffast-math")

if(NOT FUSEFIT_HEADER_ONLY)
  add_test(NAME misuse.other_march COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -I${PROJECT_SOURCE_DIR}/include -I${eigen} -DFUSEFIT_COMPILED
           -DEIGEN_MAX_ALIGN_BYTES=128 -xc++ ${PROJECT_SOURCE_DIR}/include/fusefit/detail/util/linkage.hpp -xnone $<TARGET_FILE:fusefit_development>)
  set_tests_properties(misuse.other_march PROPERTIES PASS_REGULAR_EXPRESSION "undefined [^\n]*library_compiled_with_same_flags<128")
endif()
