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
  // Packed, and naming hidden entities too. A small one is in its outbox, and a large one is shared with the
  // sessions that it goes to.
  std::size_t offset = 0, size = 0;
  std::shared_ptr<const std::vector<std::uint8_t>> large;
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
  std::vector<std::uint8_t> smallOnes;
  std::size_t messageBytes = 0;
  std::vector<HostRequest> requests;

  void add(Outgoing message, std::span<const std::uint8_t> bytes) {
    constexpr std::size_t smallBytes = 256;
    message.offset = smallOnes.size();
    message.size = bytes.size();
    if (bytes.size() > smallBytes) {
      message.large = std::make_shared<const std::vector<std::uint8_t>>(bytes.begin(), bytes.end());
    } else {
      smallOnes.insert(smallOnes.end(), bytes.begin(), bytes.end());
    }
    messageBytes += bytes.size();
    messages.push_back(std::move(message));
  }
  [[nodiscard]] std::span<const std::uint8_t> bytesOf(const Outgoing& message) const {
    return message.large ? std::span{*message.large}
                         : std::span{smallOnes}.subspan(message.offset, message.size);
  }
  void clearMessages() {
    messages.clear();
    smallOnes.clear();
    messageBytes = 0;
  }
};

}  // namespace matchwood::hosting
