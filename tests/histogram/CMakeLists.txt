matchwood_test(histogram SOURCES histogram_test.cpp LIBRARIES matchwood::support)
