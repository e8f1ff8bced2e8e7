// What the inspector shows of each kind of field, and of large ones.
#include <gtest/gtest.h>

#include <matchwood/protocol/items.hpp>

#include "api/value_json.hpp"
#include "api/world_tables.hpp"
#include "support/every_type.hpp"

namespace matchwood::serving {
namespace {

using every_type::Hoard;

struct Excerpts : testing::Test {
  Excerpt copy(const Hoard& hoard, Excerpter&& by) const { return by.copy(declared.root, codec, &hoard); }
  Json jsonOf(const Excerpt& excerpt) const { return fieldJson({codec.type().root, excerpt.value.at()}); }
  static std::string cutsOf(const Excerpt& excerpt) {
    std::string text;
    for (const Cut& cut : excerpt.cuts)
      text += cut.field->path + " " + std::to_string(cut.shown) + "/" + std::to_string(cut.size) + ";";
    return text;
  }

  const Declaration declared = declare<Hoard>("hoard", every_type::hoardFields());
  const Codec codec{declared};
};

TEST_F(Excerpts, AreWhatAClientGetsWhileThereIsRoomAndBoundedWhenThereIsNot) {
  std::mt19937 random{9};
  every_type::Editor editor{random};
  Hoard hoard;
  for (int edit = 0; edit < 400; ++edit) {
    editor.edit(hoard);
    const Excerpt whole = copy(hoard, {1'000'000, 1'000'000});
    ASSERT_TRUE(sameValue(codec.type().root, whole.value.at(), codec.quantize(&hoard).at())) << edit;
    ASSERT_EQ(cutsOf(whole), "");
    const Excerpt part = copy(hoard, {60, 20});
    ASSERT_LT(jsonOf(part).dump().size(), 2000U);
    ASSERT_EQ(part.cuts.empty(), jsonOf(part) == jsonOf(whole));
  }
}

TEST_F(Excerpts, GiveEachKindAsJson) {
  const Json json = jsonOf(copy({.counts = {{"wood", 3}},
                                 .flags = {9, 2},
                                 .camp = Vec2{1, 2},
                                 .effect = 5,
                                 .blob = {0, 0xab},
                                 .tiles = {2, 1, 4}},
                                {999, 999}));
  EXPECT_EQ(json["counts"], Json::parse(R"([{"key": "wood", "value": 3}])"));
  EXPECT_EQ(json["flags"], Json::parse("[2, 9]"));
  EXPECT_EQ(json["camp"], Json::parse(R"({"x": 1, "y": 2})"));
  EXPECT_TRUE(json["seal"].is_null());
  EXPECT_EQ(json["effect"], Json::parse(R"({"heal": 5})"));
  EXPECT_EQ(json["blob"], "00ab");
  EXPECT_EQ(json["tiles"], Json::parse(R"({"width": 2, "height": 1, "cells": [4, 4]})"));
}

TEST_F(Excerpts, DoNotWalkALargeMapToShowLittleOfIt) {
  Hoard hoard;
  for (int key = 0; key < 200; ++key) hoard.counts[std::to_string(key)] = key;
  EXPECT_EQ(jsonOf(copy(hoard, {1000, 3}))["counts"].size(), 0U);
  EXPECT_EQ(jsonOf(copy(hoard, {1000, 4}))["counts"].size(), 1U);
}

TEST_F(Excerpts, SayWhatWasCutAndSplitNoCharacter) {
  Hoard hoard{.blob = std::vector<std::uint8_t>(5000), .tiles = {64, 64}};
  for (int count = 0; count < 100; ++count) hoard.diary += "日";
  const Excerpt part = copy(hoard, {1000, 10});
  EXPECT_EQ(cutsOf(part),
            "hoard.blob 40/5000;hoard.tiles.cells 10/4096;hoard.levels 10/50;hoard.diary 39/300;");
  EXPECT_EQ(jsonOf(part)["diary"], hoard.diary.substr(0, 39));
  const Excerpt spent = copy(hoard, {15, 10});
  EXPECT_EQ(cutsOf(spent),
            "hoard.blob 40/5000;hoard.tiles.cells 5/4096;hoard.levels 0/50;hoard.diary 0/300;");
  EXPECT_EQ(jsonOf(spent)["levels"], Json::array());
}

}  // namespace
}  // namespace matchwood::serving
