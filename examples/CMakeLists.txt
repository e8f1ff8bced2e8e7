add_subdirectory(physics)
add_subdirectory(arena)
add_subdirectory(minimal)
add_subdirectory(cards)
add_subdirectory(town)
add_subdirectory(bot)
add_subdirectory(c_client)

matchwood_install(arena)
