#include "matchwood/client/io.hpp"
#include "matchwood/transport/udp_socket.hpp"

namespace matchwood {
namespace {

class UdpIo final : public DatagramIo {
 public:
  void open(std::span<const transport::Address> servers) override {
    socket_ = transport::UdpSocket::toReach(servers);
  }

  void send(const transport::Datagram& datagram) override {
    if (socket_) socket_->send(datagram);
  }

  void drain(transport::DatagramSink& into) override {
    if (socket_) batch_.drain(*socket_, [&](const transport::Datagram& datagram) { into.send(datagram); });
  }

 private:
  std::optional<transport::UdpSocket> socket_;
  transport::ReceiveBatch batch_;
};

}  // namespace

std::unique_ptr<DatagramIo> makeUdpIo() { return std::make_unique<UdpIo>(); }

}  // namespace matchwood
