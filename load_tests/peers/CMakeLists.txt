add_executable(floor-bench floor.cpp)
target_link_libraries(floor-bench PRIVATE matchwood::transport PkgConfig::sodium)
