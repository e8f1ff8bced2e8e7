#include <gtest/gtest.h>

#include <cmath>
#include <matchwood/protocol/field.hpp>
#include <numbers>

#include "schedule.hpp"
#include "script.hpp"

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
