#include "leaves.hpp"

#include <matchwood/fleet/json_parts.hpp>
#include "finder.hpp"

namespace matchwood::serving::gateway {
namespace {

/// A join waits for this, so it is short.
constexpr std::chrono::seconds leaveTimeout{2};

struct Gathering {
  LeaveResult result;
  std::size_t awaited = 1;
  std::function<void(const LeaveResult&)> done;

  void countAnswer() {
    if (--awaited == 0) done(result);
  }
};

}  // namespace

bool needsSearch(const std::vector<JoinClaim>& leaves) {
  return std::ranges::any_of(leaves, [](const JoinClaim& leave) { return leave.matchId.empty(); });
}

void passOnLeaves(Directory& directory, const std::vector<JoinClaim>& leaves, bool maySearch,
                  std::function<void(const LeaveResult&)> done) {
  const auto gathering = std::make_shared<Gathering>(Gathering{.done = std::move(done)});
  const bool search = maySearch && needsSearch(leaves);
  gathering->result.complete = maySearch || !needsSearch(leaves);
  std::set<ServerPtr> holders;
  for (const JoinClaim& leave : leaves) {
    const std::vector<ServerPtr> servers = holdersOf(directory, leave.matchId);
    if (!servers.empty() && servers.front()->down) gathering->result.complete = false;
    holders.insert(servers.begin(), servers.end());
  }
  for (const auto& entry : directory.servers()) {
    const ServerPtr& server = entry.second;
    const bool named = holders.contains(server);
    if (server->down || !(named || search)) continue;
    ++gathering->awaited;
    directory.call(server,
                   {.method = "POST", .url = "/v1/leave", .body = toJson(leaves), .timeout = leaveTimeout},
                   [gathering, server, named](const CallResult& answer) {
                     LeaveResult& result = gathering->result;
                     const std::int64_t freed = numberIn(jsonOf(answer), {"freed"});
                     result.freed += freed;
                     result.complete = result.complete && answer.ok();
                     // A goodbye may have freed the seat already.
                     if (answer.ok() && (named || freed > 0)) result.vacated.push_back(server);
                     gathering->countAnswer();
                   });
  }
  gathering->countAnswer();
}

}  // namespace matchwood::serving::gateway
