#include <matchwood/transport/udp_socket.hpp>

#include <algorithm>
#include <atomic>
#include <optional>
#include <stdexcept>

#include <asio/io_context.hpp>
#include <asio/ip/udp.hpp>
#include <asio/ip/v6_only.hpp>

#include "socket/calls.hpp"
#include "socket/totals.hpp"

namespace matchwood::transport {
namespace {

using asio::ip::udp;

udp::endpoint toEndpoint(const Address& address) {
  const asio::ip::address_v6 host{address.octets()};
  if (address.isV4()) return {asio::ip::make_address_v4(asio::ip::v4_mapped, host), address.port()};
  return {host, address.port()};
}

std::string explainOpenFailure(const Address& address, const asio::error_code& error) {
  const std::string port = "UDP port " + std::to_string(address.port()) + " on " + address.host();
  if (error == asio::error::address_in_use && address.port() != 0) return port + " is already in use";
  return "cannot open " + (address.port() == 0 ? "a UDP socket on " + address.host() : port) + ": " +
         error.message();
}

/// The narrowest address from which all of `servers` can be reached.
Address addressToReach(std::span<const Address> servers) {
  const bool local = std::ranges::all_of(servers, &Address::isLoopback);
  if (std::ranges::all_of(servers, &Address::isV4))
    return local ? Address::v4({127, 0, 0, 1}, 0) : Address::v4({}, 0);
  return local && std::ranges::none_of(servers, &Address::isV4) ? servers.front().withPort(0) : Address{};
}

/// Asks for buffers of `size`, and returns the receive buffer that the kernel granted.
std::size_t enlargeBuffers(udp::socket& socket, int size) {
  asio::error_code refusal;  // Not a failure: the socket works with less.
  // NOLINTBEGIN(bugprone-unused-return-value)
  socket.set_option(udp::socket::receive_buffer_size{size}, refusal);
  socket.set_option(udp::socket::send_buffer_size{size}, refusal);
  // NOLINTEND(bugprone-unused-return-value)
  udp::socket::receive_buffer_size granted;
  socket.get_option(granted);
  return granted.value();
}

int bufferSizeOf(std::size_t bytes) { return static_cast<int>(std::min(bytes, std::size_t{1} << 30)); }

}  // namespace

struct UdpSocket::State {
  /// Only a server's socket has `bufferBytes`. One that `joins` shares a port with those that are bound to
  /// it.
  State(const Address& address, std::optional<int> bufferBytes, bool joins = false) try {
    asio::io_context context;
    const udp::endpoint endpoint = toEndpoint(address);
    udp::socket socket{context, endpoint.protocol()};
    socket.non_blocking(true);
    if (!address.isV4()) socket.set_option(asio::ip::v6_only{false});
    if (bufferBytes) receiveBufferBytes = enlargeBuffers(socket, *bufferBytes);
    native = {socket.native_handle(), address, bufferBytes && address.isWildcard()};
    sockets::configure(native);
    if (joins) sockets::sharePort(native);
    socket.bind(endpoint);
    native.local = address.withPort(socket.local_endpoint().port());
    // Left in Asio's reactor, every datagram would wake an epoll set that nobody waits on, which costs a
    // tenth of a send.
    socket.release();
  } catch (const asio::system_error& error) {
    throw std::runtime_error(explainOpenFailure(address, error.code()));
  }
  ~State() { sockets::close(native); }

  sockets::Native native;
  std::size_t receiveBufferBytes = 0;
  SharedTotals sent, received;
  std::atomic<std::uint64_t> sendFailures = 0;
};

UdpSocket UdpSocket::listen(const Address& address, std::size_t bufferBytes) {
  return UdpSocket{std::make_unique<State>(address, bufferSizeOf(bufferBytes))};
}

std::vector<UdpSocket> UdpSocket::listenTogether(const Address& address, std::size_t count,
                                                 std::size_t bufferBytes) {
  // The first is bound before it offers to share, and so fails if anything else has the port.
  std::vector<UdpSocket> all;
  all.push_back(listen(address, bufferBytes));
  const sockets::Native first = all.front().state_->native;
  if (count < 2 || !sockets::sharePort(first)) return all;
  while (all.size() < count)
    all.push_back(UdpSocket{std::make_unique<State>(first.local, bufferSizeOf(bufferBytes), true)});
  return all;
}

UdpSocket UdpSocket::toReach(std::span<const Address> servers) {
  try {
    return UdpSocket{std::make_unique<State>(addressToReach(servers), std::nullopt)};
  } catch (const std::runtime_error&) {
    // A machine without IPv6 can still reach the IPv4 addresses among them.
    const auto isV4 = [](const Address& address) { return address.isV4(); };
    if (std::ranges::all_of(servers, isV4) || std::ranges::none_of(servers, isV4)) throw;
    return UdpSocket{std::make_unique<State>(Address::v4({}, 0), std::nullopt)};
  }
}

UdpSocket::UdpSocket(std::unique_ptr<State> state) : state_(std::move(state)) {}
UdpSocket::~UdpSocket() = default;
UdpSocket::UdpSocket(UdpSocket&&) noexcept = default;
UdpSocket& UdpSocket::operator=(UdpSocket&&) noexcept = default;

void UdpSocket::send(const Datagram& datagram) { send({&datagram, 1}); }

void UdpSocket::send(std::span<const Datagram> datagrams) {
  while (!datagrams.empty()) {
    const std::size_t count = sockets::sendSome(state_->native, datagrams);
    state_->sent.add(datagrams.first(count));
    if (count == 0) state_->sendFailures.fetch_add(1, std::memory_order_relaxed);
    datagrams = datagrams.subspan(std::max<std::size_t>(count, 1));
  }
}

bool UdpSocket::waitReadable(Time deadline) const {
  const Time now = Time::clock::now();
  return sockets::waitReadable(state_->native, std::max(deadline, now) - now);
}

const Address& UdpSocket::localAddress() const { return state_->native.local; }

std::size_t UdpSocket::receiveBufferBytes() const { return state_->receiveBufferBytes; }
std::uint64_t UdpSocket::kernelDrops() const { return sockets::kernelDrops(state_->native); }
std::uint64_t UdpSocket::sendFailures() const { return state_->sendFailures; }

Traffic UdpSocket::traffic() const {
  return {state_->sent.datagrams, state_->sent.bytes, state_->received.datagrams, state_->received.bytes};
}

struct ReceiveBatch::State {
  std::unique_ptr<sockets::Reader> reader = sockets::makeReader();
};

ReceiveBatch::ReceiveBatch() : state_(std::make_unique<State>()) {}
ReceiveBatch::~ReceiveBatch() = default;
ReceiveBatch::ReceiveBatch(ReceiveBatch&&) noexcept = default;
ReceiveBatch& ReceiveBatch::operator=(ReceiveBatch&&) noexcept = default;

std::span<const Datagram> ReceiveBatch::read(UdpSocket& socket) {
  const std::span<const Datagram> datagrams = state_->reader->read(socket.state_->native);
  socket.state_->received.add(datagrams);
  return datagrams;
}

SendBatch::SendBatch(BatchSink& socket) : socket_(socket) {
  datagrams_.reserve(capacity);
  bytes_.reserve(capacity * maxDatagramBytes);
}

void SendBatch::send(const Datagram& datagram) {
  // The gathered datagrams point into bytes_, so it may grow only while it is empty.
  if (datagrams_.size() == capacity || datagram.bytes.size() > bytes_.capacity() - bytes_.size()) flush();
  bytes_.insert(bytes_.end(), datagram.bytes.begin(), datagram.bytes.end());
  datagrams_.push_back({datagram.from, datagram.to, Bytes{bytes_}.last(datagram.bytes.size())});
}

void SendBatch::flush() {
  if (datagrams_.empty()) return;
  socket_.send(datagrams_);
  datagrams_.clear();
  bytes_.clear();
}

}  // namespace matchwood::transport
