#include "allocator.hpp"

#include <matchwood/fleet/json_parts.hpp>
#include <matchwood/fleet/names.hpp>
#include <matchwood/support/ids.hpp>

namespace matchwood::serving::gateway {
namespace {

constexpr std::size_t maxNamedServers = 16;
constexpr int maxContendedAttempts = 6;

}  // namespace

// A server with matches comes before a fresh one. The allocator would go on choosing one that is dead,
// draining or overloaded, and no selector can leave it out. So while there is one, the others are named.
Json Allocator::selectors() const {
  std::vector<const Server*> fit;
  bool anyUnfit = false;
  for (const auto& [tag, server] : directory_.servers()) {
    if (server->superseded || (server->report && !server->report->hasRoomForMatch)) continue;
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

  caller_.call(
      {.method = "POST",
       .url = config_.allocatorUrl + "/gameserverallocation",
       .body = request.dump(),
       .tls = {config_.allocatorCa, config_.allocatorCert, config_.allocatorKey}},
      [this, done, number](const CallResult& result) {
        // 409 is contention. A 429 can be too, when the only server with room is being written to.
        if ((result.status == 409 && number < maxContendedAttempts) ||
            (result.status == 429 && number == 1)) {
          const std::chrono::milliseconds pause{number * (20 + randomWord() % 40)};
          return caller_.after(pause, [this, done, number] { attempt(done, number + 1); });
        }
        if (result.status == 429) {
          ++counts_.noCapacity;
          outage_.end();
          return done(noCapacity());
        }
        const Json granted = jsonOf(result);
        if (ServerPtr server =
                result.ok() ? directory_.adopt(textIn(granted, {"gameServerName"}), granted) : nullptr) {
          ++counts_.granted;
          outage_.end();
          return done(std::move(server));
        }
        ++counts_.failed;
        outage_.begin(result.ok() ? CallResult{0, "the server has no PodIP address, or no port named http"}
                                  : result);
        done(noAnswerFrom("the allocator"));
      });
}

}  // namespace matchwood::serving::gateway
