// From a match to its clients: the greeting, the game's messages and snapshots.
#include "host/room.hpp"
#include "match/whereabouts.hpp"

namespace matchwood::hosting {
namespace {

/// A connection is looked after at least this often, however seldom snapshots are sent.
constexpr std::uint32_t upkeepsPerSecond = 15;

/// Messages leave with a snapshot, since who sees what is known only then. One is taken early for them if
/// need be.
constexpr std::uint64_t maxMessageWaitTicks = 2;

}  // namespace

void Room::sendAll() {
  const Whereabouts where{id(), simulation.tick, "(a snapshot)"};
  const bool changed = std::exchange(announced_, simulation.state()) != simulation.state();
  for (const auto& seat : seats) {
    if (!seat->link) continue;
    if (!seat->visit.viewer) {
      greet(*seat);
    } else if (changed) {
      seat->link->send(control::Status{announced_});
    }
  }
  const bool snapshot = snapshotDue();
  if (snapshot) {
    simulation.replicator.capture(simulation.tick);
    deliverMessages();
  }
  const bool sample = (simulation.tick + serial) % context_.game.ticksPerSecond() == 0;
  const bool upkeep =
      snapshot || simulation.tick - lastUpkeep_ >= context_.game.ticksPerSecond() / upkeepsPerSecond;
  if (upkeep) lastUpkeep_ = simulation.tick;
  for (const auto& seat : seats) {
    if (!seat->link) continue;
    if (upkeep || seat->link->busy()) send(*seat, snapshot);
    if (sample && seat->visit.confirmedEpoch != 0)
      worker_->linkSamples.push_back(seat->link->sample(*worker_));
  }
}

void Room::greet(Seat& seat) {
  Visit& visit = seat.visit;
  visit.player = simulation.find(seat.player);
  visit.firstEpoch = seat.lastEpoch + 1;
  visit.firstTick = simulation.tick;
  visit.viewer = &simulation.attach(*visit.player, visit.firstEpoch);
  visit.viewer->setPredicting(seat.link->predicts);

  control::Joined joined{.matchId = id(),
                         .match = simulation.type.name,
                         .code = simulation.setup.code,
                         .userId = seat.info.userId,
                         .resume = seat.secret.text(id()),
                         .player = seat.player,
                         .epoch = visit.firstEpoch,
                         .tick = simulation.tick,
                         .snapshotInterval = rules().snapshotInterval,
                         .graceMs = static_cast<std::uint32_t>(rules().grace.count()),
                         .state = announced_,
                         .spectator = seat.info.spectator,
                         .resumed = visit.resumed,
                         .reconcile = seat.resetsSeen == simulation.replicator.resets()};
  if (simulation.inputType() && !seat.info.spectator) {
    visit.inputs.emplace(*simulation.inputType(), context_.game.ticksPerSecond());
    joined.input = simulation.input;
  }
  seat.link->send(joined);
}

bool Room::snapshotDue() const {
  if (isSnapshotTick(simulation.tick)) return true;
  return !simulation.outbox.empty() &&
         simulation.tick - simulation.outbox.front().tick >= maxMessageWaitTicks;
}

void Room::send(Seat& seat, bool snapshot) {
  Link& link = *seat.link;
  Visit& visit = seat.visit;
  EnvelopeHeader header{.epoch = static_cast<std::uint16_t>(visit.viewer->epoch()),
                        .tick = static_cast<std::uint32_t>(simulation.tick)};
  if (visit.inputs) header.input = static_cast<std::uint16_t>(visit.inputs->applied());
  if (snapshot && visit.confirmedEpoch != 0 && !link.connection().backedUp(context_.now)) {
    if (visit.inputs) header.inputLead = visit.inputs->takeLead();
    if (visit.messageBytes > 0) chargeMessages(visit);
    const transport::LinkStats& stats = link.stats();
    visit.viewer->prepare({stats.roundTrip, stats.minRoundTrip, stats.loss});
    header.epoch = static_cast<std::uint16_t>(visit.viewer->epoch());
    while (visit.viewer->hasSnapshot()) link.sendPacket(*worker_, context_.now, header, visit.viewer);
  }
  link.flush(*worker_, context_.now, header);
  if (link.fault || !link.connection().isOpen() || context_.isStalled(link)) reviewAt(context_.now);
}

void Room::chargeMessages(Visit& visit) const {
  // Messages go out whatever the budget says. They take at most half of it, so that they cannot freeze the
  // state.
  const std::size_t rate = visit.viewer->sendRate();
  const std::size_t share = std::max<std::size_t>(rate / 2 / context_.game.ticksPerSecond(), 1) *
                            std::min<std::uint64_t>(rules().snapshotInterval, maxMessageWaitTicks);
  const std::size_t charged = std::min(visit.messageBytes, share);
  visit.viewer->charge(charged);
  visit.messageBytes = std::min(visit.messageBytes - charged, rate);
}

void Room::deliverMessages() {
  for (const Outgoing& message : simulation.outbox) deliver(message);
  simulation.clearOutbox();
}

void Room::deliverLastMessages(Seat& seat) {
  for (const Outgoing& message : simulation.outbox) {
    if (message.player == PlayerId::None || message.player == seat.player) deliver(message, &seat);
  }
}

bool Room::isRecipient(const Seat& seat, const Outgoing& message) {
  const Visit& visit = seat.visit;
  if (!visit.viewer || visit.firstTick > std::max<std::uint64_t>(message.tick, 1)) return false;
  if (message.team && (*message.team == TeamId::None || visit.player->teamId != *message.team)) return false;
  return !message.about || visit.viewer->sees(*message.about);
}

void Room::deliver(const Outgoing& message, Seat* only) {
  const bool idsHold = message.resets == simulation.replicator.resets();
  if (message.about && !idsHold) return;
  const MessageType& type = context_.game.declared().messages[message.type];
  const TypeInfo& wire = type.codec.type();
  const Word* words = simulation.outboxWords.data() + message.firstWord;
  const MessageHeader header{message.kind, message.type, 0, static_cast<std::uint32_t>(message.tick),
                             message.request};

  std::span<std::uint8_t> bytes;
  const auto offer = [&](Seat& seat) {
    if (!isRecipient(seat, message)) return;
    if (message.kind == MessageKind::Refusal) {
      bytes = writeRefusal(header, message.reason, worker_->message);
    } else if (type.hasReferences) {
      // Not even the id of a hidden entity is sent.
      const Viewer* viewer = idsHold ? seat.visit.viewer : nullptr;
      worker_->words.assign(words, words + wire.words());
      filterReferences(wire.root, worker_->words.data(),
                       [viewer](NetId id) { return viewer && viewer->sees(id); });
      bytes = writeMessage(header, wire, worker_->words.data(), worker_->message);
    } else if (bytes.empty()) {
      bytes = writeMessage(header, wire, words, worker_->message);
    }
    deliverTo(seat, message, bytes);
  };
  if (only) {
    offer(*only);
  } else if (message.player == PlayerId::None) {
    for (const auto& seat : seats) offer(*seat);
  } else if (Seat* seat = seatOf(message.player)) {
    offer(*seat);
  }
}

void Room::deliverTo(Seat& seat, const Outgoing& message, std::span<std::uint8_t> bytes) {
  setEpoch(bytes, static_cast<std::uint16_t>(seat.visit.viewer->epoch()));
  if (context_.game.declared().messages[message.type].options.reliable) {
    seat.link->sendReliable(bytes);
  } else if (!seat.link->sendUnreliable(bytes)) {
    ++worker_->counts[Count::MessagesDropped];
    return;
  }
  seat.visit.messageBytes += bytes.size();
  ++worker_->counts[Count::MessagesSent];
}

}  // namespace matchwood::hosting
