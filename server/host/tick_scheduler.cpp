#include "host/tick_scheduler.hpp"

#include <algorithm>
#include <cmath>

#include "host/halts.hpp"
#include "match/thread_role.hpp"

namespace matchwood::hosting {
namespace {

using transport::Duration;

/// One very late tick weighs no more than this in the load.
constexpr double maxLoadSample = 1.5;
/// How much of the root's time is made up for after it has waited, and how many ticks of that in a row.
constexpr std::uint64_t mostSecondsOwed = 10;
constexpr std::uint64_t rootTicksInARow = 8;
/// For this long after a long tick, a match goes last.
constexpr std::chrono::seconds longTickMemory{10};
/// To give the root a gap, a match waits only for turns about as long as its own, and never longer than this.
constexpr std::chrono::seconds longestHold{1};
constexpr std::uint64_t ticksBetweenLooks = 16;
constexpr std::chrono::seconds slowRestore{10};

std::string describe(Rate rate, const MatchRules& rules) {
  if (rate == Rate{rules.snapshotInterval}) return "keeps up again";
  std::string text = "cannot keep up: a snapshot every " + std::to_string(rate.snapshotInterval) + " ticks";
  if (rate.pace < 1) text += ", at " + std::to_string(std::lround(100 * rate.pace)) + "% of real time";
  return text;
}

}  // namespace

TickScheduler::TickScheduler(HostContext& context, Trunk& trunk, MatchTable& matches, MatchLife& life,
                             Costs& costs, Cadence& ticks, Halts& halts, HostJournal& journal)
    : context_(context),
      trunk_(trunk),
      matches_(matches),
      life_(life),
      costs_(costs),
      ticks_(ticks),
      halts_(halts),
      journal_(journal),
      onFailure_([this](const SceneFailure& failure) { noteFailure(failure); }) {}

bool TickScheduler::beginTick() {
  const Instant now = context_.now;
  if (now < ticks_.due()) return false;
  if (now < ticks_.due() + turnPatience && trunk_.hasWork() && !onlyLateTurns()) return false;
  HostStats& stats = context_.stats;
  if (stats.ticks++ == 0 && matches_.all().empty()) ticks_ = {now, context_.timestep};
  const auto [lateness, skipped] = ticks_.take(now);
  stats.overruns += lateness >= context_.timestep ? 1 : 0;
  stats.skippedTicks += skipped;
  clockOffset_ = now - context_.options.clock();
  tickStart_ = now;

  const Duration filled =
      std::max(std::exchange(longestWait_, lateness),
               std::exchange(busy_, {}) / static_cast<Duration::rep>(context_.options.workers));
  const double share = std::min(std::chrono::duration<double>(filled) / context_.timestep, maxLoadSample);
  stats.load += (share - stats.load) / std::max(context_.game.ticksPerSecond(), 8U);

  if (rootTicksOwed_ < mostSecondsOwed * context_.game.ticksPerSecond()) {
    ++rootTicksOwed_;
  } else if (trunk_.hasWork()) {
    ++stats.skippedTicks;
  }
  runRoot();
  gathering_.duration = std::max(gathering_.duration, context_.options.clock() + clockOffset_ - now);
  return true;
}

bool TickScheduler::onlyLateTurns() const {
  return std::ranges::all_of(matches_.inTurns(), [&](const MatchSlot* slot) {
    return context_.now >= slot->turnStart() + turnPatience;
  });
}

void TickScheduler::runRoot() {
  ThreadRole::current().servesHost = true;
  for (std::uint64_t count = 0; count < rootTicksInARow && rootTicksOwed_ > 0 && rootMayRun(); ++count) {
    --rootTicksOwed_;
    trunk_.tick(onFailure_);
  }
  if (trunk_.hasHandedWork() && rootMayRun()) trunk_.runBarrier(onFailure_);
}

void TickScheduler::noteFailure(const SceneFailure& failure) {
  const std::string where =
      failure.system.empty() ? "a hook or system" : "the system \"" + failure.system + '"';
  for (const auto& [number, slot] : matches_.all()) {
    if (&slot->branch.world() == &failure.world) return matches_.condemn(*slot, where, failure.error);
  }
  log(Severity::Error, {}, where + " of the root world threw: " + describeError(failure.error));
}

bool TickScheduler::turnIsDue() const {
  const Instant due = matches_.next().second;
  return due <= context_.now && due < ticks_.due();
}

bool TickScheduler::runTurn(transport::DatagramSink& sink) {
  if (!turnIsDue()) return false;
  MatchSlot& slot = *matches_.next().first;
  Prefetcher::expectTurns(matches_);
  const Instant now = context_.now;
  const Instant due = slot.pacer.due();
  const Duration offset = clockOffset_;
  const Instant started = context_.options.clock() + offset;
  pace(slot, started);

  Scratch& scratch = Scratch::ofThisThread();
  scratch.sink = &sink;
  const Rate rate = slot.pacer.rate();
  Instant ended = started;
  const Duration timeLeft = slot.pacer.due() - started;
  TickWork work;
  std::size_t entities = 0;
  const std::exception_ptr error = matches_.lend(slot, nullptr, [&] {
    work = slot.match->tick(now, timeLeft, rate, scratch);
    entities = slot.branch.world().entityCount();
    ended = context_.options.clock() + offset;
  });
  slot.pacer.end(ended - started, work);
  measure(slot, due, started, ended);
  costs_.noteTick(slot.number, ended - started, entities);
  gathering_.links.insert(gathering_.links.end(), scratch.linkSamples.begin(), scratch.linkSamples.end());
  scratch.linkSamples.clear();
  if (slot.tick % ticksBetweenLooks == 0) watchJournal(slot);

  if (error) {
    const std::string system = slot.branch.failedSystem();
    matches_.condemn(slot, system.empty() ? "a hook or system" : "the system \"" + system + '"', error);
  } else if (slot.pacer.crawled() >= context_.options.slowMatchPatience) {
    log(Severity::Error, slot.setup.id, "has run at under a quarter of real time for too long");
    matches_.condemn(slot, {EndReason::TooSlow, "the match could not keep up with the server's tick"});
  } else if (slot.match->takeNews() || context_.now >= slot.nextReview || slot.disposeAsked ||
             waitsForRoot(slot)) {
    matches_.rest(slot);
  } else {
    enqueue(slot);
  }
  return true;
}

void TickScheduler::pace(MatchSlot& slot, Instant started) {
  const Rate before = slot.pacer.rate();
  context_.stats.skippedTicks += slot.pacer.begin(started, context_.stats.load).skipped;
  const Rate rate = slot.pacer.rate();
  if (rate == before) return;
  const bool worse = rate.snapshotInterval > before.snapshotInterval || rate.pace < before.pace;
  log(worse ? Severity::Warning : Severity::Info, slot.setup.id, describe(rate, slot.rules));
}

// One match can fill no more than one worker, and its own backlog says nothing of the server's.
void TickScheduler::measure(MatchSlot& slot, Instant due, Instant started, Instant ended) {
  const Duration cost = ended - started;
  gathering_.matches.push_back({std::max(started - due, Duration{}), cost});
  gathering_.duration = std::max({gathering_.duration, cost, ended - tickStart_});
  longestWait_ =
      std::max(longestWait_, started - std::max(due, slot.lastTickEnd) + std::min(cost, turnPatience));
  busy_ += std::min(cost, context_.timestep);
  slot.lastTickEnd = ended;
  slot.lastTickCost = cost;
  if (cost > turnPatience) slot.lastLongTick = ended;
}

void TickScheduler::watchJournal(MatchSlot& slot) {
  const MatchJournal& written = slot.match->journal();
  if (!written.isAttached() || !journal_.journalOf(slot.number) || !context_.options.journals->keeps())
    return;
  const bool kept = journal_.journalOf(slot.number)->isKept();
  if (std::exchange(slot.journalIsKept, kept) && !kept) context_.count(Count::JournalsStopped);
  if (written.replayCost() < slowRestore || std::exchange(slot.saidSlowToRestore, true)) return;
  context_.count(Count::MatchesSlowToRestore);
  log(Severity::Warning, slot.setup.id,
      std::string{"would take over 10 s to restore: "} +
          (slot.rules.checkpoints ? "it has not had a checkpoint, which needs a moment with no job under way"
                                  : "give its type checkpoints"));
}

void TickScheduler::enqueue(MatchSlot& slot) {
  // After a long tick it queues behind whatever fell due meanwhile.
  const Instant due = slot.pacer.due();
  matches_.enqueue(slot, std::max(due, slot.lastLongTick),
                   slot.lastLongTick != Instant{} && due < slot.lastLongTick + longTickMemory);
}

bool TickScheduler::waitsForRoot(const MatchSlot& slot) const {
  if (slot.branch.awaitsBarrier()) return true;
  if (slot.verdict() && slot.life != MatchSlot::Life::Open && trunk_.waiting())
    return true;  // to be unloaded
  // Matches that are always in a turn would otherwise keep the root waiting for ever.
  const Duration hold = std::min<Duration>(2 * slot.lastTickCost, longestHold);
  return rootTicksOwed_ > 1 && slot.lastLongTick == slot.lastTickEnd && trunk_.hasWork() &&
         std::ranges::none_of(matches_.inTurns(), [&](const MatchSlot* other) {
           return !other->abandoned() && context_.now >= other->turnStart() + hold;
         });
}

void TickScheduler::settle() {
  do {
    runRoot();
    for (const auto& [number, slot] : matches_.takeResting()) {
      if (slot->isHeld() && !slot->verdict()) continue;
      life_.review(*slot);
      if (waitsForRoot(*slot)) {
        life_.keepAlive(*slot);
        matches_.rest(*slot);
      } else if (!slot->verdict()) {
        if (!halts_.review(*slot)) enqueue(*slot);
      } else if (slot->departures == 0) {
        life_.postClose(*slot);
      }
    }
  } while (matches_.runTask());
  journal_.commit();
}

Instant TickScheduler::nextDeadline() const {
  if (context_.stats.ticks == 0 || (rootTicksOwed_ > 0 && rootMayRun()))
    return std::min(context_.now, ticks_.due());
  if (context_.now >= ticks_.due() && trunk_.hasWork() && !onlyLateTurns())
    return ticks_.due() + turnPatience;
  return std::min(ticks_.due(), matches_.next().second);
}

const TickReport& TickScheduler::takeReport() {
  std::swap(report_, gathering_);
  gathering_.duration = {};
  gathering_.matches.clear();
  gathering_.links.clear();
  return report_;
}

}  // namespace matchwood::hosting
