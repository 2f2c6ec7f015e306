# Runs mpi_leaving on three ranks in each of its ways. No job may hang.
function(expect way ending pattern)
  execute_process(COMMAND ${MPIEXEC} ${RANKS_FLAG} 3 ${PROGRAM} ${way} TIMEOUT 40
                  RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status MATCHES "^${ending}$" OR NOT output MATCHES "${pattern}")
    message(SEND_ERROR "${way}: the job ended with '${status}', and printed:\n${output}")
  endif()
endfunction()

set(clean "0")
set(failed "[1-9][0-9]*")
expect(early ${clean} "NLL 0\\.693")
expect(unwound_on_all ${clean} "rank 2: the cause")
foreach(way caught caught_in_part unwound)
  expect(${way} ${failed} "the cause.*rank 2 has left while rank 1 waits")
endforeach()
expect(unwound_at_barrier ${failed} "the cause.*rank 2 has left with an exception")
