# Only the fuzz preset compiles coverage in. The asan preset links its own libraries to the same libFuzzer,
# which then mutates the seeds with little to guide it: enough for a brief run that costs no second build.
find_library(MATCHWOOD_LIBFUZZER Fuzzer PATHS /usr/lib/llvm-19/lib)
if(NOT MATCHWOOD_LIBFUZZER)
  matchwood_missing(fuzz.targets "libFuzzer is in Debian's package libfuzzer-19-dev.")
  return()
endif()

add_executable(matchwood-fuzz EXCLUDE_FROM_ALL
  channel.cpp checkpoints.cpp client.cpp datagrams.cpp game.cpp honest.cpp host.cpp main.cpp pages.cpp peer.cpp
  recordings.cpp scenes.cpp)
target_link_libraries(matchwood-fuzz PRIVATE
  matchwood::client matchwood::recording PkgConfig::sodium ${MATCHWOOD_LIBFUZZER})
# Seeds are made, and seals and checksums repaired, with the libraries' own encoders.
foreach(folder replication/src server tests transport/src)
  target_include_directories(matchwood-fuzz PRIVATE ${PROJECT_SOURCE_DIR}/${folder})
endforeach()
matchwood_flatbuffers(matchwood-fuzz ${PROJECT_SOURCE_DIR}/replication/schemas/saved_scene.fbs)
set_target_properties(matchwood-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
if(NOT MATCHWOOD_SANITIZE STREQUAL "address,undefined")
  return()
endif()

set_target_properties(matchwood-fuzz PROPERTIES EXCLUDE_FROM_ALL OFF)
target_compile_options(matchwood-fuzz PRIVATE -O0)
set(targets datagrams channel host client pages scenes recordings checkpoints)
set(runs 3000 10000 300 300 1000 3000 1000 500)
foreach(target count IN ZIP_LISTS targets runs)
  file(GLOB found CONFIGURE_DEPENDS found/${target}-*)
  if(found)
    list(JOIN found "," found)
    set(found -seed_inputs=${found})
  endif()
  add_test(NAME Fuzz.${target} COMMAND sh -c "rm -rf $1 && exec \"$0\" \"$@\""
    $<TARGET_FILE:matchwood-fuzz> ${target} -seed=1 -runs=${count} -keep_seed=1 ${found})
  set_tests_properties(Fuzz.${target} PROPERTIES LABELS fuzz TIMEOUT 300)
endforeach()
