find_package(Bullet QUIET MODULE)
if(NOT BULLET_FOUND)
  message(STATUS "Bullet (libbullet-dev) is not installed, so the physics example is left out")
  return()
endif()

add_library(physics_room STATIC room.cpp)
target_include_directories(physics_room PUBLIC .)
target_include_directories(physics_room SYSTEM PRIVATE ${BULLET_INCLUDE_DIRS})
target_link_libraries(physics_room PUBLIC matchwood::replication PRIVATE ${BULLET_DYNAMICS_LIBRARY}
  ${BULLET_COLLISION_LIBRARY} ${BULLET_MATH_LIBRARY})

add_executable(physics main.cpp)
target_link_libraries(physics PRIVATE physics_room matchwood::server)
