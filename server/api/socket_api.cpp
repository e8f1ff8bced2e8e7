#include "api/socket_api.hpp"

#include <gnutls/crypto.h>
#include <strings.h>

#include <algorithm>
#include <matchwood/service/public_requests.hpp>
#include <matchwood/transport/secrets.hpp>

namespace matchwood::serving {
namespace {

constexpr std::size_t handshakeKeyBytes = 16;

class CountedStream final : public transport::ByteStream {
 public:
  CountedStream(std::unique_ptr<ByteStream> stream, StreamBytes& counts)
      : stream_{std::move(stream)}, counts_{counts} {}

  std::optional<std::size_t> read(transport::MutableBytes into) override {
    return count(stream_->read(into), counts_.received);
  }
  std::optional<std::size_t> write(transport::Bytes bytes) override {
    return count(stream_->write(bytes), counts_.sent);
  }
  bool mayBeReadable() const override { return stream_->mayBeReadable(); }
  std::optional<transport::Time> readableSince() const override { return stream_->readableSince(); }
  const ByteStream* inner() const override { return stream_.get(); }

 private:
  static std::optional<std::size_t> count(std::optional<std::size_t> moved,
                                          std::atomic<std::uint64_t>& total) {
    if (moved > 0U) total.fetch_add(*moved, std::memory_order_relaxed);
    return moved;
  }

  std::unique_ptr<ByteStream> stream_;
  StreamBytes& counts_;
};

bool lists(const HttpRequest& request, const std::string& header, const char* item) {
  return std::ranges::any_of(request.headerItems(header),
                             [&](const std::string& each) { return strcasecmp(each.c_str(), item) == 0; });
}

std::string acceptanceOf(const HttpRequest& request) {
  const std::string key{request.header("sec-websocket-key").value_or("")};
  if (transport::fromBase64(key).value_or(std::vector<std::uint8_t>{}).size() != handshakeKeyBytes) {
    throw HttpError{400, "bad_request", "Sec-WebSocket-Key must be 16 bytes in base64."};
  }
  const std::string salted = key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";  // from RFC 6455
  std::array<std::uint8_t, 20> digest{};
  if (gnutls_hash_fast(GNUTLS_DIG_SHA1, salted.data(), salted.size(), digest.data()) < 0) {
    throw std::runtime_error{"GnuTLS refuses SHA-1, which a WebSocket handshake needs"};
  }
  return transport::toBase64(digest);
}

}  // namespace

HttpResponse acceptSocket(const HttpRequest& request, const transport::Address& caller, Mailbox& mailbox,
                          StreamBytes& counts, transport::Duration timeout) {
  if (request.method != "GET" || !lists(request, "connection", "upgrade") ||
      !lists(request, "upgrade", "websocket") || !lists(request, "sec-websocket-version", "13")) {
    throw HttpError{426,
                    "upgrade_required",
                    "This path takes a WebSocket handshake, of version 13.",
                    {{"Sec-WebSocket-Version", "13"}}};
  }
  const auto pass = [&mailbox, &counts, timeout, ticket = socketTicketOf(request),
                     peer = caller](std::unique_ptr<transport::ByteStream> stream) {
    auto socket = std::make_shared<transport::WebSocketConnection>(
        std::make_unique<CountedStream>(std::move(stream), counts),
        transport::WebSocketOptions{.timeout = timeout});
    // With the mailbox full the socket just closes, and its client tries again.
    std::ignore =
        mailbox.post(Mailbox::Lane::Public, [socket, ticket, peer](Host& host, transport::Time now) {
          if (!host.connect(ticket, socket, peer, now)) socket->refuse();
        });
  };
  return {.status = 101,
          .headers = {{"Upgrade", "websocket"},
                      {"Sec-WebSocket-Accept", acceptanceOf(request)},
                      {"Sec-WebSocket-Protocol", std::string{transport::webSocketProtocol}}},
          .upgrade = pass};
}

}  // namespace matchwood::serving
