#include "host/match_journal.hpp"

#include "host/note_values.hpp"

namespace matchwood::hosting {
namespace {

/// A checkpoint follows the last after this long, or sooner if the ticks since have cost this much.
constexpr std::uint64_t secondsBetweenCheckpoints = 30;
constexpr std::chrono::milliseconds longestReplay{400};

}  // namespace

void MatchJournal::attach(std::shared_ptr<Journal> journal, std::span<Visit> visits,
                          std::uint64_t eventsTaken) {
  journal_ = std::move(journal);
  eventsTaken_ = eventsWritten_ = eventsTaken;
  changed_.clear();
  for (Visit& visit : visits) follow(visit);
}

void MatchJournal::follow(Visit& visit) {
  visit.session().stopNotes();
  if (journal_) visit.session().follow(&changed_, visit.player());
}

void MatchJournal::countEvent(const record::Event& event) { eventsTaken_ += isKeptWhenNoted(event) ? 1 : 0; }

std::unique_ptr<Notes> MatchJournal::takeNotes(std::span<Visit> visits) {
  if (changed_.players().empty()) return nullptr;
  auto notes = std::make_unique<Notes>();
  for (const PlayerId player : changed_.players()) {
    for (Visit& visit : std::ranges::equal_range(visits, player, {}, &Visit::player))
      notes->sessions.push_back(visit.takeNote(false));
  }
  changed_.clear();
  return notes;
}

void MatchJournal::addTick(const TickRecord& record, std::span<Visit> visits) {
  if (!journal_ || std::exchange(skipsRecord_, false)) return;
  std::unique_ptr<Notes> notes = takeNotes(visits);
  if (std::exchange(eventsWritten_, eventsTaken_) != eventsTaken_) {
    if (!notes) notes = std::make_unique<Notes>();
    notes->events_taken = eventsTaken_;
  }
  journal_->addTick(notes.get(), record);
}

void MatchJournal::addShown(World* world, Replicator& replicator, std::span<Visit> visits) {
  if (!journal_) return;
  replicator.takeIds(ids_);
  journal_->addShown(takeNotes(visits).get(), world, ids_);
  constexpr std::size_t usualIds = 256;
  if (ids_.entries.capacity() > usualIds) ids_ = {};
}

void MatchJournal::addSessions(std::span<Visit> visits) {
  if (const std::unique_ptr<Notes> notes = takeNotes(visits)) journal_->add(*notes);
}

void MatchJournal::addAll(Replicator& replicator, std::span<Visit> visits) {
  Notes notes;
  for (Visit& visit : visits) notes.sessions.push_back(visit.takeNote(true));
  changed_.clear();
  GivenIds ids;
  replicator.takeIds(ids, true);
  journal_->addShown(&notes, nullptr, ids);
}

bool MatchJournal::checkpointIsDue(std::uint32_t ticksPerSecond) const {
  return isWanted_ || steps_ >= secondsBetweenCheckpoints * ticksPerSecond ||
         (steps_ >= ticksPerSecond && replayCost_ - costAtLast_ >= longestReplay);
}

}  // namespace matchwood::hosting
