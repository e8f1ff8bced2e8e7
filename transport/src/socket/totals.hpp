// Counts of datagrams and their bytes.
#pragma once

#include <atomic>

#include <matchwood/transport/datagram.hpp>

namespace matchwood::transport {

/// Totals that several threads add to, once per batch.
struct SharedTotals {
  std::atomic<std::uint64_t> datagrams = 0;
  std::atomic<std::uint64_t> bytes = 0;

  void add(std::span<const Datagram> batch) {
    if (batch.empty()) return;
    std::uint64_t size = 0;
    for (const Datagram& datagram : batch) size += datagram.bytes.size();
    datagrams.fetch_add(batch.size(), std::memory_order_relaxed);
    bytes.fetch_add(size, std::memory_order_relaxed);
  }
};

}  // namespace matchwood::transport
