// An AF_XDP socket on one of an interface's queues, with its rings and the frames that they point into.
//
// The kernel copies each frame. Without the copy the card would receive into these frames alone, so a server
// that had stopped reading would cut off all of the machine's other traffic.
#pragma once

#include <xdp/xsk.h>

#include <mutex>

#include "frames.hpp"
#include "socket/totals.hpp"

namespace matchwood::xdp {

class Queue {
 public:
  /// `receiveFrames` is a power of two.
  Queue(const std::string& interface, std::uint32_t number, std::uint32_t receiveFrames);

  /// For one thread at a time. Valid until the next call.
  std::span<const Datagram> read();
  /// Each datagram with its hop. Gives how many from the front it had room for.
  std::size_t send(std::span<const Datagram> datagrams, std::span<const Hop> hops);

  [[nodiscard]] int socket() const { return xsk_socket__fd(socket_.get()); }
  [[nodiscard]] std::uint64_t kernelDrops() const;

  transport::SharedTotals sent, received;
  std::atomic<std::uint64_t> sendFailures = 0;

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::uint8_t* frames) const;
  };
  static constexpr std::size_t batchSize = transport::ReceiveBatch::capacity;

  void refill(std::span<const std::uint64_t> frames);
  void transmit();

  xsk_ring_prod fill_{}, outgoing_{};
  xsk_ring_cons incoming_{}, completed_{};
  std::unique_ptr<std::uint8_t[], Unmap> frames_;
  std::unique_ptr<xsk_umem, decltype(&xsk_umem__delete)> registered_{nullptr, xsk_umem__delete};
  std::unique_ptr<xsk_socket, decltype(&xsk_socket__delete)> socket_{nullptr, xsk_socket__delete};

  // The reader's.
  std::array<Datagram, batchSize> datagrams_;
  std::array<std::uint64_t, batchSize> lent_{};
  std::size_t lentCount_ = 0;

  std::mutex sending_;
  std::vector<std::uint64_t> free_;  // the last one freed is used first, since it is in the cache
  std::atomic<bool> hasBacklog_ = false;
};

}  // namespace matchwood::xdp
