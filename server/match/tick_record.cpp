#include "matchwood/server/tick_record.hpp"

#include "matchwood/protocol/packing.hpp"

namespace matchwood {

std::uint32_t TickRecord::addMessage(const FieldInfo& root, ValueAt value) {
  const std::size_t first = words.size();
  words.resize(first + (packedBits(root, value) + 31) / 32);
  BitWriter out{
      {reinterpret_cast<std::uint8_t*>(words.data() + first), (words.size() - first) * sizeof(Word)}};
  pack(root, value, out);
  out.finish();
  return static_cast<std::uint32_t>(first);
}

bool TickRecord::readMessage(const record::Message& message, const FieldInfo& root, Quantized& value) const {
  if (message.firstWord > words.size()) return false;
  BitReader in{{reinterpret_cast<const std::uint8_t*>(words.data() + message.firstWord),
                (words.size() - message.firstWord) * sizeof(Word)}};
  return unpack(root, in, value.roomFor(root));
}

}  // namespace matchwood
