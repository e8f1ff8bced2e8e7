// The server's CPU for one packet in and one out per client. Clients run in the same thread, off the clock.
//
//   sockets/matchwood  read, route, open, ack, seal and send, over loopback
//   sockets/floor      the same sockets and ciphers with no connections or channels
//   memory/matchwood   route, open, ack and seal, with no sockets
#include <sodium.h>
#include <sys/resource.h>

#include <cstring>
#include <ctime>
#include <deque>

#include <benchmark/benchmark.h>
#include <matchwood/transport/channel.hpp>
#include <matchwood/transport/link_simulator.hpp>
#include <matchwood/transport/netcode_client.hpp>
#include <matchwood/transport/netcode_server.hpp>
#include <matchwood/transport/tray.hpp>
#include <matchwood/transport/udp_socket.hpp>

namespace {

using namespace matchwood::transport;

constexpr std::size_t inputBytes = 50;
constexpr std::size_t snapshotBytes = 150;
constexpr std::size_t tagBytes = crypto_aead_chacha20poly1305_ietf_ABYTES;
constexpr int packetsPerSecond = 30;
constexpr Address loopback = Address::v4({127, 0, 0, 1}, 0);

double cpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// Times `serve`, which answers every client once and returns how many packets it took.
void measure(benchmark::State& state, const auto& runClients, const auto& serve) {
  const auto clients = static_cast<std::size_t>(state.range(0));
  double total = 0;
  for ([[maybe_unused]] auto round : state) {
    runClients();
    const double start = cpuSeconds();
    const std::size_t served = serve();
    const double spent = cpuSeconds() - start;
    if (served != clients)
      return state.SkipWithError("datagrams were lost: raise net.core.rmem_max to 4 MiB");
    state.SetIterationTime(spent);
    total += spent;
  }
  const double perRound = total / static_cast<double>(state.iterations());
  state.counters["ns_per_exchange"] = perRound / static_cast<double>(clients) * 1e9;
  state.counters["core_share"] = perRound * packetsPerSecond;
}

/// Takes and acknowledges what has come, and sends one packet.
std::size_t exchange(Connection& connection, Channel& channel, std::size_t size, Time now,
                     DatagramSink& out) {
  std::size_t count = 0;
  PacketHeader header;
  for (; auto payload = connection.receive(); ++count) {
    std::memcpy(static_cast<void*>(&header), payload->bytes.data(), sizeof header);
    const Receipt receipt = channel.receive(header, payload->arrived);
    channel.readReliable(receipt.sequence, {});
    channel.acknowledge(receipt.sequence);
    benchmark::DoNotOptimize(channel.nextMessage());
  }
  std::array<std::uint8_t, snapshotBytes> packet{};
  header = channel.beginPacket(now).header;
  std::memcpy(packet.data(), &header, sizeof header);
  channel.writeReliable(MutableBytes{packet}.subspan(sizeof header));
  connection.send(Bytes{packet}.first(size), now, out);
  connection.update(now, out);
  return count;
}

/// A server and its clients, connected in memory under the given addresses.
struct Crowd {
  Crowd(const Address& serverAddress, const std::vector<Address>& clientAddresses)
      : server({.publicAddresses = {serverAddress}}, now),
        clientChannels(clientAddresses.size()),
        serverChannels(clientAddresses.size()) {
    LinkSimulator link;
    for (const Address& address : clientAddresses) {
      NetcodeClient& client = clients.emplace_back(server.issueTicket({}, now).bytes, now, address);
      client.update(now, link);
      while (auto datagram = link.receive(now)) {
        if (datagram->to == address) {
          client.deliver(*datagram, now, link);
        } else if (auto accepted = server.receive(*datagram, now, link)) {
          connections.push_back(accepted->connection);
        }
      }
    }
  }

  void sendInput(std::size_t i, DatagramSink& out) {
    exchange(clients[i], clientChannels[i], inputBytes, now, out);
  }

  std::size_t tick(DatagramSink& out) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < connections.size(); ++i)
      count += exchange(*connections[i], serverChannels[i], snapshotBytes, now, out);
    server.update(now, out);
    now += std::chrono::microseconds{1'000'000 / packetsPerSecond};
    return count;
  }

  Time now;
  NetcodeServer server;
  std::deque<NetcodeClient> clients;
  std::vector<std::shared_ptr<Connection>> connections;
  std::vector<Channel> clientChannels, serverChannels;
};

struct LoopbackSockets {
  explicit LoopbackSockets(std::size_t count) {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    while (clients.size() < count)
      addresses.push_back(clients.emplace_back(UdpSocket::toReach({&loopback, 1})).localAddress());
  }

  UdpSocket server = UdpSocket::listen(loopback);
  std::vector<UdpSocket> clients;
  std::vector<Address> addresses;
  ReceiveBatch in;
  SendBatch out{server};
};

/// Visits 0 to count - 1 out of order, as packets arrive.
std::size_t scattered(std::size_t i, std::size_t count) { return i * 7919 % count; }

void overSockets(benchmark::State& state) {
  LoopbackSockets sockets(state.range(0));
  Crowd crowd{sockets.server.localAddress(), sockets.addresses};
  const auto runClients = [&] {
    for (std::size_t turn = 0; turn < sockets.clients.size(); ++turn) {
      const std::size_t i = scattered(turn, sockets.clients.size());
      UdpSocket& socket = sockets.clients[i];
      sockets.in.drain(
          socket, [&](const Datagram& datagram) { crowd.clients[i].deliver(datagram, crowd.now, socket); });
      crowd.sendInput(i, socket);
    }
  };
  measure(state, runClients, [&] {
    sockets.in.drain(sockets.server, [&](const Datagram& datagram) {
      crowd.server.receive(datagram, crowd.now, sockets.out);
    });
    const std::size_t count = crowd.tick(sockets.out);
    sockets.out.flush();
    return count;
  });
}

void floorOverSockets(benchmark::State& state) {
  LoopbackSockets sockets(state.range(0));
  const auto key = randomBytes<32>();
  const auto associated = randomBytes<22>();
  const std::array<std::uint8_t, 12> nonce{};
  const auto seal = [&](MutableBytes bytes) {
    crypto_aead_chacha20poly1305_ietf_encrypt(bytes.data(), nullptr, bytes.data(), bytes.size() - tagBytes,
                                              associated.data(), associated.size(), nullptr, nonce.data(),
                                              key.data());
    return bytes;
  };
  std::array<std::uint8_t, inputBytes + tagBytes> input{};
  std::array<std::uint8_t, snapshotBytes + tagBytes> snapshot{};
  seal(input);
  const auto runClients = [&] {
    for (std::size_t turn = 0; turn < sockets.clients.size(); ++turn) {
      UdpSocket& socket = sockets.clients[scattered(turn, sockets.clients.size())];
      sockets.in.read(socket);
      socket.send({{}, sockets.server.localAddress(), input});
    }
  };
  measure(state, runClients, [&] {
    std::size_t opened = 0;
    sockets.in.drain(sockets.server, [&](const Datagram& datagram) {
      if (datagram.bytes.size() != input.size()) return;
      opened += crypto_aead_chacha20poly1305_ietf_decrypt(
                    snapshot.data(), nullptr, nullptr, datagram.bytes.data(), datagram.bytes.size(),
                    associated.data(), associated.size(), nonce.data(), key.data()) == 0;
    });
    for (const Address& address : sockets.addresses) sockets.out.send({{}, address, seal(snapshot)});
    sockets.out.flush();
    return opened;
  });
}

void inMemory(benchmark::State& state) {
  std::vector<Address> addresses(state.range(0));
  for (std::size_t i = 0; i < addresses.size(); ++i) addresses[i] = loopback.withPort(i);
  Crowd crowd{Address::v4({127, 0, 0, 2}, 1), addresses};
  Tray up, down;
  const auto runClients = [&] {
    down.empty([&](const Datagram& datagram) {
      crowd.clients[datagram.to.port()].deliver(datagram, crowd.now, up);
    });
    for (std::size_t turn = 0; turn < addresses.size(); ++turn)
      crowd.sendInput(scattered(turn, addresses.size()), up);
  };
  measure(state, runClients, [&] {
    up.empty([&](const Datagram& datagram) { crowd.server.receive(datagram, crowd.now, down); });
    return crowd.tick(down);
  });
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(400)->Arg(4096)->UseManualTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK(overSockets)->Name("sockets/matchwood")->Apply(sizes);
BENCHMARK(floorOverSockets)->Name("sockets/floor")->Apply(sizes);
BENCHMARK(inMemory)->Name("memory/matchwood")->Apply(sizes);

}  // namespace

BENCHMARK_MAIN();
