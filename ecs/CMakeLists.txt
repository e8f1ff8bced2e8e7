matchwood_module(ecs PREFETCHED
  src/access.cpp
  src/activity.cpp
  src/archetypes.cpp
  src/branch_group.cpp
  src/change_filters.cpp
  src/commands.cpp
  src/crew.cpp
  src/entity_hooks.cpp
  src/error.cpp
  src/events.cpp
  src/hand_over.cpp
  src/hosting.cpp
  src/image.cpp
  src/job_queue.cpp
  src/lifecycle.cpp
  src/listeners.cpp
  src/memory_list.cpp
  src/parallel_loop.cpp
  src/queries.cpp
  src/random.cpp
  src/relations.cpp
  src/resources.cpp
  src/scene_manager.cpp
  src/seeds.cpp
  src/slots.cpp
  src/storage.cpp
  src/systems.cpp
  src/table.cpp
  src/ticker.cpp
  src/transitions.cpp
  src/turn_gate.cpp
  src/worker_pool.cpp
  src/world.cpp)
target_compile_definitions(matchwood_ecs PRIVATE MATCHWOOD_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(matchwood_ecs PRIVATE Threads::Threads)
