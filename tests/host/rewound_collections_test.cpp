// Lag compensation of floats inside collections.
#include <unordered_map>

#include "host/dots.hpp"
#include "matchwood/server/lag_compensation.hpp"

namespace dots {
namespace {

struct Limbs {
  std::optional<float> shield;
  std::unordered_map<std::string, float> reach;
  std::variant<int, float> stance;
  std::set<int> marks;
  mw::Grid<float> heat;
};

using RewoundCollections = DotsTest;

TEST_F(RewoundCollections, BlendWhatIsThereAtBothTicksAndKeepTheRest) {
  game.replicate<Limbs>(
      "limbs",
      {mw::field("shield", &Limbs::shield), mw::field("reach", &Limbs::reach).maxItems(9).maxBytes(9),
       mw::field("stance", &Limbs::stance), mw::field("marks", &Limbs::marks).maxItems(9),
       mw::field("heat", &Limbs::heat).maxItems(9)});
  const mw::LagCompensation<Limbs>* past = nullptr;
  addType("dots", {}, [&](mw::Match& match) {
    past = &mw::compensateLag<Limbs>(match);
    match.world().spawn(Limbs{});
    match.world().registerSystem("move limbs", [&match](mw::Query<Limbs> all) {
      const auto tick = static_cast<int>(match.tick());
      const auto now = static_cast<float>(tick);
      all.each([&](Limbs& limbs) {
        limbs = {now, {{"arm", now}, {std::to_string(tick), now}, {"leg", -now}}, now, {tick}, {1, 2, now}};
        if (tick % 10 != 0) return;
        limbs.shield.reset();
        limbs.stance = 7;
      });
    });
  });
  mw::Match& match = server().matchOf(join("ann"));
  ASSERT_TRUE(server().runUntil([&] { return match.tick() > 20 && match.tick() % 10 == 2; }));
  const auto at = [&](double tick) {
    Limbs found;
    past->each(tick, [&](mw::Entity, const Limbs& limbs) { found = limbs; });
    return found;
  };

  const int tick = static_cast<int>(match.tick()) - 6;
  const auto then = static_cast<float>(tick);
  const Limbs seen = at(tick + 0.5);
  EXPECT_EQ(seen.shield, then + 0.5F);
  EXPECT_EQ(seen.reach, (decltype(seen.reach){
                            {"arm", then + 0.5F}, {"leg", -then - 0.5F}, {std::to_string(tick), then}}));
  EXPECT_EQ(std::get<float>(seen.stance), then + 0.5F);
  EXPECT_EQ(seen.marks, std::set{tick});
  EXPECT_EQ(seen.heat.at(0, 1), then + 0.5F);

  const Limbs before = at(tick + 3.5), during = at(tick + 4.5);
  EXPECT_EQ(before.shield, then + 3);
  EXPECT_EQ(std::get<float>(before.stance), then + 3);
  EXPECT_EQ(during.shield, std::nullopt);
  EXPECT_EQ(std::get<int>(during.stance), 7);
}

}  // namespace
}  // namespace dots
