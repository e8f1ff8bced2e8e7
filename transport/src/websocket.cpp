#include <matchwood/transport/websocket.hpp>

#include <algorithm>
#include <matchwood/transport/secrets.hpp>
#include <utility>

#include <wslay/wslay.h>

#include "matchwood/support/prefetch.hpp"
#include "pauses.hpp"
#include "require.hpp"

namespace matchwood::transport {
namespace {

constexpr std::chrono::milliseconds socketKeepAlive{100};
/// A browser reads its socket even while the page's script is stuck, so silence is the only sign of that.
constexpr std::chrono::seconds stuckReaderSilence{1};
/// One payload and some control frames. Only a peer that pings and never reads gets past it.
constexpr std::size_t maxUnsentBytes = 4096;
constexpr std::uint16_t refusedCode = 4001;

/// Adds a message to `out` as one frame. A connection's own wslay context would allocate three times for it.
void appendFrame(Bytes payload, bool masked, std::vector<std::uint8_t>& out) {
  struct Framer {
    Framer() {
      const wslay_frame_callbacks callbacks{
          [](const std::uint8_t* bytes, std::size_t size, int /*flags*/, void* self) {
            std::vector<std::uint8_t>& to = *static_cast<Framer*>(self)->out;
            to.insert(to.end(), bytes, bytes + size);
            return static_cast<ssize_t>(size);
          },
          nullptr,
          [](std::uint8_t* mask, std::size_t size, void* /*self*/) { return fillRandom({mask, size}), 0; }};
      if (wslay_frame_context_init(&context, &callbacks, this) != 0) throw std::bad_alloc{};
    }
    ~Framer() { wslay_frame_context_free(context); }

    wslay_frame_context_ptr context = nullptr;
    std::vector<std::uint8_t>* out = nullptr;
  };
  thread_local std::array<Framer, 2> framers;  // one that has masked a frame masks all that follow
  Framer& framer = framers[masked ? 1 : 0];
  framer.out = &out;
  wslay_frame_iocb frame{1, 0, WSLAY_BINARY_FRAME, payload.size(), masked, payload.data(), payload.size()};
  wslay_frame_send(framer.context, &frame);
}

}  // namespace

class WebSocketConnection::Impl {
 public:
  Impl(std::unique_ptr<ByteStream> stream, WebSocketOptions options)
      : state(options.server ? ConnectionState::Connected : ConnectionState::Connecting),
        stream_(std::move(stream)),
        options_(std::move(options)),
        lastHeard_(options_.clock()),
        lastUpdate_(lastHeard_) {
    const wslay_event_callbacks callbacks{onRead, onWrite, onMask, nullptr, nullptr, nullptr, onMessage};
    wslay_event_context_ptr made = nullptr;
    const auto init = options_.server ? wslay_event_context_server_init : wslay_event_context_client_init;
    if (init(&made, &callbacks, this) != 0) throw std::bad_alloc{};
    frames_.reset(made);
    wslay_event_config_set_max_recv_msg_length(made, maxPayloadBytes);
  }

  std::optional<Payload> receive() {
    if (!std::exchange(reading_, true) && stream_ && stream_->mayBeReadable()) fill();
    if (next_ < arrivals_.size()) {
      const auto [offset, size] = arrivals_[next_++];
      return Payload{{reinterpret_cast<const std::uint8_t*>(inbox_.data() + offset), size},
                     std::exchange(firstArrived_, std::nullopt).value_or(lastHeard_)};
    }
    reading_ = false;
    arrivals_.clear();
    inbox_.clear();
    next_ = 0;
    if (ending_) finish(*ending_);
    return std::nullopt;
  }

  bool send(Bytes payload, Time now) {
    if (state != ConnectionState::Connected || ending_ || !flush()) return false;
    appendFrame(payload, !options_.server, unsent_);
    ++traffic.datagramsSent;
    lastSent_ = now;
    flush();
    return true;
  }

  void update(Time now) {
    if (!stream_) return;
    if (!options_.server) discountPause(now);
    if (now - lastHeard_ >= options_.timeout) return finish(brokenState());
    if (flush() && now - lastSent_ >= socketKeepAlive) send({}, now);
  }

  void keepAlive(Time now) {
    lastHeard_ = std::max(lastHeard_, now);
    update(now);
  }

  void close(std::uint16_t code) {
    if (stream_ && wslay_event_queue_close(frames_.get(), code, nullptr, 0) == 0)
      wslay_event_send(frames_.get());
    finish(ConnectionState::Closed);
  }

  void setTimeout(Duration timeout) { options_.timeout = timeout; }

  [[nodiscard]] bool backedUp(Time now) const {
    return !unsent_.empty() || now - lastHeard_ >= stuckReaderSilence;
  }

  /// The sizes of what is opaque are guesses at the part that is used.
  void listMemory(MemoryList& out) const {
    const auto addStart = [&](const void* first) { out.add(static_cast<const std::byte*>(first), 64); };
    out.add(this);
    for (const ByteStream* stream = stream_.get(); stream != nullptr; stream = stream->inner())
      addStart(stream);
    out.add(reinterpret_cast<const std::byte*>(frames_.get()), 256);
    out.add(unsent_.data(), std::min<std::size_t>(unsent_.capacity(), 128));
    out.add(inbox_.data(), std::min<std::size_t>(inbox_.capacity(), 8));
    out.add(arrivals_.data(), std::min<std::size_t>(arrivals_.capacity(), 1));
    if (readRoom_.empty()) return;
    addStart(readRoom_.data());
    out.add(readRoom_.data() + readRoom_.size(), 128);  // wslay keeps its reader's state behind it
  }

  ConnectionState state;
  Traffic traffic;

 private:
  static Impl& of(void* self) { return *static_cast<Impl*>(self); }

  static ssize_t onRead(wslay_event_context_ptr frames, std::uint8_t* into, std::size_t size, int /*flags*/,
                        void* self) {
    Impl& impl = of(self);
    impl.readRoom_ = {into, size};
    const std::size_t wanted = std::min(size, impl.readAllowance_);
    const std::optional<std::size_t> read = wanted > 0 ? impl.stream_->read({into, wanted}) : 0;
    if (read.value_or(0) == 0) {
      wslay_event_set_error(frames, read ? WSLAY_ERR_WOULDBLOCK : WSLAY_ERR_CALLBACK_FAILURE);
      return -1;
    }
    impl.readAllowance_ -= *read;
    impl.traffic.bytesReceived += *read;
    return static_cast<ssize_t>(*read);
  }

  /// wslay writes a header and its payload apart. They are gathered here, to leave in one segment.
  static ssize_t onWrite(wslay_event_context_ptr /*frames*/, const std::uint8_t* bytes, std::size_t size,
                         int /*flags*/, void* self) {
    of(self).unsent_.insert(of(self).unsent_.end(), bytes, bytes + size);
    return static_cast<ssize_t>(size);
  }

  static int onMask(wslay_event_context_ptr /*frames*/, std::uint8_t* mask, std::size_t size,
                    void* /*self*/) {
    fillRandom({mask, size});
    return 0;
  }

  static void onMessage(wslay_event_context_ptr frames, const wslay_event_on_msg_recv_arg* message,
                        void* self) {
    Impl& impl = of(self);
    if (message->opcode == WSLAY_BINARY_FRAME) {
      impl.take({message->msg, message->msg_length});
    } else if (message->opcode == WSLAY_TEXT_FRAME) {
      wslay_event_queue_close(frames, WSLAY_CODE_UNSUPPORTED_DATA, nullptr, 0);
      wslay_event_shutdown_read(frames);
    } else if (message->opcode == WSLAY_CONNECTION_CLOSE &&
               message->status_code == WSLAY_CODE_NORMAL_CLOSURE) {
      impl.ending_ = ConnectionState::ClosedByPeer;
    } else if (message->opcode == WSLAY_CONNECTION_CLOSE && message->status_code == refusedCode &&
               !impl.options_.server) {
      impl.ending_ = ConnectionState::Denied;
    }
  }

  void take(Bytes message) {
    state = ConnectionState::Connected;
    ++traffic.datagramsReceived;
    if (message.empty()) return firstArrived_.reset();
    const std::size_t offset = inbox_.size();
    inbox_.resize(offset + (message.size() + 7) / 8);
    std::ranges::copy(message, reinterpret_cast<std::uint8_t*>(inbox_.data() + offset));
    arrivals_.emplace_back(offset, message.size());
  }

  void discountPause(Time now) {
    if (now - lastUpdate_ > longestUsualGap) lastHeard_ = std::min(lastHeard_, lastUpdate_);
    lastUpdate_ = now;
  }

  void fill() {
    readAllowance_ = options_.maxReadBytes;
    firstArrived_ = stream_->readableSince();
    const std::uint64_t before = traffic.datagramsReceived;
    const bool open = wslay_event_recv(frames_.get()) == 0 && wslay_event_want_read(frames_.get()) != 0;
    if (traffic.datagramsReceived != before) lastHeard_ = options_.clock();
    if (wslay_event_want_write(frames_.get()) != 0) wslay_event_send(frames_.get());  // a pong or a goodbye
    flush();
    if (!ending_ && (!open || unsent_.size() > maxUnsentBytes)) ending_ = brokenState();
  }

  /// True when nothing is left unsent.
  bool flush() {
    if (unsent_.empty()) return true;
    // A stream that has ended says so to the next read, after what the peer sent before.
    const std::size_t written = stream_->write(unsent_).value_or(unsent_.size());
    traffic.bytesSent += written;
    unsent_.erase(unsent_.begin(), unsent_.begin() + static_cast<std::ptrdiff_t>(written));
    return unsent_.empty();
  }

  [[nodiscard]] ConnectionState brokenState() const {
    return state == ConnectionState::Connecting ? ConnectionState::Unreachable : ConnectionState::TimedOut;
  }

  void finish(ConnectionState last) {
    if (!stream_) return;
    flush();
    stream_.reset();
    state = last;
  }

  std::unique_ptr<ByteStream> stream_;  // null once it has ended
  WebSocketOptions options_;
  std::unique_ptr<wslay_event_context, decltype(&wslay_event_context_free)> frames_{
      nullptr, &wslay_event_context_free};
  Time lastHeard_, lastUpdate_, lastSent_;
  std::vector<std::uint8_t> unsent_;

  std::vector<std::uint64_t> inbox_;  // in units that keep each payload aligned
  std::vector<std::pair<std::size_t, std::size_t>> arrivals_;
  std::optional<Time> firstArrived_;  // it may have waited for a tick, which is no part of the round trip
  std::size_t next_ = 0;
  std::size_t readAllowance_ = 0;
  Bytes readRoom_;
  bool reading_ = false;
  std::optional<ConnectionState> ending_;  // once the inbox has been read
};

WebSocketConnection::WebSocketConnection(std::unique_ptr<ByteStream> stream, WebSocketOptions options)
    : impl_(std::make_unique<Impl>(std::move(stream), std::move(options))) {}
WebSocketConnection::~WebSocketConnection() = default;

void WebSocketConnection::setTimeout(Duration timeout) { impl_->setTimeout(timeout); }
void WebSocketConnection::listMemory(MemoryList& out) const {
  out.add(this);
  impl_->listMemory(out);
}

void WebSocketConnection::refuse() { impl_->close(refusedCode); }
void WebSocketConnection::abandon() { impl_->close(WSLAY_CODE_GOING_AWAY); }
std::optional<Payload> WebSocketConnection::receive() { return impl_->receive(); }

bool WebSocketConnection::send(Bytes payload, Time now, DatagramSink& /*out*/) {
  require(!payload.empty() && payload.size() <= maxPayloadBytes, "a payload must have 1 to 1,200 bytes");
  return impl_->send(payload, now);
}

void WebSocketConnection::update(Time now, DatagramSink& /*out*/) { impl_->update(now); }
void WebSocketConnection::keepAlive(Time now, DatagramSink& /*out*/) { impl_->keepAlive(now); }
void WebSocketConnection::close(DatagramSink& /*out*/) { impl_->close(WSLAY_CODE_NORMAL_CLOSURE); }
bool WebSocketConnection::backedUp(Time now) const { return impl_->backedUp(now); }
ConnectionState WebSocketConnection::state() const { return impl_->state; }
Traffic WebSocketConnection::traffic() const { return impl_->traffic; }

}  // namespace matchwood::transport
