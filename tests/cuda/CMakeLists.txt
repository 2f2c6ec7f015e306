# The CUDA backend without a GPU: NVIDIA's NVRTC compiles the kernels, and stand-ins for it and the driver run them.
find_path(FUSEFIT_CUDA_INCLUDE nvrtc.h PATHS ${FUSEFIT_CUDA_PREFIX}/include NO_DEFAULT_PATH)
find_file(FUSEFIT_NVRTC NAMES libnvrtc.so.13 libnvrtc.so.12 PATHS ${FUSEFIT_CUDA_PREFIX} PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH)
find_package(Boost CONFIG QUIET COMPONENTS context)
if(NOT FUSEFIT_CUDA_INCLUDE OR NOT FUSEFIT_NVRTC OR NOT Boost_FOUND)
  if(DEFINED ENV{CI})
    message(FATAL_ERROR "The CUDA tests need NVRTC under ${FUSEFIT_CUDA_PREFIX}, and Boost.Context")
  endif()
  message(WARNING "The CUDA tests are left out: they need NVRTC under ${FUSEFIT_CUDA_PREFIX}, and Boost.Context")
  return()
endif()

set(here ${CMAKE_CURRENT_BINARY_DIR})
foreach(part driver nvrtc)
  add_library(stand_in_${part} SHARED ${part}.cpp)
  target_include_directories(stand_in_${part} SYSTEM PUBLIC ${FUSEFIT_CUDA_INCLUDE})
  target_link_libraries(stand_in_${part} PRIVATE fusefit_headers)
  target_compile_options(stand_in_${part} PRIVATE -O1)
  add_dependencies(unit_tests stand_in_${part})
endforeach()
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_link_libraries(stand_in_driver PRIVATE Boost::context)
target_compile_definitions(stand_in_nvrtc PRIVATE
  HERE="${CMAKE_CURRENT_SOURCE_DIR}" KERNELS_DIR="${here}/kernels" HOST_COMPILER="${CMAKE_CXX_COMPILER}")
set(stand_ins LD_LIBRARY_PATH=${here} FUSEFIT_NVRTC=${here}/libstand_in_nvrtc.so)

add_executable(driver_tests driver_test.cpp)
target_link_libraries(driver_tests PRIVATE test_main stand_in_driver stand_in_nvrtc)
target_compile_options(driver_tests PRIVATE -O0)
add_test(NAME cuda.driver COMMAND driver_tests)
set_tests_properties(cuda.driver PROPERTIES LABELS cuda ENVIRONMENT "${stand_ins}")

add_run(cuda.nvrtc "[nvrtc]" cuda FUSEFIT_BACKEND=cpu FUSEFIT_NVRTC=${FUSEFIT_NVRTC})

function(add_stand_in_run name filter)
  add_run(${name} ${filter} cuda ${stand_ins} ${ARGN})
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "The stand-in refuses")
endfunction()

add_stand_in_run(cuda "[backend],[device],[stand-in]" FUSEFIT_BACKEND=cuda)
add_stand_in_run(cuda.small_card "[reference]" FUSEFIT_BACKEND=cuda:1)
add_stand_in_run(cuda.with_cpu "[reference]" FUSEFIT_BACKEND=cpu+cuda:0+cuda:1)
set_tests_properties(cuda PROPERTIES COST 900)

set_target_properties(gpu_report PROPERTIES EXCLUDE_FROM_ALL OFF)
target_compile_options(gpu_report PRIVATE -O0)
add_test(NAME cuda.report COMMAND gpu_report 1000 10000 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(cuda.report PROPERTIES LABELS cuda FAIL_REGULAR_EXPRESSION "The stand-in refuses;no time;no memory"
                     ENVIRONMENT "${stand_ins};STAND_IN_CARDS=90;OCL_ICD_VENDORS=${here}/no-drivers")

function(add_machine name)
  add_stand_in_run(cuda.${name} "[machine-${name}]" FUSEFIT_BACKEND=cpu ${ARGN})
endfunction()

file(WRITE ${here}/broken/libcuda.so.1 "This hides any driver that the machine has.")
add_machine(no_driver LD_LIBRARY_PATH=${here}/broken)
add_machine(no_card STAND_IN_CARDS=none)
add_machine(no_nvrtc FUSEFIT_NVRTC=${here}/absent.so)
add_machine(old_driver STAND_IN_DRIVER=12040)
add_machine(odd_cards "STAND_IN_CARDS=61 90 120" STAND_IN_PROHIBITED=1)
# The search for NVRTC meets the stand-in under the name of release 12, and NVIDIA's own 13 wherever that is.
file(CREATE_LINK libstand_in_nvrtc.so ${here}/libnvrtc.so.12 SYMBOLIC)
add_machine(search FUSEFIT_NVRTC= STAND_IN_DRIVER=12020 STAND_IN_NVRTC=12090)
