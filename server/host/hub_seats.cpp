// A seat's life: reserved, connected, dropped and resumed, released. Each step is an event of the match's
// next record.
#include "host/hub.hpp"
#include "host/log.hpp"

namespace matchwood::hosting {
namespace {

constexpr std::size_t maxNoticeBytes = 1000;

/// Cuts between characters, since clients take only UTF-8.
std::string fitNotice(const std::string& text) {
  std::size_t size = std::min(text.size(), maxNoticeBytes);
  while (size > 0 && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

}  // namespace

Seat* Hub::findSeat(std::uint64_t handle) const {
  const auto found = seatsByHandle.find(handle);
  return found != seatsByHandle.end() ? found->second : nullptr;
}

Seat& Hub::addSeat(Room& room, PlayerInfo info, Instant expires) {
  auto seat = std::make_unique<Seat>();
  seat->info = std::move(info);
  seat->expires = expires;
  return place(room, std::move(seat));
}

Seat& Hub::place(Room& room, std::unique_ptr<Seat> owned) {
  Seat& seat = *room.seats.emplace_back(std::move(owned));
  seat.room = &room;
  seat.player = PlayerId{++room.playersNumbered};
  room.spectatorCount += seat.info.spectator ? 1 : 0;
  if (!seat.info.spectator) room.emptyUntil.reset();
  room.reviewAt(seat.expires);
  seatsByHandle.emplace(seat.secret.handle(), &seat);
  if (!seat.info.guest) seatsByUser.emplace(seat.info.userId, &seat);
  updatePool(room);
  return seat;
}

std::unique_ptr<Seat> Hub::takeOut(Seat& seat, EndReason reason) {
  Room& room = *seat.room;
  room.endVisit(seat);
  if (seat.state != SeatState::Reserved) room.record.events.emplace_back(record::Leave{seat.player, reason});
  log(Severity::Debug, room.id(), seat.player, "left: " + std::string{name(reason)});

  seatsByHandle.erase(seat.secret.handle());
  const auto [first, last] = seatsByUser.equal_range(seat.info.userId);
  const auto entry = std::find_if(first, last, [&](const auto& each) { return each.second == &seat; });
  if (entry != last) seatsByUser.erase(entry);
  room.spectatorCount -= seat.info.spectator ? 1 : 0;
  room.reviewAt(context.now);

  const auto position = std::ranges::lower_bound(room.seats, seat.player, {}, &Seat::player);
  std::unique_ptr<Seat> owned = std::move(*position);
  room.seats.erase(position);
  updatePool(room);
  return owned;
}

void Hub::release(Seat& seat, const control::Ended& notice) {
  const std::unique_ptr<Seat> owned = takeOut(seat, notice.reason);
  if (owned->link) sayFarewell(std::move(owned->link), notice);
}

void Hub::sayFarewell(std::unique_ptr<Link> link, const control::Ended& notice) {
  if (!link->connection().isOpen()) return;
  link->send(control::Ended{notice.reason, fitNotice(notice.message)});
  farewells.push_back({std::move(link), context.now + farewellPatience_});
}

void Hub::connect(transport::Accepted accepted) {
  Seat& seat = *seatOfTicket(accepted.clientId, accepted.userData);
  connect(seat, std::move(accepted));
}

void Hub::connect(Seat& seat, transport::Accepted accepted) {
  Room& room = *seat.room;
  if (seat.link) {
    room.endVisit(seat);
    sayFarewell(std::move(seat.link), {EndReason::Replaced, "the player connected from elsewhere"});
    room.record.events.emplace_back(record::Drop{seat.player});
  }
  seat.link =
      std::make_unique<Link>(std::move(accepted.connection), accepted.address, channelOptions_, context.now);
  seat.link->sendReliable(welcome_);
  seat.ticket = 0;
  seat.lease.reset();
  seat.visit.resumed = std::exchange(seat.state, SeatState::Connected) != SeatState::Reserved;
  if (seat.visit.resumed) {
    room.record.events.emplace_back(record::Resume{seat.player});
  } else {
    room.record.events.emplace_back(record::Join{seat.player, seat.info});
  }
  ++counts()[seat.visit.resumed ? Count::Resumes : Count::Connects];
  log(Severity::Debug, room.id(), seat.player, seat.visit.resumed ? "resumed" : "joined");
}

void Hub::drop(Seat& seat) {
  Room& room = *seat.room;
  room.endVisit(seat);
  seat.link->connection().close(*workers.front().sink);
  seat.link.reset();
  seat.state = SeatState::Dropped;
  seat.expires = context.now + room.rules().grace;
  room.record.events.emplace_back(record::Drop{seat.player});
  ++counts()[Count::Drops];
  log(Severity::Debug, room.id(), seat.player, "dropped");
}

void Hub::reviewSeat(Seat& seat) {
  Room& room = *seat.room;
  if (seat.ticket != 0 && context.now >= seat.ticketExpires) {
    seat.ticket = 0;
    seat.lease.reset();
  }
  if (seat.ticket != 0) room.reviewAt(seat.ticketExpires);

  if (Link* link = seat.link.get()) {
    if (link->fault) return release(seat, control::Ended{*link->fault});
    if (link->connection().state() == transport::ConnectionState::ClosedByPeer) {
      return release(seat, {EndReason::Left, {}});
    }
    if (link->connection().isOpen()) {
      if (!context.isStalled(*link)) {
        if (link->moveRequest) startMove(seat);
        return;
      }
      ++counts()[Count::SlowClients];
    }
    drop(seat);
  }

  if (context.now < seat.expires) return room.reviewAt(seat.expires);
  if (seat.state == SeatState::Reserved && !seat.info.spectator) {
    ++counts()[Count::NoShows];
    room.record.events.emplace_back(record::NoShow{seat.info});
  }
  release(seat, {EndReason::Expired, {}});
}

}  // namespace matchwood::hosting
