// Reads the port's queues into connections' inboxes, outside the host's lock, on as many workers as it takes.
//
// A round reads each queue once. Any worker that comes by takes the next queue that is left, so none belongs
// to a thread that a match could hold up. Only handshakes, probes and strangers' datagrams need the lock.
// A round also finds out which WebSockets have something for their matches to read.
#pragma once

#include <matchwood/http/readiness.hpp>
#include "process/udp_port.hpp"
#include "process/workers.hpp"

namespace matchwood::serving {

class Receiver {
 public:
  Receiver(UdpPort& port, Workers& workers, Host& host);

  /// From a worker, with the lock held: starts a round, or helps with the one under way.
  void receive();
  /// With the lock held: how long the queues can be left alone.
  [[nodiscard]] transport::Duration patience() const;
  [[nodiscard]] bool hasSmallBuffer() const { return smallBuffer_; }
  /// For the public port's WebSockets.
  [[nodiscard]] const std::shared_ptr<Readiness>& readiness() const { return readiness_; }

 private:
  struct Yield {
    std::size_t all = 0, fullest = 0;  ///< Datagrams, of all queues and of one.
  };

  Yield readQueues();
  std::size_t read(std::size_t queue);

  UdpPort& port_;
  Workers& workers_;
  Host& host_;
  const bool smallBuffer_;
  const std::shared_ptr<Readiness> readiness_;
  std::vector<std::atomic<bool>> beingRead_;  // the port's queues, and then the parts of the above
  std::atomic<std::size_t> nextQueue_;
  transport::Time roundStart_;
  Yield round_;  // so far
};

}  // namespace matchwood::serving
