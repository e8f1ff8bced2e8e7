// Everything that a game declares: its components and resources (see `GameTypes`), its inputs and messages,
// and its types of match.
//
//   mw::Game game{"dots"};
//   game.replicate<Position>("position", {mw::field("x", &Position::x).range(0, 200).step(0.01)});
//   game.input<Steer>({mw::field("dx", &Steer::dx).range(-1, 1)});
//   game.match("dots", {.seats = 8}, [](mw::Match& match) {
//     match.onJoin([](mw::Player& player) { player.spawn(Position{100}); });
//   });
//
// A wrong declaration throws `std::invalid_argument`, naming it.
#pragma once

#include <limits>

#include "matchwood/protocol/vectors.hpp"
#include "matchwood/replication/interest.hpp"
#include "matchwood/replication/scene_serializer.hpp"
#include "matchwood/server/authentication.hpp"
#include "matchwood/server/declared.hpp"
#include "matchwood/server/match.hpp"

namespace matchwood {

/// What holds for all of a game's matches.
struct GameOptions {
  std::uint32_t ticksPerSecond = 60;
  /// In how many of a server's matches a signed-in user plays at once. One more ends the oldest seat.
  std::uint32_t seatsPerUser = 1;
};

/// When the players of a public, unlocked match count as waiting, and so may be moved in with others who
/// wait.
enum class MergeRule : std::uint8_t {
  WhenShort,  ///< It lacks `minPlayers`, and has either not started or has one player left.
  WhileOpen,  ///< It has a free seat. For a game that is played only when full, or that locks as play begins.
  Never,
};

/// Players meet those of about their own rating, and then, the longer they wait, those further from it.
struct RatingRule {
  std::string key = "rating";  ///< In `PlayerInfo::data`, which no client can set.
  double unrated = 1000;       ///< For a player whose data has no such number.
  double within = 100;         ///< How far a player may be from a match's mean, at first.
  double perSecond = 20;       ///< Added to that while the match waits for players.
  double limit = std::numeric_limits<double>::infinity();  ///< Where it stops growing.
};

/// What holds for every match of one type: see `Game::match`.
struct MatchRules {
  std::uint32_t seats = 16;            ///< The most players, with those who have dropped or are on their way.
  std::uint32_t minPlayers = 0;        ///< The match waits until this many are connected.
  std::uint32_t spectators = 0;        ///< How many may watch without a seat.
  std::uint32_t snapshotInterval = 2;  ///< In ticks.
  std::chrono::milliseconds grace{30'000};     ///< How long a dropped player keeps its seat.
  std::chrono::milliseconds keepWhenEmpty{0};  ///< How long an empty match waits for someone new.
  std::size_t budget = defaultBudget;          ///< Bytes a second to each client.
  bool clientsMayCreate = true;                ///< If not, only the backend and `Player::moveTo` do.
  MergeRule merge = MergeRule::WhenShort;
  /// The game declares all of such a match's state, so that it can be restored at any age, into any build.
  bool checkpoints = false;
  /// One that has a key sleeps on disk when it is empty, and wakes at the next join. It needs `checkpoints`.
  bool persistent = false;
  std::optional<RatingRule> rating;  ///< With one, players meet by rating.
};

struct MatchType {
  std::string name;
  MatchRules rules;
  std::function<void(Match&)> setUp;
};

/// It must outlive the server, and not change once that has started.
class Game : public GameTypes {
 public:
  explicit Game(std::string name, const GameOptions& options = {});

  /// What a client sends each tick. A value-initialized T stands for "no input".
  template <class T>
  void input(const Fields<T>& fields) {
    input<T>("input", fields);
  }
  /// One of several: see `Match::useInput`.
  template <class T>
  void input(const std::string& name, const Fields<T>& fields) {
    addInput(declare<T>(name, fields), hosting::inputAccess<T>);
    // A saved scene says which entities are steered, and not what keys were down.
    add(describeComponent<T>(TypeUse::Save, "(input " + name + ")", asTag));
    declared_.kept.push_back({describeComponent<T>(TypeUse::Save, "(keys " + name + ")", fields)});
    declared_.rebuilt.insert(&componentType<T>);
  }

  /// Declares a message. Its options say who may send it, how often, and whether it is reliable.
  template <class T>
  void message(std::string name, const Fields<T>& fields = {}, const MessageOptions& options = {}) {
    addMessage(declare<T>(std::move(name), fields), options, &hosting::withTemporary<T>);
  }
  /// A reliable message from a client, and the type that answers it.
  template <class T, class Answer>
  void request(const std::string& name, const Fields<T>& fields, const Fields<Answer>& answerFields,
               const MessageOptions& options = {}) {
    addRequest(declare<T>(name, fields), declare<Answer>(name + "_reply", answerFields), options,
               &hosting::withTemporary<T>);
  }

  // Checkpoints hold whatever is replicated, hashed or saved, and these.

  /// What a timer can carry in place of a function: see `Match::onTimer`.
  template <std::default_initializable T>
  void timer(const std::string& name, const Fields<T>& fields = {}) {
    addKept(hosting::describeKept(hosting::Kept::Timer, name, fields));
  }
  /// An event that a system's `EventReader` may have yet to read when a tick ends.
  template <std::default_initializable T>
  void saveEvent(const std::string& name, const Fields<T>& fields = {}) {
    hosting::KeptType type = hosting::describeKept(hosting::Kept::Event, name, fields);
    type.backlog = &field_detail::listAccess<std::vector<T>>;
    addKept(std::move(type));
  }
  /// A type that `Player::state` may hold.
  template <std::default_initializable T>
  void savePlayerState(const std::string& name, const Fields<T>& fields = {}) {
    hosting::KeptType type = hosting::describeKept(hosting::Kept::PlayerState, name, fields);
    type.inState = [](std::any& state) -> void* {
      T* held = std::any_cast<T>(&state);
      return held ? held : &state.emplace<T>();
    };
    addKept(std::move(type));
  }
  /// Leaves out the members of a component that are not declared otherwise. A restored entity has their
  /// defaults, for `Match::onRestore` to fill in.
  template <std::default_initializable T>
  void rebuild(std::string name) {
    save<T>(std::move(name), asTag);
    declared_.rebuilt.insert(&componentType<T>);
  }
  /// The same for resources of that type, which the set-up or `Match::onRestore` makes again.
  template <class T>
  void rebuildState() {
    declared_.rebuilt.insert(&typeKey<T>);
  }
  /// Lets checkpoints have a type or a field, such as "ship.fuel", that the game no longer declares.
  void retire(std::string path) { declared_.retired.insert(std::move(path)); }

  /// A type of match. `setUp` runs for each new or restored one, and adds its hooks, systems and resources.
  void match(std::string name, const MatchRules& rules, std::function<void(Match&)> setUp);

  /// Decides who a joining player is; without it, all are guests. It runs between ticks, so it must not
  /// block: hand `reply` to whatever does the waiting.
  void authenticate(std::function<void(const JoinOptions&, AuthReply reply)> hook);

  /// Runs once on the root world, to bind resources that every match reads and none changes.
  void onStart(std::function<void(World& root)> hook);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint32_t ticksPerSecond() const { return options_.ticksPerSecond; }
  [[nodiscard]] std::uint32_t seatsPerUser() const { return options_.seatsPerUser; }
  [[nodiscard]] const std::vector<MatchType>& matchTypes() const { return matchTypes_; }
  /// Null when there is none of that name.
  [[nodiscard]] const MatchType* matchType(std::string_view name) const;
  /// What clients are told at join.
  [[nodiscard]] Schema schema() const;
  [[nodiscard]] const hosting::Declared& declared() const { return declared_; }

 private:
  void addKept(hosting::KeptType type);
  void addInput(const Declaration& declaration, const hosting::InputAccess& access);
  void addMessage(const Declaration& declaration, const MessageOptions& options,
                  hosting::WithTemporary withTemporary);
  void addRequest(const Declaration& request, const Declaration& answer, MessageOptions options,
                  hosting::WithTemporary withTemporary);

  std::string name_;
  GameOptions options_;
  std::vector<MatchType> matchTypes_;
  hosting::Declared declared_;
};

/// Saves and loads a match's scene, with every type that its game declares.
[[nodiscard]] SceneSerializer serializerFor(const Match& match);

}  // namespace matchwood
