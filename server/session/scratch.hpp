// What a thread needs while it runs a match's tick, and what it counts there.
#pragma once

#include "matchwood/replication/viewer.hpp"
#include "matchwood/server/host_stats.hpp"
#include "matchwood/transport/datagram.hpp"

namespace matchwood::hosting {

using Instant = transport::Time;
using Counts = decltype(HostStats::counts);

/// It holds nothing from one match to the next: the host takes the counts and samples after each turn.
struct Scratch {
  static Scratch& ofThisThread() {
    thread_local Scratch scratch;
    return scratch;
  }

  transport::DatagramSink* sink = nullptr;
  Counts counts;
  std::vector<LinkSample> linkSamples;
  EnvelopeWriter writer;
  EnvelopeReader reader;
  std::array<std::uint8_t, maxPageBytes> reliable{};
  std::vector<std::uint8_t> message, withCopies;
  std::vector<std::pair<NetId, EntitySerial>> named;
  Quantized value;
};

}  // namespace matchwood::hosting
