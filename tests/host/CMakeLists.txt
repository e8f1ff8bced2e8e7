matchwood_test(host
  SOURCES
    input_test.cpp liar_test.cpp matchmaking_test.cpp messages_test.cpp operations_test.cpp pacing_test.cpp
    networks_test.cpp replay_test.cpp resume_test.cpp scenes_test.cpp
  LIBRARIES matchwood::testing)

matchwood_test(matches
  SOURCES
    bad_requests_test.cpp bots_test.cpp debugging_test.cpp endings_test.cpp large_match_test.cpp large_schema_test.cpp merging_test.cpp
    named_entities_test.cpp ownership_test.cpp ratings_test.cpp retries_test.cpp rewound_collections_test.cpp
    saves_test.cpp shared_structs_test.cpp shares_test.cpp streams_test.cpp timers_test.cpp
  LIBRARIES e2e_support matchwood::testing)

# Replaces operator new, so it is a program of its own.
matchwood_test(host-memory SOURCES memory_test.cpp message_cost_test.cpp peak_test.cpp LIBRARIES heap_counter matchwood::testing)
