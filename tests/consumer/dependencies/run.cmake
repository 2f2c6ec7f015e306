# Configures the consumer where Eigen or xsimd is not installed, or is the consumer's own.
cmake_minimum_required(VERSION 3.21)
set(work ${BUILD}/tests/consumer-dependencies)
file(REMOVE_RECURSE ${work})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/prefix OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

set(no_eigen -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON)
set(no_xsimd -DCMAKE_DISABLE_FIND_PACKAGE_xsimd=ON -DCMAKE_FIND_ROOT_PATH=${work}/empty -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY)

# The OPTIONS must make CMake succeed, unless it FAILS. What it prints and the commands that it writes must match every
# pattern of SHOWS, and none of HIDES.
function(expect)
  cmake_parse_arguments(PARSE_ARGV 0 "" FAILS "" "OPTIONS;SHOWS;HIDES")
  file(REMOVE_RECURSE ${work}/build)
  execute_process(COMMAND ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${work}/build -G Ninja --no-warn-unused-cli
                          -DCMAKE_PREFIX_PATH=${work}/prefix -DCMAKE_CXX_COMPILER=${COMPILER} ${_OPTIONS}
                  RESULT_VARIABLE failed OUTPUT_VARIABLE text ERROR_VARIABLE text)
  if((failed AND NOT _FAILS) OR (_FAILS AND NOT failed))
    message(FATAL_ERROR "${_OPTIONS} ended with ${failed}:\n${text}")
  endif()
  if(NOT failed)
    file(STRINGS ${work}/build/build.ninja includes REGEX "INCLUDES =")
  endif()
  string(REGEX REPLACE "[ \n]+" " " text "${text} ${includes}")
  foreach(pattern IN LISTS _SHOWS _HIDES)
    string(REGEX MATCH "${pattern}" found "${text}")
    if((found AND pattern IN_LIST _HIDES) OR (NOT found AND pattern IN_LIST _SHOWS))
      message(FATAL_ERROR "${_OPTIONS} gave '${found}' for '${pattern}':\n${text}")
    endif()
  endforeach()
endfunction()

expect(OPTIONS ${no_eigen} -DHOW=QUIET SHOWS "Going on without it" HIDES Eigen Warning)
expect(OPTIONS ${no_xsimd} -DHOW=QUIET SHOWS "Going on without it" HIDES xsimd Warning)
expect(OPTIONS ${no_eigen} ${no_xsimd} SHOWS "Going on without it" "Eigen was not found" "xsimd was not found")
expect(FAILS OPTIONS ${no_eigen} -DHOW=REQUIRED SHOWS "Eigen was not found")
expect(FAILS OPTIONS ${no_xsimd} -DSUBDIRECTORY=${SOURCE} SHOWS "xsimd was not found")

expect(OPTIONS ${no_eigen} -DOWN=Eigen3::Eigen -DHOW=QUIET SHOWS own_Eigen3__Eigen HIDES OpenMP)
expect(OPTIONS ${no_xsimd} -DOWN=xsimd::xsimd -DHOW=REQUIRED SHOWS own_xsimd__xsimd)
expect(OPTIONS ${no_eigen} -DOWN=Eigen3::Eigen -DSUBDIRECTORY=${SOURCE} SHOWS own_Eigen3__Eigen)
expect(OPTIONS -DOWN=xsimd -DSUBDIRECTORY=${SOURCE} SHOWS own_xsimd)
file(REMOVE_RECURSE ${work})
