// A client's WebSocket. Its messages pass through the client's network as datagrams do, so that a simulated
// link delays and loses them alike.
#pragma once

#include <deque>

#include "matchwood/client/io.hpp"

namespace matchwood::client_detail {

class WebSocketLink final : public transport::Connection, public DatagramIo {
 public:
  /// Starts to connect to the server at `url`. Throws `std::runtime_error` if it cannot.
  WebSocketLink(Http& http, const std::string& url, std::string_view ticket, transport::Time now);

  /// Takes a message that has come through the network.
  void deliver(transport::Bytes message, transport::Time now);

  // Towards the client.
  std::optional<transport::Payload> receive() override;
  bool send(transport::Bytes payload, transport::Time now, transport::DatagramSink& out) override;
  void update(transport::Time now, transport::DatagramSink& out) override;
  void close(transport::DatagramSink& out) override { socket_.close(out); }
  transport::ConnectionState state() const override { return socket_.state(); }
  transport::Traffic traffic() const override { return socket_.traffic(); }

  // Towards the network.
  void open(std::span<const transport::Address> /*servers*/) override {}
  void send(const transport::Datagram& datagram) override { socket_.send(datagram.bytes, now_, *this); }
  void drain(transport::DatagramSink& into) override;

  /// Sets the time of what `drain` gives.
  void at(transport::Time now) { now_ = now; }
  void setTimeout(transport::Duration timeout) { socket_.setTimeout(timeout); }
  /// Closes the stream without a goodbye, so that the seat stays.
  void cut() { socket_.abandon(); }

 private:
  transport::Time now_;
  transport::WebSocketConnection socket_;
  std::deque<std::pair<std::vector<std::uint8_t>, transport::Time>> arrived_;
  std::vector<std::uint8_t> current_;
};

}  // namespace matchwood::client_detail
