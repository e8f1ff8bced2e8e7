// What the tick loop measures, kept where HTTP threads can read it even while the loop is stuck.
#pragma once

#include <matchwood/server/host.hpp>

#include <atomic>
#include <mutex>

#include <matchwood/support/histogram.hpp>

namespace matchwood::serving {

/// Times are in seconds, and everything counts from the start.
struct Measurements {
  HostStats host;
  Histogram tickTime;
  Histogram matchTime;
  Histogram lateness;
  Histogram roundTrip;
  Histogram loss;
  Histogram requestTime;  ///< What each HTTP request took of the tick's thread.
};

struct StreamBytes {
  std::atomic<std::uint64_t> sent = 0;
  std::atomic<std::uint64_t> received = 0;
};

class Monitor {
 public:
  /// From the tick's thread, after each tick. It never waits for a reader.
  void observe(const TickReport& report, const Host& host, transport::Time now);
  /// From the tick's thread, after each task of the mailbox.
  void observeRequest(std::chrono::duration<double> time) { current_.requestTime.add(time.count()); }

  /// From any thread: as of a tick in about the last 100 ms.
  [[nodiscard]] Measurements read() const;

  std::atomic<bool> draining = false;
  StreamBytes webSocketBytes;
  const transport::Time started = std::chrono::steady_clock::now();
  const std::chrono::system_clock::time_point startedAt = std::chrono::system_clock::now();

 private:
  Measurements current_;
  transport::Time nextPublication_;
  mutable std::mutex mutex_;
  Measurements published_;
};

}  // namespace matchwood::serving
