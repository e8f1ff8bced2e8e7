#include <matchwood/transport/address.hpp>

#include <bit>
#include <charconv>

#include <asio/ip/address.hpp>
#include <matchwood/transport/secrets.hpp>

#include "mix.hpp"

namespace matchwood::transport {

std::optional<Address> Address::parseHost(std::string_view host, std::uint16_t port) {
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  // Asio would stop at a NUL, and a ticket has no room for a scope such as %eth0.
  if (host.find_first_of(std::string_view{"%\0", 2}) != std::string_view::npos) return std::nullopt;

  asio::error_code error;
  const asio::ip::address parsed = asio::ip::make_address(std::string{host}, error);
  if (error || (bracketed && parsed.is_v4())) return std::nullopt;
  return parsed.is_v4() ? v4(parsed.to_v4().to_bytes(), port) : Address{parsed.to_v6().to_bytes(), port};
}

std::optional<Address> Address::parse(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string_view host = text.substr(0, colon);
  if (host.find(':') != std::string_view::npos && !host.starts_with('[')) return std::nullopt;

  std::uint16_t port = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, port);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return parseHost(host, port);
}

std::string Address::host() const {
  const asio::ip::address_v6 address{octets_};
  return isV4() ? asio::ip::make_address_v4(asio::ip::v4_mapped, address).to_string() : address.to_string();
}

std::string Address::toString() const {
  return (isV4() ? host() + ":" : std::string{"["}.append(host()) + "]:") + std::to_string(port_);
}

bool Address::isV4() const {
  static constexpr Address any = v4({}, 0);
  return std::memcmp(octets_.data(), any.octets_.data(), 12) == 0;
}

bool Address::isLoopback() const {
  return isV4() ? octets_[12] == 127 : octets_ == Octets{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
}

bool Address::isWildcard() const { return *this == Address{{}, port_} || *this == v4({}, port_); }

std::size_t Address::hash() const noexcept {
  static const auto seed = std::bit_cast<std::uint64_t>(randomBytes<8>());
  const auto [high, low] = std::bit_cast<std::array<std::uint64_t, 2>>(octets_);
  return mixBits(mixBits(mixBits(seed ^ port_) ^ high) ^ low);
}

}  // namespace matchwood::transport
