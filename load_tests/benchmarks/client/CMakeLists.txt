add_executable(crowd-server crowd_server.cpp)
target_link_libraries(crowd-server PRIVATE matchwood::server)
