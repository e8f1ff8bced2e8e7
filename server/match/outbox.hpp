// All that leaves a simulation: messages for its players, and requests to its host.
#pragma once

#include <algorithm>

#include "matchwood/protocol/messages.hpp"
#include "matchwood/replication/viewer.hpp"
#include "matchwood/server/tick_record.hpp"

namespace matchwood::hosting {

/// A message that the game has sent. Without `player`, `team` or `about` it is for all.
struct Outgoing {
  MessageKind kind = MessageKind::Plain;
  std::uint16_t type = 0;
  std::uint16_t request = 0;
  PlayerId player = PlayerId::None;
  std::optional<TeamId> team;
  std::optional<EntitySerial> about;
  std::uint64_t tick = 0;
  // Packed, with a serial for each entity that it names. A small one is in its outbox, and a large one is
  // shared with the sessions that it goes to.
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
/// The event whose hooks started a job.
struct JobOrigin {
  enum class Event : std::uint8_t { Other, Join, Leave };
  Event event = Event::Other;
  PlayerId player = PlayerId::None;
};
struct Job {
  std::uint64_t number;
  Callback<std::string()> work;
  std::source_location where;
  JobOrigin origin;
  bool awaited;  ///< The game wants its result.
};
/// Stands before all the jobs that a player's join starts.
struct Arrived {
  PlayerId player;
};
/// Stands after all the jobs that a player's leave has started.
struct Departed {
  PlayerId player;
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
using HostRequest = std::variant<request::Kick, request::Move, request::Tell, request::Job, request::Arrived,
                                 request::Departed, request::Answer, request::Lock, request::Close>;

/// What a client is told of a handler that threw. The exception may hold the game's secrets.
inline constexpr const char* handlerFailedNotice = "the server could not handle it";

/// A handler threw, and its message or command was refused.
struct HandlerFailure {
  PlayerId player;  ///< None for a command.
  std::string text;
};

struct Outbox {
  std::vector<Outgoing> messages;
  std::vector<std::uint8_t> smallOnes;
  std::size_t messageBytes = 0;
  std::vector<HostRequest> requests;
  std::vector<HandlerFailure> failures;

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

  struct Mark {
    std::ptrdiff_t messages, requests;
  };
  [[nodiscard]] Mark mark() const { return {std::ssize(messages), std::ssize(requests)}; }
  /// Drops what was added after `mark`, except the messages to `keep`.
  template <class Keep>
  void dropSince(Mark mark, Keep keep) {
    requests.erase(requests.begin() + mark.requests, requests.end());
    const auto drops = [&](const Outgoing& message) {
      if (keep(message)) return false;
      messageBytes -= message.size;
      return true;
    };
    messages.erase(std::remove_if(messages.begin() + mark.messages, messages.end(), drops), messages.end());
  }

  void clearMessages() {
    messages.clear();
    smallOnes.clear();
    messageBytes = 0;
  }
};

}  // namespace matchwood::hosting
