#include "host/leaves.hpp"

namespace matchwood::hosting {
namespace {

/// Longer than a join can be on its way. One that is forgotten too soon holds a seat until its ticket
/// expires.
constexpr std::chrono::seconds leaveMemory{60};
constexpr std::size_t maxRememberedLeaves = 65'536;

}  // namespace

std::size_t Leaves::take(std::span<const JoinClaim> leaves) {
  std::size_t freed = 0;
  for (const JoinClaim& leave : leaves) {
    if (leave.claim.empty()) continue;
    remember(leave.claim);
    for (const std::uint64_t handle : claims_.seatsOf(leave.claim)) {
      Seat* seat = seats_.find(handle);
      if (!seat) continue;
      MatchSlot& slot = *seat->slot;
      freed += giveUp(*seat, leave.claim) ? 1 : 0;
      matches_.rest(slot);
    }
  }
  return freed;
}

void Leaves::remember(const std::string& claim) {
  const Instant oldest = context_.now - leaveMemory - context_.options.authenticationTimeout;
  while (!oldestFirst_.empty() &&
         (oldestFirst_.front().first < oldest || given_.size() == maxRememberedLeaves)) {
    given_.erase(oldestFirst_.front().second);
    oldestFirst_.pop_front();
  }
  if (const auto [place, isNew] = given_.insert(digestOfSecret(claim)); isNew)
    oldestFirst_.emplace_back(context_.now, place);
}

bool Leaves::giveUp(Seat& seat, const std::string& claim) {
  if (isClaim(seat.claim, claim)) seat.givenUp = true;
  if (seat.ticket && isClaim(seat.ticket->claim, claim)) {
    // A join that only came to reclaim a seat, or to take one that a roster holds, leaves it as it was.
    const bool madeTheSeat = !seat.hasConnected && !seat.heldForRoster;
    // The backend that asked for the ticket may have told the match to expect the player.
    if (madeTheSeat && seat.ticket->vouched) seats_.noteNoShow(seat);
    seat.givenUp = seat.givenUp || madeTheSeat;
    seat.ticket.reset();
  }
  seats_.note(seat);
  if (!seat.givenUp || seat.ticket) return false;
  seats_.release(seat, {EndReason::Left, {}});
  return true;
}

}  // namespace matchwood::hosting
