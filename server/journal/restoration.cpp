#include "journal/restoration.hpp"

#include <fmt/ranges.h>

#include "host/hosted_match.hpp"
#include "host/log.hpp"
#include "host/note_values.hpp"
#include "host/remains.hpp"

namespace matchwood::recording {
namespace {

using hosting::RestoreError;
using Run = hosting::Simulation::Run;

/// Hashing costs as much as a tick, and a difference seldom heals. The last hashes are always compared.
constexpr std::uint64_t shownBetweenChecks = 32;
/// A process that is killed from outside, as for want of memory, cannot say which match was to blame.
constexpr std::uint8_t mostAttempts = 3;

bool isWorld(const Game& game, const MatchSetup& setup, const std::string& summary) {
  const auto decoded = hosting::decodeSummary(summary);
  return decoded && hosting::isWorld(game.matchType(setup.type)->rules, decoded->key);
}

}  // namespace

Restoration::Restoration(std::shared_ptr<Desk> desk, MatchSetup setup, std::string summary, std::string doom,
                         Prepare prepare)
    : desk_(std::move(desk)),
      setup_(std::move(setup)),
      summary_(std::move(summary)),
      doom_(std::move(doom)),
      prepare_(std::move(prepare)),
      journal_(std::make_shared<FileJournal>(desk_, setup_,
                                             desk_->spool && isWorld(desk_->game, setup_, summary_))) {}

hosting::notes::SummaryT Restoration::summary() const {
  return hosting::decodeSummary(summary_).value_or(hosting::notes::SummaryT{});
}

Restoration::Progress Restoration::advance(hosting::HostedMatch& match, hosting::Remains& remains,
                                           const std::function<bool()>& hasTime) {
  const bool complete = complete_;
  if (!scan_) {
    const std::filesystem::path file = prepare_();
    scan_.emplace(desk_->game, file);
    replay_.emplace(desk_->game, file);
  }
  scan_->frames().refresh();
  replay_->frames().refresh();
  bytesLeft_ = scan_->frames().left() / 8 + replay_->frames().left();
  while (scan_->skim()) {
    scanFrame(remains);
    if (!hasTime()) return Progress::Working;
  }
  if (complete) checkWhole(remains);
  if (!complete && lastShown_ == 0) return Progress::CaughtUp;
  if (!isSetUp_) setUp(match, remains, complete);
  while (replay_->position() < (complete ? scan_->position() : lastShown_)) {
    if (!hasTime()) return Progress::Working;
    replayFrame(match, remains, complete);
  }
  if (!complete) return Progress::CaughtUp;
  if (!std::exchange(idsAreRestored_, true)) match.replicator().restoreIds(ids_);
  isOfOtherBuild_ = !desk_->shape.isOfThisBuild(scan_->header());
  if (isOfOtherBuild_) journal_->addHeader();
  return Progress::Done;
}

void Restoration::scanFrame(hosting::Remains& remains) {
  if (scan_->holds() == Holds::Record) {
    lastRecord_ = scan_->position();
  } else if (scan_->holds() == Holds::Shown) {
    lastShown_ = scan_->position();
    if (scan_->previous().hashed) lastHashed_ = lastShown_;
  } else if (scan_->holds() == Holds::Notes) {
    hosting::Notes notes = decodeNotes(scan_->bytes());
    notes.events = scan_->record().events;
    if (!std::ranges::all_of(notes.events, hosting::isKeptWhenNoted) ||
        std::ranges::any_of(
            notes.events, [](const auto& event) { return std::holds_alternative<record::Message>(event); })) {
      damaged("its notes have an event that no host notes");
    }
    remains.take(std::move(notes));
  } else if (scan_->isAtStart()) {
    checkpoint_ = scan_->bytes();
  }
}

void Restoration::checkWhole(const hosting::Remains& remains) {
  if (!doom_.empty()) throw RestoreError{doom_};
  if (scan_->damagedAt() || scan_->frames().left() > 0)
    throw RestoreError{"the end of its journal is damaged"};
  if (summary().attempts >= mostAttempts)
    throw RestoreError{"the server keeps ending while it runs its last tick"};
  const bool hasCheckpoints = desk_->game.matchType(setup_.type)->rules.checkpoints;
  if (desk_->options.startAgain && !hasCheckpoints && !remains.standing->verdict &&
      !desk_->shape.isOfThisBuild(scan_->header()))
    throw RestoreError{"the program has changed, and its type has no checkpoints"};
}

void Restoration::setUp(hosting::HostedMatch& match, hosting::Remains& remains, bool complete) {
  hosting::Simulation& simulation = match.simulation();
  idsAreRestored_ = complete && lastShown_ == 0;  // there are none
  simulation.setRun(idsAreRestored_ ? Run::AgainButUnsent : Run::Again);
  simulation.setJobSeries(summary().job_series);
  match.setUp(std::exchange(checkpoint_, {}));
  remains.take({}, simulation.outbox().requests);
  isSetUp_ = true;
}

void Restoration::replayFrame(hosting::HostedMatch& match, hosting::Remains& remains, bool complete) {
  if (!replay_->next(match.simulation().inputType())) throw RestoreError{"its journal has changed"};
  if (!comparison_ || replay_->holds() == Holds::Header) {
    comparison_.emplace(desk_->game, *replay_);
    // Under other rules, the few ticks since a checkpoint are bound to go otherwise.
    mustAgree_ =
        !match.simulation().type().rules.checkpoints || desk_->shape.isOfThisBuild(replay_->header());
  }
  if (replay_->holds() == Holds::Record) replayRecord(match, remains, complete);
  if (replay_->holds() == Holds::Shown) checkShown(match);
}

void Restoration::replayRecord(hosting::HostedMatch& match, hosting::Remains& remains, bool complete) {
  const TickRecord& record = replay_->record();
  hosting::Simulation& simulation = match.simulation();
  if (record.tick != simulation.tick() + 1) throw RestoreError{"its records do not follow its checkpoint"};
  if (remains.failure && !replay_->closed())
    throw RestoreError{
        fmt::format("tick {} threw this time: {}", simulation.tick(), describeError(remains.failure))};
  const bool wasShown = replay_->position() < lastShown_;
  if (!wasShown && !std::exchange(idsAreRestored_, true)) {
    match.replicator().restoreIds(ids_);
    simulation.setRun(Run::AgainButUnsent);
  }
  if (!wasShown && replay_->closed()) {
    remains.closing = record;
    return;
  }
  const bool isLast = complete && replay_->position() == lastRecord_;
  if (isLast) setAttempts(summary().attempts + 1);
  try {
    match.replay(record);
  } catch (...) {
    remains.failure = std::current_exception();
  }
  if (isLast) setAttempts(0);
  remains.take(record, simulation.outbox().requests);
}

void Restoration::checkShown(hosting::HostedMatch& match) {
  World& world = match.simulation().world();
  appendIds(replay_->bytes(), ids_);
  constexpr std::size_t fewIds = 65'536;
  if (ids_.entries.size() > fewIds + 4 * world.entityCount()) {
    std::erase_if(ids_.entries, [&](const GivenIds::Entry& entry) {
      return !world.alive({world.uid(), static_cast<std::uint32_t>(entry.entity),
                           static_cast<std::uint16_t>(entry.entity >> 32U)});
    });
  }
  const bool isDue = ++shownSinceCheck_ >= shownBetweenChecks || replay_->position() == lastHashed_;
  if (!compares_ || !isDue || !comparison_->expect(*replay_)) return;
  shownSinceCheck_ = 0;
  const std::vector<std::string> differing = comparison_->compare(world);
  if (differing.empty()) return;
  const std::string how = fmt::format("by tick {} it has gone otherwise than before, in: {}", replay_->tick(),
                                      fmt::join(differing, ", "));
  if (mustAgree_) throw RestoreError{how};
  hosting::log(hosting::Severity::Warning, setup_.id,
               "was replayed from its checkpoint by another build, and " + how);
  compares_ = false;
}

void Restoration::setAttempts(std::uint8_t attempts) {
  hosting::notes::SummaryT changed = summary();
  changed.attempts = attempts;
  WriteAhead::Transaction transaction{desk_->ahead};
  journal_->setSummary(transaction, hosting::encodeSummary(changed));
}

}  // namespace matchwood::recording
