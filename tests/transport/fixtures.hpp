// Peers on a virtual clock, shared by the transport's tests.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include <gtest/gtest.h>
#include <matchwood/transport/channel.hpp>
#include <matchwood/transport/link_simulator.hpp>
#include <matchwood/transport/netcode_client.hpp>
#include <matchwood/transport/netcode_server.hpp>

namespace matchwood::transport::test {

using namespace std::chrono_literals;
using Buffer = std::vector<std::uint8_t>;
using Buffers = std::vector<Buffer>;

inline Buffer copyOf(Bytes bytes) { return {bytes.begin(), bytes.end()}; }

/// Bytes that differ by place and by seed.
inline Buffer pattern(std::size_t size, std::uint32_t seed = 0) {
  Buffer bytes(size);
  for (std::uint8_t& byte : bytes) byte = (seed = seed * 1664525 + 1013904223) >> 24;
  return bytes;
}

inline Address addressOf(std::string_view text) { return Address::parse(text).value(); }
inline const Address serverAddress = Address::v4({127, 0, 0, 1}, 7777);
inline Address clientAddress(std::size_t index) { return Address::v4({127, 0, 0, 2}, 1000 + index); }

/// Keeps what is sent, for a test to deliver, change or repeat.
struct Capture : DatagramSink {
  void send(const Datagram& datagram) override {
    sent.push_back(copyOf(datagram.bytes));
    lastTo = datagram.to;
  }

  Buffers sent;
  Address lastTo;
};

/// A NETCODE server and its clients, joined by simulated links.
struct Network {
  explicit Network(NetcodeServerOptions options = {}) : server(reachable(std::move(options)), now) {}

  static NetcodeServerOptions reachable(NetcodeServerOptions options) {
    if (options.publicAddresses.empty()) options.publicAddresses = {serverAddress};
    return options;
  }

  NetcodeClient& add(Bytes ticket) {
    return clients.emplace_back(ticket, now, clientAddress(clients.size()));
  }
  NetcodeClient& add() { return add(server.issueTicket({}, now).bytes); }

  /// A client that has finished its handshake over perfect links.
  NetcodeClient& connect() {
    NetcodeClient& client = add();
    run(40ms);
    EXPECT_EQ(client.state(), ConnectionState::Connected);
    return client;
  }

  void toServer(const Address& from, Bytes bytes, DatagramSink& out) {
    if (auto connected = server.receive({from, serverAddress, bytes}, now, out))
      accepted.push_back(*connected);
  }

  void deliver() {
    while (auto datagram = up.receive(now)) {
      if (datagram->to == serverAddress) toServer(datagram->from, datagram->bytes, down.at(now));
    }
    while (auto datagram = down.receive(now))
      clients.at(datagram->to.port() - 1000).deliver(*datagram, now, up);
  }

  void run(Duration duration) {
    for (const Time end = now + duration; now < end;) {
      now += 10ms;
      for (NetcodeClient& client : clients) client.update(now, up.at(now));
      for (Accepted& peer : accepted) peer.connection->update(now, down.at(now));
      server.update(now, down.at(now));
      deliver();
    }
  }

  Time now{1h};
  NetcodeServer server;
  LinkSimulator up, down;
  std::deque<NetcodeClient> clients;
  std::vector<Accepted> accepted;
};

inline Buffers receiveAll(Connection& connection) {
  Buffers payloads;
  while (auto payload = connection.receive()) payloads.push_back(copyOf(payload->bytes));
  return payloads;
}

/// One segment of the reliable stream, as a peer could write it by hand.
inline Buffer segment(std::uint32_t offset, const Buffer& bytes) {
  Buffer all(6 + bytes.size());
  for (int i = 0; i < 4; ++i) all[i] = offset >> (8 * i);
  for (int i = 0; i < 2; ++i) all[4 + i] = bytes.size() >> (8 * i);
  std::ranges::copy(bytes, all.begin() + 6);
  return all;
}

}  // namespace matchwood::transport::test
