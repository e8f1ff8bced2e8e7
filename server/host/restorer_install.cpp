// Makes a match that has been replayed a live one: its seats, its waiting events, and its jobs.
#include "host/log.hpp"
#include "host/restorer.hpp"

namespace matchwood::hosting {
namespace {

std::vector<Remains::Occupant*> inOrderOfPlayer(Remains& remains) {
  std::vector<Remains::Occupant*> occupants;
  occupants.reserve(remains.occupants.size());
  for (auto& [handle, occupant] : remains.occupants) occupants.push_back(&occupant);
  std::ranges::sort(occupants, {}, [](const auto* occupant) { return occupant->seat->player; });
  return occupants;
}

}  // namespace

void Restorer::finishSessions(Remains& remains, MatchState state) const {
  const std::vector<std::uint64_t>& shapes = parts_.journal.messageShapes();
  std::vector<std::optional<std::uint16_t>> types;
  if (remains.messageShapes != shapes) {
    for (const std::uint64_t shape : remains.messageShapes) {
      const auto found = std::ranges::find(shapes, shape);
      std::optional<std::uint16_t>& type = types.emplace_back();
      if (found != shapes.end()) type = static_cast<std::uint16_t>(found - shapes.begin());
    }
  }
  for (auto& [handle, occupant] : remains.occupants) {
    if (occupant.session) occupant.session->finishRestoring(types, {state});
  }
}

Seat& Restorer::installSeat(MatchSlot& slot, Remains::Occupant& occupant, SeatState state) {
  const notes::SeatT& note = *occupant.seat;
  Seat& seat = parts_.seats.restore(slot, note, occupant.session, state);
  if (!note.claim.empty()) seat.claim = parts_.claims.addDigest(note.claim, note.handle);
  seat.givenUp |= parts_.leaves.hasDigest(note.claim);
  parts_.seats.note(seat);
  // No visit will note it.
  if (state == SeatState::Reserved && seat.hasConnected && parts_.journal.journalOf(slot.number))
    parts_.journal.note(slot.number, seat.session->takeNote(true));
  return seat;
}

void Restorer::install(MatchSlot& slot, Task& task) {
  Remains& remains = task.remains;
  HostedMatch& match = *slot.match;
  const notes::StandingT& standing = *remains.standing;
  std::optional<control::Ended> verdict;
  if (standing.verdict) verdict = fromNote(*standing.verdict);
  TickRecord next{.tick = slot.tick + 1, .events = {remains.events.begin(), remains.events.end()}};
  const std::uint64_t eventsTaken = remains.eventsTaken + next.events.size();
  if (remains.closing) {
    next = std::move(*remains.closing);
    if (!verdict) verdict = {std::get<record::Close>(next.events.back()).reason, {}};
    next.events.pop_back();
  }
  slot.paused = standing.paused;
  slot.toldBefore = std::move(remains.tells);
  if (standing.empty_until_tick > slot.tick)
    slot.emptyUntil = parts_.matches.timeOf(slot, standing.empty_until_tick);
  parts_.matchmaker.update(slot.number, [&](Listing& listing) { listing.locked = standing.locked; });
  parts_.seats.restore(slot, standing);
  parts_.matches.open(slot, parts_.ticks);
  match.goOn(std::move(next), slot.paused);
  match.attachJournal(parts_.journal.journalOf(slot.number), eventsTaken);
  if (remains.closing) match.journal().skipRecord();
  parts_.journal.resume(slot.number, std::move(remains.standing));
  notes::SummaryT& summary = parts_.journal.changeSummary(slot.number);
  summary.attempts = 0;
  summary.woken |= task.origin == Origin::Sleep;

  installSeats(slot, task);
  installJobs(slot, task);
  parts_.matches.hold(slot, MatchSlot::Hold::None);
  context_.count(task.origin == Origin::OtherServer ? Count::MatchesMovedIn : Count::MatchesRestored);
  constexpr std::array verbs{"restored", "woken", "taken over"};
  log(Severity::Info, slot.setup.id,
      verbs.at(static_cast<std::size_t>(task.origin)) + (" at tick " + std::to_string(slot.tick)));

  if (remains.closed) slot.life = MatchSlot::Life::HooksRun;
  if (verdict || remains.closed) {
    parts_.matches.condemn(slot, verdict.value_or(control::Ended{}));
  } else if (remains.failure) {
    parts_.matches.condemn(slot, "a hook or system", remains.failure);
  } else if (summary.passage == notes::Passage::InDoubt) {
    slot.inDoubt = true;
    parts_.halts.freeze(slot);
  } else if (context_.drains(slot.setup.id)) {
    parts_.matches.note(slot, record::Drain{});
  }
  forget(slot.number, {});
}

void Restorer::installSeats(MatchSlot& slot, Task& task) {
  Remains& remains = task.remains;
  if (task.origin == Origin::Sleep) {
    // A world that fell back to a checkpoint has players whose seats have ended since.
    std::set<PlayerId> players;
    for (const auto& [player, tick] : remains.joinedAt) players.insert(player);
    for (const auto list :
         {slot.match->simulation().roster().players(), slot.match->simulation().roster().spectators()}) {
      for (const Player* player : list) players.insert(player->id());
    }
    for (auto& [handle, occupant] : remains.occupants) {
      if (!occupant.seat->ending) players.insert(PlayerId{occupant.seat->player});
      occupant.seat->ending = toNote(control::Ended{EndReason::Left});
      parts_.journal.note(slot.number, std::move(occupant.seat));
    }
    for (const PlayerId player : players)
      parts_.matches.note(slot, record::Leave{player, EndReason::Shutdown});
    return;
  }
  finishSessions(remains, slot.state);
  const auto graceTicks = static_cast<std::uint64_t>(
      (slot.rules.grace + 2 * context_.options.connectionTimeout) / context_.timestep);
  for (Remains::Occupant* occupant : inOrderOfPlayer(remains)) {
    const notes::SeatT& note = *occupant->seat;
    if (note.ending) {
      if (note.tick + graceTicks >= slot.tick)
        parts_.seats.restoreEnded(slot, note, occupant->session, fromNote(*note.ending));
      continue;
    }
    if (parts_.seats.find(note.handle)) continue;
    const SeatState state = std::min(SeatState{note.state}, SeatState::Dropped);
    const Seat& seat = installSeat(slot, *occupant, state);
    if (state == SeatState::Reserved) continue;
    std::uint64_t joinedAt = 0;
    if (slot.match->simulation().roster().find(seat.player)) {
      const auto replayed = remains.joinedAt.find(seat.player);
      joinedAt = replayed != remains.joinedAt.end() ? replayed->second
                                                    : std::max<std::uint64_t>(occupant->visit.first_tick, 1);
    }
    slot.match->restoreVisit({seat.session, seat.player, {}}, occupant->visit, joinedAt);
  }
}

void Restorer::installJobs(MatchSlot& slot, Task& task) {
  std::deque<Remains::JobStep> steps = task.remains.takeJobs();
  std::set<PlayerId> yetToDepart;
  parts_.jobs.change([&](JobQueue& queue) {
    const std::string& id = slot.setup.id;
    for (const Remains::JobStep& step : steps) {
      if (const auto* arrived = std::get_if<request::Arrived>(&step.request))
        queue.noteEarlierJoin({id, arrived->player}, step.userId);
      if (const auto* departed = std::get_if<request::Departed>(&step.request))
        yetToDepart.insert(departed->player);
    }
    for (const record::Event& event : slot.match->waitingEvents()) {
      if (const auto* join = std::get_if<record::Join>(&event))
        queue.noteEarlierJoin({id, join->player}, join->info.userId);
      if (const auto* leave = std::get_if<record::Leave>(&event)) yetToDepart.insert(leave->player);
    }
    for (const auto& [player, userId] : queue.saversOf(id)) {
      // At a close, seats are released after the leave hooks.
      if (!yetToDepart.contains(player) && !task.remains.closed) queue.add(id, request::Departed{player});
    }
  });
  std::vector<HostRequest>& requests = slot.match->simulation().outbox().requests;
  for (Remains::JobStep& step : steps) requests.push_back(std::move(step.request));
  std::ranges::move(task.remains.takeRequests(), std::back_inserter(requests));
}

// To its players, this is like being moved to a new match.
void Restorer::startAgain(Task& task) {
  MatchSetup setup = task.stored->setup();
  setup.secret = context_.secrets.ofNextMatch();
  setup.seed = setup.secret.number();
  setup.rootSecret = context_.secrets.ofRoot();
  Listing listing = listingOf(setup, *context_.game.matchType(setup.type), task.stored->summary());
  MatchSlot& slot = parts_.matches.add(std::move(setup), std::move(listing), parts_.ticks, {});
  task.remains.standing->parties.clear();
  parts_.seats.restore(slot, *task.remains.standing);
  finishSessions(task.remains, MatchState::Running);
  for (Remains::Occupant* occupant : inOrderOfPlayer(task.remains)) {
    occupant->seat->tick = 0;
    if (!occupant->seat->ending) installSeat(slot, *occupant, SeatState::Reserved);
  }
  parts_.matches.hold(slot, MatchSlot::Hold::Restoring);
  parts_.matches.post([this, number = slot.number] {
    MatchSlot* fresh = parts_.matches.find(number);
    if (!fresh || fresh->verdict()) return;
    const std::exception_ptr error = parts_.matches.setUp(*fresh);
    parts_.matches.hold(*fresh, MatchSlot::Hold::None);
    error ? parts_.matches.condemn(*fresh, "the set-up", error) : parts_.matches.open(*fresh, parts_.ticks);
  });
}

}  // namespace matchwood::hosting
