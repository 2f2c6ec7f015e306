# One unit, so that the library is compiled once.
add_executable(bench main.cpp calls.cpp fits.cpp shapes.cpp devices.cpp sources.cpp toys.cpp large.cpp
               threads.cpp builds.cpp hard.cpp growth.cpp plain.cpp analyses.cpp flavour.cpp limits.cpp field.cpp loaded.cpp)
set_target_properties(bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_library(rivals STATIC ladder.cpp roofit.cpp yardstick.cpp)
target_link_libraries(rivals PUBLIC fusefit_reference)
target_link_libraries(bench PRIVATE rivals ${CMAKE_DL_LIBS})
target_compile_definitions(bench PRIVATE BENCH_DIR="${PROJECT_BINARY_DIR}")
if(TARGET with_fermi)
  target_link_libraries(bench PRIVATE with_fermi)
  target_compile_definitions(bench PRIVATE WITH_FERMI)
endif()
if(TARGET with_json)
  target_link_libraries(bench PRIVATE with_json)
  target_compile_definitions(bench PRIVATE WITH_JSON)
endif()
if(TARGET with_root)
  target_link_libraries(rivals PUBLIC with_root)
  target_compile_definitions(rivals PUBLIC BENCH_WITH_ROOT BENCH_WITH_MINUIT2)
elseif(TARGET with_minuit2)
  target_link_libraries(rivals PUBLIC with_minuit2)
  target_compile_definitions(rivals PUBLIC BENCH_WITH_MINUIT2)
endif()

set(yardstick ${FUSEFIT_SHARED_DIR}/yardstick/hand_fused.cpp)
if(EXISTS ${yardstick} AND FUSEFIT_NATIVE AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # It is written for AVX2.
  set_source_files_properties(yardstick.cpp PROPERTIES COMPILE_DEFINITIONS BENCH_YARDSTICK="${yardstick}"
                              COMPILE_OPTIONS "-w;-mno-avx512f")
endif()

if(MPI_CXX_FOUND)
  add_executable(bench_mpi mpi.cpp)
  target_link_libraries(bench_mpi PRIVATE fusefit_reference MPI::MPI_CXX)
endif()
