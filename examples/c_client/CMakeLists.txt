add_executable(c-client main.c)
target_link_libraries(c-client PRIVATE matchwood::c)
set_target_properties(c-client PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
