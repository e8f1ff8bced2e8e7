#include "netcode/ticket_history.hpp"

namespace matchwood::transport::netcode {

TicketHistory::Id TicketHistory::idOf(const SealedToken& token) {
  return {token.expiry, WireReader{Bytes{token.bytes}.last(tagBytes)}.get<TicketTag>()};
}

Verdict TicketHistory::claim(const Id& id, Attempt& attempt, Time now) {
  const auto found = attempts_.find(id);
  if (found == attempts_.end()) {
    // Evicting an entry would let its ticket connect again.
    if (attempts_.size() >= capacity_) return Drop::HistoryFull;
    attempts_.emplace(id, attempt);
    return std::nullopt;
  }
  const Attempt& first = found->second;
  const bool sameSalt = constantTimeEqual(first.clientSalt, attempt.clientSalt);
  if (!sameSalt || first.address != attempt.address || now >= first.deadline) return Drop::TicketUsed;
  attempt.deadline = first.deadline;
  return std::nullopt;
}

void TicketHistory::consume(const Id& id) {
  if (const auto found = attempts_.find(id); found != attempts_.end()) found->second.deadline = Time::min();
}

void TicketHistory::forgetExpired(std::uint64_t unixNow) {
  attempts_.erase(attempts_.begin(), attempts_.lower_bound({unixNow + 1, {}}));
}

}  // namespace matchwood::transport::netcode
