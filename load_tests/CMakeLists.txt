if(MATCHWOOD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
