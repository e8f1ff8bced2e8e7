// Control messages: what a server and a client tell each other about the session, on the reliable channel.
#pragma once

#include <variant>

#include "matchwood/protocol/schema.hpp"

namespace matchwood {

/// The numbers are part of the wire format.
enum class MatchState : std::uint8_t {
  Waiting,  ///< For its minimum of players. Hooks and messages run; systems do not.
  Running,
  Paused,
};

/// Why a player is no longer in a match. The numbers are part of the wire format.
enum class EndReason : std::uint8_t {
  Left,
  Expired,  ///< It dropped, and did not resume in time.
  Kicked,
  Moved,
  Replaced,  ///< The same player connected again from elsewhere.
  Finished,  ///< The game closed the match.
  Empty,
  Closed,   ///< By an operator.
  Error,    ///< The game threw.
  TooSlow,  ///< The match could not keep up with the tick, or the client with its messages.
  Shutdown,
  Incompatible,  ///< The two sides' protocols or declarations differ.
  BadData,       ///< The other side broke the protocol.
  JoinFailed,    ///< Known to the client only.
};

/// Names in snake_case, fit for metric labels.
std::string_view name(MatchState state);
std::string_view name(EndReason reason);

namespace control {

/// In ticks: ten seconds at the highest tick rate.
inline constexpr std::uint32_t maxSnapshotInterval = 10'000;

/// The client's first message on each connection.
struct Hello {
  std::uint32_t protocol = protocolVersion;
  bool predicts = false;
  std::uint32_t stream = 0;    ///< Random, and the same on each connection that carries on the same messages.
  std::uint64_t received = 0;  ///< How many of the server's it has had.
  std::uint32_t partial = 0;   ///< And how many bytes of one that was coming in pieces.
  std::uint64_t schemaDigest = 0;  ///< From the welcome whose schema it has, if any.
};

/// The server's first message on each connection.
struct Welcome {
  std::uint32_t protocol = protocolVersion;
  std::uint32_t ticksPerSecond = 0;
  std::vector<std::uint8_t> schema;
  std::uint32_t timeoutMs = 0;     ///< The silence that ends a connection. Zero leaves the client its own.
  std::uint64_t received = 0;      ///< How many of the seat's messages it has had.
  std::uint16_t lastRequest = 0;   ///< A client that starts afresh numbers its requests from after this.
  std::uint64_t schemaDigest = 0;  ///< Tells one schema from another. Not zero, and below 2^53.
};

/// The client is in a match: after Welcome, and after each move.
struct Joined {
  std::string matchId;
  std::string match;
  std::string code;
  std::string userId;
  std::string resume;
  PlayerId player = PlayerId::None;
  std::uint64_t epoch = 0;  ///< Snapshots start when the client's packets carry it.
  std::uint64_t tick = 0;
  std::uint32_t snapshotInterval = 1;
  std::uint32_t graceMs = 0;
  std::optional<std::uint16_t> input;  ///< In the schema's inputs; none for a spectator.
  MatchState state = MatchState::Running;
  bool spectator = false;
  bool resumed = false;
  bool reconcile = false;  ///< The ids that the client holds still mean the same entities in `epoch`.
  /// Some that were sent will never come: the seat was another client's, or a move cut a transfer short.
  bool missedMessages = false;
};

/// How the match runs, whenever that changes. A match that cannot keep up first sends fewer snapshots, and
/// then runs its time slower. Each Joined puts the interval and the pace back to normal.
struct Status {
  MatchState state = MatchState::Running;
  std::uint32_t snapshotInterval = 0;  ///< In ticks; 0 for the one in Joined.
  float pace = 1;                      ///< Game seconds in a real second: above 0, and at most 1.
};

/// The last message of a session.
struct Ended {
  EndReason reason = EndReason::Closed;
  std::string message;
  bool missedMessages = false;  ///< Some of those before it were dropped.
};

/// The client asks for another match, with the JSON of a join.
struct Move {
  std::string request;
};

/// The JSON that a join would have been answered with, without a ticket.
struct MoveResult {
  std::uint16_t status = 0;
  std::string reply;
};

/// One datagram's worth of a match's last snapshot, which must not be lost.
struct LastState {
  std::uint16_t epoch = 0;
  std::uint32_t tick = 0;
  std::uint8_t flags = 0;  ///< `EnvelopeFlags`.
  std::vector<std::uint8_t> pages;
  bool reconcile = false;  ///< If `epoch` is new to the client, its entities carry on in it.
  bool last = false;       ///< No more of it follows.
};

using Message = std::variant<Hello, Welcome, Joined, Status, Ended, Move, MoveResult, LastState>;

/// A whole message for the reliable channel.
std::vector<std::uint8_t> encode(const Message& message);
/// Verifies and reads one.
std::optional<Message> decode(std::span<const std::uint8_t> bytes);

/// Names both versions.
std::string describeVersions(std::uint32_t client, std::uint32_t server);

}  // namespace control
}  // namespace matchwood
