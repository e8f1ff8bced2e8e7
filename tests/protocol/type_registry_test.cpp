#include "matchwood/protocol/type_registry.hpp"

#include <gmock/gmock.h>

#include "matchwood/protocol/field.hpp"

namespace matchwood::registry_test {

struct Hull {
  float x = 0;
  std::string log;
};
struct Round {
  int number = 0;
};

RegisteredType hull(std::string name, TypeUse use) {
  return {declare<Hull>(std::move(name), {field("x", &Hull::x).range(0, 10).step(1)}), use};
}

auto refusal(const char* words) {
  return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(words));
}

TEST(TypeRegistry, SendsOnlyWhatIsReplicated) {
  TypeRegistry types;
  types.add({declare<Hull>("log", {field("log", &Hull::log)}), TypeUse::Save});
  types.add({declare<Round>("round", {field("number", &Round::number)}), TypeUse::Hash});
  types.add(hull("hull", TypeUse::Replicate), Audience::Team);
  ASSERT_EQ(types.components().size(), 1U);
  EXPECT_EQ(types.components()[0].audience, Audience::Team);
  EXPECT_EQ(types.typeOf(0).name(), "hull");
  EXPECT_EQ(types.findComponent(typeid(Round)), std::nullopt);
  EXPECT_EQ(std::ranges::count_if(types.all(), &RegisteredType::isHashed), 2);
}

TEST(TypeRegistry, KeepsOneDescriptionForATypeAndItsExactCopy) {
  TypeRegistry types;
  types.add(hull("hull", TypeUse::Replicate));
  types.addExactCopy(typeid(Hull));
  EXPECT_EQ(types.all().size(), 1U);
  EXPECT_EQ(&types.typeOf(1), &types.typeOf(0));
  EXPECT_EQ(types.components()[1].exactOf, 0);
  EXPECT_EQ(types.codecOf(1).type().root.children[0].kind, FieldKind::Float32);
}

TEST(TypeRegistry, IsUnchangedByWhatItRefuses) {
  TypeRegistry types;
  types.add(hull("hull", TypeUse::Replicate));
  EXPECT_THAT([&] { types.add(hull("hull", TypeUse::Save)); }, refusal("\"hull\" is declared twice"));
  EXPECT_THAT([&] { types.add(hull("", TypeUse::Hash)); }, refusal("no name"));
  EXPECT_THAT([&] { types.add(hull("twin", TypeUse::Replicate)); }, refusal("same C++ type as \"hull\""));
  EXPECT_THAT([&] { types.addExactCopy(typeid(Round)); }, refusal("replicate() first"));
  EXPECT_EQ(types.all().size(), 1U);
  EXPECT_EQ(types.components().size(), 1U);
}

}  // namespace matchwood::registry_test
