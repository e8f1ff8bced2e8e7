#include "host/evacuation.hpp"

#include "host/log.hpp"

namespace matchwood::hosting {
namespace {

/// For another server to take any match.
constexpr std::chrono::seconds offerPatience{60};
constexpr std::chrono::seconds pauseAfterFailedMove{1};
constexpr int maxMoveRefusals = 3, maxMoveTries = 20;
/// So that it is still there to say where its last match went.
constexpr std::chrono::seconds forwardingTime{2};
constexpr std::chrono::milliseconds evacuationInterval{100};

}  // namespace

void Evacuation::noteDrain(bool isFirst) {
  if (!context_.isRetiring())
    halfTime_ = std::min(halfTime_, context_.now + (*context_.drainDeadline - context_.now) / 2);
  if (!isFirst || !expectsOffers_ || context_.fleetTag.empty()) return;
  lastProgress_ = context_.now;
  for (const auto& [number, slot] : matches_.all()) {
    if (!slot->verdict() && passages_.canLeave(*slot)) candidates_[slot->setup.id].isWorld = slot->isWorld;
  }
  for (const MatchSetup* world : worlds_.setups()) candidates_[world->id].isWorld = true;
  for (const auto& [id, candidate] : candidates_) context_.awaitingMove.insert(id);
}

bool Evacuation::isHere(const std::string& matchId) const {
  return matches_.withId(matchId) || worlds_.named({.matchId = matchId});
}

void Evacuation::update() {
  if (candidates_.empty() || context_.now < nextUpdate_) return;
  nextUpdate_ = context_.now + evacuationInterval;
  std::erase_if(candidates_, [this](const auto& entry) {
    return entry.second.nextTry != Instant::max() && !isHere(entry.first);
  });
  // A world would only fall asleep, on a disk that goes with its pod.
  const Instant patienceEnds = std::min(lastProgress_ + offerPatience, halfTime_);
  for (const auto& [id, candidate] : candidates_) {
    if (context_.now >= (candidate.isWorld ? *context_.drainDeadline : patienceEnds)) tell(id);
  }
}

void Evacuation::tell(const std::string& matchId) {
  MatchSlot* slot = matches_.withId(matchId);
  if (context_.awaitingMove.erase(matchId) == 0 || !slot || slot->isRestoring()) return;
  matches_.note(*slot, record::Drain{});
  matches_.rest(*slot);
}

bool Evacuation::isUnderWay() const {
  return context_.now < context_.drainDeadline && (!candidates_.empty() || context_.now < forwardsUntil_);
}

std::size_t Evacuation::waiting() const {
  return static_cast<std::size_t>(std::ranges::count_if(
      candidates_, [this](const auto& entry) { return entry.second.nextTry <= context_.now; }));
}

std::optional<std::string> Evacuation::take() {
  // Those that are played come before those that sleep.
  for (const bool awake : {true, false}) {
    for (auto& [id, candidate] : candidates_) {
      if (candidate.nextTry > context_.now || !(awake ? matches_.withId(id) != nullptr : isHere(id)))
        continue;
      candidate.nextTry = Instant::max();
      return id;
    }
  }
  return std::nullopt;
}

void Evacuation::conclude(const std::string& matchId, const std::optional<ApiError>& failure) {
  Candidate& candidate = candidates_.at(matchId);
  if (!failure) {
    lastProgress_ = context_.now;
    forwardsUntil_ = context_.now + forwardingTime;
  } else if (isHere(matchId)) {
    const bool mayPass = failure->code == ErrorCode::Unavailable || failure->retryAfter.count() > 0;
    candidate.refusals += mayPass ? 0 : 1;
    candidate.nextTry = context_.now + pauseAfterFailedMove;
    if (++candidate.tries < maxMoveTries && candidate.refusals < maxMoveRefusals)
      return log(Severity::Info, matchId, "has yet to move: " + failure->message);
    log(candidate.isWorld ? Severity::Error : Severity::Warning, matchId,
        "cannot move, and stays: " + failure->message);
    tell(matchId);
  }
  candidates_.erase(matchId);
}

Evacuation::Guests Evacuation::guests() const {
  Guests guests;
  const std::string codeTag = normalizeCode(context_.fleetTag.substr(0, FleetPlace::codeTagLength));
  const auto add = [&](const std::string& id, const std::string& code) {
    if (!id.starts_with(context_.fleetTag)) guests.ids.push_back(id);
    if (!code.empty() && !code.starts_with(codeTag)) guests.codes.push_back(code);
  };
  for (const auto& [number, slot] : matches_.all()) {
    if (!restorer_.isArriving(number)) add(slot->setup.id, slot->setup.code);
  }
  for (const MatchSetup* world : worlds_.setups()) add(world->id, world->code);
  for (const Passages::Stub& gone : passages_.justGone()) {
    add(gone.id, gone.code);
    if (!gone.key.empty()) guests.keys.push_back(gone.key);
  }
  return guests;
}

}  // namespace matchwood::hosting
