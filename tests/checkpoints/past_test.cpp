// Lag compensation searches its past, so a checkpoint must bring it in order.
#include <gmock/gmock.h>

#include "checkpoints/rig.hpp"
#include "match/ledger.hpp"
#include "matchwood/server/game.hpp"
#include "matchwood/server/lag_compensation.hpp"

namespace checkpoints {
namespace {

struct Mark {
  float x = 0;
};

/// Restores an empty match at tick 3, with a past of these ticks and entity indices.
std::string refusalOfPast(const std::vector<std::pair<double, std::vector<std::uint32_t>>>& frames) {
  mw::Game game{"range"};
  game.replicate<Mark>("mark", {mw::field("x", &Mark::x)});
  game.match("range", {.checkpoints = true}, [](mw::Match& match) { mw::compensateLag<Mark>(match); });
  Rig rig{game, "range"};
  rig.skip(3);

  using mw::hosting::Ledger;
  const mw::saving::HomeWorlds home{rig.world().uid(), mw::ecs_detail::rootUidOf(rig.world())};
  const Bytes saved = rig.save();
  Ledger ledger;
  mw::saving::ArchiveReader{saved, home, {}}.readIndex(Ledger::root(), &ledger);
  std::vector<Ledger::Past::Frame>& past = ledger.pasts.at(0).frames;
  past.clear();
  for (const auto& [tick, indices] : frames) {
    past.push_back({tick});
    for (const std::uint32_t index : indices) past.back().entities.emplace_back(home.scene, index, 1);
  }
  const Bytes changed = mw::saving::Archive{home}.encode(Ledger::root(), &ledger);
  return textOf<mw::CheckpointError>([&] { const Rig restored{game, "range", changed}; });
}

TEST(RestoredPast, MayHaveGapsAndEmptyFrames) {
  EXPECT_EQ(refusalOfPast({}), "");
  EXPECT_EQ(refusalOfPast({{0, {}}, {1, {0, 4}}, {3, {4, 5, 9}}}), "");
}

TEST(RestoredPast, IsRefusedIfItsEntitiesAreOutOfOrderOrRepeated) {
  const std::string refusal = "The checkpoint is damaged: the entities of a past tick are out of order";
  EXPECT_EQ(refusalOfPast({{1, {0, 4}}, {2, {4, 0}}}), refusal);
  EXPECT_EQ(refusalOfPast({{1, {4, 4}}}), refusal);
}

TEST(RestoredPast, IsRefusedIfItsTicksAreOutOfOrderOrYetToCome) {
  for (const double tick : {1.0, 4.0, -1.0, std::numeric_limits<double>::quiet_NaN()}) {
    EXPECT_EQ(refusalOfPast({{2, {0}}, {tick, {0}}}),
              "The checkpoint is damaged: the past ticks are out of order");
  }
}

}  // namespace
}  // namespace checkpoints
