// The least that any server of Matchwood's protocol must do: receive and open an input, and seal and send a
// snapshot, 30 times a second for each client, with a socket each. The server has core 0 and the clients
// core 1.
//
//   floor-bench CLIENTS SECONDS INPUT_BYTES SNAPSHOT_BYTES
#include <sched.h>
#include <sodium.h>
#include <sys/resource.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <matchwood/transport/udp_socket.hpp>
#include <thread>

namespace {

using namespace matchwood::transport;
using Clock = std::chrono::steady_clock;

constexpr int ticksPerSecond = 60;
constexpr std::chrono::nanoseconds timestep{1'000'000'000 / ticksPerSecond};
constexpr Address loopback = Address::v4({127, 0, 0, 1}, 0);
constexpr std::array<std::uint8_t, 32> key{1};
constexpr std::size_t associatedBytes = 22;

void pinTo(int core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(core, &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

double threadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

Bytes seal(MutableBytes bytes) {
  crypto_aead_chacha20poly1305_ietf_encrypt(bytes.data(), nullptr, bytes.data(),
                                            bytes.size() - crypto_aead_chacha20poly1305_ietf_ABYTES,
                                            key.data(), associatedBytes, nullptr, key.data(), key.data());
  return bytes;
}

bool open(Bytes sealed) {
  std::array<std::uint8_t, maxDatagramBytes> plain;
  return crypto_aead_chacha20poly1305_ietf_decrypt(plain.data(), nullptr, nullptr, sealed.data(),
                                                   sealed.size(), key.data(), associatedBytes, key.data(),
                                                   key.data()) == 0;
}

/// Each client reads and sends once in two ticks, at its own moment.
void runClients(const std::stop_token& stop, std::vector<UdpSocket>& clients, Address server,
                std::size_t inputBytes) {
  pinTo(1);
  constexpr std::size_t phases = 32;
  std::vector<std::uint8_t> input(inputBytes);
  seal(input);
  ReceiveBatch in;
  Clock::time_point due = Clock::now();
  for (std::size_t turn = 0; !stop.stop_requested(); ++turn) {
    for (std::size_t client = turn % phases; client < clients.size(); client += phases) {
      in.read(clients[client]);
      clients[client].send({{}, server, input});
    }
    std::this_thread::sleep_until(due += 2 * timestep / phases);
  }
}

void runServer(UdpSocket& socket, std::span<const Address> clients, int seconds, std::size_t snapshotBytes) {
  pinTo(0);
  std::vector<std::uint8_t> snapshot(snapshotBytes);
  ReceiveBatch in;
  SendBatch out{socket};
  std::vector<double> lateness;
  std::size_t opened = 0;
  const double cpuBefore = threadSeconds();
  const Clock::time_point start = Clock::now();
  for (int tick = 0; tick < seconds * ticksPerSecond; ++tick) {
    std::this_thread::sleep_until(start + tick * timestep);
    in.drain(socket, [&](const Datagram& datagram) { opened += open(datagram.bytes) ? 1 : 0; });
    for (std::size_t client = tick % 2; client < clients.size(); client += 2) {
      // Sixteen clients stand for a match.
      if (client % 32 < 2)
        lateness.push_back(
            std::chrono::duration<double, std::milli>(Clock::now() - start - tick * timestep).count());
      out.send({{}, clients[client], seal(snapshot)});
    }
    out.flush();
  }
  const double clientSeconds = static_cast<double>(clients.size()) * seconds;
  const double cpu = threadSeconds() - cpuBefore;
  std::ranges::sort(lateness);
  std::printf("{\"cpu_ms\": %.4f, \"lateness_p99_ms\": %.2f, \"inputs_per_client_second\": %.1f}\n",
              1000 * cpu / clientSeconds, lateness[lateness.size() * 99 / 100],
              static_cast<double>(opened) / clientSeconds);
}

}  // namespace

int main(int argc, char** argv) {
  const auto number = [&](int index) {
    int value = 0;
    if (argc == 5) std::from_chars(argv[index], argv[index] + std::strlen(argv[index]), value);
    return value;
  };
  const auto isSize = [](int bytes) { return bytes >= 16 && bytes <= static_cast<int>(maxDatagramBytes); };
  if (number(1) < 1 || number(2) < 1 || !isSize(number(3)) || !isSize(number(4)) || sodium_init() < 0) {
    std::fputs("usage: floor-bench CLIENTS SECONDS INPUT_BYTES SNAPSHOT_BYTES\n", stderr);
    return 2;
  }
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  UdpSocket server = UdpSocket::listen(loopback);
  std::vector<UdpSocket> clients;
  std::vector<Address> addresses(number(1));
  for (Address& address : addresses)
    address = clients.emplace_back(UdpSocket::toReach({&loopback, 1})).localAddress();
  const std::jthread crowd{runClients, std::ref(clients), server.localAddress(), number(3)};
  runServer(server, addresses, number(2), number(4));
}
