matchwood_module(client PREFETCHED
  src/client.cpp
  src/clock_sync.cpp
  src/connector.cpp
  src/curl_http.cpp
  src/declarations.cpp
  src/input_clock.cpp
  src/lifecycle.cpp
  src/messenger.cpp
  src/netcode/blender.cpp
  src/netcode/interpolation.cpp
  src/netcode/interpolator.cpp
  src/netcode/predictor.cpp
  src/netcode/reconciler.cpp
  src/netcode/spare_boxes.cpp
  src/netcode/timeline.cpp
  src/network.cpp
  src/presses.cpp
  src/seat_requests.cpp
  src/server_connection.cpp
  src/snapshot_receiver.cpp
  src/udp_io.cpp
  src/websocket_link.cpp)
target_link_libraries(matchwood_client PUBLIC matchwood::replica matchwood::transport PRIVATE matchwood::http_client)
