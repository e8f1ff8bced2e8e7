# The manual's worked examples, each with a test of what its page says about it.
matchwood_test(manual
  SOURCES
    collections.cpp jobs.cpp matches.cpp matchmaking.cpp messages.cpp players.cpp replication.cpp saving.cpp
    visibility.cpp worlds.cpp
  LIBRARIES e2e_support matchwood::testing)
