// A Connection over an open WebSocket, on either side: each binary message is one payload. It reads and
// writes its stream inside its own calls, and queues nothing: a payload that the stream has no room for is
// dropped.
#pragma once

#include <functional>
#include <memory>

#include <matchwood/transport/connection.hpp>

namespace matchwood {
class MemoryList;
}

namespace matchwood::transport {

/// A client offers this subprotocol, and a second one that is the prefix and its ticket.
inline constexpr std::string_view webSocketProtocol = "matchwood";
inline constexpr std::string_view webSocketTicketPrefix = "ticket.";

/// A TCP or TLS stream that never blocks. Destroying it closes it.
class ByteStream {
 public:
  virtual ~ByteStream() = default;
  /// Each gives the bytes that it moved, perhaps 0, or nothing once the stream has ended.
  virtual std::optional<std::size_t> read(MutableBytes into) = 0;
  virtual std::optional<std::size_t> write(Bytes bytes) = 0;
  /// False if a read would surely give 0.
  [[nodiscard]] virtual bool mayBeReadable() const { return true; }
  /// When the first of the unread bytes was seen to have come, if that is known.
  [[nodiscard]] virtual std::optional<Time> readableSince() const { return std::nullopt; }
  /// What it wraps, if anything, so that the cache can be filled with that too.
  [[nodiscard]] virtual const ByteStream* inner() const { return nullptr; }
};

struct WebSocketOptions {
  bool server = true;
  Duration timeout = std::chrono::seconds{5};  ///< The silence that ends it.
  std::size_t maxReadBytes = 8192;  ///< In one run of receive() calls. The rest waits in the stream.
  std::function<Time()> clock = std::chrono::steady_clock::now;  ///< Gives payloads their time of arrival.
};

/// The sinks that its calls take are not used. A stream that breaks, or breaks the rules, counts as TimedOut.
class WebSocketConnection final : public Connection {
 public:
  /// The stream starts after the HTTP handshake. A client is Connecting until the server's first message.
  explicit WebSocketConnection(std::unique_ptr<ByteStream> stream, WebSocketOptions options = {});
  ~WebSocketConnection() override;
  WebSocketConnection(const WebSocketConnection&) = delete;
  WebSocketConnection& operator=(const WebSocketConnection&) = delete;

  /// Replaces the option, as when a client has learnt the server's.
  void setTimeout(Duration timeout);
  /// Ends it in a way that the client reads as Denied.
  void refuse();
  /// Ends it without a goodbye, which the peer reads as a lost connection.
  void abandon();

  std::optional<Payload> receive() override;
  bool send(Bytes payload, Time now, DatagramSink& out) override;
  void update(Time now, DatagramSink& out) override;
  void keepAlive(Time now, DatagramSink& out) override;
  void close(DatagramSink& out) override;
  bool backedUp(Time now) const override;
  ConnectionState state() const override;
  /// Counts messages, and their bytes with the frames' headers.
  Traffic traffic() const override;

 private:
  friend class matchwood::MemoryList;
  void listMemory(MemoryList& out) const;

  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace matchwood::transport
