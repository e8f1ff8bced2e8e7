// How a client learns that its server has restarted, without waiting for a timeout. The server has no key for
// a connection or a ticket that it does not know, so its hint cannot be sealed:
//
//   client                                server
//     probe, request or response -->        unknown here
//                                <--      hint (the last 8 bytes of that)
//
// Only someone on the path can forge one, and it counts only if nothing authentic follows it.
#pragma once

#include "netcode/packets.hpp"

namespace matchwood::transport::netcode {

/// The type, and the end of a tag or the salt of a request.
using Hint = std::array<std::uint8_t, 9>;

/// For a packet of the right shape, which is always longer.
Hint hintFor(Bytes packet);

/// The client's half.
class Doubt {
 public:
  /// A packet that may earn a hint has gone out.
  void asked(Bytes packet);
  Verdict take(Bytes hint, Time now);
  /// The server has shown that it knows the client, so hints for all that was asked before are void.
  void clear() { *this = {}; }

  bool isRaised() const { return since_.has_value(); }
  /// Whether a hint has stood for long enough to be believed.
  bool isConfirmed(Time now) const;

 private:
  std::array<Hint, 16> expected_{};  // for the newest packets
  std::size_t asked_ = 0;
  std::optional<Time> since_;
};

}  // namespace matchwood::transport::netcode
