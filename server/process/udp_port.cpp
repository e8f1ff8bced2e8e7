#include "process/udp_port.hpp"

#include <spdlog/spdlog.h>

#include <matchwood/xdp/path.hpp>

namespace matchwood::serving {
namespace {

constexpr std::size_t maxSockets = 64;
/// The kernel's buffers, for one socket and for all.
constexpr std::size_t socketBufferBytes = std::size_t{8} << 20U, portBufferBytes = std::size_t{128} << 20U;

std::vector<transport::UdpSocket> openSockets(const transport::Address& address, std::size_t workers) {
  const std::size_t count = std::min(workers, maxSockets);
  return transport::UdpSocket::listenTogether(address, count,
                                              std::min(socketBufferBytes, portBufferBytes / count));
}

}  // namespace

class UdpPort::XdpOutlet final : public transport::BatchSink {
 public:
  XdpOutlet(xdp::Path& path, std::size_t lane, transport::UdpSocket& socket)
      : path_{path}, lane_{lane}, socket_{socket} {}

  void send(std::span<const transport::Datagram> datagrams) override {
    path_.send(lane_, datagrams, socket_);
  }

 private:
  xdp::Path& path_;
  std::size_t lane_;
  transport::UdpSocket& socket_;
};

UdpPort::UdpPort(const transport::Address& address, std::size_t workers, const std::string& xdpInterface)
    : sockets_{openSockets(address, workers)} {
  if (xdpInterface.empty()) return;
  xdp_ = xdp::Path::open(xdpInterface, localAddress());
  for (transport::UdpSocket& socket : sockets_) xdpOutlets_.emplace_back(*xdp_, xdpOutlets_.size(), socket);
  spdlog::info("AF_XDP is on: interface={} queues={} mode={}", xdpInterface, xdp_->queueCount(),
               xdp_->isNative() ? "native" : "generic");
}

UdpPort::~UdpPort() = default;

std::size_t UdpPort::queueCount() const { return sockets_.size() + (xdp_ ? xdp_->queueCount() : 0); }

std::span<const transport::Datagram> UdpPort::read(std::size_t queue, transport::ReceiveBatch& room) {
  if (queue >= sockets_.size()) return xdp_->read(queue - sockets_.size());
  const std::span<const transport::Datagram> datagrams = room.read(sockets_[queue]);
  if (xdp_) xdp_->noteReadBySocket(datagrams);
  return datagrams;
}

transport::BatchSink& UdpPort::outlet(std::size_t thread) {
  if (xdp_) return xdpOutlets_[thread % xdpOutlets_.size()];
  return sockets_[thread % sockets_.size()];
}

transport::Traffic UdpPort::xdpTraffic() const { return xdp_ ? xdp_->traffic() : transport::Traffic{}; }

transport::Traffic UdpPort::traffic() const {
  transport::Traffic all = xdpTraffic();
  for (const transport::UdpSocket& socket : sockets_) all += socket.traffic();
  return all;
}

std::uint64_t UdpPort::kernelDrops() const {
  std::uint64_t all = xdp_ ? xdp_->kernelDrops() : 0;
  for (const transport::UdpSocket& socket : sockets_) all += socket.kernelDrops();
  return all;
}

std::uint64_t UdpPort::sendFailures() const {
  std::uint64_t all = xdp_ ? xdp_->sendFailures() : 0;
  for (const transport::UdpSocket& socket : sockets_) all += socket.sendFailures();
  return all;
}

}  // namespace matchwood::serving
