// The client's two ways out: HTTP for joining and datagrams for playing. An engine or a test can bring its
// own.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "matchwood/transport/websocket.hpp"

namespace matchwood {

struct HttpResponse {
  int status = 0;    ///< 0 when no answer came.
  std::string body;  ///< With status 0, what went wrong.
};

/// A request under way. Destroying it calls the request off.
class HttpCall {
 public:
  virtual ~HttpCall() = default;
  /// Makes progress without blocking, and gives the response once there is one.
  virtual std::optional<HttpResponse> poll(transport::Time now) = 0;
};

class Http {
 public:
  virtual ~Http() = default;
  /// Starts a POST of JSON.
  virtual std::unique_ptr<HttpCall> post(const std::string& url, std::string json) = 0;
  /// Starts a TCP connection to the server at `url`, with TLS for https. Only the WebSocket transport needs
  /// it.
  virtual std::unique_ptr<transport::ByteStream> connect(const std::string& /*url*/) {
    throw std::runtime_error("this Http opens no streams, which a WebSocket needs");
  }
};

struct CurlOptions {
  std::string caFile;       ///< Certificates to trust in place of the system's.
  std::string bearerToken;  ///< Sent with each request, for a trusted caller that holds the API key.
  std::chrono::milliseconds timeout{15'000};
  long maxConnections = 64;  ///< Further requests wait their turn.
};

/// HTTP through libcurl. Any number of clients on one thread can share it.
std::shared_ptr<Http> makeCurlHttp(const CurlOptions& options = {});

/// One client's datagram socket.
class DatagramIo : public transport::DatagramSink {
 public:
  /// Starts on a new local address that can reach `servers`, as for each connection. Throws
  /// `std::runtime_error` if it cannot.
  virtual void open(std::span<const transport::Address> servers) = 0;
  /// Hands over what has arrived, without blocking.
  virtual void drain(transport::DatagramSink& into) = 0;
};

/// A UDP socket.
std::unique_ptr<DatagramIo> makeUdpIo();

}  // namespace matchwood
