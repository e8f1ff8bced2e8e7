// From the server's packets to the replica and the session. After any callback the connection may be gone.
#include "core.hpp"

namespace matchwood::client_detail {
namespace {

constexpr std::uint32_t maxTicksPerSecond = 1000;
/// Thousands of years, and small enough that view times are exact in a double and fit their integers.
constexpr std::uint64_t maxFirstTick = std::uint64_t{1} << 45;

}  // namespace

void Core::receive() {
  const std::shared_ptr<Wire> current = wire;
  current->pump(now_);
  Wire::Packet packet;
  while (wire == current && current->receive(packet, stats_.malformed)) {
    if (current->broken)
      return end({EndReason::BadData, "the server's reliable messages are malformed"}, true);
    if (clock) {
      for (const std::uint64_t sequence : packet.receipt.acked()) clock->acknowledge(sequence);
    }
    const bool hasSnapshot = (packet.envelope.header.flags & EnvelopeFlags::snapshot) != 0;
    if (!hasSnapshot || takeSnapshot(packet)) current->channel.acknowledge(packet.receipt.sequence);

    while (wire == current) {
      const std::optional<transport::Bytes> message = current->channel.nextMessage();
      if (!message) break;
      takeReliable(*message);
    }
    transport::Bytes unreliable = packet.envelope.unreliable;
    while (wire == current && clock) {
      const std::optional<transport::Bytes> message = UnreliableQueue::next(unreliable);
      if (!message) break;
      takeMessage(*message);
    }
  }
}

bool Core::takeSnapshot(const Wire::Packet& packet) {
  const EnvelopeHeader& from = packet.envelope.header;
  const std::uint64_t epoch = widen(from.epoch, epoch_);
  if (!clock || epoch < epoch_) return false;
  if (std::exchange(epoch_, epoch) != epoch) desynced_ = false;
  ++stats_.snapshots;

  if (options.decode) {
    if (std::exchange(reconciling_, false) && epoch == session.epoch) replica.reconcileNextEpoch();
    const ApplyResult result = replica.apply(from, packet.envelope.body);
    desynced_ = desynced_ || result == ApplyResult::Desync;
    if (result != ApplyResult::Stored || !clock) return false;
  }
  const std::uint64_t tick = widen(from.tick, snapshot.tick);
  if (tick > snapshot.tick) {
    snapshot = {tick, widen(from.input, clock->number()), from.inputLead, packet.arrived,
                (from.flags & EnvelopeFlags::first) != 0};
    if (options.syncClock) clockSync.report(snapshot.input, snapshot.inputLead, clock->number());
    onSnapshot(snapshot);
  }
  return true;
}

void Core::takeReliable(transport::Bytes bytes) {
  if (bytes.empty() || bytes.front() != static_cast<std::uint8_t>(MessageKind::Control))
    return takeMessage(bytes);
  const std::optional<control::Message> message = control::decode(bytes);
  if (!message) {
    ++stats_.malformed;
    return;
  }
  std::visit([this](const auto& held) { take(held); }, *message);
}

void Core::take(const control::Welcome& welcome) {
  if (welcome.protocol != protocolVersion) {
    return end({EndReason::Incompatible, control::describeVersions(protocolVersion, welcome.protocol)}, true);
  }
  std::string error;
  std::shared_ptr<const Schema> given = shareSchema(welcome.schema, error);
  if (!given) return end({EndReason::BadData, "the server's schema is not valid: " + error}, true);
  if (welcomed_ || welcome.ticksPerSecond == 0 || welcome.ticksPerSecond > maxTicksPerSecond) {
    return end({EndReason::BadData, "the server's welcome is not valid"}, true);
  }
  welcomed_ = true;
  ticksPerSecond = welcome.ticksPerSecond;
  // A seat is resumed on the server that has it, so the schema is the same and the replica can be kept.
  if (schema) return;

  std::optional<std::string> difference = declarations.bind(*given);
  if (!difference && options.decode) difference = replica.setSchema(given);
  if (difference) return end({EndReason::Incompatible, std::move(*difference)}, true);
  schema = std::move(given);
}

void Core::take(const control::Joined& joined) {
  if (!welcomed_ || joined.tick > maxFirstTick || (joined.input && *joined.input >= schema->inputs.size())) {
    return end({EndReason::BadData, "the server's greeting is not valid"}, true);
  }
  reconciling_ = joined.reconcile && joined.matchId == session.matchId;
  if (!reconciling_) {
    replicaStale_ = true;
    viewTick.reset();
  }
  failRequests("the player moved before the answer came");
  stats_.resumes += joined.resumed ? 1 : 0;
  session = joined;
  resumeUntil_.reset();
  epoch_ = joined.epoch;
  desynced_ = false;
  snapshot = {.tick = joined.tick, .arrived = now_};
  clockSync = {ticksPerSecond, options.predicts};
  clock.emplace(joined.input ? &schema->inputs[*joined.input] : nullptr, ticksPerSecond, now_);
  if (options.syncClock && options.predicts) clock->startAhead();
  for (const Binding& input : declarations.inputs) applyHeldInput(input);

  setState(ClientState::Playing);
  deferred_.emplace_back([this, joined] { onJoined(joined); });
  if (moved_) {
    reply = *std::exchange(moved_, {});
    moving_ = false;
    if (moveDone_)
      deferred_.emplace_back([body = std::exchange(moveDone_, {}), moved = reply] { body(moved); });
  }
  notify();
}

void Core::take(const control::Status& status) {
  session.state = status.state;
  onMatchState(status.state);
}

void Core::take(const control::Ended& ended) {
  wire->close(now_);
  end({ended.reason, ended.message}, false);
}

void Core::take(const control::MoveResult& result) {
  Outcome<JoinReply> outcome = parseJoinReply(result.status, result.reply);
  if (outcome) {
    moved_ = std::move(*outcome);
    return;
  }
  moving_ = false;
  if (const auto done = std::exchange(moveDone_, {})) done(outcome);
}

}  // namespace matchwood::client_detail
