#include "netcode/hints.hpp"

#include <algorithm>

namespace matchwood::transport::netcode {
namespace {

/// A server that knows the client is asked three more times in it, and sends as many keep-alives.
constexpr std::chrono::milliseconds hintPatience{300};

}  // namespace

Hint hintFor(Bytes packet) {
  Hint hint{static_cast<std::uint8_t>(PacketType::Hint)};
  std::ranges::copy(packet.last(hint.size() - 1), hint.begin() + 1);
  return hint;
}

void Doubt::asked(Bytes packet) { expected_[asked_++ % expected_.size()] = hintFor(packet); }

Verdict Doubt::take(Bytes hint, Time now) {
  const auto isIt = [hint](const Hint& expected) { return std::ranges::equal(hint, expected); };
  if (std::ranges::none_of(expected_, isIt)) return Drop::Forged;
  if (!since_) since_ = now;
  return std::nullopt;
}

bool Doubt::isConfirmed(Time now) const { return since_ && now - *since_ >= hintPatience; }

}  // namespace matchwood::transport::netcode
