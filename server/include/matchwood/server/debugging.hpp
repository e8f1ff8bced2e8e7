// What a debugger learns of a match: who sees what and why, and where its bytes and its time go. The admin
// API is built on this, and a test can ask the same of `TestServer::host()`.
#pragma once

#include <map>
#include <source_location>

#include "matchwood/replication/outlook.hpp"
#include "matchwood/server/host_requests.hpp"

namespace matchwood {

class Replicator;

/// Where the game added one of a match's rules of visibility.
struct RuleSource {
  std::source_location where;
  bool forTeams = false;
};
using RuleSources = std::map<RuleId, RuleSource>;

/// A match that stands still for the length of a call. Whoever reads it must change nothing.
struct MatchView {
  Match& match;
  const Replicator* replicator;  ///< Null in a replay, whose ids are not those that clients had.
  const RuleSources& rules;
  const Outlook* outlook = nullptr;  ///< Of the player who was asked about, if any.
};
using Look = Answer<const MatchView*>;

/// What one client's connection has carried.
struct ClientUsage {
  struct Messages {
    std::uint64_t count = 0, bytes = 0;
  };
  struct BothWays {
    Messages sent, received;
  };

  std::uint64_t bytesSent = 0, bytesReceived = 0;  ///< UDP payload, or WebSocket frames.
  std::uint64_t inputBytes = 0;
  SnapshotUsage state;
  std::map<std::uint16_t, BothWays> messages;  ///< By type. One that is sent counts when it is queued.
  std::size_t sendRate = 0;                    ///< Its budget, at the end.

  ClientUsage& operator+=(const ClientUsage& more);
};

/// The parts of a match's tick, in their order.
enum class TickStage : std::uint8_t { Receive, Simulate, Capture, Views, Rules, Journal, Encode, Send };
inline constexpr std::size_t tickStages = static_cast<std::size_t>(TickStage::Send) + 1;
/// A name in snake_case.
std::string_view name(TickStage stage);

/// Totals over a whole number of ticks.
struct MatchProfile {
  using Seconds = std::chrono::duration<double>;
  struct Rule {
    RuleSource source;
    std::uint64_t calls = 0;
    Seconds time{};  ///< Estimated from a sample of the calls.
  };

  Seconds duration{};
  std::uint64_t ticks = 0, snapshots = 0;
  std::map<PlayerId, ClientUsage> clients;
  std::array<Seconds, tickStages> stages{};
  std::map<RuleId, Rule> rules;
  std::vector<std::pair<std::string, Seconds>> systems;  ///< The mean of each one's runs that were timed.
};

}  // namespace matchwood
