#include "replicator/net_ids.hpp"

#include <sodium.h>

#include <algorithm>

#include "matchwood/protocol/bits.hpp"

namespace matchwood::replication {
namespace {

constexpr unsigned maskRounds = 8;

}  // namespace

NetIds::NetIds(Random secret) : key_{secret(), secret()} {}

NetId NetIds::issueInOrder(EntitySerial serial) {
  return inOrder_.emplace_back(Issued{NetId{next_++}, serial}).id;
}

Word NetIds::mix(Word value, unsigned round) const {
  constexpr auto lowHalf = static_cast<Word>(lowBits(maskedIdBits / 2));
  const Word changed = round % 2 == 0 ? lowHalf : (firstMaskedId - 1) & ~lowHalf;
  const Word input = (value & ~changed) | round << maskedIdBits;
  std::uint64_t hash = 0;
  crypto_shorthash(reinterpret_cast<unsigned char*>(&hash), reinterpret_cast<const unsigned char*>(&input),
                   sizeof input, reinterpret_cast<const unsigned char*>(key_.data()));
  return value ^ (static_cast<Word>(hash) & changed);
}

NetId NetIds::masked(EntitySerial serial) const {
  auto value = static_cast<Word>(serial);
  for (unsigned round = 0; round < maskRounds; ++round) value = mix(value, round);
  return NetId{firstMaskedId + value};
}

EntitySerial NetIds::serialOf(NetId id) const {
  if (static_cast<Word>(id) < firstMaskedId) {
    const auto found = std::ranges::lower_bound(inOrder_, id, {}, &Issued::id);
    return found != inOrder_.end() && found->id == id ? found->serial : EntitySerial::None;
  }
  Word value = static_cast<Word>(id) % firstMaskedId;
  for (unsigned round = maskRounds; round-- > 0;) value = mix(value, round);
  return EntitySerial{value};
}

void NetIds::clear(bool restart) {
  inOrder_.clear();
  if (restart) next_ = firstInOrder;
}

}  // namespace matchwood::replication
