// How a connection follows its client to a new address. The client probes when it hears nothing, and the
// server moves the connection only to an address that has shown that it receives:
//
//   client                                server
//     probe (cookie 0)           -->        not from the connection's address
//                                <--      probe reply (a cookie for that address)
//     probe (that cookie)        -->        the old address is silent: move
//                                <--      probe reply (cookie 0)
#pragma once

#include "netcode/packets.hpp"

namespace matchwood::transport::netcode {

/// What a probe and its reply carry. Zero in a reply says that the connection is at the probe's address.
using Cookie = std::uint64_t;

/// A connection stays at an address that was heard this recently. A client that is there sends more often.
inline constexpr std::chrono::milliseconds vacatedAfter{200};

/// The client's half: when to probe, and with what.
class Prober {
 public:
  /// Whether to send a probe now.
  bool isDue(Time lastHeard, Time now);
  /// Whether no reply as new as this one has been taken.
  bool isFresh(std::uint64_t replySequence) const { return replySequence > newestReply_; }
  /// Takes an authentic, fresh reply. True if its cookie is to be echoed at once.
  bool take(std::uint64_t replySequence, Cookie cookie);
  Cookie cookie() const { return cookie_; }

 private:
  Time lastProbe_;
  Cookie cookie_ = 0;
  std::uint64_t newestReply_ = 0;
  int echoesLeft_ = 0;
};

/// The server's half, for one connection. It keeps nothing for an address that has proved nothing.
class PathValidator {
 public:
  /// Whether a probe is recent enough to answer. Copies pass for a moment, or one that was raced from
  /// another address would cost the client its answer.
  bool isRecent(std::uint64_t sequence, Time now) const;
  /// Call only once the probe has opened.
  void markSeen(std::uint64_t sequence, Time now);

  /// Never zero, and not to be guessed even by the client.
  Cookie cookieFor(const Address& address) const;
  /// Makes every cookie so far useless.
  void renew() { key_ = randomBytes<16>(); }

 private:
  std::array<std::uint8_t, 16> key_ = randomBytes<16>();
  std::uint64_t newest_ = 0;
  Time newestAt_;
};

}  // namespace matchwood::transport::netcode
