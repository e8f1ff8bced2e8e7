// Recordings, read and replayed.
#include <sys/mman.h>

#include "honest.hpp"
#include "journal/contents.hpp"
#include "matchwood/server/recording.hpp"

namespace matchwood::fuzz {
namespace {

enum class FileStep : std::uint8_t {
  Frame,  ///< A body, which is given the right size and checks.
  Raw,    ///< Bytes of the file.
  Last = Raw,
};

/// Without hashes, a replay goes on past a tick that was changed.
Buffer withoutHashes(const std::filesystem::path& file) {
  Buffer seed;
  addStep(seed, FileStep::Raw, recording::fileStart);
  recording::FrameReader frames{file};
  recording::Header header = recording::decodeHeader(frames.next().value(), frames.version());
  header.parts.clear();
  addStep(seed, FileStep::Frame, recording::encode(header));

  const PlayerId guest{9};
  const std::vector<record::Event> rareEvents{record::Join{guest, {.name = "Bo", .data = {{"rank", "3"}}}},
                                              record::Drop{guest},
                                              record::Resume{guest},
                                              record::MoveFailed{guest, "full"},
                                              record::NoShow{{.name = "Cy"}},
                                              record::JobDone{1, {true, "done"}},
                                              record::Command{1, "note", "hi"},
                                              record::Pause{false},
                                              record::Drain{},
                                              record::Leave{guest, EndReason::Kicked}};
  recording::Aftermath previous;
  TickRecord tick;
  while (const auto frame = frames.next()) {
    recording::decodeTick(*frame, previous, tick);
    if (tick.tick == 2) tick.events = rareEvents;
    addStep(seed, FileStep::Frame, recording::encode({}, tick));
  }
  return seed;
}

std::vector<Buffer> recordingSeeds() {
  std::string folder = std::filesystem::temp_directory_path() / "matchwood-fuzz-XXXXXX";
  expect(mkdtemp(folder.data()) != nullptr, "there is a folder to record in");
  {
    Recordings recordings{theGame(), {.folder = folder}};
    playHonestly({.match = "vault",
                  .ticks = 14,
                  .host = {.record = std::bind_front(&Recordings::start, &recordings)}});
  }
  const std::filesystem::path file = *std::filesystem::directory_iterator{folder};
  Buffer framed, raw;
  addStep(framed, FileStep::Raw, recording::fileStart);
  recording::FrameReader frames{file};
  while (const auto frame = frames.next()) addStep(framed, FileStep::Frame, *frame);
  std::ifstream in{file, std::ios::binary};
  addStep(raw, FileStep::Raw, Buffer{std::istreambuf_iterator{in}, {}});
  std::vector<Buffer> seeds{framed, raw, withoutHashes(file)};
  std::filesystem::remove_all(folder);
  return seeds;
}

std::size_t runRecording(Bytes input) {
  static const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("recording", 0));
  std::ofstream out{path, std::ios::binary};
  eachStep<FileStep>(input, [&](FileStep step, Bytes data) {
    if (step == FileStep::Frame) out << textOf(recording::prefixFor(data));
    out << textOf(data);
  });
  out.close();
  try {
    const ReplayReport report = replayFile(theGame(), path);
    expect(!describe(report).empty(), "a report can be told");
    return report.result == ReplayReport::Result::Agreed ? report.ticks : 0;
  } catch (const RecordingError&) {
    return 0;
  }
}

}  // namespace

const Target recordingsTarget{"recordings", recordingSeeds, runRecording};

}  // namespace matchwood::fuzz
