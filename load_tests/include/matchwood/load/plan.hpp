// What a load test does: how many bots when, of which kinds, and what must hold.
#pragma once

#include <matchwood/client/client.hpp>

namespace matchwood::load {

inline constexpr std::size_t maxClients = 1'000'000;

/// Moves evenly from the last stage's number of bots to `clients`. With no duration it is a spike.
struct Stage {
  transport::Duration duration{};
  std::size_t clients = 0;
};

/// What one field of an input or a message is set to.
struct FieldPattern {
  enum class Kind : std::uint8_t {
    Constant,
    Random,  ///< Anywhere in its range, anew each period.
    Sweep,   ///< Through its range, once a period.
    Pulse,   ///< At its highest for `share` of each period, and otherwise at its lowest.
  };

  std::string path;  ///< Such as "stick.x".
  Kind kind = Kind::Constant;
  std::variant<double, std::string> value;  ///< Of a constant.
  transport::Duration period = std::chrono::seconds{1};
  double share = 0.5;
  std::string origin;  ///< Where it was written, for a mistake that only the game's schema reveals.
};

/// A message or a request that each bot of a group sends regularly.
struct MessagePattern {
  std::string name;
  transport::Duration every = std::chrono::seconds{1};
  std::vector<FieldPattern> fields;
  std::string origin;
};

/// The first two are means: each stay is drawn from half to one and a half times that.
struct Churn {
  std::optional<transport::Duration> leaveAfter;       ///< Leaves, and joins anew.
  std::optional<transport::Duration> dropAfter;        ///< Falls silent, and resumes its seat.
  transport::Duration away = std::chrono::seconds{1};  ///< Before it comes back.
};

/// Bots that behave alike. In `join` and in messages, "{n}" stands for a bot's number.
struct Group {
  std::string name = "bots";
  double weight = 1;  ///< Its part of the bots, against the other groups'.
  JoinOptions join;   ///< Without a destination, bots ask for the server's first match type.
  std::vector<std::string> credentials;           ///< One for each bot, in place of `join.credentials`.
  std::optional<transport::LinkConditions> link;  ///< Simulated, in each direction.
  std::vector<FieldPattern> input;                ///< The other numbers walk at random.
  std::vector<MessagePattern> messages;
  Churn churn;
  std::string bot;  ///< One of `Plan::bots`, to play in place of the random walk.
};

/// What a game's own bot is made with. It may keep a copy.
struct BotContext {
  Client& client;      ///< Has not joined yet, so types can be declared. It always decodes.
  std::size_t index;   ///< From 0, among the bots that play at one time.
  std::uint64_t seed;  ///< Its own, drawn from the plan's.
  /// Counts a value, from 0 up, of one of `Plan::measures`.
  std::function<void(std::string_view measure, double value)> record;
};

/// A game's own bot. Each stays on one thread, but different bots run on different threads.
class Behavior {
 public:
  virtual ~Behavior() = default;
  /// Called before each input packet. An exception ends the run.
  virtual void act(transport::Time now) = 0;
};

using BehaviorFactory = std::function<std::unique_ptr<Behavior>(const BotContext&)>;

/// Makes a `T` from each bot's context.
template <std::derived_from<Behavior> T>
BehaviorFactory behavior() {
  return [](const BotContext& context) { return std::make_unique<T>(context); };
}

struct Plan {
  std::string name = "Load test";
  std::string url = "http://127.0.0.1:7780";
  std::size_t clients = 16;
  double joinsPerSecond = 500;
  transport::Duration duration = std::chrono::seconds{10};  ///< From when all have joined.
  std::vector<Stage> stages;                                ///< If any, they replace the three above.
  std::vector<Group> groups = std::vector<Group>(1);
  double verify = 1;  ///< The share of bots that decode and check state.
  std::uint64_t seed = 1;
  std::size_t threads = 0;  ///< By default one for each 512 bots, up to one a core.
  std::vector<std::string> thresholds;
  std::string caFile;                           ///< Certificates to trust in place of the system's.
  std::string apiKey;                           ///< Lifts the server's limits on one source.
  std::map<std::string, BehaviorFactory> bots;  ///< The game's own, by the name that a group gives.
  std::vector<std::string> measures;            ///< What those record, reported under "custom".
  /// Sees each bot's client before it joins, on that bot's thread, to add callbacks of its own.
  std::function<void(Client&, std::size_t index)> onClient;

  /// The most bots at one time.
  [[nodiscard]] std::size_t peak() const;
  /// The stages' time in all, or else `duration`.
  [[nodiscard]] transport::Duration length() const;
  /// Scales the stages in proportion, or else sets `clients`.
  void setPeak(std::size_t most);
  /// Scales the stages in proportion, or else sets `duration`.
  void setLength(transport::Duration time);
};

/// Reads a scenario file over `defaults`. Throws std::invalid_argument, naming the file and the line.
Plan readScenario(const std::string& file, Plan defaults = {});

}  // namespace matchwood::load
