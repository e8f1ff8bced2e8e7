// What a gateway knows of one game server. All of it is a hint: the server has the last word on every seat.
#pragma once

#include <matchwood/fleet/json_parts.hpp>
#include <set>

#include "config.hpp"

namespace matchwood::serving::gateway {

/// A match type and options. Players meet only within one.
using Pool = std::pair<std::string, Properties>;

/// A server's free seats in one pool.
struct Opening {
  std::int64_t seats = 0;
  std::int64_t together = 0;  ///< The most in one match.
  Time learned;               ///< When this gateway last added to them. Older news does not count.
};

/// The server's answer to `GET /v1/report`.
struct Report {
  Time asked;
  Json status;
  Json types;
  std::int64_t matches = 0;
  std::int64_t players = 0;
  std::int64_t moreMatches = 0;
  std::vector<std::pair<Pool, Json>> openMatches;
  std::set<std::string> keyDigests;
};

struct Server {
  std::string name;
  std::string tag;
  std::string build;       ///< Its GameServerSet.
  std::string created;     ///< As Kubernetes writes a time, which sorts as text.
  std::string address;     ///< Its pod's, with the public HTTP port.
  bool allocated = false;  ///< Agones will not delete it under a match.
  std::optional<Time>
      labelled;             ///< When Agones marked it as of an old build, which the allocator passes over.
  bool superseded = false;  ///< It is of an old build, and the fleet can do without it.
  bool listed = true;
  Time found = std::chrono::steady_clock::now();
  bool warnedOf = false;
  std::string apiKey;  ///< The one with which it last reported.

  std::optional<Report> report;
  std::optional<Time> polled;  ///< When the last poll that has ended began.
  bool polling = false;
  bool down = false;     ///< The last call got no answer.
  bool refuses = false;  ///< It is draining, full or overloaded.
  std::map<Pool, Opening> openings;
  std::int64_t spareRooms = 0;  ///< As reported, less the matches that this gateway has placed there since.
  /// The ids, and the digests of the codes, that lead here though they bear another's tag; each as last seen.
  std::map<std::string, Time> guests;
  std::int64_t toMove = 0;  ///< As reported, less the matches that this gateway has found a server for since.
  int allocations = 0, moves = 0;  ///< Under way for its matches, by this gateway.

  [[nodiscard]] std::string url() const { return "http://" + address; }
  [[nodiscard]] bool drains() const { return report && partOf(report->status, {"draining"}) == true; }
  [[nodiscard]] bool takesPlayers() const { return !superseded && !down && !refuses; }
};

using ServerPtr = std::shared_ptr<Server>;

}  // namespace matchwood::serving::gateway
