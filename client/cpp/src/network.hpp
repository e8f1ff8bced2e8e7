// A client's socket, with a simulated link in front of it if one was asked for.
#pragma once

#include "matchwood/client/io.hpp"
#include "matchwood/transport/link_simulator.hpp"

namespace matchwood::client_detail {

class Network {
 public:
  Network(std::shared_ptr<DatagramIo> io, std::uint64_t seed) : udp_(std::move(io)), io_(udp_), seed_(seed) {}
  /// Sends what the simulated link still holds, so that a goodbye is not lost with it.
  ~Network() { release(); }

  void setConditions(const transport::LinkConditions& up, const transport::LinkConditions& down);
  /// Starts anew for a connection, on `stream` if that is given.
  void open(std::span<const transport::Address> servers, std::shared_ptr<DatagramIo> stream = {});

  /// Where to send at this time.
  transport::DatagramSink& out(transport::Time now);
  void receive(transport::Time now, transport::DatagramSink& into);
  /// Passes on what the simulated link has held long enough.
  void flush(transport::Time now);

 private:
  struct Simulated {
    transport::LinkSimulator up, down;
    transport::LinkConditions askedUp, askedDown;
  };

  void release();

  std::shared_ptr<DatagramIo> udp_;
  std::shared_ptr<DatagramIo> io_;  // that, or a WebSocket
  std::uint64_t seed_;
  std::unique_ptr<Simulated> link_;
};

}  // namespace matchwood::client_detail
