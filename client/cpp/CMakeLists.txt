matchwood_module(client
  src/client.cpp
  src/clock_sync.cpp
  src/core.cpp
  src/core_receive.cpp
  src/curl_http.cpp
  src/declarations.cpp
  src/input_clock.cpp
  src/mail.cpp
  src/netcode/blender.cpp
  src/netcode/interpolation.cpp
  src/netcode/interpolator.cpp
  src/netcode/predictor.cpp
  src/netcode/reconciler.cpp
  src/netcode/timeline.cpp
  src/network.cpp
  src/socket_link.cpp
  src/udp_io.cpp
  src/wire.cpp)
target_link_libraries(matchwood_client PUBLIC matchwood::replica matchwood::transport PRIVATE CURL::libcurl)
if(WIN32)
  target_sources(matchwood_client PRIVATE src/windows_trust.cpp)
  set_source_files_properties(src/windows_trust.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(matchwood_client PRIVATE crypt32 secur32)
endif()
