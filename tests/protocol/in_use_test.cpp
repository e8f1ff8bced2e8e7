// A value costs the words that it has in use, whatever its limits.
#include <gtest/gtest.h>

#include <matchwood/protocol/field.hpp>
#include <matchwood/protocol/messages.hpp>
#include <matchwood/protocol/packing.hpp>
#include <matchwood/protocol/record.hpp>
#include <random>

namespace matchwood {
namespace {

struct Chapter {
  std::string title;
  std::vector<std::uint8_t> marks;
  bool operator==(const Chapter&) const = default;
};
struct Book {
  std::string preface = "none";
  std::vector<Chapter> chapters;
  int edition = 3;
  bool operator==(const Book&) const = default;
};

class WordsInUse : public ::testing::Test {
 protected:
  static constexpr Word stale = 0xABABABAB;

  static Codec codecWith(const Fields<Chapter>& chapter, const TypeInfo* wire = nullptr) {
    const Declaration declared =
        declare<Book>("book", {field("preface", &Book::preface).maxBytes(100'000),
                               field("chapters", &Book::chapters).maxItems(50).of(chapter),
                               field("edition", &Book::edition)});
    return wire ? Codec{declared, *wire} : Codec{declared};
  }

  Book anyBook() {
    const auto text = [this] { return std::string(random() % 12, static_cast<char>('a' + random() % 26)); };
    Book book{text(), std::vector<Chapter>(random() % 4), static_cast<int>(random() % 9)};
    for (Chapter& chapter : book.chapters) chapter = {text(), std::vector<std::uint8_t>(random() % 4, 7)};
    return book;
  }
  [[nodiscard]] std::vector<Word> staleWords() const { return std::vector<Word>(type.words(), stale); }
  static std::size_t touched(const std::vector<Word>& words) {
    return words.size() - std::ranges::count(words, stale);
  }
  [[nodiscard]] Book read(const Word* words) const {
    Book book;
    codec.fromWords(words, &book);
    return book;
  }

  const Codec codec = codecWith(
      {field("title", &Chapter::title).maxBytes(2000), field("marks", &Chapter::marks).maxItems(500)});
  const TypeInfo& type = codec.type();
  std::mt19937 random{1};
};

TEST_F(WordsInUse, AreAllThatEachStageOfAMessageTouches) {
  for (int round = 0; round < 30; ++round) {
    const Book book = anyBook();
    std::vector<Word> sent = staleWords(), received = sent, replayed = sent, gathered;
    codec.toWordsInUse(&book, sent.data());
    std::vector<std::uint8_t> buffer;
    BitReader in{readMessage(writeMessage({}, type, sent.data(), buffer))->payload};
    ASSERT_TRUE(unpackInUse(type.root, in, received.data()));
    gatherInUse(type.root, received.data(), gathered);
    ASSERT_EQ(spreadInUse(type.root, gathered, replayed.data()), gathered.size());

    ASSERT_EQ(read(replayed.data()), book);
    ASSERT_LT(gathered.size(), 32U);
    ASSERT_LE(touched(sent), gathered.size() + 1) << "the default preface has one word";
    ASSERT_EQ(touched(received), gathered.size());
    ASSERT_EQ(touched(replayed), gathered.size());
    ASSERT_LT(buffer.size(), 128U);
  }
}

TEST_F(WordsInUse, WritingOverAValueLeavesTheRestZero) {
  std::vector<Word> rewritten(type.words()), fresh = staleWords();
  for (int round = 0; round < 30; ++round) {
    const Book book = anyBook();
    codec.refreshWords(&book, rewritten.data());
    codec.toWords(&book, fresh.data());
    ASSERT_TRUE(rewritten == fresh);
  }
}

TEST_F(WordsInUse, AnItemsFieldThatTheSenderLacksIsEmptyAndNotStale) {
  const Codec older = codecWith({field("marks", &Chapter::marks).maxItems(500)}, &type);
  const Book book{.chapters = {{"unsent", {1}}}};
  std::vector<Word> words = staleWords();
  older.toWordsInUse(&book, words.data());
  ASSERT_TRUE(isValid(type.root, words.data()));
  EXPECT_EQ(read(words.data()), (Book{.chapters = {{"", {1}}}}));
}

TEST_F(WordsInUse, ADefaultBehindALongTextTakesNoRoomInTheSchema) {
  const std::vector<std::uint8_t> bytes = encodeSchema({.messages = {{type}}});
  EXPECT_LT(bytes.size(), 1000U);
  std::string error;
  const Schema schema = decodeSchema(bytes, error).value();
  Record message{schema.messages.at(0)};
  EXPECT_EQ(read(message.words().data()), Book{});

  message["chapters"].resize(2);
  message["chapters"][1]["title"].setText("two");
  const Record copy = message;
  message["preface"].setText("later");
  EXPECT_EQ(read(copy.words().data()), (Book{.chapters = {{}, {"two"}}}));
}

}  // namespace
}  // namespace matchwood
