# Two libraries, so that a game's client needs nothing of an HTTP server.
matchwood_module(http_client src/client.cpp src/curl_handles.cpp src/stream.cpp INTERNAL)
target_link_libraries(matchwood_http_client PUBLIC matchwood::transport PRIVATE CURL::libcurl)
if(WIN32)
  target_sources(matchwood_http_client PRIVATE src/windows_trust.cpp)
  set_source_files_properties(src/windows_trust.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(matchwood_http_client PRIVATE crypt32 secur32)
endif()

if(server IN_LIST matchwood_built)
  matchwood_module(http_server
    src/certificate.cpp
    src/checks.cpp
    src/deadlines.cpp
    src/exchange.cpp
    src/json.cpp
    src/listener.cpp
    src/message.cpp
    src/readiness.cpp
    src/renewal.cpp
    src/router.cpp
    src/server.cpp
    src/sources.cpp
    src/upgrades.cpp
    src/web_files.cpp
    INTERNAL)
  target_link_libraries(matchwood_http_server
    PUBLIC matchwood::protocol matchwood::transport
    PRIVATE matchwood::support $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PkgConfig::microhttpd
      spdlog::spdlog)
endif()
