// What the tick loop measures, kept where HTTP threads can read it even while the loop is stuck.
#pragma once

#include <matchwood/server/host.hpp>

#include <atomic>
#include <mutex>

#include "shell/histogram.hpp"

namespace matchwood::shell {

/// Times are in seconds, and everything counts from the start.
struct Measurements {
  HostStats host;
  Histogram tickTime;
  Histogram matchTime;
  Histogram lateness;
  Histogram roundTrip;
  Histogram loss;
};

class Monitor {
 public:
  /// From the tick's thread, after each tick. It never waits for a reader.
  void observe(const TickReport& report, const Host& host, transport::Time now);

  /// From any thread: as of a tick in about the last 100 ms.
  [[nodiscard]] Measurements read() const;

  std::atomic<bool> draining = false;

 private:
  Measurements current_;
  transport::Time nextPublication_;
  mutable std::mutex mutex_;
  Measurements published_;
};

}  // namespace matchwood::shell
