#include "keys.hpp"

#include <matchwood/fleet/json_parts.hpp>
#include <matchwood/fleet/names.hpp>
#include <matchwood/support/ids.hpp>

namespace matchwood::serving::gateway {
namespace {

constexpr const char* leaseFleetLabel = "matchwood/fleet";
constexpr const char* leaseMatchAnnotation = "matchwood/match";
constexpr int maxClaimRounds = 10;
constexpr int parallelSweepers = 8;

std::string holderOf(const Json& lease) { return textIn(lease, {"spec", "holderIdentity"}); }
std::string matchOf(const Json& lease) {
  return textIn(lease, {"metadata", "annotations", leaseMatchAnnotation});
}
CallResult noAnswerFromHolder() { return answerOf(noAnswerFrom("the server that has this key")); }

}  // namespace

MatchKeys::MatchKeys(const GatewayConfig& config, Caller& caller, Kubernetes& kubernetes,
                     Directory& directory, Allocator& allocator)
    : config_{config},
      caller_{caller},
      kubernetes_{kubernetes},
      directory_{directory},
      allocator_{allocator},
      path_{kubernetes.pathOf("coordination.k8s.io", "leases")} {}

void MatchKeys::create(const std::string& key, Call call, Caller::Done done) {
  const auto claim =
      std::make_shared<Claim>(Claim{config_.fleet + '-' + digestOf(key), std::move(call), std::move(done)});
  std::deque<ClaimPtr>& queue = claims_[claim->name];
  queue.push_back(claim);
  if (queue.size() == 1) read(claim);
}

void MatchKeys::finish(const ClaimPtr& claim, const CallResult& answer) {
  claim->done(answer);
  std::deque<ClaimPtr>& queue = claims_.at(claim->name);
  queue.pop_front();
  if (answer.status == 503) {
    // Each would wait as long for the same answer.
    for (const ClaimPtr& other : std::exchange(queue, {})) other->done(answer);
  }
  if (!queue.empty()) return read(queue.front());
  claims_.erase(claim->name);
}

void MatchKeys::read(const ClaimPtr& claim) {
  if (++claim->rounds > maxClaimRounds) return finish(claim, answerOf(noCapacity()));
  kubernetes_.send("GET", path_ + '/' + claim->name, nullptr, [this, claim](const CallResult& result) {
    claim->lease = result.ok() ? jsonOf(result) : Json{};
    if (result.status == 404) return moveToNewServer(claim);
    if (!result.ok()) return finish(claim, answerOf(noAnswerFrom("Kubernetes")));
    const std::vector<ServerPtr> hosts = directory_.withGuest(matchOf(claim->lease));
    if (!hosts.empty()) return ask(claim, hosts.front());
    directory_.lookUp(holderOf(claim->lease), [this, claim](const Outcome<ServerPtr>& holder) {
      if (!holder) return finish(claim, answerOf(holder.error()));
      *holder ? ask(claim, *holder) : search(claim, nullptr);
    });
  });
}

void MatchKeys::search(const ClaimPtr& claim, const ServerPtr& silent) {
  if (matchOf(claim->lease).empty()) return moveToNewServer(claim);
  directory_.whenCurrent([this, claim, silent] {
    const std::vector<ServerPtr> hosts = directory_.withGuest(matchOf(claim->lease));
    if (!hosts.empty() && !hosts.front()->down && ++claim->rounds <= maxClaimRounds)
      return ask(claim, hosts.front());
    if (silent || !hosts.empty() || directory_.hasGaps()) return finish(claim, noAnswerFromHolder());
    moveToNewServer(claim);
  });
}

void MatchKeys::moveToNewServer(const ClaimPtr& claim) {
  if (++claim->rounds > maxClaimRounds) return finish(claim, answerOf(noCapacity()));
  allocator_.allocate([this, claim](const Outcome<ServerPtr>& server) {
    if (!server) return finish(claim, answerOf(server.error()));
    write(claim, **server, "", [this, claim, server] { ask(claim, *server); });
  });
}

void MatchKeys::ask(const ClaimPtr& claim, const ServerPtr& server) {
  directory_.call(server, claim->call, [this, claim, server](const CallResult& answer) {
    Json body = jsonOf(answer);
    if (isForward(answer)) {
      const ServerPtr target = directory_.targetOf(answer);
      return target && ++claim->rounds <= maxClaimRounds ? ask(claim, target) : search(claim, server);
    }
    if (answer.status == 0) return search(claim, server);
    if (isRefusal(answer)) {
      // A server looks the key up before it says that it is draining or full, but not always before
      // "overloaded".
      const bool hasNone = textIn(body, {"error"}) != name(ErrorCode::Overloaded);
      if (hasNone || matchOf(claim->lease).empty()) return moveToNewServer(claim);
      return finish(claim, noAnswerFromHolder());
    }
    const std::string match = textIn(body, {"match_id"});
    if (!answer.ok() || match.empty()) return finish(claim, answer);
    if (body["created"] == true) {
      claim->createdMatch = match;
      directory_.poll(server);
    }
    body["created"] = claim->createdMatch == match;
    const auto give = [this, claim, text = body.dump()] { finish(claim, {200, text}); };
    const bool isRecorded = matchOf(claim->lease) == match && holderOf(claim->lease) == server->name;
    isRecorded ? give() : write(claim, *server, match, give);
  });
}

void MatchKeys::write(const ClaimPtr& claim, const Server& server, const std::string& match,
                      Caller::Task then) {
  const bool isNew = claim->lease.is_null();
  Json lease = claim->lease;
  lease["apiVersion"] = "coordination.k8s.io/v1";
  lease["kind"] = "Lease";
  lease["metadata"]["name"] = claim->name;
  lease["metadata"]["labels"][leaseFleetLabel] = config_.fleet;
  lease["metadata"]["annotations"][leaseMatchAnnotation] = match;
  // A write that changed nothing would not get a new version.
  lease["metadata"]["annotations"]["matchwood/write"] = randomId();
  lease["spec"]["holderIdentity"] = server.name;
  kubernetes_.send(isNew ? "POST" : "PUT", isNew ? path_ : path_ + '/' + claim->name, lease,
                   [this, claim, then = std::move(then)](const CallResult& result) {
                     if (result.status == 409 || result.status == 404) return read(claim);
                     if (!result.ok()) return finish(claim, answerOf(noAnswerFrom("Kubernetes")));
                     claim->lease = jsonOf(result);
                     then();
                   });
}

// The pause after the list lets claims finish, and lets every server report again.
void MatchKeys::sweep() {
  kubernetes_.send("GET", path_ + kubernetes_.selecting(leaseFleetLabel), nullptr,
                   [this](const CallResult& result) {
                     const Json list = jsonOf(result);
                     const Json& leases = partOf(list, {"items"});
                     toSweep_.assign(leases.begin(), leases.end());
                     listedAt_ = std::chrono::steady_clock::now();
                     caller_.after(config_.sweepInterval, [this] {
                       sweepers_ = parallelSweepers;
                       for (int count = 0; count < parallelSweepers; ++count) sweepNext();
                     });
                   });
}

bool MatchKeys::isReported(const Json& lease) const {
  const std::string name = textIn(lease, {"metadata", "name"});
  const std::string digest = name.substr(name.rfind('-') + 1);
  return std::ranges::any_of(directory_.servers(), [&](const auto& entry) {
    return entry.second->report && entry.second->report->keyDigests.contains(digest);
  });
}

void MatchKeys::sweepNext() {
  if (toSweep_.empty()) {
    if (--sweepers_ == 0) sweep();
    return;
  }
  // In its own order, so that gateways share the work.
  std::swap(toSweep_[randomWord() % toSweep_.size()], toSweep_.back());
  const Json lease = std::move(toSweep_.back());
  toSweep_.pop_back();
  if (isReported(lease)) return caller_.after({}, [this] { sweepNext(); });
  directory_.lookUp(holderOf(lease), [this, lease](const Outcome<ServerPtr>& holder) {
    const auto isFresh = [&](const std::optional<Report>& report) {
      return report && report->asked > listedAt_;
    };
    if (!holder || (*holder && !isFresh((*holder)->report)) || isReported(lease) || directory_.hasGaps())
      return caller_.after({}, [this] { sweepNext(); });
    const std::string name = textIn(lease, {"metadata", "name"});
    Json options{{"apiVersion", "v1"}, {"kind", "DeleteOptions"}};
    options["preconditions"]["resourceVersion"] = textIn(lease, {"metadata", "resourceVersion"});
    kubernetes_.send("DELETE", path_ + '/' + name, options,
                     [this](const CallResult& /*result*/) { sweepNext(); });
  });
}

}  // namespace matchwood::serving::gateway
