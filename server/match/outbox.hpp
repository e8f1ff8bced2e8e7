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
  std::string reason;
  std::uint64_t tick = 0;
  std::uint64_t resets = 0;  ///< Its ids mean nothing after a later one.
  std::size_t firstWord = 0;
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
  std::vector<Word> words;  ///< The messages' values.
  std::vector<HostRequest> requests;

  void clearMessages() {
    messages.clear();
    words.clear();
  }
};

}  // namespace matchwood::hosting
