// What is counted of one visit while its match is being profiled.
#pragma once

#include "matchwood/server/debugging.hpp"
#include "matchwood/transport/datagram.hpp"

namespace matchwood::hosting {

struct Meter {
  /// Adds the time that `work` takes to `total`, unless there is no meter.
  template <class Work>
  static void time(Meter* meter, transport::Duration Meter::* total, const Work& work) {
    const transport::Time start = meter ? meter->clock() : transport::Time{};
    work();
    if (meter) meter->*total += meter->clock() - start;
  }

  void countMessage(std::uint16_t type, ClientUsage::Messages ClientUsage::BothWays::* way,
                    std::size_t bytes) {
    ClientUsage::Messages& counted = usage.messages[type].*way;
    ++counted.count;
    counted.bytes += bytes;
  }
  /// Counts what a connection has carried since its last reading.
  void read(const transport::Traffic& now) {
    const transport::Traffic before = std::exchange(lastReading, now).value_or(now);
    usage.bytesSent += now.bytesSent - before.bytesSent;
    usage.bytesReceived += now.bytesReceived - before.bytesReceived;
  }

  const std::function<transport::Time()>& clock;
  ClientUsage usage;
  transport::Duration sending{}, encoding{};  ///< The first includes the second.
  std::optional<transport::Traffic> lastReading;
};

}  // namespace matchwood::hosting
