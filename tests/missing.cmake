# matchwood_missing(NAME REASON): a test in the place of those that this build lacks a tool for.
# It is skipped, and in CI it fails. tests/support has the same for C++ and for Node.
function(matchwood_missing name reason)
  add_test(NAME ${name} COMMAND sh -c "echo \"$0\" && test -z \"$CI\" && exit 77" "${reason}")
  string(REGEX REPLACE "\\..*" "" label ${name})
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77)
endfunction()
