// Collections as words, as bits and as edits.
#include <gmock/gmock.h>

#include <matchwood/protocol/edits.hpp>
#include <matchwood/protocol/keys.hpp>
#include <matchwood/protocol/packing.hpp>
#include <matchwood/protocol/record.hpp>
#include <matchwood/protocol/splices.hpp>
#include <numeric>

#include "support/every_type.hpp"

namespace collections_test {
namespace {

using namespace matchwood;
using every_type::Hoard;
using Bytes = std::vector<std::uint8_t>;

template <class T>
struct Holder {
  T held;
};
template <class T>
auto heldAs() {
  return field("held", &Holder<T>::held);
}
template <class T>
Codec codecOf(const Field<Holder<T>, T>& declared) {
  return Codec{declare<Holder<T>>("holder", {declared})};
}

template <class Write>
Bytes bitsOf(Write write) {
  Bytes bytes(1 << 18);
  BitWriter out{bytes};
  write(out);
  bytes.resize(out.finish().size());
  return bytes;
}

auto refusal(const char* words) {
  return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(words));
}

TEST(Collections, ComeBackFromEachCodingAfterRandomEdits) {
  const Codec codec{declare<Hoard>("hoard", every_type::hoardFields())};
  const FieldInfo& root = codec.type().root;
  std::mt19937 random{1};
  Hoard hoard;
  Quantized value = codec.quantize(&hoard), edited = value;
  MemoryTrace trace;
  const CodecContext context{.onRepair = [](const FieldInfo& field, Repair) { ADD_FAILURE() << field.path; }};
  for (int round = 0; round < 1500; ++round) {
    every_type::Editor{random}.edit(hoard);
    const Quantized before = value;
    codec.refreshWords(&hoard, value.at(), context, &trace);
    ASSERT_TRUE(sameValue(root, value.at(), codec.quantize(&hoard).at()))
        << "the trace missed a change in round " << round;

    const Bytes packed = bitsOf([&](BitWriter& out) { pack(root, value.at(), out); });
    const Bytes whole = bitsOf([&](BitWriter& out) { writeWhole(root, value.at(), out); });
    const Bytes edit = bitsOf([&](BitWriter& out) { writeEdit(root, before.at(), value.at(), out); });
    ASSERT_EQ(packed.size(), (packedBits(root, value.at()) + 7) / 8);
    ASSERT_LE(whole.size(), (wholeBitsAtMost(root, value.at()) + 7) / 8);
    Quantized unpacked = Quantized::blank(root), read = unpacked;
    BitReader fromPacked{packed}, fromWhole{whole}, fromEdit{edit};
    ASSERT_TRUE(unpack(root, fromPacked, unpacked.at()) && readWhole(root, fromWhole, read.at()) &&
                readEdit(root, fromEdit, edited.at()));
    for (const Quantized* result : {&unpacked, &read, &edited}) {
      Hoard back;
      codec.fromWords(result->at(), &back);
      ASSERT_TRUE(back == hoard && sameValue(root, result->at(), value.at())) << round;
    }
  }
}

TEST(Collections, DamagedBitsGiveAValidValueOrNone) {
  const Codec codec{declare<Hoard>("hoard", every_type::hoardFields())};
  const FieldInfo& root = codec.type().root;
  std::mt19937 random{2};
  Hoard hoard;
  int refused = 0;
  for (int round = 0; round < 1500; ++round) {
    Quantized value = codec.quantize(&hoard);
    every_type::Editor{random}.edit(hoard);
    Bytes edit =
        bitsOf([&](BitWriter& out) { writeEdit(root, value.at(), codec.quantize(&hoard).at(), out); });
    edit[random() % edit.size()] ^= 1U << random() % 8;
    BitReader in{edit};
    if (readEdit(root, in, value.at())) {
      ASSERT_TRUE(isValid(root, value.at()));
    } else {
      ++refused;
    }
  }
  EXPECT_GT(refused, 300);
}

TEST(Collections, AnUnchangedOneIsNotQuantizedAgain) {
  const Codec codec = codecOf(heldAs<std::map<int, std::string>>().maxItems(9).maxBytes(99));
  Holder<std::map<int, std::string>> holder{{{1, "one"}, {2, "two"}}};
  Quantized value = codec.quantize(&holder);
  MemoryTrace trace;
  codec.trace(&holder, trace);
  EXPECT_FALSE(codec.refreshWords(&holder, value.at(), {}, &trace));
  holder.held[2][0] = 'T';
  EXPECT_TRUE(codec.refreshWords(&holder, value.at(), {}, &trace));
  EXPECT_EQ(FieldView(codec.type().root, value.at())["held"].find(2)->text(), "Two");
}

TEST(Splices, FindWhatWasErasedAndInsertedInAList) {
  const Codec codec = codecOf(heldAs<std::vector<int>>().maxItems(2000));
  const auto between = [&](const std::vector<int>& before, const std::vector<int>& after) {
    const Holder<std::vector<int>> from{before}, to{after};
    return splicesBetween(codec.type().root.children[0], codec.quantize(&from).at(),
                          codec.quantize(&to).at());
  };
  using Splices = std::vector<Splice>;
  EXPECT_EQ(between({1, 2, 3, 4}, {1, 3, 4}), (Splices{{1, 0, 1, 0}}));
  EXPECT_EQ(between({1, 2, 3, 4}, {1, 4, 3}), (Splices{{1, 1, 0, 0}, {1, 0, 1, 0}}))
      << "the last took the place of another";
  EXPECT_EQ(between({1, 2, 3, 4, 5}, {2, 3, 4, 5, 6}), (Splices{{0, 0, 1, 0}, {4, 0, 0, 1}}))
      << "a log that rolls";
  std::vector<int> all(2000);
  std::iota(all.begin(), all.end(), 0);
  std::vector<int> some = all;
  std::erase_if(some, [](int number) { return number % 10 == 3; });
  const Splices found = between(all, some);
  EXPECT_EQ(found.size(), 200U);
  EXPECT_TRUE(std::ranges::all_of(
      found, [](const Splice& each) { return each.erased == 1 && each.changed + each.inserted == 0; }));
}

TEST(Collections, AreReadAndWrittenByName) {
  const TypeInfo type = describe(declare<Hoard>("hoard", every_type::hoardFields()));
  Record record{type};
  record["counts"].resize(2);
  for (const int index : {0, 1}) {
    record["counts"][index]["key"].setText(index == 0 ? "wood" : "ore");
    record["counts"][index]["value"].setInteger(index + 5);
  }
  record["effect"].choose("curse").setText("frog");
  record["camp"].resize(1);
  record["camp"][0]["y"].set(2.5);
  record["blob"].setBytes(Bytes{0, 255});
  const Record copy = record;
  record["counts"][0]["value"].setInteger(99);

  const Bytes packed = bitsOf([&](BitWriter& out) { pack(type.root, copy.root().at(), out); });
  BitReader in{packed};
  ASSERT_TRUE(unpack(type.root, in, record.root().data()));
  EXPECT_EQ(record["counts"].find("wood")->integer(), 5);
  EXPECT_EQ(record["counts"][0]["key"].text(), "ore");
  EXPECT_FALSE(record["counts"].find("gold"));
  EXPECT_EQ(record["effect"].held()->info().name, "curse");
  EXPECT_THAT([&] { record["effect"]["heal"]; }, refusal("holds \"curse\""));
  EXPECT_EQ((*record["camp"].held())["y"].number(), 2.5);
  EXPECT_FALSE(record["seal"].held());
  EXPECT_THAT(record["blob"].bytes(), testing::ElementsAre(0, 255));
}

TEST(Collections, KeysThatBecomeOneAreARepair) {
  const Codec codec = codecOf(heldAs<std::set<std::string>>().maxItems(9).maxBytes(2));
  const Holder<std::set<std::string>> holder{{"abc", "abd", "z"}};
  std::vector<std::string> repaired;
  const Quantized value = codec.quantize(
      &holder, {.onRepair = [&](const FieldInfo& field, Repair) { repaired.push_back(field.path); }});
  EXPECT_THAT(repaired, testing::Contains("holder.held"));
  EXPECT_EQ(FieldView(codec.type().root, value.at())["held"].size(), 2U);
}

TEST(Collections, DeclarationsPastALimitAreRefusedByName) {
  EXPECT_NO_THROW(codecOf(heldAs<Bytes>().maxBytes(1 << 20)));
  EXPECT_NO_THROW(codecOf(heldAs<Grid<std::uint8_t>>().maxItems(1024 * 1024)));
  EXPECT_THAT([] { codecOf(heldAs<Bytes>().maxBytes(2 << 20)); },
              refusal("\"holder.held\" could take 2097154 bytes"));
  EXPECT_THAT([] { codecOf(heldAs<std::vector<std::vector<int>>>().maxItems(UINT32_MAX)); },
              refusal("at most 1 MiB"));
  EXPECT_THAT([] { codecOf(heldAs<std::set<int>>()); }, refusal("needs maxItems()"));
  EXPECT_THAT([] { codecOf(heldAs<Bytes>()); }, refusal("needs maxBytes() as a blob"));
  EXPECT_THAT([] { codecOf(heldAs<Grid<int>>()); }, refusal("is a grid, so it needs maxItems()"));
  EXPECT_THAT([] { codecOf(heldAs<std::set<float>>().maxItems(2)); }, refusal("a key is made of integers"));
  using Either = std::variant<int, every_type::Burn>;
  EXPECT_THAT([] { codecOf(heldAs<Either>()); }, refusal("\"holder.held.1\" is a struct"));
}

TEST(Grids, ArriveAsTheWholeRowsThatTheyHaveCellsFor) {
  const Codec codec = codecOf(heldAs<Grid<int>>().maxItems(16));
  const auto arrived = [&](std::uint32_t width, std::uint32_t height, std::size_t cells) {
    Holder<Grid<int>> sent{{width, 0}}, read;
    sent.held.height = height;
    sent.held.cells.resize(cells, 7);
    codec.fromWords(codec.quantize(&sent, {}).at(), &read, nullptr);
    return read.held;
  };
  EXPECT_EQ(arrived(4, 4, 16), Grid<int>(4, 4, 7));
  EXPECT_EQ(arrived(5, 5, 25), Grid<int>(5, 3, 7));
  EXPECT_EQ(arrived(2, 2, 16), Grid<int>(2, 2, 7));
  EXPECT_EQ(arrived(4, 4, 0), Grid<int>{});
  EXPECT_EQ(arrived(0, 4'000'000'000, 16), Grid<int>{});
  EXPECT_EQ(arrived(4'000'000'000, 100'000, 16), Grid<int>{});
}

}  // namespace
}  // namespace collections_test
