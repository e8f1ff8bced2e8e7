add_executable(minimal main.cpp)
target_link_libraries(minimal PRIVATE matchwood::server)
