// From a client's packets to the tick's record. All that a client says is checked here.
#include "host/room.hpp"
#include "matchwood/protocol/packing.hpp"

namespace matchwood::hosting {

void Room::receive(Seat& seat) {
  Link& link = *seat.link;
  Link::Packet packet;
  while (link.receive(*worker_, packet)) {
    if (seat.visit.viewer) takePacket(seat, packet);
    while (const std::optional<transport::Bytes> message = link.nextMessage()) {
      if (!message->empty() && message->front() == static_cast<std::uint8_t>(MessageKind::Control)) {
        takeControl(seat, *message);
      } else {
        takeMessage(seat, *message, true);
      }
    }
  }
  if (seat.visit.inputs) takeInput(seat);
}

void Room::takePacket(Seat& seat, const Link::Packet& packet) {
  Visit& visit = seat.visit;
  for (const std::uint64_t sequence : packet.receipt.acked()) visit.viewer->acknowledge(sequence);

  const EnvelopeHeader& header = packet.envelope.header;
  const std::uint64_t epoch = visit.viewer->epoch();
  if (header.epoch == static_cast<std::uint16_t>(epoch)) {
    if (visit.confirmedEpoch != epoch) {
      // A newer ticket's secret is for its own connection to confirm.
      if (visit.confirmedEpoch == 0 && seat.ticket == 0) seat.secret.confirm();
      visit.confirmedEpoch = epoch;
      seat.resetsSeen = simulation.replicator.resets();
    }
    if (visit.inputs && !packet.envelope.body.empty() &&
        !visit.inputs->receive(packet.envelope.body, header.input, widen(header.tick, simulation.tick))) {
      ++worker_->counts[Count::MalformedPackets];
    }
    if ((header.flags & EnvelopeFlags::resync) != 0) {
      ++worker_->counts[Count::Resyncs];
      visit.viewer->restart();
    }
  } else if (visit.confirmedEpoch == 0 && widen(header.epoch, epoch) >= visit.firstEpoch) {
    // It has been greeted, and the scene was reset since. Snapshots will tell it the new epoch.
    if (seat.ticket == 0) seat.secret.confirm();
    visit.confirmedEpoch = visit.firstEpoch;
  }

  transport::Bytes unreliable = packet.envelope.unreliable;
  while (const auto message = UnreliableQueue::next(unreliable)) takeMessage(seat, *message, false);
  if (!unreliable.empty()) ++worker_->counts[Count::MalformedPackets];
}

void Room::takeInput(Seat& seat) {
  const auto input = seat.visit.inputs->take(seat.link->predicts, worker_->counts);
  if (!input) return;
  const std::size_t firstWord = record.words.size();
  record.words.insert(record.words.end(), input->words.begin(), input->words.end());
  record.inputs.push_back({seat.player, static_cast<std::uint32_t>(firstWord),
                           std::min(input->viewTime, simulation.tick * viewTimePerTick), input->fresh});
  const InputType& type = *simulation.inputType();
  if (type.hasReferences) {
    const bool sameEpoch = seat.visit.confirmedEpoch == seat.visit.viewer->epoch();
    recordReferences(seat, type.codec.type().root, firstWord, sameEpoch);
  }
}

void Room::recordReferences(const Seat& seat, const FieldInfo& root, std::size_t firstWord, bool sameEpoch) {
  const Viewer* viewer = sameEpoch ? seat.visit.viewer : nullptr;
  filterReferences(root, record.words.data() + firstWord, [this, viewer](NetId id) {
    Entity entity;
    if (viewer) viewer->handleOf(id, &entity);
    if (entity) record.references.push_back({id, entity.id()});
    return static_cast<bool>(entity);
  });
}

void Room::takeControl(Seat& seat, transport::Bytes bytes) {
  Link& link = *seat.link;
  std::optional<control::Message> message = control::decode(bytes);
  if (const auto* hello = message ? std::get_if<control::Hello>(&*message) : nullptr) {
    link.predicts = hello->predicts;
    if (seat.visit.viewer) seat.visit.viewer->setPredicting(link.predicts);
    if (hello->protocol != protocolVersion) {
      link.fault = {EndReason::Incompatible, control::describeVersions(hello->protocol, protocolVersion)};
    }
  } else if (auto* move = message ? std::get_if<control::Move>(&*message) : nullptr; move && !link.moving) {
    link.moving = true;
    link.moveRequest = std::move(move->request);
    reviewAt(context_.now);
  } else {
    ++worker_->counts[Count::MalformedPackets];
  }
}

const char* Room::reasonToRefuse(Seat& seat, std::uint16_t type) {
  const std::vector<MessageType>& messages = context_.game.declared().messages;
  const MessageOptions& options = messages[type].options;
  std::vector<Allowance>& allowances = seat.link->messageAllowances;
  allowances.resize(messages.size());
  if (!allowances[type].take(context_.now, options.perSecond, options.burst)) return "over the rate limit";
  if (seat.info.spectator && !options.fromSpectators) return "spectators may not send it";
  if (!simulation.handles(type)) return "this match does not take it";
  if (paused) return "the match is paused";
  return nullptr;
}

void Room::takeMessage(Seat& seat, transport::Bytes bytes, bool reliable) {
  const std::vector<MessageType>& messages = context_.game.declared().messages;
  const std::optional<GameMessage> message = readMessage(bytes);
  const MessageType* type =
      message && message->header.type < messages.size() ? &messages[message->header.type] : nullptr;
  if (!type || type->options.from == Sender::Server || type->options.reliable != reliable ||
      message->header.kind != (type->reply ? MessageKind::Request : MessageKind::Plain)) {
    ++worker_->counts[Count::MalformedPackets];
    return;
  }
  MessageHeader header = message->header;
  const Viewer* viewer = seat.visit.viewer;
  const bool forThisMatch = viewer && widen(header.epoch, viewer->epoch()) >= seat.visit.firstEpoch;
  if (const char* reason =
          forThisMatch ? reasonToRefuse(seat, header.type) : "it was for the previous match") {
    ++worker_->counts[Count::MessagesRefused];
    header.kind = MessageKind::Refusal;
    if (reliable) seat.link->sendReliable(writeRefusal(header, reason, worker_->message));
    return;
  }

  const TypeInfo& wire = type->codec.type();
  const std::size_t firstWord = record.words.size();
  record.words.resize(firstWord + wire.words());
  BitReader in{message->payload};
  if (!unpack(wire.root, in, record.words.data() + firstWord)) {
    record.words.resize(firstWord);
    ++worker_->counts[Count::MalformedPackets];
    return;
  }
  if (type->hasReferences) {
    recordReferences(seat, wire.root, firstWord, header.epoch == static_cast<std::uint16_t>(viewer->epoch()));
  }
  ++worker_->counts[Count::MessagesReceived];
  record.events.emplace_back(record::Message{seat.player, header.type, header.request,
                                             std::min(widen(header.tick, simulation.tick), simulation.tick),
                                             static_cast<std::uint32_t>(firstWord)});
}

}  // namespace matchwood::hosting
