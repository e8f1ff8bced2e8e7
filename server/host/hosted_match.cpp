// A match's tick, from its packets to its snapshots.
#include "host/hosted_match.hpp"

#include <algorithm>

#include "host/delivery.hpp"
#include "match/checkpoint.hpp"
#include "match/whereabouts.hpp"
#include "matchwood/support/trim.hpp"
#include "notes_generated.h"

namespace matchwood::hosting {
namespace {

constexpr std::uint64_t ticksBetweenTrims = 512;
/// A connection is looked after at least this often, however seldom snapshots are sent.
constexpr std::chrono::milliseconds upkeepInterval{60};
constexpr std::size_t maxQuestions = 64;

ApiError tooManyQuestions() {
  return {ErrorCode::Overloaded, "too many questions wait for this match", std::chrono::seconds{1}};
}

}  // namespace

template <class Stage>
void HostedMatch::withConnections(Stage stage) {
  const std::scoped_lock lock{connections_};
  if (!forfeited_) stage();
}

TickWork HostedMatch::tick(Instant now, transport::Duration timeLeft, Rate rate, Scratch& scratch) {
  const Instant began = options_.clock();
  if (profiler_)
    withConnections([&] {
      if (!profiler_->beginTick(now)) profiler_.reset();
    });
  const bool regular = lacksViews_ || (record_.tick + phase_) % rate.snapshotInterval == 0;

  // Receive: each client's packets are opened and checked, and its input and messages join the record.
  if (!std::exchange(lacksViews_, false)) withConnections([&] { receive(now, regular, scratch); });
  lap(TickStage::Receive);

  // Journal and step: the record is all that enters the simulation, and all that a replay needs.
  step();
  reportFailures(now, scratch);
  announce(rate);

  // Capture and views: the scene is quantized once, and each client's share of it is worked out.
  const bool snapshot = takesSnapshot(regular, rate);
  if (snapshot) capture();

  // Encode, seal and send: each client gets its messages and the pages that it lacks, once the journal has
  // them.
  TickWork work{snapshot};
  const bool mayPutOff = (record_.tick + phase_) % rate.snapshotInterval != 0 && looks_.waiting() == 0;
  withConnections([&] {
    if (snapshot) deliver(scratch);
    lap(TickStage::Encode);
    snapshot ? journal_.addShown(&simulation_.world(), replicator(), visits_) : journal_.addSessions(visits_);
    lap(TickStage::Journal);
    work.onLastSnapshot = send(now, began, mayPutOff ? began + timeLeft : Instant::max(), snapshot, scratch);
    if (profiler_) {
      scratch.sink->hurry();  // or the kernel's share would fall outside the tick
      profiler_->endTick(snapshot);
    }
    prefetcher_.learn(*this);
  });
  if (snapshot && looks_.waiting() > 0) looks_.answer(simulation_.match(), views_, &replicator());
  if (record_.tick % ticksBetweenTrims == 0) trim();
  hasNews_ |= wantsCheckpoint();
  return work;
}

// The scene and the replicator trim themselves.
void HostedMatch::trim() {
  Outbox& outbox = simulation_.outbox();
  trimLists(record_.events, record_.inputs, record_.words, record_.references);
  trimLists(outbox.messages, outbox.smallOnes, outbox.requests);
}

void HostedMatch::receive(Instant now, bool snapshot, Scratch& scratch) {
  const transport::Duration longestDelay = simulation_.type().rules.grace + 2 * options_.connectionTimeout;
  const Intake intake{simulation_, record_, scratch, now, views_.resets(), longestDelay, paused_};
  const bool muchInOutbox = simulation_.outbox().messageBytes >= queueStepBytes;
  for (std::size_t index = 0; index < visits_.size(); ++index) {
    prefetcher_.fetchAhead(visits_, index, snapshot);
    Visit& visit = visits_[index];
    // Before its messages, so that their handlers know.
    if (muchInOutbox || visit.mayHaveQueue())
      visit.reportQueue(muchInOutbox ? bytesInOutbox(simulation_, visit) : 0, record_);
    visit.receive(intake);
    hasNews_ |= visit.takeNews();
  }
}

void HostedMatch::step() {
  // Also when the game throws, no event may be applied twice.
  struct NextRecord {
    TickRecord& record;
    ~NextRecord() {
      ++record.tick;
      record.events.clear();
      record.inputs.clear();
      record.words.clear();
      record.references.clear();
    }
  } const next{record_};

  std::ranges::sort(record_.references, {}, &record::Reference::id);
  if (journal_.isAttached()) withConnections([&] { journal_.addTick(record_, visits_); });
  run(record_);
}

void HostedMatch::run(const TickRecord& record) {
  const bool last = !record.events.empty() && std::holds_alternative<record::Close>(record.events.back());
  const char* stage = last ? "(a hook, at the close)" : "(a hook)";
  stage_.store(stage, std::memory_order_relaxed);
  const Whereabouts where{simulation_.setup().id, record.tick, stage};
  if (recorder_) recorder_->beforeTick(record);
  lap(TickStage::Journal);
  const Instant began = options_.clock();
  simulation_.step(record);
  journal_.countStep(options_.clock() - began);
  lap(TickStage::Simulate);
  if (recorder_) recorder_->afterTick(simulation_.match());
  lap(TickStage::Journal);
}

void HostedMatch::reportFailures(Instant now, Scratch& scratch) {
  std::vector<HandlerFailure>& failures = simulation_.outbox().failures;
  for (const HandlerFailure& failure : failures) noteFailure(failure, now, scratch.counts);
  failures.clear();
}

void HostedMatch::noteFailure(const HandlerFailure& failure, Instant now, Counts& counts) {
  constexpr double linesPerSecond = 1;
  constexpr double linesAtOnce = 20;
  ++counts[Count::HandlersFailed];
  if (failureLines_.take(now, linesPerSecond, linesAtOnce))
    log(Severity::Error, simulation_.setup().id, failure.player, failure.text);
}

// Greets those who have just come, and tells everyone how the match runs if that has changed.
void HostedMatch::announce(Rate rate) {
  const MatchState state = simulation_.state();
  const bool changed = state != announcedState_ || rate != announcedRate_;
  if (!changed && !owesGreetings_) return;
  announcedState_ = state;
  announcedRate_ = rate;
  owesGreetings_ = false;
  const bool degraded = rate != Rate{simulation_.type().rules.snapshotInterval};
  withConnections([&] {
    for (Visit& visit : visits_) {
      const bool isNew = !visit.viewer();
      if (isNew) beginView(visit);
      const bool greeted = visit.greet(simulation_, state, views_.resets());
      owesGreetings_ |= visit.awaitsGreeting();
      if ((greeted && degraded) || (changed && !isNew)) {
        visit.session().mail().send(control::Status{state, rate.snapshotInterval, rate.pace});
      }
    }
  });
}

void HostedMatch::beginView(Visit& visit) {
  visit.begin(views_.add(*simulation_.roster().find(visit.player()), visit.firstEpoch()), simulation_.tick());
}

bool HostedMatch::takesSnapshot(bool regular, Rate rate) {
  const Outbox& outbox = simulation_.outbox();
  if (outbox.messages.empty()) return regular;
  const auto asks = [&]<class... Kinds>() {
    return std::ranges::any_of(outbox.requests, [](const HostRequest& held) {
      return (std::holds_alternative<Kinds>(held) || ...);
    });
  };
  // The last state follows at once, and the messages should not pass it.
  if (asks.operator()<request::Close>()) return false;
  const std::uint32_t thinning = rate.snapshotInterval / simulation_.type().rules.snapshotInterval;
  return regular || simulation_.tick() - outbox.messages.front().tick >= maxMessageWaitTicks * thinning ||
         asks.operator()<request::Kick, request::Move>();
}

void HostedMatch::capture() {
  const Whereabouts where{simulation_.setup().id, simulation_.tick(), stage_ = "(a snapshot)"};
  looks_.beforeCapture(views_);
  views_.capture(simulation_.tick(), [this] { lap(TickStage::Capture); });
  lap(TickStage::Views);
}

void HostedMatch::showLastState() {
  if (visits_.empty()) return;
  announce(announcedRate_);
  withConnections([&] { std::ranges::for_each(visits_, &Visit::expectLastState); });
  const char* before = stage();
  capture();
  stage_ = before;
  withConnections([&] {
    for (Visit& visit : visits_) visit.sendLastState(simulation_.tick(), views_.resets());
    deliver(Scratch::ofThisThread());
  });
}

void HostedMatch::deliver(Scratch& scratch) {
  deliverMessages(simulation_, visits_, scratch);
  simulation_.outbox().clearMessages();
}

bool HostedMatch::sendTo(std::span<Visit> visits, Instant now, bool snapshot, bool upkeep, Scratch& scratch) {
  const bool sample = (simulation_.tick() + phase_) % simulation_.game().ticksPerSecond() == 0;
  bool hasNews = false;
  for (std::size_t index = 0; index < visits.size(); ++index) {
    if (dispatch_ && (snapshot || owesSnapshots_)) Prefetcher::expectSending(visits.subspan(index + 1));
    Visit& visit = visits[index];
    Link* link = visit.link();
    if (!link) continue;
    if (upkeep || link->busy() || visit.owesSnapshot()) {
      Meter::time(visit.meter(), &Meter::sending, [&] { visit.send(simulation_, snapshot, scratch, now); });
      hasNews |= link->fault() || !link->connection().isOpen() || isStalled(*link, options_, now);
    }
    if (sample && visit.confirmedSecret()) scratch.linkSamples.push_back(link->sample(scratch));
  }
  return hasNews;
}

transport::Duration HostedMatch::send(Instant now, Instant began, Instant putOffFrom, bool snapshot,
                                      Scratch& scratch) {
  const Instant start = options_.clock();
  const bool upkeep = snapshot || now + (start - began) - lastUpkeep_ >= upkeepInterval;
  if (upkeep) lastUpkeep_ = now + (start - began);
  if (!replicator().isLarge()) {
    hasNews_ |= sendTo(visits_, now + (start - began), snapshot, upkeep, scratch);
    return {};
  }

  if (!dispatch_) dispatch_ = std::make_unique<Dispatch>();
  std::atomic<bool> hasNews = false, putsOff = false;
  dispatch_->run(*options_.crew, visits_, scratch, [&](std::span<Visit> run, Scratch& its) {
    const Instant time = std::max(options_.clock(), start);
    if (time >= putOffFrom && snapshot) {
      for (Visit& visit : run) visit.putOffSnapshot(simulation_);
      putsOff = true;
    } else if (sendTo(run, now + (time - began), snapshot, upkeep, its)) {
      hasNews = true;
    }
  });
  hasNews_ |= hasNews;
  return std::exchange(owesSnapshots_, putsOff) && !snapshot ? options_.clock() - start
                                                             : transport::Duration{};
}

HostedMatch::HostedMatch(const Game& game, const HostOptions& options, RepairLog& repairs, Branch& branch,
                         const MatchSetup& setup, std::uint64_t phase)
    : options_(options),
      phase_(phase),
      record_{.tick = 1},
      simulation_(game, branch, setup),
      views_(
          branch.world(), game,
          [this, &repairs](const FieldInfo& field, Repair repair) {
            repairs.note(simulation_.setup().id, field, repair);
          },
          [this] { showLastState(); }) {
  replicator().shareWork(*options.crew);
  announcedState_ = simulation_.state();
  announcedRate_ = {simulation_.type().rules.snapshotInterval};
}

void HostedMatch::setUp(std::span<const std::uint8_t> checkpoint) {
  if (options_.record) recorder_ = options_.record(simulation_.setup());
  simulation_.start(&views_, checkpoint);
  if (!recorder_ || checkpoint.empty()) return;
  recorder_->checkpoint(simulation_.tick(),
                        [bytes = std::vector(checkpoint.begin(), checkpoint.end())] { return bytes; });
}

void HostedMatch::replay(const TickRecord& record) {
  simulation_.outbox().failures.clear();
  if (!simulation_.listeningViews()) replicator().forgetNamed();
  run(record);
}

void HostedMatch::goOn(TickRecord next, bool paused) {
  simulation_.setRun(Simulation::Run::First);
  simulation_.outbox().failures.clear();
  record_ = std::move(next);
  paused_ = paused;
  lacksViews_ = true;
  announcedRate_ = {0};  // so that the last status which a client has is not the other process's
}

bool HostedMatch::wantsCheckpoint() const {
  return (journal_.isAttached() || recorder_) && simulation_.type().rules.checkpoints &&
         journal_.checkpointIsDue(simulation_.game().ticksPerSecond()) && simulation_.readyForCheckpoint();
}

std::shared_ptr<const Checkpoint> HostedMatch::takeCheckpoint() {
  std::shared_ptr<const Checkpoint> checkpoint = simulation_.takeCheckpoint();
  if (journal_.isAttached()) withConnections([&] { journal_.addAll(replicator(), visits_); });
  if (recorder_) recorder_->checkpoint(checkpoint->tick(), [checkpoint] { return checkpoint->encode(); });
  return checkpoint;
}

void HostedMatch::lastTick(EndReason reason, Scratch& scratch) {
  note(record::Close{reason});
  const auto deliverLast = [&] {
    withConnections([&] {
      deliver(scratch);
      journal_.addShown(nullptr, replicator(), visits_);
    });
  };
  try {
    step();
  } catch (...) {
    deliverLast();
    throw;
  }
  deliverLast();
}

void HostedMatch::note(record::Event event) {
  if (const auto* pause = std::get_if<record::Pause>(&event)) paused_ = pause->paused;
  journal_.countEvent(event);
  record_.events.push_back(std::move(event));
}

void HostedMatch::beginVisit(Visit visit) {
  const auto place = std::ranges::lower_bound(visits_, visit.player(), {}, &Visit::player);
  journal_.follow(*visits_.insert(place, std::move(visit)));
  owesGreetings_ = true;
}

void HostedMatch::restoreVisit(Visit visit, const notes::SessionT& note, std::uint64_t joinedAt) {
  if (joinedAt != 0) {
    // Ids are as they were, and are never used twice, so the client can keep its replica.
    if (note.greeted) visit.session().replica().resets = views_.resets();
    visit.begin(views_.add(*simulation_.roster().find(visit.player()), visit.firstEpoch()), joinedAt);
    visit.restore(note);
  }
  beginVisit(std::move(visit));
}

void HostedMatch::dropVisit(PlayerId player) { visitOf(player)->drop(); }

void HostedMatch::resumeVisit(PlayerId player, std::string secret, bool unnoticed) {
  visitOf(player)->resume(std::move(secret), unnoticed);
  owesGreetings_ = true;
}

void HostedMatch::endVisit(PlayerId player) {
  const auto visit = std::ranges::lower_bound(visits_, player, {}, &Visit::player);
  visit->session().follow(nullptr, PlayerId::None);
  if (const Viewer* viewer = visit->viewer()) {
    // The others' messages wait for the snapshot that they may refer to.
    deliverMessages(simulation_, {visit, 1}, Scratch::ofThisThread());
    visit->session().replica().lastEpoch = viewer->epoch();
    visit->session().streams().leaveMatch(simulation_.tick(), simulation_.roster().find(player)->budget);
    if (profiler_) profiler_->collect(*visit);
    views_.remove(player);
  }
  visits_.erase(visit);
}

bool HostedMatch::hasRoomForQuestion() const {
  return looks_.waiting() + (profiler_ ? profiler_->waiting() : 0) < maxQuestions;
}

void HostedMatch::look(PlayerId player, Look answer) {
  if (player == PlayerId::None) {
    const MatchView view{simulation_.match(), &replicator(), views_.ruleSources()};
    return answer(&view);
  }
  hasRoomForQuestion() ? looks_.add(player, std::move(answer)) : answer(tooManyQuestions());
}

void HostedMatch::profile(transport::Duration duration, Answer<MatchProfile> answer) {
  if (!hasRoomForQuestion()) return answer(tooManyQuestions());
  if (!profiler_) profiler_ = std::make_unique<Profiler>(options_.clock, simulation_, views_, visits_);
  profiler_->add(duration, std::move(answer));
}

Visit* HostedMatch::visitOf(PlayerId player) {
  const auto found = std::ranges::lower_bound(visits_, player, {}, &Visit::player);
  return found != visits_.end() && found->player() == player ? &*found : nullptr;
}

}  // namespace matchwood::hosting
