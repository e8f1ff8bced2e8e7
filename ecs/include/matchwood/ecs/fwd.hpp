// Forward declarations of the ECS's types, for headers that only name them.
#pragma once

namespace matchwood {

class Archetypes;
class Batch;
class Commands;
class Components;
class Crew;
class Entities;
class Entity;
class Events;
class LifeCycle;
class MutationHooks;
class QueryRegistry;
class Random;
class RemovalLifecycle;
class Resources;
class SceneManager;
class Scheduler;
class Subscription;
class System;
class Ticker;
class Transition;
class World;
struct ComponentType;
struct RemovalEvent;
struct Time;
template <class... Terms>
class Query;

namespace ecs_detail {
class ParallelLoop;
struct Family;
struct Scene;
struct SceneGroup;
}  // namespace ecs_detail

}  // namespace matchwood
