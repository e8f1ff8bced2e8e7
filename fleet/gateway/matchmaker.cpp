#include "matchmaker.hpp"

#include <matchwood/fleet/json_parts.hpp>
#include "finder.hpp"

namespace matchwood::serving::gateway {
namespace {

constexpr int maxFailures = 5;
constexpr std::size_t maxMisses = 8;
/// How long a batch takes more joins, if none of them gets a seat.
constexpr std::chrono::seconds batchLifetime{2};

void finish(const Errand& errand, const CallResult& answer) { errand.done(answer, errand.allocated); }

bool wantsNewMatch(const JoinOptions& options) {
  return options.mode == JoinMode::Create || options.isPrivate;
}

}  // namespace

void Matchmaker::place(Errand errand) {
  const auto shared = std::make_shared<Errand>(std::move(errand));
  const JoinOptions& options = shared->join.options;
  if (!namesMatch(options)) return byType(shared);
  passToHolder(directory_, options, shared->call,
               [shared](const CallResult& answer) { finish(*shared, answer); });
}

void Matchmaker::byType(const ErrandPtr& errand) {
  if (errand->failures == maxFailures) return finish(*errand, answerOf(noCapacity()));
  const JoinOptions& options = errand->join.options;
  const Pool pool{options.match, options.options};
  const auto rules = directory_.overview().rulesOf(options.match);
  const bool onlyJoins = options.spectate || options.mode == JoinMode::Join;
  if (rules && !wantsNewMatch(options)) {
    ServerPtr server = withOpening(*errand, pool);
    while (!server && !errand->vacated.empty()) {
      if (errand->vacated.back()->takesPlayers()) server = errand->vacated.back();
      errand->vacated.pop_back();
    }
    if (!server && onlyJoins) server = worthAsking(*errand);
    if (server) return fill(errand, server, pool);
  }

  if (!rules || onlyJoins || options.partySize > rules->seats ||
      !(rules->clientsMayCreate || errand->join.identity)) {
    // No allocation would help, and a server says best why not.
    const ServerPtr server = directory_.overview().spokesman();
    if (!server || server->superseded) return finish(*errand, answerOf(noCapacity()));
    return send(errand, server, errand->call,
                [errand](const CallResult& answer) { finish(*errand, answer); });
  }
  if (!errand->join.mayCreate) {
    return finish(*errand, answerOf({ErrorCode::RateLimited, "too many matches were created from here",
                                     std::chrono::seconds{1}}));
  }
  errand->allocatorSaid ? withoutAllocation(errand, pool) : open(errand, pool, rules->seats);
}

ServerPtr Matchmaker::withOpening(const Errand& errand, const Pool& pool) const {
  if (errand.missed.size() >= maxMisses) return nullptr;
  const JoinOptions& options = errand.join.options;
  ServerPtr best;
  std::pair<bool, std::int64_t> bestRank;
  for (const auto& [tag, server] : directory_.servers()) {
    const auto opening = server->openings.find(pool);
    if (opening == server->openings.end() || !server->takesPlayers()) continue;
    // With the known seats given out it is still worth one call, since players have left meanwhile.
    const bool sure = opening->second.seats >= options.partySize && !options.spectate;
    if (opening->second.together < options.partySize || (!sure && errand.missed.contains(tag))) continue;
    const std::pair<bool, std::int64_t> rank{sure, server->report ? server->report->players : 0};
    if (best && rank <= bestRank) continue;
    best = server;
    bestRank = rank;
  }
  return best;
}

// Reports leave out full matches, which take spectators, and may be a moment old.
ServerPtr Matchmaker::worthAsking(const Errand& errand) const {
  if (errand.missed.size() >= maxMisses) return nullptr;
  for (const auto& [tag, server] : directory_.servers()) {
    if (server->takesPlayers() && server->report && server->report->matches > 0 &&
        !errand.missed.contains(tag))
      return server;
  }
  return nullptr;
}

void Matchmaker::fill(const ErrandPtr& errand, const ServerPtr& server, const Pool& pool) {
  const JoinOptions& options = errand->join.options;
  const std::int64_t seats = options.spectate ? 0 : options.partySize;
  if (const auto opening = server->openings.find(pool); opening != server->openings.end())
    opening->second.seats -= seats;
  Call call = errand->call;
  call.headers.push_back(std::string{onlyIfOpenHeader} + ": 1");
  send(
      errand, server, std::move(call),
      [this, errand, server, pool, seats, sent = std::chrono::steady_clock::now()](const CallResult& answer) {
        if (answer.ok()) return finish(*errand, answer);
        const auto opening = server->openings.find(pool);
        if (opening != server->openings.end() && opening->second.learned < sent && seats > 0) {
          opening->second.seats += seats;
          if (answer.status == 404) opening->second.together = std::min(opening->second.together, seats - 1);
        }
        if (answer.status != 404) return finish(*errand, answer);
        ++retries_;
        errand->missed.insert(server->tag);
        byType(errand);
      });
}

void Matchmaker::open(const ErrandPtr& errand, const Pool& pool, std::int64_t seats) {
  const JoinOptions& options = errand->join.options;
  const auto current = batches_.find(pool);
  if (!wantsNewMatch(options) && current != batches_.end() &&
      current->second->seatsLeft >= options.partySize) {
    const BatchPtr batch = current->second;
    batch->seatsLeft -= options.partySize;
    return batch->server ? seat(errand, batch) : batch->waiting.push_back(errand);
  }

  const auto batch = std::make_shared<Batch>(Batch{pool, seats - options.partySize, {errand}});
  if (!wantsNewMatch(options)) batches_[pool] = batch;
  errand->allocated = true;
  allocator_.allocate([this, batch](const Outcome<ServerPtr>& server) {
    const std::vector<ErrandPtr> waiting = std::exchange(batch->waiting, {});
    if (server) {
      batch->server = *server;
      caller_.after(batchLifetime, [this, batch] { close(batch); });
      for (const ErrandPtr& each : waiting) seat(each, batch);
      return;
    }
    close(batch);
    for (const ErrandPtr& each : waiting) {
      each->allocated = false;
      each->allocatorSaid = server.error();
      each->missed.clear();
      byType(each);
    }
  });
}

// Players may have left a match since its server reported.
void Matchmaker::withoutAllocation(const ErrandPtr& errand, const Pool& pool) {
  const ServerPtr server = wantsNewMatch(errand->join.options) ? nullptr : worthAsking(*errand);
  server ? fill(errand, server, pool) : finish(*errand, answerOf(*errand->allocatorSaid));
}

void Matchmaker::seat(const ErrandPtr& errand, const BatchPtr& batch) {
  send(errand, batch->server, errand->call, [this, errand, batch](const CallResult& answer) {
    const JoinOptions& options = errand->join.options;
    // Now that there is a match, the batch's other seats are an opening like any other.
    if (answer.ok() && (close(batch) || (wantsNewMatch(options) && !options.isPrivate))) {
      Opening& opening = batch->server->openings[batch->pool];
      opening = {std::max(opening.seats, batch->seatsLeft), std::max(opening.together, batch->seatsLeft),
                 std::chrono::steady_clock::now()};
    }
    if (partOf(jsonOf(answer), {"created"}) == true) directory_.poll(batch->server);
    finish(*errand, answer);
  });
}

bool Matchmaker::close(const BatchPtr& batch) {
  const auto current = batches_.find(batch->pool);
  if (current == batches_.end() || current->second != batch) return false;
  batches_.erase(current);
  return true;
}

void Matchmaker::send(const ErrandPtr& errand, const ServerPtr& server, Call call, Caller::Done then) {
  // One that has yet to report may have started since it was last asked.
  call.giveUp = [server] { return server->down && server->report; };
  directory_.call(
      server, std::move(call), [this, errand, server, then = std::move(then)](const CallResult& answer) {
        if (answer.status != 0 && !isRefusal(answer)) return then(answer);
        ++retries_;
        ++errand->failures;
        std::erase_if(batches_, [&](const auto& entry) { return entry.second->server == server; });
        byType(errand);
      });
}

}  // namespace matchwood::serving::gateway
