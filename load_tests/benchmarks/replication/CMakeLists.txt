add_executable(tracks-bench tracks_bench.cpp tracks_file.cpp)
target_link_libraries(tracks-bench PRIVATE matchwood::replication)

add_executable(interest-bench interest_bench.cpp)
target_link_libraries(interest-bench PRIVATE matchwood::replication)

add_executable(data-bench data_bench.cpp)
target_link_libraries(data-bench PRIVATE matchwood::replication)

add_executable(movement-bench movement_bench.cpp)
target_link_libraries(movement-bench PRIVATE matchwood::replication)

if(TARGET physics_room)
  add_executable(physics-bench physics_bench.cpp)
  target_link_libraries(physics-bench PRIVATE physics_room)
endif()
