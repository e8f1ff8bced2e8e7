#include "connector.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include "matchwood/transport/secrets.hpp"

namespace matchwood::client_detail {
namespace {

constexpr std::chrono::seconds closingPatience{2};
/// Before a WebSocket is tried: at one address, and at all of a ticket's. A seat is reserved for 10 s.
constexpr std::chrono::seconds addressPatience{2};
constexpr std::chrono::seconds handshakePatience{5};
/// Some firewalls let the first few through.
constexpr std::uint64_t datagramsThatProveUdp = 100;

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

std::string withoutLastSlashes(const std::string& url) {
  return url.substr(0, url.find_last_not_of('/') + 1);
}

bool hasScheme(std::string_view url, std::string_view scheme) {
  // Setting that bit makes a letter lower case, and ':' and '/' have it.
  return url.size() > scheme.size() &&
         std::ranges::equal(url.substr(0, scheme.size()), scheme, {}, [](char each) { return each | 0x20; });
}

/// It becomes the start of other URLs, and part of a WebSocket's handshake.
bool isPlain(std::string_view url) {
  return std::ranges::all_of(url, [](char each) {
    return each > ' ' && each <= '~' && std::string_view{"?#@\\"}.find(each) == std::string_view::npos;
  });
}

}  // namespace

Connector::Connector(const ClientOptions& options, ClientStats& stats)
    : home_(withoutLastSlashes(options.url)),
      url_(home_),
      http_(options.http),
      choice_(options.transport, options.webSocketFallback),
      transport_(options.transport),
      network_(options.io ? options.io : makeUdpIo(), options.linkSeed),
      stats_(stats) {
  if (options.link) network_.setConditions(*options.link, *options.link);
}

Http& Connector::http() {
  if (!http_) http_ = threadHttp();
  return *http_;
}

std::unique_ptr<HttpCall> Connector::post(JoinOptions request) {
  request.transport = transport_ = choice_.next();
  return http().post(url_ + "/v1/join", toJson(request));
}

std::unique_ptr<HttpCall> Connector::postLeaves(const std::string& url,
                                                const std::vector<JoinClaim>& leaves) {
  return http().post(url + "/v1/leave", toJson(leaves));
}

Outcome<JoinReply> Connector::read(const HttpResponse& response) {
  if (response.status != 0) return parseJoinReply(response.status, response.body);
  choice_.reset();  // An outage says nothing about UDP.
  return ApiError{ErrorCode::Unavailable, "no answer from " + url_ + ": " + response.body};
}

Outcome<std::shared_ptr<ServerConnection>> Connector::open(const std::string& ticket, Instant obtained,
                                                           bool canAskAgain, Instant now) {
  std::shared_ptr<ServerConnection> opened;
  try {
    if (transport_ == TransportKind::WebSocket) {
      opened = std::make_shared<ServerConnection>(std::make_shared<WebSocketLink>(http(), url_, ticket, now),
                                                  network_);
    } else {
      opened = std::make_shared<ServerConnection>(
          transport::fromBase64(ticket).value_or(std::vector<std::uint8_t>{}), obtained, network_);
      if (canAskAgain && choice_.mayFallBack()) opened->limitHandshake(addressPatience, handshakePatience);
    }
  } catch (const std::runtime_error& failure) {
    transport_ == TransportKind::Udp ? choice_.udpFailed(true) : choice_.ruleOutWebSocket();
    return ApiError{ErrorCode::Unavailable, failure.what()};
  }
  if (!opened->isOpen()) return ApiError{ErrorCode::BadRequest, std::string{describe(opened->state())}};
  return opened;
}

bool Connector::follow(const std::string& url) {
  std::string next = withoutLastSlashes(url);
  const bool isSafe =
      hasScheme(next, "https://") || (hasScheme(next, "http://") && !hasScheme(url_, "https://"));
  if (!isSafe || !isPlain(next)) return false;
  url_ = std::move(next);
  choice_.reset();
  return true;
}

void Connector::beginJoin(bool sameSeat) {
  if (!sameSeat) url_ = home_;
  choice_.reset();
  transport_ = choice_.next();
}

void Connector::noteLoss(const ServerConnection& connection, transport::Duration gap) {
  using transport::ConnectionState;
  const ConnectionState state = connection.state();
  transport::Traffic traffic;
  connection.addTraffic(traffic);
  if (transport_ == TransportKind::Udp && traffic.datagramsReceived >= datagramsThatProveUdp)
    return choice_.reset();
  if (gap > addressPatience || state == ConnectionState::Denied || state == ConnectionState::Forgotten)
    return;
  if (transport_ == TransportKind::Udp) {
    choice_.udpFailed(state == ConnectionState::Unreachable && traffic.datagramsReceived == 0);
  } else if (state == ConnectionState::Unreachable) {
    choice_.reset();
  }
}

void Connector::close(const std::shared_ptr<ServerConnection>& connection, const EnvelopeHeader& header,
                      Instant now, std::function<void()> done) {
  connection->flush(now, header);
  closing_ = {connection, std::move(done), header, now + closingPatience};
  if (!connection->isDelivering()) finishClosing(now);
}

void Connector::pollClosing(Instant now) {
  if (!closing_) return;
  ServerConnection& connection = *closing_->connection;
  connection.pump(now);
  ServerConnection::Packet packet;
  while (connection.receive(packet, stats_.malformed)) {
    while (connection.nextMessage()) {
    }
  }
  connection.flush(now, closing_->header);
  if (!connection.isDelivering() || now >= closing_->giveUpAt) finishClosing(now);
}

void Connector::finishClosing(Instant now) {
  if (!closing_) return;
  closing_->connection->close(now);
  drop(*closing_->connection);
  closing_->done();
  closing_.reset();
}

}  // namespace matchwood::client_detail
