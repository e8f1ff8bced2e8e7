#include "core.hpp"

#include <mutex>
#include <thread>

#include "matchwood/transport/secrets.hpp"

namespace matchwood::client_detail {
namespace {

using namespace std::chrono_literals;
using transport::ConnectionState;

constexpr auto retryDelay = 500ms;
constexpr auto resumeCallPatience = 5s;
constexpr auto partingPatience = 2s;
/// The server may notice a drop later than the client does.
constexpr auto graceMargin = 10s;
/// A connection that fails before the greeting is tried again, since the server may have seated the player.
constexpr auto joinRetryPatience = 4s;

/// The client has no `thread_local` with a destructor: in a DLL, MinGW frees one's memory before that runs.
std::shared_ptr<Http> threadHttp() {
  static std::mutex mutex;
  static std::map<std::thread::id, std::weak_ptr<Http>> byThread;
  const std::scoped_lock lock{mutex};
  std::erase_if(byThread, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Http>& shared = byThread[std::this_thread::get_id()];
  std::shared_ptr<Http> http = shared.lock();
  if (!http) shared = http = makeCurlHttp();
  return http;
}

}  // namespace

Core::Core(ClientOptions given)
    : options(std::move(given)), network(options.io ? options.io : makeUdpIo(), options.linkSeed) {
  if (options.link) network.setConditions(*options.link, *options.link);
  while (options.url.ends_with('/')) options.url.pop_back();
}

Core::~Core() {
  dropWire(true);
  if (parting_) parting_->close(now_);
}

void Core::begin() {
  leave();
  session = {};
  ending = {};
  reply = {};
  credentials_.clear();
  schema.reset();
  setState(ClientState::Joining);
}

void Core::join(const JoinOptions& request) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it may be made of this client's own strings
  const JoinOptions asked = request;
  begin();
  credentials_ = asked.credentials;
  if (const Outcome<> valid = check(asked); !valid && valid.error().code != ErrorCode::WrongVersion) {
    return joinFailed(valid.error());
  }
  post(asked);
}

void Core::connect(std::string_view ticket) {
  std::string copy{ticket};
  begin();
  ticket_ = std::move(copy);
}

void Core::post(JoinOptions request) {
  request.transport = options.transport;
  if (!options.http) options.http = threadHttp();
  call_ = options.http->post(options.url + "/v1/join", toJson(request));
  callStarted_ = now_;
}

void Core::move(JoinOptions request, std::function<void(const Outcome<JoinReply>&)> done) {
  if (request.credentials.empty()) request.credentials = credentials_;
  Outcome<> allowed = check(request);
  if (state != ClientState::Playing) allowed = ApiError{ErrorCode::Conflict, "the client is not in a match"};
  if (moving_) allowed = ApiError{ErrorCode::Conflict, "another move is under way"};
  if (allowed && !wire->sendReliable(control::encode(control::Move{toJson(request)}))) {
    allowed = ApiError{ErrorCode::Unavailable, "too much is waiting to be sent"};
  }
  if (allowed) {
    moving_ = true;
    moveDone_ = std::move(done);
  } else if (done) {
    deferred_.emplace_back([body = std::move(done), error = allowed.error()] { body(error); });
  }
}

void Core::leave() {
  if (state != ClientState::Idle && state != ClientState::Ended) end({EndReason::Left}, true);
}

void Core::disconnect() {
  if (state != ClientState::Idle && state != ClientState::Ended) end({EndReason::Left}, false);
}

void Core::end(Ending why, bool sayGoodbye) {
  dropWire(sayGoodbye);
  call_.reset();
  ticket_.reset();
  resumeUntil_.reset();
  ending = std::move(why);
  replicaStale_ = true;
  setState(ClientState::Ended);
}

void Core::dropWire(bool sayGoodbye) {
  failRequests("the connection ended before the answer came");
  if (std::exchange(moving_, false) && moveDone_) {
    deferred_.emplace_back([body = std::exchange(moveDone_, {})] {
      body(ApiError{ErrorCode::Unavailable, "the connection ended during the move"});
    });
  }
  moved_.reset();
  clock.reset();
  welcomed_ = false;
  if (!wire) return;
  if (sayGoodbye) {
    partingHeader_ = header();
    wire->flush(now_, partingHeader_);
    if (wire->channel.queuedBytes() == 0 || wire->connection().state() != ConnectionState::Connected) {
      wire->close(now_);
    } else {
      parting_ = wire;
      partingSchema_ = schema;
      partingUntil_ = now_ + partingPatience;
    }
  }
  if (parting_ != wire) reportUnconfirmed(*wire, schema);
  stats_ = totals();
  wire.reset();
}

void Core::tendParting() {
  parting_->pump(now_);
  Wire::Packet packet;
  while (parting_->receive(packet, stats_.malformed)) {
    while (parting_->channel.nextMessage()) {
    }
  }
  parting_->flush(now_, partingHeader_);
  if (parting_->channel.queuedBytes() == 0 || !parting_->connection().isOpen() || now_ >= partingUntil_) {
    reportUnconfirmed(*parting_, partingSchema_);
    std::exchange(parting_, {})->close(now_);
  }
}

void Core::setState(ClientState next) {
  if (std::exchange(state, next) != next) deferred_.emplace_back([this, next] { onState(next); });
}

void Core::notify() {
  if (std::exchange(replicaStale_, false)) replica.clear();
  if (deferred_.empty()) return;
  for (const auto& callback : std::exchange(deferred_, {})) callback();
}

void Core::poll(Instant now) {
  now_ = std::max(now_, now);
  notify();
  if (parting_) tendParting();
  if (!wire) pollJoin();
  if (wire) receive();
  if (clock) tick();
  if (wire) wire->flush(now_, header());
  if (wire && !wire->connection().isOpen()) connectionLost();
  expireRequests();
  network.flush(now_);
  notify();
  onPolled(now_);
}

void Core::pollJoin() {
  if (resumeUntil_ && !call_ && now_ >= retryAt_) post({.resume = session.resume});
  if (call_) {
    if (const std::optional<HttpResponse> response = call_->poll(now_)) {
      call_.reset();
      takeJoinReply(*response);
    } else if (resumeUntil_ && now_ - callStarted_ > resumeCallPatience) {
      call_.reset();
      joinFailed({ErrorCode::Unavailable, "the server did not answer"});
    }
  }
  if (ticket_ && !parting_) openWire();
}

void Core::takeJoinReply(const HttpResponse& response) {
  if (response.status == 0) {
    return joinFailed({ErrorCode::Unavailable, "no answer from " + options.url + ": " + response.body});
  }
  Outcome<JoinReply> parsed = parseJoinReply(response.status, response.body);
  if (!parsed) return joinFailed(parsed.error());
  reply = std::move(*parsed);
  session.resume = reply.resume;
  ticket_ = std::exchange(reply.ticket, {});
  retryAt_ = Instant::max();
}

void Core::openWire() {
  const std::string ticket = *std::exchange(ticket_, {});
  std::shared_ptr<Wire> opened;
  try {
    if (options.transport == TransportKind::WebSocket) {
      if (!options.http) options.http = threadHttp();
      opened = std::make_shared<Wire>(std::make_shared<SocketLink>(*options.http, options.url, ticket, now_),
                                      network);
    } else {
      opened = std::make_shared<Wire>(transport::fromBase64(ticket).value_or(std::vector<std::uint8_t>{}),
                                      now_, network);
    }
  } catch (const std::runtime_error& failure) {
    return joinFailed({ErrorCode::Unavailable, failure.what()});
  }
  if (!opened->connection().isOpen()) {
    return joinFailed({ErrorCode::BadRequest, std::string{describe(opened->connection().state())}});
  }
  wire = std::move(opened);
  epoch_ = 0;
  desynced_ = false;
  wire->sendReliable(control::encode(control::Hello{.predicts = options.predicts}));
}

void Core::joinFailed(ApiError error) {
  const bool passing = httpStatus(error.code) >= 500 || error.code == ErrorCode::RateLimited;
  if (passing && resumeUntil_ && now_ < *resumeUntil_) {
    retryAt_ = now_ + std::max<transport::Duration>(retryDelay, error.retryAfter);
    return;
  }
  EndReason reason = state == ClientState::Resuming ? EndReason::Expired : EndReason::JoinFailed;
  if (error.code == ErrorCode::WrongVersion) reason = EndReason::Incompatible;
  if (resumeUntil_ && state == ClientState::Joining) error = {ErrorCode::Unavailable, lostBecause_};
  std::string message = error.message;
  end({reason, std::move(message), std::move(error)}, false);
}

void Core::connectionLost() {
  lostBecause_ = wire->describeEnd();
  dropWire(false);
  const bool playing = state == ClientState::Playing;
  const bool canResume =
      options.autoResume && !session.resume.empty() && (options.http || !options.url.empty());
  if (playing && !canResume) return end({EndReason::Expired, lostBecause_}, false);
  if (resumeUntil_ || !canResume) return joinFailed({ErrorCode::Unavailable, lostBecause_});

  retryAt_ = now_;
  resumeUntil_ =
      now_ + (playing ? std::chrono::milliseconds{session.graceMs} + graceMargin : joinRetryPatience);
  if (playing) setState(ClientState::Resuming);
}

void Core::tick() {
  bool sends = false;
  while (clock->advance(now_, tickRateScale * clockSync.scale(clock->number()))) {
    onTick(clock->number(), clock->sends());
    if (!clock) return;
    clock->take(viewTime());
    stats_.inputs += clock->held() ? 1 : 0;
    sends = sends || clock->sends();
    if (clock->held()) onInput(clock->number(), clock->taken());
    if (!clock) return;
  }
  if (sends) clock->send(*wire, now_, header(), viewTime() / viewTimePerTick);
}

void Core::applyHeldInput(const Binding& binding) {
  if (!clock || session.input != binding.index) return;
  binding.codec->toWords(binding.held.get(), clock->held()->words().data());
  clock->notePresses();
}

std::uint64_t Core::viewTime() const {
  return viewTick ? static_cast<std::uint64_t>(*viewTick * viewTimePerTick) : snapshot.tick * viewTimePerTick;
}

EnvelopeHeader Core::header() const {
  return {.epoch = static_cast<std::uint16_t>(epoch_),
          .tick = static_cast<std::uint32_t>(viewTime() / viewTimePerTick),
          .flags = desynced_ ? EnvelopeFlags::resync : std::uint8_t{0}};
}

ClientStats Core::totals() const {
  ClientStats stats = stats_;
  if (!wire) return stats;
  const transport::Traffic current = wire->connection().traffic();
  stats.traffic.datagramsSent += current.datagramsSent;
  stats.traffic.bytesSent += current.bytesSent;
  stats.traffic.datagramsReceived += current.datagramsReceived;
  stats.traffic.bytesReceived += current.bytesReceived;
  return stats;
}

}  // namespace matchwood::client_detail
