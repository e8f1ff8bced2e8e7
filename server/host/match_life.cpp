#include "host/match_life.hpp"

#include <bit>

#include "host/worlds.hpp"
#include "matchwood/transport/units.hpp"

namespace matchwood::hosting {
namespace {

constexpr std::size_t maxJobsPerMatch = 4096;
constexpr std::size_t maxPendingCommands = 256;

/// After this long in a turn the host keeps a match's connections alive, and then new players go elsewhere.
constexpr std::chrono::milliseconds keepAliveAfter{200};
constexpr std::chrono::seconds stalledAfter{1};

/// Goes with a job's work, and notes in the journal when that is over, however it ends.
struct JobReceipt {
  JobReceipt(std::shared_ptr<Journal> to, std::uint64_t job, std::shared_ptr<void> held)
      : lease(std::move(held)), journal(std::move(to)), number(job) {}
  JobReceipt(JobReceipt&&) = default;
  ~JobReceipt() {
    if (!journal) return;
    Notes notes;
    notes.jobs_ran = {number};
    journal->add(notes);
  }

  std::shared_ptr<void> lease;
  std::shared_ptr<Journal> journal;
  std::uint64_t number;
};

}  // namespace

void MatchLife::review(MatchSlot& slot) {
  slot.nextReview = Instant::max();
  // What a set-up that failed had asked for is dropped with it.
  if (slot.life == MatchSlot::Life::Opening) return;
  grantAll(slot, std::exchange(slot.match->simulation().outbox().requests, {}));
  if (slot.disposeAsked) matches_.condemn(slot, {EndReason::Finished, {}});
  if (slot.verdict()) return;
  seats_.review(slot);
  moves_.takeClientRequests(slot);
  endIfDone(slot);
}

void MatchLife::endIfDone(MatchSlot& slot) {
  const SeatCounts seats = seats_.counts(slot);
  // A retiring server still takes those who name a match, so one that they fill can go on waiting for them.
  const Listing* listing = context_.isRetiring() ? matchmaker_.find(slot.number) : nullptr;
  if (context_.drains(slot.setup.id) && !(listing && (listing->isPrivate() || listing->fromBackend))) {
    const bool cannotStart = slot.state == MatchState::Waiting && seats.taken() < slot.rules.minPlayers;
    const std::uint32_t awaited = context_.fleetTag.empty() ? 0 : seats.reserved;
    if (seats.players + seats.dropped + awaited == 0 || cannotStart ||
        context_.now >= *context_.drainDeadline) {
      return retire(slot, {EndReason::Shutdown, shutdownNotice});
    }
    slot.reviewAt(*context_.drainDeadline);
  }
  if (seats.taken() > 0) return slot.emptyUntil.reset();
  if (!slot.emptyUntil) matches_.keepWhileEmpty(slot, context_.now + slot.rules.keepWhenEmpty);
  if (context_.now >= *slot.emptyUntil) return retire(slot, {EndReason::Empty, "every player has left"});
  slot.reviewAt(*slot.emptyUntil);
}

void MatchLife::retire(MatchSlot& slot, const control::Ended& notice) {
  const bool sleeps = slot.isWorld && slot.life == MatchSlot::Life::Open && !slot.verdict() && !slot.inDoubt;
  sleeps ? worlds_.putToSleep(slot, notice) : matches_.condemn(slot, notice);
}

// Between the two steps it is reviewed again, for the moves and jobs that its close hooks asked for.
void MatchLife::postClose(const MatchSlot& slot) {
  matches_.post([this, number = slot.number, life = slot.life] {
    MatchSlot* closing = matches_.find(number);
    if (!closing || closing->inTurn() || closing->life != life) return;
    life == MatchSlot::Life::Open ? runCloseHooks(*closing) : unload(*closing);
  });
}

void MatchLife::runCloseHooks(MatchSlot& slot) {
  const EndReason reason = slot.verdict()->reason;
  const std::exception_ptr error = matches_.lend(
      slot, "(a hook, at the close)", [&] { slot.match->lastTick(reason, Scratch::ofThisThread()); });
  if (error) log(Severity::Error, slot.setup.id, "a hook, at the close, threw: " + describeError(error));
  slot.life = MatchSlot::Life::HooksRun;
  matches_.rest(slot);
}

void MatchLife::unload(MatchSlot& slot) {
  seats_.releaseAll(slot, *slot.verdict());
  std::vector<HostRequest> requests;
  std::unique_ptr<HostedMatch> match = std::move(slot.match);
  const std::exception_ptr error = matches_.lend(slot, "(teardown)", [&] {
    const auto finish = [&] {
      requests = std::move(match->simulation().outbox().requests);  // removal hooks may have started jobs
      match.reset();
    };
    try {
      slot.branch.dispose();
    } catch (...) {
      finish();
      throw;
    }
    finish();
  });
  if (error) log(Severity::Error, slot.setup.id, "the scene's teardown threw: " + describeError(error));
  if (slot.life != MatchSlot::Life::Opening) {
    grantAll(slot, std::move(requests));
    if (!slot.abandoned()) reportEnd(slot);
  }
  failCommands(slot);
  jobs_.change([&](JobQueue& queue) { queue.close(slot.setup.id); });
  dealings_.erase(slot.number);
  matches_.erase(slot);
}

void MatchLife::reportEnd(const MatchSlot& slot) {
  ++context_.stats.matchesClosed[slot.verdict()->reason];
  log(Severity::Info, slot.setup.id, "closed: " + std::string{name(slot.verdict()->reason)});
  worlds_.noteClose(slot);
  failCommands(slot);
}

void MatchLife::failCommands(const MatchSlot& slot) {
  for (auto& [number, answer] : std::exchange(dealings_[slot.number].commands, {})) {
    matches_.post([late = std::move(answer)] {
      late(ApiError{ErrorCode::Conflict, "the match ended before it answered"});
    });
  }
}

void MatchLife::watchTurns() {
  const transport::Duration hangTimeout = context_.options.hangTimeout;
  for (MatchSlot* slot : matches_.inTurns()) {
    const transport::Duration length = context_.timestep * slot->ticksInTurn++;
    const bool hung = hangTimeout.count() > 0 && length >= hangTimeout;
    if (slot->abandoned() || (length < keepAliveAfter && !hung)) continue;
    const Listing* listing = matchmaker_.find(slot->number);
    if (length >= stalledAfter && listing && !listing->stalled && slot->life == MatchSlot::Life::Open) {
      matchmaker_.update(slot->number, [](Listing& stalled) { stalled.stalled = true; });
      matches_.wakeWaiting(*slot);
    }

    std::unique_lock<std::mutex> borrowed;
    if (slot->match) borrowed = slot->match->tryBorrowConnections();
    if (slot->match && !borrowed) continue;
    hung ? abandon(*slot) : keepAlive(*slot);
  }
}

void MatchLife::keepAlive(const MatchSlot& slot) {
  for (const auto& seat : seats_.of(slot)) {
    if (seat->connection) seat->connection->keepAlive(context_.now, context_.sink);
  }
}

// Its players are told now. If the turn ever ends, its hooks run and it is unloaded as usual.
void MatchLife::abandon(MatchSlot& slot) {
  log(Severity::Error, slot.setup.id,
      "hung: " + MatchTable::describeTurn(slot) + " has not returned for " +
          transport::formatDuration(context_.options.hangTimeout) + ", after tick " +
          std::to_string(slot.tick));
  ++context_.stats.hungMatches;
  journal_.doom(slot.number, "it hung");
  if (slot.match) slot.match->forfeitConnections();
  matches_.condemn(slot, {EndReason::Error, "the match stopped responding on the server"});
  matches_.abandon(slot);
  seats_.releaseAll(slot, *slot.verdict());
  reportEnd(slot);
}

void MatchLife::takeJobResults() {
  for (JobNews& news : jobs_.tick(context_.timestep)) {
    if (news.count) context_.count(*news.count);
    if (!news.error.empty()) log(Severity::Error, news.matchId, news.barred, news.error);
    MatchSlot* slot = matches_.withId(news.matchId);
    if (!slot) continue;
    if (news.done) matches_.note(*slot, std::move(*news.done));
    if (news.hangs)
      matchmaker_.update(slot->number, [&](Listing& listing) { listing.jobsHang = *news.hangs; });
    if (Seat* seat = seats_.find(*slot, news.barred))
      seats_.release(
          *seat, {EndReason::Kicked, "the server is still saving this player's last match: try again later"});
  }
}

void MatchLife::command(MatchSlot& slot, std::string name, std::string argument, Answer<std::string> answer) {
  auto& commands = dealings_[slot.number].commands;
  if (commands.size() == maxPendingCommands) {
    return answer(retryLater(ErrorCode::RateLimited, "too many commands wait for this match"));
  }
  commands.emplace(++commandsNumbered_, std::move(answer));
  matches_.note(slot, record::Command{commandsNumbered_, std::move(name), std::move(argument)});
}

void MatchLife::grantAll(MatchSlot& slot, std::vector<HostRequest> requests) {
  std::uint64_t tells = 0;
  for (HostRequest& request : requests) {
    // The same number after a restart, so that it is not told twice.
    if (auto* tell = std::get_if<request::Tell>(&request))
      tell->command.number =
          toldBit | (std::hash<std::string>{}(slot.setup.id) + (slot.tick << 20U) + ++tells);
    std::visit([&](auto& held) { this->grant(slot, held); }, request);
  }
}

void MatchLife::grant(MatchSlot& slot, request::Kick& kick) {
  const auto remove = [this, &slot, kick] {
    if (Seat* seat = seats_.find(slot, kick.player)) seats_.release(*seat, {EndReason::Kicked, kick.reason});
  };
  if (slot.departures == 0) return remove();
  // A move that was asked for first goes first.
  ++slot.departures;
  matches_.post([this, &slot, remove] {
    remove();
    --slot.departures;
    matches_.rest(slot);
  });
}

void MatchLife::tell(const std::string& matchId, record::Command command) {
  MatchSlot* other = matches_.withId(matchId);
  if (!other || other->toldBefore.contains(command.number)) return;
  if (!other->isRestoring()) return matches_.note(*other, std::move(command));
  MatchTable::postAfterTurn(
      *other, [this, matchId, held = std::move(command)]() mutable { tell(matchId, std::move(held)); });
}

void MatchLife::grant(MatchSlot& /*slot*/, request::Tell& told) {
  tell(told.matchId, std::move(told.command));
}

void MatchLife::grant(MatchSlot& slot, request::Job& job) {
  const std::string& id = slot.setup.id;
  job.work = [receipt = JobReceipt{journal_.journalOf(slot.number), job.number, slot.jobLease},
              work = std::move(job.work)] { return work(); };
  // What a leave or a close saves is always taken: admission bounds that.
  const bool isSave = slot.verdict() || job.origin.event == request::JobOrigin::Event::Leave;
  const auto hasRoom = [&](const JobQueue& queue) {
    return queue.size() - queue.stuck() < context_.options.maxJobs && queue.size(id) < maxJobsPerMatch;
  };
  if (isSave || jobs_.read(hasRoom))
    return jobs_.change(
        [&](JobQueue& queue) { queue.add(id, QueuedJob{std::move(job), slot.tick, isSave}); });
  context_.count(Count::JobsFailed);
  if (const std::uint64_t refused = ++dealings_[slot.number].jobsRefused; std::has_single_bit(refused)) {
    log(Severity::Error, id, std::to_string(refused) + " jobs refused so far: too many are waiting");
  }
  matches_.note(slot, record::JobDone{job.number, {false, "too many jobs are waiting"}});
}

void MatchLife::grant(MatchSlot& slot, request::Arrived& arrived) {
  jobs_.change([&](JobQueue& queue) { queue.add(slot.setup.id, arrived); });
}

void MatchLife::grant(MatchSlot& slot, request::Departed& departed) {
  jobs_.change([&](JobQueue& queue) { queue.add(slot.setup.id, departed); });
}

void MatchLife::grant(MatchSlot& slot, request::Answer& answer) {
  if (auto pending = dealings_[slot.number].commands.extract(answer.command)) {
    matches_.post(
        [reply = std::move(pending.mapped()), result = std::move(answer.result)] { reply(result); });
  }
}

void MatchLife::grant(MatchSlot& slot, request::Lock& lock) {
  journal_.changeStanding(slot.number).locked = lock.locked;
  matchmaker_.update(slot.number, [&](Listing& listing) { listing.locked = lock.locked; });
}

void MatchLife::grant(MatchSlot& slot, request::Close& close) {
  matches_.condemn(slot, {EndReason::Finished, std::move(close.message)});
}

}  // namespace matchwood::hosting
