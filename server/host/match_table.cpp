#include "host/match_table.hpp"

#include "host/host_journal.hpp"
#include "match/whereabouts.hpp"

namespace matchwood::hosting {

MatchSlot::MatchSlot(HostContext& context, Trunk& trunk, RepairLog& repairs, MatchNumber given,
                     MatchSetup from, Instant firstTick)
    : number(given),
      setup(std::move(from)),
      rules(context.game.matchType(setup.type)->rules),
      branch(trunk, setup.id, {.seed = setup.secret}, [this] { disposeAsked = true; }),
      match(std::make_unique<HostedMatch>(context.game, context.options, repairs, branch, setup,
                                          static_cast<std::uint64_t>(number))),
      pacer({firstTick, context.timestep}, rules.snapshotInterval) {}

MatchSlot& MatchTable::place(MatchSetup setup, Listing& listing, const Cadence& ticks,
                             const Holders& opener) {
  const MatchNumber number{++numbered_};
  const Instant firstTick = std::max(ticks.due(), ticks.firstFrom(context_.now - ticks.period()));
  auto made = std::make_unique<MatchSlot>(context_, trunk_, repairs_, number, std::move(setup), firstTick);
  MatchSlot& slot = *slots_.emplace(number, std::move(made)).first->second;
  listing.number = number;
  costs_.beginSetUp(number, *listing.type);
  holdings_.addMatch(number, opener, listing.fromBackend);
  const JournalStore* store = context_.options.journals;
  slot.isWorld = isWorld(slot.rules, listing.key) && store && store->keeps();
  return slot;
}

MatchSlot& MatchTable::add(MatchSetup setup, Listing listing, const Cadence& ticks, const Holders& opener) {
  MatchSlot& slot = place(std::move(setup), listing, ticks, opener);
  slot.match->attachJournal(journal_.open(slot.setup, listing), 0);
  matchmaker_.add(std::move(listing));
  return slot;
}

MatchSlot& MatchTable::addRestoring(MatchSetup setup, Listing listing, const Cadence& ticks) {
  MatchSlot& slot = place(std::move(setup), listing, ticks, {});
  costs_.endSetUp(slot.number, 0);
  matchmaker_.add(std::move(listing));
  hold(slot, MatchSlot::Hold::Restoring);
  return slot;
}

void MatchTable::open(MatchSlot& slot, const Cadence& ticks) {
  slot.life = MatchSlot::Life::Open;
  slot.pacer = {{std::max(ticks.due(), slot.pacer.due()), ticks.period()}, slot.rules.snapshotInterval};
  const std::shared_ptr<Journal>& journal = journal_.journalOf(slot.number);
  if (slot.isWorld && journal && !journal->hasWorld()) slot.match->journal().wantCheckpoint();
}

void MatchTable::hold(MatchSlot& slot, MatchSlot::Hold hold) {
  slot.hold_ = hold;
  matchmaker_.update(slot.number, [&](Listing& listing) { listing.held = slot.isHeld(); });
  if (slot.isHeld()) return dequeue(slot);
  wakeWaiting(slot);
  rest(slot);
}

void MatchTable::keepWhileEmpty(MatchSlot& slot, Instant until) {
  slot.emptyUntil = until;
  journal_.changeStanding(slot.number).empty_until_tick = tickAt(slot, until);
}

std::uint64_t MatchTable::tickAt(const MatchSlot& slot, Instant time) const {
  return slot.tick +
         static_cast<std::uint64_t>((std::max(time, context_.now) - context_.now) / context_.timestep);
}

Instant MatchTable::timeOf(const MatchSlot& slot, std::uint64_t tick) const {
  const auto longest = static_cast<std::uint64_t>(std::chrono::years{100} / context_.timestep);
  return context_.now +
         context_.timestep * static_cast<std::int64_t>(std::min(tick - std::min(tick, slot.tick), longest));
}

std::exception_ptr MatchTable::setUp(MatchSlot& slot) {
  std::size_t entities = 0;
  std::exception_ptr error = lend(slot, "(set-up)", [&] {
    slot.match->setUp();
    entities = slot.branch.world().entityCount();
  });
  costs_.endSetUp(slot.number, entities);
  return error;
}

void MatchTable::erase(MatchSlot& slot) {
  dequeue(slot);
  const MatchNumber number = slot.number;
  wakeWaiting(slot);
  journal_.close(number);
  slots_.erase(number);
  holdings_.removeMatch(number);
  costs_.remove(number);
}

MatchSlot* MatchTable::find(MatchNumber match) const {
  const auto found = slots_.find(match);
  return found != slots_.end() ? found->second.get() : nullptr;
}

MatchSlot* MatchTable::withId(std::string_view id) const {
  const Listing* listing = matchmaker_.withId(id);
  return listing ? find(listing->number) : nullptr;
}

std::exception_ptr MatchTable::runTurn(MatchSlot& slot, const char* name, const std::function<void()>& work) {
  journal_.commit();
  dequeue(slot);
  slot.turnStart_ = context_.now;
  slot.turnName_ = name;
  slot.ticksInTurn = 0;
  inTurns_.push_back(&slot);

  std::exception_ptr error;
  std::optional<Branch::Turn> turn{std::in_place, slot.branch};
  const auto run = [&] {
    try {
      std::optional<Whereabouts> where;
      if (name) where.emplace(slot.setup.id, slot.tick, name);
      work();
    } catch (...) {
      error = std::current_exception();
    }
    turn.reset();
  };
  context_.options.runTurn(std::ref(run));

  std::erase(inTurns_, &slot);
  slot.turnStart_.reset();
  if (slot.match) {
    const Simulation& simulation = slot.match->simulation();
    slot.tick = simulation.tick();
    slot.state = simulation.state();
    slot.admitsAll = simulation.admitsAll();
    slot.bots = static_cast<std::uint32_t>(simulation.bots().all().size());
  }
  if (slot.ticksInTurn > 0)
    matchmaker_.update(slot.number, [](Listing& listing) { listing.stalled = false; });
  if (!slot.changes_.empty()) applyChanges(slot);
  if (!slot.waiting_.empty() && !slot.isHeld()) {
    wakeWaiting(slot);
    slot.reviewAt(context_.now);  // it rests, so that they find it before its next turn
  }
  context_.takeCounts(Scratch::ofThisThread());
  return error;
}

std::string MatchTable::describeTurn(const MatchSlot& slot) {
  const Activity activity = slot.branch.activity();
  if (activity.system[0] != '\0') return "the system \"" + std::string{activity.system} + '"';
  const std::string_view name = slot.turnName_ ? slot.turnName_ : slot.match->stage();
  return std::string{name.substr(1, name.size() - 2)};  // without its brackets
}

void MatchTable::abandon(MatchSlot& slot) {
  slot.abandoned_ = true;
  slot.branch.abandon();
  applyChanges(slot);
  wakeWaiting(slot);
}

void MatchTable::applyChanges(MatchSlot& slot) {
  for (const auto& apply : std::exchange(slot.changes_, {}))
    apply(slot.abandoned_ ? nullptr : slot.match.get());
}

void MatchTable::change(MatchSlot& slot, Callback<void(HostedMatch*)> apply) {
  slot.changes_.push_back(std::move(apply));
  if (slot.inTurn() && !slot.abandoned_) return;
  applyChanges(slot);
  context_.takeCounts(Scratch::ofThisThread());
}

void MatchTable::note(MatchSlot& slot, record::Event event) {
  journal_.note(slot.number, event);
  change(slot, [held = std::move(event)](HostedMatch* match) mutable {
    if (match) match->note(std::move(held));
  });
}

void MatchTable::condemn(MatchSlot& slot, control::Ended notice) {
  if (!slot.verdict_ && slot.inDoubt) return withdraw(slot);
  if (!slot.verdict_) {
    // A restart would otherwise run a set-up again that has failed.
    if (slot.life == MatchSlot::Life::Opening && !slot.isRestoring())
      journal_.detach(slot.number, Journal::Fate::Delete);
    journal_.changeStanding(slot.number).verdict = toNote(notice);
    slot.verdict_ = std::move(notice);
  }
  matchmaker_.remove(slot.number);
  rest(slot);
}

void MatchTable::withdraw(MatchSlot& slot) {
  journal_.detach(slot.number, Journal::Fate::Leave);
  slot.life = MatchSlot::Life::Opening;
  slot.verdict_ = {EndReason::Left, {}};  // for which a connection is closed without a word
  wakeWaiting(slot);
  matchmaker_.remove(slot.number);
  rest(slot);
}

void MatchTable::condemn(MatchSlot& slot, const std::string& where, const std::exception_ptr& error) {
  log(Severity::Error, slot.setup.id,
      where + " threw at tick " + std::to_string(slot.tick) + ": " + describeError(error));
  condemn(slot, {EndReason::Error, errorNotice});
}

void MatchTable::wakeWaiting(MatchSlot& slot) {
  for (auto& task : std::exchange(slot.waiting_, {})) post(std::move(task));
}

bool MatchTable::runTask() {
  if (tasks_.empty()) return false;
  const Callback<void()> task = std::move(tasks_.front());
  tasks_.pop_front();
  task();
  return true;
}

void MatchTable::enqueue(MatchSlot& slot, Instant due, bool last) {
  const MatchSlot::Entry entry{due, last, slot.number, &slot};
  if (slot.entry_) slot.entry_.value() = entry;
  slot.queued_ =
      slot.entry_ ? queue_.insert(queue_.end(), std::move(slot.entry_)) : queue_.insert(entry).first;
}

void MatchTable::dequeue(MatchSlot& slot) {
  if (slot.queued_) {
    slot.entry_ = queue_.extract(*std::exchange(slot.queued_, {}));
  } else {
    resting_.erase(slot.number);
  }
}

std::pair<MatchSlot*, Instant> MatchTable::next() const {
  if (queue_.empty()) return {nullptr, Instant::max()};
  return {queue_.begin()->slot, queue_.begin()->due};
}

void MatchTable::rest(MatchSlot& slot) {
  if (slot.inTurn()) return slot.reviewAt(context_.now);
  dequeue(slot);
  resting_.emplace(slot.number, &slot);
}

}  // namespace matchwood::hosting
