# The decoding half, which clients link. It needs no ECS.
matchwood_module(replica
  src/pages/frame.cpp
  src/pages/layer_decoder.cpp
  src/pages/page_coding.cpp
  src/pages/rotation_forecast.cpp
  src/replica/received_page.cpp
  src/replica/replica.cpp
  src/replica/replica_entity.cpp
  src/replica/shown.cpp)
target_link_libraries(matchwood_replica PUBLIC matchwood::protocol)

if(NOT server IN_LIST matchwood_built)
  return()
endif()
matchwood_module(replication
  src/game_types.cpp
  src/pages/layer_encoder.cpp
  src/replicator/audiences.cpp
  src/replicator/book.cpp
  src/replicator/capture.cpp
  src/replicator/feed.cpp
  src/replicator/memory_list.cpp
  src/replicator/interest_grid.cpp
  src/replicator/own_view.cpp
  src/replicator/page_cache.cpp
  src/replicator/reader.cpp
  src/replicator/replicator.cpp
  src/replicator/send_budget.cpp
  src/replicator/sender.cpp)
target_sources(matchwood_replication PRIVATE src/saving/columns.cpp src/saving/load.cpp src/saving/save.cpp)
matchwood_flatbuffers(matchwood_replication schemas/saved_scene.fbs)
target_link_libraries(matchwood_replication PUBLIC matchwood::ecs matchwood::replica)
