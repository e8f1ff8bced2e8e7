// The part of a match that a replay can run: world, players and hooks. A tick's record goes in; messages and
// wishes come out. It knows no connection and no clock.
#pragma once

#include <algorithm>
#include <map>

#include "matchwood/ecs/ticker.hpp"
#include "matchwood/protocol/messages.hpp"
#include "matchwood/server/game.hpp"
#include "matchwood/server/tick_record.hpp"

namespace matchwood::hosting {

/// What stands behind a `Player`.
struct Participant : Player {
  Participant(Simulation& owner, PlayerId player, PlayerInfo given)
      : simulation(&owner), playerId(player), about(std::move(given)) {}

  static Participant& of(Player& player) { return static_cast<Participant&>(player); }
  static const Participant& of(const Player& player) { return static_cast<const Participant&>(player); }

  Simulation* simulation;
  PlayerId playerId;
  TeamId teamId = TeamId::None;
  bool isConnected = true;
  bool freshInput = false;
  std::uint32_t visit = 0;      ///< Rises with each resume.
  std::uint64_t inputTick = 0;  ///< When `inputValue` was last set; 0 while it is the default.
  std::uint64_t viewTime = 0;
  std::shared_ptr<void> inputValue;
  Viewer* viewer = nullptr;  ///< Only while a connection is attached, so never in a replay.
  std::size_t budget = 0;
  Entity focus;
  Entity controlled;
  PlayerInfo about;
};

/// A message that the game has sent. Without `player`, `team` or `about` it is for all.
struct Outgoing {
  MessageKind kind = MessageKind::Plain;
  std::uint16_t type = 0;
  std::uint16_t request = 0;
  PlayerId player = PlayerId::None;
  std::optional<TeamId> team;
  std::optional<NetId> about;
  std::string reason;
  std::uint64_t tick = 0;
  std::uint64_t resets = 0;  ///< Its ids mean nothing after a later one.
  std::size_t firstWord = 0;
};

/// What the game wants done outside the match, at the end of the tick.
namespace wish {
struct Kick {
  PlayerId player;
  std::string reason;
};
struct Move {
  std::vector<PlayerId> players;
  JoinOptions where;
  Properties data;
};
struct Tell {
  std::string matchId;
  record::Command command;
};
struct Job {
  std::uint64_t number;
  Callback<std::string()> work;
};
struct Answer {
  std::uint64_t command;
  Outcome<std::string> result;
};
struct Lock {
  bool locked;
};
struct Close {
  std::string message;
};
}  // namespace wish
using Wish =
    std::variant<wish::Kick, wish::Move, wish::Tell, wish::Job, wish::Answer, wish::Lock, wish::Close>;

/// The world that a game's matches are scenes of, mounted.
std::unique_ptr<World> makeRoot(const Game& game);

class Simulation final : InputSource {
 public:
  /// Makes the scene. Nothing of the game's runs until `start`.
  Simulation(const Game& declaredBy, World& root, MatchSetup from);
  ~Simulation();

  /// Runs the game's set-up, and mounts the scene.
  void start();
  /// One whole tick. A record that ends in `Close` needs no task.
  void step(const TickRecord& record, SceneTask* task);
  /// Unloads the scene, and throws what its hooks threw.
  void dispose();

  [[nodiscard]] MatchState state() const;
  [[nodiscard]] Participant* find(PlayerId player) const;
  [[nodiscard]] bool handles(std::uint16_t message) const {
    return message < handlers.size() && handlers[message];
  }
  /// Null when the game takes no input.
  [[nodiscard]] const InputType* inputType() const;
  /// Adds the memory that a step touches, for an owner that prefetches it.
  void listMemory(std::vector<std::span<const std::byte>>& out, std::size_t maxPlayers) const;
  /// The position of a message that goes that way. Throws if there is none.
  [[nodiscard]] std::uint16_t messageIndex(const std::type_info& wanted, Sender from) const;

  /// Gives a player a viewer that starts from nothing, or takes it away.
  Viewer& attach(Participant& player, std::uint64_t epoch);
  void detach(Participant& player);
  [[nodiscard]] const Participant& viewedBy(const Viewer& viewer);

  /// `value` is null for a refusal.
  void post(Outgoing message, const void* value);
  void clearOutbox();

  const Game& game;
  const MatchType& type;
  const MatchSetup setup;
  const std::shared_ptr<World> world;
  Replicator replicator;
  Match& match;  ///< A resource of the world, so it goes with `dispose`.
  CodecContext codecContext;
  std::uint64_t tick = 0;
  std::uint16_t input = 0;
  bool settingUp = true;
  std::vector<Player*> players, spectators;

  std::vector<Outgoing> outbox;
  std::vector<Word> outboxWords;
  std::vector<Wish> wishes;

  template <class Signature>
  using Hooks = std::vector<Callback<Signature>>;
  Hooks<std::optional<std::string>(const PlayerInfo&)> admitHooks;
  Hooks<void(Player&)> joinHooks, dropHooks, resumeHooks, spectateHooks;
  Hooks<void(Player&, EndReason)> leaveHooks;
  Hooks<void(Player&, const std::string&)> moveFailedHooks;
  Hooks<void(const PlayerInfo&)> noShowHooks;
  Hooks<void()> startHooks, drainHooks;
  Hooks<void(EndReason)> closeHooks;
  // Shared, so that a handler can replace itself.
  std::vector<std::shared_ptr<Match::MessageHandler>> handlers;
  std::map<std::string, std::shared_ptr<Callback<std::string(const std::string&)>>> commands;
  std::map<std::uint64_t, Callback<void(const JobResult&)>> awaitedJobs;
  std::uint64_t jobsStarted = 0;

 private:
  class RecordRefs;

  [[nodiscard]] const void* inputOf(PlayerId player) const override;
  void applyInputs(const TickRecord& record);
  void applyEvent(const record::Event& event);
  void startIfReady();
  /// Runs every hook even if some throw, and keeps what they threw.
  template <class Signature, class... Args>
  void fire(Hooks<Signature>& hooks, Args&&... args);
  template <class Work>
  void attempt(Work&& work);
  void throwKept();

  void apply(const record::Join& event);
  void apply(const record::Drop& event);
  void apply(const record::Resume& event);
  void apply(const record::Leave& event);
  void apply(const record::NoShow& event);
  void apply(const record::MoveFailed& event);
  void apply(const record::Message& event);
  void apply(const record::JobDone& event);
  void apply(const record::Command& event);
  void apply(const record::Pause& event);
  void apply(const record::Drain& event);
  void apply(const record::Close& event);

  struct Entry {
    PlayerId id;
    std::unique_ptr<Participant> participant;
  };
  std::vector<Entry> participants_;                              // in order of id
  std::vector<std::pair<const Viewer*, Participant*>> viewers_;  // in order of address
  std::size_t lastViewer_ = 0;
  const TickRecord* record_ = nullptr;
  std::optional<Transition> mounting_;
  std::vector<std::exception_ptr> errors_;
  bool started_ = false;
  bool paused_ = false;
  bool closing_ = false;
};

}  // namespace matchwood::hosting
