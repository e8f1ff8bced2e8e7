#include "matchwood/replication/scene_serializer.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>

#include "ecs/fixtures.hpp"
#include "matchwood/protocol/vectors.hpp"
#include "matchwood/replication/components.hpp"

namespace matchwood::saving_test {

using ecs_test::errorOf;
using ecs_test::says;
using Bytes = std::vector<std::uint8_t>;

enum class Mood : std::uint8_t { Calm, Angry };
struct Crate {
  std::string label;
  Entity owner;
};
struct Ship {
  Vec2 at;
  double fuel = 0;
  std::uint64_t serial = 0;
  std::int16_t heat = 0;
  bool docked = false;
  Mood mood = Mood::Calm;
  std::array<float, 2> shields{};
  std::vector<Crate> cargo;
  Entity target;
  int unsaved = 0;
};
struct Name {
  std::string text;
};
struct Marked {};
struct Score {
  int points = 0;
  Entity leader;
  int unsaved = 0;
};

Fields<Ship> shipFields() {
  return {field("at", &Ship::at).range(0, 1).step(0.5),
          field("fuel", &Ship::fuel),
          field("serial", &Ship::serial),
          field("heat", &Ship::heat),
          field("docked", &Ship::docked),
          field("mood", &Ship::mood),
          field("shields", &Ship::shields),
          field("cargo", &Ship::cargo).of({field("label", &Crate::label), field("owner", &Crate::owner)}),
          field("target", &Ship::target)};
}

struct Saving {
  Saving() {
    world.bindResource<SceneSerializer>();
    serializer().component<Ship>("ship", shipFields());
    serializer().component<Name>("name", {field("text", &Name::text)});
    serializer().component<Marked>("marked");
    serializer().resource<Score>("score", {field("points", &Score::points), field("leader", &Score::leader)});
  }

  SceneSerializer& serializer() { return world.get<SceneSerializer>(); }

  Entity named(std::string_view text) {
    Entity found;
    world.query<const Name>().each(
        [&](Entity entity, const Name& name) { found = name.text == text ? entity : found; });
    return found;
  }

  /// What the fixtures hold. That of version 1 has SplitMix64, at 99.
  void populate() {
    const Entity gone = world.spawn();
    const Entity port = world.spawn(Name{"port"}, Marked{});
    const Entity ship = world.spawn(Name{"ship"}, Ship{{123.456F, -0.1F},
                                                       1.0 / 3,
                                                       UINT64_MAX,
                                                       -300,
                                                       true,
                                                       Mood::Angry,
                                                       {INFINITY, NAN},
                                                       {{std::string{"a\0\xFF", 3}, port}, {"lost", gone}},
                                                       port,
                                                       9});
    world.setParent(world.spawn(Name{"second"}), port);
    world.setParent(ship, port);
    world.despawn(gone);
    world.restoreUid(port, Uid{77});
    world.bindResource(Score{12, ship});
    world.random() = Random{Random::State{99, 3}};
  }

  void expectPopulated() {
    const Entity port = named("port");
    const Ship& ship = world.get<Ship>(named("ship"));
    EXPECT_EQ(world.entityCount(), 3U);
    EXPECT_EQ(ship.at, (Vec2{123.456F, -0.1F}));
    EXPECT_EQ(std::tuple(ship.fuel, ship.serial, ship.heat, ship.docked, ship.mood),
              std::tuple(1.0 / 3, UINT64_MAX, -300, true, Mood::Angry));
    EXPECT_TRUE(std::isinf(ship.shields[0]) && std::isnan(ship.shields[1]));
    ASSERT_EQ(ship.cargo.size(), 2U);
    EXPECT_EQ(ship.cargo[0].label, (std::string{"a\0\xFF", 3}));
    EXPECT_EQ(ship.cargo[0].owner, port);
    EXPECT_FALSE(world.alive(ship.cargo[1].owner));
    EXPECT_EQ(ship.target, port);
    EXPECT_TRUE(world.has<Marked>(port));
    EXPECT_EQ(world.childrenOf(port), (std::vector{named("second"), named("ship")}));
    EXPECT_EQ(world.findByUid(Uid{77}), port);
    EXPECT_EQ(world.get<Score>().points, 12);
    EXPECT_EQ(world.get<Score>().leader, named("ship"));
  }

  ecs_test::Log log;
  World world;
};

Bytes populatedFile() {
  Saving source;
  source.populate();
  return source.serializer().save();
}

Bytes fixture(int version) {
  std::ifstream file{FIXTURES "/scene_v" + std::to_string(version) + ".mwscene", std::ios::binary};
  return {std::istreambuf_iterator<char>{file}, {}};
}

TEST(TMP, W) {
  auto b = populatedFile();
  std::ofstream{FIXTURES "/scene_v2.mwscene", std::ios::binary}.write((const char*)b.data(), b.size());
}
class SavedScene : public testing::Test, protected Saving {};

TEST_F(SavedScene, ComesBackAtFullPrecisionWithItsReferences) {
  serializer().load(populatedFile());
  expectPopulated();
  EXPECT_EQ(world.get<Ship>(named("ship")).unsaved, 0);
  EXPECT_EQ(world.random().state(), (Random::State{99, 3}));
}

TEST_F(SavedScene, OfFormatVersion1StillLoads) {
  serializer().load(fixture(1));
  expectPopulated();
  serializer().load(serializer().save());
  EXPECT_EQ(world.random()(), 0x42F3A9364C476BE3U);  // what that release drew next
}

TEST_F(SavedScene, OfFormatVersion2StillLoads) {
  serializer().load(fixture(2));
  expectPopulated();
  EXPECT_EQ(world.random()(), (Random{Random::State{99, 3}}()));
}

const Seed secret{Seed::Kind::Secret, {0x1122334455667788U, 2, 3, 4}};

TEST_F(SavedScene, LeavesASecretSourceAsItIsSoThatMatchesOnOneLevelDiffer) {
  world.setSeed(secret);
  for (const Bytes& level : {fixture(1), fixture(2)}) {
    world.random()();
    const Random::State before = world.random().state();
    serializer().load(level);
    expectPopulated();
    EXPECT_EQ(world.random().state(), before);
  }
}

TEST_F(SavedScene, HoldsASecretSourceOnlyIfTheGameAsks) {
  world.setSeed(secret);
  const Bytes firstWord{0x88, 0x77, 0x66, 0x55, 0x44, 0x33, 0x22, 0x11};
  const Bytes without = serializer().save();
  EXPECT_TRUE(std::ranges::search(without, firstWord).empty());

  serializer().includeRandom();
  const Bytes with = serializer().save();
  EXPECT_FALSE(std::ranges::search(with, firstWord).empty());
  const std::uint64_t first = world.random()();
  serializer().load(without);
  EXPECT_NE(world.random()(), first);
  serializer().load(with);
  EXPECT_EQ(world.random()(), first);
}

TEST_F(SavedScene, OfFormatVersion1NeverPutsSplitMixIntoASceneWithSecrets) {
  world.setSeed(secret);
  serializer().includeRandom();
  serializer().load(fixture(1));
  EXPECT_EQ(world.random()(), Random{99}());
}

TEST_F(SavedScene, ReplacesWhatIsThereAsATeardown) {
  const Bytes empty = serializer().save();
  populate();
  world.get<Score>().unsaved = 4;
  const Entity old = named("ship");
  world.onReset(
      [&](const ResetEvent& event) { log(event.reason == RemovalReason::SceneReplace ? "reset" : "?"); });
  world.onComponentRemoved<Ship>(log.hook("ship"));
  serializer().load(serializer().save());
  expectPopulated();
  EXPECT_FALSE(world.alive(old));
  EXPECT_EQ(log.take(), "reset ship");

  serializer().load(empty);
  EXPECT_EQ(world.entityCount(), 0U);
  EXPECT_EQ(world.get<Score>().points, 0);
  EXPECT_EQ(world.get<Score>().unsaved, 4);
}

TEST_F(SavedScene, IsMergedByUid) {
  const Entity port = world.spawn(Name{"old name"}, Ship{.fuel = 5});
  const Entity bystander = world.spawn(Name{"bystander"});
  world.restoreUid(port, Uid{77});
  world.onReset(log.hook("reset"));
  EXPECT_EQ(serializer().apply(populatedFile()).size(), 3U);
  EXPECT_EQ(world.entityCount(), 4U);
  EXPECT_EQ(named("port"), port);
  EXPECT_EQ(named("bystander"), bystander);
  EXPECT_EQ(world.get<Ship>(port).fuel, 5);
  EXPECT_EQ(world.get<Ship>(named("ship")).target, port);
  EXPECT_EQ(log.take(), "");
}

TEST_F(SavedScene, LoadsWholeThoughHooksThrow) {
  world.spawn();
  const ScopedSubscription despawn =
      world.onEntityDespawn([](const RemovalEvent&) { throw std::runtime_error{"going"}; });
  world.get<MutationHooks>().onSpawn([](const MutationEvent&) { throw std::runtime_error{"coming"}; });
  EXPECT_REFUSED(serializer().load(populatedFile()), "going", "coming");
  expectPopulated();
}

TEST_F(SavedScene, IsNotLoadedInsideAQuerysLoop) {
  populate();
  const Bytes empty = Saving{}.serializer().save();
  EXPECT_REFUSED(world.query<Ship>().each([&](Ship&) { serializer().load(empty); }), "query");
  expectPopulated();
}

TEST_F(SavedScene, ThatIsDamagedIsRefusedWithTheSceneUnchanged) {
  populate();
  world.onReset(log.hook("reset"));
  const Bytes good = serializer().save();
  const auto refusedOrHarmless = [&](const Bytes& bytes) {
    try {
      serializer().load(bytes);
    } catch (const SceneFileError&) {
      EXPECT_EQ(log.take(), "");
      return true;
    }
    log.take();
    expectPopulated();  // only padding was hit
    return false;
  };
  std::size_t refused = 0;
  for (std::size_t at = 0; at < good.size(); ++at) {
    Bytes flipped = good;
    flipped[at] ^= 1U << (at % 8);
    refused += refusedOrHarmless(flipped) ? 1 : 0;
    refused += refusedOrHarmless({good.begin(), good.begin() + static_cast<std::ptrdiff_t>(at)}) ? 1 : 0;
  }
  EXPECT_GT(refused, 2 * good.size() - 16);
  EXPECT_REFUSED(serializer().load(Bytes(100, 'x')), "not a saved scene");
  expectPopulated();
}

/// The envelope of a file: its version, its checksum, and from `body` on, the scene.
struct Envelope {
  explicit Envelope(Bytes& bytes) : file{bytes} {}

  template <class T>
  T& at(std::size_t offset) {
    return *reinterpret_cast<T*>(&file[offset]);
  }
  std::size_t fieldAt(std::size_t slot) {
    const std::size_t table = at<std::uint32_t>(0);
    return table + at<std::uint16_t>(table - at<std::int32_t>(table) + 4 + 2 * slot);
  }
  std::size_t body() { return fieldAt(2) + at<std::uint32_t>(fieldAt(2)) + 4; }
  void reseal() {
    std::uint64_t& hash = at<std::uint64_t>(fieldAt(1)) = 0xCBF29CE484222325U;
    for (std::size_t i = 0; i < at<std::uint32_t>(body() - 4); ++i)
      hash = (hash ^ file[body() + i]) * 0x100000001B3U;
  }

  Bytes& file;
};

TEST_F(SavedScene, FromANewerReleaseNamesBothVersions) {
  Bytes bytes = populatedFile();
  Envelope envelope{bytes};
  envelope.at<std::uint32_t>(envelope.fieldAt(0)) = 9;
  EXPECT_REFUSED(serializer().load(bytes), "version 9", "versions 1 to 2");
}

TEST_F(SavedScene, WithAGoodChecksumAndBadContentsIsRefusedOrLoadsWhole) {
  Bytes good = populatedFile();
  world.onReset(log.hook("reset"));
  int refused = 0;
  for (std::size_t at = Envelope{good}.body(); at < good.size(); ++at) {
    for (const std::uint8_t bits : {0x01, 0x04, 0x80}) {
      Bytes bytes = good;
      bytes[at] ^= bits;
      Envelope{bytes}.reseal();
      try {
        serializer().load(bytes);
        ASSERT_EQ(log.take(), "reset");
      } catch (const SceneFileError& error) {
        ASSERT_EQ(log.take(), "") << error.what();
        ASSERT_EQ(std::string_view{error.what()}.find("checksum"), std::string_view::npos);
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 100);
}

TEST_F(SavedScene, NamesEverythingThatIsUndeclared) {
  struct Dust {};
  world.spawn(Owner{}, Name{}, Crate{});
  world.spawn(Dust{});
  world.bindResource(Name{}, "spare");
  EXPECT_REFUSED(serializer().save(), "Crate", "Dust", "resource", "Name spare");
  serializer().skip<Owner, Crate, Dust, Name>();
  serializer().load(serializer().save());
  EXPECT_EQ(world.entityCount(), 2U);
  EXPECT_EQ(world.query<Name>().size(), 1U);
  EXPECT_TRUE(world.query<Owner>().empty());
}

TEST(SavedBuiltIns, KeepWhatHidesAnEntityWithNoDeclarationAndEvenIfSkipped) {
  for (const bool skips : {false, true}) {
    World world;
    world.spawn(Owner{PlayerId{3}}, Team{TeamId{2}},
                Visibility{.audience = Audience::Team, .ignoresParent = true});
    SceneSerializer plain{world};
    if (skips) plain.skip<Team, Visibility>();
    plain.load(plain.save());
    EXPECT_EQ((world.query<Owner, Team, Visibility>().size()), 1U);
    world.query<Owner, Team, Visibility>().each([](Owner& owner, Team& team, Visibility& visibility) {
      EXPECT_EQ(std::tuple(owner.player, team.id, visibility.audience, visibility.ignoresParent),
                std::tuple(PlayerId{3}, TeamId{2}, Audience::Team, true));
    });
  }
}

TEST_F(SavedScene, RefusesDeclarationsThatWouldLoseData) {
  EXPECT_REFUSED(serializer().component<Crate>("crate"), "crate", "no fields");
  EXPECT_REFUSED(serializer().component<Crate>("ship", {field("label", &Crate::label)}), "ship", "name");
  EXPECT_REFUSED(serializer().component<Marked>("again"), "again", "already");
  EXPECT_REFUSED(serializer().resource<Ship>("flagship", {field("cargo", &Ship::cargo)}), "flagship.cargo",
                 "of()");
}

/// A scene two levels below the only serializer, and a file that would empty whichever world loaded it.
class InheritedSerializer : public SavedScene {
 protected:
  InheritedSerializer() {
    populate();
    world.mount().check();
    region->mount().check();
    scene->mount().check();
  }

  static void expectRefused(const std::exception_ptr& error) {
    EXPECT_TRUE(says(error, {"SceneSerializer", "not inherited", "bindResource", "cave"}));
  }

  const Bytes empty = Saving{}.serializer().save();
  std::shared_ptr<World> region = world.createScene("region");
  std::shared_ptr<World> scene = region->createScene("cave");
};

TEST_F(InheritedSerializer, IsRefusedBetweenTicks) {
  expectRefused(errorOf([&] { scene->get<SceneSerializer>().load(empty); }));
  expectRefused(errorOf([&] { scene->get<SceneSerializer>().apply(populatedFile()); }));
  expectRefused(errorOf([&] { (void)std::as_const(*scene).get<SceneSerializer>().save(); }));
  EXPECT_EQ(scene->tryGet<SceneSerializer>(), nullptr);
  expectPopulated();
}

TEST_F(InheritedSerializer, IsRefusedInAHook) {
  scene->onEntityDespawn([&](const RemovalEvent&) { scene->get<SceneSerializer>().load(empty); });
  expectRefused(errorOf([&] { scene->despawn(scene->spawn()); }));
  expectPopulated();
}

TEST_F(InheritedSerializer, IsRefusedInASystem) {
  std::vector<std::exception_ptr> errors;
  scene->registerSystem([&](World& self) {
    errors.push_back(errorOf([&] { self.get<SceneSerializer>().load(empty); }));
    errors.push_back(errorOf([&] { (void)self.get<const SceneSerializer>().save(); }));
  });
  world.ticker().tick();
  ASSERT_EQ(errors.size(), 2U);
  for (const std::exception_ptr& error : errors) expectRefused(error);
  expectPopulated();
}

TEST_F(InheritedSerializer, GivesWayToTheScenesOwn) {
  scene->spawn();
  scene->bindResource<SceneSerializer>();
  scene->get<SceneSerializer>().load(empty);
  EXPECT_EQ(scene->entityCount(), 0U);
  expectPopulated();
}

namespace mw = matchwood;

TEST(SavingManual, ARoundTrip) {
  World world;
  world.spawn(Name{"port"}, Marked{}, Owner{});
  world.bindResource<mw::SceneSerializer>();
  auto& serializer = world.get<mw::SceneSerializer>();
  serializer.component<Name>("name", {mw::field("text", &Name::text)});
  serializer.component<Marked>("marked");
  serializer.resource<Score>("score", {mw::field("points", &Score::points)});
  serializer.skip<mw::Owner>();

  const std::vector<std::uint8_t> bytes = serializer.save();
  serializer.load(bytes);
  EXPECT_EQ((world.query<With<Name, Marked>, Without<Owner>>().size()), 1U);
}

/// Loads an old game's file into a new game that declares `Gun` in its own way.
template <class Gun>
Gun gunAfterUpgrade(const Fields<Gun>& fields, const std::vector<std::string>& retired = {}) {
  struct OldGun {
    std::int16_t ammo = 300;
    float range = 2.5F;
  };
  World before;
  SceneSerializer saver{before};
  saver.component<OldGun>("gun", {field("ammo", &OldGun::ammo), field("range", &OldGun::range)});
  saver.component<Marked>("marked");
  before.spawn(OldGun{}, Marked{});

  World after;
  SceneSerializer loader{after};
  loader.component<Gun>("gun", fields);
  loader.component<Name>("name", {field("text", &Name::text)});
  after.registerRequiredComponents<Gun, Name>();
  for (const std::string& path : retired) loader.retire(path);
  const Entity entity = loader.apply(saver.save()).at(0);
  EXPECT_TRUE(after.has<Name>(entity));
  return after.get<Gun>(entity);
}

struct NewGun {
  double range = 0;
  int barrels = 2;
  std::uint64_t ammo = 0;
  std::uint8_t narrow = 0;
};

TEST(OlderSavedScene, LoadsAfterComponentsAndFieldsAreAddedOrWidened) {
  const NewGun gun = gunAfterUpgrade<NewGun>(
      {field("range", &NewGun::range), field("barrels", &NewGun::barrels), field("ammo", &NewGun::ammo)},
      {"marked"});
  EXPECT_EQ(std::tuple(gun.range, gun.barrels, gun.ammo), std::tuple(2.5, 2, 300U));
}

TEST(OlderSavedScene, IsRefusedByNameRatherThanLoseData) {
  const Fields<NewGun> ammoOnly{field("ammo", &NewGun::ammo)};
  EXPECT_REFUSED(gunAfterUpgrade(ammoOnly, {"marked"}), "gun.range", "retire");
  EXPECT_REFUSED(gunAfterUpgrade(ammoOnly, {"gun.range"}), "marked", "retire");
  EXPECT_EQ(gunAfterUpgrade(ammoOnly, {"gun.range", "marked"}).ammo, 300U);
  EXPECT_REFUSED(gunAfterUpgrade<NewGun>({field("ammo", &NewGun::narrow)}), "gun.ammo", "300");
  EXPECT_REFUSED(gunAfterUpgrade<NewGun>({field("ammo", &NewGun::range)}), "gun.ammo", "an integer",
                 "a float");
}

}  // namespace matchwood::saving_test
