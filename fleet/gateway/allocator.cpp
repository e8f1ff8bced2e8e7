#include "allocator.hpp"

#include <matchwood/fleet/json_parts.hpp>
#include <matchwood/fleet/names.hpp>
#include <matchwood/support/ids.hpp>

namespace matchwood::serving::gateway {
namespace {

constexpr std::size_t maxNamedServers = 16;
/// Each takes a batch. One 429 may mean only that every server with room was granted in that batch.
constexpr int maxContendedAttempts = 6;
constexpr int maxFullAttempts = 2;

/// Contention is a 409, but a write conflict that outlasts the allocator's own tries is a plain 500.
bool isContention(const CallResult& answer) { return answer.status == 409 || answer.status == 500; }

bool mayBeGranted(const Server& server) {
  return !server.labelled && !(server.report && server.report->moreMatches == 0);
}

}  // namespace

std::vector<const Server*> Allocator::fitServers(const Filter& only) const {
  std::vector<const Server*> fit;
  for (const auto& [tag, server] : directory_.servers()) {
    if (mayBeGranted(*server) && server->takesPlayers() && server->report && (!only || only(*server)))
      fit.push_back(server.get());
  }
  std::ranges::stable_sort(fit, std::greater{}, [](const Server* server) { return server->report->matches; });
  fit.resize(std::min(fit.size(), maxNamedServers));
  return fit;
}

// A server with matches comes before a fresh one. The allocator would go on choosing one that is dead,
// draining or overloaded, and no selector can leave it out. So while there is one, the others are named.
Json Allocator::selectors(const Filter& only) const {
  const auto isUnfit = [](const auto& entry) {
    return mayBeGranted(*entry.second) && !entry.second->takesPlayers();
  };
  const bool byName = only || std::ranges::any_of(directory_.servers(), isUnfit);
  const std::vector<const Server*> fit = byName ? fitServers(only) : std::vector<const Server*>{};

  Json list = Json::array();
  const auto add = [&](const char* state, const Server* named) {
    Json& selector = list.emplace_back();
    selector["gameServerState"] = state;
    selector["matchLabels"]["agones.dev/fleet"] = config_.fleet;
    selector["matchLabels"][supersededLabel] = "false";
    if (named != nullptr) selector["matchLabels"][tagLabel] = named->tag;
    selector["counters"][roomsCounter]["minAvailable"] = "1";
  };
  if (!byName) add("ALLOCATED", nullptr);
  for (const Server* server : fit) add("ALLOCATED", server);
  for (const Server* server : fit) add("READY", server);
  if (!only) add("READY", nullptr);
  return list;
}

void Allocator::attempt(const Request& asked, int number) {
  Json request;
  request["namespace"] = config_.space;
  request["gameServerSelectors"] = selectors(asked.only);
  if (request["gameServerSelectors"].empty()) return asked.done(noCapacity());
  request["counters"][roomsCounter] = {{"action", "Increment"}, {"amount", "1"}};
  // The fullest first, so that the others can empty.
  request["priorities"][0] = {{"type", "Counter"}, {"key", roomsCounter}, {"order", "Ascending"}};

  caller_.call({.method = "POST",
                .url = config_.allocatorUrl + "/gameserverallocation",
                .body = request.dump(),
                .tls = {config_.allocatorCa, config_.allocatorCert, config_.allocatorKey}},
               [this, asked, number](const CallResult& result) {
                 const Json granted = jsonOf(result);
                 if (ServerPtr server = result.ok()
                                            ? directory_.adopt(textIn(granted, {"gameServerName"}), granted)
                                            : nullptr) {
                   ++counts_.granted;
                   outage_.end();
                   server->allocated = true;
                   --server->spareRooms;
                   return asked.done(std::move(server));
                 }
                 // The batch's grants come a moment after its refusals.
                 caller_.after(std::chrono::milliseconds{50 + randomWord() % 50},
                               [this, asked, number, result] { withoutGrant(asked, number, result); });
               });
}

// The most room, so that gateways which cannot see each other's choices seldom overfill one.
ServerPtr Allocator::roomiest(const Filter& only) const {
  ServerPtr best;
  for (const auto& [tag, server] : directory_.servers()) {
    if (only && !only(*server)) continue;
    if (server->allocated && server->takesPlayers() && server->spareRooms > (best ? best->spareRooms : 0))
      best = server;
  }
  return best;
}

void Allocator::withoutGrant(const Request& asked, int number, const CallResult& answer) {
  const bool full = answer.status == 429;
  const bool worthAnother =
      full ? number < maxFullAttempts : isContention(answer) && number < maxContendedAttempts;
  ServerPtr server = roomiest(asked.only);
  if (!server && worthAnother) return attempt(asked, number + 1);

  if (full) outage_.end();
  if (server && (full || isContention(answer))) {
    ++counts_.direct;
  } else if (full) {
    ++counts_.noCapacity;
  } else {
    ++counts_.failed;
    outage_.begin(answer.ok() ? CallResult{0, "the server has no PodIP address, or no port named http"}
                              : answer);
  }
  if (!server) return asked.done(full ? noCapacity() : noAnswerFrom("the allocator"));
  --server->spareRooms;
  asked.done(std::move(server));
}

}  // namespace matchwood::serving::gateway
