#include "websocket_link.hpp"

#include <algorithm>
#include <stdexcept>

#include "matchwood/transport/secrets.hpp"

namespace matchwood::client_detail {
namespace {

constexpr std::size_t maxHandshakeBytes = 8192;
constexpr std::size_t maxSocketReadBytes = std::size_t{256} * 1024;

std::string handshakeFor(const std::string& url, std::string_view ticket) {
  if (!transport::fromBase64(ticket, transport::Base64::Url)) {
    throw std::runtime_error("the ticket is not one for a WebSocket");
  }
  const std::size_t scheme = url.find("://");
  const std::string place = url.substr(scheme == std::string::npos ? 0 : scheme + 3) + "/v1/socket";
  const std::size_t path = place.find('/');
  return "GET " + place.substr(path) + " HTTP/1.1\r\nHost: " + place.substr(0, path) +
         "\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: " +
         transport::toBase64(transport::randomBytes<16>()) +
         "\r\nSec-WebSocket-Protocol: " + std::string{transport::webSocketProtocol} + ", " +
         std::string{transport::webSocketTicketPrefix} + std::string{ticket} + "\r\n\r\n";
}

/// A stream that makes the HTTP handshake before it passes anything on.
class UpgradingStream final : public transport::ByteStream {
 public:
  UpgradingStream(Http& http, const std::string& url, std::string_view ticket)
      : request_(handshakeFor(url, ticket)), stream_(http.connect(url)) {}

  std::optional<std::size_t> read(transport::MutableBytes into) override {
    if (!upgraded_ && !shakeHands()) return std::nullopt;
    return upgraded_ ? stream_->read(into) : 0;
  }
  std::optional<std::size_t> write(transport::Bytes bytes) override {
    return upgraded_ ? stream_->write(bytes) : 0;
  }

 private:
  /// False once it has failed.
  bool shakeHands() {
    if (!request_.empty()) {
      const auto written =
          stream_->write({reinterpret_cast<const std::uint8_t*>(request_.data()), request_.size()});
      if (!written) return false;
      request_.erase(0, *written);
    }
    // A byte at a time, so as not to read into the first frame.
    while (!response_.ends_with("\r\n\r\n")) {
      std::uint8_t byte = 0;
      const std::optional<std::size_t> read = stream_->read({&byte, 1});
      if (!read || response_.size() == maxHandshakeBytes) return false;
      if (*read == 0) return true;
      response_ += static_cast<char>(byte);
    }
    upgraded_ = response_.starts_with("HTTP/1.1 101") &&
                response_.find(transport::webSocketProtocol) != std::string::npos;
    return upgraded_;
  }

  std::string request_, response_;
  std::unique_ptr<ByteStream> stream_;
  bool upgraded_ = false;
};

}  // namespace

WebSocketLink::WebSocketLink(Http& http, const std::string& url, std::string_view ticket, transport::Time now)
    : now_(now),
      socket_(std::make_unique<UpgradingStream>(http, url, ticket),
              {.server = false, .maxReadBytes = maxSocketReadBytes, .clock = [this] { return now_; }}) {}

void WebSocketLink::deliver(transport::Bytes message, transport::Time now) {
  arrived_.emplace_back(std::vector<std::uint8_t>(message.begin(), message.end()), now);
}

std::optional<transport::Payload> WebSocketLink::receive() {
  if (arrived_.empty()) return std::nullopt;
  const transport::Time time = arrived_.front().second;
  current_ = std::move(arrived_.front().first);
  arrived_.pop_front();
  return transport::Payload{current_, time};
}

bool WebSocketLink::send(transport::Bytes payload, transport::Time now, transport::DatagramSink& out) {
  at(now);
  out.send({.bytes = payload});
  return isOpen();
}

void WebSocketLink::update(transport::Time now, transport::DatagramSink& out) {
  at(now);
  socket_.update(now, out);
}

void WebSocketLink::drain(transport::DatagramSink& into) {
  while (const std::optional<transport::Payload> payload = socket_.receive())
    into.send({.bytes = payload->bytes});
}

}  // namespace matchwood::client_detail
