matchwood_test(replication
  SOURCES
    budget_test.cpp
    delivery_test.cpp
    rig.cpp
    simulation_test.cpp
    visibility_test.cpp
  LIBRARIES matchwood::replication)
