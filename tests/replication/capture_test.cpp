// A capture that skips what has not changed holds what one that reads everything does.
#include "replicator/capture.hpp"

#include <matchwood/ecs/ticker.hpp>
#include <matchwood/replication/scene_serializer.hpp>

#include "rig.hpp"

namespace replication_test {
namespace {

using replication::Capture;
using replication::CapturedEntity;
using replication::Place;

struct Watched {
  Watched() {
    root.mount().check();
    world.mount().check();
  }
  void refresh(int times = 1) {
    while (times-- > 0) capture.refresh(tick += 2);
  }

  GameTypes types = usualTypes();
  World root;
  std::shared_ptr<World> scene = root.createScene("match");
  World& world = *scene;
  Capture capture{world, types.registry(), {}, [](Entity) {}};
  std::uint64_t tick = 0;
};

/// All that a capture has of an entity, without serials, and without what follows from parents unless asked.
std::string describe(const Capture& capture, const CapturedEntity& entity, bool withFamily) {
  std::ostringstream out;
  const auto name = [&](NetId serial) {
    const CapturedEntity* target = capture.find(EntitySerial{static_cast<Word>(serial)});
    return target ? target->entity.id() : 0;
  };
  for (const auto& entry : (withFamily ? entity.kind : entity.kind->withoutParent)->entries) {
    out << ' ' << entry.root->name << entry.component << ':';
    const ValueAt value = capture.values().of(entity, entry);
    for (std::uint32_t word = 0; word < entry.root->words; ++word)
      out << (entry.root->hasReferences ? withFamily ? name(NetId{value.words[word]}) : 0 : value.words[word])
          << ',';
    if (entry.root->boxes > 0) {
      Orders orders;
      Name text;
      const bool isOrders = *capture.types().typeOf(entry.component).type == typeid(Orders);
      isOrders ? entry.codec->fromWords(value, &orders) : entry.codec->fromWords(value, &text);
      out << testing::PrintToString(orders.steps) << text.text;
    }
  }
  out << " owner " << static_cast<Word>(entity.owner) << " team " << static_cast<Word>(entity.team) << " for "
      << static_cast<int>(entity.ownAudience) << entity.always << entity.onlyChosen << entity.alsoTeam
      << entity.bare;
  for (const Word player : capture.values().viewersOf(entity)) out << " viewer " << player;
  for (const CapturedEntity* up = &entity; withFamily; up = &capture[up->parent]) {
    out << " under " << up->entity.id() << ':' << static_cast<int>(up->audience);
    if (up->parent == replication::noParent) break;
  }
  return out.str();
}

std::map<std::uint64_t, std::string> describeAll(const Capture& capture, bool withFamily) {
  std::map<std::uint64_t, std::string> all;
  for (const CapturedEntity& entity : capture.all()) {
    if (!entity.kind->entries.empty()) all[entity.entity.id()] = describe(capture, entity, withFamily);
  }
  return all;
}

/// Changes a scene at random, by every way that there is to write.
class Scribbler {
 public:
  Scribbler(Watched& watched, std::uint64_t seed) : watched_(watched), world_(watched.world), random_(seed) {
    serializer_.component<Spot>("spot", {field("x", &Spot::x), field("y", &Spot::y)});
    serializer_.component<Name>("name", {field("text", &Name::text)});
    serializer_.skip<Orders, Burning, Target, Viewers, Score, Hidden>();
    world_.onComponentRemoving<Burning>([this](const RemovingEvent&) { write(world_.tryGet<Spot>(any())); });
    watched.root.registerSystem([this] { write(world_.tryGet<Name>(any())); });
    for (int count = 0; count < 80; ++count) world_.spawn(Spot{}, Name{});
  }

  void step() {
    const Entity entity = any();
    const int way = entity ? number(29) : 0;
    if (way < 14 && number(3) == 0) {
      dropReferences();
      return restructure(way, entity);
    }
    if (way == 14) heldSpot_ = world_.tryGet<Spot>(entity);
    if (way == 15) heldName_ = world_.tryGet<Name>(entity);
    if (way == 16 || way == 17) write(heldSpot_), write(heldName_);
    if (way == 18) world_.query<Spot>().each([&](Spot& spot) { write(number(40) == 0 ? &spot : nullptr); });
    if (way == 19)
      world_.query<Name, With<Burning>>().chunks([&](std::span<Name> run) { write(&run.back()); });
    if (way == 20) world_.query<Spot, With<Hidden>>().parallelEach([](Spot& spot) { spot.y = 9 - spot.y; });
    if (way == 21) world_.query<Optional<Orders>>().each([&](Orders* orders) { write(orders); });
    if (way == 22) writeAny<Owner, Team, Visibility, Viewers, Target>();
    if (way == 23 && world_.has<Spot>(entity))
      world_.addComponent(entity, Spot{1, static_cast<float>(number(9))});
    if (way == 24 && world_.commands().size() > 0) dropReferences();
    if (way == 24) watched_.root.ticker().tick();
    if (way == 25)
      (world_.tryGet<Score>() ? world_.get<Score>() : world_.bindResource(Score{})).points = number(9);
    if (way == 26) static_cast<void>(watched_.capture.netId(entity));
    if (way == 27) adopt(entity, any());
    if (way == 28) world_.setParent(entity, {});
  }

 private:
  struct Hidden {};

  void dropReferences() {
    heldSpot_ = nullptr;
    heldName_ = nullptr;
  }

  void adopt(Entity child, Entity parent) {
    for (Entity above = parent; above; above = world_.parentOf(above)) {
      if (above == child) return;
    }
    world_.setParent(child, parent);
  }

  void restructure(int way, Entity entity) {
    if (way == 0) world_.spawn(Spot{});
    if (way == 1) world_.spawn(Hidden{}, Visibility{Audience::Nobody});
    if (way == 2) world_.despawn(entity);
    if (way == 3) toggle<Spot>(entity), toggle<Name>(entity);
    if (way == 4) toggle<Burning>(entity);
    if (way == 5) toggle<Hidden>(entity);
    if (way == 6) toggle<Orders>(entity);
    if (way == 7) toggle<Owner>(entity), toggle<Team>(any());
    if (way == 8) toggle<Visibility>(entity);
    if (way == 9) toggle<Viewers>(entity);
    if (way == 10) toggle<Target>(entity);
    if (way == 11) toggle<Spot>(entity), toggle<Spot>(entity);
    if (way == 12) world_.addComponent(entity, Target{world_.commands().spawn(Spot{})});
    if (way != 13) return;
    if (number(3) == 0) saved_ = serializer_.save();
    if (!saved_.empty() && number(3) == 0)
      number(3) == 0 ? serializer_.load(saved_) : static_cast<void>(serializer_.apply(saved_));
  }

  int number(int highest) { return static_cast<int>(random_.integer(0, highest)); }
  template <class... Terms>
  Entity any() {
    std::vector<Entity> all;
    world_.query<With<Terms...>>().each([&](Entity each) { all.push_back(each); });
    return all.empty() ? Entity{} : all[number(static_cast<int>(all.size()) - 1)];
  }

  void change(Spot& spot) { spot.x = static_cast<float>(number(50)); }
  void change(Name& name) { name.text = std::to_string(number(50)); }
  void change(Orders& orders) { orders.steps.assign(number(3), number(5)); }
  void change(Owner& owner) { owner.player = static_cast<PlayerId>(number(3)); }
  void change(Team& team) { team.id = static_cast<TeamId>(number(2)); }
  void change(Visibility& it) { it = {static_cast<Audience>(number(4)), number(4) == 0, number(4) == 0}; }
  void change(Viewers& viewers) { viewers.players.resize(number(9), static_cast<PlayerId>(number(9))); }
  void change(Target& target) { target.entity = any(); }
  template <class T>
  void write(T* value) {
    if constexpr (!std::is_empty_v<T>) {
      if (value) change(*value);
    }
  }
  template <class... Ts>
  void writeAny() {
    (write(number(1) == 0 ? world_.tryGet<Ts>(any<Ts>()) : nullptr), ...);
  }
  template <class T>
  void toggle(Entity entity) {
    if (world_.removeComponent<T>(entity)) return;
    T value{};
    write(&value);
    world_.addComponent(entity, value);
  }

  Watched& watched_;
  World& world_;
  Random random_;
  SceneSerializer serializer_{world_};
  std::vector<std::uint8_t> saved_;
  Spot* heldSpot_ = nullptr;
  Name* heldName_ = nullptr;
};

TEST(Capturing, HoldsWhatAFullScanDoesAndListsEveryChange) {
  std::size_t read = 0, held = 0;
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    Watched watched;
    Scribbler scribbler{watched, seed};
    const Capture& capture = watched.capture;
    std::map<std::uint64_t, std::string> before;
    for (int round = 0; round < 200; ++round) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", round " << round);
      for (int steps = round % 8; steps > 0; --steps) scribbler.step();
      if (round % 50 == 49) static_cast<void>(watched.capture.trim());
      watched.refresh();
      Capture fresh{watched.world, watched.types.registry(), {}, [](Entity) {}};
      fresh.refresh(1);
      ASSERT_EQ(describeAll(capture, true), describeAll(fresh, true));

      const std::map<std::uint64_t, std::string> now = describeAll(capture, false);
      std::set<std::uint64_t> listed;
      for (const Place place : capture.changed()) listed.insert(capture[place].entity.id());
      for (const auto& [id, text] : now) ASSERT_TRUE(listed.contains(id) || before[id] == text) << text;
      before = now;
      read += listed.size();
      held += now.size();
      // Until they have come to rest, entities are read whatever the ECS says.
      if (round % 3 == 0) watched.refresh(35);
    }
  }
  EXPECT_LT(4 * read, held);
}

TEST(Capturing, ReadsOnlyWhatMovesAmongEntitiesAtRest) {
  Watched watched;
  World& world = watched.world;
  const std::vector<Entity> all = world.spawnMany(500, Spot{}, Name{"rock"});
  world.bindResource(Score{});
  world.setParent(all[1], all[0]);
  watched.refresh(40);
  const std::uint64_t arrangement = watched.capture.arrangement();
  world.query<Spot, Name>().each(
      [&](Entity entity, Spot& spot, Name&) { spot.x = entity == all[321] ? 1 : 0; });
  watched.refresh();
  ASSERT_EQ(watched.capture.changed().size(), 1U);
  EXPECT_EQ(watched.capture[watched.capture.changed().front()].entity, all[321]);
  watched.refresh(40);
  EXPECT_TRUE(watched.capture.changed().empty());
  EXPECT_EQ(watched.capture.arrangement(), arrangement);
}

TEST(Capturing, DoesNotLookAtATableThatNothingCouldHaveWritten) {
  Watched watched;
  World& world = watched.world;
  const Entity rock = world.spawn(Name{"rock"}, Burning{});
  world.spawn(Name{"walker"});
  watched.refresh();
  const_cast<Name&>(world.get<const Name>(rock)).text = "a write that no program may make";
  world.query<Name, Without<Burning>>().each([](Name&) {});
  world.spawn(Spot{});
  watched.refresh();
  EXPECT_NE(watched.capture[watched.capture.placeOfIndex(rock.index())].changedIn, watched.capture.number());
}

TEST(Capturing, ViewsOfASceneAtRestFollowTheirViewers) {
  Rig rig;
  const Entity west = rig.world.spawn(Spot{0, 0}, Owner{ann}), east = rig.world.spawn(Spot{90, 0});
  const Entity flag = rig.world.spawn(Name{"flag"}, Team{red}, Visibility{Audience::Team});
  Peer& peer = rig.join({.player = ann}, {.delay = 2});
  rig.step(50);
  EXPECT_TRUE(rig.shown(peer, east));
  rig.replicator.setInterest<Spot>({.radius = 10});
  rig.step(20);
  EXPECT_FALSE(rig.shown(peer, east));
  peer.viewer->setFocus(east);
  rig.step(20);
  EXPECT_TRUE(rig.shown(peer, east) && rig.shown(peer, west));
  peer.viewer->setTeam(red);
  rig.step(20);
  EXPECT_TRUE(rig.shown(peer, flag));
  rig.replicator.addRule([](const Viewer&, Entity) { return false; }, RuleId{1});
  rig.step(20);
  EXPECT_EQ(peer.count(), 1U);
  rig.replicator.removeRule(RuleId{1});
  rig.step(20);
  Peer& late = rig.join({.player = ann, .team = red});
  rig.step(20);
  EXPECT_EQ(peer.count(), 3U);
  EXPECT_EQ(late.count(), 2U);
}

}  // namespace
}  // namespace replication_test
