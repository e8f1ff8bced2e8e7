// The host's parts, and its public calls. Each call that can leave a match resting ends by settling.
#include "host/evacuation.hpp"
#include "host/merger.hpp"
#include "host/parking.hpp"
#include "host/tick_scheduler.hpp"

namespace matchwood {

using namespace hosting;

/// Each part uses only those above it.
struct Host::State {
  State(const Game& game, const HostOptions& options, transport::DatagramSink& sink, Instant now)
      : context{.game = game,
                .options = options,
                .sink = sink,
                .timestep = transport::Duration{std::chrono::seconds{1}} / game.ticksPerSecond(),
                .now = now,
                .secrets = {options.seed, options.journals ? options.journals->rootSecret() : std::nullopt}} {
    if (game.matchTypes().empty())
      throw std::invalid_argument("the game has no match type: add one with Game::match");
  }

  void advance(Instant now) { context.now = std::max(context.now, now); }
  [[nodiscard]] MatchSummary summarize(const Listing& listing) const;
  [[nodiscard]] bool onlyHungMatches() const {
    return std::ranges::all_of(
        matches.all(), [](const auto& entry) { return entry.second->abandoned() && entry.second->inTurn(); });
  }
  /// Null also while it is in a turn.
  [[nodiscard]] HostedMatch* idleMatch(std::string_view id) const {
    const MatchSlot* slot = matches.withId(id);
    return slot && !slot->inTurn() && !slot->isRestoring() ? slot->match.get() : nullptr;
  }

  void withdrawAll();

  HostContext context;
  Cadence ticks{context.now, context.timestep};
  Jobs jobs{context.options};
  std::unique_ptr<World> root = makeRoot(context.game, context.secrets.ofRoot());
  Trunk trunk{*root, context.options.hangTimeout * 9 / 10,
              [this](Callback<void()> wait) { context.options.runTurn(std::ref(wait)); },
              *context.options.crew};
  Claims claims;
  Matchmaker matchmaker{context};
  Costs costs{context};
  Holdings holdings{costs};
  HostJournal journal{context};
  MatchTable matches{context, trunk, matchmaker, costs, holdings, journal};
  EndedSeats ended{context};
  SeatTable seats{context, matches, matchmaker, ended, jobs, holdings, journal};
  Tickets tickets{context, seats, ended, claims};
  Leaves leaves{context, matches, seats, claims};
  Capacity capacity{context, matches, seats, jobs, costs, holdings};
  Halts halts{context, matches, seats, journal, ticks};
  Restorer restorer{context,
                    {matches, matchmaker, seats, claims, leaves, jobs, journal, halts, ticks},
                    root->random().state().draws > 0 && root->seed().kind() == Seed::Kind::Secret};
  Worlds worlds{context, matches, seats, journal, halts, restorer};
  Passages passages{context, matches, matchmaker, seats, journal, halts, restorer, worlds, capacity};
  Evacuation evacuation{context, matches, passages, restorer, worlds};
  Admission admission{context,  matches, matchmaker, seats,  tickets, leaves,
                      capacity, ticks,   restorer,   worlds, passages};
  Merger merger{context, matches, matchmaker, seats, admission};
  Moves moves{context, matches, seats, admission};
  MatchLife life{context, matches, matchmaker, seats, moves, jobs, journal, worlds};
  TickScheduler scheduler{context, trunk, matches, life, costs, ticks, halts, journal};
  Parking parking{context, matches, seats, ended, jobs, journal, halts};
  bool saidJobsRemain = false;
};

namespace {

ApiError noSuchMatch() { return {ErrorCode::NotFound, "no match has that id"}; }

PlayerDetail describePlayer(const Seat& seat, const Simulation& simulation) {
  PlayerDetail detail{.id = seat.player, .info = seat.info, .state = seat.state};
  if (const Player* player = simulation.roster().find(seat.player)) {
    detail.team = player->team();
    detail.entity = player->entity();
  }
  if (const Link* link = seat.session->link()) {
    detail.address = link->connection().peerAddress().value_or(link->remote()).toString();
    detail.roundTrip = link->ping();
    detail.loss = link->stats().loss;
    detail.bytesSent = link->connection().traffic().bytesSent;
    detail.bytesReceived = link->connection().traffic().bytesReceived;
  }
  return detail;
}

/// For an operator's change.
Outcome<MatchSlot*> changeable(const MatchTable& matches, std::string_view id) {
  MatchSlot* slot = matches.withId(id);
  if (!slot) return noSuchMatch();
  if (slot->isHeld()) return retryLater(ErrorCode::Unavailable, "the match is being restored or moved");
  return slot;
}

Outcome<> setPaused(MatchTable& matches, HostJournal& journal, std::string_view id, bool paused) {
  const Outcome<MatchSlot*> found = changeable(matches, id);
  if (!found) return found.error();
  MatchSlot* slot = *found;
  journal.changeStanding(slot->number).paused = paused;
  const bool changed = std::exchange(slot->paused, paused) != paused;
  if (changed || (!paused && slot->state == MatchState::Paused)) matches.note(*slot, record::Pause{paused});
  journal.commit();
  return {};
}

}  // namespace

MatchSummary Host::State::summarize(const Listing& listing) const {
  const MatchSlot& slot = *matches.find(listing.number);
  const SeatCounts counts = seats.counts(slot);
  return {.id = listing.id,
          .type = listing.type->name,
          .options = listing.options,
          .state = slot.paused ? MatchState::Paused : slot.state,
          .seats = slot.rules.seats,
          .players = counts.players,
          .reserved = counts.reserved,
          .dropped = counts.dropped,
          .spectators = counts.spectators,
          .locked = listing.locked,
          .isPrivate = listing.isPrivate(),
          .tick = slot.tick,
          .snapshotInterval = slot.pacer.rate().snapshotInterval,
          .pace = slot.pacer.rate().pace,
          .bots = slot.bots,
          .rating = listing.ratings.mean()};
}

Host::Host(const Game& game, const HostOptions& options, transport::DatagramSink* sink, transport::Time now)
    : state_(std::make_unique<State>(game, options, *sink, now)) {}

Host::~Host() {
  if (!state_->context.parkDeadline) closeNow();
  state_->withdrawAll();  // those that are parked, and worlds that have had no time to fall asleep
}

void Host::State::withdrawAll() {
  if (context.parkDeadline) jobs.leaveAll();
  for (const auto& [number, slot] : matches.all()) matches.withdraw(*slot);
  scheduler.settle();
}

void Host::park() { state_->parking.begin(); }

hosting::Passages& Host::passages() { return state_->passages; }
hosting::Evacuation& Host::evacuation() { return state_->evacuation; }

void Host::receive(const transport::Datagram& datagram, transport::Time now) {
  state_->advance(now);
  state_->tickets.receive(datagram);
}

void Host::receive(std::span<const transport::Datagram> datagrams, transport::Time now) {
  state_->tickets.netcode().expect(datagrams);
  for (const transport::Datagram& datagram : datagrams) receive(datagram, now);
}

void Host::route(std::span<const transport::Datagram> datagrams, transport::Time now,
                 std::vector<transport::Datagram>& rest) {
  state_->tickets.netcode().route(datagrams, now, rest);
}

bool Host::connect(std::string_view ticket, std::shared_ptr<transport::Connection> connection,
                   const transport::Address& peer, transport::Time now) {
  state_->advance(now);
  return state_->tickets.connectSocket(ticket, std::move(connection), peer);
}

const TickReport* Host::tickIfDue(transport::Time now) {
  const bool ticked = beginTick(now);
  while (runTurn(state_->context.sink, now)) {
  }
  settle(now);
  return ticked ? &takeReport() : nullptr;
}

bool Host::beginTick(transport::Time now) {
  State& host = *state_;
  host.advance(now);
  if (!host.scheduler.beginTick()) return false;
  host.life.watchTurns();
  host.life.takeJobResults();
  for (const MatchSlot* frozen : host.halts.update()) {
    if (!frozen->inTurn()) host.life.keepAlive(*frozen);
  }
  host.restorer.update();
  host.worlds.update();
  host.passages.update();
  host.evacuation.update();
  host.journal.commit();
  host.ended.update();
  host.tickets.netcode().update(host.context.now, host.context.sink);
  if (draining() && host.onlyHungMatches() && host.jobs.outstanding() > 0 &&
      !std::exchange(host.saidJobsRemain, true)) {
    log(Severity::Info, {}, "No match is left. Jobs to wait for: " + std::to_string(host.jobs.outstanding()));
    host.jobs.change([](JobQueue& queue) { queue.beginStop(); });
  }
  host.costs.update();
  host.capacity.update();
  host.admission.authenticator().update();
  host.merger.update();
  settle(now);
  if (host.context.parkDeadline) {
    host.parking.update();
    host.scheduler.settle();
  }
  return true;
}

bool Host::runTurn(transport::DatagramSink& sink, transport::Time now) {
  state_->advance(now);
  return state_->scheduler.runTurn(sink) || (!state_->context.parkDeadline && state_->restorer.runTurn());
}

void Host::settle(transport::Time now) {
  state_->advance(now);
  state_->scheduler.settle();
  state_->restorer.allowTurns();
}

const TickReport& Host::takeReport() { return state_->scheduler.takeReport(); }
bool Host::turnIsDue() const { return state_->scheduler.turnIsDue() || state_->restorer.turnIsDue(); }
transport::Time Host::nextDeadline() const {
  const bool restores = state_->restorer.hasWork() && !state_->context.parkDeadline;
  return std::min(state_->scheduler.nextDeadline(), restores ? state_->context.now : Instant::max());
}

std::optional<transport::Duration> Host::hungFor() const {
  const HostContext& context = state_->context;
  const auto turns = state_->matches.inTurns();  // oldest first
  const auto hung = std::ranges::find_if(turns, &MatchSlot::abandoned);
  if (hung == turns.end()) return std::nullopt;
  return context.timestep * (*hung)->ticksInTurn - context.options.hangTimeout;
}

void Host::join(JoinRequest request, transport::Time now, Answer<JoinReply> answer) {
  state_->advance(now);
  state_->admission.join(std::move(request), [this, reply = std::move(answer)](Outcome<JoinReply> outcome) {
    if (!outcome) ++state_->context.stats.joinsRefused[outcome.error().code];
    state_->journal.commit();
    reply(std::move(outcome));
  });
  settle(now);
}

std::size_t Host::leave(std::span<const JoinClaim> leaves, transport::Time now) {
  state_->advance(now);
  const std::size_t freed = state_->leaves.take(leaves);
  settle(now);
  return freed;
}

Outcome<CreateReply> Host::create(const CreateRequest& request, transport::Time now) {
  state_->advance(now);
  Outcome<CreateReply> outcome = state_->admission.create(request);
  settle(now);
  return outcome;
}

std::vector<MatchSummary> Host::openMatches(std::string_view type, const Properties& options,
                                            std::size_t limit) const {
  std::vector<MatchSummary> open;
  if (draining()) return open;
  for (const auto& [number, listing] : state_->matchmaker.all()) {
    if (open.size() == limit) break;
    if (listing.isOpen() && (type.empty() || listing.type->name == type) &&
        std::ranges::includes(listing.options, options)) {
      open.push_back(state_->summarize(listing));
    }
  }
  return open;
}

void Host::takePlace(FleetPlace place) {
  if (!place.publicAddresses.empty())
    state_->tickets.netcode().setPublicAddresses(std::move(place.publicAddresses));
  state_->context.fleetTag = std::move(place.tag);
  state_->context.options.maxMatches = place.maxMatches;
}

Vacancy Host::vacancy() const {
  const std::size_t most = state_->context.options.maxMatches;
  Vacancy vacancy{state_->capacity.checkOpen() && state_->capacity.checkServer(1),
                  most - std::min(most, state_->matches.all().size())};
  for (const auto& [number, listing] : state_->matchmaker.all()) {
    if (!listing.key.empty()) vacancy.keys.push_back(listing.key);
  }
  std::ranges::move(state_->worlds.keys(), std::back_inserter(vacancy.keys));
  return vacancy;
}

std::vector<MatchSummary> Host::matches(std::size_t offset, std::size_t limit) const {
  std::vector<MatchSummary> page;
  for (const auto& [number, listing] : state_->matchmaker.all()) {
    if (page.size() == limit) break;
    if (offset == 0) page.push_back(state_->summarize(listing));
    if (offset > 0) --offset;
  }
  return page;
}

void Host::betweenTurns(std::string matchId, std::function<void()> task) {
  const std::string* sleeper = state_->worlds.named({.matchId = matchId});
  if (sleeper && !state_->context.parkDeadline && !draining()) std::ignore = state_->worlds.wake(*sleeper);
  MatchSlot* slot = state_->matches.withId(matchId);
  if (!slot || (!slot->inTurn() && !slot->isRestoring())) return task();
  MatchTable::postAfterTurn(*slot, [this, id = std::move(matchId), held = std::move(task)]() mutable {
    betweenTurns(std::move(id), std::move(held));
  });
}

Outcome<MatchDetail> Host::inspect(std::string_view matchId) const {
  HostedMatch* match = state_->idleMatch(matchId);
  if (!match) return noSuchMatch();
  const Listing& listing = *state_->matchmaker.withId(matchId);
  World& world = match->simulation().world();
  MatchDetail detail{.summary = state_->summarize(listing),
                     .key = listing.key,
                     .entities = world.entityCount(),
                     .systems = world.scheduler().timings()};
  for (const auto& seat : state_->seats.of(*state_->matches.find(listing.number))) {
    detail.players.push_back(describePlayer(*seat, match->simulation()));
  }
  for (const Player* player : match->simulation().roster().players()) {
    if (player->isBot())
      detail.bots.push_back(
          {player->id(), player->info(), SeatState::Connected, player->team(), player->entity()});
  }
  const std::vector<std::uint64_t> bytes = match->replicator().bytesByComponent();
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    detail.bytesByComponent.emplace_back(state_->context.game.components()[index].name(), bytes[index]);
  }
  return detail;
}

std::vector<SeatList> Host::seats() const {
  std::vector<SeatList> lists;
  for (const auto& [number, listing] : state_->matchmaker.all()) {
    SeatList& list = lists.emplace_back(SeatList{listing.id, listing.type->name});
    for (const auto& seat : state_->seats.of(*state_->matches.find(number)))
      list.holders.push_back(
          {seat->player, seat->info.name, seat->info.userId, seat->info.spectator, seat->state});
  }
  return lists;
}

void Host::look(std::string matchId, PlayerId player, Look answer) {
  auto ask = [this, id = matchId, player, held = std::move(answer)] {
    HostedMatch* match = state_->idleMatch(id);
    match ? match->look(player, held) : held(noSuchMatch());
  };
  betweenTurns(std::move(matchId), std::move(ask));
}

void Host::profile(std::string matchId, transport::Duration duration, Answer<MatchProfile> answer) {
  auto ask = [this, id = matchId, duration, held = std::move(answer)] {
    HostedMatch* match = state_->idleMatch(id);
    match ? match->profile(duration, held) : held(noSuchMatch());
  };
  betweenTurns(std::move(matchId), std::move(ask));
}

Match* Host::find(std::string_view matchId) const {
  HostedMatch* match = state_->idleMatch(matchId);
  return match ? &match->simulation().match() : nullptr;
}

NetId Host::netId(std::string_view matchId, Entity entity) const {
  HostedMatch* match = state_->idleMatch(matchId);
  return match ? match->replicator().netId(entity) : NetId::None;
}

Outcome<> Host::kick(std::string_view matchId, PlayerId player, std::string reason) {
  const Outcome<MatchSlot*> found = changeable(state_->matches, matchId);
  if (!found) return found.error();
  MatchSlot* slot = *found;
  Seat* seat = state_->seats.find(*slot, player);
  if (!seat) return ApiError{ErrorCode::NotFound, "the match has no such player"};
  state_->seats.release(*seat, {EndReason::Kicked, std::move(reason)});
  state_->matches.rest(*slot);
  state_->scheduler.settle();
  return {};
}

Outcome<> Host::pause(std::string_view matchId) {
  return setPaused(state_->matches, state_->journal, matchId, true);
}
Outcome<> Host::resume(std::string_view matchId) {
  return setPaused(state_->matches, state_->journal, matchId, false);
}

Outcome<> Host::close(std::string_view matchId, std::string reason) {
  const Outcome<MatchSlot*> found = changeable(state_->matches, matchId);
  if (!found) return found.error();
  MatchSlot* slot = *found;
  state_->matches.condemn(
      *slot, {EndReason::Closed, reason.empty() ? "an operator closed the match" : std::move(reason)});
  state_->scheduler.settle();
  return {};
}

void Host::command(std::string_view matchId, std::string name, std::string argument,
                   Answer<std::string> answer) {
  const Outcome<MatchSlot*> slot = changeable(state_->matches, matchId);
  if (!slot) return answer(slot.error());
  state_->life.command(**slot, std::move(name), std::move(argument), std::move(answer));
}

void Host::drain(transport::Time deadline) {
  std::optional<Instant>& known = state_->context.drainDeadline;
  const bool first = !known;
  known = std::min(deadline, known.value_or(deadline));
  state_->evacuation.noteDrain(first);
  for (const auto& [number, slot] : state_->matches.all()) {
    if (slot->verdict() || slot->isRestoring()) continue;
    if (first && state_->context.drains(slot->setup.id)) state_->matches.note(*slot, record::Drain{});
    state_->matches.rest(*slot);
  }
  state_->scheduler.settle();
}

void Host::closeNow() {
  State& host = *state_;
  host.context.drainDeadline = host.context.now;
  host.ended.hurry();
  for (const auto& [number, slot] : host.matches.all())
    host.life.retire(*slot, {EndReason::Shutdown, shutdownNotice});
  host.admission.authenticator().refuseAll(retryLater(ErrorCode::Draining, shutdownNotice));
  host.scheduler.settle();
}

bool Host::draining() const { return state_->context.drainDeadline.has_value(); }

bool Host::finished() const {
  if (state_->context.parkDeadline) return state_->parking.isDone();
  return draining() && !state_->evacuation.isUnderWay() && !state_->ended.areTelling() &&
         state_->onlyHungMatches() && state_->jobs.read([](const JobQueue& queue) {
           return !queue.hasNews() && !queue.isWorthWaitingFor();
         });
}

void Host::runJobs() { state_->jobs.runWaiting(); }

HostStats Host::stats() const {
  HostStats stats = state_->context.stats;
  for (const auto& [number, slot] : state_->matches.all()) {
    if (slot->abandoned()) continue;
    ++stats.matches;
    stats.restoringMatches += slot->isRestoring() ? 1 : 0;
    stats.degradedMatches += slot->pacer.degraded() ? 1 : 0;
    stats.slowedMatches += slot->pacer.rate().pace < 1 ? 1 : 0;
  }
  const SeatCounts seats = state_->seats.counts();
  stats.players = seats.players;
  stats.reserved = seats.reserved;
  stats.dropped = seats.dropped;
  stats.spectators = seats.spectators;
  stats.sleepingWorlds = state_->worlds.sleeping();
  stats.pendingJoins = state_->admission.waiting();
  state_->jobs.read([&](const JobQueue& queue) {
    stats.jobs = queue.size();
    stats.hungJobs = queue.hung();
    stats.stuckJobs = queue.stuck();
  });
  return stats;
}

const transport::DropCounts& Host::drops() const { return state_->tickets.netcode().drops(); }

}  // namespace matchwood
