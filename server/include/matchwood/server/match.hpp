// One running match: its world, its players, and the hooks through which all else enters it.
//
// A tick runs the hooks for what arrived, in order, then writes inputs, then runs the world's systems. It all
// happens on one thread, so a match needs no lock. A system can take `Match&` as a parameter.
#pragma once

#include <functional>
#include <source_location>

#include "matchwood/replication/interest.hpp"
#include "matchwood/server/player.hpp"

namespace matchwood {

namespace hosting {
class Rewinder;
class Simulation;
}  // namespace hosting
class Game;

/// All that a match starts from.
struct MatchSetup {
  std::string id;
  std::string type;
  std::uint64_t seed = 0;  ///< For a generator of the game's own. It tells nothing about `secret`.
  Properties options;      ///< From whoever created it, which may be a client.
  Properties data;         ///< From the backend.
  std::string code;        ///< Of a private match.
  Seed secret;             ///< The seed of its world.
  Seed rootSecret;         ///< The seed of the root world, which a replay needs in order to run `onStart`.
  std::string key;         ///< The backend's name for it, which a persistent world always has.
};

struct BotRules {
  std::uint32_t players = 0;           ///< Bots join until the match has this many, people included.
  std::chrono::milliseconds after{0};  ///< How long a seat waits for a person first.
};

/// Thrown by a match's set-up function, it refuses the join that would have created the match.
class JoinRefused : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A match has state that a checkpoint would lose. The text names all of it, and says what to declare.
class UndeclaredState : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A checkpoint is damaged, or does not fit the game.
class CheckpointError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One of a match's timers.
enum class TimerId : std::uint64_t { None };

/// Names one job among all of any server. A job that runs again after a restart has the same.
struct JobId {
  std::string text;
};

/// What came of a job: the text that it returned, or else what it threw or why it was given up.
struct JobResult {
  bool ok = false;
  std::string text;
};

/// Answers one request, now or in a later tick of the same match. After the match it does nothing. In a job's
/// work, another match or a thread of the game's own, it throws `std::logic_error`.
class Reply {
 public:
  /// T is the answer that was declared with the request.
  template <class T>
  void send(const T& answer) const {
    send(typeid(T), &answer);
  }
  /// The client's request fails with this reason.
  void refuse(std::string_view reason) const;

 private:
  friend class hosting::Simulation;
  void send(const std::type_info& type, const void* answer) const;
  /// Null if nobody is left to answer.
  [[nodiscard]] hosting::Simulation* reach() const;

  std::weak_ptr<hosting::Simulation> simulation_;
  PlayerId player_ = PlayerId::None;
  std::uint16_t type_ = 0;
  std::uint16_t request_ = 0;
};

/// Hooks of one kind run in the order they were added.
class Match {
 public:
  Match(Match&&) = default;

  /// The match's scene, with its entities, systems and resources.
  [[nodiscard]] World& world() const;
  [[nodiscard]] const Game& game() const;
  /// Its type, options and data.
  [[nodiscard]] const MatchSetup& setup() const;
  [[nodiscard]] const std::string& id() const { return setup().id; }
  /// One of `setup().options`.
  [[nodiscard]] std::string option(std::string_view name, std::string_view fallback = {}) const;
  /// The tick that snapshots and messages carry. Unlike the world's, it also counts while waiting or paused.
  [[nodiscard]] std::uint64_t tick() const;
  /// Whether it waits for players, runs or is paused.
  [[nodiscard]] MatchState state() const;
  /// Whether this tick has run before, and now runs again to restore the match or in a replay.
  [[nodiscard]] bool replaying() const;

  // Players.

  /// Those with a seat, dropped ones too, in order of id.
  [[nodiscard]] std::span<Player* const> players() const;
  [[nodiscard]] std::span<Player* const> spectators() const;
  /// A player or spectator, or null once it has left.
  [[nodiscard]] Player* player(PlayerId id) const;

  /// Gives a reason to refuse a join, or nothing. It runs between ticks, and must change nothing.
  void onAdmit(Callback<std::optional<std::string>(const PlayerInfo&)> hook);
  /// A player has taken a seat: the place to spawn its character.
  void onJoin(Callback<void(Player&)> hook);
  /// The connection was lost. Seat and entities stay for the grace period.
  void onDrop(Callback<void(Player&)> hook);
  /// A player who had dropped is connected again.
  void onResume(Callback<void(Player&)> hook);
  /// `hook(Player&)` or `hook(Player&, EndReason)`, once for each player who joined, however the match ends.
  template <class Hook>
  void onLeave(Hook hook) {
    addLeaveHook([body = std::move(hook)](Player& player, EndReason reason) mutable {
      callWithOptional(body, reason, player);
    });
  }
  /// A reserved seat expired unused.
  void onNoShow(Callback<void(const PlayerInfo&)> hook);
  /// A spectator arrived. No other player hook runs for spectators.
  void onSpectate(Callback<void(Player&)> hook);
  /// A `Player::moveTo` or a `moveTogether` found no seat, and the player stays here.
  void onMoveFailed(Callback<void(Player&, const std::string& reason)> hook);

  /// As `Player::moveTo`, into one match that has room for them all.
  void moveTogether(std::span<Player* const> players, JoinOptions where, Properties data = {});

  /// During set-up: while the match has a person, bots hold its empty seats as players, and one leaves for
  /// each person who comes.
  void fillWithBots(const BotRules& rules);
  /// The same, where `think(Player&)` returns a bot's input for each tick. It must be as repeatable as a
  /// system.
  template <std::invocable<Player&> Think>
  void fillWithBots(const BotRules& rules, Think think) {
    using Input = std::remove_cvref_t<std::invoke_result_t<Think&, Player&>>;
    setBots(rules, &typeid(Input), [body = std::move(think)](Player& bot, void* input) mutable {
      *static_cast<Input*>(input) = body(bot);
    });
  }

  /// Stops new players from joining, from the end of this tick. Reserved seats and resumes still work.
  void lock();
  /// Lets new players join again.
  void unlock();

  // Lifecycle.

  /// Runs once for a new match, when its set-up and startup systems have run: the place for its first
  /// entities.
  void onCreate(Callback<void()> hook);
  /// Runs in its place once a checkpoint is loaded, to rebuild what is not in it. The messages, jobs and
  /// requests that it makes are dropped.
  void onRestore(Callback<void()> hook);
  /// The minimum of players is there, and systems are about to run for the first time.
  void onStart(Callback<void()> hook);
  /// The server wants to stop: finish soon.
  void onDrain(Callback<void()> hook);
  /// Runs however the match ends, before the leave hooks, while the world is whole.
  void onClose(Callback<void(EndReason)> hook);
  /// Ends the match at the end of this tick. Players are told `message`.
  void close(std::string message = {});

  // Input and messages.

  /// During set-up: which of the game's input types this match takes. By default, the first.
  template <class T>
  void useInput() {
    useInput(typeid(T));
  }

  /// `handler(Player&, const T&)`; a third parameter gets the tick that the client showed.
  template <class T, class Handler>
  void onMessage(Handler handler) {
    setHandler(typeid(T), false,
               [body = std::move(handler)](Player& from, const void* message, std::uint64_t tick,
                                           const Reply&) mutable {
                 callWithOptional(body, tick, from, *static_cast<const T*>(message));
               });
  }
  /// `handler(Player&, const T&)` returns the answer; or `handler(Player&, const T&, Reply)` gives it later.
  template <class T, class Handler>
  void onRequest(Handler handler) {
    setHandler(typeid(T), true,
               [body = std::move(handler)](Player& from, const void* request, std::uint64_t,
                                           const Reply& reply) mutable {
                 if constexpr (std::is_invocable_v<Handler&, Player&, const T&>) {
                   reply.send(body(from, *static_cast<const T*>(request)));
                 } else {
                   body(from, *static_cast<const T*>(request), reply);
                 }
               });
  }

  /// To every player and spectator.
  template <class T>
  void sendToAll(const T& message) {
    send(typeid(T), &message, std::nullopt, std::nullopt);
  }
  /// To the players of one team.
  template <class T>
  void sendToTeam(TeamId team, const T& message) {
    send(typeid(T), &message, team, std::nullopt);
  }
  /// To those who see the entity. Send it before despawning the entity.
  template <class T>
  void sendAbout(Entity entity, const T& message) {
    send(typeid(T), &message, std::nullopt, entity);
  }

  /// Handles a command from the admin API or another match. What it returns is the operator's answer.
  void onCommand(std::string name, Callback<std::string(const std::string& argument)> handler);
  /// Gives another match of this server a command, at its next tick. Nothing happens if it is gone.
  void tell(std::string matchId, std::string command, std::string argument = {});

  // Who sees what. Match-wide state is a resource of the world: see `Game::replicateState`.

  /// Players see only what is within a radius of their focus.
  /// `Position` is a replicated component with the fields x, y and perhaps z, or with a vector field.
  template <class Position>
  void setInterest(const Interest& interest) {
    setInterest(typeid(Position), interest);
  }
  /// Adds a rule, which is asked at each snapshot, for each viewer and each entity that it would otherwise
  /// see. An entity must pass every rule. The debugger names a rule by `where`.
  RuleId setRule(std::function<bool(const Player&, Entity)> rule,
                 std::source_location where = std::source_location::current());
  /// As `setRule`, but asked once for a whole team, whose members then share encoded bytes.
  RuleId setTeamRule(std::function<bool(TeamId, Entity)> rule,
                     std::source_location where = std::source_location::current());
  /// Nothing happens if it has been removed already.
  void removeRule(RuleId rule);

  // Timers. They count game time, which stands still while the match waits or is paused.

  /// Runs `work` once, before the systems of the first later tick at which `delay` has passed.
  TimerId after(std::chrono::duration<double> delay, Callback<void()> work,
                std::source_location where = std::source_location::current());
  /// The same after each `period`, without drifting, and at most once in a tick.
  TimerId every(std::chrono::duration<double> period, Callback<void()> work,
                std::source_location where = std::source_location::current());
  /// The same two with data, declared by `Game::timer`, in place of a function. A checkpoint can hold these.
  template <class T>
    requires(!std::invocable<T&>)
  TimerId after(std::chrono::duration<double> delay, T data) {
    return addTimer(delay, false, typeKey<T>, std::make_shared<T>(std::move(data)));
  }
  template <class T>
    requires(!std::invocable<T&>)
  TimerId every(std::chrono::duration<double> period, T data) {
    return addTimer(period, true, typeKey<T>, std::make_shared<T>(std::move(data)));
  }
  /// `handler(const T&)` runs for each timer that carries a T.
  template <class T, std::invocable<const T&> Handler>
  void onTimer(Handler handler) {
    setTimerHandler(typeKey<T>, [body = std::move(handler)](const void* data) mutable {
      body(*static_cast<const T*>(data));
    });
  }
  /// False if it had run or been cancelled already. A timer may cancel itself.
  bool cancel(TimerId timer);

  // Jobs.

  /// Runs `work` off the tick, after this match's earlier jobs and even if the match ends, so it must own
  /// all that it uses. It returns a `std::string` or nothing. `done` runs in a later tick, if there is one.
  /// What a player's leave starts is finished before what the same user's next join starts. The log names a
  /// job by `where`. One that a restart cuts short runs again, so `work` may take its `const JobId&`.
  template <class Work>
    requires std::invocable<Work&> || std::invocable<Work&, const JobId&>
  void startJob(Work work, Callback<void(const JobResult&)> done = {},
                std::source_location where = std::source_location::current()) {
    auto toText = [body = std::move(work)](const JobId& id) mutable -> std::string {
      if constexpr (std::is_void_v<decltype(callWithOptional(body, id))>) {
        return callWithOptional(body, id), std::string{};
      } else {
        return callWithOptional(body, id);
      }
    };
    addJob(std::move(toText), std::move(done), where);
  }

 private:
  friend class hosting::Rewinder;
  friend class hosting::Simulation;
  using MessageHandler = Callback<void(Player&, const void*, std::uint64_t, const Reply&)>;

  explicit Match(hosting::Simulation& simulation) : simulation_(&simulation) {}

  template <class Function, class Last, class... Args>
  static auto callWithOptional(Function& function, const Last& last, Args&... args) {
    if constexpr (std::is_invocable_v<Function&, Args&...>) {
      return function(args...);
    } else {
      return function(args..., last);
    }
  }

  void addLeaveHook(Callback<void(Player&, EndReason)> hook);
  void setTimerHandler(const TypeKey& type, Callback<void(const void*)> handler);
  TimerId addTimer(std::chrono::duration<double> time, bool repeats, const TypeKey& type,
                   std::shared_ptr<const void> data);
  void setBots(const BotRules& rules, const std::type_info* input, Callback<void(Player&, void*)> think);
  void useInput(const std::type_info& type);
  void setInterest(const std::type_info& position, const Interest& interest);
  void setHandler(const std::type_info& type, bool request, MessageHandler handler);
  void send(const std::type_info& type, const void* message, std::optional<TeamId> team,
            std::optional<Entity> about);
  void addJob(Callback<std::string(const JobId&)> work, Callback<void(const JobResult&)> done,
              std::source_location where);

  hosting::Simulation* simulation_;
};

}  // namespace matchwood
