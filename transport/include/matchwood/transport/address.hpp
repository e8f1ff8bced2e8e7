// An IPv4 or IPv6 address with a port.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace matchwood::transport {

class Address {
 public:
  /// An IPv6 address in network order. IPv4 is held as ::ffff:a.b.c.d, so each host has one spelling.
  using Octets = std::array<std::uint8_t, 16>;

  /// [::]:0, which as a sender means "whichever address the socket has".
  constexpr Address() = default;
  constexpr Address(const Octets& octets, std::uint16_t port) : octets_(octets), port_(port) {}
  static constexpr Address v4(std::array<std::uint8_t, 4> host, std::uint16_t port) {
    return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, host[0], host[1], host[2], host[3]}, port};
  }

  /// Reads "127.0.0.1:7777" or "[::1]:7777". Names are not looked up.
  static std::optional<Address> parse(std::string_view text);
  /// Reads "127.0.0.1", "::1" or "[::1]".
  static std::optional<Address> parseHost(std::string_view host, std::uint16_t port = 0);

  /// The form that parse() reads.
  std::string toString() const;
  /// The host alone, without brackets.
  std::string host() const;

  const Octets& octets() const { return octets_; }
  std::uint16_t port() const { return port_; }
  Address withPort(std::uint16_t port) const { return {octets_, port}; }

  bool isV4() const;
  bool isLoopback() const;
  /// Whether the host is 0.0.0.0 or ::.
  bool isWildcard() const;

  /// Seeded per process, so that peers cannot choose addresses that collide.
  std::size_t hash() const noexcept;
  bool operator==(const Address& other) const {
    return port_ == other.port_ && std::memcmp(octets_.data(), other.octets_.data(), sizeof octets_) == 0;
  }

 private:
  Octets octets_{};
  std::uint16_t port_ = 0;
};

}  // namespace matchwood::transport

template <>
struct std::hash<matchwood::transport::Address> {
  std::size_t operator()(const matchwood::transport::Address& address) const noexcept {
    return address.hash();
  }
};
