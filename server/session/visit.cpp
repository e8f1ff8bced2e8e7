#include "session/visit.hpp"

#include "matchwood/protocol/packing.hpp"

namespace matchwood::hosting {

Visit::Visit(std::shared_ptr<Session> session, PlayerId player, std::string resume, bool resumed)
    : link_(session->link()),
      player_(player),
      resumed_(resumed),
      firstEpoch_(session->replica().lastEpoch + 1),
      session_(std::move(session)),
      resume_(std::move(resume)) {}

void Visit::greet(const Simulation& simulation, Viewer& viewer, MatchState state, std::uint64_t resets) {
  viewer_ = &viewer;
  viewer.setPredicting(link_->predicts());
  firstTick_ = simulation.tick();
  const PlayerInfo& info = simulation.roster().find(player_)->info();
  const MatchRules& rules = simulation.type().rules;
  session_->restartInputs(info.spectator ? nullptr : simulation.inputType(),
                          simulation.game().ticksPerSecond());
  inputs_ = session_->inputs();
  link_->send(control::Joined{.matchId = simulation.setup().id,
                              .match = simulation.setup().type,
                              .code = simulation.setup().code,
                              .userId = info.userId,
                              .resume = resume_,
                              .player = player_,
                              .epoch = firstEpoch_,
                              .tick = firstTick_,
                              .snapshotInterval = rules.snapshotInterval,
                              .graceMs = static_cast<std::uint32_t>(rules.grace.count()),
                              .input = inputs_ ? std::optional{simulation.inputIndex()} : std::nullopt,
                              .state = state,
                              .spectator = info.spectator,
                              .resumed = resumed_,
                              .reconcile = session_->replica().resets == resets});
}

void Visit::send(const Simulation& simulation, bool snapshot, Scratch& scratch, Instant now) {
  EnvelopeHeader header{.epoch = static_cast<std::uint16_t>(viewer_->epoch()),
                        .tick = static_cast<std::uint32_t>(simulation.tick())};
  if (inputs_) header.input = static_cast<std::uint16_t>(inputs_->applied());
  if (snapshot && confirmedEpoch_ != 0 && !link_->connection().backedUp(now)) {
    if (inputs_) header.inputLead = inputs_->takeLead();
    if (messageBytes_ > 0) chargeMessages(simulation);
    const transport::LinkStats& stats = link_->stats();
    viewer_->prepare({stats.roundTrip, stats.minRoundTrip, stats.loss});
    header.epoch = static_cast<std::uint16_t>(viewer_->epoch());
    while (viewer_->hasSnapshot()) link_->sendPacket(scratch, now, header, viewer_);
  }
  link_->flush(scratch, now, header);
}

void Visit::deliver(std::span<std::uint8_t> message, bool reliable, Counts& counts) {
  setEpoch(message, static_cast<std::uint16_t>(viewer_->epoch()));
  if (reliable) {
    link_->sendReliable(message);
  } else if (!link_->sendUnreliable(message)) {
    ++counts[Count::MessagesDropped];
    return;
  }
  messageBytes_ += message.size();
  ++counts[Count::MessagesSent];
}

// Messages go out whatever the budget says. They take at most half of it, so that they cannot freeze the
// state.
void Visit::chargeMessages(const Simulation& simulation) {
  const std::size_t rate = viewer_->sendRate();
  const std::size_t share = std::max<std::size_t>(rate / 2 / simulation.game().ticksPerSecond(), 1) *
                            std::min(simulation.type().rules.snapshotInterval, maxMessageWaitTicks);
  const std::size_t charged = std::min(messageBytes_, share);
  viewer_->charge(charged);
  messageBytes_ = std::min(messageBytes_ - charged, rate);
}

void Visit::receive(const Intake& intake) {
  Link::Packet packet;
  while (link_->receive(intake.scratch, packet)) {
    if (viewer_) takePacket(intake, packet);
    while (const std::optional<transport::Bytes> message = link_->nextMessage()) {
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

  const EnvelopeHeader& header = packet.envelope.header;
  const std::uint64_t epoch = viewer_->epoch();
  if (header.epoch == static_cast<std::uint16_t>(epoch)) {
    if (confirmedEpoch_ != epoch) {
      hasNews_ = true;
      confirmedEpoch_ = epoch;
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
  } else if (confirmedEpoch_ == 0 && widen(header.epoch, epoch) >= firstEpoch_) {
    // It has been greeted, and the scene was reset since. Snapshots will tell it the new epoch.
    hasNews_ = true;
    confirmedEpoch_ = firstEpoch_;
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
  if (type.hasReferences) {
    recordReferences(record, type.codec.type().root, firstWord, confirmedEpoch_ == viewer_->epoch());
  }
}

void Visit::recordReferences(TickRecord& record, const FieldInfo& root, std::size_t firstWord,
                             bool sameEpoch) const {
  filterReferences(root, record.words.data() + firstWord, [&](NetId id) {
    Entity entity;
    if (sameEpoch) viewer_->handleOf(id, &entity);
    if (entity) record.references.push_back({id, entity.id()});
    return static_cast<bool>(entity);
  });
}

void Visit::takeControl(const Intake& intake, transport::Bytes bytes) {
  std::optional<control::Message> message = control::decode(bytes);
  auto* move = message ? std::get_if<control::Move>(&*message) : nullptr;
  if (const auto* hello = message ? std::get_if<control::Hello>(&*message) : nullptr) {
    link_->take(*hello);
    if (viewer_) viewer_->setPredicting(hello->predicts);
  } else if (move && session_->askToMove(std::move(move->request))) {
    hasNews_ = true;
  } else {
    ++intake.scratch.counts[Count::MalformedPackets];
  }
}

const char* Visit::reasonToRefuse(const Intake& intake, const MessageHeader& header) {
  if (!viewer_ || widen(header.epoch, viewer_->epoch()) < firstEpoch_) return "it was for the previous match";
  const Simulation& simulation = intake.simulation;
  const MessageOptions& options = simulation.game().declared().messages[header.type].options;
  if (!session_->maySend(header.type, options, intake.now)) return "over the rate limit";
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
  if (const char* reason = reasonToRefuse(intake, header)) {
    ++counts[Count::MessagesRefused];
    header.kind = MessageKind::Refusal;
    if (reliable) link_->sendReliable(writeRefusal(header, reason, intake.scratch.message));
    return;
  }

  TickRecord& record = intake.record;
  const TypeInfo& wire = type->codec.type();
  const std::size_t firstWord = record.words.size();
  record.words.resize(firstWord + wire.words());
  BitReader in{message->payload};
  if (!unpack(wire.root, in, record.words.data() + firstWord)) {
    record.words.resize(firstWord);
    ++counts[Count::MalformedPackets];
    return;
  }
  if (type->hasReferences) {
    recordReferences(record, wire.root, firstWord,
                     header.epoch == static_cast<std::uint16_t>(viewer_->epoch()));
  }
  ++counts[Count::MessagesReceived];
  const std::uint64_t tick = intake.simulation.tick();
  record.events.emplace_back(record::Message{player_, header.type, header.request,
                                             std::min(widen(header.tick, tick), tick),
                                             static_cast<std::uint32_t>(firstWord)});
}

}  // namespace matchwood::hosting
