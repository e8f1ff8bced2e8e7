#include "session/visit.hpp"

#include "matchwood/protocol/keys.hpp"
#include "matchwood/protocol/packing.hpp"

#include "notes_generated.h"

namespace matchwood::hosting {

Visit::Visit(std::shared_ptr<Session> session, PlayerId player, std::string resume)
    : link_(session->link()),
      player_(player),
      firstEpoch_(session->replica().lastEpoch + 1),
      session_(std::move(session)),
      resume_(std::move(resume)) {}

void Visit::drop() {
  link_ = nullptr;
  inputs_ = nullptr;
  confirmedEpoch_ = 0;
  hasSnapshot_ = false;
  putOff_.reset();
  if (meter_) meter_->lastReading.reset();
  awaitsGreeting_ = !wasGreeted_;
  if (viewer_) viewer_->setAway(true);
}

void Visit::restore(const notes::SessionT& note) {
  firstEpoch_ = std::max<std::uint64_t>(note.first_epoch, 1);
  wasGreeted_ = note.greeted;
  mayHaveQueue_ = true;
  reportedQueue_ = SIZE_MAX;
  drop();
}

std::unique_ptr<notes::SessionT> Visit::takeNote(bool whole) {
  if (viewer_) session_->replica().lastEpoch = viewer_->epoch();
  std::unique_ptr<notes::SessionT> note = session_->takeNote(whole);
  note->first_epoch = firstEpoch_;
  note->first_tick = firstTick_;
  note->greeted = wasGreeted_;
  return note;
}

void Visit::resume(std::string secret, bool unnoticed) {
  resumedUnnoticed_ = unnoticed;
  link_ = session_->link();
  if (meter_) meter_->lastReading.reset();
  resume_ = std::move(secret);
  awaitsGreeting_ = resumed_ = true;
}

void Visit::begin(Viewer& viewer, std::uint64_t tick) {
  viewer_ = &viewer;
  firstTick_ = tick;
  if (meter_) viewer.measure(&meter_->usage.state);
}

void Visit::measure(std::unique_ptr<Meter> meter) {
  meter_ = std::move(meter);
  if (viewer_) viewer_->measure(meter_ ? &meter_->usage.state : nullptr);
}

bool Visit::greet(const Simulation& simulation, MatchState state, std::uint64_t resets) {
  // The first greeting is queued even for a client that is not ready, to keep its place among the messages.
  const bool ready = link_ && session_->streams().isFlowing();
  if (!awaitsGreeting_ || (wasGreeted_ && !ready)) return false;
  if (wasGreeted_ || !ready) viewer_->setAway(!ready);
  const PlayerInfo& info = simulation.roster().find(player_)->info();
  const MatchRules& rules = simulation.type().rules;
  const InputType* input = info.spectator ? nullptr : simulation.inputType();
  greetedEpoch_ = viewer_->epoch();
  const control::Joined joined{.matchId = simulation.setup().id,
                               .match = simulation.setup().type,
                               .code = simulation.setup().code,
                               .userId = info.userId,
                               .resume = resume_,
                               .player = player_,
                               .epoch = greetedEpoch_,
                               .tick = simulation.tick(),
                               .snapshotInterval = rules.snapshotInterval,
                               .graceMs = static_cast<std::uint32_t>(rules.grace.count()),
                               .input = input ? std::optional{simulation.inputIndex()} : std::nullopt,
                               .state = state,
                               .spectator = info.spectator,
                               .resumed = resumed_,
                               .reconcile = session_->replica().resets == resets};
  session_->mail().greet(joined, !std::exchange(wasGreeted_, true));
  awaitsGreeting_ = link_ && !ready;
  if (!ready) return false;
  viewer_->setPredicting(link_->predicts());
  session_->restartInputs(input, simulation.game().ticksPerSecond());
  inputs_ = session_->inputs();
  return true;
}

EnvelopeHeader Visit::headerFor(const Simulation& simulation) const {
  EnvelopeHeader header{.epoch = static_cast<std::uint16_t>(viewer_->epoch()),
                        .tick = static_cast<std::uint32_t>(simulation.tick())};
  if (inputs_) header.input = static_cast<std::uint16_t>(inputs_->applied());
  return header;
}

void Visit::send(const Simulation& simulation, bool snapshot, Scratch& scratch, Instant now) {
  EnvelopeHeader header = headerFor(simulation);
  if (const std::optional<EnvelopeHeader> earlier = std::exchange(putOff_, {});
      earlier && !snapshot && earlier->epoch == header.epoch) {
    header = *earlier;
    snapshot = true;
  }
  if (link_->isSendingReliable()) {
    link_->allow(viewer_->sendRate(), now, confirmedEpoch_ != 0 && (snapshot || hasSnapshot_));
  }
  if (snapshot && confirmedEpoch_ != 0 && !link_->connection().backedUp(now)) {
    hasSnapshot_ = true;
    if (inputs_) header.inputLead = inputs_->takeLead();
    messageBytes_ += link_->takeMessageBytes();
    if (messageBytes_ > 0) chargeMessages(simulation);
    const transport::LinkStats& stats = link_->stats();
    Meter::time(meter(), &Meter::encoding,
                [&] { viewer_->prepare({stats.roundTrip, stats.minRoundTrip, stats.loss}); });
    header.epoch = static_cast<std::uint16_t>(viewer_->epoch());
    while (viewer_->hasSnapshot()) link_->sendPacket(scratch, now, header, viewer_, meter());
  }
  link_->flush(scratch, now, header);
}

void Visit::sendReliable(transport::StreamMessage message, std::uint64_t tick, Counts& counts) {
  if (meter_ && link_)
    meter_->countMessage(static_cast<std::uint16_t>(message.topic), &ClientUsage::BothWays::sent,
                         message.bytes.size());
  session_->mail().send(std::move(message), tick);
  mayHaveQueue_ = true;
  hasNews_ |= session_->streams().overflowed();
  ++counts[Count::MessagesSent];
}

void Visit::sendUnreliable(transport::Bytes message, std::uint16_t type, Scratch& scratch) {
  if (!link_ || awaitsGreeting_) return;
  scratch.message.assign(message.begin(), message.end());
  setEpoch(scratch.message, static_cast<std::uint16_t>(viewer_->epoch()));
  const bool isQueued = link_->sendUnreliable(scratch.message);
  ++scratch.counts[isQueued ? Count::MessagesSent : Count::MessagesDropped];
  if (meter_ && isQueued) meter_->countMessage(type, &ClientUsage::BothWays::sent, message.size());
}

void Visit::expectLastState() {
  if (viewer_ && (!link_ || awaitsGreeting_)) viewer_->setAway(false);
}

void Visit::sendLastState(std::uint64_t tick, std::uint64_t resets) {
  if (!viewer_) return;
  viewer_->prepareAll();
  // These are never acknowledged, so any sequence above those of real packets will do.
  for (std::uint64_t sequence = std::uint64_t{1} << 62; viewer_->hasSnapshot(); ++sequence) {
    const Snapshot part = viewer_->writeSnapshot(sequence);
    const bool last = !viewer_->hasSnapshot();
    session_->mail().send(
        control::LastState{static_cast<std::uint16_t>(viewer_->epoch()),
                           static_cast<std::uint32_t>(tick),
                           static_cast<std::uint8_t>(part.flags | (last ? EnvelopeFlags::synced : 0)),
                           {part.pages.begin(), part.pages.end()},
                           session_->replica().resets == resets,
                           last});
  }
}

void Visit::reportQueue(std::size_t unqueued, TickRecord& record) {
  const std::size_t queued = session_->streams().out().queuedBytes() + unqueued;
  const std::size_t rounded = queued / queueStepBytes * queueStepBytes;
  mayHaveQueue_ = rounded > 0;
  if (viewer_ && std::exchange(reportedQueue_, rounded) != rounded)
    record.events.emplace_back(record::Queued{player_, rounded});
}

// Messages take at most half of the budget from the state, so that they cannot freeze it.
void Visit::chargeMessages(const Simulation& simulation) {
  const std::size_t share =
      std::max<std::size_t>(viewer_->sendRate() / 2 / simulation.game().ticksPerSecond(), 1) *
      std::min(simulation.type().rules.snapshotInterval, maxMessageWaitTicks);
  const std::size_t charged = std::min(messageBytes_, share);
  viewer_->charge(charged);
  messageBytes_ = std::min(messageBytes_ - charged, viewer_->sendRate() / 4);
}

void Visit::receive(const Intake& intake) {
  if (!link_) return;
  Link::Packet packet;
  while (link_->receive(intake.scratch, packet)) {
    if (!awaitsGreeting_) takePacket(intake, packet);
    if (packet.envelope.reliable.empty()) continue;
    if (const std::optional<control::Hello> hello = link_->takeHello()) {
      const std::uint32_t clients = session_->clients();
      session_->take(*hello, intake.now);
      // Another client has nothing of what the game sent, so the game must hear of that one.
      if (std::exchange(resumedUnnoticed_, false) && session_->clients() != clients)
        intake.record.events.insert(intake.record.events.end(),
                                    {record::Drop{player_}, record::Resume{player_}});
      if (viewer_) viewer_->setPredicting(hello->predicts);
    }
    while (const std::optional<transport::Bytes> message = link_->nextMessage()) {
      session_->touch();
      if (!message->empty() && message->front() == static_cast<std::uint8_t>(MessageKind::Control)) {
        takeControl(intake, *message);
      } else {
        takeMessage(intake, *message, true);
      }
    }
  }
  if (inputs_) takeInput(intake, *inputs_);
}

void Visit::takePacket(const Intake& intake, const Link::Packet& packet) {
  Counts& counts = intake.scratch.counts;
  for (const std::uint64_t sequence : packet.receipt.acked()) viewer_->acknowledge(sequence);
  if (meter_) meter_->usage.inputBytes += packet.envelope.body.size();

  const EnvelopeHeader& header = packet.envelope.header;
  const std::uint64_t epoch = viewer_->epoch();
  if (header.epoch == static_cast<std::uint16_t>(epoch)) {
    if (confirmedEpoch_ != epoch) {
      session_->streams().confirmGreeting();
      hasNews_ = true;
      confirmedEpoch_ = epoch;
      session_->touch();
      session_->replica().resets = intake.resets;
    }
    if (inputs_ && !packet.envelope.body.empty() &&
        !inputs_->receive(packet.envelope.body, header.input, widen(header.tick, intake.simulation.tick()))) {
      ++counts[Count::MalformedPackets];
    }
    if ((header.flags & EnvelopeFlags::resync) != 0) {
      ++counts[Count::Resyncs];
      viewer_->restart();
    }
  } else if (confirmedEpoch_ == 0 && widen(header.epoch, epoch) >= greetedEpoch_) {
    // It has been greeted, and the scene was reset since. Snapshots will tell it the new epoch.
    hasNews_ = true;
    session_->streams().confirmGreeting();
    confirmedEpoch_ = greetedEpoch_;
  }

  transport::Bytes unreliable = packet.envelope.unreliable;
  while (const auto message = UnreliableQueue::next(unreliable)) takeMessage(intake, *message, false);
  if (!unreliable.empty()) ++counts[Count::MalformedPackets];
}

void Visit::takeInput(const Intake& intake, InputBuffer& inputs) {
  const auto input = inputs.take(link_->predicts(), intake.scratch.counts);
  if (!input) return;
  TickRecord& record = intake.record;
  const std::size_t firstWord = record.words.size();
  record.words.insert(record.words.end(), input->words.begin(), input->words.end());
  record.inputs.push_back({player_, static_cast<std::uint32_t>(firstWord),
                           std::min(input->viewTime, intake.simulation.tick() * viewTimePerTick),
                           input->fresh});
  const InputType& type = *intake.simulation.inputType();
  if (type.hasReferences) recordReferences(record, type.codec.type().root, record.words.data() + firstWord);
}

void Visit::recordReferences(TickRecord& record, const FieldInfo& root, MutableAt value) const {
  mapReferences(root, value, [&](NetId id) {
    Entity entity;
    viewer_->handleOf(id, &entity);
    if (entity) record.references.push_back({id, entity.id()});
    return entity ? id : NetId::None;
  });
}

void Visit::takeControl(const Intake& intake, transport::Bytes bytes) {
  std::optional<control::Message> message = control::decode(bytes);
  auto* move = message ? std::get_if<control::Move>(&*message) : nullptr;
  if (move && session_->askToMove(std::move(move->request))) {
    hasNews_ = true;
  } else {
    ++intake.scratch.counts[Count::MalformedPackets];
  }
}

const char* Visit::reasonToRefuse(const Intake& intake, const MessageHeader& header) {
  if (!viewer_ || widen(header.epoch, viewer_->epoch()) < firstEpoch_) return "it was for the previous match";
  const Simulation& simulation = intake.simulation;
  const MessageOptions& options = simulation.game().declared().messages[header.type].options;
  if (!session_->limits().maySend(header.type, options, header.sentMs, intake.now, intake.longestDelay))
    return "over the rate limit";
  if (viewer_->player() == PlayerId::None && !options.fromSpectators) return "spectators may not send it";
  if (!simulation.handles(header.type)) return "this match does not take it";
  if (intake.paused) return "the match is paused";
  return nullptr;
}

void Visit::takeMessage(const Intake& intake, transport::Bytes bytes, bool reliable) {
  Counts& counts = intake.scratch.counts;
  const std::vector<MessageType>& messages = intake.simulation.game().declared().messages;
  const std::optional<GameMessage> message = readMessage(bytes);
  const MessageType* type =
      message && message->header.type < messages.size() ? &messages[message->header.type] : nullptr;
  if (!type || type->options.from == Sender::Server || type->options.reliable != reliable ||
      message->header.kind != (type->reply ? MessageKind::Request : MessageKind::Plain)) {
    ++counts[Count::MalformedPackets];
    return;
  }
  MessageHeader header = message->header;
  if (meter_) meter_->countMessage(header.type, &ClientUsage::BothWays::received, bytes.size());
  if (type->reply) session_->noteRequest(header.request);
  if (const char* reason = reasonToRefuse(intake, header)) {
    ++counts[Count::MessagesRefused];
    header.kind = MessageKind::Refusal;
    header.sentMs.reset();
    if (!reliable) return;
    session_->mail().send({writeRefusal(header, reason, intake.scratch.message), header.type},
                          intake.record.tick);
    hasNews_ |= session_->streams().overflowed();
    return;
  }

  TickRecord& record = intake.record;
  const TypeInfo& wire = type->codec.type();
  const MutableAt value = intake.scratch.value.roomFor(wire.root);
  BitReader in{message->payload};
  if (!unpack(wire.root, in, value)) {
    ++counts[Count::MalformedPackets];
    return;
  }
  if (type->hasReferences) recordReferences(record, wire.root, value);
  ++counts[Count::MessagesReceived];
  const std::uint64_t tick = intake.simulation.tick();
  record.events.emplace_back(record::Message{player_, header.type, header.request,
                                             std::min(widen(header.tick, tick), tick),
                                             record.addMessage(wire.root, value)});
}

}  // namespace matchwood::hosting
