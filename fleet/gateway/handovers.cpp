#include "handovers.hpp"

namespace matchwood::serving::gateway {
namespace {

/// The other server may have a long journal to replay.
constexpr std::chrono::minutes departureTimeout{5};

// Agones labels an old build's servers only a few at a time, but it starts no more of them.
bool mayFollow(const Server& source, const Server& target) {
  return &target != &source && !target.labelled &&
         (target.build == source.build || target.created >= source.created);
}

}  // namespace

void Handovers::review(const ServerPtr& source) {
  const std::int64_t wanted = std::min<std::int64_t>(source->toMove, config_.movesAtOnce - source->moves);
  for (std::int64_t count = source->allocations; count < wanted; ++count) {
    ++source->allocations;
    allocator_.allocateAmong([source](const Server& target) { return mayFollow(*source, target); },
                             [this, source](const Outcome<ServerPtr>& target) {
                               --source->allocations;
                               if (target && !source->down) offer(source, *target);
                             });
  }
}

void Handovers::offer(const ServerPtr& source, const ServerPtr& target) {
  --source->toMove;
  ++source->moves;
  Call call{.method = "POST",
            .url = "/v1/departures",
            .body = Json{{"to", target->url()}}.dump(),
            .timeout = departureTimeout};
  call.giveUp = [source] { return source->down; };
  directory_.call(source, std::move(call), [this, source, target](const CallResult& answer) {
    --source->moves;
    if (answer.ok()) {
      ++counts_.moved;
      target->guests[textIn(jsonOf(answer), {"match_id"})] = std::chrono::steady_clock::now();
    } else if (answer.status != 404) {  // another gateway's offer took the last match
      ++counts_.failed;
    }
    directory_.poll(target);
    directory_.poll(source);
  });
}

}  // namespace matchwood::serving::gateway
