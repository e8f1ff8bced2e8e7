// The system calls on an open socket, which differ by platform. calls_linux.cpp moves a batch per call;
// calls_portable.cpp moves a datagram per call, with only what Winsock and POSIX share.
#pragma once

#include <bit>
#include <cstring>
#include <memory>

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#else
#include <netinet/in.h>
#include <sys/socket.h>
#endif

#include <matchwood/transport/udp_socket.hpp>

namespace matchwood::transport::sockets {

#ifdef _WIN32
using Handle = SOCKET;
#else
using Handle = int;
#endif

/// A bound, non-blocking socket.
struct Native {
  Handle handle{};
  Address local;
  /// Whether each datagram's own local address matters: on a wildcard, a reply must leave from the address
  /// that the request came to, or the client will not know it.
  bool tracksLocalAddress = false;
};

/// Room for one datagram. Anything cut short to fit is still too long to pass for a packet.
using DatagramBuffer = std::array<std::uint8_t, 1280>;
static_assert(sizeof(DatagramBuffer) > maxDatagramBytes);

class Reader {
 public:
  virtual ~Reader() = default;
  /// Up to ReceiveBatch::capacity waiting datagrams, valid until the next call.
  virtual std::span<const Datagram> read(const Native& socket) = 0;
};

std::unique_ptr<Reader> makeReader();
/// Sets the options that only this platform has.
void configure(const Native& socket);
/// Lets sockets of this user that ask the same bind its port. False where they would not share its load.
bool sharePort(const Native& socket);
void close(const Native& socket);
/// Sends from the front of `datagrams` and returns how many went; 0 means that the first was refused.
std::size_t sendSome(const Native& socket, std::span<const Datagram> datagrams);
bool waitReadable(const Native& socket, Duration timeout);
std::uint64_t kernelDrops(const Native& socket);

union SocketAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;
};

/// The form that `socket` takes, and its size. An IPv6 socket reaches IPv4 through mapped addresses.
inline socklen_t toSocketAddress(const Address& address, const Native& socket, SocketAddress& out) {
  out = {};
  if (address.isV4() && socket.local.isV4()) {
    out.v4.sin_family = AF_INET;
    out.v4.sin_port = htons(address.port());
    std::memcpy(&out.v4.sin_addr, &address.octets()[12], sizeof out.v4.sin_addr);
    return sizeof out.v4;
  }
  out.v6.sin6_family = AF_INET6;
  out.v6.sin6_port = htons(address.port());
  std::memcpy(&out.v6.sin6_addr, address.octets().data(), sizeof out.v6.sin6_addr);
  return sizeof out.v6;
}

inline Address toAddress(const in_addr& host, std::uint16_t port) {
  return Address::v4(std::bit_cast<std::array<std::uint8_t, 4>>(host), port);
}

inline Address toAddress(const in6_addr& host, std::uint16_t port) {
  return {std::bit_cast<Address::Octets>(host), port};
}

inline Address toAddress(const SocketAddress& address) {
  if (address.any.sa_family == AF_INET) return toAddress(address.v4.sin_addr, ntohs(address.v4.sin_port));
  return toAddress(address.v6.sin6_addr, ntohs(address.v6.sin6_port));
}

}  // namespace matchwood::transport::sockets
