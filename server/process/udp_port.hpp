// The public UDP port: a socket for each worker and, if asked for, the queues of an AF_XDP path.
#pragma once

#include <matchwood/transport/udp_socket.hpp>

#include <string>

namespace matchwood::xdp {
class Path;
}

namespace matchwood::serving {

/// One thread reads a queue at a time. All else is safe from any thread.
class UdpPort {
 public:
  /// `xdpInterface` may be empty. Throws std::runtime_error with one line for the operator.
  UdpPort(const transport::Address& address, std::size_t workers, const std::string& xdpInterface = {});
  ~UdpPort();

  [[nodiscard]] std::size_t socketCount() const { return sockets_.size(); }
  [[nodiscard]] std::size_t queueCount() const;
  /// What waits there, valid until that queue or `room` is next read into.
  std::span<const transport::Datagram> read(std::size_t queue, transport::ReceiveBatch& room);
  /// For what the thread of that number sends to players.
  [[nodiscard]] transport::BatchSink& outlet(std::size_t thread);
  /// For answers to addresses that may be forged, which only the kernel may judge.
  [[nodiscard]] transport::BatchSink& socket() { return sockets_.front(); }

  [[nodiscard]] const transport::Address& localAddress() const { return sockets_.front().localAddress(); }
  /// Of each socket.
  [[nodiscard]] std::size_t receiveBufferBytes() const { return sockets_.front().receiveBufferBytes(); }
  [[nodiscard]] transport::Traffic traffic() const;
  [[nodiscard]] std::uint64_t kernelDrops() const;
  [[nodiscard]] std::uint64_t sendFailures() const;
  /// The part of `traffic` that went through AF_XDP.
  [[nodiscard]] transport::Traffic xdpTraffic() const;

 private:
  class XdpOutlet;

  std::vector<transport::UdpSocket> sockets_;
  std::unique_ptr<xdp::Path> xdp_;
  std::vector<XdpOutlet> xdpOutlets_;
};

}  // namespace matchwood::serving
