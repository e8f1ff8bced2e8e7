#include "lifecycle.hpp"

namespace matchwood::client_detail {
namespace {

using namespace std::chrono_literals;
using namespace phase;
using Goal = Attempt::Goal;

constexpr const char* malformedStream = "the server's reliable messages are malformed";
constexpr std::uint32_t maxHops = 8;
constexpr auto resumeCallPatience = 5s;
constexpr auto joinRetryPatience = 7s;
/// The server may notice a drop later than the client does: by this much, or by two of its timeouts.
constexpr transport::Duration graceMargin = 10s;
/// Decades of ticks, and small enough that view times are exact in a double.
constexpr std::uint64_t counterLimit = std::uint64_t{1} << 40;

/// From 100 to 250 ms at first, and up to a second later on. The clock's last digits put clients out of step,
/// and a run on a virtual clock still repeats exactly.
std::chrono::milliseconds retryDelay(std::uint32_t failures, Instant now, PlayerId player) {
  const auto scatter =
      static_cast<std::uint64_t>(now.time_since_epoch() / 1us) + 97 * static_cast<std::uint64_t>(player);
  return std::chrono::milliseconds{(400 + scatter % 601) * 50 * std::clamp(failures, 5U, 20U) / 1000};
}

/// A restored server says again what it had said, but it has kept no secrets.
void keepIfBlank(std::string& told, const std::string& known) {
  if (told.empty()) told = known;
}

bool isValid(const control::Joined& joined, const Schema& schema) {
  return joined.tick < counterLimit && joined.epoch < counterLimit &&
         joined.snapshotInterval <= control::maxSnapshotInterval &&
         (!joined.input || *joined.input < schema.inputs.size());
}

}  // namespace

Lifecycle::Lifecycle(Parts& parts, const ClientOptions& options)
    : parts_(parts), clockOptions_{options.predicts, options.syncClock}, autoResume_(options.autoResume) {}

Lifecycle::~Lifecycle() {
  releaseConnection(Goodbye::Yes);
  parts_.connector.finishClosing(now_);
  parts_.requests.finish(now_);
}

ClientState Lifecycle::state() const {
  return std::visit(
      []<class Current>([[maybe_unused]] const Current& current) {
        if constexpr (OneOf<Current, Idle>) {
          return ClientState::Idle;
        } else if constexpr (OneOf<Current, Playing>) {
          return ClientState::Playing;
        } else if constexpr (OneOf<Current, Ended>) {
          return ClientState::Ended;
        } else {
          return current.attempt.goal == Goal::Resume ? ClientState::Resuming : ClientState::Joining;
        }
      },
      phase_);
}

const std::shared_ptr<ServerConnection>& Lifecycle::connection() const {
  if (const auto* current = std::get_if<Playing>(&phase_)) return current->connection;
  if (const auto* current = std::get_if<AwaitingMatch>(&phase_)) return current->connection;
  if (const auto* current = std::get_if<AwaitingWelcome>(&phase_)) return current->connection;
  static const std::shared_ptr<ServerConnection> none;
  return none;
}

// Transitions.

void Lifecycle::enter(Phase next) {
  const ClientState before = state();
  phase_ = std::move(next);
  if (state() != before) parts_.events.queue.add([this, after = state()] { parts_.events.state(after); });
}

void Lifecycle::begin(Phase first, bool sameStreams) {
  if (!sameStreams) parts_.messenger.startAfresh();
  parts_.snapshots.startSession();
  session_ = {};
  reply_ = {};
  credentials_.clear();
  asked_.reset();
  hasNewSchema_ = false;
  pauses_.beginJoin();
  parts_.declarations.forgetSchema();
  enter(std::move(first));
}

void Lifecycle::end(Ending why, Goodbye goodbye) {
  if (goodbye == Goodbye::Yes) parts_.requests.giveUp();
  why.reason == EndReason::JoinFailed ? parts_.requests.failed() : parts_.requests.forget();
  parts_.events.queue.add([this] { parts_.replica.clear(); });
  parts_.messenger.failAll("the session ended before the answer came");
  // The answer to a move that the game has been told failed must not be taken for a later one's.
  keptSeat_ =
      goodbye == Goodbye::No && !move_ && (why.reason == EndReason::Left || why.reason == EndReason::Expired);
  failMove("the session ended during the move");
  if (goodbye == Goodbye::No || !connection()) parts_.messenger.reportOfUnconfirmed()();
  releaseConnection(goodbye);
  showsLastState_ = false;
  parts_.matchClock.setPace(1, now_);
  enter(Ended{std::move(why)});
}

// The game's calls.

void Lifecycle::join(const JoinOptions& request) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it may be made of this client's own strings
  const JoinOptions asked = request;
  const bool sameSeat = !asked.resume.empty() &&
                        (asked.resume == session_.resume || parts_.requests.reclaimsWith(asked.resume));
  leave(sameSeat ? Goodbye::No : Goodbye::Yes);
  const Outcome<> checked = check(asked);
  // The server is the one to say that versions differ.
  const bool valid = checked || checked.error().code == ErrorCode::WrongVersion;
  parts_.connector.beginJoin(sameSeat);
  Requesting first;
  if (valid) first.call = parts_.requests.join(asked);
  begin(std::move(first), keptSeat_ && !asked.resume.empty() && asked.resume == session_.resume);
  credentials_ = asked.credentials;
  asked_ = asked;
  if (!valid) attemptFailed(std::get<Requesting>(phase_), checked.error());
}

void Lifecycle::connect(std::string ticket) {
  leave(Goodbye::Yes);
  parts_.requests.adopt(ticket);
  parts_.connector.beginJoin();
  begin(HasTicket{.ticket = std::move(ticket)});
}

void Lifecycle::move(JoinOptions request, MoveCallback done) {
  if (request.credentials.empty()) request.credentials = credentials_;
  Outcome<> allowed = check(request);
  if (!isSeated()) {
    allowed = ApiError{ErrorCode::Conflict, "the client is not in a match"};
  } else if (move_) {
    allowed = ApiError{ErrorCode::Conflict, "another move is under way"};
  } else if (allowed && !parts_.messenger.send(control::Move{toJson(request)})) {
    allowed = ApiError{ErrorCode::Unavailable, "too much is waiting to be sent"};
  }
  if (!done) done = [](const Outcome<JoinReply>& /*unwanted*/) {};
  if (allowed) {
    move_ = PendingMove{std::move(done)};
  } else {
    parts_.events.queue.add([body = std::move(done), error = allowed.error()] { body(error); });
  }
}

void Lifecycle::failMove(const char* why) {
  if (!move_) return;
  parts_.events.queue.add(
      [done = std::move(move_->done), why] { done(ApiError{ErrorCode::Unavailable, why}); });
  move_.reset();
}

void Lifecycle::leave(Goodbye goodbye) {
  if (isActive()) end({EndReason::Left}, goodbye);
}

void Lifecycle::holdInput(const Binding& input) {
  if (Playing* match = playing(); match && session_.input == input.index) match->clock.hold(input);
}

void Lifecycle::poll(Instant now) {
  now_ = std::max(now_, now);
  pauses_.poll(now_);
  parts_.events.queue.run();
  parts_.connector.pollClosing(now_);
  parts_.requests.poll(now_);
  if (auto* waiting = std::get_if<WaitingToRetry>(&phase_)) pollPhase(*waiting);
  if (auto* requesting = std::get_if<Requesting>(&phase_)) pollPhase(*requesting);
  if (auto* holder = std::get_if<HasTicket>(&phase_)) pollPhase(*holder);
  if (connection()) receive();
  if (playing()) tick();
  if (ServerConnection* current = connection().get()) {
    current->flush(now_, parts_.snapshots.header());
    if (!current->isOpen() && !showsLastState_)
      std::visit([this](const auto& held) { connectionLost(held); }, phase_);
  }
  // What has come due in this poll does not wait for the next.
  if (auto* waiting = std::get_if<WaitingToRetry>(&phase_)) pollPhase(*waiting);
  parts_.connector.network().flush(now_);
  parts_.events.queue.run();
  parts_.events.polled(now_);
  parts_.events.errors.rethrow();
}

// The way to a match.

void Lifecycle::pollPhase(WaitingToRetry& waiting) {
  if (now_ < waiting.retryAt) return;
  if (waiting.attempt.goal == Goal::Join) {
    std::unique_ptr<HttpCall> again = parts_.requests.join(*asked_);
    return go(waiting, Requesting{waiting.attempt, std::move(again)});
  }
  std::unique_ptr<HttpCall> call = parts_.requests.resume(session_.resume);
  go(waiting, Requesting{waiting.attempt, std::move(call), pauses_.awake() + resumeCallPatience});
}

void Lifecycle::pollPhase(Requesting& requesting) {
  const std::optional<HttpResponse> response = requesting.call->poll(now_);
  if (!response) {
    if (pauses_.awake() > requesting.giveUpAt)
      attemptFailed(requesting, {ErrorCode::Unavailable, "the server did not answer"});
    return;
  }
  Outcome<JoinReply> reply = parts_.connector.read(*response);
  if (!reply) return attemptFailed(requesting, reply.error());
  adopt(std::move(*reply));
  session_.resume = reply_.resume;
  go(requesting, HasTicket{requesting.attempt, std::exchange(reply_.ticket, {}), pauses_.ticketCame()});
}

void Lifecycle::adopt(JoinReply reply) {
  keepIfBlank(reply.resume, session_.resume);
  if (reply.matchId == reply_.matchId) {
    keepIfBlank(reply.code, reply_.code);
    keepIfBlank(reply.party, reply_.party);
  }
  reply_ = std::move(reply);
}

void Lifecycle::pollPhase(HasTicket& holder) {
  if (parts_.connector.isClosing()) return;
  const bool canAskAgain = !session_.resume.empty();
  const Outcome<std::shared_ptr<ServerConnection>> opened =
      parts_.connector.open(holder.ticket, holder.obtained.value_or(now_), canAskAgain, now_);
  if (!opened && canAskAgain && holder.attempt.goal == Goal::Join && parts_.connector.hasFallenBack())
    holder.attempt = {Goal::RetryJoin, pauses_.awake() + joinRetryPatience, opened.error().message};
  if (!opened) return attemptFailed(holder, opened.error());
  (*opened)->greet({.predicts = clockOptions_.predicts, .schemaDigest = parts_.declarations.digest()},
                   parts_.messenger.streams());
  go(holder, AwaitingWelcome{holder.attempt, *opened});
}

template <class From>
void Lifecycle::attemptFailed(const From& current, ApiError error) {
  Attempt attempt = current.attempt;
  if (error.code == ErrorCode::Moved && ++attempt.hops <= maxHops && parts_.connector.follow(error.url))
    return go(current, WaitingToRetry{std::move(attempt), now_});
  const bool passing = httpStatus(error.code) >= 500 || error.code == ErrorCode::RateLimited;
  if (passing && pauses_.awake() < attempt.retryUntil) {
    releaseConnection(Goodbye::No);
    const auto delay = std::max<transport::Duration>(retryDelay(++attempt.failures, now_, session_.player),
                                                     error.retryAfter);
    return go(current, WaitingToRetry{std::move(attempt), now_ + delay});
  }
  // The call, the ticket or the reserved seat may have lapsed in a pause.
  if (asked_ && pauses_.interruptedJoin() &&
      (attempt.goal == Goal::RetryJoin ||
       (attempt.goal == Goal::Join && error.code == ErrorCode::Unavailable))) {
    pauses_.restartJoin();
    parts_.requests.failed();
    releaseConnection(Goodbye::No);
    return go(current, WaitingToRetry{Attempt{}, now_});
  }
  EndReason reason = attempt.goal == Goal::Resume ? EndReason::Expired : EndReason::JoinFailed;
  if (error.code == ErrorCode::WrongVersion) reason = EndReason::Incompatible;
  if (error.code == ErrorCode::Conflict && attempt.goal == Goal::Resume) reason = EndReason::Replaced;
  if (attempt.goal == Goal::RetryJoin) error = {ErrorCode::Unavailable, attempt.lostBecause};
  std::string message = error.message;
  end({reason, std::move(message), std::move(error)}, Goodbye::No);
}

template <class From>
void Lifecycle::connectionLost([[maybe_unused]] const From& current) {
  if constexpr (OneOf<From, AwaitingWelcome, AwaitingMatch, Playing>) {
    parts_.connector.noteLoss(*current.connection, pauses_.gap());
    Attempt retry{Goal::RetryJoin, pauses_.awake() + joinRetryPatience, current.connection->describeEnd()};
    const bool joinGoesOn = !playing() && (pauses_.interruptedJoin() || parts_.connector.hasFallenBack());
    const bool canResume =
        (autoResume_ || joinGoesOn) && !session_.resume.empty() && parts_.connector.canPost();
    if constexpr (OneOf<From, Playing>) {
      if (!canResume) return end({EndReason::Expired, retry.lostBecause}, Goodbye::No);
      retry.goal = Goal::Resume;
      retry.retryUntil = pauses_.awake() + std::chrono::milliseconds{session_.graceMs} +
                         std::max(graceMargin, 2 * serverTimeout_);
    } else if (!canResume || current.attempt.goal != Goal::Join) {
      return attemptFailed(current, {ErrorCode::Unavailable, retry.lostBecause});
    }
    releaseConnection(Goodbye::No);
    go(current, WaitingToRetry{std::move(retry), now_});
  }
}

/// The next phase must be one without it.
void Lifecycle::releaseConnection(Goodbye goodbye) {
  if (!connection()) return;
  if (goodbye == Goodbye::No) return parts_.connector.drop(*connection());
  parts_.connector.close(connection(), parts_.snapshots.header(), now_,
                         parts_.messenger.reportOfUnconfirmed());
}

// What the server says. Each `take` gives false for a message that is malformed, or out of place.

void Lifecycle::receive() {
  const std::shared_ptr<ServerConnection> current = connection();
  current->pump(now_);
  if (std::exchange(showsLastState_, false) && !readMessages(current)) return;
  ServerConnection::Packet packet;
  bool heard = false;
  while (connection() == current && current->receive(packet, parts_.stats.malformed)) {
    if (packet.broken) return end({EndReason::BadData, malformedStream}, Goodbye::Yes);
    heard = true;
    if (Playing* match = playing()) {
      for (const std::uint64_t sequence : packet.receipt.acked()) match->clock.acknowledge(sequence);
    }
    const bool hasSnapshot = (packet.envelope.header.flags & EnvelopeFlags::snapshot) != 0;
    if (!hasSnapshot || takeSnapshot(packet)) current->acknowledge(packet);

    if (!packet.envelope.reliable.empty() && !readMessages(current)) return;
    transport::Bytes unreliable = packet.envelope.unreliable;
    while (playing()) {
      const std::optional<transport::Bytes> message = UnreliableQueue::next(unreliable);
      if (!message) break;
      if (!parts_.messenger.receive(*message, false)) ++parts_.stats.malformed;
    }
  }
  if (heard && playing()) parts_.messenger.heardFromServer(now_);
}

bool Lifecycle::readMessages(const std::shared_ptr<ServerConnection>& from) {
  while (connection() == from && !showsLastState_) {
    const std::optional<transport::Bytes> message = from->nextMessage();
    if (!message) break;
    if (!takeReliable(*message)) ++parts_.stats.malformed;
  }
  if (connection() == from && from->isMalformed()) end({EndReason::BadData, malformedStream}, Goodbye::Yes);
  return !showsLastState_;
}

bool Lifecycle::takeSnapshot(const ServerConnection::Packet& packet) {
  if (!playing() || !parts_.snapshots.store(packet.envelope)) return false;
  Playing* match = playing();
  if (!match) return false;
  if (match->clock.ticksRarely()) match->connection->acknowledgeAtNextFlush();
  if (parts_.snapshots.advance(packet, match->clock.number())) {
    const SnapshotInfo& snapshot = parts_.snapshots.newest();
    match->clock.report(snapshot.input, snapshot.inputLead);
    parts_.events.snapshot(snapshot);
  }
  return true;
}

bool Lifecycle::takeReliable(transport::Bytes bytes) {
  if (bytes.empty() || bytes.front() != static_cast<std::uint8_t>(MessageKind::Control)) {
    if (std::holds_alternative<AwaitingWelcome>(phase_)) return false;
    // Those of a match that moved or ended meanwhile come before any greeting.
    return !parts_.messenger.streams()->greeted || parts_.messenger.receive(bytes, true);
  }
  const std::optional<control::Message> message = control::decode(bytes);
  return message && std::visit([&](const auto& held) { return this->take(held); }, *message);
}

bool Lifecycle::take(const control::Welcome& welcome) {
  const std::shared_ptr<const Schema> before = parts_.declarations.schema();
  if (std::holds_alternative<AwaitingWelcome>(phase_) && parts_.declarations.isReplacedBy(welcome)) {
    const std::shared_ptr<ServerConnection> welcomed = connection();
    hasNewSchema_ = true;
    parts_.events.errors.shield([this] { parts_.replica.clear(); });
    parts_.events.beforeNewSchema();
    if (connection() != welcomed) return true;
  }
  std::optional<Ending> refusal = Ending{EndReason::BadData, "the server's welcome is not valid"};
  if (const auto* current = std::get_if<AwaitingWelcome>(&phase_))
    refusal = parts_.declarations.accept(welcome, current->connection->takeSchema());
  if (refusal) {
    end(std::move(*refusal), Goodbye::Yes);
  } else if (const auto* current = std::get_if<AwaitingWelcome>(&phase_)) {
    serverTimeout_ = std::chrono::milliseconds{welcome.timeoutMs};
    if (welcome.timeoutMs != 0) current->connection->setTimeout(serverTimeout_);
    parts_.messenger.take(welcome, before.get(), now_);
    current->connection->startSending();
    go(*current, AwaitingMatch{current->attempt, current->connection});
  }
  return true;
}

bool Lifecycle::take(control::Joined joined) {
  const Schema* schema = parts_.declarations.schema().get();
  if (std::holds_alternative<AwaitingWelcome>(phase_) || !isValid(joined, *schema)) {
    end({EndReason::BadData, "the server's greeting is not valid"}, Goodbye::Yes);
    return true;
  }
  CallbackQueue& queue = parts_.events.queue;
  if (std::exchange(hasNewSchema_, false)) joined.reconcile = false;
  const bool reconcile = joined.reconcile && joined.matchId == session_.matchId;
  if (!reconcile) queue.add([this] { parts_.replica.clear(); });
  // A match that starts again in a new process may count its epochs anew.
  if (!reconcile && joined.epoch <= parts_.replica.epoch())
    queue.add([this] { parts_.declarations.restartReplica(); });
  keepIfBlank(joined.resume, session_.resume);
  if (joined.matchId == session_.matchId) keepIfBlank(joined.code, session_.code);
  if (joined.matchId == reply_.matchId) keepIfBlank(joined.code, reply_.code);
  if (joined.matchId != session_.matchId || joined.player != session_.player)
    parts_.messenger.failAll("the player moved before the answer came");
  if (joined.missedMessages) {
    parts_.messenger.streams()->in.dropPartial();
    if (move_ && !move_->granted && joined.resumed) failMove("another client had the seat meanwhile");
  }
  parts_.messenger.streams()->greeted = true;
  parts_.stats.resumes += joined.resumed ? 1 : 0;
  parts_.snapshots.startMatch(joined, reconcile, now_);
  parts_.matchClock.setPace(1, now_);
  snapshotInterval_ = joined.snapshotInterval;
  session_ = joined;
  parts_.requests.greeted(joined.matchId);

  Playing next{connection(),
               InputClock{joined.input ? &schema->inputs[*joined.input] : nullptr,
                          parts_.declarations.ticksPerSecond(), clockOptions_, parts_.matchClock.at(now_)}};
  if (Playing* before = playing()) {
    go(*before, std::move(next));
  } else {
    go(std::get<AwaitingMatch>(phase_), std::move(next));
  }
  for (const Binding& input : parts_.declarations.inputs()) holdInput(input);
  queue.add([this, joined] { parts_.events.joined(joined); });
  if (move_ && move_->granted) {
    adopt(*move_->granted);
    queue.add([done = std::move(move_->done), reply = reply_] { done(reply); });
    move_.reset();
  }
  // The game hears of the match before it hears anything from it.
  queue.run();
  return true;
}

bool Lifecycle::take(const control::Status& status) {
  Playing* match = playing();
  if (!match) return std::holds_alternative<AwaitingMatch>(phase_);
  parts_.matchClock.setPace(status.pace, now_);
  match->clock.setPace(status.pace);
  snapshotInterval_ = status.snapshotInterval != 0 ? status.snapshotInterval : session_.snapshotInterval;
  if (std::exchange(session_.state, status.state) != status.state) parts_.events.matchState(status.state);
  return true;
}

bool Lifecycle::take(const control::Ended& ended) {
  session_.missedMessages |= ended.missedMessages;
  connection()->close(now_);
  end({ended.reason, ended.message}, Goodbye::No);
  return true;
}

bool Lifecycle::take(const control::MoveResult& result) {
  if (!move_) return true;
  Outcome<JoinReply> outcome = parseJoinReply(result.status, result.reply);
  if (outcome) {
    move_->granted = std::move(*outcome);
  } else {
    parts_.events.errors.shield([&] { std::exchange(move_, std::nullopt)->done(outcome); });
  }
  return true;
}

// What follows it waits for the next poll, so that a game which only reads the replica each frame sees it
// too.
bool Lifecycle::take(const control::LastState& state) {
  if (!parts_.messenger.streams()->greeted) return true;
  const bool isNews = parts_.snapshots.storeLast(state, now_);
  if (isNews && connection()) parts_.events.snapshot(parts_.snapshots.newest());
  showsLastState_ = state.last && connection();
  return true;
}

void Lifecycle::tick() {
  Playing& match = *playing();
  InputClock& clock = match.clock;
  const Instant matchTime = parts_.matchClock.at(now_);
  bool sends = false;
  while (clock.advance(matchTime, tickRateScale_)) {
    parts_.events.tick(clock.number(), clock.sends());
    if (!playing()) return;
    sends = sends || clock.sends();
    if (!clock.held()) continue;
    clock.take(parts_.snapshots.viewTime());
    ++parts_.stats.inputs;
    if (parts_.events.input.empty()) continue;
    // A copy, since one listener may end the match before the next is called.
    takenInput_.assign(clock.taken().begin(), clock.taken().end());
    parts_.events.input(clock.number(), takenInput_);
    if (!playing()) return;
  }
  if (!sends) return;
  clock.send(*match.connection, now_, parts_.snapshots.header(),
             parts_.snapshots.viewTime() / viewTimePerTick);
}

}  // namespace matchwood::client_detail
