matchwood_test(simulation SOURCES actor.cpp simulation_test.cpp LIBRARIES matchwood::testing)
# Its checks run at every step of every seed.
target_compile_options(simulation-tests PRIVATE -O1)
