# Plays the recorded corridor through tracks-bench. Its figures are counts of bytes, the same on any machine.
if(NOT DEFINED ENV{MATCHWOOD_SHARED})
  message("skipped: MATCHWOOD_SHARED is not set")
  return()
endif()
execute_process(COMMAND ${BENCH} $ENV{MATCHWOOD_SHARED}/tracks/corridor.csv
  OUTPUT_VARIABLE report COMMAND_ERROR_IS_FATAL ANY)

foreach(limit IN ITEMS "page_bytes_per_update;0.8" "max_error;0.00500001" "ghosts;0" "missing;0")
  list(POP_FRONT limit key)
  string(JSON value GET ${report} ${key})
  if(NOT value LESS_EQUAL limit)
    message(FATAL_ERROR "${key} is ${value}, over ${limit}")
  endif()
endforeach()
