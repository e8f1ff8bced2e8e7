// Seats as a journal keeps them, and back.
#include "host/host_journal.hpp"
#include "host/seat_table.hpp"

namespace matchwood::hosting {
namespace {

std::shared_ptr<Session> withSecretOf(const notes::SeatT& note, std::shared_ptr<Session> session) {
  if (!session) session = std::make_shared<Session>();
  session->secret() = {note.handle, note.keys, note.replaced_key};
  return session;
}

}  // namespace

std::unique_ptr<notes::SeatT> SeatTable::toNote(const Seat& seat) const {
  auto note = std::make_unique<notes::SeatT>();
  note->handle = seat.handle();
  note->player = static_cast<std::uint32_t>(seat.player);
  note->state = static_cast<std::uint8_t>(seat.returnBy ? SeatState::Connected : seat.state);
  note->person = hosting::toNote(seat.info);
  note->keys = seat.session->secret().digests();
  note->replaced_key = seat.session->secret().replacedDigest();
  const bool madeTheSeat = seat.ticket && !seat.hasConnected && !seat.heldForRoster;
  if (const Claims::Entry& claim = madeTheSeat ? seat.ticket->claim : seat.claim) note->claim = *claim;
  note->has_connected = seat.hasConnected;
  note->given_up = seat.givenUp;
  note->held_for_roster = seat.heldForRoster;
  if (seat.source) note->source = seat.source->host();
  note->tick = matches_.tickAt(*seat.slot, seat.expires);
  return note;
}

void SeatTable::note(const Seat& seat) {
  if (journal_.journalOf(seat.slot->number)) journal_.note(seat.slot->number, toNote(seat));
}

void SeatTable::noteEnd(const Seat& seat, const control::Ended& notice) {
  const MatchSlot& slot = *seat.slot;
  if (!journal_.journalOf(slot.number)) return;
  std::unique_ptr<notes::SeatT> note = toNote(seat);
  note->ending = hosting::toNote(notice);
  note->tick = slot.tick;
  journal_.note(slot.number, std::move(note));
  noteSeating(slot);
  if (seat.info.guest) return;
  auto& savers = journal_.changeSummary(slot.number).savers;
  savers.clear();
  for (auto& [player, userId] :
       jobs_.read([&](const JobQueue& queue) { return queue.saversOf(slot.setup.id); }))
    savers.push_back(std::make_unique<notes::SaverT>(
        notes::SaverT{{}, static_cast<std::uint32_t>(player), std::move(userId)}));
}

void SeatTable::noteSeating(const MatchSlot& slot) {
  const Seating& seating = seatingOf(slot);
  notes::StandingT& standing = journal_.changeStanding(slot.number);
  standing.players_numbered = seating.playersNumbered;
  standing.parties_numbered = seating.partiesNumbered;
  standing.parties.clear();
  for (const Party& party : seating.parties) {
    standing.parties.push_back(std::make_unique<notes::PartyT>(notes::PartyT{
        {}, party.digest, party.number, party.seats, party.vacated, matches_.tickAt(slot, party.expires)}));
  }
}

void SeatTable::noteAll(MatchSlot& slot) {
  noteSeating(slot);
  for (const auto& seat : of(slot)) {
    note(*seat);
    if (seat->hasConnected && !slot.match->visitOf(seat->player))
      journal_.note(slot.number, seat->session->takeNote(true));
  }
}

void SeatTable::restore(MatchSlot& slot, const notes::StandingT& standing) {
  Seating& seating = byMatch_[slot.number];
  seating.playersNumbered = standing.players_numbered;
  seating.partiesNumbered = standing.parties_numbered;
  for (const auto& party : standing.parties) {
    if (party->expires_tick <= slot.tick) continue;
    seating.parties.push_back({{},
                               party->code_digest,
                               party->number,
                               party->seats,
                               matches_.timeOf(slot, party->expires_tick),
                               {},
                               party->vacated});
    byParty_.emplace(party->code_digest, slot.number);
    tally(slot, &SeatCounts::reserved, static_cast<int>(party->seats));
  }
}

Seat& SeatTable::restore(MatchSlot& slot, const notes::SeatT& note, std::shared_ptr<Session> session,
                         SeatState state) {
  Seat seat{.state = state == SeatState::Reserved ? state : SeatState::Dropped,
            .info = fromNote(note.person.get()),
            .session = withSecretOf(note, std::move(session)),
            .hasConnected = note.has_connected,
            .givenUp = note.given_up,
            .heldForRoster = note.held_for_roster,
            .source = transport::Address::parseHost(note.source)};
  // The time in which no server was there does not count against a client.
  const Instant returnBy = context_.now + context_.options.connectionTimeout;
  if (state == SeatState::Connected) seat.returnBy = returnBy;
  const bool wasConnected = SeatState{note.state} == SeatState::Connected;
  seat.expires =
      wasConnected ? returnBy + slot.rules.grace : std::max(returnBy, matches_.timeOf(slot, note.tick));
  return place(slot, std::make_unique<Seat>(std::move(seat)), PlayerId{note.player});
}

void SeatTable::restoreEnded(MatchSlot& slot, const notes::SeatT& note, std::shared_ptr<Session> session,
                             const control::Ended& notice) {
  const Seat seat{.slot = &slot,
                  .player = PlayerId{note.player},
                  .info = fromNote(note.person.get()),
                  .session = withSecretOf(note, std::move(session))};
  std::ignore = ended_.add(
      {seat.session, describeSeat(seat), {}, slot.rules.grace + 2 * context_.options.connectionTimeout},
      notice);
}

}  // namespace matchwood::hosting
