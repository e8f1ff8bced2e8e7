// When stored matches are replayed, and what becomes of one that cannot go on. restorer_install.cpp has the
// rest.
#include "host/restorer.hpp"

#include "host/log.hpp"

namespace matchwood::hosting {
namespace {

/// Short enough not to count as late.
constexpr std::chrono::microseconds restoringTurn{1500};
constexpr const char* notRestoredNotice = "the match could not be restored after the server restarted";

}  // namespace

MatchSlot& Restorer::add(std::shared_ptr<StoredMatch> stored, Origin origin) {
  const MatchSetup& setup = stored->setup();
  notes::SummaryT summary = stored->summary();
  MatchSlot& slot = parts_.matches.addRestoring(
      setup, listingOf(setup, *context_.game.matchType(setup.type), summary), parts_.ticks);
  // Before any match can load what these have yet to save.
  parts_.jobs.change([&](JobQueue& queue) {
    for (const auto& saver : summary.savers)
      queue.noteLeave({setup.id, PlayerId{saver->player}}, saver->user_id);
  });
  parts_.journal.adopt(slot.number, stored->journal(), std::move(summary));
  restarting_ += origin == Origin::Restart ? 1 : 0;
  enqueue(slot.number, tasks_[slot.number] = {std::move(stored), origin});
  return slot;
}

void Restorer::enqueue(MatchNumber match, const Task& task) {
  // What has taken long is likely to take long yet, so a small file of heavy ticks gives way too.
  constexpr double bytesInSecond = 50e6;
  ready_.emplace(std::chrono::duration<double>(task.spent).count() / 4 +
                     static_cast<double>(task.stored->bytesLeft()) / bytesInSecond,
                 match);
}

void Restorer::catchUp(MatchNumber match, Answer<std::monostate> answer) {
  const auto task = tasks_.find(match);
  if (task == tasks_.end()) return answer(ApiError{ErrorCode::Conflict, "the match is no longer arriving"});
  if (task->second.isComplete) return answer({});
  task->second.caughtUp = std::move(answer);
  enqueue(match, task->second);
}

void Restorer::admit(MatchNumber match) {
  const auto task = tasks_.find(match);
  MatchSlot* slot = parts_.matches.find(match);
  if (task != tasks_.end() && task->second.isComplete && slot && !slot->verdict())
    install(*slot, task->second);
}

bool Restorer::turnIsDue() const {
  return turnsAllowed_ > 0 && hasWork() && context_.now < parts_.ticks.due();
}

bool Restorer::runTurn() {
  if (!turnIsDue()) return false;
  const MatchNumber number = ready_.extract(ready_.begin()).value().second;
  MatchSlot* slot = parts_.matches.find(number);
  if (!slot || !slot->isRestoring() || slot->inTurn() || slot->verdict() || tasks_.at(number).isComplete)
    return true;
  --turnsAllowed_;
  Task& task = tasks_.at(number);
  const bool wasAsked = static_cast<bool>(task.caughtUp);
  const bool rootDiffers = rootDrew_ && slot->setup.rootSecret != context_.secrets.ofRoot();
  auto progress = StoredMatch::Progress::Working;
  transport::Duration spent{};
  const std::exception_ptr error = parts_.matches.lend(*slot, "(its restoring)", [&] {
    if (rootDiffers)
      throw RestoreError{
          "the root world draws from its seed, and the match had a root with another. Give the root a seed "
          "with setSeed"};
    const Instant began = context_.options.clock();
    progress = task.stored->advance(*slot->match, task.remains, [&] {
      return context_.options.clock() - began < restoringTurn && !slot->branch.hasWorkForRoot();
    });
    spent = context_.options.clock() - began;
  });
  task.spent += spent;
  if (slot->verdict()) {
    parts_.matches.rest(*slot);
  } else if (error) {
    fail(*slot, task, describeError(error));
  } else if (progress == StoredMatch::Progress::Working ||
             (progress == StoredMatch::Progress::CaughtUp && !wasAsked && task.caughtUp)) {
    slot->branch.awaitsBarrier() ? static_cast<void>(awaitingRoot_.insert(number)) : enqueue(number, task);
  } else if (task.origin != Origin::OtherServer) {
    install(*slot, task);
  } else {
    task.isComplete = progress == StoredMatch::Progress::Done;
    if (task.caughtUp) std::exchange(task.caughtUp, {})({});
  }
  return true;
}

void Restorer::fail(MatchSlot& slot, Task& task, const std::string& why) {
  const bool wasFresh = task.origin == Origin::Sleep || parts_.journal.summaryOf(slot.number).woken;
  const bool arrives = task.origin == Origin::OtherServer;
  task.startsAgain = task.origin == Origin::Restart && context_.options.journals->startsMatchesAgain() &&
                     !slot.isWorld && !task.remains.standing->verdict;
  if (!arrives && !task.startsAgain) parts_.journal.doom(slot.number, why);
  const std::shared_ptr<Journal> journal = parts_.journal.detach(
      slot.number, arrives || task.startsAgain ? Journal::Fate::Delete : Journal::Fate::KeepAsRecording);
  parts_.matches.withdraw(slot);
  log(task.startsAgain ? Severity::Info : Severity::Error, slot.setup.id,
      (task.startsAgain ? "starts again: "
       : arrives        ? "cannot be taken over: "
                        : "cannot be restored: ") +
          why);
  if (task.startsAgain) return;
  if (!arrives) {
    context_.count(Count::MatchesNotRestored);
    finishSessions(task.remains, MatchState::Running);
    for (auto& [handle, occupant] : task.remains.occupants) {
      const auto& ending = occupant.seat->ending;
      if (task.origin == Origin::Restart)
        parts_.seats.restoreEnded(
            slot, *occupant.seat, occupant.session,
            ending ? fromNote(*ending) : control::Ended{EndReason::Error, notRestoredNotice});
    }
    onFailure(slot, journal.get(), wasFresh);
  }
  forget(slot.number, ApiError{ErrorCode::Conflict, why});
}

void Restorer::forget(MatchNumber match, const Outcome<>& outcome) {
  const auto task = tasks_.extract(match);
  restarting_ -= task.mapped().origin == Origin::Restart ? 1 : 0;
  if (task.mapped().caughtUp) task.mapped().caughtUp(outcome);
}

void Restorer::update() {
  for (auto next = tasks_.begin(); next != tasks_.end();) {
    auto& [number, task] = *next++;
    const MatchSlot* slot = parts_.matches.find(number);
    if (slot && slot->abandoned() && task.origin == Origin::Restart) {
      task.origin = Origin::Sleep;  // its thread may never let go of the task, and no seat of it comes back
      --restarting_;
    } else if (slot && !slot->branch.awaitsBarrier() && awaitingRoot_.erase(number) > 0) {
      enqueue(number, task);
    } else if (!slot) {
      awaitingRoot_.erase(number);
      if (task.startsAgain && !context_.drainDeadline) startAgain(task);
      forget(number, ApiError{ErrorCode::Conflict, "the match was closed"});
    }
  }
}

}  // namespace matchwood::hosting
