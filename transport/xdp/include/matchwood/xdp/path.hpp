// A way round the kernel's network stack, for the connections of one UDP port on one interface.
//
// It stands beside that port's sockets, and does not replace them. Whatever it is not sure of goes through
// those, in both directions, so it can make a datagram cheaper and never undeliverable.
#pragma once

#include <stdexcept>
#include <string>

#include <matchwood/transport/udp_socket.hpp>

namespace matchwood::xdp {

using transport::Address;
using transport::Datagram;

class Path {
 public:
  /// For sockets that are bound to `bound`. The interface is as it was once the path is gone, however the
  /// process ends. Throws std::runtime_error with one line for the operator.
  static std::unique_ptr<Path> open(const std::string& interface, const Address& bound);
  virtual ~Path() = default;

  [[nodiscard]] virtual std::size_t queueCount() const = 0;
  /// Up to ReceiveBatch::capacity datagrams, valid until that queue's next read. One thread reads a queue at
  /// a time. All else is safe from any thread.
  virtual std::span<const Datagram> read(std::size_t queue) = 0;
  /// Must be told what the sockets read. Those senders are answered the same way.
  virtual void noteReadBySocket(std::span<const Datagram> datagrams) = 0;
  /// Gives to `socket` those that it cannot send. Threads with different lanes seldom wait for each other.
  virtual void send(std::size_t lane, std::span<const Datagram> datagrams, transport::BatchSink& socket) = 0;

  /// These three leave out what went through the sockets.
  [[nodiscard]] virtual transport::Traffic traffic() const = 0;
  [[nodiscard]] virtual std::uint64_t kernelDrops() const = 0;
  [[nodiscard]] virtual std::uint64_t sendFailures() const = 0;
  /// Whether the interface's driver hands over the frames. Otherwise the kernel does, at a higher cost.
  [[nodiscard]] virtual bool isNative() const = 0;

 protected:
  static std::runtime_error refusal(const std::string& interface, const std::string& reason) {
    return std::runtime_error{"cannot use AF_XDP on \"" + interface + "\": " + reason};
  }
};

}  // namespace matchwood::xdp
