// All that leaves a simulation: messages for its players, and requests to its host.
#pragma once

#include "matchwood/protocol/messages.hpp"
#include "matchwood/server/tick_record.hpp"

namespace matchwood::hosting {

/// A message that the game has sent. Without `player`, `team` or `about` it is for all.
struct Outgoing {
  MessageKind kind = MessageKind::Plain;
  std::uint16_t type = 0;
  std::uint16_t request = 0;
  PlayerId player = PlayerId::None;
  std::optional<TeamId> team;
  std::optional<NetId> about;
  std::uint64_t tick = 0;
  std::shared_ptr<const std::vector<std::uint8_t>> bytes;  ///< Packed, and naming hidden entities too.
};

namespace request {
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
}  // namespace request

/// What the game wants done outside the match, once its tick is over.
using HostRequest = std::variant<request::Kick, request::Move, request::Tell, request::Job, request::Answer,
                                 request::Lock, request::Close>;

struct Outbox {
  std::vector<Outgoing> messages;
  std::size_t messageBytes = 0;
  std::vector<HostRequest> requests;

  void clearMessages() {
    messages.clear();
    messageBytes = 0;
  }
};

}  // namespace matchwood::hosting
