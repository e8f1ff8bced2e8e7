#include <set>

#include "fixtures.hpp"
#include "src/chacha.hpp"

namespace matchwood::ecs_test {
namespace {

std::string hexOf(std::span<const std::uint64_t> words) {
  std::string text;
  for (const std::uint64_t word : words) {
    for (unsigned shift = 0; shift < 64; shift += 8)
      text += {"0123456789abcdef"[word >> (shift + 4) & 15], "0123456789abcdef"[word >> shift & 15]};
  }
  return text;
}

std::vector<std::uint64_t> drawsOf(Random random, std::size_t count) {
  std::vector<std::uint64_t> draws(count);
  for (std::uint64_t& draw : draws) draw = random();
  return draws;
}

// The vectors are TC2 and TC8 of draft-strombergson-chacha-test-vectors-01, with 256-bit keys and 8 rounds.
TEST(RandomSource, IsTheKeyStreamOfChaCha8) {
  EXPECT_EQ(hexOf(drawsOf(Random{1}, 16)),
            "cf5ee9a0494aa9613e05d5ed725b804b12f4a465ee635acc3a311de8740489ea"
            "289d04f43c7518db56eb4433e498a1238cd8464d3763ddbb9222ee3bd8fae3c8"
            "b4355a7d93dd8867089ee643558b95754efa2bd1a8a1e2d75bcdb32015542638"
            "291941feb49965587c4fdfe219cf0ec132a6cd4dc067392e67982fe53278c0b4");
  const Seed::Words key{0x78A8E88CB1C16EC4U, 0x35B7DF80E7375A72U, 0xFB794C192EED681FU, 0x5D9767A6E1BEAEC6U};
  EXPECT_EQ(hexOf(ecs_detail::chacha8(key, 0, 0x218268CFD531DA1AU)),
            "838751b42d8ddd8a3d77f48825a2ba752cf4047cb308a5978ef274973be374c9"
            "6ad848065871417b08f034e681fe46a93f7d5c61d1306614d4aaf257a7cff08b");
}

TEST(RandomSource, KeepsToItsRanges) {
  Random random{0};
  std::array<int, 3> counts{};
  for (int i = 0; i < 3000; ++i) ++counts.at(random.integer(-1, 1) + 1);
  for (const int count : counts) EXPECT_NEAR(count, 1000, 100);
  EXPECT_NEAR(random.uniform(10, 11), 10.5, 0.5);
  EXPECT_NE(random.integer(INT64_MIN, INT64_MAX), random.integer(INT64_MIN, INT64_MAX));
  EXPECT_REFUSED(random.integer(2, 1), "below");
}

TEST(RandomSource, ContinuesFromItsStateAtAnyDraw) {
  Random random{5};
  for (int draw = 0; draw < 20; ++draw, random())
    EXPECT_EQ(drawsOf(Random{random.state()}, 9), drawsOf(random, 9));
}

TEST(Seeds, EveryBitOfOneReachesTheDrawsTheUidsAndTheChildren) {
  std::set<std::uint64_t> seen;
  for (std::size_t bit = 0; bit < 256; ++bit) {
    Seed::Words key{};
    key.at(bit / 64) = std::uint64_t{1} << bit % 64;
    World world{{.seed = Seed{Seed::Kind::Secret, key}}};
    const auto child = world.createScene("child");
    seen.insert({key[0], world.seed().number(), world.random()(), child->random()(),
                 static_cast<std::uint64_t>(world.uidOf(world.spawn())),
                 static_cast<std::uint64_t>(child->uidOf(child->spawn()))});
    EXPECT_EQ(child->seed().kind(), Seed::Kind::Secret);
  }
  EXPECT_EQ(seen.size(), 5 * 256 + 65);
}

TEST(Seeds, EachLabelDerivesAnotherAndNoneIsAmongTheDraws) {
  using namespace std::string_literals;
  const Seed seed{7};
  const std::vector<std::uint64_t> draws = drawsOf(Random{seed}, 100);
  std::set<std::uint64_t> seen{draws.begin(), draws.end()};
  for (const std::string& label :
       {""s, "\0"s, "a"s, "a\0"s, "\0a"s, "12345678"s, "123456789"s, "12345678a"s}) {
    for (const Seed derived = seed.derive(label); const std::uint64_t word : derived.words())
      EXPECT_TRUE(seen.insert(word).second) << label;
  }
  EXPECT_EQ(seed.number(), 7U);
}

TEST(Seeds, NoTwoChildrenOfASceneShareOne) {
  World world;
  std::set<Seed::Words> seen;
  for (int round = 0; round < 600; ++round) {
    for (const auto& child :
         {world.inherit(), world.createScene("round"), world.createScene(std::to_string(round % 200))}) {
      ASSERT_TRUE(seen.insert(child->seed().words()).second) << round;
      child->dispose().check();
    }
  }
}

TEST(Seeds, AChildsDoesNotDependOnItsSiblings) {
  World alone, crowded;
  for (int sibling = 0; sibling < 500; ++sibling) crowded.createScene(std::to_string(sibling));
  EXPECT_EQ(alone.createScene("mine")->seed(), crowded.createScene("mine")->seed());
}

// The numbers are those that the release of version 1 files gives.
TEST(Seeds, ThoseOfVersion1GiveItsDrawsUidsAndChildren) {
  {
    const NumberedSeedsAre asThen{Seed::Kind::SplitMix};
    EXPECT_EQ(Random{0}(), 0xE220A8397B1DCDAFU);
    World world{{.seed = 7}};
    EXPECT_EQ(drawsOf(world.random(), 10).back(), 0x69C3A27688795369U);
    EXPECT_EQ(world.uidOf(world.spawn()), Uid{0xBC64BB6397919FFAU});
    EXPECT_EQ(world.createScene("cave")->random()(), 0x7BA9A48E7BA3CA14U);
  }
  EXPECT_EQ(Seed{0}.kind(), Seed::Kind::Chosen);
}

}  // namespace
}  // namespace matchwood::ecs_test
