// A restored match goes on exactly as the one that it was taken from, or is refused.
#include <gmock/gmock.h>

#include <cstring>
#include <future>

#include "checkpoints/jungle.hpp"

namespace checkpoints {
namespace {

using testing::HasSubstr;

std::uint64_t digestOf(const Rig& rig) { return rig.world().get<jungle::Log>().digest; }

void play(Rig& rig, jungle::Script& script, std::uint64_t untilTick) {
  while (rig.simulation.tick() < untilTick || !rig.ready()) rig.run(script.next(rig));
}

Bytes jungleAt(const mw::Game& game, std::uint64_t tick) {
  Rig rig{game, "jungle"};
  jungle::Script script{1};
  play(rig, script, tick);
  return rig.save();
}

TEST(Continuing, AMatchThatIsRestoredAgainAndAgainStaysTheSame) {
  const mw::Game game = jungle::game();
  std::map<mw::MatchState, int> restoredWhile;
  int trimmed = 0, notReady = 0;
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    Rig live{game, "jungle", {}, seed};
    auto copy = std::make_unique<Rig>(game, "jungle", live.save(), seed);
    jungle::Script script{seed};
    mw::Random when{seed + 100};
    for (int tick = 1; tick <= 330; ++tick) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", tick " << tick);
      const mw::TickRecord record = script.next(live);
      ASSERT_EQ(live.run(record).size(), copy->run(record).size());
      ASSERT_EQ(digestOf(*copy), digestOf(live));
      ASSERT_EQ(copy->simulation.state(), live.simulation.state());
      ASSERT_EQ(copy->ready(), live.ready());
      notReady += live.ready() ? 0 : 1;
      if (!live.ready() || !when.chance(0.08)) continue;
      const Bytes bytes = copy->save();
      ASSERT_TRUE(bytes == live.save());
      copy = std::make_unique<Rig>(game, "jungle", bytes, seed);
      ++restoredWhile[live.simulation.state()];
      trimmed += mw::ecs_detail::imageOf(live.world()).generationByRun.empty() ? 0 : 1;
    }
  }
  EXPECT_EQ(restoredWhile.size(), 3U);
  EXPECT_GT(trimmed, 50);
  EXPECT_LT(notReady, 400);
}

/// The jungle, with a system that sleeps through checkpoints while values change and change back.
void watchJungle(mw::Match& match) {
  using namespace jungle;
  setUp(match);
  mw::World& world = match.world();
  const auto watch = [](mw::Query<mw::Changed<Keys>> turned, mw::Query<mw::Added<Marked>> marked,
                        mw::Query<mw::With<Beast>, mw::Removed<Marked>> cleared, Log& log) {
    const auto note = [&](mw::Entity each) { log.note(each); };
    turned.each(note);
    marked.each(note);
    cleared.each(note);
  };
  world.registerSystem(
      mw::System{"watch", watch}.runIf([](const mw::Time& time) { return time.tick % 4 == 0; }));
  world.registerSystem("stumble", [](mw::Query<Beast> beasts) {
    beasts.parallelEach(
        [](Beast& beast, mw::Batch& batch) { beast.x += static_cast<float>(batch.random().unit()); });
  });
}

TEST(Continuing, ChangeFiltersShowWhatTheyWouldHaveWithoutARestore) {
  mw::Game game = jungle::game();
  game.match("watched", {.minPlayers = 2, .checkpoints = true}, watchJungle);
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    // No checkpoint is ever taken of `live`.
    Rig live{game, "watched", {}, seed};
    auto copy = std::make_unique<Rig>(game, "watched", Bytes{}, seed);
    jungle::Script script{seed};
    for (int tick = 1; tick <= 200; ++tick) {
      const mw::TickRecord record = script.next(live);
      live.run(record);
      copy->run(record);
      ASSERT_EQ(digestOf(*copy), digestOf(live)) << "seed " << seed << ", tick " << tick;
      if (tick % 3 == 0 && copy->ready()) copy = std::make_unique<Rig>(game, "watched", copy->save(), seed);
    }
  }
}

TEST(Continuing, ACheckpointIsEncodedOnAnotherThreadWhileItsMatchPlaysOnAndEnds) {
  const mw::Game game = jungle::game();
  auto rig = std::make_unique<Rig>(game, "jungle");
  jungle::Script script{1};
  play(*rig, script, 70);
  const auto checkpoint = rig->take();
  const Bytes atOnce = checkpoint->encode();
  EXPECT_EQ(checkpoint->tick(), rig->simulation.tick());
  auto meanwhile = std::async(std::launch::async, [&] { return checkpoint->encode(); });
  play(*rig, script, 100);
  rig.reset();
  EXPECT_TRUE(meanwhile.get() == atOnce);
  EXPECT_TRUE(checkpoint->encode() == atOnce);
  EXPECT_THAT(std::string(atOnce.begin(), atOnce.end()), Not(HasSubstr("SECRETCODE")));
}

TEST(Continuing, AReplayStartsFromACheckpoint) {
  const mw::Game game = jungle::game();
  Rig live{game, "jungle"};
  jungle::Script script{1};
  play(live, script, 50);
  mw::Replay replay{game, live.simulation.setup(), live.save()};
  while (replay.match().tick() < 90) {
    mw::TickRecord record = script.next(live);
    record.tick = replay.match().tick() + 1;
    live.run(record);
    replay.step(record);
  }
  EXPECT_EQ(replay.match().world().get<jungle::Log>().digest, digestOf(live));
}

TEST(Continuing, AFileOfVersionOneGoesOnAsItsMatchDid) {
  const mw::Game game = jungle::game();
  const std::string stored = contentsOf(TESTS "/checkpoints/fixtures/jungle_v1.mwcp");
  ASSERT_FALSE(stored.empty());
  Rig restored{game, "jungle", {stored.begin(), stored.end()}};
  Rig live{game, "jungle"};
  jungle::Script script{1};
  play(live, script, 100);
  ASSERT_EQ(restored.simulation.tick(), live.simulation.tick());
  for (int tick = 0; tick < 100; ++tick) {
    const mw::TickRecord record = script.next(live);
    live.run(record);
    restored.run(record);
  }
  EXPECT_EQ(digestOf(restored), digestOf(live));
}

std::string refusalOf(const mw::Game& game, const Bytes& bytes) {
  return textOf<mw::CheckpointError>([&] { const Rig rig{game, "jungle", bytes}; });
}

TEST(Continuing, DamagedBytesAreRefused) {
  const mw::Game game = jungle::game();
  const Bytes whole = jungleAt(game, 100);
  mw::Random random{7};
  for (int trial = 0; trial < 100; ++trial) {
    // The first and last few bytes have padding among them.
    Bytes bytes = whole;
    bytes[random.integer(64, std::ssize(whole) - 9)] ^= 1U << random.integer(0, 7);
    EXPECT_EQ(refusalOf(game, bytes), "The checkpoint is damaged: its checksum is wrong");
    EXPECT_NE(refusalOf(game, {whole.begin(), whole.begin() + random.integer(1, std::ssize(whole) - 9)}), "");
  }
  EXPECT_EQ(refusalOf(game, Bytes(100, 'x')), "This is not a checkpoint");
}

/// Finds the checksum of a file and the bytes that it covers.
struct Seal {
  explicit Seal(const Bytes& file) {
    for (body = 12; body < 64; body += 4) {
      std::memcpy(&size, &file[body - 4], sizeof size);
      if (size < 64 || body + size > file.size()) continue;
      const auto sum = std::bit_cast<std::array<std::uint8_t, 8>>(sumOf(file));
      checksum = std::ranges::search(file, sum).begin() - file.begin();
      if (checksum < body) return;
    }
    throw std::logic_error{"the file has no seal"};
  }
  [[nodiscard]] std::uint64_t sumOf(const Bytes& file) const {
    std::uint64_t hash = 0xCBF29CE484222325U;
    for (const std::uint8_t *at = &file[body], *end = at + size; at != end; ++at)
      hash = (hash ^ *at) * 0x100000001B3U;
    return hash;
  }
  void repair(Bytes& file) const {
    const std::uint64_t sum = sumOf(file);
    std::memcpy(&file[checksum], &sum, sizeof sum);
  }

  std::size_t body = 0, checksum = 0;
  std::uint32_t size = 0;
};

TEST(Continuing, ChangedBytesWithARightChecksumAreRefusedOrGiveAWholeMatch) {
  const mw::Game game = jungle::game();
  const Bytes whole = jungleAt(game, 100);
  const Seal seal{whole};
  mw::Random random{7};
  std::set<std::string> refusals;
  for (int trial = 0; trial < 1500; ++trial) {
    Bytes bytes = whole;
    bytes[seal.body + random.integer(0, seal.size - 1)] ^= 1U << random.integer(0, 7);
    seal.repair(bytes);
    refusals.insert(textOf<mw::CheckpointError>([&] {
      Rig rig{game, "jungle", bytes};
      mw::World& world = rig.world();
      world.query<>().each([&](mw::Entity each) { ASSERT_TRUE(world.alive(each)); });
      world.despawnAll();
      for (int each = 0; each < 200; ++each) world.spawn(jungle::Swarm{});
      EXPECT_EQ(world.query<>().size(), 200U);
    }));
  }
  EXPECT_THAT(refusals, Contains(HasSubstr("a list of free slots is broken")));
  EXPECT_THAT(refusals, Contains(HasSubstr("has the wrong number of values")));
}

TEST(Continuing, ALaterVersionIsNamed) {
  const mw::Game game = jungle::game();
  Bytes bytes = jungleAt(game, 0);
  const std::array<std::uint8_t, 4> one{1, 0, 0, 0};
  *std::ranges::search(bytes, one).begin() = 2;
  EXPECT_THAT(refusalOf(game, bytes), HasSubstr("The checkpoint has format version 2"));
}

}  // namespace
}  // namespace checkpoints
