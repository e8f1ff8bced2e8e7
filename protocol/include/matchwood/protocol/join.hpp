// The JSON of `POST /v1/join` and `POST /v1/leave`, and the errors of every HTTP API.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "matchwood/protocol/schema.hpp"

namespace matchwood {

/// Named text values. In JSON, numbers and booleans are taken as their text.
using Properties = std::map<std::string, std::string, std::less<>>;

inline constexpr std::size_t maxPlayerNameBytes = 64;
inline constexpr std::size_t maxProperties = 16;
inline constexpr std::size_t maxPropertyBytes = 256;
inline constexpr std::size_t maxCredentialsBytes = 8192;
inline constexpr std::size_t maxLeaves = 16;

enum class ErrorCode : std::uint8_t {
  BadRequest,
  WrongVersion,
  Unauthorized,  ///< The game's authentication said no.
  Refused,       ///< The match said no.
  UnknownMatchType,
  NotFound,
  WrongCode,  ///< A match code, party code or resume secret that fits nothing.
  MatchFull,
  MatchLocked,
  Conflict,
  RateLimited,
  Internal,
  ServerFull,
  Overloaded,
  Draining,
  Unavailable,  ///< Something that the request waited for gave no answer.
  Moved,        ///< The match is on another server now: see `ApiError::url`.
};

/// A name in snake_case: the JSON's `error`, and fit for a metric label.
std::string_view name(ErrorCode code);
int httpStatus(ErrorCode code);

struct ApiError {
  ErrorCode code = ErrorCode::Internal;
  std::string message;
  std::chrono::seconds retryAfter{0};  ///< Zero when asking again will not help.
  std::string url;                     ///< With `Moved`: the server to ask from now on.
};

/// A value, or why there is none.
template <class T = std::monostate>
class Outcome {
 public:
  Outcome(T value = {}) : held_(std::move(value)) {}
  Outcome(ApiError error) : held_(std::move(error)) {}

  /// True if it holds a value, which `*` and `->` then give.
  explicit operator bool() const { return held_.index() == 0; }
  T& operator*() { return std::get<0>(held_); }
  const T& operator*() const { return std::get<0>(held_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  /// Only when it holds no value.
  [[nodiscard]] const ApiError& error() const { return std::get<1>(held_); }

 private:
  std::variant<T, ApiError> held_;
};

enum class JoinMode : std::uint8_t {
  JoinOrCreate,
  Join,  ///< Only a match that exists.
  Create,
};

/// What a ticket is good for.
enum class TransportKind : std::uint8_t { Udp, WebSocket };

/// Names an earlier join, to give up whatever it got or may still get.
struct JoinClaim {
  std::string claim;    ///< That join's.
  std::string matchId;  ///< If it is known, so that a gateway need not ask every server.
};

/// What a player asks for. `resume`, `party`, `code`, `matchId` or `match` says where: the first that is set.
struct JoinOptions {
  std::string match;  ///< The match type.
  JoinMode mode = JoinMode::JoinOrCreate;
  Properties options;           ///< The match's. Players meet only when theirs are the same.
  bool isPrivate = false;       ///< Creates a match that is unlisted, and entered by its code.
  std::string matchId;          ///< Joins that very match.
  std::string code;             ///< Joins the private match that has this code.
  std::uint32_t partySize = 1;  ///< Holds this many seats; the others join with the reply's `party`.
  std::string party;            ///< Takes a seat that a party's first member has held.
  std::string resume;           ///< Takes back the seat that has this secret.
  bool spectate = false;        ///< Watches without a seat.
  std::string name;             ///< The player's, for display.
  Properties profile;           ///< The player's own choices, such as a skin. Not to be trusted.
  std::string credentials;      ///< For the game's authentication hook.
  TransportKind transport = TransportKind::Udp;
  std::uint32_t protocol = protocolVersion;
  // A `Client` sets these two.
  std::string claim;              ///< A random secret that names this join, and the resumes that follow it.
  std::vector<JoinClaim> leaves;  ///< Done first.
};

/// A reserved seat.
struct JoinReply {
  std::string matchId;
  std::string match;
  std::string ticket;  ///< For UDP, the connect token in standard base64.
  PlayerId player = PlayerId::None;
  std::string userId;
  std::string resume;
  std::string code;   ///< Of a private match.
  std::string party;  ///< When seats are held for others.
  bool created = false;
  std::uint32_t protocol = protocolVersion;
};

/// Says which limit or rule the options break, if any.
Outcome<> check(const JoinOptions& options);

/// Reads and checks a request's body. An error names the key at fault.
Outcome<JoinOptions> parseJoinOptions(std::string_view json);
/// The same for `POST /v1/leave`.
Outcome<std::vector<JoinClaim>> parseLeaves(std::string_view json);
/// Reads the answer to a join: the reply, or the server's error.
Outcome<JoinReply> parseJoinReply(int status, std::string_view json);

/// The claim of a join that named none, such as a backend's: the end of its ticket, which is part of a key.
std::string claimOfTicket(std::string_view ticket);

std::string toJson(const JoinOptions& options);
std::string toJson(const std::vector<JoinClaim>& leaves);
std::string toJson(const JoinReply& reply);
/// `{"error", "message"}`, and `retry_after` in seconds when it is not zero.
std::string toJson(const ApiError& error);

}  // namespace matchwood
