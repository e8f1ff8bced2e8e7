#include "host/parking.hpp"

#include "host/log.hpp"

namespace matchwood::hosting {
namespace {

/// For jobs that must not be left: those before a checkpoint, and the saves of a match that has no journal.
constexpr std::chrono::seconds parkingPatience{10};
/// Once all matches stop: for other jobs and last messages, and then for turns that are late.
constexpr std::chrono::milliseconds lastCallPatience{500}, lateTurnPatience{5000};

bool plays(const MatchSlot& slot) { return slot.life == MatchSlot::Life::Open && !slot.verdict(); }

}  // namespace

void Parking::begin() {
  if (!context_.parkDeadline) context_.parkDeadline = context_.now + parkingPatience;
}

bool Parking::haltThoseWithJobs() {
  bool any = false;
  for (const auto& [number, slot] : matches_.all()) {
    if (!plays(*slot) || slot->isHeld() || !halts_.takesCheckpoints(*slot) || !slot->hasJobs()) continue;
    halt(*slot, *context_.parkDeadline);
    any = true;
  }
  return !any || context_.now >= *context_.parkDeadline;
}

void Parking::halt(MatchSlot& slot, Instant deadline) {
  if (halts_.isHalting(slot)) return;
  halts_.halt(slot, deadline - context_.now, [this](MatchSlot* frozen, Halts::Halted halted) {
    if (!frozen) return;
    if (frozen->rules.checkpoints && !halted.image.valid())
      log(Severity::Warning, frozen->setup.id,
          "stops without a checkpoint, so the next process replays its last ticks");
    frozen_.emplace(frozen->number, std::move(halted.image));
  });
}

void Parking::closeUnlessKept(MatchSlot& slot) {
  if (journal_.isKept(slot.number)) return;
  log(Severity::Error, slot.setup.id, "closes, since it has no journal to be restored from");
  ++context_.stats.unsavedMatches;
  closedAny_ = true;
  halts_.thaw(slot);
  matches_.condemn(slot, {EndReason::Shutdown, "the server restarted, and could not keep the match"});
}

void Parking::update() {
  if (isDone_ || (!lastCall_ && !haltThoseWithJobs())) return;
  if (!lastCall_) lastCall_ = context_.now + lastCallPatience;
  for (const auto& [number, slot] : matches_.all()) {
    if (plays(*slot))
      halt(*slot, halts_.takesCheckpoints(*slot) ? std::max(*lastCall_, *context_.parkDeadline) : *lastCall_);
  }
  std::erase_if(frozen_, [this](const auto& entry) {
    MatchSlot* slot = matches_.find(entry.first);
    if (!slot || slot->verdict()) return true;
    const std::shared_future<Image>& image = entry.second;
    const std::shared_ptr<Journal>& journal = journal_.journalOf(slot->number);
    // A checkpoint can start a journal again.
    const bool mayYetBeKept = image.valid() && journal && !journal->isKept() &&
                              image.wait_for(std::chrono::seconds{}) != std::future_status::ready;
    if (mayYetBeKept && context_.now < *context_.parkDeadline) return false;
    return closeUnlessKept(*slot), true;
  });
  if (!mustWait()) leave();
}

bool Parking::mustWait() const {
  const Instant patienceEnds = std::max(*lastCall_, *context_.parkDeadline);
  const Instant jobsEnd = closedAny_ ? patienceEnds + lateTurnPatience : *lastCall_;
  if (!frozen_.empty() || (context_.now < *lastCall_ && ended_.areTelling()) ||
      (context_.now < jobsEnd && jobs_.outstanding() > 0))
    return true;
  return std::ranges::any_of(matches_.all(), [&](const auto& entry) {
    const MatchSlot& slot = *entry.second;
    const Instant deadline = slot.rules.checkpoints || closedAny_ ? patienceEnds : *lastCall_;
    return !slot.abandoned() && (slot.inTurn() || !slot.isHeld()) &&
           context_.now < deadline + lateTurnPatience;
  });
}

void Parking::leave() {
  isDone_ = true;
  for (const auto& [number, slot] : matches_.all()) {
    journal_.detach(number, Journal::Fate::Leave);
    if (slot->inTurn()) continue;
    // So that their clients ask for the next process at once.
    for (const auto& seat : seats_.of(*slot)) {
      if (seat->connection) seat->connection->close(context_.sink);
    }
  }
}

}  // namespace matchwood::hosting
