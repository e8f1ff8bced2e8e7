// The phases of a client's life, what each holds, and which can follow which.
//
//   Idle or Ended --join--> Requesting --> HasTicket --> AwaitingWelcome --> AwaitingMatch --> Playing
//         |                   ^   |          ^   |             |                  |              |
//         +------connect------|---|----------+   |             |                  |              |
//                             |   v              v             v                  v              v
//                          WaitingToRetry <------+-------------+------------------+--------------+
//
// A move leads from Playing to Playing, and any phase can lead to Ended.
#pragma once

#include <variant>

#include "input_clock.hpp"
#include "matchwood/client/client.hpp"

namespace matchwood::client_detail {

/// What the phases on the way to a match hand on to each other.
struct Attempt {
  enum class Goal : std::uint8_t {
    Join,
    RetryJoin,  ///< A connection failed before the greeting, and the server may have seated the player.
    Resume,
  };
  Goal goal = Goal::Join;
  Instant retryUntil = Instant::min();  ///< Like `giveUpAt`, on the clock of `Pauses::awake`.
  std::string lostBecause;
  std::uint32_t failures = 0;
  std::uint32_t hops = 0;  ///< From one server to the next, after a match that has moved.
};

using MoveCallback = std::function<void(const Outcome<JoinReply>&)>;

struct PendingMove {
  MoveCallback done;
  std::optional<JoinReply> granted;  ///< The next greeting then completes it.
};

namespace phase {

struct Idle {};
struct Requesting {
  Attempt attempt;
  std::unique_ptr<HttpCall> call;
  Instant giveUpAt = Instant::max();
};
struct WaitingToRetry {
  Attempt attempt;
  Instant retryAt;
};
/// Until a poll, which knows the time, finds the connection before this one closed.
struct HasTicket {
  Attempt attempt;
  std::string ticket;
  std::optional<Instant> obtained;  ///< At the earliest. Not known of a backend's ticket.
};
// A connection is shared, since a callback may end the phase while a packet is being read.
struct AwaitingWelcome {
  Attempt attempt;
  std::shared_ptr<ServerConnection> connection;
};
struct AwaitingMatch {
  Attempt attempt;
  std::shared_ptr<ServerConnection> connection;
};
struct Playing {
  std::shared_ptr<ServerConnection> connection;
  InputClock clock;
};
struct Ended {
  Ending ending;
};

template <class Phase, class... Choices>
concept OneOf = (std::same_as<Phase, Choices> || ...);

/// The transitions between a join and its end.
template <class From, class To>
concept LeadsTo = (OneOf<From, Requesting> && OneOf<To, HasTicket, WaitingToRetry>) ||
                  (OneOf<From, WaitingToRetry> && OneOf<To, Requesting>) ||
                  (OneOf<From, HasTicket> && OneOf<To, AwaitingWelcome, WaitingToRetry>) ||
                  (OneOf<From, AwaitingWelcome> && OneOf<To, AwaitingMatch, WaitingToRetry>) ||
                  (OneOf<From, AwaitingMatch, Playing> && OneOf<To, Playing, WaitingToRetry>);

}  // namespace phase

using Phase = std::variant<phase::Idle, phase::Requesting, phase::WaitingToRetry, phase::HasTicket,
                           phase::AwaitingWelcome, phase::AwaitingMatch, phase::Playing, phase::Ended>;

}  // namespace matchwood::client_detail
