// State hashes of every kind of field, and what unused types cost a recording.
#include "journal/state_hasher.hpp"
#include "recording/quarry.hpp"
#include "support/every_type.hpp"
#include "support/many_types.hpp"

namespace quarry {
namespace {

using every_type::Hoard;

struct Hashing : WithFolder {
  Hashing() { types.hash<Hoard>("hoard", every_type::hoardFields()); }

  std::uint32_t hashOf(const Hoard& hoard, std::uint8_t version = 2) {
    mw::World world;
    world.spawn(hoard);
    mw::recording::PartHashes hashes;
    mw::recording::StateHasher{types, version}.hash(world, hashes);
    return hashes.back().value;
  }

  mw::GameTypes types;
};

TEST_F(Hashing, ChangesExactlyWhenAValueDoes) {
  std::mt19937 random{3};
  every_type::Editor editor{random};
  Hoard hoard;
  for (int edit = 0; edit < 600; ++edit) {
    Hoard before = hoard;
    before.names.rehash(1000);
    before.routes.rehash(1000);
    editor.edit(hoard);
    ASSERT_EQ(hashOf(before) == hashOf(hoard), before == hoard) << edit;
  }
}

TEST_F(Hashing, AMemoGivesWhatAFullScanDoes) {
  struct Count {
    int value = 0;
  };
  struct Mark {};
  types.hash<Count>("count", {mw::field("value", &Count::value)});
  types.hash<Mark>("mark");
  const mw::recording::StateHasher hasher{types, 2};
  mw::World world;
  std::vector<mw::Entity> all = world.spawnMany(70, Count{});
  for (const mw::Entity entity : world.spawnMany(66, Count{}, Mark{})) all.push_back(entity);
  mw::Random random{5};
  mw::recording::HashMemo memo;
  Count* held = nullptr;
  for (int round = 1; round <= 500; ++round) {
    mw::Entity& entity = all[random.integer(0, std::ssize(all) - 1)];
    const std::int64_t way = random.integer(0, 6);
    if (way < 2) held = nullptr;
    if (way == 0 && !world.removeComponent<Mark>(entity)) world.addComponent<Mark>(entity);
    if (way == 1) world.despawn(std::exchange(entity, world.spawn(Count{round})));
    if (way == 2) held = &world.get<Count>(entity);
    if (way == 3 && held) held->value = round;
    if (way == 4) world.query<Count, mw::With<Mark>>().each([](Count& count) { ++count.value; });
    mw::recording::PartHashes remembered, scanned;
    hasher.hash(world, remembered, memo);
    hasher.hash(world, scanned);
    mw::recording::eachChange(scanned, remembered,
                              [&](auto hash) { FAIL() << round << ", part " << hash.part; });
  }
}

TEST_F(Hashing, SeesValuesSwappedBetweenKeysAndEachByteOfABlob) {
  EXPECT_NE(hashOf({.counts = {{"a", 1}, {"b", 2}}}), hashOf({.counts = {{"a", 2}, {"b", 1}}}));
  EXPECT_NE(hashOf({.effect = 0}), hashOf({}));
  std::set<std::uint32_t> seen{hashOf({.blob = std::vector<std::uint8_t>(100)})};
  for (std::size_t at = 0; at < 99; ++at) {
    Hoard hoard{.blob = std::vector<std::uint8_t>(99)};
    hoard.blob[at] = 1;
    EXPECT_TRUE(seen.insert(hashOf(hoard)).second) << at;
  }
}

struct Scroll {
  std::vector<std::uint8_t> bytes = std::vector<std::uint8_t>(200, 7);
  std::string text = std::string(200, 'x');
};

TEST_F(Hashing, GivesLongListsAndTextsTheHashesOfVersion1InItsFiles) {
  types.hash<Scroll>("scroll", {mw::field("bytes", &Scroll::bytes), mw::field("text", &Scroll::text)});
  mw::World world;
  world.spawn(Scroll{});
  mw::recording::PartHashes hashes;
  mw::recording::StateHasher{types, 1}.hash(world, hashes);
  EXPECT_EQ(hashes.back().value, 901'643'273U);
}

TEST_F(Hashing, GivesAListOfStructsTheHashThatStoredFilesHave) {
  struct Slot {
    std::uint8_t kind = 0;
    std::int16_t count = 0;
    float wear = 0;
    double weight = 0;
  };
  struct Pack {
    std::vector<Slot> slots;
  };
  const mw::Fields<Slot> slot{mw::field("kind", &Slot::kind), mw::field("count", &Slot::count),
                              mw::field("wear", &Slot::wear), mw::field("weight", &Slot::weight)};
  types.hash<Pack>("pack", {mw::field("slots", &Pack::slots).of(slot)});
  mw::World world;
  world.spawn(Pack{{{1, -2, 0.5F, 4}, {5, 6, 7, -8}}});
  world.spawn(Pack{{{9, 10, 11, 12}}});
  mw::recording::PartHashes hashes;
  mw::recording::StateHasher{types, 2}.hash(world, hashes);
  EXPECT_EQ(hashes.back().value, 1'714'791'289U);
}

TEST_F(Hashing, AnUnusedTypeTakesEightBytesAndThoseAfterItAreStillCompared) {
  const auto gameWith = [](std::size_t unused, int gold) {
    mw::Game game{"vault"};
    many_types::declareUnused(game, unused);
    game.replicate<Hoard>("hoard", every_type::hoardFields());
    game.match("vault", {}, [gold](mw::Match& match) {
      match.onJoin([gold](mw::Player& player) { player.spawn(Hoard{.gold = gold}); });
    });
    return game;
  };
  const auto recordOf = [&](const mw::Game& game, std::uint64_t seed) {
    mw::Recordings recordings{game, {folder}};
    mw::testing::TestServer server{
        game,
        {.seed = seed,
         .host = {.jobThreads = 0, .record = std::bind_front(&mw::Recordings::start, &recordings)}}};
    const std::string id = server.join({.match = "vault"}).session().matchId;
    EXPECT_TRUE(server.runUntil([&] { return server.host().find(id)->tick() == 100; }));
    (void)server.host().close(id);
    return id;
  };
  const fs::path few = fileOf(recordOf(gameWith(100, 1), 1)), many = fileOf(recordOf(gameWith(600, 1), 2));
  EXPECT_NEAR(static_cast<double>(fs::file_size(many) - fs::file_size(few)), 500 * 8, 100);

  const mw::ReplayReport same = mw::replayFile(gameWith(600, 1), many);
  EXPECT_EQ(same.result, mw::ReplayReport::Result::Agreed);
  EXPECT_TRUE(same.uncompared.empty());
  const mw::ReplayReport changed = mw::replayFile(gameWith(599, 2), many);
  EXPECT_EQ(changed.differing, std::vector<std::string>{"hoard"});
  ASSERT_EQ(changed.uncompared.size(), 1U);
  EXPECT_EQ(changed.uncompared.front().front(), '#');
}

}  // namespace
}  // namespace quarry
