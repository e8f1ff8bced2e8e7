// What a recording's frames hold, to and from their FlatBuffers.
#pragma once

#include "journal/frames.hpp"
#include "journal/shapes.hpp"
#include "matchwood/replication/replicator.hpp"
#include "matchwood/server/tick_record.hpp"

namespace matchwood::recording {

// With `maxFrameBytes`, these bound the memory that one frame of any file can ask for.
inline constexpr std::size_t maxItemsInTick = 100'000;  ///< Events, and likewise inputs and references.
inline constexpr std::size_t maxWordsInTick = maxFrameBytes / sizeof(Word);
inline constexpr std::size_t maxTablesInFrame = 500'000;

struct Header {
  std::string game;
  std::uint32_t ticksPerSecond = 0;
  MatchSetup setup;  ///< Its code is not stored, and reads back as that many X's.
  std::vector<Shape> inputs, messages, parts;
  std::uint64_t build = 0;
};

/// How the tick before a frame ended.
struct Aftermath {
  struct Hash {
    std::uint32_t part, value;
  };
  bool threw = false;
  std::vector<Hash> changed;
  bool hashed = true;
};

/// As in recording.fbs.
enum class Holds : std::uint8_t { Record, Checkpoint, Notes, Shown, Header, Summary };

/// What a frame has besides a record.
struct Aside {
  Holds holds = Holds::Record;
  ByteSpan bytes;
  bool more = false;
};

/// The bytes last until this thread's next call. They are empty if the value is past a frame's limits.
ByteSpan encode(const Header& header);
/// A record of tick 0 ends the recording.
ByteSpan encode(const Aftermath& previous, const TickRecord& record, const Aside& aside = {});

/// These throw RecordingError. They check the encoding, and not whether the contents make sense.
Header decodeHeader(ByteSpan frame, std::uint8_t version);
/// The bytes are the frame's own. Without `values`, a record lacks its inputs, words and references.
Aside decodeTick(ByteSpan frame, Aftermath& previous, TickRecord& record, bool values = true);

/// The bytes of a `Shown` frame.
void encodeIds(const GivenIds& ids, std::vector<std::uint8_t>& bytes);
void appendIds(ByteSpan bytes, GivenIds& ids);

}  // namespace matchwood::recording
