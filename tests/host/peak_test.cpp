// A match and its client cost what they hold now, whatever they once held.
#include "host/dots.hpp"
#include "matchwood/client/interpolation.hpp"
#include "matchwood/server/lag_compensation.hpp"
#include "support/heap.hpp"

namespace dots {
namespace {

using MatchPeak = DotsTest;

TEST_F(MatchPeak, AHundredEntitiesHoldWhatTheyDidBeforeAHundredThousand) {
  addType("dots", {.budget = 10'000'000}, [](mw::Match& match) {
    match.setInterest<Position>({.radius = 50});
    mw::compensateLag<Position>(match, {.maxRewind = 50ms});
    match.world().spawnMany(99, Position{110, 100});
  });
  mw::Client& client = addClient();
  const mw::Interpolation view{client};
  server().join(client, {.match = "dots"});
  client.setInput(Steer{});
  mw::World& world = server().matchOf(client).world();
  const auto held = [] { return std::max(heap::mallocBytes(), heap::liveBytes()); };
  server().run(10s);
  const std::int64_t before = held();
  {
    // A tenth are in the client's view.
    std::vector<mw::Entity> crowd = world.spawnMany(90'000, Position{5000, 100});
    for (const mw::Entity near : world.spawnMany(10'000, Position{120, 100})) crowd.push_back(near);
    ASSERT_TRUE(server().runUntil([&] { return view.entities().size() == 10'100; }, 10s));
    RecordProperty("atPeak", std::to_string(held() - before));
    for (const mw::Entity entity : crowd) world.despawn(entity);
  }
  server().run(120s);
  EXPECT_EQ(view.entities().size(), 100U);
  RecordProperty("afterwards", std::to_string(held() - before));
  EXPECT_LT(held() - before, 400'000);
}

}  // namespace
}  // namespace dots
