// One direction of a bad network. The same seed and the same calls give the same deliveries.
//
//   client.update(now, uplink.at(now));
//   while (auto datagram = uplink.receive(now)) server.receive(*datagram, now, downlink.at(now));
//
// In front of a real socket, uplink.forward(now, socket) sends what is due.
#pragma once

#include <optional>
#include <vector>

#include <matchwood/transport/datagram.hpp>

namespace matchwood::transport {

/// The defaults are a perfect link. Shares run from 0 to 1.
struct LinkConditions {
  Duration delay{};        ///< One way: half the round trip.
  Duration jitter{};       ///< Each delay varies evenly by up to this much either way, but not below 0.
  double loss = 0;         ///< The share that never arrives.
  double duplication = 0;  ///< The share that arrives twice, each copy with its own delay.
  double reordering = 0;   ///< The share that is held back by up to reorderDelay more.
  Duration reorderDelay = std::chrono::milliseconds{100};
  std::size_t maxInFlight = 65'536;  ///< Datagrams past this many are lost.
  std::size_t mtu = 65'535;          ///< Larger IP packets vanish. The headers are 28 B, or 48 B for IPv6.
};

class LinkSimulator final : public DatagramSink {
 public:
  /// Throws std::invalid_argument, naming the condition, if one is out of range.
  explicit LinkSimulator(const LinkConditions& conditions = {}, std::uint64_t seed = 1);

  /// Applies to datagrams sent from now on.
  void setConditions(const LinkConditions& conditions);
  const LinkConditions& conditions() const { return conditions_; }
  /// Loses everything sent from `from` until just before `until`. Replaces any earlier blackout.
  void blackout(Time from, Time until);

  /// Sets the time at which the next datagrams are sent, as receive() and forward() also do.
  LinkSimulator& at(Time now);
  void send(const Datagram& datagram) override;

  /// The next datagram that is due, valid until the next receive() or forward().
  std::optional<Datagram> receive(Time now);
  /// Passes on every datagram that is due.
  void forward(Time now, DatagramSink& out);
  /// When the next datagram is due, if any is in flight.
  std::optional<Time> nextDue() const;

  std::size_t inFlight() const { return queue_.size(); }
  /// Datagrams lost so far, to any cause.
  std::uint64_t lost() const { return lost_; }

 private:
  struct Held {
    Time due;
    std::uint64_t order = 0;
    Address from, to;
    std::vector<std::uint8_t> bytes;

    bool operator<(const Held& other) const;
  };

  double random();
  void hold(const Datagram& datagram);

  LinkConditions conditions_;
  std::uint64_t randomState_;
  Time now_, blackoutFrom_, blackoutUntil_;
  std::uint64_t nextOrder_ = 0;
  std::uint64_t lost_ = 0;
  std::vector<Held> queue_;  // A heap, with the first due on top.
  std::vector<std::uint8_t> delivered_;
  std::vector<std::vector<std::uint8_t>> spareBuffers_;
};

}  // namespace matchwood::transport
