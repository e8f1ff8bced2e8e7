add_subdirectory(physics)
add_subdirectory(arena)
add_subdirectory(minimal)
add_subdirectory(bot)

matchwood_install(arena)
