// The AF_XDP path, between network namespaces. The players' kernel checks each frame's addresses and
// checksums.
#include <gmock/gmock.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <sys/socket.h>

#include <csignal>

#include "e2e/support/server.hpp"
#include "process/udp_port.hpp"
#include "server/wire.hpp"

namespace matchwood::serving::xdp_test {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using transport::Address;
using transport::Datagram;
using transport::UdpSocket;
using Buffer = std::vector<std::uint8_t>;

Address at(std::string_view host, std::uint16_t port = 7777) {
  return Address::parseHost(host, port).value();
}

std::string refusalOf(std::string_view host, const std::string& interface, std::uint16_t port = 0) {
  try {
    const UdpPort opened{at(host, port), 1, interface};
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

#ifndef MATCHWOOD_HAS_XDP

TEST(Xdp, ABuildWithoutItSaysWhatItLacks) {
  EXPECT_THAT(refusalOf("127.0.0.1", "eth0"), HasSubstr("built without it, which takes libxdp-dev"));
  END_AS_MISSING("the other tests of AF_XDP need a build that has it");
}

#else

constexpr std::uint8_t payloadPrefix = 0x15, probePrefix = 0x17;

Buffer packet(std::size_t size, std::uint8_t prefix = payloadPrefix) {
  Buffer bytes(size);
  for (std::size_t index = 0; index < size; ++index) bytes[index] = prefix + index * size * 37;
  return bytes;
}

class Xdp : public e2e::Wire {
 protected:
  enum Way { Lost, Socket, Direct };

  void open(std::string_view host = "::") { port.emplace(at(host), 2, "wire"); }
  UdpSocket player(std::string_view host) {
    return asPlayer([&] { return UdpSocket::listen(at(host, 0)); });
  }

  /// Reads until those bytes come, and keeps the datagram's addresses.
  Way awaitAtServer(const Buffer& bytes) {
    Way way = Lost;
    e2e::eventually([&] {
      for (std::size_t queue = 0; queue < port->queueCount(); ++queue) {
        for (const Datagram& datagram : port->read(queue, room)) {
          if (!std::ranges::equal(datagram.bytes, bytes)) continue;
          way = queue < port->socketCount() ? Socket : Direct;
          last = {datagram.from, datagram.to};
          queuesUsed.insert(queue);
        }
      }
      return way != Lost;
    });
    return way;
  }
  Way up(UdpSocket& from, const Address& to, const Buffer& bytes = packet(40)) {
    from.send({{}, to, bytes});
    return awaitAtServer(bytes);
  }
  /// Answers the last datagram.
  Way down(UdpSocket& to, const Buffer& bytes = packet(90), std::chrono::milliseconds patience = 20s) {
    const std::uint64_t before = port->xdpTraffic().datagramsSent;
    const Datagram reply{last.to, last.from, bytes};
    port->outlet(thread++).send({&reply, 1});
    for (const auto end = transport::Time::clock::now() + patience; to.waitReadable(end);) {
      for (const Datagram& datagram : room.read(to)) {
        if (datagram.from == last.to && std::ranges::equal(datagram.bytes, bytes))
          return port->xdpTraffic().datagramsSent > before ? Direct : Socket;
      }
    }
    return Lost;
  }
  /// Each try has bytes of its own, so that one which comes late is not taken for the next.
  bool settlesOn(Way way, UdpSocket& to) {
    return e2e::eventually([&] { return down(to, packet(100 + thread % 1000), 100ms) == way; });
  }
  UdpSocket directPlayer(std::string_view host, std::string_view server) {
    UdpSocket socket = player(host);
    EXPECT_EQ(up(socket, at(server)), Direct);
    EXPECT_TRUE(settlesOn(Direct, socket));
    return socket;
  }
  static bool isAttached() { return run("ip link show wire").find("xdp") != std::string::npos; }

  std::optional<UdpPort> port;
  transport::ReceiveBatch room;
  Datagram last;
  std::set<std::size_t> queuesUsed;
  std::size_t thread = 0;
};

TEST_F(Xdp, CarriesEverySizeBothWaysOverIPv4AndIPv6OnEveryQueue) {
  open();
  for (const auto& [host, server] : {std::pair{"10.0.1.2", "10.0.1.1"}, {"fd00:1::2", "fd00:1::1"}}) {
    UdpSocket socket = directPlayer(host, server);
    EXPECT_EQ(last.from, socket.localAddress());
    EXPECT_EQ(last.to, at(server));
    for (const std::size_t size : {1U, 18U, 19U, 20U, 21U, 700U, 1224U, 1225U})
      EXPECT_EQ(up(socket, at(server), packet(size)), Direct) << size;
    // On a stalled machine the next hop can expire meanwhile.
    for (std::size_t size = 1; size <= transport::maxDatagramBytes; ++size)
      ASSERT_TRUE(e2e::eventually([&] { return down(socket, packet(size), 1s) == Direct; })) << size;
  }
  for (int count = 0; count < 200 && queuesUsed.size() < 4; ++count) {
    UdpSocket socket = player("10.0.1.2");
    ASSERT_EQ(up(socket, at("10.0.1.1")), Direct);
  }
  EXPECT_EQ(queuesUsed.size(), 4U);
  EXPECT_EQ(port->kernelDrops() + port->sendFailures(), 0U);
}

TEST_F(Xdp, AllButConnectionsPacketsGoToTheKernel) {
  run("ip address add 10.0.9.1/32 dev lo");
  runAsPlayer("ip route add default via 10.0.1.1");
  open();
  for (const auto& [host, server] : {std::pair{"10.0.1.2", "10.0.1.1"}, {"fd00:1::2", "fd00:1::1"}}) {
    UdpSocket socket = player(host), other = UdpSocket::listen(at(server, 0));
    for (const std::uint8_t prefix : {0, 0x13, int{probePrefix}, 0x1f})
      EXPECT_EQ(up(socket, at(server), packet(40, prefix)), Socket) << int{prefix};
    EXPECT_EQ(up(socket, at(server), {}), Socket);
    EXPECT_EQ(up(socket, at(server), packet(1280)), Socket);
    socket.send({{}, other.localAddress(), packet(40)});
    EXPECT_TRUE(other.waitReadable(transport::Time::clock::now() + 20s));
  }
  UdpSocket socket = player("10.0.1.2");
  EXPECT_EQ(up(socket, at("10.0.9.1")), Socket) << "an address that is not the interface's";
  run("ip address add 10.0.9.2/32 dev wire");
  EXPECT_TRUE(e2e::eventually([&] { return up(socket, at("10.0.9.2")) == Direct; }));
}

TEST_F(Xdp, FragmentsAndTaggedFramesGoToTheKernelAndALyingLengthGivesNoBytes) {
  run("ip link set wire address 02:00:00:00:00:01");
  open();
  const int raw = asPlayer([] { return socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0); });
  const unsigned index = asPlayer([] { return if_nametoindex("wire"); });
  const auto send = [&](const Buffer& tag, int fragment, const Buffer& content) {
    Buffer ip{0x45, 0, 0, 0, 0, 1, 0, 0, 64, 17, 0, 0, 10, 0, 1, 2, 10, 0, 1, 1};
    const auto set = [&](std::size_t place, std::size_t value) {
      ip[place] = value >> 8U, ip[place + 1] = value;
    };
    set(2, ip.size() + content.size());
    set(6, fragment);
    std::size_t sum = 0;
    for (std::size_t place = 0; place < ip.size(); place += 2) sum += ip[place] * 256 + ip[place + 1];
    set(10, ~(sum % 0xffff));
    Buffer frame{2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2};
    for (const Buffer& part : {tag, Buffer{8, 0}, ip, content})
      frame.insert(frame.end(), part.begin(), part.end());
    const sockaddr_ll to{.sll_family = AF_PACKET, .sll_ifindex = static_cast<int>(index)};
    EXPECT_GT(sendto(raw, frame.data(), frame.size(), 0, reinterpret_cast<const sockaddr*>(&to), sizeof to),
              0);
  };
  // From port 9 to 7777, with 8 bytes.
  const auto udp = [](std::uint8_t length) {
    return Buffer{0, 9, 0x1e, 0x61, 0, length, 0, 0, payloadPrefix, 1, 2, 3, 4, 5, 6, 7};
  };
  const Buffer bytes{payloadPrefix, 1, 2, 3, 4, 5, 6, 7};

  send({}, 0, udp(16));
  EXPECT_EQ(awaitAtServer(bytes), Direct);
  send({0x81, 0, 0x20, 0}, 0, udp(16));  // a priority, in VLAN 0
  EXPECT_EQ(awaitAtServer(bytes), Socket);
  send({}, 0x2000, udp(32));
  send({}, 2, udp(0));
  Buffer joined = bytes;
  std::ranges::copy(udp(0), std::back_inserter(joined));
  EXPECT_EQ(awaitAtServer(joined), Socket);
  for (const std::uint8_t length : {0, 7, 17, 255}) {
    send({}, 0, udp(length));
    EXPECT_EQ(awaitAtServer({}), Direct) << int{length};
  }
  close(raw);
}

TEST_F(Xdp, PeersThatCameAnotherWayAreAnsweredThatWay) {
  link("other", 2);
  open();
  UdpSocket direct = directPlayer("10.0.1.2", "10.0.1.1");
  EXPECT_TRUE(e2e::eventually([&] {
    return up(direct, at("10.0.1.1"), packet(40, probePrefix)) == Socket && down(direct) == Socket;
  }));
  EXPECT_TRUE(settlesOn(Direct, direct));

  UdpSocket local = UdpSocket::listen(at("127.0.0.1", 0)), elsewhere = player("10.0.2.2");
  for (const auto& [socket, server] : {std::pair{&local, "127.0.0.1"}, {&elsewhere, "10.0.2.1"}}) {
    EXPECT_EQ(up(*socket, at(server)), Socket);
    // Until well after the path has forgotten how they came, and has only the routes to go by.
    const auto end = transport::Time::clock::now() + 1300ms;
    e2e::eventually(
        [&, polled = socket] { return down(*polled) != Socket || transport::Time::clock::now() > end; });
    EXPECT_EQ(down(*socket), Socket) << server;
  }
}

TEST_F(Xdp, RepliesFollowTheKernelsRoutesAndNeighbours) {
  link("other", 2);
  runAsPlayer(
      "ip link set lo up; ip address add 10.0.7.7/32 dev lo; ip address add fd00:7::7/128 nodad dev lo");
  run("ip route add 10.0.7.0/24 via 10.0.1.2; ip route add fd00:7::/64 via fd00:1::2");
  open();
  directPlayer("fd00:7::7", "fd00:1::1");
  UdpSocket socket = directPlayer("10.0.7.7", "10.0.1.1");

  runAsPlayer("ip link set wire address 02:00:00:00:00:07");
  run("for host in 10.0.1.2 fd00:1::2; do ip neighbour replace $host lladdr 02:00:00:00:00:07 dev wire; "
      "done");
  EXPECT_TRUE(settlesOn(Direct, socket));

  run("ip route replace 10.0.7.0/24 via 10.0.2.2");
  runAsPlayer("for each in /proc/sys/net/ipv4/conf/*/rp_filter; do echo 0 >$each; done");
  std::size_t inARow = 0;
  EXPECT_TRUE(e2e::eventually([&] { return (inARow = down(socket) == Socket ? inARow + 1 : 0) == 40; }));
  run("ip route replace 10.0.7.0/24 via inet6 fd00:1::2 dev wire");
  EXPECT_TRUE(settlesOn(Direct, socket));

  run("ip route replace 10.0.7.0/24 via 10.0.2.2; ip link delete wire; ip address add 10.0.1.1/32 dev lo");
  EXPECT_TRUE(settlesOn(Socket, socket));
}

TEST_F(Xdp, AFullRingCountsWhatItDropsAndALongBurstIsSentWhole) {
  open("10.0.1.1");
  UdpSocket socket = directPlayer("10.0.1.2", "10.0.1.1");
  const Buffer bytes = packet(30);
  constexpr std::size_t count = 3000;
  for (std::size_t sent = 0; sent < count; ++sent) socket.send({{}, at("10.0.1.1"), bytes});
  std::size_t read = 0;
  e2e::eventually([&] {
    for (std::size_t queue = 0; queue < port->queueCount(); ++queue) read += port->read(queue, room).size();
    return read + port->kernelDrops() >= count;
  });
  EXPECT_GT(port->kernelDrops(), 0U);
  EXPECT_EQ(read + port->kernelDrops(), count);
  EXPECT_EQ(up(socket, at("10.0.1.1")), Direct);

  const std::uint64_t before = port->traffic().datagramsSent;
  port->outlet(0).send(std::vector<Datagram>(count, {last.to, last.from, bytes}));
  EXPECT_EQ(port->traffic().datagramsSent - before, count);
  EXPECT_TRUE(e2e::eventually([&] {
    room.drain(socket, [](const Datagram& /*datagram*/) {});
    return socket.traffic().datagramsReceived + socket.kernelDrops() > count;
  }));
}

TEST_F(Xdp, ADriverWithoutXdpGetsTheKernelsOwn) {
  run("ip link add bridge type bridge; ip link set wire master bridge; ip address flush dev wire;"
      "ip address add 10.0.1.1/24 dev bridge; ip link set bridge up");
  port.emplace(at("0.0.0.0"), 1, "bridge");
  directPlayer("10.0.1.2", "10.0.1.1");
}

TEST_F(Xdp, RefusesWhereItCannotRunAndSaysWhy) {
  EXPECT_EQ(refusalOf("::", "nothing"), "cannot use AF_XDP on \"nothing\": there is no such interface");
  EXPECT_THAT(refusalOf("::", std::string(100, 'w')), HasSubstr("no such interface"));
  EXPECT_THAT(refusalOf("::", "lo"), HasSubstr("no Ethernet interface"));
  EXPECT_THAT(refusalOf("127.0.0.1", "wire"),
              HasSubstr("bound to 127.0.0.1, which is none of its addresses"));

  e2e::Process unprivileged{{"setpriv", "--bounding-set=-all", "--inh-caps=-all", e2e::arenaProgram,
                             "--bind=10.0.1.1", "--http-bind=127.0.0.1", "--xdp-interface=wire"}};
  EXPECT_EQ(unprivileged.wait(), 1);
  EXPECT_THAT(unprivileged.output(), HasSubstr("The server needs CAP_NET_ADMIN"));
  EXPECT_FALSE(isAttached());

  open();
  open();  // at once, while the kernel still holds the first one's queues
  EXPECT_THAT(refusalOf("::", "wire", 7777), HasSubstr("already in use"));
  EXPECT_THAT(refusalOf("::", "wire"), HasSubstr("already has an XDP program"));
  directPlayer("10.0.1.2", "10.0.1.1");
}

/// A client that calls the API from the server's side, and plays from the other.
struct RemoteIo final : DatagramIo {
  void open(std::span<const Address> /*servers*/) override { socket = reopen(); }
  void send(const Datagram& datagram) override { socket->send({{}, datagram.to, datagram.bytes}); }
  void drain(transport::DatagramSink& into) override {
    room.drain(*socket, [&](const Datagram& datagram) { into.send(datagram); });
  }

  std::function<UdpSocket()> reopen;
  std::optional<UdpSocket> socket;
  transport::ReceiveBatch room;
};

TEST_F(Xdp, APlayerPlaysOnThroughANewPortAKillAndARestart) {
  const e2e::TempFolder state;
  std::optional<e2e::Server> server;
  const auto start = [&] {
    server.emplace(
        e2e::arenaProgram,
        e2e::Strings{"--bind=::", "--http-bind=127.0.0.1", "--public-address=10.0.1.1", "--udp-port=7777",
                     "--http-port=7780", "--xdp-interface=wire", "--state=" + state.path()});
  };
  start();
  EXPECT_THAT(server->output(), HasSubstr("AF_XDP is on: interface=wire queues=4 mode=native"));
  const auto io = std::make_shared<RemoteIo>();
  io->reopen = [this] { return player("10.0.1.2"); };
  e2e::Player client{{.url = server->api.url, .io = io, .webSocketFallback = false}};
  client.join({.match = "arena"});
  client.awaitPlay();
  const std::string match = client.matchId();
  const auto playsDirect = [&] {
    const auto count = [&](const std::string& direction) {
      return server->metric("matchwood_xdp_datagrams_total{direction=\"" + direction + "\"}");
    };
    const double sent = count("sent"), received = count("received");
    return client.playUntil([&] {
      client.playFor(100ms);
      return count("sent") > sent + 5 && count("received") > received + 5;
    }) && client.stillPlays();
  };
  EXPECT_TRUE(playsDirect());
  io->open({});
  EXPECT_TRUE(client.stillPlays());

  for (const int signal : {SIGKILL, SIGUSR2}) {
    EXPECT_TRUE(isAttached());
    server->signal(signal);
    client.playUntil([&] { return !server->running(); });
    EXPECT_TRUE(e2e::eventually([] { return !isAttached(); }));
    start();
    EXPECT_TRUE(playsDirect()) << signal;
    EXPECT_EQ(client.matchId(), match);
  }
}

#endif

}  // namespace matchwood::serving::xdp_test
