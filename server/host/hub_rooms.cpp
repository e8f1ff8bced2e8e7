// Opening a match, doing what its tick left for the barrier, and closing it.
#include "host/hub.hpp"
#include "host/log.hpp"

namespace matchwood::hosting {
namespace {

constexpr std::size_t maxJobsPerMatch = 4096;

template <class Work>
void logIfThrows(const Room& room, const std::string& what, Work&& work) {
  try {
    work();
  } catch (...) {
    log(Severity::Error, room.id(), what + " threw: " + describeError(std::current_exception()));
  }
}

}  // namespace

Room* Hub::findRoom(std::string_view id) const {
  const auto found = roomsById.find(id);
  return found != roomsById.end() ? found->second : nullptr;
}

Outcome<Room*> Hub::openRoom(const MatchType& type, const Properties& options, Properties data,
                             bool isPrivate) {
  if (rooms.size() >= context.options.maxMatches) {
    return retryLater(ErrorCode::ServerFull, "the server has no room for another match");
  }
  // `Random` can be run backwards, so seeds from one stream would let a player work out every other match's.
  const std::uint64_t seed = context.options.seed ? seeds_() : randomWord();
  MatchSetup setup{fleetTag + randomId(), type.name, seed, options, std::move(data)};
  while (isPrivate && (setup.code.empty() || roomsByCode.contains(setup.code)))
    setup.code = normalizeCode(fleetTag.substr(0, FleetPlace::codeTagLength)) + randomCode();

  auto made = std::make_unique<Room>(context, *root, std::move(setup), ++roomsNumbered_, workers.front());
  Room& room = *made;
  try {
    if (context.options.record) room.recorder = context.options.record(room.simulation.setup);
    room.simulation.start();
  } catch (const JoinRefused& refusal) {
    return ApiError{ErrorCode::Refused, refusal.what()};
  } catch (...) {
    log(Severity::Error, room.id(),
        "the set-up of \"" + type.name + "\" threw: " + describeError(std::current_exception()));
    return ApiError{ErrorCode::Internal, "the match could not be set up"};
  }

  room.poolKey = poolKeyOf(type.name, options);
  room.reviewAt(context.now);
  rooms.emplace(room.serial, std::move(made));
  roomsById.emplace(room.id(), &room);
  if (isPrivate) roomsByCode.emplace(room.simulation.setup.code, &room);
  ++counts()[Count::MatchesCreated];
  log(Severity::Info, room.id(), "opened, of type \"" + type.name + '"');
  return &room;
}

void Hub::condemn(Room& room, const std::string& where, const std::exception_ptr& error) const {
  log(Severity::Error, room.id(),
      where + " threw at tick " + std::to_string(room.simulation.tick) + ": " + describeError(error));
  room.verdict = {EndReason::Error, errorNotice};
  room.reviewAt(context.now);
}

void Hub::review(Room& room) {
  room.nextReview = Instant::max();
  if (room.simulation.world->isDisposed() && !room.verdict) room.verdict = {EndReason::Finished, {}};
  grantWishes(room);
  if (!room.verdict) {
    std::vector<PlayerId> players;
    players.reserve(room.seats.size());
    for (const auto& seat : room.seats) players.push_back(seat->player);
    for (const PlayerId player : players) {
      if (Seat* seat = room.seatOf(player)) reviewSeat(*seat);
    }
    expireParties(room);
  }
  settle(room);
}

void Hub::expireParties(Room& room) {
  std::erase_if(room.parties, [&](const Party& party) {
    if (context.now < party.expires && !room.closing) {
      room.reviewAt(party.expires);
      return false;
    }
    partySeats -= party.seats;
    roomsByParty.erase(party.code);
    return true;
  });
}

void Hub::settle(Room& room) {
  if (room.verdict) return closeRoom(room, *room.verdict);
  if (drainDeadline) {
    const MatchSummary summary = room.summary();
    const bool cannotStart =
        summary.state == MatchState::Waiting && room.seatsTaken() < room.rules().minPlayers;
    const std::uint32_t awaited = fleetTag.empty() ? 0 : summary.reserved;
    if (summary.players + summary.dropped + awaited == 0 || cannotStart) {
      return closeRoom(room, {EndReason::Shutdown, shutdownNotice});
    }
  }
  if (room.seatsTaken() > 0) {
    room.emptyUntil.reset();
  } else {
    if (!room.emptyUntil) room.emptyUntil = context.now + room.rules().keepWhenEmpty;
    if (context.now >= *room.emptyUntil) return closeRoom(room, {EndReason::Empty, "every player has left"});
    room.reviewAt(*room.emptyUntil);
  }
  updatePool(room);
}

void Hub::updatePool(Room& room) {
  if (room.isOpen()) {
    pools[room.poolKey].emplace(room.serial, &room);
  } else if (const auto pool = pools.find(room.poolKey); pool != pools.end()) {
    pool->second.erase(room.serial);
    if (pool->second.empty()) pools.erase(pool);
  }
}

void Hub::closeRoom(Room& room, const control::Ended& given) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `given` may be the room's own verdict
  const control::Ended notice = given;
  room.closing = true;
  updatePool(room);
  roomsById.erase(room.id());
  roomsByCode.erase(room.simulation.setup.code);
  roomsByKey.erase(room.key);
  expireParties(room);

  Simulation& simulation = room.simulation;
  if (!simulation.world->isDisposed()) {
    logIfThrows(room, "a hook, at the close,", [&] { room.runLastTick(notice.reason); });
  }
  grantWishes(room);
  room.deliverMessages();
  while (!room.seats.empty()) release(*room.seats.back(), notice);
  logIfThrows(room, "the scene's teardown", [&] { simulation.dispose(); });
  grantWishes(room);  // removal hooks may have started jobs

  ++totals.matchesClosed[notice.reason];
  log(Severity::Info, room.id(), "closed: " + std::string{name(notice.reason)});
  const auto unanswered = std::move(room.pendingCommands);
  rooms.erase(std::uint64_t{room.serial});
  for (const auto& [number, answer] : unanswered) {
    answer(ApiError{ErrorCode::Conflict, "the match ended before it answered"});
  }
}

void Hub::grantWishes(Room& room) {
  for (Wish& wish : std::exchange(room.simulation.wishes, {})) {
    std::visit([&](auto& held) { this->grant(room, held); }, wish);
  }
}

void Hub::grant(Room& room, wish::Kick& kick) {
  Seat* seat = room.seatOf(kick.player);
  if (!seat) return;
  room.deliverLastMessages(*seat);
  release(*seat, {EndReason::Kicked, std::move(kick.reason)});
}

void Hub::grant(Room& /*room*/, wish::Tell& tell) {
  if (Room* other = findRoom(tell.matchId)) other->record.events.emplace_back(std::move(tell.command));
}

void Hub::grant(Room& room, wish::Job& job) {
  // What a match saves as it closes is always taken: that is bounded by the matches and players there are.
  if (room.closing ||
      (jobs.outstanding() < context.options.maxJobs && jobs.queuedFor(room.id()) < maxJobsPerMatch)) {
    return jobs.start(room.id(), room.simulation.tick, job.number, std::move(job.work));
  }
  ++counts()[Count::JobsFailed];
  if (std::has_single_bit(++room.jobsRefused)) {
    log(Severity::Error, room.id(),
        std::to_string(room.jobsRefused) + " jobs refused so far: too many are waiting");
  }
  room.record.events.emplace_back(record::JobDone{job.number, {false, "too many jobs are waiting"}});
}

void Hub::grant(Room& room, wish::Answer& answer) {
  if (const auto pending = room.pendingCommands.extract(answer.command))
    pending.mapped()(std::move(answer.result));
}

void Hub::grant(Room& room, wish::Lock& lock) { room.locked = lock.locked; }

void Hub::grant(Room& room, wish::Close& close) {
  if (!room.verdict) room.verdict = {EndReason::Finished, std::move(close.message)};
}

}  // namespace matchwood::hosting
