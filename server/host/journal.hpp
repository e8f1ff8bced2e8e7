// What a host needs of the place where its matches outlive it. server/journal/ provides it.
#pragma once

#include <functional>
#include <future>

#include "matchwood/replication/replicator.hpp"
#include "matchwood/server/game.hpp"
#include "matchwood/server/tick_record.hpp"
#include "notes_generated.h"

namespace matchwood::hosting {

class Checkpoint;
class HostedMatch;
class Remains;

/// Whether a match is a persistent world, given a state folder.
inline bool isWorld(const MatchRules& rules, std::string_view key) {
  return rules.persistent && !key.empty();
}

struct Notes : notes::NotesT {
  std::vector<record::Event> events;  ///< For a later tick's record.
};

/// A match from one checkpoint on, as a file would hold it.
struct Image {
  std::vector<std::uint8_t> bytes;
  bool onDisk = false;  ///< For a persistent world: a power cut would not lose it.
};

/// One match's. Once a call has returned, what it added survives the process. No call waits for a disk, and
/// each is safe from any thread.
class Journal {
 public:
  /// What becomes of it once nobody holds it.
  enum class Fate : std::uint8_t {
    Leave,  ///< For the next process. Nothing more is added to it.
    Delete,
    KeepAsRecording,
    DeleteWithWorld,
  };

  virtual ~Journal() = default;

  virtual void add(const Notes& notes) = 0;
  /// Both or neither. `notes` may be null.
  virtual void addTick(const Notes* notes, const TickRecord& record) = 0;
  /// Says that the messages of all ticks so far are in sessions. With a `world`, it adds that one's hashes.
  virtual void addShown(const Notes* notes, World* world, const GivenIds& ids) = 0;

  /// False while the last one is being written.
  [[nodiscard]] virtual bool takesCheckpoint() const = 0;
  /// What is added from now on follows the checkpoint.
  virtual void beginCheckpoint() = 0;
  /// Replaces all before that, in the background. Null calls it off.
  virtual std::shared_future<Image> endCheckpoint(std::shared_ptr<const Checkpoint> checkpoint) = 0;

  /// False once the disk has failed it, until the next checkpoint.
  [[nodiscard]] virtual bool isKept() const = 0;
  /// Gives up to `most` of its bytes from `offset`; nothing unless it is kept. The caller waits for the disk.
  [[nodiscard]] virtual std::optional<std::string> read(std::uint64_t offset, std::size_t most) = 0;
  /// Whether a persistent world would wake from an earlier checkpoint, were this journal gone. One that is
  /// still being written counts.
  [[nodiscard]] virtual bool hasWorld() const = 0;
  /// Around a move: such a checkpoint must not wake here while another server may run the world. The caller
  /// waits for the disk.
  enum class WorldPlace : std::uint8_t { Here, Aside, Gone };
  [[nodiscard]] virtual bool placeWorld(WorldPlace place) = 0;
  virtual void setFate(Fate fate) = 0;
};

/// A match cannot go on from what was stored. The text is for the operator.
class RestoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A match that an earlier process left, that sleeps, or that another server is sending.
class StoredMatch {
 public:
  enum class Progress : std::uint8_t { Working, CaughtUp, Done };

  virtual ~StoredMatch() = default;

  [[nodiscard]] virtual const MatchSetup& setup() const = 0;
  [[nodiscard]] virtual notes::SummaryT summary() const = 0;
  /// Where the match goes on writing.
  [[nodiscard]] virtual std::shared_ptr<Journal> journal() = 0;
  [[nodiscard]] virtual std::uint64_t bytesLeft() const = 0;
  /// In a turn: reads its notes into `remains` and runs its records, while `hasTime()`. A match that is still
  /// being sent catches up and waits. Throws, and the notes that were read then stand.
  virtual Progress advance(HostedMatch& match, Remains& remains, const std::function<bool()>& hasTime) = 0;
};

class JournalStore {
 public:
  /// Either part may be null.
  struct Entry {
    Journal* journal;
    const Notes* notes;
    const notes::SummaryT* summary;
  };
  struct Sleeper {
    MatchSetup setup;
    notes::SummaryT summary;
  };

  /// If not, its journals keep nothing, and serve only to move a match by a checkpoint.
  [[nodiscard]] virtual bool keeps() const = 0;
  /// Whether matches that cannot go on start again with their players, as when a game is being edited.
  [[nodiscard]] virtual bool startsMatchesAgain() const = 0;
  /// That of the matches which it holds, if there are any.
  [[nodiscard]] virtual std::optional<Seed> rootSecret() const = 0;
  /// The id of a world whose file cannot be read, so that any key might be its. Or empty.
  [[nodiscard]] virtual const std::string& unusableWorld() const = 0;

  // Once, at the start.
  virtual std::vector<std::shared_ptr<StoredMatch>> takeStored() = 0;
  virtual std::vector<Sleeper> takeSleepers() = 0;

  virtual std::shared_ptr<Journal> start(const MatchSetup& setup, bool isWorld) = 0;
  virtual std::shared_ptr<StoredMatch> wake(Sleeper sleeper) = 0;
  /// All or none.
  virtual void add(std::span<const Entry> entries) = 0;

 protected:
  ~JournalStore() = default;
};

}  // namespace matchwood::hosting
