// Added, Changed and Removed, and what a host learns of writes.
#include <cmath>
#include <map>
#include <matchwood/ecs/writes.hpp>
#include <set>

#include "fixtures.hpp"

namespace matchwood::ecs_test {
namespace {

struct Spot {
  float x = 0, y = 0;
};
struct Padded {
  bool on = false;
  float level = 0;
  bool operator==(const Padded&) const = default;
};
/// Its move may throw, so tables hold it by pointer.
struct Label {
  Label(std::string its = {}) : text{std::move(its)} {}
  Label(const Label&) = default;
  Label& operator=(const Label&) = default;
  bool operator==(const Label&) const = default;
  std::string text;
};
struct Shared {
  std::shared_ptr<int> token;
  bool operator==(const Shared&) const = default;
};
static_assert(ecs_detail::ComparedAsBytes<Spot> && !ecs_detail::ComparedAsBytes<Padded>);

class Changes : public Ecs {
 protected:
  /// Registers a system that logs the indices that it is shown.
  template <class... Terms>
  void watch() {
    world.registerSystem(System{[this](Query<Terms...> query) {
                           std::size_t count = 0;
                           query.each([&](Entity entity) {
                             log(static_cast<int>(entity.index()));
                             ++count;
                           });
                           EXPECT_EQ(query.size(), count);
                         }}.runIf([this] { return awake; }));
  }
  std::string shown() {
    tick();
    return log.take();
  }

  bool awake = true;
};

TEST_F(Changes, AddedShowsEachWayOfGainingAComponentOnce) {
  const Entity early = world.spawn(A{});
  const Entity later = world.spawn(B{});
  world.registerRequiredComponents<C, A>();
  watch<Added<A>, Without<Tag>>();
  EXPECT_EQ(shown(), "0");
  world.addComponent(later, A{});
  world.spawn(C{});
  world.despawn(world.spawn(A{}));
  EXPECT_EQ(shown(), "1 2");

  world.addComponent(early, A{5});
  world.addComponent(early, B{});
  world.addComponent<Tag>(later);
  world.removeComponent<Tag>(later);
  EXPECT_EQ(shown(), "") << "an overwrite, and other components";
  world.removeComponent<A>(early);
  world.addComponent(early, A{5});
  world.spawn(A{}, Tag{});
  EXPECT_EQ(shown(), "0");
}

TEST_F(Changes, RemovedShowsEachLossOfAnEntityThatMatchedThen) {
  const Entity one = world.spawn(A{}, B{}), two = world.spawn(A{}, B{}), other = world.spawn(A{});
  watch<With<B>, Removed<A>>();
  EXPECT_EQ(shown(), "");
  world.despawn(two);
  world.removeComponent<A>(other);
  for (int times = 0; times < 2; ++times) {
    world.removeComponent<A>(one);
    world.addComponent(one, A{});
  }
  EXPECT_EQ(shown(), "1 0 0");
  world.addComponent(one, A{1});
  world.removeComponent<B>(one);
  EXPECT_EQ(shown(), "");
}

TEST_F(Changes, ChangedShowsOtherValuesAndNoReads) {
  const std::vector<Entity> all = world.spawnMany(4, A{}, Spot{}, Label{});
  watch<Changed<Spot, Label>>();
  EXPECT_EQ(shown(), "0 1 2 3");
  world.query<A, Spot, Label>().each(
      [](A& a, Spot& spot, Label&) { spot.x = static_cast<float>(a.value++); });
  world.addComponent(all[0], Spot{});
  world.addComponent<Tag>(all[1]);
  EXPECT_EQ(shown(), "");
  world.get<Spot>(all[2]).y = 1;
  world.get<Label>(all[2]).text = "both";
  world.tryGet<Label>(all[1])->text = "one";
  EXPECT_EQ(shown(), "2 1");
  EXPECT_EQ(shown(), "");
}

TEST_F(Changes, ASystemSeesItsCommandsAndNotItsOwnWrites) {
  const Entity entity = world.spawn(A{});
  world.registerSystem([&](Query<A, Changed<A>> changed, Commands& commands) {
    changed.each([&](A& a) {
      log(a.value++);
      if (a.value == 1) commands.addComponent(entity, A{10});
    });
  });
  EXPECT_EQ(shown(), "0");
  EXPECT_EQ(shown(), "10");
  EXPECT_EQ(shown(), "");
}

TEST_F(Changes, AChangeThatIsUndoneCountsOnlyIfATickEndedBetween) {
  const Entity entity = world.spawn(A{});
  watch<Changed<A>>();
  EXPECT_EQ(shown(), "0");
  world.get<A>(entity).value = 1;
  world.get<A>(entity).value = 0;
  EXPECT_EQ(shown(), "");
  awake = false;
  world.get<A>(entity).value = 1;
  tick();
  world.get<A>(entity).value = 0;
  awake = true;
  EXPECT_EQ(shown(), "0");
}

TEST_F(Changes, AWriteThroughAReferenceFromAnEarlierTickIsSeen) {
  A& held = world.get<A>(world.spawn(A{}));
  watch<Changed<A>>();
  for (int ticks = 0; ticks < 3; ++ticks) tick();
  log.take();
  held.value = 3;
  EXPECT_EQ(shown(), "0");
}

TEST_F(Changes, ANaNIsTheSameAsBytesAndAlwaysDiffersByItsOperator) {
  world.spawn(Spot{NAN, 0});
  world.spawn(Padded{true, NAN});
  watch<Changed<Spot>>();
  watch<Changed<Padded>>();
  EXPECT_EQ(shown(), "0 1");
  for (int ticks = 0; ticks < 3; ++ticks) EXPECT_EQ(shown(), "1");
}

TEST_F(Changes, CopiesGoWithTheirEntitiesAndAnUnloadForgetsAll) {
  const auto token = std::make_shared<int>();
  const Entity entity = world.spawn(Shared{token});
  world.spawn(Shared{token});
  watch<Changed<Shared>>();
  watch<Removed<Shared>>();
  EXPECT_EQ(shown(), "0 1");
  world.despawn(entity);
  EXPECT_EQ(token.use_count(), 3);
  world.unmount().check();
  EXPECT_EQ(token.use_count(), 1);
  world.mount().check();
  EXPECT_EQ(shown(), "");
}

/// Changes a scene at random, by every way that there is to write.
class Meddler {
 public:
  Meddler(World& world, std::uint64_t seed) : world_{world}, random_{seed} {
    world.onComponentRemoving<B>([this](const RemovingEvent&) { write(world_.tryGet<A>(any())); });
  }

  void step() {
    const Entity entity = any();
    const std::int64_t way = entity ? random_.integer(0, 15) : 0;
    if (way < 6) held_ = nullptr;
    if (way == 0) all_.push_back(world_.spawn(A{number()}, C{}));
    if (way == 1 && all_.size() > 8) world_.despawn(entity);
    if (way == 2 && !world_.removeComponent<B>(entity)) world_.addComponent<B>(entity);
    if (way == 3 && !world_.removeComponent<Tag>(entity)) world_.addComponent<Tag>(entity);
    if (way == 4 && !world_.removeComponent<A>(entity)) world_.addComponent(entity, A{number()});
    if (way == 5) {
      world_.commands().addComponent(entity, A{number()});
      world_.flush();
    }
    if (way == 6) held_ = world_.tryGet<A>(entity);
    if (way == 7 || way == 8) write(held_);
    if (way == 9 && world_.has<A>(entity)) write(&world_.get<A>(entity));
    if (way == 10) world_.query<A, With<B>>().each([&](A& a) { write(&a); });
    if (way == 11) world_.query<Optional<A>, Without<B>>().each([&](A* a) { write(held_ = a); });
    if (way == 12) world_.query<A, With<Tag>>().chunks([&](std::span<A> run) { write(&run.back()); });
    if (way == 13) world_.query<A, Without<B, Tag>>().parallelEach([](A& a) { a.value ^= 1; });
    if (way == 14 && world_.has<A>(entity)) world_.addComponent(entity, A{number()});
    std::erase_if(all_, [&](Entity each) { return !world_.alive(each); });
  }

 private:
  int number() { return static_cast<int>(random_.integer(0, 2)); }
  Entity any() { return all_.empty() ? Entity{} : all_[random_.integer(0, std::ssize(all_) - 1)]; }
  void write(A* a) {
    if (a != nullptr) a->value = number();
  }

  World& world_;
  Random random_;
  std::vector<Entity> all_;
  A* held_ = nullptr;
};

TEST(ChangesAtRandom, NoWriteIsMissedAndMostColumnsAreSkipped) {
  int skipped = 0, reported = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    World world;
    world.mount().check();
    Meddler meddler{world, seed};
    std::set<Entity> shown, inserted;
    world.registerSystem([&](Query<Changed<A>> changed) {
      changed.each([&](Entity entity) { EXPECT_TRUE(shown.insert(entity).second); });
    });
    world.registerSystem(
        [&](Query<Added<A>> added) { added.each([&](Entity each) { inserted.insert(each); }); });
    std::map<Entity, int> before;
    for (int round = 0; round < 400; ++round) {
      const ecs_detail::Era era = ecs_detail::eraOf(world);
      for (int steps = round % 3; steps >= 0; --steps) meddler.step();
      world.ticker().tick();
      std::map<Entity, int> now;
      std::set<Entity> expected = std::exchange(inserted, {});
      world.query<const A>().each([&](Entity entity, const A& a) {
        now[entity] = a.value;
        if (!before.contains(entity) || before[entity] != a.value) expected.insert(entity);
        if (ecs_detail::tableHolding(world, entity).table.mayHaveChanged(componentType<A>, era)) return;
        EXPECT_FALSE(expected.contains(entity));
        ++skipped;
      });
      reported += static_cast<int>(expected.size());
      ASSERT_EQ(std::exchange(shown, {}), expected) << "seed " << seed << ", round " << round;
      before = now;
    }
  }
  EXPECT_GT(reported, 5000);
  EXPECT_GT(skipped, reported);
}

}  // namespace
}  // namespace matchwood::ecs_test
