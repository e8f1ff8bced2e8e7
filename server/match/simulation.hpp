// The part of a match that a replay can run: world, players and hooks. A tick's record goes in; messages and
// requests come out. It knows no viewer, no connection and no clock.
#pragma once

#include <map>

#include "match/bots.hpp"
#include "match/checkpoint.hpp"
#include "match/outbox.hpp"
#include "match/ownership.hpp"
#include "match/thread_role.hpp"
#include "match/timers.hpp"
#include "matchwood/ecs/hosting.hpp"
#include "matchwood/ecs/image.hpp"
#include "matchwood/server/game.hpp"

namespace matchwood::hosting {

struct PastAccess;

/// The world that a game's matches are scenes of, mounted.
std::unique_ptr<World> makeRoot(const Game& game, const Seed& seed);

/// Takes what the game says about who sees what, and names entities for its messages.
class ViewControl {
 public:
  virtual void setInterest(const std::type_info& position, const Interest& interest) = 0;
  virtual void addRule(RuleId id, std::function<bool(const Player&, Entity)> rule,
                       std::source_location where) = 0;
  virtual void addTeamRule(RuleId id, std::function<bool(TeamId, Entity)> rule,
                           std::source_location where) = 0;
  virtual void removeRule(RuleId id) = 0;
  /// The player's team or budget has changed.
  virtual void update(const Participant& player) = 0;

  [[nodiscard]] virtual const CodecContext& codecContext() = 0;
  /// The match is closing. What it holds now, before its players leave, is what they are left with.
  virtual void showLastState() = 0;

 protected:
  ~ViewControl() = default;
};

/// All that the game has asked to hear of.
struct MatchHooks {
  template <class Signature>
  using List = std::vector<Callback<Signature>>;
  using MessageHandler = Callback<void(Player&, const void*, std::uint64_t, const Reply&)>;

  List<std::optional<std::string>(const PlayerInfo&)> admit;
  List<void(Player&)> join, drop, resume, spectate;
  List<void(Player&, EndReason)> leave;
  List<void(Player&, const std::string&)> moveFailed;
  List<void(const PlayerInfo&)> noShow;
  List<void()> create, restore, start, drain;
  List<void(EndReason)> close;
  // Shared, so that a handler can replace itself.
  std::vector<std::shared_ptr<MessageHandler>> messages;
  std::map<std::string, std::shared_ptr<Callback<std::string(const std::string&)>>> commands;
  std::map<std::uint64_t, Callback<void(const JobResult&)>> jobs;
  std::map<const RegisteredType*, std::shared_ptr<Callback<void(const void*)>>> timers;
  // The views hold these.
  std::set<RuleId> rules;
  std::uint32_t interestsSet = 0;
};

/// Whoever runs it holds a turn of its branch.
class Simulation {
 public:
  /// Nothing of the game's runs until `start`.
  Simulation(const Game& game, Branch& branch, MatchSetup setup);

  /// Runs the game's set-up, and mounts the scene. Without `views`, as in a replay, nothing is sent.
  /// Then it runs `onCreate`, or else loads `checkpoint` and drops what the set-up sent and asked for.
  /// Throws `CheckpointError`, and `UndeclaredState` if a type with checkpoints has a set-up unfit for them.
  void start(ViewControl* views, std::span<const std::uint8_t> checkpoint = {});
  /// One whole tick. A record that ends in `Close` is applied whole, whatever its hooks throw.
  void step(const TickRecord& record);
  /// The game's reason to refuse someone, if it has one.
  [[nodiscard]] std::optional<std::string> refusalOf(const PlayerInfo& info) const;

  /// False in a type without checkpoints, and while something passing is in the way of one.
  [[nodiscard]] bool readyForCheckpoint() const;
  /// Between ticks, when it is ready, or would be with an empty outbox. Throws `UndeclaredState`.
  [[nodiscard]] std::shared_ptr<const Checkpoint> takeCheckpoint();

  [[nodiscard]] const Game& game() const { return game_; }
  [[nodiscard]] const MatchType& type() const { return type_; }
  [[nodiscard]] const MatchSetup& setup() const { return setup_; }
  [[nodiscard]] World& world() const { return world_; }
  [[nodiscard]] Match& match() const { return match_; }
  [[nodiscard]] const Roster& roster() const { return roster_; }
  [[nodiscard]] const Bots& bots() const { return bots_; }
  [[nodiscard]] std::uint64_t tick() const { return tick_; }
  [[nodiscard]] MatchState state() const;
  [[nodiscard]] bool admitsAll() const { return hooks_.admit.empty(); }
  [[nodiscard]] bool handles(std::uint16_t message) const {
    return message < hooks_.messages.size() && hooks_.messages[message];
  }
  /// In the game's inputs, and null when it has none.
  [[nodiscard]] std::uint16_t inputIndex() const { return input_; }
  [[nodiscard]] const InputType* inputType() const;
  [[nodiscard]] Outbox& outbox() { return outbox_; }
  /// Whether the game waits for a job's result.
  [[nodiscard]] bool awaitsJobs() const { return !hooks_.jobs.empty(); }

  /// How the steps from now on relate to an earlier run of the match.
  enum class Run : std::uint8_t {
    First,
    Again,          ///< What they send has been sent already, and is dropped.
    AgainButUnsent  ///< What they send never left.
  };
  void setRun(Run run) { run_ = run; }
  /// Makes its jobs' ids differ from those of another series.
  void setJobSeries(std::uint64_t series) { jobSeries_ = series; }
  [[nodiscard]] bool replaying() const { return run_ != Run::First; }

  // For the author's calls.

  /// Every such call starts here, so that one from a root system waits for the match's turn to end.
  Simulation& reach() {
    ThreadRole::refuseInJob();
    branch_.reach();
    return *this;
  }
  [[nodiscard]] MatchHooks& hooks() { return hooks_; }
  [[nodiscard]] Ownership& ownership() { return ownership_; }
  [[nodiscard]] Timers& timers() { return timers_; }
  /// A timer's task that gives `data` to the handler of its type.
  [[nodiscard]] Timers::Task taskFor(const RegisteredType& type, std::shared_ptr<const void> data);
  void notePast(const PastAccess& access);
  [[nodiscard]] RuleId nextRule() { return *hooks_.rules.insert(RuleId{++rulesAdded_}).first; }
  [[nodiscard]] ViewControl* views() const { return views_; }
  /// Null while messages go nowhere.
  [[nodiscard]] ViewControl* listeningViews() const { return run_ == Run::Again ? nullptr : views_; }
  void useInput(const std::type_info& type);
  void useBots(const BotRules& rules, const std::type_info* input, Bots::Think think);
  /// For a refusal, `value` is its reason, as a `std::string_view`.
  void post(Outgoing message, const void* value);
  void startJob(Callback<std::string(const JobId&)> work, Callback<void(const JobResult&)> done,
                std::source_location where);

 private:
  friend class CheckpointLoader;
  friend class CheckpointWriter;

  void create();
  void restore(std::span<const std::uint8_t> checkpoint);
  void runInOrder(MatchHooks::List<void()>& hooks);
  [[nodiscard]] bool isAtRest() const;
  void applyRecord(const TickRecord& record);
  void play();
  void seat(const record::Join& event);
  void unseat(Participant& player, EndReason reason);
  /// Bots leave and join until there are as many as there should be.
  void settleBots();
  void removeKickedBots();
  void startIfReady();
  void runTimers();
  /// Runs every hook even if some throw, and keeps what they threw.
  template <class Signature, class... Args>
  void fire(MatchHooks::List<Signature>& hooks, Args&&... args);
  template <class Work>
  void attempt(Work&& work);
  void throwKept();
  /// Runs the handler of a message or command, and gives what it threw. All that it had queued is then
  /// dropped, except its answers to other requests than `own`.
  std::exception_ptr runHandler(const std::function<void()>& handler, const Reply& own);
  void refuseFailed(Participant& player, const record::Message& message, const std::exception_ptr& error);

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
  void apply(const record::Queued& event);
  void apply(const record::Drain& event);
  void apply(const record::Close& event);

  const Game& game_;
  const MatchType& type_;
  Branch& branch_;
  World& world_;
  Match& match_;  // a resource of the world
  ViewControl* views_ = nullptr;
  const TickRecord* record_ = nullptr;
  std::uint64_t tick_ = 0;
  std::uint64_t jobsStarted_ = 0, jobSeries_ = 0;
  std::uint32_t rulesAdded_ = 0;
  request::JobOrigin jobOrigin_;
  std::uint16_t input_ = 0;
  Run run_ = Run::First;
  bool settingUp_ = true;
  bool created_ = false;
  bool started_ = false;
  bool paused_ = false;  // by an operator; the game pauses its world
  bool closing_ = false;
  std::optional<Transition> mounting_;
  std::vector<std::exception_ptr> errors_;
  Roster roster_;
  Ownership ownership_{world_, roster_};
  Bots bots_{roster_};
  Outbox outbox_;
  MatchHooks hooks_;
  Timers timers_;
  std::vector<ecs_detail::Wire> wiredBySetUp_;  // in a type with checkpoints
  std::map<const TypeKey*, const PastAccess*> pasts_;
  const MatchSetup setup_;
  const std::shared_ptr<Simulation> self_{this, [](Simulation*) {}};  // tells a Reply that the match is gone
};

}  // namespace matchwood::hosting
