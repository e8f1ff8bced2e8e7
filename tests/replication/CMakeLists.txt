matchwood_test(replication
  SOURCES
    budget_test.cpp
    callbacks_test.cpp
    capture_test.cpp
    delivery_test.cpp
    hierarchy_test.cpp
    large_test.cpp
    movement_test.cpp pricing_test.cpp
    rig.cpp
    secrets_test.cpp
    simulation_test.cpp
    visibility_test.cpp
  LIBRARIES matchwood::replication)
target_include_directories(replication-tests PRIVATE ${PROJECT_SOURCE_DIR}/replication/src
                                                     ${PROJECT_SOURCE_DIR}/support/include)

if(TARGET physics_room)
  target_sources(replication-tests PRIVATE physics_test.cpp)
  target_link_libraries(replication-tests PRIVATE physics_room)
elseif(MATCHWOOD_EXAMPLES)
  matchwood_missing(replication.physics "Bullet is in Debian's package libbullet-dev.")
endif()

if(TARGET tracks-bench)
  add_test(NAME Tracks.TheCorridorIsExactAndWithinItsBytes
    COMMAND ${CMAKE_COMMAND} -DBENCH=$<TARGET_FILE:tracks-bench> -P ${CMAKE_CURRENT_SOURCE_DIR}/tracks.cmake)
  set_tests_properties(Tracks.TheCorridorIsExactAndWithinItsBytes PROPERTIES
    LABELS replication SKIP_REGULAR_EXPRESSION "skipped:")
endif()

# Replaces operator new, so it is a program of its own.
matchwood_test(replication-memory SOURCES peak_test.cpp rig.cpp LIBRARIES heap_counter matchwood::replication)

matchwood_test(saving SOURCES saved_collections_test.cpp scene_serializer_test.cpp LIBRARIES matchwood::replication)
target_compile_definitions(saving-tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
