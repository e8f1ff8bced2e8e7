matchwood_module(ecs
  src/activity.cpp
  src/archetypes.cpp
  src/block.cpp
  src/commands.cpp
  src/error.cpp
  src/events.cpp
  src/footprint.cpp
  src/job_queue.cpp
  src/lifecycle.cpp
  src/listeners.cpp
  src/query.cpp
  src/random.cpp
  src/relations.cpp
  src/removal.cpp
  src/resources.cpp
  src/scene_manager.cpp
  src/scheduler.cpp
  src/storage.cpp
  src/table.cpp
  src/ticker.cpp
  src/transitions.cpp
  src/worker_pool.cpp
  src/world.cpp)
target_compile_definitions(matchwood_ecs PRIVATE MATCHWOOD_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(matchwood_ecs PRIVATE Threads::Threads)
