#include <gtest/gtest.h>

#include <cmath>
#include <matchwood/protocol/field.hpp>
#include <numbers>

#include "distribution.hpp"
#include "input_walk.hpp"

namespace matchwood::load {
namespace {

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

TEST(Distribution, GivesPercentilesOfWhatCameSinceAnEarlierCopy) {
  Distribution values;
  EXPECT_FALSE(values.percentile(0.5));
  values.add(9999);
  const Distribution earlier = values;
  for (int value = 1; value <= 200; ++value) values.add(value + 0.0001);
  EXPECT_EQ(values.since(earlier).percentile(0.5), 100);
  EXPECT_EQ(values.since(earlier).percentile(0.99), 198);
  EXPECT_EQ(values.since(earlier).percentile(1), 200);
  EXPECT_FALSE(values.since(values).percentile(1));
}

}  // namespace
}  // namespace matchwood::load
