// The code that docs/ecs.md, docs/ecs-alone.md and docs/lifecycle.md show.
#include <gtest/gtest.h>

#include <map>
#include <matchwood/ecs/ecs.hpp>
#include <matchwood/ecs/hosting.hpp>
#include <mutex>

namespace mw = matchwood;

namespace ecs_manual {

struct Position {
  float x, y;
};
struct Velocity {
  float x, y;
};
struct Frozen {};
struct Lifetime {
  int ticks;
};
struct Round {
  bool playing = true;
};
struct Body {
  int handle;
};
struct Glow {};
struct Won {
  int team;
};

TEST(EcsManual, AFirstWorld) {
  mw::World root;
  root.mount().check();

  const std::shared_ptr<mw::World> match = root.createScene("match-1");
  match->registerSystem([](mw::Query<Position, const Velocity, mw::Without<Frozen>> movers) {
    movers.each([](Position& at, const Velocity& by) {
      at.x += by.x;
      at.y += by.y;
    });
  });
  match->mount().check();

  const mw::Entity dot = match->spawn(Position{0, 0}, Velocity{1, 2});
  root.ticker().tick();
  EXPECT_EQ(match->get<Position>(dot).y, 2);
}

void expire(mw::Query<Lifetime> mortals, mw::Commands& commands) {
  mortals.each([&](mw::Entity entity, Lifetime& life) {
    if (--life.ticks == 0) commands.despawn(entity);
  });
}

TEST(EcsManual, ChangeFilters) {
  mw::World world;
  std::map<mw::Entity, Position> index;
  world.registerSystem(
      [&](mw::Query<mw::Removed<Position>> gone, mw::Query<const Position, mw::Changed<Position>> moved) {
        gone.each([&](mw::Entity entity) { index.erase(entity); });
        moved.each([&](mw::Entity entity, const Position& at) { index[entity] = at; });
      });
  world.mount().check();
  const std::vector<mw::Entity> dots = world.spawnMany(2, Position{});
  world.ticker().tick();
  world.despawn(dots[0]);
  world.get<Position>(dots[1]).x = 4;
  world.ticker().tick();
  EXPECT_EQ(index.size(), 1U);
  EXPECT_EQ(index.at(dots[1]).x, 4);
}

TEST(EcsManual, AParallelLoop) {
  mw::World world;
  world.registerSystem([](mw::Query<Position, Lifetime> sparks) {
    sparks.parallelEach([](mw::Entity entity, Position& at, Lifetime& life, mw::Batch& batch) {
      at.x += static_cast<float>(batch.random().uniform(-1, 1));
      if (--life.ticks == 0) batch.despawn(entity);
    });
  });
  world.mount().check();
  world.spawnMany(200, Position{}, Lifetime{1});
  const mw::Entity last = world.spawn(Position{}, Lifetime{2});
  world.ticker().tick();
  EXPECT_EQ(world.entityCount(), 1U);
  EXPECT_NE(world.get<Position>(last).x, 0);
}

TEST(EcsManual, ASystemWithOptions) {
  mw::World world;
  world.registerSystem("move", [] {});
  world.bindResource(Round{});
  const auto playing = [](const Round& round) { return round.playing; };
  world.registerSystem(mw::System{"expire", expire}.after("move").runIf(playing));
  world.mount().check();
  world.spawn(Lifetime{1});
  world.ticker().tick();
  EXPECT_EQ(world.entityCount(), 0U);
}

TEST(EcsManual, AFamilyOfWorlds) {
  mw::World root{{.fixedTimestepMs = 50, .seed = 7}};
  const std::shared_ptr<mw::World> preview = root.inherit();
  const double stepMs = preview->fixedTimestepMs();  // 50
  EXPECT_EQ(stepMs, 50);
}

TEST(EcsManual, RegisteringComponents) {
  mw::World world;
  world.registerComponent<Position, Velocity>();
  std::vector<std::string_view> names;
  for (const mw::ComponentType* type : world.get<mw::Components>().all()) names.push_back(type->name);
  EXPECT_EQ(names, (std::vector<std::string_view>{"ecs_manual::Position", "ecs_manual::Velocity"}));
}

TEST(EcsManual, MutationHooks) {
  mw::World root;
  std::atomic<int> bodies = 0;
  root.get<mw::MutationHooks>().onInsert([&](const mw::MutationEvent& event) {
    if (event.component == &mw::componentType<Body>) ++bodies;
  });
  root.inherit()->spawn(Body{}, Glow{});
  EXPECT_EQ(bodies, 1);
}

TEST(EcsManual, AnEventForTheRoot) {
  mw::World root;
  root.mount().check();
  const std::shared_ptr<mw::World> match = root.createScene("match-1");
  match->mount().check();
  std::vector<int> winners;
  root.observe<Won>([&](const Won& won) { winners.push_back(won.team); });
  match->registerSystem([](mw::Events& events) { events.sendToAncestors(Won{2}); });
  root.ticker().tick();
  EXPECT_EQ(winners, std::vector{2});
}

TEST(EcsManual, AHostStepsOneScene) {
  mw::World root;
  root.mount().check();
  std::mutex hostMutex;
  const mw::Trunk::FailureHandler onFailure = [](const mw::SceneFailure&) { ADD_FAILURE(); };
  std::unique_lock lock{hostMutex};
  mw::Trunk trunk{root, std::chrono::seconds{1}};
  mw::Branch match{trunk, "match-1", {}, {}};
  {
    const mw::Branch::Turn turn{match};
    lock.unlock();
    match.world().mount().check();
    match.tick([&] { match.runSystems(); });
  }
  lock.lock();
  if (!trunk.blocked()) trunk.tick(onFailure);
  EXPECT_EQ(match.world().time().tick, 1U);
  EXPECT_EQ(root.time().tick, 1U);
}

TEST(EcsManual, RemovalHooks) {
  std::vector<int> released;
  mw::World world;
  world.onComponentRemoved<Body>(
      [&](const mw::RemovalEvent& /*event*/, const Body& body) { released.push_back(body.handle); });
  world.onComponentRemoving<Body>(
      [](const mw::RemovingEvent& event) { event.commands.removeComponent<Glow>(event.entity); });
  const mw::Entity entity = world.spawn(Body{4}, Glow{});
  world.removeComponent<Body>(entity);
  EXPECT_EQ(released, std::vector{4});
  EXPECT_FALSE(world.has<Glow>(entity));
}

TEST(EcsManual, AStartupThatFinishesLater) {
  mw::World world;
  mw::StartupHold loading;
  world.registerSystem(mw::Schedule::Startup, [&](mw::LifeCycle& life) { loading = life.holdStartup(); });
  const mw::Transition mounting = world.mount();  // not done yet
  EXPECT_FALSE(mounting.done());
  loading.finish();  // when the map has loaded
  mounting.check();
  EXPECT_TRUE(world.isMounted());
}

}  // namespace ecs_manual
