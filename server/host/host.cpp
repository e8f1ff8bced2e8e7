// The host's public calls.
#include "host/hub.hpp"

namespace matchwood {
namespace {

constexpr std::size_t maxPendingCommands = 256;

ApiError noSuchMatch() { return {ErrorCode::NotFound, "no match has that id"}; }

PlayerDetail describePlayer(const hosting::Seat& seat) {
  PlayerDetail detail{.id = seat.player, .info = seat.info, .state = seat.state};
  if (const Player* player = seat.room->simulation.find(seat.player)) detail.team = player->team();
  if (const hosting::Link* link = seat.link.get()) {
    detail.address = link->remote.toString();
    detail.roundTrip = link->stats().roundTrip;
    detail.loss = link->stats().loss;
    detail.bytesSent = link->connection().traffic().bytesSent;
    detail.bytesReceived = link->connection().traffic().bytesReceived;
  }
  return detail;
}

Outcome<> setPaused(hosting::Room* room, bool paused) {
  if (!room) return noSuchMatch();
  if (std::exchange(room->paused, paused) != paused) room->record.events.emplace_back(record::Pause{paused});
  return {};
}

}  // namespace

std::string_view name(SeatState state) {
  constexpr std::array<std::string_view, 3> names{"reserved", "connected", "dropped"};
  return names.at(static_cast<std::size_t>(state));
}

std::string_view name(Count count) {
  constexpr auto names = std::to_array<std::string_view>({"matches_created",
                                                          "joins",
                                                          "connects",
                                                          "drops",
                                                          "resumes",
                                                          "moves",
                                                          "no_shows",
                                                          "snapshots_sent",
                                                          "packets_sent",
                                                          "packets_lost",
                                                          "malformed_packets",
                                                          "stale_packets",
                                                          "resyncs",
                                                          "inputs_applied",
                                                          "inputs_missed",
                                                          "inputs_skipped",
                                                          "messages_received",
                                                          "messages_sent",
                                                          "messages_refused",
                                                          "messages_dropped",
                                                          "slow_clients",
                                                          "values_clamped",
                                                          "values_not_a_number",
                                                          "values_truncated",
                                                          "values_bad_text",
                                                          "jobs_done",
                                                          "jobs_failed"});
  static_assert(names.size() == countKinds);
  return names.at(static_cast<std::size_t>(count));
}

struct Host::State : hosting::Hub {
  using Hub::Hub;
};

Host::Host(const Game& game, HostOptions options, std::vector<transport::DatagramSink*> sinks,
           transport::Time now)
    : state_(std::make_unique<State>(game, std::move(options), std::move(sinks), now)) {}

Host::~Host() = default;

void Host::receive(const transport::Datagram& datagram, transport::Time now) {
  state_->advance(now);
  if (auto accepted = state_->netcode.receive(datagram, state_->context.now, *state_->workers.front().sink)) {
    state_->connect(std::move(*accepted));
  }
}

void Host::receive(std::span<const transport::Datagram> datagrams, transport::Time now) {
  state_->netcode.expect(datagrams);
  for (const transport::Datagram& datagram : datagrams) receive(datagram, now);
}

bool Host::connect(std::string_view ticket, std::shared_ptr<transport::Connection> connection,
                   const transport::Address& peer, transport::Time now) {
  state_->advance(now);
  hosting::Seat* seat = state_->seatOfSocketTicket(ticket);
  if (seat) state_->connect(*seat, {.connection = std::move(connection), .address = peer});
  return seat != nullptr;
}

const TickReport* Host::tickIfDue(transport::Time now) {
  state_->advance(now);
  return state_->tickIfDue() ? &state_->report : nullptr;
}

transport::Time Host::nextDeadline() const { return ticker().nextDeadline(); }

void Host::join(JoinRequest request, transport::Time now, Answer<JoinReply> answer) {
  state_->advance(now);
  state_->join({.request = std::move(request), .answer = std::move(answer)});
}

Outcome<CreateReply> Host::create(const CreateRequest& request, transport::Time now) {
  state_->advance(now);
  return state_->create(request);
}

std::vector<MatchSummary> Host::openMatches(std::string_view type, const Properties& options,
                                            std::size_t limit) const {
  std::vector<MatchSummary> open;
  if (draining()) return open;
  for (const auto& [serial, room] : state_->rooms) {
    if (open.size() == limit) break;
    const MatchSetup& setup = room->simulation.setup;
    if (room->isOpen() && (type.empty() || setup.type == type) &&
        std::ranges::includes(setup.options, options)) {
      open.push_back(room->summary());
    }
  }
  return open;
}

void Host::takePlace(FleetPlace place) {
  if (!place.publicAddresses.empty()) state_->netcode.setPublicAddresses(std::move(place.publicAddresses));
  state_->fleetTag = std::move(place.tag);
  state_->context.options.maxMatches = place.maxMatches;
}

Vacancy Host::vacancy() const {
  const std::size_t most = state_->context.options.maxMatches;
  Vacancy vacancy{static_cast<bool>(state_->checkCapacity(1)), most - std::min(most, state_->rooms.size())};
  for (const auto& [key, room] : state_->roomsByKey) vacancy.keys.push_back(key);
  return vacancy;
}

std::vector<MatchSummary> Host::matches(std::size_t offset, std::size_t limit) const {
  std::vector<MatchSummary> page;
  const auto& rooms = state_->rooms;
  if (offset >= rooms.size()) return page;
  const std::size_t count = std::min(limit, rooms.size() - offset);
  page.reserve(count);
  for (auto room = std::next(rooms.begin(), static_cast<std::ptrdiff_t>(offset)); page.size() < count;
       ++room) {
    page.push_back(room->second->summary());
  }
  return page;
}

Outcome<MatchDetail> Host::inspect(std::string_view matchId) const {
  const hosting::Room* room = state_->findRoom(matchId);
  if (!room || room->simulation.world->isDisposed()) return noSuchMatch();
  World& world = *room->simulation.world;
  MatchDetail detail{.summary = room->summary(),
                     .key = room->key,
                     .entities = world.entityCount(),
                     .systems = world.scheduler().timings()};
  for (const auto& seat : room->seats) detail.players.push_back(describePlayer(*seat));
  const std::vector<std::uint64_t> bytes = room->simulation.replicator.bytesByComponent();
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    detail.bytesByComponent.emplace_back(state_->context.game.components()[index].name(), bytes[index]);
  }
  return detail;
}

Match* Host::find(std::string_view matchId) const {
  const hosting::Room* room = state_->findRoom(matchId);
  return room && !room->simulation.world->isDisposed() ? &room->simulation.match : nullptr;
}

Outcome<> Host::kick(std::string_view matchId, PlayerId player, std::string reason) {
  hosting::Room* room = state_->findRoom(matchId);
  if (!room) return noSuchMatch();
  hosting::Seat* seat = room->seatOf(player);
  if (!seat) return ApiError{ErrorCode::NotFound, "the match has no such player"};
  state_->release(*seat, {EndReason::Kicked, std::move(reason)});
  state_->settle(*room);
  return {};
}

Outcome<> Host::pause(std::string_view matchId) { return setPaused(state_->findRoom(matchId), true); }
Outcome<> Host::resume(std::string_view matchId) { return setPaused(state_->findRoom(matchId), false); }

Outcome<> Host::close(std::string_view matchId, std::string reason) {
  hosting::Room* room = state_->findRoom(matchId);
  if (!room) return noSuchMatch();
  state_->closeRoom(*room,
                    {EndReason::Closed, reason.empty() ? "an operator closed the match" : std::move(reason)});
  return {};
}

void Host::command(std::string_view matchId, std::string name, std::string argument,
                   Answer<std::string> answer) {
  hosting::Room* room = state_->findRoom(matchId);
  if (!room) return answer(noSuchMatch());
  if (room->pendingCommands.size() == maxPendingCommands) {
    return answer(hosting::retryLater(ErrorCode::RateLimited, "too many commands wait for this match"));
  }
  const std::uint64_t number = ++state_->commandsNumbered;
  room->pendingCommands.emplace(number, std::move(answer));
  room->record.events.emplace_back(record::Command{number, std::move(name), std::move(argument)});
}

void Host::drain(transport::Time deadline) { state_->drain(deadline); }
void Host::closeNow() { state_->closeNow(); }
bool Host::draining() const { return state_->drainDeadline.has_value(); }

bool Host::finished() const {
  return draining() && state_->rooms.empty() && state_->farewells.empty() && state_->jobs.outstanding() == 0;
}

void Host::runJobs() { state_->jobs.runWaiting(); }

HostStats Host::stats() const {
  HostStats stats = state_->totals;
  for (const hosting::Worker& worker : state_->workers) {
    for (std::size_t kind = 0; kind < countKinds; ++kind)
      stats.counts.values[kind] += worker.counts.values[kind];
  }
  stats.ticks = ticker().stats().ticks;
  stats.overruns = ticker().stats().overruns;
  stats.skippedTicks = ticker().stats().skipped;
  stats.matches = state_->rooms.size();
  stats.reserved = state_->partySeats;
  for (const auto& [serial, room] : state_->rooms) {
    stats.spectators += room->spectatorCount;
    for (const auto& seat : room->seats) {
      // The count comes first because `info` is seldom in the cache.
      if (room->spectatorCount > 0 && seat->info.spectator) continue;
      ++(seat->link ? stats.players : seat->state == SeatState::Dropped ? stats.dropped : stats.reserved);
    }
  }
  stats.pendingJoins = state_->pendingJoins.size();
  stats.jobs = state_->jobs.outstanding();
  return stats;
}

const transport::DropCounts& Host::drops() const { return state_->netcode.drops(); }
const Ticker& Host::ticker() const { return state_->root->ticker(); }

}  // namespace matchwood
