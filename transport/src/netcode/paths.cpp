#include "netcode/paths.hpp"

#include <sodium/crypto_shorthash.h>

namespace matchwood::transport::netcode {
namespace {

/// More than two keep-alives' time.
constexpr std::chrono::milliseconds probeAfter{250};
/// Copies of a probe each earn a reply, and their echoes must not multiply.
constexpr int echoesPerProbe = 4;

constexpr std::chrono::seconds probeLifetime{1};
constexpr std::uint64_t probeReordering = 16;

}  // namespace

bool Prober::isDue(Time lastHeard, Time now) {
  if (now - lastHeard < probeAfter || now - lastProbe_ < repeatInterval) return false;
  lastProbe_ = now;
  echoesLeft_ = echoesPerProbe;
  return true;
}

bool Prober::take(std::uint64_t replySequence, Cookie cookie) {
  newestReply_ = replySequence;
  const bool echoes = cookie != 0 && cookie != cookie_ && echoesLeft_ > 0;
  echoesLeft_ -= echoes ? 1 : 0;
  cookie_ = cookie;
  return echoes;
}

bool PathValidator::isRecent(std::uint64_t sequence, Time now) const {
  return sequence > newest_ || (newest_ - sequence < probeReordering && now - newestAt_ < probeLifetime);
}

void PathValidator::markSeen(std::uint64_t sequence, Time now) {
  if (sequence <= newest_) return;
  newest_ = sequence;
  newestAt_ = now;
}

Cookie PathValidator::cookieFor(const Address& address) const {
  std::array<std::uint8_t, sizeof(Address::Octets) + sizeof(std::uint16_t)> input{};
  WireWriter out{input};
  out.put(address.octets());
  out.put(address.port());
  std::array<std::uint8_t, crypto_shorthash_BYTES> hash{};
  crypto_shorthash(hash.data(), input.data(), input.size(), key_.data());
  return std::bit_cast<Cookie>(hash) | 1U;
}

}  // namespace matchwood::transport::netcode
