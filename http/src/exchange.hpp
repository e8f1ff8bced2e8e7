// One request and its answer, which may come from another thread while the connection sleeps.
#pragma once

#include <mutex>

#include "upgrades.hpp"

struct MHD_Connection;

namespace matchwood::serving {

class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  /// Reads the request line and the headers.
  Exchange(MHD_Connection* connection, const char* method, const char* path);

  /// Calls the handler, once.
  void start(const HttpHandler& handler);
  /// Sends the answer if there is one, or else suspends the connection until there is. False on failure.
  bool sendOrSuspend(Upgrades& upgrades);
  /// From any thread. Only the first call counts.
  void answer(Render render);
  void answer(const HttpError& error);

  HttpRequest request;
  std::size_t maxBodyBytes = 0;
  bool bodyTooLarge = false;

 private:
  MHD_Connection* connection_;  // Outside its own thread, valid only while suspended.
  bool started_ = false;
  std::mutex mutex_;
  bool answered_ = false;
  bool suspended_ = false;
  Render render_;
};

/// The answer to a request that the server stopped before serving.
HttpError stoppedError();

}  // namespace matchwood::serving
