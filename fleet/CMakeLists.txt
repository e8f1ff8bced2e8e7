# A game server's side of Agones, and what the gateway shares with it.
matchwood_module(fleet
  src/caller.cpp src/json_parts.cpp src/names.cpp src/room_ledger.cpp src/room_offer.cpp src/sidecar.cpp INTERNAL)
target_link_libraries(matchwood_fleet
  PUBLIC matchwood::http_client matchwood::service
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PkgConfig::microhttpd spdlog::spdlog)

add_subdirectory(gateway)
