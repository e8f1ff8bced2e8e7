// Values on their way through a codec, packing and the schema's FlatBuffer.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <matchwood/protocol/field.hpp>
#include <matchwood/protocol/packing.hpp>
#include <matchwood/protocol/record.hpp>
#include <numbers>
#include <random>

namespace matchwood {
namespace {

template <class T>
struct Box {
  T value{};
};

template <class T>
auto boxed() {
  return field("value", &Box<T>::value);
}

TypeInfo overTheWire(const TypeInfo& type) {
  std::string error;
  const auto schema = decodeSchema(encodeSchema({.messages = {{type}}}), error);
  EXPECT_EQ(error, "");
  return schema.value().messages.at(0);
}

/// Sends an object to a peer that has only the schema and the same struct.
template <class T>
T sendWhole(const Fields<T>& fields, const T& object, Repair* repair = nullptr) {
  const Declaration declaration = declare<T>("box", fields);
  const Codec sender{declaration};
  Record record{sender.type()};
  sender.toWords(&object, record.root().data(), {.onRepair = [&](const FieldInfo&, Repair why) {
    ASSERT_NE(repair, nullptr) << "no repair was expected";
    *repair = why;
  }});
  std::vector<std::uint8_t> buffer(sender.type().maxPackedBytes());
  BitWriter out{buffer};
  pack(sender.type().root, record.root().data(), out);
  BitReader in{out.finish()};

  const Codec receiver{declaration, overTheWire(sender.type())};
  Record received{receiver.type()};
  EXPECT_TRUE(unpack(receiver.type().root, in, received.root().data()));
  T result{};
  receiver.fromWords(received.root().data(), &result);
  return result;
}

template <class T>
T send(const FieldOf<Box<T>>& described, std::type_identity_t<T> value, Repair* repair = nullptr) {
  return sendWhole<Box<T>>({described}, {std::move(value)}, repair).value;
}

template <class T>
std::string refusal(const FieldOf<Box<T>>& described) {
  try {
    describe(declare<Box<T>>("box", {described}));
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Fields, ZeroAndBothEndsOfARangeComeBackExact) {
  const std::vector<std::array<double, 3>> grids{
      {-1, 1, 0.3}, {0, 200, 0.01}, {-0.1, 0.7, 0.01}, {-500, 500, 0.01}, {-3, 0, 2}};
  for (const auto [min, max, step] : grids) {
    for (const double value : {min, 0.0, max}) {
      EXPECT_EQ(send(boxed<double>().range(min, max).step(step), value), value);
      EXPECT_EQ(send(boxed<float>().range(min, max).step(step), static_cast<float>(value)),
                static_cast<float>(value));
      EXPECT_EQ(send(boxed<float>().range(min, max), static_cast<float>(value)), static_cast<float>(value));
    }
  }
}

TEST(Fields, QuantizingErrsByAtMostHalfAStep) {
  std::mt19937 random{1};
  for (int round = 0; round < 500; ++round) {
    const double value = std::uniform_real_distribution{-7.25, 31.4}(random);
    EXPECT_NEAR(send(boxed<double>().range(-7.25, 31.4).step(0.3), value), value, 0.15 + 1e-12);
  }
}

TEST(Fields, ValuesOutOfRangeAreClampedAndNeverWrapped) {
  Repair repair{};
  EXPECT_EQ(send(boxed<int>().range(-5, 10), 11, &repair), 10);
  EXPECT_EQ(repair, Repair::Clamped);
  EXPECT_EQ(send(boxed<std::uint64_t>().range(0, 10), ~0ULL, &repair), 10U);
  EXPECT_EQ(send(boxed<float>().range(2, 3), -INFINITY, &repair), 2);
  EXPECT_EQ(send(boxed<float>(), INFINITY, &repair), std::numeric_limits<float>::max());
  EXPECT_EQ(send(boxed<float>().range(2, 3), NAN, &repair), 2);
  EXPECT_EQ(repair, Repair::NotANumber);
  EXPECT_EQ(send(boxed<float>().angle(), INFINITY, &repair), 0);
}

TEST(Fields, UnrangedNumbersAreExact) {
  EXPECT_EQ(send(boxed<std::int64_t>(), INT64_MIN), INT64_MIN);
  EXPECT_EQ(send(boxed<std::uint64_t>(), UINT64_MAX), UINT64_MAX);
  EXPECT_EQ(send(boxed<std::int32_t>(), INT32_MIN), INT32_MIN);
  EXPECT_EQ(send(boxed<std::uint32_t>(), UINT32_MAX), UINT32_MAX);
  EXPECT_EQ(send(boxed<std::int8_t>(), -128), -128);
  EXPECT_EQ(send(boxed<double>(), std::numbers::pi), std::numbers::pi);
  EXPECT_EQ(send(boxed<float>(), 1e-30F), 1e-30F);
  EXPECT_TRUE(send(boxed<bool>(), true));
}

TEST(Fields, AnglesWrapIntoOneTurn) {
  constexpr double pi = std::numbers::pi;
  EXPECT_NEAR(send(boxed<double>().angle(256), -pi / 2), 3 * pi / 2, 1e-12);
  EXPECT_NEAR(send(boxed<double>().angle(360), 5 * pi), pi, 1e-12);
  EXPECT_EQ(send(boxed<double>().angle(256), 2 * pi - 1e-6), 0);
}

TEST(Fields, QuaternionsKeepTheirRotation) {
  std::mt19937 random{2};
  std::normal_distribution<float> normal;
  for (int round = 0; round < 300; ++round) {
    Quat q{normal(random), normal(random), normal(random), normal(random)};
    const float length = std::sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    q = {q.x / length, q.y / length, q.z / length, q.w / length};
    const Quat back = send(boxed<Quat>().step(0.001), q);
    EXPECT_NEAR(std::abs(q.x * back.x + q.y * back.y + q.z * back.z + q.w * back.w), 1, 3e-6);
    EXPECT_EQ(send(boxed<Quat>(), q), q);
  }
  EXPECT_EQ(send(boxed<Quat>().step(0.001), {0, 0, 0, 0}), Quat{});
}

TEST(Fields, TextIsCutAtAWholeCharacterAndBadBytesAreReplaced) {
  Repair repair{};
  EXPECT_EQ(send(boxed<std::string>().maxBytes(9), std::string{"a\0é😀", 8}), (std::string{"a\0é😀", 8}));
  EXPECT_EQ(send(boxed<std::string>().maxBytes(5), "ab😀", &repair), "ab");
  EXPECT_EQ(repair, Repair::Truncated);
  EXPECT_EQ(send(boxed<std::string>().maxBytes(20), "a\xff\xc0\x80\xed\xa0\x80z\xe2\x82", &repair),
            "a??????z??");
  EXPECT_EQ(repair, Repair::BadText);
}

enum class Suit : std::uint8_t { Clubs, Hearts, Spades };
struct Card {
  Suit suit = Suit::Clubs;
  Vec2 at;
  bool operator==(const Card&) const = default;
};
struct Hand {
  std::vector<Card> cards;
  std::array<std::string, 2> notes;
  Vec3 centre;
  int round = 3;
  bool operator==(const Hand&) const = default;
};
const Fields<Hand> handFields{field("cards", &Hand::cards)
                                  .maxItems(3)
                                  .of({field("suit", &Card::suit).labels({"clubs", "hearts", "spades"}),
                                       field("at", &Card::at).range(0, 8).step(0.5)}),
                              field("notes", &Hand::notes).maxBytes(6), field("centre", &Hand::centre),
                              field("round", &Hand::round)};

TEST(Fields, ListsStructsVectorsAndEnumsNest) {
  Hand hand{{{Suit::Spades, {1.5, 8}}, {Suit::Hearts, {}}}, {"", "trump"}, {1, 2, 3}};
  EXPECT_EQ(sendWhole(handFields, hand), hand);
  hand.cards.resize(5);
  Repair repair{};
  EXPECT_EQ(sendWhole(handFields, hand, &repair).cards.size(), 3U);
  EXPECT_EQ(repair, Repair::Truncated);
}

TEST(Fields, ARecordIsReadAndWrittenByName) {
  const Codec codec{declare<Hand>("hand", handFields)};
  Record record{codec.type()};
  record["cards"].resize(1);
  record["cards"][0]["suit"].setInteger(1);
  EXPECT_EQ(record["cards"][0]["at"]["y"].set(99), Repair::Clamped);
  record["notes"][1].setText("hi");
  EXPECT_EQ(record["cards"][0]["suit"].text(), "hearts");
  Hand hand{.round = 0};
  codec.fromWords(record.root().data(), &hand);
  EXPECT_EQ(hand, (Hand{{{Suit::Hearts, {0, 8}}}, {"", "hi"}, {}, 3}));
  EXPECT_THROW(record["cards"][1], std::invalid_argument);
  EXPECT_THROW(record["card"], std::invalid_argument);
  EXPECT_THROW(record["notes"][0].set(1), std::invalid_argument);
}

TEST(Fields, AnOlderPeerSendsTheDefaultsOfFieldsThatItLacks) {
  const TypeInfo current = overTheWire(describe(declare<Hand>("hand", handFields)));
  const Codec older{declare<Hand>("hand", {field("centre", &Hand::centre)}), current};
  const Hand hand{.centre = {4, 0, 0}, .round = 77};
  Record record{current};
  older.toWords(&hand, record.root().data());
  EXPECT_EQ(record["centre"]["x"].number(), 4);
  EXPECT_EQ(record["round"].integer(), 3);
}

TEST(Fields, ATypeTooNarrowForTheServersRangeIsRefused) {
  const TypeInfo wide = describe(declare<Box<int>>("box", {boxed<int>().range(0, 1000)}));
  EXPECT_THROW(Codec(declare<Box<std::uint8_t>>("box", {boxed<std::uint8_t>()}), wide),
               std::invalid_argument);
}

TEST(Fields, AnInheritedMemberCanBeDeclared) {
  struct Derived : Box<char>, Box<double> {};
  Derived derived;
  derived.Box<double>::value = 2.5;
  EXPECT_EQ(sendWhole<Derived>({field<Derived>("value", &Box<double>::value)}, derived).Box<double>::value,
            2.5);
}

TEST(Fields, UnpackingRefusesWhatNoSenderCouldHaveMeant) {
  const auto accepts = [](const auto& described, std::vector<std::uint8_t> bytes) {
    Declaration declaration{.root = {.name = "box", .children = {described.member}}};
    const TypeInfo type = describe(declaration);
    Record record{type};
    BitReader in{bytes};
    return unpack(type.root, in, record.root().data());
  };
  EXPECT_TRUE(accepts(boxed<int>().range(0, 200), {200}));
  EXPECT_FALSE(accepts(boxed<int>().range(0, 200), {201}));
  EXPECT_FALSE(accepts(boxed<float>(), {0, 0, 0xc0, 0x7f}));
  EXPECT_FALSE(accepts(boxed<float>(), {0, 0, 0}));
  EXPECT_TRUE(accepts(boxed<std::string>().maxBytes(200), {1, 'a'}));
  EXPECT_FALSE(accepts(boxed<std::string>().maxBytes(200), {1, 0xff}));
  EXPECT_FALSE(accepts(boxed<std::string>().maxBytes(200), std::vector<std::uint8_t>(300, 201)));
}

TEST(Fields, ABadDeclarationNamesTheField) {
  EXPECT_EQ(refusal(boxed<float>().step(0.1)), "\"box.value\" has a step, so it needs a range() too");
  EXPECT_EQ(refusal(boxed<std::string>()), "\"box.value\" is a string, so it needs maxBytes()");
  EXPECT_EQ(refusal(boxed<std::vector<int>>()), "\"box.value\" is a list, so it needs maxItems()");
  EXPECT_EQ(refusal(boxed<int>().step(2)), "\"box.value\" is an integer, which takes no step()");
  EXPECT_EQ(refusal(boxed<Card>()), "\"box.value\" is a struct: list its fields with of()");
  for (const std::string& message :
       {refusal(boxed<float>().range(1, 1)), refusal(boxed<float>().range(0, NAN)),
        refusal(boxed<float>().range(0, 1).step(0)), refusal(boxed<double>().range(0, 1e9).step(1e-3)),
        refusal(boxed<std::uint8_t>().range(0, 256)), refusal(boxed<int>().range(0, 0.5)),
        refusal(boxed<float>().angle(1)), refusal(boxed<float>().angle().range(0, 1)),
        refusal(boxed<Vec2>().maxBytes(1)), refusal(boxed<std::vector<int>>().maxItems(1 << 30)),
        refusal(boxed<Vec2>().of({field("x", &Vec2::x), field("x", &Vec2::y)}))}) {
    EXPECT_TRUE(message.starts_with("\"box.value")) << message;
  }
}

TEST(Schemas, ADamagedOneIsRefusedOrStillUsable) {
  Schema schema{.game = "cards"};
  schema.components.push_back({describe(declare<Hand>("hand", handFields))});
  const std::vector<std::uint8_t> good = encodeSchema(schema);
  std::mt19937 random{3};
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::uint8_t> bytes = good;
    bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random());
    std::string error;
    const auto read = decodeSchema(bytes, error);
    refused += read ? 0 : 1;
    EXPECT_EQ(read.has_value(), error.empty());
    for (const ComponentInfo& component : read.value_or(Schema{}).components) {
      EXPECT_EQ(wordWidths(component.root).size(), component.words());
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(Schemas, OneThatAClientWouldMisreadIsRefused) {
  const auto faultOf = [](const std::vector<FieldInfo>& roots) {
    Schema schema;
    for (const FieldInfo& root : roots) schema.components.push_back({{root}});
    if (roots.size() == 2) schema.components[1].exactOf = 0;
    std::string error;
    return decodeSchema(encodeSchema(schema), error) ? "" : error.substr(error.find('"'));
  };
  const FieldInfo stepped{.name = "x", .kind = FieldKind::Fixed, .max = 1, .step = 0.5};
  const FieldInfo exact{.name = "x", .kind = FieldKind::Float64};
  const FieldInfo at{.name = "at", .children = {stepped}};
  EXPECT_EQ(faultOf({at, {.name = "copy", .children = {exact}}}), "");
  for (const std::vector<FieldInfo>& fields : {std::vector<FieldInfo>{},
                                               {{.name = "y", .kind = FieldKind::Float64}},
                                               {{.name = "x", .kind = FieldKind::Bool}}}) {
    EXPECT_EQ(faultOf({at, {.name = "copy", .children = fields}}),
              R"("copy" lacks the fields of "at", of which it is a copy)");
    EXPECT_EQ(faultOf({{.name = "owner", .children = fields}}), R"("owner" lacks the integer "player")");
  }

  FieldInfo nested{.name = "q", .kind = FieldKind::Quaternion, .step = 0.01};
  for (int depth = 0; depth < 15; ++depth) nested = {.name = "s", .children = {nested}};
  EXPECT_EQ(faultOf({nested}), "");
  EXPECT_EQ(faultOf({{.name = "s", .children = {nested}}}),
            R"("s.s.s.s.s.s.s.s.s.s.s.s.s.s.s.s.q" is nested more than 16 deep)");
}

}  // namespace
}  // namespace matchwood
