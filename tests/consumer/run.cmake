# Builds and runs the consumer in a folder outside the source tree.
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE work OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
function(step)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${SOURCE} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(COPY ${CMAKE_CURRENT_LIST_DIR}/ DESTINATION ${work}/project)
if(ROUTE STREQUAL package)
  step(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/prefix)
  if(TOOL)
    step(${work}/prefix/bin/${TOOL} tests/reference/hs3/extended.json)
  endif()
elseif(ROUTE STREQUAL fetch)
  step(${CMAKE_COMMAND} -E tar cf ${work}/fusefit.tar CMakeLists.txt LICENSE cmake include src)
endif()
step(${CMAKE_COMMAND} -S ${work}/project -B ${work}/build -G Ninja -Wno-dev --no-warn-unused-cli -DROUTE=${ROUTE} -DLINK=${LINK} -DSOURCE=${SOURCE}
     -DARCHIVE=${work}/fusefit.tar -DCMAKE_PREFIX_PATH=${work}/prefix -DCMAKE_CXX_COMPILER=${COMPILER})

execute_process(COMMAND ${CMAKE_COMMAND} --build ${work}/build --verbose OUTPUT_VARIABLE commands ECHO_OUTPUT_VARIABLE
                COMMAND_ERROR_IS_FATAL ANY)
if(commands MATCHES " -W[^l]")
  message(FATAL_ERROR "a warning flag has reached the consumer")
endif()
string(REGEX MATCH "=native" native "${commands}")
if((native AND "${LINK}" STREQUAL fusefit) OR (NOT native AND NOT "${LINK}" STREQUAL fusefit))
  message(FATAL_ERROR "every target but fusefit::fusefit must choose the instruction set")
endif()
step(${work}/build/app)
file(REMOVE_RECURSE ${work})
