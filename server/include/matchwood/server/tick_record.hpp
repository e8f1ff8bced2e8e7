// Everything that enters a match in one tick. A match's set-up and its records are all that a replay needs.
#pragma once

#include "matchwood/server/match.hpp"

namespace matchwood {

class Game;
struct MatchView;

namespace hosting {
struct InputType;
}

namespace record {

struct Join {
  PlayerId player;
  PlayerInfo info;
};
struct Drop {
  PlayerId player;
};
struct Resume {
  PlayerId player;
};
struct Leave {
  PlayerId player;
  EndReason reason;
};
struct NoShow {
  PlayerInfo info;
};
struct MoveFailed {
  PlayerId player;
  std::string reason;
};
struct Message {
  PlayerId player;
  std::uint16_t type;     ///< In the schema's messages.
  std::uint16_t request;  ///< The client's number for a request.
  std::uint64_t tick;     ///< That the client showed.
  std::uint32_t firstWord;
};
struct JobDone {
  std::uint64_t job;
  JobResult result;
};
struct Command {
  std::uint64_t number;  ///< Pairs it with its answer; 0 when nobody waits for one.
  std::string name;
  std::string argument;
};
struct Pause {
  bool paused;
};
/// How much of what was sent to a player has yet to arrive.
struct Queued {
  PlayerId player;
  std::uint64_t bytes;
};
struct Drain {};
/// The last event of a match's last record.
struct Close {
  EndReason reason;
};

using Event = std::variant<Join, Drop, Resume, Leave, NoShow, MoveFailed, Message, JobDone, Command, Pause,
                           Queued, Drain, Close>;

/// A player without one has the default input in that tick.
struct Input {
  PlayerId player;
  std::uint32_t firstWord;
  std::uint64_t viewTime;  ///< In 256ths of a tick.
  bool fresh;              ///< If not, it is a guess.
};

/// An entity that an input or a message names, and that its sender could see.
struct Reference {
  NetId id;
  std::uint64_t entity;  ///< `Entity::id()`.
};

}  // namespace record

struct TickRecord {
  std::uint64_t tick = 0;  ///< From 1, without gaps.
  std::vector<record::Event> events;
  std::vector<record::Input> inputs;
  std::vector<Word> words;  ///< The words of inputs, and messages packed into whole words.
  std::vector<record::Reference> references;

  /// Gives its `firstWord`.
  std::uint32_t addMessage(const FieldInfo& root, ValueAt value);
  /// False if the record holds no valid one there.
  [[nodiscard]] bool readMessage(const record::Message& message, const FieldInfo& root,
                                 Quantized& value) const;
};

/// Follows one match, on whichever thread runs it.
class Recorder {
 public:
  virtual ~Recorder() = default;
  /// Comes first, so that a tick which throws or crashes is on record.
  virtual void beforeTick(const TickRecord& record) = 0;
  virtual void afterTick(Match& /*match*/) {}
  /// The match as it was after that tick. `encode` takes a while, and may be called on any thread.
  virtual void checkpoint(std::uint64_t /*tick*/,
                          const std::function<std::vector<std::uint8_t>()>& /*encode*/) {}
};

/// Runs one match again from its records, alone: no connection, no clock, and no job's work.
class Replay {
 public:
  Replay(const Game& game, const MatchSetup& setup);
  /// Starts from a checkpoint, unless that is empty, and takes the records after `match().tick()`. Throws
  /// `CheckpointError`. `forLooks` keeps the game's rules of visibility, which `look` needs.
  Replay(const Game& game, const MatchSetup& setup, std::span<const std::uint8_t> checkpoint,
         bool forLooks = false);
  ~Replay();

  /// Runs one tick. What the game throws comes out.
  void step(const TickRecord& record);
  [[nodiscard]] Match& match();
  /// As `Host::look`, and at once. A player's view starts from nothing, so hysteresis has no part in it. What
  /// a rule throws comes out.
  void look(PlayerId player, const std::function<void(Outcome<const MatchView*>)>& answer);
  /// What the words of its inputs are; null when it takes none.
  [[nodiscard]] const hosting::InputType* inputType() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace matchwood
