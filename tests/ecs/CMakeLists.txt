find_package(rapidcheck REQUIRED)

matchwood_test(ecs
  SOURCES
    changes_test.cpp
    events_test.cpp
    hosting_test.cpp
    lifecycle_storm_test.cpp
    lifecycle_test.cpp
    manual_test.cpp
    model_test.cpp
    parallel_test.cpp
    query_test.cpp
    random_test.cpp
    removal_test.cpp
    resources_test.cpp
    scenes_test.cpp
    storage_test.cpp
    systems_test.cpp
    ticker_test.cpp
  LIBRARIES matchwood::ecs rapidcheck)

target_include_directories(ecs-tests PRIVATE ${PROJECT_SOURCE_DIR}/ecs) # for the cipher's test vectors
target_compile_options(ecs-tests PRIVATE -Wno-psabi) # a note about passing an over-aligned component

# A program of its own, since it replaces operator new.
matchwood_test(ecs-memory SOURCES memory_test.cpp peak_test.cpp LIBRARIES heap_counter matchwood::ecs)
