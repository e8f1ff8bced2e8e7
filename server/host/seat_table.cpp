#include "host/seat_table.hpp"

#include <algorithm>

#include "host/host_journal.hpp"
#include "matchwood/transport/units.hpp"

namespace matchwood::hosting {
namespace {

/// Room for a move's request.
constexpr std::size_t maxControlBytes = 32'768;

transport::ChannelOptions channelOptionsFor(const Game& game) {
  transport::ChannelOptions options{.maxReceiveBytes = maxControlBytes};
  for (const MessageType& message : game.declared().messages) {
    if (message.options.from == Sender::Server) continue;
    options.maxReceiveBytes =
        std::max(options.maxReceiveBytes, maxMessageHeaderBytes + message.codec.type().maxPackedBytes());
  }
  return options;
}

}  // namespace

JoinReply describeSeat(const Seat& seat) {
  const MatchSetup& setup = seat.slot->setup;
  return {.matchId = setup.id,
          .match = setup.type,
          .player = seat.player,
          .userId = seat.info.userId,
          .resume = seat.session->secret().text(setup.id),
          .code = setup.code};
}

SeatTable::SeatTable(HostContext& context, MatchTable& matches, Matchmaker& matchmaker, EndedSeats& ended,
                     Jobs& jobs, Holdings& holdings, HostJournal& journal)
    : context_(context),
      matches_(matches),
      matchmaker_(matchmaker),
      ended_(ended),
      jobs_(jobs),
      holdings_(holdings),
      journal_(journal),
      welcome_({protocolVersion, context.game.ticksPerSecond(), encodeSchema(context.game.schema()),
                static_cast<std::uint32_t>(1000 * context.options.connectionTimeout.count())}),
      channelOptions_(channelOptionsFor(context.game)) {}

Seat& SeatTable::reserve(MatchSlot& slot, PlayerInfo info, Instant expires,
                         const std::optional<transport::Address>& source) {
  Seat& seat = place(
      slot, std::make_unique<Seat>(Seat{.info = std::move(info), .expires = expires, .source = source}));
  replaceOthers(seat, [](const Seat& other) { return !other.hasConnected && !other.heldForRoster; });
  return seat;
}

void SeatTable::holdForRoster(MatchSlot& slot, PlayerInfo info, Instant expires) {
  place(slot,
        std::make_unique<Seat>(Seat{.info = std::move(info), .expires = expires, .heldForRoster = true}));
}

void SeatTable::connect(Seat& seat, std::shared_ptr<transport::Connection> connection,
                        const transport::Address& peer) {
  MatchSlot& slot = *seat.slot;
  if (seat.connection) dropVisit(seat);
  auto link = std::make_unique<Link>(connection, peer, channelOptions_, context_.now);
  matches_.change(slot, [this, session = seat.session, fresh = std::move(link)](HostedMatch*) mutable {
    ended_.addReplaced(session->connect(std::move(fresh), welcome_));
  });
  seat.connection = std::move(connection);
  seat.claim = std::move(seat.ticket->claim);
  seat.hasConnected = true;
  seat.givenUp = false;
  seat.ticket.reset();

  const bool resumed = seat.state != SeatState::Reserved;
  const bool unnoticed = std::exchange(seat.returnBy, {}).has_value();
  setState(seat, SeatState::Connected);
  resumed ? resumeVisit(seat, unnoticed) : beginVisit(seat);
  context_.count(resumed ? Count::Resumes : Count::Connects);
  log(Severity::Debug, slot.setup.id, seat.player, resumed ? "resumed" : "joined");
}

void SeatTable::connect(EndedSeat& seat, std::shared_ptr<transport::Connection> connection,
                        const transport::Address& peer) {
  ended_.connect(seat, std::make_unique<Link>(std::move(connection), peer, channelOptions_, context_.now),
                 welcome_);
}

void SeatTable::transfer(Seat& seat, MatchSlot& to, PlayerInfo info,
                         const std::optional<transport::Address>& source) {
  std::unique_ptr<Seat> owned = takeOut(seat, {EndReason::Moved, {}});
  if (!seat.source) seat.source = source;
  seat.info = std::move(info);
  seat.session->replica().resets.reset();
  if (!seat.connection) seat.state = SeatState::Reserved;
  seat.returnBy.reset();
  place(to, std::move(owned));
  if (journal_.journalOf(to.number)) journal_.note(to.number, seat.session->takeNote(true));
  if (seat.connection) beginVisit(seat);
  to.reviewAt(context_.now);
  context_.count(Count::Moves);
}

void SeatTable::release(Seat& seat, const control::Ended& notice) {
  MatchSlot& slot = *seat.slot;
  if (notice.reason == EndReason::Left) leaveParty(seat);
  ended_.expect(seat.handle());
  matches_.change(slot, [this, owned = takeOut(seat, notice), notice](HostedMatch*) {
    const MatchSlot& from = *owned->slot;
    const transport::Duration grace = from.rules.grace + 2 * context_.options.connectionTimeout;
    const std::shared_ptr<Journal>& journal = journal_.journalOf(from.number);
    owned->session->follow(nullptr, PlayerId::None);
    const bool isTold = ended_.add(
        {owned->session, describeSeat(*owned), std::move(owned->ticket), grace, {}, journal}, notice);
    if (isTold && journal) journal_.note(from.number, owned->session->takeNote());
    owned->session->stopNotes();
  });
}

void SeatTable::releaseEach(MatchSlot& slot, const control::Ended& notice) {
  expireParties(slot, Instant::max());
  while (!of(slot).empty()) release(*of(slot).back(), notice);
}

void SeatTable::releaseAll(MatchSlot& slot, const control::Ended& notice) {
  releaseEach(slot, notice);
  byMatch_.erase(slot.number);
}

Seat& SeatTable::place(MatchSlot& slot, std::unique_ptr<Seat> owned, PlayerId player) {
  Seating& seating = byMatch_[slot.number];
  Seat& seat = *seating.seats.emplace_back(std::move(owned));
  seat.slot = &slot;
  seat.player = player != PlayerId::None ? player : PlayerId{++seating.playersNumbered};
  seat.placed = ++placed_;
  holdings_.addSeat(slot.number, holdersOf(seat.source, seat.info), seat.info.spectator);
  if (!seat.info.spectator) slot.emptyUntil.reset();
  slot.reviewAt(seat.expires);
  byHandle_.emplace(seat.handle(), &seat);
  if (!seat.info.guest) byUser_.emplace(seat.info.userId, &seat);
  const bool isRated = slot.rules.rating && !seat.info.spectator;
  seat.rating = isRated ? std::optional{ratingOf(seat.info, *slot.rules.rating)} : std::nullopt;
  tally(seat, 1);
  tallyRating(seat, 1);
  noteSeating(slot);
  note(seat);
  return seat;
}

std::unique_ptr<Seat> SeatTable::takeOut(Seat& seat, const control::Ended& notice) {
  MatchSlot& slot = *seat.slot;
  const EndReason reason = notice.reason;
  if (seat.state != SeatState::Reserved) {
    endVisit(seat);
    matches_.note(slot, record::Leave{seat.player, reason});
    jobs_.change([&](JobQueue& queue) { queue.noteLeave({slot.setup.id, seat.player}, seat.info.userId); });
  }
  noteEnd(seat, notice);
  holdings_.removeSeat(slot.number, holdersOf(seat.source, seat.info), seat.info.spectator);
  log(Severity::Debug, slot.setup.id, seat.player, "left: " + std::string{name(reason)});

  byHandle_.erase(seat.handle());
  const auto [first, last] = byUser_.equal_range(seat.info.userId);
  const auto entry = std::find_if(first, last, [&](const auto& each) { return each.second == &seat; });
  if (entry != last) byUser_.erase(entry);
  tally(seat, -1);
  tallyRating(seat, -1);
  slot.reviewAt(context_.now);

  std::vector<std::unique_ptr<Seat>>& seats = byMatch_.at(slot.number).seats;
  const auto position = std::ranges::lower_bound(seats, seat.player, {}, &Seat::player);
  std::unique_ptr<Seat> owned = std::move(*position);
  seats.erase(position);
  return owned;
}

void SeatTable::replaceOthers(const Seat& seat, bool (*alike)(const Seat&)) {
  if (seat.info.guest || seat.info.spectator) return;
  std::vector<Seat*> others;
  for (auto [entry, last] = byUser_.equal_range(seat.info.userId); entry != last; ++entry) {
    Seat* other = entry->second;
    if (other != &seat && !other->info.spectator && alike(*other)) others.push_back(other);
  }
  std::ranges::sort(others, std::greater{}, &Seat::placed);
  for (; others.size() >= context_.game.seatsPerUser(); others.pop_back()) {
    Seat& oldest = *others.back();
    if (!oldest.hasConnected) {
      // The backend that asked for the ticket may have told the match to expect the player.
      if (oldest.ticket && oldest.ticket->vouched) noteNoShow(oldest);
      leaveParty(oldest);
    }
    release(oldest, {EndReason::Replaced, "the user joined another match"});
  }
}

void SeatTable::beginVisit(const Seat& seat) {
  MatchSlot& slot = *seat.slot;
  // First, so that what those seats save is there for this one to load.
  replaceOthers(seat, [](const Seat& other) { return other.hasConnected; });
  jobs_.change([&](JobQueue& queue) { queue.noteJoin({slot.setup.id, seat.player}, seat.info.userId); });
  matches_.note(slot, record::Join{seat.player, seat.info});
  matches_.change(slot, [&slot, session = seat.session, player = seat.player](HostedMatch* match) {
    if (match) match->beginVisit({session, player, session->secret().text(slot.setup.id)});
  });
}

void SeatTable::dropVisit(const Seat& seat) {
  matches_.note(*seat.slot, record::Drop{seat.player});
  matches_.change(*seat.slot, [player = seat.player](HostedMatch* match) {
    if (match) match->dropVisit(player);
  });
}

void SeatTable::resumeVisit(const Seat& seat, bool unnoticed) {
  MatchSlot& slot = *seat.slot;
  if (!unnoticed) matches_.note(slot, record::Resume{seat.player});
  matches_.change(slot, [&slot, session = seat.session, player = seat.player, unnoticed](HostedMatch* match) {
    if (match) match->resumeVisit(player, session->secret().text(slot.setup.id), unnoticed);
  });
}

void SeatTable::endVisit(const Seat& seat) {
  matches_.change(*seat.slot, [player = seat.player](HostedMatch* match) {
    if (match) match->endVisit(player);
  });
}

void SeatTable::setState(Seat& seat, SeatState state) {
  tally(seat, -1);
  seat.state = state;
  tally(seat, 1);
  note(seat);
}

void SeatTable::tally(const Seat& seat, int change) {
  constexpr std::array kinds{&SeatCounts::reserved, &SeatCounts::players, &SeatCounts::dropped};
  tally(*seat.slot,
        seat.info.spectator ? &SeatCounts::spectators : kinds.at(static_cast<std::size_t>(seat.state)),
        change);
}

void SeatTable::tally(const MatchSlot& slot, std::uint32_t SeatCounts::* kind, int change) {
  SeatCounts& counts = byMatch_[slot.number].counts;
  counts.*kind += change;
  totals_.*kind += change;
  matchmaker_.update(slot.number, [&](Listing& listing) {
    listing.seatsTaken = counts.taken();
    listing.spectators = counts.spectators;
  });
}

void SeatTable::tallyRating(const Seat& seat, int change) {
  if (!seat.rating) return;
  matchmaker_.update(seat.slot->number,
                     [&](Listing& listing) { listing.ratings.tally(*seat.rating, change); });
}

void SeatTable::review(MatchSlot& slot) {
  for (std::size_t index = 0; index < of(slot).size();) {
    const std::size_t before = of(slot).size();
    reviewSeat(*of(slot)[index]);
    if (of(slot).size() == before) ++index;
  }
  expireParties(slot, context_.now);
}

void SeatTable::reviewSeat(Seat& seat) {
  MatchSlot& slot = *seat.slot;
  if (seat.ticket && context_.now >= seat.ticket->expires) seat.ticket.reset();
  if (seat.ticket) slot.reviewAt(seat.ticket->expires);

  if (seat.session->streams().overflowed()) {
    const std::string why = "more than " + std::to_string(MessageStreams::maxQueuedBytes / 1'000'000) +
                            " MB of messages were waiting for the client";
    log(Severity::Warning, slot.setup.id, seat.player, "removed: " + why);
    context_.count(Count::SlowClients);
    return release(seat, {EndReason::TooSlow, why});
  }
  if (seat.connection) {
    const Link& link = *seat.session->link();
    if (link.fault()) return release(seat, *link.fault());
    if (link.connection().state() == transport::ConnectionState::ClosedByPeer) seat.givenUp = true;
  }
  if (seat.givenUp && !seat.ticket) return release(seat, {EndReason::Left, {}});
  if ((seat.connection && reviewConnection(seat)) || seat.givenUp) return;

  if (seat.returnBy && context_.now < *seat.returnBy) return slot.reviewAt(*seat.returnBy);
  if (std::exchange(seat.returnBy, {})) {
    matches_.note(slot, record::Drop{seat.player});
    context_.count(Count::Drops);
    note(seat);
  }
  if (context_.now < seat.expires) return slot.reviewAt(seat.expires);
  if (seat.state == SeatState::Reserved) noteNoShow(seat);
  release(seat, {EndReason::Expired, {}});
}

void SeatTable::noteNoShow(const Seat& seat) {
  if (seat.info.spectator) return;
  context_.count(Count::NoShows);
  matches_.note(*seat.slot, record::NoShow{seat.info});
}

bool SeatTable::reviewConnection(Seat& seat) {
  MatchSlot& slot = *seat.slot;
  // A newer ticket's secret is for its own connection to confirm.
  ResumeSecret& secret = seat.session->secret();
  const std::string* known = slot.match->visitOf(seat.player)->confirmedSecret();
  if (known && !seat.ticket && !secret.confirmed() && *known == secret.text(slot.setup.id)) {
    secret.confirm(seat.session->clients());
    note(seat);
  }

  if (seat.connection->isOpen()) {
    if (!isStalled(*seat.session->link(), context_.options, context_.now)) return true;
    context_.count(Count::SlowClients);
    log(Severity::Warning, slot.setup.id, seat.player,
        "dropped: its client acknowledged nothing for " +
            transport::formatDuration(2 * context_.options.connectionTimeout));
  }
  dropVisit(seat);
  std::exchange(seat.connection, {})->close(context_.sink);
  seat.session->disconnect();
  seat.expires = context_.now + slot.rules.grace;
  setState(seat, SeatState::Dropped);
  context_.count(Count::Drops);
  log(Severity::Debug, slot.setup.id, seat.player, "dropped");
  return false;
}

std::string SeatTable::arrangeParty(MatchSlot& slot, Applicant& applicant,
                                    const std::shared_ptr<void>& lease) {
  Seating& seating = byMatch_[slot.number];
  std::uint32_t number = 0;
  std::string code;
  if (!applicant.options.party.empty()) {
    const auto party =
        std::ranges::find(seating.parties, digestOfSecret(applicant.options.party), &Party::digest);
    number = party->number;
    if (party->seats > 0) tally(slot, &SeatCounts::reserved, -1);
    --(party->seats > 0 ? party->seats : party->vacated);
    if (party->seats == 0) party->lease.reset();
  } else if (applicant.seats() > 1) {
    number = ++seating.partiesNumbered;
    if (const auto others = static_cast<std::uint32_t>(applicant.seats() - applicant.players.size())) {
      code = slot.setup.id + '.' + randomId();
      seating.parties.push_back(
          {code, digestOfSecret(code), number, others, context_.now + context_.options.partyTimeout, lease});
      slot.reviewAt(seating.parties.back().expires);
      byParty_.emplace(digestOfSecret(code), slot.number);
      tally(slot, &SeatCounts::reserved, static_cast<int>(others));
    }
  }
  for (PlayerInfo& info : applicant.players) info.party = number;
  return code;
}

void SeatTable::leaveParty(const Seat& seat) {
  Seating& seating = byMatch_.at(seat.slot->number);
  const auto party = std::ranges::find(seating.parties, seat.info.party, &Party::number);
  if (party == seating.parties.end()) return;
  const auto isMember = [&](const auto& other) { return other->info.party == party->number; };
  if (party->seats > 0 && std::ranges::count_if(seating.seats, isMember) > 1) {
    // It is still gathering, so a stranger must not get this seat.
    ++party->seats;
    return tally(*seat.slot, &SeatCounts::reserved, 1);
  }
  tally(*seat.slot, &SeatCounts::reserved, -static_cast<int>(party->seats));
  party->vacated += 1 + std::exchange(party->seats, 0);
  party->lease.reset();
}

void SeatTable::expireParties(MatchSlot& slot, Instant now) {
  std::erase_if(byMatch_[slot.number].parties, [&](const Party& party) {
    if (now < party.expires) {
      slot.reviewAt(party.expires);
      return false;
    }
    tally(slot, &SeatCounts::reserved, -static_cast<int>(party.seats));
    byParty_.erase(party.digest);
    return true;
  });
}

std::string SeatTable::partyCodeOf(const Seat& seat) const {
  const std::vector<Party>& parties = seatingOf(*seat.slot).parties;
  const auto party = std::ranges::find(parties, seat.info.party, &Party::number);
  return party != parties.end() && party->seats > 0 ? party->code : std::string{};
}

void SeatTable::lookUp(Applicant& applicant) const {
  applicant.party = MatchNumber::None;
  applicant.partyHoldsSeat = false;
  const std::string& code = applicant.options.party;
  if (const auto match = code.empty() ? byParty_.end() : byParty_.find(digestOfSecret(code));
      match != byParty_.end()) {
    const Party& party = *std::ranges::find(byMatch_.at(match->second).parties, match->first, &Party::digest);
    if (party.seats + party.vacated > 0) applicant.party = match->second;
    applicant.partyHoldsSeat = party.seats > 0;
  }
  applicant.held.clear();
  for (std::size_t player = 0; player < applicant.players.size(); ++player) {
    const PlayerInfo& info = applicant.players[player];
    if (info.guest) continue;
    for (auto [entry, last] = byUser_.equal_range(info.userId); entry != last; ++entry) {
      const Seat& seat = *entry->second;
      if (seat.info.spectator != info.spectator) continue;
      applicant.held.push_back({player, seat.slot->number, seat.state == SeatState::Reserved});
    }
  }
}

Seat* SeatTable::find(std::uint64_t handle) const {
  const auto found = byHandle_.find(handle);
  return found != byHandle_.end() ? found->second : nullptr;
}

Seat* SeatTable::find(const MatchSlot& slot, PlayerId player) const {
  const auto seats = of(slot);
  const auto found = std::ranges::lower_bound(seats, player, {}, &Seat::player);
  return found != seats.end() && (*found)->player == player ? found->get() : nullptr;
}

Seat* SeatTable::findUser(const MatchSlot& slot, const PlayerInfo& info) const {
  if (info.guest) return nullptr;
  const auto [first, last] = byUser_.equal_range(info.userId);
  const auto found = std::find_if(first, last, [&](const auto& entry) {
    return entry.second->slot == &slot && entry.second->info.spectator == info.spectator;
  });
  return found != last ? found->second : nullptr;
}

const SeatTable::Seating& SeatTable::seatingOf(const MatchSlot& slot) const {
  static const Seating none;
  const auto found = byMatch_.find(slot.number);
  return found != byMatch_.end() ? found->second : none;
}

}  // namespace matchwood::hosting
