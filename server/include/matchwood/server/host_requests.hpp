// What a host is asked, and what it answers.
#pragma once

#include "matchwood/server/authentication.hpp"
#include "matchwood/server/player.hpp"
#include "matchwood/transport/address.hpp"

namespace matchwood {

template <class T>
using Answer = std::function<void(Outcome<T>)>;

struct JoinRequest {
  JoinOptions options;
  /// From the backend, which vouches for the player: no authentication, and private matches open by id.
  std::optional<Identity> identity;
  /// If false, a join that would have to create a match fails as `RateLimited`.
  bool mayCreate = true;
  /// Kept until the ticket is used, replaced or expired, so that the caller can count unused ones.
  std::shared_ptr<void> lease;
  /// The UDP address to put first in the ticket.
  std::optional<transport::Address> tryFirst;
  /// Fails as `NotFound`, before any authentication, unless a match of that type and options has room.
  bool onlyIfOpen = false;
  /// Whose share of the host the join counts against, along with its user's. Without one it has no limits.
  std::optional<transport::Address> source;
};

/// Asked before a client's own move, with the address of its connection. It refuses the move, or else may set
/// the request's `mayCreate`, `lease` and `source`, and gives what to call with the outcome, if anything.
using AdmitMove = std::function<Outcome<Answer<JoinReply>>(
    const transport::Address& peer, JoinRequest& request, std::chrono::steady_clock::time_point now)>;

struct CreateRequest {
  std::string match;
  std::string key;  ///< While its match lasts, the same key gives the same match.
  Properties options;
  Properties data;
  bool isPrivate = false;
  std::vector<Identity> roster;      ///< If given, only these users get in, and their seats are held.
  std::chrono::seconds timeout{60};  ///< How long the match and the roster's seats wait.
};

struct MatchSummary {
  std::string id;
  std::string type;
  Properties options;
  MatchState state = MatchState::Running;
  std::uint32_t seats = 0;
  std::uint32_t players = 0;   ///< Connected.
  std::uint32_t reserved = 0;  ///< Seats held for those who have yet to connect.
  std::uint32_t dropped = 0;
  std::uint32_t spectators = 0;
  bool locked = false;
  bool isPrivate = false;
  std::uint64_t tick = 0;
  /// As its rules say, and 1, unless it cannot keep up.
  std::uint32_t snapshotInterval = 0;
  double pace = 1;
  std::uint32_t bots = 0;        ///< They take no seat from a person.
  std::optional<double> rating;  ///< The mean of its seats, in a type that has a `RatingRule`.
};

/// What a host is told of its place among several.
struct FleetPlace {
  /// Starts its match ids and WebSocket tickets, and its first `codeTagLength` characters start its codes.
  /// Eight characters of those in a match id.
  std::string tag;
  std::vector<transport::Address> publicAddresses;  ///< If empty, they stay as they are.
  std::size_t maxMatches = 0;

  static constexpr std::size_t tagLength = 8;
  static constexpr std::size_t codeTagLength = 2;
  bool operator==(const FleetPlace&) const = default;
};

/// What a host has to offer.
struct Vacancy {
  bool takesPlayers = false;      ///< It is neither draining, full nor overloaded.
  std::size_t moreMatches = 0;    ///< How many it may still open.
  std::vector<std::string> keys;  ///< Of the backend's matches.
};

struct CreateReply {
  std::string matchId;
  std::string code;
  bool created = false;  ///< False when the key had a match already.
};

enum class SeatState : std::uint8_t { Reserved, Connected, Dropped };
/// A name in snake_case.
std::string_view name(SeatState state);

struct PlayerDetail {
  PlayerId id = PlayerId::None;
  PlayerInfo info;
  SeatState state = SeatState::Reserved;
  TeamId team = TeamId::None;
  Entity entity;  ///< As `Player::entity`.
  // Of its present connection, if it has one.
  std::string address;
  std::chrono::nanoseconds roundTrip{};
  double loss = 0;
  std::uint64_t bytesSent = 0;
  std::uint64_t bytesReceived = 0;
};

struct MatchDetail {
  MatchSummary summary;
  std::string key;
  std::size_t entities = 0;
  std::vector<PlayerDetail> players;  ///< Spectators too.
  std::vector<SystemTiming> systems;
  std::vector<std::pair<std::string, std::uint64_t>> bytesByComponent;
  std::vector<PlayerDetail> bots;
};

struct SeatList {
  struct Holder {
    PlayerId id;
    std::string name, userId;
    bool spectator;
    SeatState state;
  };
  std::string matchId, type;
  std::vector<Holder> holders;
};

}  // namespace matchwood
