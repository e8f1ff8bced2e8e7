#include "host/delivery.hpp"

#include <algorithm>

#include "matchwood/protocol/keys.hpp"
#include "matchwood/protocol/packing.hpp"

namespace matchwood::hosting {
namespace {

bool isAddressedTo(const Visit& visit, const Outgoing& message) {
  const Viewer* viewer = visit.viewer();
  if (!viewer || visit.firstTick() > std::max<std::uint64_t>(message.tick, 1)) return false;
  return !message.team || (*message.team != TeamId::None && viewer->team() == *message.team);
}

/// The message as one client may read it: without even the id of a hidden entity, and with a copy of each
/// other.
transport::Bytes packFor(const Viewer& viewer, transport::Bytes message, const MessageType& type,
                         Scratch& scratch) {
  const TypeInfo& wire = type.codec.type();
  const GameMessage packed = *readMessage(message);
  BitReader in{packed.payload};
  const MutableAt words = scratch.value.roomFor(wire.root);
  if (!unpack(wire.root, in, words)) throw std::logic_error("a message was packed wrongly");

  auto& named = scratch.named;
  named.clear();
  mapReferences(wire.root, words, [&](NetId word) {
    const EntitySerial serial{static_cast<Word>(word)};
    const NetId id = viewer.idFor(serial);
    if (id != NetId::None) named.emplace_back(id, serial);
    return id;
  });
  const std::span<std::uint8_t> value = writeMessage(packed.header, wire, words, scratch.message);
  std::vector<std::uint8_t>& bytes = scratch.withCopies;
  bytes.assign(value.begin(), value.end());
  std::ranges::sort(named);
  named.erase(std::ranges::unique(named).begin(), named.end());
  for (const auto& [id, serial] : named) {
    const std::size_t before = bytes.size();
    viewer.appendCopy(serial, bytes);
    // The client then takes the message only if it has that entity already.
    if (!type.options.reliable && bytes.size() > maxMessageHeaderBytes + maxUnreliableMessageBytes)
      bytes.resize(before);
  }
  return bytes;
}

}  // namespace

void deliverMessages(Simulation& simulation, std::span<Visit> visits, Scratch& scratch) {
  for (const Outgoing& message : simulation.outbox().messages) {
    const MessageType& type = simulation.game().declared().messages[message.type];
    const bool namesEntities = type.hasReferences && message.kind != MessageKind::Refusal;
    std::span<Visit> addressed = visits;
    if (message.player != PlayerId::None)
      addressed = std::ranges::equal_range(visits, message.player, {}, &Visit::player);
    for (Visit& visit : addressed) {
      if (!isAddressedTo(visit, message) ||
          (message.about && visit.viewer()->idFor(*message.about) == NetId::None))
        continue;
      transport::StreamMessage own{simulation.outbox().bytesOf(message), message.type, message.large};
      if (namesEntities) own = {packFor(*visit.viewer(), own.bytes, type, scratch), message.type, nullptr};
      if (type.options.reliable) {
        visit.sendReliable(std::move(own), message.tick, scratch.counts);
      } else {
        visit.sendUnreliable(own.bytes, message.type, scratch);
      }
    }
  }
}

std::size_t bytesInOutbox(Simulation& simulation, const Visit& visit) {
  std::size_t bytes = 0;
  for (const Outgoing& message : simulation.outbox().messages) {
    const bool isFor = message.player == PlayerId::None || message.player == visit.player();
    if (isFor && isAddressedTo(visit, message) &&
        simulation.game().declared().messages[message.type].options.reliable) {
      bytes += message.size;
    }
  }
  return bytes;
}

}  // namespace matchwood::hosting
