#include "host/delivery.hpp"

#include <algorithm>

#include "matchwood/protocol/packing.hpp"

namespace matchwood::hosting {
namespace {

bool isRecipient(const Visit& visit, const Outgoing& message) {
  const Viewer* viewer = visit.viewer();
  if (!viewer || visit.firstTick() > std::max<std::uint64_t>(message.tick, 1)) return false;
  if (message.team && (*message.team == TeamId::None || viewer->team() != *message.team)) return false;
  return !message.about || viewer->sees(*message.about);
}

void deliverOne(const Outgoing& message, const MessageType& type, const Word* words, std::span<Visit> visits,
                bool idsHold, Scratch& scratch) {
  const TypeInfo& wire = type.codec.type();
  const MessageHeader header{message.kind, message.type, 0, static_cast<std::uint32_t>(message.tick),
                             message.request};
  std::span<std::uint8_t> bytes;
  for (Visit& visit : visits) {
    if (!isRecipient(visit, message)) continue;
    if (message.kind == MessageKind::Refusal) {
      bytes = writeRefusal(header, message.reason, scratch.message);
    } else if (type.hasReferences) {
      // Not even the id of a hidden entity is sent.
      scratch.words.assign(words, words + wire.words());
      filterReferences(wire.root, scratch.words.data(),
                       [&](NetId id) { return idsHold && visit.viewer()->sees(id); });
      bytes = writeMessage(header, wire, scratch.words.data(), scratch.message);
    } else if (bytes.empty()) {
      bytes = writeMessage(header, wire, words, scratch.message);
    }
    visit.deliver(bytes, type.options.reliable, scratch.counts);
  }
}

}  // namespace

void deliverMessages(Simulation& simulation, std::span<Visit> visits, std::uint64_t resets,
                     Scratch& scratch) {
  const Outbox& outbox = simulation.outbox();
  for (const Outgoing& message : outbox.messages) {
    const bool idsHold = message.resets == resets;
    if (message.about && !idsHold) continue;
    std::span<Visit> addressed = visits;
    if (message.player != PlayerId::None)
      addressed = std::ranges::equal_range(visits, message.player, {}, &Visit::player);
    deliverOne(message, simulation.game().declared().messages[message.type],
               outbox.words.data() + message.firstWord, addressed, idsHold, scratch);
  }
}

}  // namespace matchwood::hosting
