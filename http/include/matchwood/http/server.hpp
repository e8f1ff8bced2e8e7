// An HTTP or HTTPS port, served by libmicrohttpd on threads of its own.
#pragma once

#include <filesystem>
#include <vector>

#include <matchwood/http/message.hpp>
#include <matchwood/http/readiness.hpp>
#include <matchwood/http/sources.hpp>

namespace matchwood::serving {

struct HttpOptions {
  std::string name;  ///< For messages, such as "the admin API".
  Address address;
  std::filesystem::path certificate;  ///< PEM. Empty for plain HTTP.
  std::filesystem::path key;
  int threads = 1;
  int maxConnections = 4096;
  int maxUpgraded = 0;                ///< Connections that have left HTTP, on top of those.
  int maxConnectionsPerSource = 256;  ///< Loopback and proxies are exempt, and 0 is no limit.
  int spareDescriptors = 64;          ///< It takes no connection that would leave the process fewer.
  std::vector<Network> proxies;
  std::size_t maxBodyBytes = 65'536;
  /// Asked about a longer body, with the request's headers. It gives the limit for that one.
  std::function<std::size_t(const HttpRequest&)> allowLongerBody;
  Duration idleTimeout = std::chrono::seconds{10};
  /// If given, an upgraded connection is read only once this has been updated and found something for it.
  std::shared_ptr<Readiness> readiness;
};

class HttpServer {
 public:
  /// Starts serving. Throws std::runtime_error with one line for the operator.
  HttpServer(HttpOptions options, HttpHandler handler);
  /// Answers the requests that still wait with a 503, and stops.
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  /// Such as "http://127.0.0.1:7780", with the port that was picked.
  [[nodiscard]] std::string url() const;

 private:
  class Daemon;
  std::unique_ptr<Daemon> daemon_;
};

}  // namespace matchwood::serving
