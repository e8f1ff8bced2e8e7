// The tickets that a server has seen, which is what makes each good for one connection.
#pragma once

#include <map>

#include "netcode/packets.hpp"

namespace matchwood::transport::netcode {

/// A private token's authentication tag, which names its ticket.
using TicketTag = std::array<std::uint8_t, tagBytes>;

class TicketHistory {
 public:
  /// Ordered by expiry first, so that forgetting costs only what is forgotten.
  using Id = std::pair<std::uint64_t, TicketTag>;

  /// The one attempt to connect that a ticket belongs to.
  struct Attempt {
    Address address;
    Salt clientSalt{};
    Time deadline;
  };

  explicit TicketHistory(std::size_t capacity) : capacity_(capacity) {}

  static Id idOf(const SealedToken& token);

  /// Gives an unseen ticket to `attempt`. A repeat of the ticket's attempt passes until the first one's
  /// deadline, to which `attempt.deadline` is set.
  Verdict claim(const Id& id, Attempt& attempt, Time now);
  /// Lets nothing more pass with this ticket.
  void consume(const Id& id);
  void forgetExpired(std::uint64_t unixNow);

 private:
  std::size_t capacity_;
  std::map<Id, Attempt> attempts_;
};

}  // namespace matchwood::transport::netcode
