// Random play over bad links, with replication's guarantees checked against a model after every packet.
#include <cmath>
#include <matchwood/replication/outlook.hpp>
#include <set>

#include "replication/rig.hpp"

namespace replication_test {
namespace {

constexpr float radius = 60;
constexpr int playerCount = 4;
constexpr RuleId playersRule{1}, teamsRule{2};

struct Values {
  std::optional<Spot> spot;
  std::optional<Name> name;
  std::optional<Purse> purse;
  std::optional<Orders> orders;
  bool burning = false;
  PlayerId owner = PlayerId::None;
  bool operator==(const Values&) const = default;
};

struct Truth {
  Values values;
  TeamId team = TeamId::None;
  Visibility visibility;
  std::uint32_t target = 0, parent = 0;  // serial numbers
  Viewers viewers;
  std::array<std::shared_ptr<const Hoard>, 2> hoards;  // for everyone, and for its viewers
};

struct PastTick {
  std::map<std::uint32_t, Truth> entities;
  std::array<TeamId, playerCount> teams{};
  std::array<std::optional<Spot>, playerCount> centres;
  std::uint64_t ruleSalt = 0;
};

enum class Sight : std::uint8_t { No, Maybe, Yes };

struct Scenario {
  unsigned seed = 1;
  double loss = 0.5;
  bool interest = false, rule = false, teamRule = false;
  std::size_t budget = defaultBudget;
  bool acksAnything = false;
};

class Simulation {
 public:
  explicit Simulation(const Scenario& scenario) : scenario_(scenario) {
    rig_.random.seed(scenario.seed);
    if (scenario.interest) rig_.replicator.setInterest<Spot>({.radius = radius});
    if (scenario.rule) {
      rig_.replicator.addRule(
          [this](const Viewer& viewer, Entity entity) {
            return passes(static_cast<unsigned>(viewer.player()), serialOf(entity), ruleSalt_);
          },
          playersRule);
    }
    if (scenario.teamRule) {
      rig_.replicator.addTeamRule(
          [this](TeamId team, Entity entity) {
            return passes(static_cast<unsigned>(team) + 9, serialOf(entity), ruleSalt_);
          },
          teamsRule);
    }
    for (int index = 0; index < playerCount; ++index) join(index);
    rig_.afterEachPacket = [this](Peer& peer) { checkShown(peer); };
  }

  /// The first broken guarantee, or nothing.
  std::string run() {
    for (int round = 0; round < 3 && fault_.empty(); ++round) {
      for (int step = 0; step < 70; ++step) {
        for (Peer& peer : rig_.peers) {
          if (pick(30) == 0) peer.link.loss = pick(3) == 0 ? 1 : scenario_.loss;
        }
        play(round);
        advance();
      }
      // The world comes to rest while the link is still bad, which is when a missed change stays missed.
      for (int step = 0; step < 6; ++step) advance();
      for (Peer& peer : rig_.peers) peer.link.loss = 0;
      for (int step = 0; step < 400 && (step < 10 || !isConverged()); ++step) advance();
      require(isConverged(), "a replica did not converge");
      for (Peer& peer : rig_.peers) peer.link.loss = scenario_.loss;
    }
    for (const Peer& peer : rig_.peers)
      require(peer.replica.stats().desyncs + peer.replica.stats().malformed == 0, "desync");
    return fault_;
  }

  std::size_t checks = 0, streamed = 0, explained = 0;

 private:
  struct Watch {
    std::map<std::uint32_t, std::uint64_t> lastTicks;
    std::set<std::uint32_t> destroyed, spawned;
    /// By serial and position in `Truth::hoards`: the earliest tick that what is shown can be from.
    std::map<std::pair<std::uint32_t, int>, std::uint64_t> hoardTicks;
    std::map<NetId, std::vector<std::int64_t>> stacks;  // kept by the callbacks for items
  };

  static bool passes(unsigned viewer, std::uint32_t serial, std::uint64_t salt) {
    return (viewer * 7 + serial * 13 + salt * (serial % 3)) % 5 != 0;
  }
  unsigned pick(unsigned count) { return rig_.random() % count; }
  std::uint32_t serialOf(Entity entity) { return rig_.world.get<Serial>(entity).number; }
  static int indexOf(const Peer& peer) { return static_cast<int>(peer.viewer->player()) - 1; }
  void require(bool holds, const char* otherwise) {
    if (!holds && fault_.empty()) fault_ = std::string{otherwise} + " at tick " + std::to_string(rig_.tick);
  }

  void join(int index) {
    Peer& peer =
        rig_.join({.player = static_cast<PlayerId>(index + 1), .team = static_cast<TeamId>(index % 3)},
                  {.loss = scenario_.loss, .duplication = 0.1, .delay = index, .jitter = 3});
    peer.viewer->setBudget(scenario_.budget);
    peer.acksAnything = scenario_.acksAnything;
    Watch& watch = watches_[index];
    peer.replica.onSpawn([this, &watch](const ReplicaEntity& entity) {
      const std::uint32_t serial = entity.get<Serial>().number;
      require(watch.spawned.insert(serial).second, "an entity spawned twice");
      require(!watch.destroyed.contains(serial), "a despawned entity returned");
      const auto& then = history_.at(entity.tick()).entities;
      require(then.contains(serial) && entity.has<Hoard>() == (then.at(serial).hoards[0] != nullptr),
              "an entity did not first appear whole");
      checkHoards(watch, entity);
    });
    peer.replica.onChange([this, &watch](const ReplicaEntity& entity, const ComponentInfo& component) {
      if (component.name() == "hoard" || component.name() == "stash") checkHoards(watch, entity);
    });
    peer.replica.onItem("hoard.stacks", [&watch](const ReplicaEntity& entity, const ItemChange& change) {
      std::vector<std::int64_t>& kinds = watch.stacks[entity.id()];
      const auto at = kinds.begin() + static_cast<std::ptrdiff_t>(change.index);
      const auto next = change.event == ItemEvent::Added ? at : kinds.erase(at);
      if (change.event != ItemEvent::Removed) kinds.insert(next, change.value["kind"].integer());
    });
    peer.replica.onDespawn([this, &watch](const ReplicaEntity& entity, DespawnReason reason) {
      const std::uint32_t serial = entity.get<Serial>().number;
      require(watch.spawned.erase(serial) == 1, "an entity despawned without a spawn");
      watch.stacks.erase(entity.id());
      if (reason != DespawnReason::Destroyed) return;
      require(!history_.rbegin()->second.entities.contains(serial), "a live entity was called destroyed");
      watch.destroyed.insert(serial);
    });
  }

  template <class T>
  void toggle(Entity entity, T value) {
    if (pick(3) == 0) {
      rig_.world.removeComponent<T>(entity);
    } else {
      rig_.world.addComponent(entity, std::move(value));
    }
  }

  template <class T>
  void editHoard(Entity entity) {
    if (pick(12) == 0) return static_cast<void>(rig_.world.removeComponent<T>(entity));
    if (!rig_.world.has<T>(entity)) rig_.world.addComponent(entity, T{});
    for (unsigned edits = 1 + pick(6); edits > 0; --edits)
      every_type::Editor{rig_.random}.edit(rig_.world.get<T>(entity));
  }

  void change(Entity entity) {
    switch (pick(15)) {
      case 10:
        return toggle(entity, Viewers{{PlayerId{1 + pick(playerCount)}, PlayerId{1 + pick(playerCount)}}});
      case 11:
      case 12:
        return editHoard<Hoard>(live_[pick(std::min<std::size_t>(live_.size(), 6))]);
      case 13:
      case 14:
        return editHoard<Stash>(live_[pick(std::min<std::size_t>(live_.size(), 6))]);
      case 0:
        return toggle(entity, Name{std::string(pick(200), static_cast<char>('a' + pick(26)))});
      case 1:
        return toggle(entity, Purse{static_cast<int>(pick(1000))});
      case 2:
        return toggle(entity,
                      Orders{std::vector<std::uint32_t>(pick(4) == 0 ? 150 : pick(4), rig_.random())});
      case 3:
        return toggle(entity, Burning{});
      case 4:
        return toggle(entity, Owner{PlayerId{1 + pick(playerCount)}});
      case 5:
        return toggle(entity, Team{static_cast<TeamId>(pick(3))});
      case 6:
        return toggle(entity, Visibility{static_cast<Audience>(pick(5)), pick(4) == 0, pick(4) == 0});
      case 7:
      case 8: {
        const Entity parent = live_[pick(live_.size())];
        return rig_.world.setParent(entity, serialOf(parent) < serialOf(entity) ? parent : Entity{});
      }
      default:
        return toggle(entity, Target{live_[pick(live_.size())]});
    }
  }

  void play(int round) {
    if (pick(90) == 0) {
      rig_.reset();
      live_.clear();
    }
    ++ruleSalt_;
    if (pick(15) == 0) rig_.peers[pick(playerCount)].viewer->setTeam(static_cast<TeamId>(pick(3)));
    const std::size_t wanted = round == 1 ? 12 : 70;
    for (unsigned count = pick(3); count > 0 && !live_.empty(); --count) {
      rig_.world.despawn(live_[pick(live_.size())]);
      std::erase_if(live_, [this](Entity entity) { return !rig_.world.alive(entity); });
    }
    for (unsigned count = pick(8); count > 0 && live_.size() < wanted; --count) {
      live_.push_back(rig_.world.spawn(Serial{++serial_}));
      if (pick(5) != 0)
        rig_.world.addComponent(live_.back(),
                                Spot{static_cast<float>(pick(150)), static_cast<float>(pick(150))});
    }
    for (unsigned count = pick(10); count > 0 && !live_.empty(); --count) change(live_[pick(live_.size())]);
    rig_.world.query<Spot, const Serial>().each([&](Spot& spot, const Serial& serial) {
      if (serial.number % 3 != 0 && round != 1)
        spot.x += static_cast<float>(static_cast<int>(serial.number % 7 + pick(2)) - 3);
    });
  }

  template <class T>
  std::optional<T> copyOf(Entity entity) {
    const T* value = rig_.world.tryGet<T>(entity);
    return value ? std::optional{*value} : std::nullopt;
  }

  template <class T>
  std::shared_ptr<const Hoard> hoardOf(Entity entity) {
    const T* hoard = rig_.world.tryGet<T>(entity);
    return hoard ? std::make_shared<const Hoard>(*hoard) : nullptr;
  }

  static std::array<std::optional<Hoard>, 2> hoardsShown(const ReplicaEntity& entity) {
    return {entity.tryGet<Hoard>(), entity.tryGet<Stash>()};
  }

  bool isStreamed(const ReplicaEntity& entity, const char* component) const {
    return entity.values()
        .find(maxComponentTypes + *findType(rig_.types.components(), component))
        .has_value();
  }

  /// Each is as it was at some tick, and not at an earlier one than before.
  void checkHoards(Watch& watch, const ReplicaEntity& entity) {
    const std::uint32_t serial = entity.get<Serial>().number;
    const auto shown = hoardsShown(entity);
    for (const int which : {0, 1}) {
      if (!shown[which]) continue;
      std::uint64_t& earliest = watch.hoardTicks[{serial, which}];
      const auto found = std::find_if(history_.lower_bound(earliest), history_.end(), [&](const auto& past) {
        const auto truth = past.second.entities.find(serial);
        return truth != past.second.entities.end() && truth->second.hoards[which] &&
               *truth->second.hoards[which] == *shown[which];
      });
      require(found != history_.end(), "a collection is half changed, or went back in time");
      if (found != history_.end()) earliest = found->first;
      streamed += isStreamed(entity, which == 0 ? "hoard" : "stash") ? 1 : 0;
    }
  }

  /// Whether they are as they were at that tick. With `unlessStreamed`, one that is streamed may trail.
  bool hoardsAgree(const Peer& peer, const ReplicaEntity& entity, const Truth& truth,
                   bool unlessStreamed) const {
    const auto shown = hoardsShown(entity);
    for (const int which : {0, 1}) {
      const bool isSent =
          truth.hoards[which] && (which == 0 || truth.viewers.contains(peer.viewer->player()));
      if (isSent && unlessStreamed && isStreamed(entity, which == 0 ? "hoard" : "stash")) continue;
      if (shown[which].has_value() != isSent || (isSent && *shown[which] != *truth.hoards[which]))
        return false;
    }
    return true;
  }

  void advance() {
    PastTick& now = history_[rig_.tick + 2];
    now.ruleSalt = ruleSalt_;
    for (const Entity entity : live_) {
      const Entity target = copyOf<Target>(entity).value_or(Target{}).entity;
      now.entities[serialOf(entity)] = {
          {copyOf<Spot>(entity), copyOf<Name>(entity), copyOf<Purse>(entity), copyOf<Orders>(entity),
           rig_.world.has<Burning>(entity), copyOf<Owner>(entity).value_or(Owner{}).player},
          copyOf<Team>(entity).value_or(Team{}).id,
          copyOf<Visibility>(entity).value_or(Visibility{}),
          rig_.world.alive(target) ? serialOf(target) : 0,
          rig_.world.parentOf(entity) ? serialOf(rig_.world.parentOf(entity)) : 0,
          copyOf<Viewers>(entity).value_or(Viewers{}),
          {hoardOf<Hoard>(entity), hoardOf<Stash>(entity)}};
    }
    for (Peer& peer : rig_.peers) {
      const Entity focus = live_.empty() ? Entity{} : live_[indexOf(peer) % live_.size()];
      peer.viewer->setFocus(focus);
      if (focus && !rig_.world.has<Spot>(focus)) {
        rig_.world.addComponent(focus, Spot{75, 75});
        now.entities[serialOf(focus)].values.spot = Spot{75, 75};
      }
      now.teams[indexOf(peer)] = peer.viewer->team();
      if (focus) now.centres[indexOf(peer)] = rig_.world.get<Spot>(focus);
    }
    const Peer& asked = rig_.peers[rig_.tick / 2 % playerCount];
    rig_.replicator.explainNext(*asked.viewer);
    rig_.step();
    const Outlook outlook{*asked.viewer};
    for (const Entity entity : live_) checkExplained(asked, outlook, entity);
  }

  bool isTrueReason(const Sighting& told, const Outlook& outlook, std::uint32_t serial, int index) {
    const PastTick& now = history_.at(rig_.tick);
    const Truth& truth = now.entities.at(serial);
    switch (told.reason) {
      case Sighting::Reason::Audience:
        return told.audience == truth.visibility.audience && sight(now, serial, index) == Sight::No;
      case Sighting::Reason::Parent:
        return serialOf(told.parent) == parentFollowed(truth) && !outlook.sees(told.parent);
      case Sighting::Reason::Rule:
        return !passes(told.rule == teamsRule ? static_cast<unsigned>(now.teams[index]) + 9 : index + 1,
                       serial, now.ruleSalt);
      case Sighting::Reason::Distance:
        return told.distance > radius - 0.01 && sight(now, serial, index) != Sight::Yes;
      default:
        return told.seen() && sight(now, serial, index) != Sight::No;
    }
  }

  void checkExplained(const Peer& peer, const Outlook& outlook, Entity entity) {
    const Sighting told = outlook.of(entity);
    require(isTrueReason(told, outlook, serialOf(entity), indexOf(peer)), "a reason is not true");
    if (!told.age || !told.streaming.empty()) return;
    const ReplicaEntity* shown = rig_.shown(peer, entity);
    require(shown != nullptr, "a client lacks the copy that it is said to have");
    if (!shown) return;
    ++explained;
    if (told.delivery == Sighting::Delivery::Current) {
      require(shown->tryGet<Spot>() == copyOf<Spot>(entity), "a copy that is called current is not");
    } else if (shown->tryGet<Spot>() != copyOf<Spot>(entity)) {
      require(shown->tick() + *told.age >= rig_.tick || isAsAt(*shown, rig_.tick - *told.age),
              "a copy is older than it is said to be");
    }
  }

  [[nodiscard]] bool isAsAt(const ReplicaEntity& shown, std::uint64_t tick) const {
    return history_.at(tick).entities.at(shown.get<Serial>().number).values.spot == shown.tryGet<Spot>();
  }

  static std::uint32_t parentFollowed(const Truth& truth) {
    return truth.visibility.always || truth.visibility.ignoresParent ? 0 : truth.parent;
  }

  [[nodiscard]] Sight sight(const PastTick& then, std::uint32_t serial, int index) const {
    Sight least = Sight::Yes;
    bool belowOwn = false;
    for (; serial != 0; serial = parentFollowed(then.entities.at(serial))) {
      const Truth& truth = then.entities.at(serial);
      if (truth.visibility.audience == Audience::Nobody) return Sight::No;
      belowOwn |= truth.values.owner == static_cast<PlayerId>(index + 1);
      if (!belowOwn) least = std::min(least, ownSight(then, serial, index));
    }
    return least;
  }

  /// Of another's entity, its parent aside.
  [[nodiscard]] Sight ownSight(const PastTick& then, std::uint32_t serial, int index) const {
    const Truth& truth = then.entities.at(serial);
    const TeamId team = then.teams[index];
    const bool mate = team != TeamId::None && truth.team == team;
    const Audience audience = truth.visibility.audience;
    if (audience == Audience::Owner || (audience == Audience::Team && !mate)) return Sight::No;
    if (audience == Audience::Chosen && !truth.viewers.contains(static_cast<PlayerId>(index + 1)))
      return Sight::No;
    if (truth.visibility.always) return Sight::Yes;
    if (scenario_.teamRule && !mate && !passes(static_cast<unsigned>(team) + 9, serial, then.ruleSalt))
      return Sight::No;
    if (scenario_.rule && !passes(index + 1, serial, then.ruleSalt)) return Sight::No;
    if (!scenario_.interest || !truth.values.spot) return Sight::Yes;
    const Spot centre = then.centres[index].value();
    const float distance = std::hypot(truth.values.spot->x - centre.x, truth.values.spot->y - centre.y);
    return distance < radius - 0.01 ? Sight::Yes : distance > 1.1 * radius + 0.01 ? Sight::No : Sight::Maybe;
  }

  /// Whether the entity is shown as the client could see it at that tick.
  bool agrees(const Peer& peer, const ReplicaEntity& entity, const PastTick& then,
              bool unlessStreamed) const {
    const std::uint32_t serial = entity.get<Serial>().number;
    const int index = indexOf(peer);
    if (!then.entities.contains(serial) || sight(then, serial, index) == Sight::No) return false;
    const Truth& truth = then.entities.at(serial);
    Values expected = truth.values;
    if (expected.owner != peer.viewer->player()) {
      expected.purse.reset();
      if (truth.team == TeamId::None || truth.team != then.teams[index]) expected.orders.reset();
    }
    if (unlessStreamed && isStreamed(entity, "name") && expected.name) expected.name = entity.tryGet<Name>();
    if (unlessStreamed && isStreamed(entity, "orders") && expected.orders)
      expected.orders = entity.tryGet<Orders>();
    if (unlessStreamed && isStreamed(entity, "purse") && expected.purse)
      expected.purse = entity.tryGet<Purse>();
    const ReplicaEntity* target =
        peer.replica.find(entity.tryGet<SeenTarget>().value_or(SeenTarget{}).entity);
    const ReplicaEntity* parent = peer.replica.find(entity.parent());
    if (parent && parent->get<Serial>().number != truth.parent) return false;
    return (!target || target->get<Serial>().number == truth.target) &&
           expected == Values{entity.tryGet<Spot>(),   entity.tryGet<Name>(), entity.tryGet<Purse>(),
                              entity.tryGet<Orders>(), entity.has<Burning>(), entity.owner()};
  }

  void checkShown(const Peer& peer) {
    for (const ReplicaEntity* entity : peer.replica.entities()) {
      std::uint64_t& last = watches_[indexOf(peer)].lastTicks[entity->get<Serial>().number];
      require(entity->tick() >= last, "an entity went back in time");
      require(agrees(peer, *entity, history_.at(entity->tick()), true),
              "an entity is not as it was at its tick");
      if (std::exchange(last, entity->tick()) != entity->tick() && rig_.tick % 8 == 0 && fault_.empty()) {
        const Truth& truth = history_.at(last).entities.at(entity->get<Serial>().number);
        require(hoardsAgree(peer, *entity, truth, true), "an entity that fits a datagram is not whole");
      }
      ++checks;
    }
  }

  bool isConverged() {
    const PastTick& now = history_.at(rig_.tick);
    for (const Peer& peer : rig_.peers) {
      for (const ReplicaEntity* entity : peer.replica.entities()) {
        if (!agrees(peer, *entity, now, false)) return false;
        const Truth& truth = now.entities.at(entity->get<Serial>().number);
        if (!hoardsAgree(peer, *entity, truth, false)) return false;
        Watch& watch = watches_[indexOf(peer)];
        if ((entity->parent() != NetId::None) != watch.spawned.contains(truth.parent)) return false;
        const Hoard hoard = entity->tryGet<Hoard>().value_or(Hoard{});
        require(
            std::ranges::equal(watch.stacks[entity->id()], hoard.stacks, {}, {}, &every_type::Stack::kind),
            "the callbacks lost track of a list");
        const std::uint32_t target = truth.target;
        const bool resolves = entity->tryGet<SeenTarget>().value_or(SeenTarget{}).entity != NetId::None;
        if (resolves != watches_[indexOf(peer)].spawned.contains(target)) return false;
      }
      for (const auto& [serial, truth] : now.entities) {
        if (sight(now, serial, indexOf(peer)) == Sight::Yes &&
            !watches_[indexOf(peer)].spawned.contains(serial))
          return false;
      }
    }
    return true;
  }

  Scenario scenario_;
  Rig rig_{typesWithHoards(), declareWithHoards};
  std::vector<Entity> live_;
  std::uint32_t serial_ = 0;
  std::uint64_t ruleSalt_ = 0;
  std::map<std::uint64_t, PastTick> history_;
  std::array<Watch, playerCount> watches_;
  std::string fault_;
};

class Guarantees : public testing::TestWithParam<unsigned> {};

// The bits of the seed choose the features. With --gtest_shuffle and --gtest_repeat, each round plays anew.
TEST_P(Guarantees, HoldAfterEveryPacket) {
  const unsigned bits = GetParam();
  const bool shuffled = GTEST_FLAG_GET(shuffle);
  Simulation simulation{
      {.seed = bits + (shuffled ? 100U * testing::UnitTest::GetInstance()->random_seed() : 0),
       .loss = bits % 3 == 0 ? 0.1 : 0.5,
       .interest = (bits & 1) != 0,
       .rule = (bits & 2) != 0,
       .teamRule = (bits & 4) != 0,
       .budget = (bits & 8) != 0 ? 6000 : defaultBudget}};
  EXPECT_EQ(simulation.run(), "");
  EXPECT_GT(simulation.checks, 1000U);
  EXPECT_GT(simulation.streamed, 0U);
  EXPECT_GT(simulation.explained, 100U);
}

INSTANTIATE_TEST_SUITE_P(Simulation, Guarantees, testing::Range(0U, 16U));

TEST(Simulation, NoticesAClientThatAcknowledgesWhatItDidNotStore) {
  EXPECT_NE(Simulation({.loss = 0.1, .acksAnything = true}).run(), "");
}

}  // namespace
}  // namespace replication_test
