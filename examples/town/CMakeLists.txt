add_library(town_game STATIC town.cpp)
target_include_directories(town_game PUBLIC .)
target_link_libraries(town_game PUBLIC matchwood::host)

add_executable(town main.cpp)
target_link_libraries(town PRIVATE town_game matchwood::server)
