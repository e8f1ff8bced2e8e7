// One client's make-believe network: its address, a link each way, and HTTP and WebSockets that go straight
// to the host.
#pragma once

#include "matchwood/client/io.hpp"
#include "matchwood/server/host.hpp"
#include "matchwood/transport/link_simulator.hpp"
#include "stream.hpp"
#include "virtual_clock.hpp"

namespace matchwood::testing {

class Peer final : public DatagramIo, public Http {
 public:
  Peer(Host& host, const VirtualClock& clock, std::uint32_t number, const transport::LinkConditions& link,
       std::uint64_t seed);

  /// The number of the peer that has, or had, an address.
  static std::uint32_t numberOf(const transport::Address& address);

  /// From the server. Safe on any worker, since only one has the connection to the present address.
  void deliver(const transport::Datagram& datagram);

  void open(std::span<const transport::Address> servers) override;
  void send(const transport::Datagram& datagram) override;
  void drain(transport::DatagramSink& into) override;
  std::unique_ptr<HttpCall> post(const std::string& url, std::string json) override;
  std::unique_ptr<transport::ByteStream> connect(const std::string& url) override;

  /// Before each of the server's steps: its streams follow the links, and those that are new are taken.
  void serveStreams(transport::Duration timeout);
  /// What is on its way to the old address is lost, and its streams fall silent.
  void changeAddress(bool host);

  transport::LinkSimulator up, down;
  transport::Time offlineUntil, serverStalledUntil;
  std::size_t repliesToLose = 0;
  bool blocksUdp = false;

 private:
  class Call;

  Host* host_;
  const VirtualClock* clock_;
  transport::Address address_;
  std::shared_ptr<StreamPath> path_ = std::make_shared<StreamPath>();
  std::vector<Stream> opening_;
};

}  // namespace matchwood::testing
