#include "host/ended_seats.hpp"

namespace matchwood::hosting {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t maxNoticeBytes = 1000;
/// How long a reason is kept, and for how many seats.
constexpr auto memory = 1h;
constexpr std::size_t maxRemembered = 65'536;
/// A client that acknowledges nothing for this long is let go, and can come back.
constexpr auto patience = 3s;
constexpr auto hurriedPatience = 500ms;
/// About what can be delivered in that time.
constexpr std::size_t hurriedBytes = 64'000;
constexpr std::size_t hurriedRate = 1'000'000;

/// Cuts between characters, since clients take only UTF-8.
std::string fitNotice(const std::string& text) {
  std::size_t size = std::min(text.size(), maxNoticeBytes);
  while (size > 0 && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

}  // namespace

bool EndedSeats::add(EndedSeat seat, const control::Ended& notice) {
  const std::uint64_t handle = seat.session->secret().handle();
  expected_.erase(handle);
  // Their clients know: one said so, and the other is told that its secret fits no seat.
  if (notice.reason == EndReason::Left || notice.reason == EndReason::Expired) {
    if (const Link* link = seat.session->link()) link->connection().close(context_.sink);
    return false;
  }
  seat.session->restartInputs(nullptr, 0);
  seat.session->mail().end({notice.reason, fitNotice(notice.message)});
  if (seat.ticket)
    seat.ticket = SeatTicket{seat.ticket->clientId, seat.ticket->expires, seat.ticket->socketKey};
  if (Link* link = seat.session->link()) {
    link->stopListening();
    connected_.insert(handle);
  } else {
    seat.journal.reset();
  }
  keepMessages(seat);
  byAge_.emplace_back(context_.now + memory, handle);
  seats_.emplace(handle, std::move(seat));
  return true;
}

void EndedSeats::addReplaced(std::unique_ptr<Link> link) {
  if (!link || !link->connection().isOpen()) return;
  link->sendAlone(control::Ended{EndReason::Replaced, replacedNotice});
  link->stopListening();
  replaced_.push_back(std::move(link));
}

EndedSeat* EndedSeats::find(std::uint64_t handle) {
  const auto found = seats_.find(handle);
  return found != seats_.end() ? &found->second : nullptr;
}

void EndedSeats::connect(EndedSeat& seat, std::unique_ptr<Link> link, const Welcome& welcome) {
  link->stopListening();
  if (const std::unique_ptr<Link> old = seat.session->connect(std::move(link), welcome))
    old->connection().close(context_.sink);
  seat.ticket.reset();
  connected_.insert(seat.session->secret().handle());
}

void EndedSeats::keepMessages(EndedSeat& seat) {
  const std::uint64_t handle = seat.session->secret().handle();
  withMessages_.erase({seat.messagesExpire, handle});
  seat.messagesExpire = context_.now + seat.grace;
  withMessages_.emplace(seat.messagesExpire, handle);
}

void EndedSeats::hurry() { deadline_ = std::min(deadline_, context_.now + hurriedPatience); }

bool EndedSeats::serve(Link& link, Session* session, Scratch& scratch) {
  Link::Packet packet;
  while (link.receive(scratch, packet)) {
    if (const std::optional<control::Hello> hello = link.takeHello(); hello && session)
      session->take(*hello, context_.now);
  }
  const bool wanted =
      link.connection().isOpen() && !link.delivered() && !link.stalled(context_.now, patience);
  if (wanted && context_.now < deadline_) {
    const bool paced = session && deadline_ == Instant::max();
    link.allow(paced ? session->streams().lastBudget() : hurriedRate, context_.now, true);
    link.flush(scratch, context_.now, {});
    return true;
  }
  link.connection().close(context_.sink);
  return false;
}

void EndedSeats::update() {
  expire();
  if (!areTelling()) return;
  if (context_.drainDeadline && context_.now >= *context_.drainDeadline) hurry();
  Scratch& scratch = Scratch::ofThisThread();
  scratch.sink = &context_.sink;
  std::erase_if(replaced_, [&](const auto& link) { return !serve(*link, nullptr, scratch); });
  std::erase_if(connected_, [&](std::uint64_t handle) {
    EndedSeat& seat = seats_.at(handle);
    Session& session = *seat.session;
    Link& link = *session.link();
    if (deadline_ != Instant::max() && session.streams().out().queuedBytes() > hurriedBytes)
      session.streams().keepOnlyTheEnd();
    if (serve(link, &session, scratch)) return false;
    const bool told =
        link.delivered() || link.connection().state() == transport::ConnectionState::ClosedByPeer;
    session.disconnect();
    seat.journal.reset();
    if (told) {
      seats_.erase(handle);
    } else {
      keepMessages(seat);
    }
    return true;
  });
  context_.takeCounts(scratch);
}

void EndedSeats::expire() {
  while (!withMessages_.empty() && withMessages_.begin()->first <= context_.now) {
    const EndedSeat* seat = find(withMessages_.extract(withMessages_.begin()).value().second);
    if (seat && !seat->session->link()) seat->session->streams().keepOnlyTheEnd();
  }
  while (!byAge_.empty() && (byAge_.front().first <= context_.now || byAge_.size() > maxRemembered)) {
    const std::uint64_t handle = byAge_.front().second;
    byAge_.pop_front();
    if (connected_.erase(handle) > 0) seats_.at(handle).session->link()->connection().close(context_.sink);
    seats_.erase(handle);
  }
}

}  // namespace matchwood::hosting
