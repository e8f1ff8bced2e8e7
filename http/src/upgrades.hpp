// Connections that have left HTTP. To libmicrohttpd each is a suspended request, whose socket and TLS session
// it leaves alone until it is resumed, and then closes. Its own upgrades are not used: under TLS, version
// 0.9.75 relays them through a pair of sockets four bytes at a time.
#pragma once

#include <mutex>
#include <set>

#include <matchwood/http/message.hpp>
#include <matchwood/http/readiness.hpp>

struct MHD_Connection;

namespace matchwood::serving {

/// The upgraded connections of one HTTP server. Their streams may outlive it.
class Upgrades : public std::enable_shared_from_this<Upgrades> {
 public:
  /// `readiness` may be null.
  explicit Upgrades(std::shared_ptr<Readiness> readiness) : readiness_{std::move(readiness)} {}

  /// Sends a 101 response and gives the connection to its `upgrade`. Call it from the request's callback,
  /// which must fail now if this does, and otherwise when it is next called.
  [[nodiscard]] bool handOver(MHD_Connection* connection, const HttpResponse& response);
  /// Ends every stream, and any that comes later. No stream may be in use meanwhile.
  void closeAll();
  [[nodiscard]] std::size_t count();

 private:
  class Stream;

  const std::shared_ptr<Readiness> readiness_;
  std::mutex mutex_;
  std::set<Stream*> streams_;
  bool closed_ = false;
};

}  // namespace matchwood::serving
