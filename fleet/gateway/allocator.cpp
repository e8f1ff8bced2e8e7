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

}  // namespace

// A server with matches comes before a fresh one. The allocator would go on choosing one that is dead,
// draining or overloaded, and no selector can leave it out. So while there is one, the others are named.
Json Allocator::selectors() const {
  std::vector<const Server*> fit;
  bool anyUnfit = false;
  for (const auto& [tag, server] : directory_.servers()) {
    if (server->labelled || (server->report && server->report->moreMatches == 0)) continue;
    anyUnfit |= !server->takesPlayers();
    if (server->takesPlayers() && server->report) fit.push_back(server.get());
  }
  std::ranges::stable_sort(fit, std::greater{}, [](const Server* server) { return server->report->matches; });
  fit.resize(anyUnfit ? std::min(fit.size(), maxNamedServers) : 0);

  Json list = Json::array();
  const auto add = [&](const char* state, const Server* only) {
    Json& selector = list.emplace_back();
    selector["gameServerState"] = state;
    selector["matchLabels"]["agones.dev/fleet"] = config_.fleet;
    selector["matchLabels"][supersededLabel] = "false";
    if (only != nullptr) selector["matchLabels"][tagLabel] = only->tag;
    selector["counters"][roomsCounter]["minAvailable"] = "1";
  };
  if (!anyUnfit) add("ALLOCATED", nullptr);
  for (const Server* server : fit) add("ALLOCATED", server);
  for (const Server* server : fit) add("READY", server);
  add("READY", nullptr);
  return list;
}

void Allocator::attempt(const Done& done, int number) {
  Json request;
  request["namespace"] = config_.space;
  request["gameServerSelectors"] = selectors();
  request["counters"][roomsCounter] = {{"action", "Increment"}, {"amount", "1"}};
  // The fullest first, so that the others can empty.
  request["priorities"][0] = {{"type", "Counter"}, {"key", roomsCounter}, {"order", "Ascending"}};

  caller_.call({.method = "POST",
                .url = config_.allocatorUrl + "/gameserverallocation",
                .body = request.dump(),
                .tls = {config_.allocatorCa, config_.allocatorCert, config_.allocatorKey}},
               [this, done, number](const CallResult& result) {
                 const Json granted = jsonOf(result);
                 if (ServerPtr server = result.ok()
                                            ? directory_.adopt(textIn(granted, {"gameServerName"}), granted)
                                            : nullptr) {
                   ++counts_.granted;
                   outage_.end();
                   server->allocated = true;
                   --server->spareRooms;
                   return done(std::move(server));
                 }
                 // The batch's grants come a moment after its refusals.
                 caller_.after(std::chrono::milliseconds{50 + randomWord() % 50},
                               [this, done, number, result] { withoutGrant(done, number, result); });
               });
}

// The most room, so that gateways which cannot see each other's choices seldom overfill one.
ServerPtr Allocator::roomiest() const {
  ServerPtr best;
  for (const auto& [tag, server] : directory_.servers()) {
    if (server->allocated && server->takesPlayers() && server->spareRooms > (best ? best->spareRooms : 0))
      best = server;
  }
  return best;
}

void Allocator::withoutGrant(const Done& done, int number, const CallResult& answer) {
  const bool full = answer.status == 429;
  const bool worthAnother =
      full ? number < maxFullAttempts : isContention(answer) && number < maxContendedAttempts;
  ServerPtr server = roomiest();
  if (!server && worthAnother) return attempt(done, number + 1);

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
  if (!server) return done(full ? noCapacity() : noAnswerFrom("the allocator"));
  --server->spareRooms;
  done(std::move(server));
}

}  // namespace matchwood::serving::gateway
