// The whole ECS. A file that does not drive ticks compiles faster with world.hpp alone.
#pragma once

#include <matchwood/ecs/registries.hpp>
#include <matchwood/ecs/ticker.hpp>
#include <matchwood/ecs/world.hpp>
