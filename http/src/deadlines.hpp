// Cuts off clients that take too long over a request. libmicrohttpd times only silence, so a byte now and
// then would hold a connection for ever.
#pragma once

#include <matchwood/transport/bytes.hpp>

#include <mutex>
#include <thread>
#include <unordered_map>

namespace matchwood::serving {

/// Safe from any thread.
class RequestDeadlines {
 public:
  explicit RequestDeadlines(transport::Duration patience);

  /// Shuts the socket down unless `cancel` comes in time. Cancel before closing it.
  void start(int socket);
  void cancel(int socket);

 private:
  void cutOffTheLate();

  transport::Duration patience_;
  std::mutex mutex_;
  std::unordered_map<int, transport::Time> deadlines_;
  std::jthread thread_;
};

}  // namespace matchwood::serving
