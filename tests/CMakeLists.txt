find_package(Catch2 REQUIRED)
find_package(Threads REQUIRED)

add_library(test_main STATIC support/main.cpp support/allocations.cpp)
target_link_libraries(test_main PUBLIC Catch2::Catch2 Threads::Threads fusefit_reference)
target_compile_definitions(test_main PUBLIC CATCH_MAJOR=${Catch2_VERSION_MAJOR})
target_compile_options(test_main PRIVATE -O0)

# Two units: the headers are read only twice, and with FUSEFIT_HEADER_ONLY a missing `inline` fails the link.
set(model_tests math operations graph typed shapes models user_shapes integrals dataset csv generate likelihood derivatives growth boundaries
                categories convolution decays line_shapes templates binned formula hs3_read hs3_write)
set(analysis_tests backends condensing shortcuts balancer device cuda fit hard_fits profile statistics real_data amplitude sky field field_results fermi
                   toys plots tutorials searches nuisance)
set(FUSEFIT_TEST_FILES "" CACHE STRING "Which of the unit tests' files to build, such as math;shapes. Empty for all")
add_executable(unit_tests)
foreach(group model_tests analysis_tests)
  foreach(name IN LISTS ${group})
    if(NOT FUSEFIT_TEST_FILES OR name IN_LIST FUSEFIT_TEST_FILES)
      target_sources(unit_tests PRIVATE ${name}_test.cpp)
      set_source_files_properties(${name}_test.cpp PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endforeach()
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_link_libraries(unit_tests PRIVATE test_main)
if(FUSEFIT_LIBRARY_LEVEL)
  # The linker keeps the first copy of an inline function that it meets, which should be the library's optimised one.
  target_link_options(unit_tests PRIVATE $<TARGET_OBJECTS:fusefit_development>)
endif()
if(TARGET with_cfitsio)
  target_link_libraries(unit_tests PRIVATE with_cfitsio)
  target_compile_definitions(unit_tests PRIVATE WITH_CFITSIO)
endif()
if(TARGET with_fermi)
  target_link_libraries(unit_tests PRIVATE with_fermi)
  target_compile_definitions(unit_tests PRIVATE WITH_FERMI)
endif()
if(TARGET with_json AND NOT CMAKE_CROSSCOMPILING)
  target_link_libraries(unit_tests PRIVATE with_json)
  target_compile_definitions(unit_tests PRIVATE WITH_JSON)
endif()

# Runs the test cases that `filter` selects, with variables set in the environment.
function(add_run name filter labels)
  add_test(NAME ${name} COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} ${launcher} $<TARGET_FILE:unit_tests> "${filter}")
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" ENVIRONMENT "${ARGN}" TIMEOUT 1500)
endfunction()

add_run(cpu "~[device]~[opencl]~[cuda]~[slow]" cpu FUSEFIT_BACKEND=cpu)
add_run(cpu.slow "[slow]" slow FUSEFIT_BACKEND=cpu)
add_run(threads "[threads]" threads FUSEFIT_BACKEND=cpu:3)
add_run(reference "[backend]" slow FUSEFIT_BACKEND=reference)

if(FUSEFIT_WITH_OPENCL AND FUSEFIT_OPENCL_HPP_DIR)
  # PoCL calls its CPU driver pthread up to release 3, and cpu after; it still takes the old name.
  set(two_devices "POCL_DEVICES=pthread pthread")
  add_run(opencl "[backend],[device],[opencl]" opencl FUSEFIT_BACKEND=opencl ${two_devices})
  add_run(opencl.two_devices "[backend]" opencl FUSEFIT_BACKEND=opencl:0+opencl:1 ${two_devices})
  add_run(opencl.with_cpu "[backend]" opencl FUSEFIT_BACKEND=cpu:1+opencl:0+opencl:1 ${two_devices})
  add_run(opencl.hybrid "[backend]" opencl FUSEFIT_BACKEND=hybrid ${two_devices})
  add_run(opencl.shrunken "[reference]" opencl FUSEFIT_BACKEND=opencl POCL_MAX_WORK_GROUP_SIZE=2 POCL_MEMORY_LIMIT=1)
  add_run(opencl.no_device "[no-device]" opencl FUSEFIT_BACKEND=hybrid OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/no-drivers)
  # The first run fills PoCL's cache of kernels for the others.
  set_tests_properties(opencl PROPERTIES COST 1000)
  set_tests_properties(opencl.two_devices opencl.with_cpu PROPERTIES DEPENDS opencl)

  find_program(OCLGRIND oclgrind)
  if(OCLGRIND)
    set(launcher ${OCLGRIND} --data-races --uniform-writes --check-api)
    add_run(opencl.oclgrind "[oclgrind]" opencl FUSEFIT_BACKEND=opencl)
    set_tests_properties(opencl.oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "Invalid (read|write)|data race|divergence|Oclgrind -|FATAL")
    unset(launcher)
  endif()
endif()

if(FUSEFIT_EXTRAS AND FUSEFIT_CUDA_PREFIX)
  add_subdirectory(cuda)
endif()

if(FUSEFIT_FUZZ)
  add_subdirectory(fuzz)
endif()

if(NOT FUSEFIT_EXTRAS)
  return()
endif()

if(MPI_CXX_FOUND)
  add_executable(mpi_tests mpi_test.cpp)
  target_link_libraries(mpi_tests PRIVATE test_main MPI::MPI_CXX)
  target_compile_options(mpi_tests PRIVATE -O0) # it builds much sooner
  foreach(ranks 1 2 3 4)
    fusefit_add_mpi_test(mpi.${ranks} ${ranks} $<TARGET_FILE:mpi_tests>)
  endforeach()

  add_executable(mpi_leaving support/mpi_leaving.cpp)
  target_link_libraries(mpi_leaving PRIVATE fusefit_development MPI::MPI_CXX)
  target_compile_options(mpi_leaving PRIVATE -O0)
  add_test(NAME mpi.leaving COMMAND ${CMAKE_COMMAND} -DMPIEXEC=${MPIEXEC_EXECUTABLE} -DRANKS_FLAG=${MPIEXEC_NUMPROC_FLAG}
           -DPROGRAM=$<TARGET_FILE:mpi_leaving> -P ${CMAKE_CURRENT_SOURCE_DIR}/support/mpi_leaving.cmake)
  get_test_property(mpi.3 ENVIRONMENT mpi_environment)
  set_tests_properties(mpi.leaving PROPERTIES PROCESSORS 3 ENVIRONMENT "${mpi_environment}")
endif()

if(TARGET with_root)
  add_executable(root_tests root_test.cpp)
  target_link_libraries(root_tests PRIVATE test_main with_root)
  target_compile_options(root_tests PRIVATE -O0)
  add_test(NAME root COMMAND root_tests)
  set_tests_properties(root PROPERTIES ENVIRONMENT "${root_environment}")
endif()

if(TARGET with_root_hs3 AND TARGET with_json)
  add_executable(root_hs3_tests root_hs3_test.cpp)
  target_link_libraries(root_hs3_tests PRIVATE test_main with_root_hs3 with_json)
  target_compile_options(root_hs3_tests PRIVATE -O0)
  add_test(NAME root.hs3 COMMAND root_hs3_tests)
  set_tests_properties(root.hs3 PROPERTIES ENVIRONMENT "${root_environment}")
endif()

add_subdirectory(misuse)
add_subdirectory(released)

set(routes package subdirectory fetch)
set(targets compiled native fusefit)
foreach(route target IN ZIP_LISTS routes targets)
  add_test(NAME consumer.${route} COMMAND ${CMAKE_COMMAND} -DROUTE=${route} -DLINK=${target} -DSOURCE=${PROJECT_SOURCE_DIR}
           -DBUILD=${PROJECT_BINARY_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER} -DTOOL=$<TARGET_NAME_IF_EXISTS:hs3_fit>
           -P ${CMAKE_CURRENT_SOURCE_DIR}/consumer/run.cmake)
endforeach()
add_test(NAME consumer.dependencies COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
         -DCOMPILER=${CMAKE_CXX_COMPILER} -P ${CMAKE_CURRENT_SOURCE_DIR}/consumer/dependencies/run.cmake)
