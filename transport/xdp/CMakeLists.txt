# The AF_XDP path. It is a library of its own, so that clients do not link what it needs.
if(matchwood_has_xdp)
  matchwood_module(xdp INTERNAL PREFETCHED
    src/frames.cpp
    src/interface.cpp
    src/kernel_tables.cpp
    src/next_hops.cpp
    src/path.cpp
    src/program.cpp
    src/queue.cpp)
  target_include_directories(matchwood_xdp PRIVATE ../src)
  target_link_libraries(matchwood_xdp PRIVATE PkgConfig::xdp PkgConfig::sodium Threads::Threads)
else()
  matchwood_module(xdp INTERNAL src/absent.cpp)
endif()
target_link_libraries(matchwood_xdp PUBLIC matchwood::transport)
