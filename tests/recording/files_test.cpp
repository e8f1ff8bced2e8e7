// Files that are cut, damaged, forged or from elsewhere.
#include "journal/contents.hpp"
#include "recording/quarry.hpp"

namespace quarry {
namespace {

namespace recording = mw::recording;

std::string framed(recording::ByteSpan body) {
  const auto prefix = recording::prefixFor(body);
  return std::string{prefix.begin(), prefix.end()} + std::string{body.begin(), body.end()};
}

struct RecordingFiles : WithFolder {
  RecordingFiles() {
    recording::FrameReader reader{file};
    while (const auto frame = reader.next()) frames.emplace_back(frame->begin(), frame->end());
  }

  mw::ReplayReport replay(const std::string& contents, const mw::Game& by) {
    fs::remove(folder / "copy");
    std::ofstream{folder / "copy", std::ios::binary} << contents;
    return mw::replayFile(by, folder / "copy");
  }

  /// Empty if it is not refused.
  std::string refusal(const std::string& contents, const mw::Game* by = nullptr) {
    try {
      replay(contents, by ? *by : game);
      return {};
    } catch (const mw::RecordingError& error) {
      return error.what();
    }
  }

  /// The real header, and these records with valid checks.
  std::string forge(const std::vector<mw::TickRecord>& records, const recording::Aftermath& aftermath = {}) {
    std::string forged = bytes.substr(0, recording::fileStart.size()) + framed(frames.front());
    for (const mw::TickRecord& record : records) forged += framed(recording::encode(aftermath, record));
    return forged;
  }

  /// Frame 0 is the header.
  [[nodiscard]] std::size_t endOf(std::size_t frame) const {
    std::size_t end = recording::fileStart.size();
    for (std::size_t each = 0; each <= frame; ++each) end += framed(frames.at(each)).size();
    return end;
  }

  const mw::Game game = makeGame();
  const fs::path file = record(8);
  const std::string bytes = readAll(file);
  std::vector<std::vector<std::uint8_t>> frames;
};

TEST_F(RecordingFiles, ACutFileReplaysUpToTheCut) {
  const std::size_t header = recording::fileStart.size() + framed(frames.front()).size();
  std::size_t wholeFrames = 0, frameEnd = header;
  for (std::size_t size = header; size < bytes.size(); size += 7) {
    while (frameEnd + framed(frames[wholeFrames + 1]).size() <= size)
      frameEnd += framed(frames[++wholeFrames]).size();
    const auto report = replay(bytes.substr(0, size), game);
    ASSERT_EQ(report.result, Result::Agreed) << size;
    ASSERT_EQ(report.ticks, wholeFrames) << size;
    ASSERT_EQ(report.complete, wholeFrames == frames.size() - 2) << size;
  }
  EXPECT_THAT(refusal(bytes.substr(0, header - 1)), HasSubstr("cut short inside its header"));
}

TEST_F(RecordingFiles, AFlippedBitBeforeTheLastFrameIsRefusedBeforeATickRuns) {
  int ticks = 0;
  const mw::Game counting = makeGame({.eachTick = [&](mw::Match&) { ++ticks; }});
  for (std::size_t at = 0; at < endOf(frames.size() - 2); at += 3) {
    std::string copy = bytes;
    copy[at] = static_cast<char>(copy[at] ^ 1 << at % 8);
    ASSERT_NE(refusal(copy, &counting), "") << at;
  }
  EXPECT_EQ(ticks, 0);
}

TEST_F(RecordingFiles, ADamagedTailIsReplayedUpToTheDamageAndTheReportSaysSo) {
  mw::Random random{1};
  std::string noise(4096, 0);
  for (char& byte : noise) byte = static_cast<char>(random());
  const std::string zeros(4096, 0);
  // The last has a hole, with frames behind it that the disk stored sooner.
  for (const std::string& tail : {zeros, noise, std::string(4096, '\xFF'), zeros + bytes.substr(endOf(6))}) {
    for (std::size_t whole = 0; whole + 1 < frames.size(); ++whole) {
      for (const std::size_t into : {0, 3, 8, 13}) {
        const auto report = replay(bytes.substr(0, endOf(whole) + into) + tail, game);
        ASSERT_EQ(report.result, Result::Agreed);
        ASSERT_EQ(report.ticks, whole);
        ASSERT_EQ(report.damagedAt, endOf(whole));
        ASSERT_THAT(describe(report), HasSubstr("damaged from byte " + std::to_string(endOf(whole))));
      }
    }
  }
  EXPECT_TRUE(replay(bytes + zeros, game).complete);
  EXPECT_FALSE(replay(bytes, game).damagedAt);
  EXPECT_THAT(refusal(bytes.substr(0, 40) + zeros), HasSubstr("its header fails its check"));
}

TEST_F(RecordingFiles, AMessageTakesNoMoreRoomForALargerLimit) {
  const Build roomy{.maxWord = 240'000};
  const fs::path other = record(8, roomy);
  EXPECT_NEAR(fs::file_size(other), bytes.size(), 16);
  EXPECT_EQ(mw::replayFile(makeGame(roomy), other).result, Result::Agreed);
}

TEST_F(RecordingFiles, VersionOneHasTheUnusedWordsOfAMessageToo) {
  struct Note {
    std::string text;
    std::uint8_t after = 0;
  };
  std::vector<std::string> heard;
  mw::Game notes{"notes"};
  notes.message<Note>("note",
                      {mw::field("text", &Note::text).maxBytes(12), mw::field("after", &Note::after)});
  notes.match("notes", {}, [&](mw::Match& match) {
    match.onMessage<Note>(
        [&](mw::Player&, const Note& note) { heard.push_back(note.text + std::to_string(note.after)); });
  });
  const mw::PlayerId ann{1};
  const auto fileWith = [&](char version, std::uint32_t second, const std::vector<mw::Word>& words) {
    const recording::Header header{"notes",
                                   notes.ticksPerSecond(),
                                   {.id = "m", .type = "notes"},
                                   {},
                                   {recording::shapeOf(notes.declared().messages[0].codec.type())}};
    const std::string start = "MWREC\r\n" + (version + framed(recording::encode(header)));
    const std::vector<mw::record::Event> events{mw::record::Join{ann}, mw::record::Message{ann},
                                                mw::record::Message{ann, 0, 0, 0, second}};
    return start + framed(recording::encode({}, {1, events, {}, words}));
  };
  replay(fileWith(1, 5, {1, 'a', 0, 0, 7, 0, 0, 0, 0, 8}), notes);
  replay(fileWith(2, 1, {1 | 'a' << 4 | 7 << 12, 8 << 4}), notes);
  EXPECT_THAT(heard, ElementsAre("a7", "8", "a7", "8"));
  EXPECT_THAT(refusal(fileWith(2, 1, {1 | 'a' << 4 | 7 << 12, 13}), &notes), HasSubstr("cannot hold"));
}

TEST_F(RecordingFiles, AFileFromElsewhereIsRefusedWithTheCause) {
  EXPECT_THAT(refusal(""), HasSubstr("not a Matchwood recording"));
  EXPECT_THAT(refusal("x,y\n1,2\n3,4\n"), HasSubstr("not a Matchwood recording"));
  std::string newer = bytes;
  newer[recording::fileStart.size() - 1] = 4;
  EXPECT_THAT(refusal(newer), HasSubstr("format version 4"));

  const auto refusalBy = [&](const mw::Game& other) { return refusal(bytes, &other); };
  EXPECT_THAT(refusalBy(makeGame({.name = "chess"})),
              HasSubstr(R"(of the game "quarry", and this is "chess")"));
  EXPECT_THAT(refusalBy(mw::Game{"quarry"}), HasSubstr(R"(no match type "quarry")"));
  EXPECT_THAT(refusalBy(mw::Game{"quarry", {.ticksPerSecond = 30}}), HasSubstr("at 60 ticks a second"));
  EXPECT_THAT(refusalBy(makeGame({.maxDig = 4})),
              HasSubstr(R"(the input "input" is not declared as it was)"));
  EXPECT_THAT(refusalBy(makeGame({.maxWord = 8})),
              HasSubstr(R"(the message "shove" is not declared as it was)"));
  for (const fs::path& path : {folder, folder / "missing"}) {
    EXPECT_THAT([&] { mw::replayFile(game, path); },
                ::testing::ThrowsMessage<mw::RecordingError>(HasSubstr("cannot be read")));
  }
}

TEST_F(RecordingFiles, ARecordThatNoHostCouldMakeIsRefused) {
  namespace record = mw::record;
  const auto join = [](std::uint32_t id) { return record::Join{mw::PlayerId{id}}; };
  const mw::PlayerId first{1};
  const std::vector<std::pair<std::vector<mw::TickRecord>, std::string>> cases{
      {{{1}, {3}}, "tick 2 is missing"},
      {{{1}, {0}, {3}}, "out of place"},
      {{{1, {record::Close{}}}, {2}}, "out of place"},
      {{{1, {record::Close{}, join(1)}}}, "after the close"},
      {{{1, {join(1), join(1)}}}, "not free"},
      {{{1, {join(1), join(2), join(3), join(4)}}}, "more players"},
      {{{1, {record::Close{mw::EndReason{200}}}}}, "unknown reason"},
      {{{1, {record::Message{first, 9}}}}, "unknown type"},
      {{{1, {record::Message{first, 0, 0, 2}}}}, "message from the future"},
      {{{1, {record::Message{first, 0, 0, 0, 0xFFFF'FFFF}}}}, "cannot hold"},
      {{{1, {record::Message{first}}, {}, {0, 0xFFFF'FFFF, 0, 0, 0, 0}}}, "cannot hold"},  // a 4 GB string
      {{{1, {}, {{first}}, {7}}}, "cannot hold"},
      {{{1, {}, {{first, 0, 9999}}, {0}}}, "from the future"},
      {{{1, {}, {}, {}, {{mw::NetId{2}}, {mw::NetId{1}}}}}, "out of order"}};
  for (const auto& [records, cause] : cases) EXPECT_THAT(refusal(forge(records)), HasSubstr(cause));
  EXPECT_THAT(refusal(forge({{1}}, {.changed = {{99, 0}}})), HasSubstr("unknown part"));
  EXPECT_THAT(refusal(forge({}) + std::string("\0\0\0\x7f\xff\xff\xff\x80\0\0\0\0", 12) + framed(frames[1])),
              HasSubstr("fails its check"));
}

TEST_F(RecordingFiles, NoiseUnderValidChecksEndsInARefusalOrAReport) {
  mw::Random random{3};
  int refused = 0, ran = 0;
  for (int round = 0; round < 600; ++round) {
    auto copy = frames;
    auto& frame = copy[random() % copy.size()];
    for (int byte = 0; byte < 1 + round % 3; ++byte)
      frame[random() % frame.size()] = static_cast<std::uint8_t>(random());
    std::string forged = bytes.substr(0, recording::fileStart.size());
    for (const auto& body : copy) forged += framed(body);
    try {
      ran += describe(replay(forged, game)).empty() ? 0 : 1;
    } catch (const mw::RecordingError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
  EXPECT_GT(ran, 30);
}

}  // namespace
}  // namespace quarry
