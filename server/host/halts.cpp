#include "host/halts.hpp"

#include "host/log.hpp"
#include "match/checkpoint.hpp"

namespace matchwood::hosting {

void Halts::halt(MatchSlot& slot, transport::Duration patience, Done done) {
  wishes_.emplace(slot.number, Wish{context_.now + patience, std::move(done)});
  matches_.rest(slot);
}

void Halts::freeze(MatchSlot& slot) {
  frozen_.insert(slot.number);
  matches_.hold(slot, MatchSlot::Hold::Frozen);
}

void Halts::thaw(MatchSlot& slot) {
  if (frozen_.erase(slot.number) == 0 || slot.verdict()) return;
  matches_.open(slot, ticks_);
  matches_.hold(slot, MatchSlot::Hold::None);
}

bool Halts::isQuiet(const MatchSlot& slot) {
  return !slot.hasJobs() && slot.departures == 0 && !slot.match->simulation().awaitsJobs() &&
         !slot.branch.awaitsBarrier();
}

bool Halts::canTakeCheckpoint(const MatchSlot& slot) const {
  const std::shared_ptr<Journal>& journal = journal_.journalOf(slot.number);
  return isQuiet(slot) && slot.match->simulation().readyForCheckpoint() &&
         (!journal || journal->takesCheckpoint());
}

bool Halts::review(MatchSlot& slot) {
  const auto wish = wishes_.find(slot.number);
  if (wish != wishes_.end()) {
    const bool ready = slot.match->waitingEvents().empty() &&
                       (takesCheckpoints(slot) ? canTakeCheckpoint(slot) : isQuiet(slot));
    if (!ready && context_.now < wish->second.deadline) {
      slot.reviewAt(context_.now);
      return false;
    }
    freeze(slot);
  } else if (!slot.match->wantsCheckpoint() || !canTakeCheckpoint(slot)) {
    return false;
  }
  matches_.post([this, number = slot.number] {
    if (MatchSlot* still = matches_.find(number); still && !still->inTurn() && !still->verdict())
      finish(*still);
  });
  return true;
}

void Halts::finish(MatchSlot& slot) {
  Halted halted{isQuiet(slot)};
  if (slot.rules.checkpoints && canTakeCheckpoint(slot) && (slot.isHeld() || slot.match->wantsCheckpoint()))
    halted.image = takeCheckpoint(slot);
  matches_.rest(slot);
  if (!slot.isHeld() || slot.verdict()) return;
  journal_.commit();
  if (const auto wish = wishes_.extract(slot.number)) wish.mapped().done(&slot, std::move(halted));
}

std::shared_future<Image> Halts::takeCheckpoint(MatchSlot& slot) {
  HostedMatch& match = *slot.match;
  const std::shared_ptr<Journal> journal = journal_.journalOf(slot.number);
  if (journal) {
    journal_.commit();
    journal->beginCheckpoint();
    const std::span<const record::Event> waiting = match.waitingEvents();
    journal_.beginWhole(slot.number,
                        match.journal().eventsTaken() -
                            static_cast<std::uint64_t>(std::ranges::count_if(waiting, isKeptWhenNoted)));
    for (const record::Event& event : waiting) journal_.note(slot.number, event);
    seats_.noteAll(slot);
  }
  std::shared_ptr<const Checkpoint> checkpoint;
  const std::exception_ptr error =
      matches_.lend(slot, "(a checkpoint)", [&] { checkpoint = match.takeCheckpoint(); });
  match.journal().restartCount(!error);
  if (!error) {
    context_.count(Count::Checkpoints);
    refused_.erase(slot.number);
    if (journal_.summaryOf(slot.number).woken) journal_.changeSummary(slot.number).woken = false;
  } else if (refused_.insert(slot.number).second) {
    context_.count(Count::CheckpointsRefused);
    log(Severity::Error, slot.setup.id, "has no checkpoint: " + describeError(error));
  }
  return journal ? journal->endCheckpoint(std::move(checkpoint)) : std::shared_future<Image>{};
}

std::vector<MatchSlot*> Halts::update() {
  const auto isOver = [this](MatchNumber match) {
    const MatchSlot* slot = matches_.find(match);
    return !slot || slot->verdict();
  };
  std::erase_if(frozen_, isOver);
  std::erase_if(refused_, isOver);
  for (auto next = wishes_.begin(); next != wishes_.end();) {
    if (const auto wish = next++; isOver(wish->first)) wishes_.extract(wish).mapped().done(nullptr, {});
  }
  std::vector<MatchSlot*> frozen;
  frozen.reserve(frozen_.size());
  for (const MatchNumber match : frozen_) frozen.push_back(matches_.find(match));
  return frozen;
}

}  // namespace matchwood::hosting
