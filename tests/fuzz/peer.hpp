// The far end of a session, over a WebSocket in memory. It keeps acks and the reliable stream in order, so
// that a mutated step reaches the parser that it is meant for.
#pragma once

#include "matchwood/client/io.hpp"
#include "matchwood/protocol/envelope.hpp"
#include "matchwood/protocol/messages.hpp"
#include "matchwood/transport/channel.hpp"
#include "target.hpp"

namespace matchwood::fuzz {

enum class SessionStep : std::uint8_t {
  Packet,      ///< An `EnvelopeHeader`, whose packet numbers are XORed with the true ones, and a body.
  Reliable,    ///< A message, for the next packets.
  Unreliable,  ///< The same.
  Payload,     ///< A whole envelope.
  Stream,      ///< Bytes of the socket.
  Special,     ///< Up to the target.
  Last = Special,
};

using Stream = std::unique_ptr<transport::ByteStream>;
std::pair<Stream, Stream> makePipe();

class Peer {
 public:
  /// `now` must outlive it.
  Peer(Stream stream, bool server, const Time& now);

  /// True if it sent something, for the other end to read.
  bool apply(SessionStep step, Bytes data);
  [[nodiscard]] bool isOpen() const { return socket_.isOpen(); }

 private:
  void acknowledge();
  void sendPacket(Bytes data);
  void sendPayload(Bytes payload);

  const Time* now_;
  transport::ByteStream* stream_;  // the socket's, while that is open
  transport::WebSocketConnection socket_;
  transport::Channel channel_;
  UnreliableQueue unreliable_;
  EnvelopeReader reader_;
  EnvelopeWriter writer_;
  Nowhere nowhere_;
};

/// A client's HTTP, answered at once.
struct Web final : Http {
  std::function<HttpResponse(const std::string& json)> join;
  /// Gets the server's end, past the client's request to upgrade.
  std::function<void(Stream)> accept;

  std::unique_ptr<HttpCall> post(const std::string& url, std::string json) override;
  Stream connect(const std::string& url) override;
};

inline constexpr std::string_view upgradeResponse =
    "HTTP/1.1 101 Switching Protocols\r\nSec-WebSocket-Protocol: matchwood\r\n\r\n";

}  // namespace matchwood::fuzz
