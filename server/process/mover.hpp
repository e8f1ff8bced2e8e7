// Hands matches to other servers, each move on a thread of its own. api/arrivals_api.hpp is the other side.
//
//   PUT    /v1/arrivals/ID          the match's summary
//   POST   /v1/arrivals/ID/journal  its bytes: while play goes on, and the last with the match frozen
//   POST   /v1/arrivals/ID/commit   the other server's answer decides where the match runs
//   DELETE /v1/arrivals/ID          the outcome is known here, or the move is off
//
// Until the commit is sent, any failure leaves the match here. After that it is asked again until it has an
// answer, also by the next process.
#pragma once

#include <list>
#include <matchwood/service/key_ring.hpp>

#include "process/tick_loop.hpp"

namespace matchwood::serving {

class Mover {
 public:
  struct Report {
    Duration pause;  ///< For which the match stood still here.
    std::uint64_t bytes;
  };

  /// Both must outlive it.
  Mover(TickLoop& loop, const KeyRing& apiKeys);

  /// From any thread. It answers once, on another.
  void move(std::string matchId, std::string url, const Answer<Report>& answer);

 private:
  struct Thread {
    std::atomic<bool> done = false;
    std::jthread handle;
  };

  /// False if too many run.
  bool start(std::function<void(const std::stop_token&)> work);

  TickLoop& loop_;
  const KeyRing& apiKeys_;
  std::mutex mutex_;
  std::list<Thread> threads_;
  std::jthread doubts_;
};

/// The URL without a trailing slash, or a 400 unless it is a server's: http or https, a host, and perhaps a
/// path.
Outcome<std::string> checkServerUrl(std::string url);

}  // namespace matchwood::serving
