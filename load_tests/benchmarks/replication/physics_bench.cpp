// The bytes that the physics example's boxes cost, over its first minute.
#include <cstdio>
#include <matchwood/ecs/ticker.hpp>

#include "direct_client.hpp"
#include "room.hpp"

int main() {
  using namespace matchwood;
  GameTypes types;
  physics::declareBoxes(types);
  World root;
  const std::shared_ptr<World> world = root.createScene("room");
  physics::buildRoom(*world);
  root.mount().check();
  world->mount().check();

  Replicator replicator{*world, types};
  bench::DirectClient client{replicator, types};
  double updates = 0;
  for (std::uint64_t tick = 1; tick <= 3600; ++tick) {
    root.ticker().tick();
    if (tick % 2 != 0) continue;
    replicator.capture(tick);
    client.receive(tick);
    updates += static_cast<double>(client.replica.entities().size());
  }
  std::printf("{\"updates\": %.0f, \"page_bytes_per_update\": %.3f}\n", updates,
              static_cast<double>(client.pageBytes) / updates);
}
