// Where on the link to send each peer's frames. It is the kernel's answer, and never learnt from a frame, so
// no forged one can redirect a player's traffic.
//
// A thread of its own asks, and forgets every answer when the kernel's tables change. An answer also expires.
// The few datagrams that then go through a socket keep the kernel checking that its neighbour is still there.
#pragma once

#include <deque>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <unordered_set>

#include "interface.hpp"
#include "kernel_tables.hpp"

namespace matchwood::xdp {

class NextHops {
 public:
  /// `onInterface` is called now, and from that thread after each change.
  NextHops(unsigned interface, std::function<void(const Interface&)> onInterface);

  /// For any thread. Gives a hop for each datagram that has one; those that may get one are asked about.
  void find(std::span<const Datagram> datagrams, std::span<std::optional<Hop>> hops);

 private:
  struct Ends {
    Address from, to;  ///< The second has no port.
    bool operator==(const Ends&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Ends& ends) const noexcept { return ends.to.hash(); }
  };
  using Answers = std::unordered_map<Ends, std::optional<Hop>, Hash>;

  void run(const std::stop_token& stop);
  void startOver();
  void renew();

  const unsigned index_;
  const std::function<void(const Interface&)> onInterface_;

  // The thread's.
  KernelTables kernel_;
  Interface interface_;
  std::deque<std::pair<transport::Time, Ends>> expiries_;

  std::shared_mutex answersMutex_;
  Answers answers_;
  std::mutex questionsMutex_;
  std::unordered_set<Ends, Hash> questions_;
  std::jthread thread_;
};

}  // namespace matchwood::xdp
