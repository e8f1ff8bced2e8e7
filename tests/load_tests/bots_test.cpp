#include <gtest/gtest.h>

#include <cmath>
#include <matchwood/protocol/field.hpp>
#include <numbers>

#include "meter.hpp"
#include "schedule.hpp"
#include "script.hpp"
#include "support/every_type.hpp"

namespace matchwood::load {
namespace {

using namespace std::chrono_literals;

struct AnyInput {
  Vec2 stick;
  float turn = 0;
  bool fire = true;
};

TEST(InputWalk, MovesEachNumberByUpToASixtyFourthOfItsRangeAndLeavesBooleansFalse) {
  const TypeInfo type = describe(
      declare<AnyInput>("input", {field("stick", &AnyInput::stick).range(-32, 32),
                                  field("turn", &AnyInput::turn).angle(), field("fire", &AnyInput::fire)}));
  constexpr double fullTurn = 2 * std::numbers::pi;
  Record input{type};
  InputWalk walk{7};
  walk.step(input);
  double widestMove = 0;
  double widestTurn = 0;
  for (int packet = 0; packet < 2000; ++packet) {
    const Record before = input;
    walk.step(input);
    widestMove = std::max(widestMove, std::abs(input["stick"]["y"].number() - before["stick"]["y"].number()));
    widestTurn = std::max(
        widestTurn, std::abs(std::remainder(input["turn"].number() - before["turn"].number(), fullTurn)));
    ASSERT_FALSE(input["fire"].boolean());
  }
  EXPECT_NEAR(widestMove, 1, 0.01);
  EXPECT_NEAR(widestTurn, fullTurn / 64, 0.001);
}

TEST(Meter, TheGapOfAnOutageRunsFromTheLastSnapshotToTheNextOrToTheEnd) {
  const Client client{{}};
  for (const bool comesBack : {true, false}) {
    Totals totals;
    Meter meter{client, totals, true, {}};
    const transport::Time start{1h};
    meter.beginStay(start);
    meter.snapshotCame({.tick = 100, .arrived = start + 100ms});
    meter.endStay(start + 700ms, /*connectionLost=*/true);
    meter.beginStay(start + 1s);
    meter.endStay(start + 1600ms, /*connectionLost=*/true);
    if (comesBack) {
      meter.beginStay(start + 4s);
      meter.snapshotCame({.tick = 2, .arrived = start + 4100ms});
    }
    meter.endOutage(start + 9100ms);
    EXPECT_EQ(totals[Timing::SnapshotGap].count(), 1U);
    EXPECT_NEAR(totals[Timing::SnapshotGap].sum(), comesBack ? 4000 : 9000, 0.01);
    EXPECT_EQ(totals[Count::Stalls] + totals[Count::SnapshotsMissed], 0);
  }
}

TEST(Pattern, SweepsPulsesAndJumpsWithinAFieldsRange) {
  const TypeInfo type = describe(declare<AnyInput>(
      "input", {field("stick", &AnyInput::stick).range(-32, 32), field("fire", &AnyInput::fire)}));
  using Kind = FieldPattern::Kind;
  Record input{type};
  int presses = 0, rises = 0, jumps = 0;
  for (int step = 0; step <= 400; ++step) {
    const Record before = input;
    applyPattern({.path = "fire", .kind = Kind::Pulse, .share = 0.25}, input, step * 10ms, 1);
    applyPattern({.path = "stick.x", .kind = Kind::Sweep}, input, step * 10ms, 1);
    applyPattern({.path = "stick.y", .kind = Kind::Random}, input, step * 10ms, 1);
    if (step == 0) continue;
    presses += input["fire"].boolean();
    rises += std::abs(input["stick"]["x"].number() - before["stick"]["x"].number() - 0.64) < 0.02;
    jumps += input["stick"]["y"].number() != before["stick"]["y"].number();
  }
  EXPECT_EQ(presses, 100);
  EXPECT_EQ(rises, 396);
  EXPECT_EQ(jumps, 4);
  EXPECT_THROW(applyPattern({.path = "stick.x", .value = 33.0}, input, 0s, 1), std::invalid_argument);
  EXPECT_THROW(applyPattern({.path = "stick", .kind = Kind::Sweep}, input, 0s, 1), std::invalid_argument);
}

TEST(Pattern, FillsEveryKindOfCollectionByPath) {
  const Codec codec{declare<every_type::Hoard>("hoard", every_type::hoardFields())};
  Record message{codec.type()};
  const auto set = [&](const std::string& path, auto value) {
    applyPattern({.path = path, .value = value}, message, 0s, 7);
  };
  set("counts.wood", 3.0);
  set("counts.bot{n}", 4.0);
  set("counts.wood", 5.0);
  set("routes.-2.1", 6.0);
  set("marks.0.key.x", 1.0);
  set("marks.0.key.y", 0.0);
  set("marks.0.value.burn.ticks.0", 8.0);
  set("flags.0", 9.0);
  set("camp.y", 1.5);
  set("effect", std::string{"curse"});
  set("blob", 300.0);
  set("tiles.width", 2.0);
  set("tiles.height", 1.0);
  set("tiles.cells.1", 2.0);
  every_type::Hoard got;
  codec.fromWords(message.root().at(), &got);
  EXPECT_EQ(got.counts, (decltype(got.counts){{"bot7", 4}, {"wood", 5}}));
  EXPECT_EQ(got.routes.at(-2), (std::vector<std::uint16_t>{0, 6}));
  EXPECT_TRUE(got.marks.at({1, 0}) == every_type::Effect{every_type::Burn{{8}}});
  EXPECT_EQ(got.flags, std::set{9});
  EXPECT_EQ(got.camp.value().y, 1.5);
  EXPECT_EQ(got.effect.index(), 2U);
  EXPECT_EQ(got.blob.size(), 300U);
  EXPECT_GT(std::set(got.blob.begin(), got.blob.end()).size(), 100U);
  EXPECT_EQ(got.tiles.cells, (std::vector<std::uint8_t>{0, 2}));
  for (const char* wrong :
       {"effect.freeze", "routes.north.0", "flags.100", "counts.a_key_that_is_far_too_long"})
    EXPECT_THROW(set(wrong, 1.0), std::invalid_argument) << wrong;
  EXPECT_THROW(set("blob", 5001.0), std::invalid_argument);
}

struct Aiming {
  std::optional<float> held = 0, empty;
  std::variant<bool, float> mode = 0.0F;
  std::set<int> keys{1};
};

TEST(InputWalk, MovesWhatAnOptionalOrAVariantHoldsAndNoKey) {
  const Codec codec{
      declare<Aiming>("input", {field("held", &Aiming::held), field("empty", &Aiming::empty),
                                field("mode", &Aiming::mode), field("keys", &Aiming::keys).maxItems(2)})};
  Record input{codec.type()};
  InputWalk{7}.step(input);
  Aiming got;
  codec.fromWords(input.root().at(), &got);
  EXPECT_NE(got.held.value(), 0);
  EXPECT_NE(std::get<float>(got.mode), 0);
  EXPECT_EQ(std::pair(got.empty, got.keys), std::pair(Aiming{}.empty, Aiming{}.keys));
}

TEST(Timetable, RampsEvenlySpikesAtOnceAndSendsTheNewestAwayFirst) {
  Timetable timetable{Plan{.stages = {{2s, 2}, {3s, 2}, {0s, 4}, {6s, 1}}}};
  std::string changes;
  while (const std::optional<Change> change = timetable.next())
    changes +=
        std::to_string(change->at / 1s) + (change->joins ? "s+" : "s-") + std::to_string(change->place) + " ";
  EXPECT_EQ(changes, "0s+0 1s+1 5s+2 5s+3 7s-3 9s-2 11s-1 ");
}

TEST(Plan, ScalesItsStagesInProportion) {
  Plan plan{.stages = {{10s, 100}, {0s, 400}, {30s, 0}}};
  plan.setPeak(8);
  plan.setLength(4s);
  EXPECT_EQ(plan.stages[0].clients, 2);
  EXPECT_EQ(plan.stages[0].duration, 1s);
  EXPECT_EQ(plan.peak(), 8);
  EXPECT_EQ(plan.length(), 4s);
}

TEST(Plan, KeepsItsGroupsWeightsAllAlongARamp) {
  const Plan plan{.clients = 400, .groups = {{.name = "many", .weight = 3}, {.name = "few"}}};
  double few = 0;
  for (const Place& place : placesOf(plan)) {
    few += static_cast<double>(place.group);
    ASSERT_NEAR(few, static_cast<double>(place.index + 1) / 4, 0.5);
  }
}

}  // namespace
}  // namespace matchwood::load
