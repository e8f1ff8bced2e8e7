// Real sockets, which send only to one another over loopback.
#include <thread>

#include <matchwood/transport/udp_socket.hpp>

#include "support/missing.hpp"
#include "transport/fixtures.hpp"

#ifdef MATCHWOOD_PORTABLE_SOCKETS
#define Sockets PortableSockets
#endif

namespace matchwood::transport::test {

class Sockets : public testing::Test {
 protected:
  static UdpSocket listenOn(std::string_view host) {
    return UdpSocket::listen(Address::parseHost(host).value());
  }
  static UdpSocket reaching(const Address& address) { return UdpSocket::toReach({&address, 1}); }
  static bool hasIPv6() {
    try {
      listenOn("::1");
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  /// Reads until `count` datagrams have come, or none does for five seconds.
  Buffers await(UdpSocket& socket, std::size_t count) {
    Buffers all;
    while (all.size() < count && socket.waitReadable(Time::clock::now() + 5s)) {
      batch.drain(socket, [&](const Datagram& datagram) {
        all.push_back(copyOf(datagram.bytes));
        last = datagram;
      });
    }
    return all;
  }

  /// A datagram to `host` reaches the socket, and the reply comes back from that same address.
  void expectEcho(UdpSocket& listener, std::string_view host) {
    const Address target = Address::parseHost(host, listener.localAddress().port()).value();
    UdpSocket sender = reaching(target);
    sender.send({{}, target, pattern(10)});
    ASSERT_EQ(await(listener, 1), Buffers{pattern(10)}) << host;
    listener.send({last.to, last.from, pattern(20)});
    ASSERT_EQ(await(sender, 1), Buffers{pattern(20)}) << host;
    EXPECT_EQ(last.from.toString(), target.toString());
  }

  ReceiveBatch batch;
  Datagram last;
  UdpSocket server = listenOn("127.0.0.1");
  UdpSocket client = reaching(server.localAddress());
};

TEST_F(Sockets, BatchesCarryMoreThanTheirCapacityInOrder) {
  Buffers sent;
  {
    SendBatch out{client};
    for (int i = 0; i < 150; ++i)
      out.send({{}, server.localAddress(), sent.emplace_back(pattern(i < 140 ? i : maxDatagramBytes, i))});
  }
  EXPECT_EQ(await(server, 150), sent);
  EXPECT_EQ(last.from, client.localAddress());
  EXPECT_EQ(last.to, server.localAddress());
  EXPECT_EQ(server.traffic().datagramsReceived, 150U);
  EXPECT_EQ(server.traffic().bytesReceived, client.traffic().bytesSent);
}

TEST_F(Sockets, WorkersSendAtOnceEachWithItsOwnBatch) {
  const auto work = [&] {
    SendBatch out{client};
    for (int i = 0; i < 70; ++i) out.send({{}, server.localAddress(), pattern(50)});
  };
  const std::jthread first{work};
  const std::jthread second{work};
  EXPECT_EQ(await(server, 140), std::vector(140, pattern(50)));
}

TEST_F(Sockets, ARefusedDatagramIsCountedAndTheRestStillGo) {
  SendBatch out{client};
  for (const Address& to :
       {server.localAddress(), server.localAddress().withPort(0), server.localAddress()}) {
    out.send({{}, to, pattern(5)});
  }
  out.flush();
  EXPECT_EQ(await(server, 2).size(), 2U);
  EXPECT_EQ(client.sendFailures(), 1U);
}

TEST_F(Sockets, AnOversizedDatagramIsNotCutToAValidSize) {
  client.send({{}, server.localAddress(), pattern(5000)});
  EXPECT_GT(await(server, 1).at(0).size(), maxDatagramBytes);
}

TEST_F(Sockets, AnEmptySocketNeverBlocksAReadAndWaitsOutItsDeadline) {
  EXPECT_TRUE(batch.read(server).empty());
  EXPECT_FALSE(server.waitReadable(Time::min()));
  const Time deadline = Time::clock::now() + 3ms;
  EXPECT_FALSE(server.waitReadable(deadline));
  EXPECT_GE(Time::clock::now(), deadline);
}

TEST_F(Sockets, APortInUseIsOneLine) {
  try {
    UdpSocket::listen(server.localAddress());
    FAIL() << "bound twice";
  } catch (const std::runtime_error& error) {
    EXPECT_EQ(error.what(),
              "UDP port " + std::to_string(server.localAddress().port()) + " on 127.0.0.1 is already in use");
  }
}

TEST_F(Sockets, AClientOfALoopbackServerBindsLoopback) { EXPECT_TRUE(client.localAddress().isLoopback()); }

TEST_F(Sockets, TheIPv6WildcardServesBothFamilies) {
  if (!hasIPv6()) END_AS_MISSING("loopback has no IPv6 address");
  UdpSocket both = listenOn("::");
  expectEcho(both, "::1");
  expectEcho(both, "127.0.0.1");
}

TEST_F(Sockets, AClientConnectsThroughASimulatorInFrontOfItsSocket) {
  Time now;
  NetcodeServer netcode{{.publicAddresses = {server.localAddress()}}, now};
  NetcodeClient player{netcode.issueTicket({}, now).bytes, now};
  LinkSimulator uplink{{.delay = 50ms, .loss = 0.3}};
  std::optional<Accepted> accepted;
  for (; player.state() == ConnectionState::Connecting; now += 10ms) {
    player.update(now, uplink.at(now));
    uplink.forward(now, client);
    server.waitReadable(Time::clock::now() + 1ms);
    batch.drain(server, [&](const Datagram& datagram) {
      if (auto connected = netcode.receive(datagram, now, server)) accepted = connected;
    });
    batch.drain(client, [&](const Datagram& datagram) { player.deliver(datagram, now, uplink); });
  }
  EXPECT_EQ(player.state(), ConnectionState::Connected);
  EXPECT_EQ(accepted.value().address, client.localAddress());
  EXPECT_GE(now, Time{100ms});
}

#if defined(__linux__) && !defined(MATCHWOOD_PORTABLE_SOCKETS)

TEST_F(Sockets, AWildcardRepliesFromTheAddressThatWasAsked) {
  UdpSocket any = listenOn("0.0.0.0");
  expectEcho(any, "127.0.0.5");
  if (!hasIPv6()) END_AS_MISSING("loopback has no IPv6 address");
  UdpSocket both = listenOn("::");
  expectEcho(both, "127.0.0.6");
}

TEST_F(Sockets, ThoseThatListenTogetherShareOutTheSendersAndKeepOthersOffThePort) {
  std::vector<UdpSocket> all = UdpSocket::listenTogether(addressOf("127.0.0.1:0"), 3);
  ASSERT_EQ(all.size(), 3U);
  const Address port = all.front().localAddress();
  EXPECT_THROW(UdpSocket::listen(port), std::runtime_error);
  EXPECT_THROW(UdpSocket::listenTogether(port, 3), std::runtime_error);
  EXPECT_THROW(UdpSocket::listenTogether(Address::v4({}, port.port()), 2), std::runtime_error);

  for (int i = 0; i < 100; ++i) reaching(port).send({{}, port, pattern(10)});
  for (UdpSocket& socket : all) {
    EXPECT_EQ(socket.localAddress(), port);
    EXPECT_FALSE(await(socket, 1).empty());
  }
}

TEST_F(Sockets, KernelDropsAreCounted) {
  UdpSocket small = UdpSocket::listen(addressOf("127.0.0.1:0"), 4096);
  EXPECT_LT(small.receiveBufferBytes(), server.receiveBufferBytes());
  for (int i = 0; i < 100; ++i) client.send({{}, small.localAddress(), pattern(1000)});
  const std::uint64_t dropped = small.kernelDrops();
  EXPECT_GT(dropped, 50U);
  EXPECT_EQ(await(small, 100 - dropped).size(), 100 - dropped);
}

#endif

}  // namespace matchwood::transport::test
