add_executable(arena-load main.cpp)
target_link_libraries(arena-load PRIVATE arena_components matchwood::load)
