# The coding of pages and the replica, which clients link. It needs no ECS.
matchwood_module(replica PREFETCHED
  src/pages/page_coding.cpp
  src/pages/page_frame.cpp
  src/pages/page_layout.cpp
  src/pages/pieces.cpp
  src/pages/pricing.cpp
  src/pages/residuals.cpp
  src/pages/spin.cpp
  src/pages/spread_choice.cpp
  src/replica/item_watchers.cpp
  src/replica/received_streams.cpp
  src/replica/replica.cpp
  src/replica/replica_entities.cpp
  src/replica/riders.cpp)
target_link_libraries(matchwood_replica PUBLIC matchwood::protocol)
# For the type `Entity` alone, which a struct that both ends share can hold.
target_include_directories(matchwood_replica PUBLIC $<BUILD_INTERFACE:${matchwood_SOURCE_DIR}/ecs/include>)

# Sets of slots are counted all the time, and the first x86-64 had no instruction for it.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(counting -mpopcnt)
endif()
target_compile_options(matchwood_replica PRIVATE ${counting})

if(NOT server IN_LIST matchwood_built)
  return()
endif()
matchwood_module(replication PREFETCHED
  src/game_types.cpp
  src/replicator/capture.cpp
  src/replicator/capture_ids.cpp
  src/replicator/capture_reading.cpp
  src/replicator/capture_trim.cpp
  src/replicator/captured_values.cpp
  src/replicator/client_view.cpp
  src/replicator/course_fitter.cpp
  src/replicator/fitting.cpp
  src/replicator/interest_grid.cpp
  src/replicator/kinds.cpp
  src/replicator/memory_list.cpp
  src/replicator/named_entities.cpp
  src/replicator/named_sight.cpp
  src/replicator/net_ids.cpp
  src/replicator/outlook.cpp
  src/replicator/page_builder.cpp
  src/replicator/page_cache.cpp
  src/replicator/page_history.cpp
  src/replicator/page_set.cpp
  src/replicator/private_view.cpp
  src/replicator/replicator.cpp
  src/replicator/send_budget.cpp
  src/replicator/snapshot_writer.cpp
  src/replicator/table_watch.cpp
  src/replicator/value_streams.cpp
  src/replicator/views.cpp
  src/saving/archive.cpp
  src/saving/columns.cpp
  src/saving/files.cpp
  src/saving/load.cpp
  src/saving/save.cpp)
target_compile_options(matchwood_replication PRIVATE ${counting})
matchwood_flatbuffers(matchwood_replication schemas/saved_scene.fbs)
target_link_libraries(matchwood_replication PUBLIC matchwood::ecs matchwood::replica PRIVATE PkgConfig::sodium)
