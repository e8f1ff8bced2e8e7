// The peers whose datagrams have lately come through the kernel: by another interface, a VLAN, a tunnel or
// address translation. Replies must go back that way, whatever the routes say. So must those to a client
// that probes because it hears nothing.
#pragma once

#include <atomic>

#include <matchwood/xdp/path.hpp>

namespace matchwood::xdp {

/// For any thread. Peers share places by their hash, so its size is fixed. One that is taken for another is
/// only answered through a socket.
class SocketPeers {
 public:
  void add(const Address& peer, transport::Time now) {
    until_[placeOf(peer)].store(stepOf(now + memory), std::memory_order_relaxed);
  }
  [[nodiscard]] bool has(const Address& peer, transport::Time now) const {
    const std::uint32_t left = until_[placeOf(peer)].load(std::memory_order_relaxed) - stepOf(now);
    return left <= 2 * memory / step;
  }

 private:
  /// A client sends at least every 100 ms.
  static constexpr std::chrono::milliseconds memory{1000}, step{100};
  static constexpr std::size_t places = 16'384;

  static std::size_t placeOf(const Address& peer) { return peer.hash() % places; }
  static std::uint32_t stepOf(transport::Time time) {
    return static_cast<std::uint32_t>(time.time_since_epoch() / step);
  }

  std::array<std::atomic<std::uint32_t>, places> until_{};
};

}  // namespace matchwood::xdp
