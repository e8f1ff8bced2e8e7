// Seeded storms of lifecycle calls, made from every kind of callback, some of which throw or hold a startup.
#include <set>

#include "fixtures.hpp"

namespace matchwood::ecs_test {

class Storm {
 public:
  explicit Storm(std::uint64_t seed) : random_{seed} { equip(root_); }

  void run() {
    root_.ticker().onFailure([](const SceneFailure&) {});
    for (int i = 0; i < 60; ++i) {
      budget_ = 6;
      act();
      if (random_.chance(0.3)) root_.ticker().tick();
      for (const auto& scene : scenes_) {
        if (!scene->isMounted() || alone_.contains(scene.get())) continue;
        EXPECT_TRUE(scene->parent()->isMounted()) << scene->name();
      }
    }
    budget_ = 0;
    keep(root_.dispose());
    for (const Transition& transition : transitions_) EXPECT_TRUE(transition.done());
    for (const auto& scene : scenes_) EXPECT_TRUE(scene->isDisposed());
    EXPECT_TRUE(living_.empty());
  }

 private:
  void equip(World& world) {
    const auto callback = [this](const auto&...) {
      if (random_.chance(0.3)) act();
      if (budget_ > 0 && random_.chance(0.05)) throw std::runtime_error{"callback"};
    };
    for (int phase = 0; phase < 5; ++phase) world.get<LifeCycle>().on(static_cast<Phase>(phase), callback);
    world.onReset(callback);
    world.onEntityDespawn([this, callback](const RemovalEvent& event) {
      EXPECT_EQ(living_.erase(event.entity.handle), 1U);
      callback();
    });
    world.registerSystem([callback] { callback(); });
    world.registerSystem(Schedule::Startup, [this, callback](LifeCycle& life) {
      if (random_.chance(0.2)) holds_.push_back(life.holdStartup());
      callback();
    });
  }

  void keep(const Transition& transition) {
    transitions_.push_back(transition);
    transition.then([this](const Transition& done) {
      if (!done.error() && random_.chance(0.1)) act();
    });
  }

  World& anyWorld() {
    const auto choice = random_.integer(-1, static_cast<std::int64_t>(scenes_.size()) - 1);
    return choice < 0 ? root_ : *scenes_[choice];
  }

  void act() {
    if (budget_-- <= 0) return;
    // Refusals and the callbacks' own errors are expected.
    errorOf([this] {
      World& world = anyWorld();
      call(world, random_.integer(0, 23));
    });
  }

  void call(World& world, std::int64_t choice) {
    const std::string name = anyWorld().name();
    if (choice < 4) keep(world.mount());
    if (choice == 4) keep(world.unmount());
    if (choice == 5) keep(world.unmount(false));
    if (choice == 6) keep(world.pause());
    if (choice == 7) keep(world.resume());
    if (choice == 8 && !world.isRoot()) keep(random_.chance(0.5) ? world.dispose() : world.clear());
    if (choice == 9 && alone_.insert(&world).second) keep(world.mount(false));
    if (choice == 10) keep(world.scenes().mount(name));
    if (choice == 11) keep(world.scenes().unmount(name));
    if (choice == 12) keep(world.scenes().goTo(name));
    if (choice == 13) keep(random_.chance(0.7) ? world.scenes().deactivateAll() : world.scenes().clear());
    if (choice == 14 || choice == 15) {
      scenes_.push_back(
          world.createScene({std::to_string(scenes_.size()), [this](World& made) { equip(made); }}));
    }
    if (choice == 16 || choice == 17) living_.insert(world.spawn(A{}));
    if (choice == 18) world.despawnAll();
    if (choice == 19) world.query<A>().each([this](A&) { act(); });
    if (choice == 20) keep(root_.mount());
    if (choice > 20 && !holds_.empty()) {
      StartupHold hold = std::move(holds_.back());
      holds_.pop_back();
      if (choice > 21) hold.finish();
    }
  }

  Random random_;
  int budget_ = 0;
  std::set<Entity> living_;
  std::set<const World*> alone_;
  std::vector<Transition> transitions_;
  std::vector<StartupHold> holds_;
  std::vector<std::shared_ptr<World>> scenes_;
  World root_;
};

TEST(LifecycleStorm, EveryTransitionFinishesAndEveryEntityIsHeardOfOnce) {
  testing::internal::CaptureStderr();  // failed remounts have no handle, and so are reported there
  for (std::uint64_t seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Storm{seed}.run();
  }
  testing::internal::GetCapturedStderr();
}

}  // namespace matchwood::ecs_test
