#include <matchwood/http/sources.hpp>

#include <algorithm>
#include <charconv>

namespace matchwood::serving {
namespace {

constexpr Duration limitWindow = std::chrono::minutes{1};

Address withPrefix(const Address& address, unsigned bits) {
  Address::Octets octets = address.octets();
  for (std::uint8_t& octet : octets) {
    const unsigned kept = std::min(bits, 8U);
    octet &= static_cast<std::uint8_t>(0xff00U >> kept);
    bits -= kept;
  }
  return {octets, 0};
}

/// Removes and reads the last hop of a forwarding list. Some proxies add a port.
std::optional<Address> takeLastHop(std::string_view& hops) {
  const std::size_t comma = hops.rfind(',');
  std::string_view hop = hops.substr(comma + 1);
  hops = hops.substr(0, comma == std::string_view::npos ? 0 : comma);
  while (hop.starts_with(' ')) hop.remove_prefix(1);
  while (hop.ends_with(' ')) hop.remove_suffix(1);
  const auto host = Address::parseHost(hop);
  return host ? host : Address::parse(hop);
}

}  // namespace

std::optional<Network> Network::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto host = Address::parseHost(text.substr(0, slash));
  if (!host) return std::nullopt;

  const unsigned width = host->isV4() ? 32 : 128;
  unsigned bits = width;
  if (slash != std::string_view::npos) {
    const auto [end, error] = std::from_chars(text.data() + slash + 1, text.data() + text.size(), bits);
    if (error != std::errc{} || end != text.data() + text.size() || bits > width) return std::nullopt;
  }
  Network network;
  network.bits_ = bits + 128 - width;
  network.base_ = withPrefix(*host, network.bits_);
  return network;
}

bool Network::contains(const Address& address) const { return withPrefix(address, bits_) == base_; }

bool contains(std::span<const Network> networks, const Address& address) {
  return std::ranges::any_of(networks, [&](const Network& network) { return network.contains(address); });
}

Address sourceOf(const Address& host) { return withPrefix(host, host.isV4() ? 128 : 64); }

Address callerOf(const Address& peer, std::optional<std::string_view> forwardedFor,
                 std::span<const Network> proxies) {
  // Each proxy appends the address it saw, so all that stands left of the first stranger is hearsay.
  Address client = peer;
  std::string_view hops = forwardedFor.value_or("");
  while (!hops.empty() && contains(proxies, client)) {
    const auto hop = takeLastHop(hops);
    if (!hop) break;
    client = *hop;
  }
  return client;
}

std::optional<Address> limitedSource(const Address& peer, std::optional<std::string_view> forwardedFor,
                                     std::span<const Network> proxies) {
  if (peer.isLoopback() && !forwardedFor && !contains(proxies, peer)) return std::nullopt;
  return sourceOf(callerOf(peer, forwardedFor, proxies));
}

SourceLimit::SourceLimit(int perMinute, std::size_t maxSources)
    : cost_{perMinute > 0 ? limitWindow / perMinute : Duration::zero()}, maxSources_{maxSources} {}

Duration SourceLimit::take(const Address& source, Time now) {
  if (cost_ == Duration::zero()) return {};
  const std::scoped_lock lock{mutex_};
  Time& clearAt = entryFor(source, now);
  const Time next = std::max(clearAt, now) + cost_;
  if (next > now + limitWindow) return next - (now + limitWindow);
  clearAt = next;
  return {};
}

Duration SourceLimit::waitOf(const Address& source, Time now) {
  if (cost_ == Duration::zero()) return {};
  const std::scoped_lock lock{mutex_};
  return std::max(std::max(entryFor(source, now), now) + cost_ - (now + limitWindow), Duration::zero());
}

void SourceLimit::charge(const Address& source, Time now) {
  if (cost_ == Duration::zero()) return;
  const std::scoped_lock lock{mutex_};
  Time& clearAt = entryFor(source, now);
  clearAt = std::max(clearAt, now) + cost_;
}

void SourceLimit::giveBack(const Address& source) {
  const std::scoped_lock lock{mutex_};
  const auto found = clearAt_.find(source);
  if (found != clearAt_.end()) {
    found->second -= cost_;
  } else if (clearAt_.size() >= maxSources_) {
    overflow_ -= cost_;
  }
}

Time& SourceLimit::entryFor(const Address& source, Time now) {
  if (now >= nextSweep_) {
    std::erase_if(clearAt_, [now](const auto& entry) { return entry.second <= now; });
    nextSweep_ = now + std::chrono::seconds{5};
  }
  return clearAt_.size() < maxSources_ || clearAt_.contains(source) ? clearAt_[source] : overflow_;
}

bool SourceQuota::hasRoom(const Address& source) {
  const std::scoped_lock lock{mutex_};
  const auto found = held_.find(source);
  return most_ == 0 || found == held_.end() || found->second < most_;
}

std::shared_ptr<void> SourceQuota::hold(const Address& source, std::uint32_t amount) {
  const auto count = [this, source](std::int64_t change) {
    const std::scoped_lock lock{mutex_};
    held_[source] += change;
    if (held_[source] == 0) held_.erase(source);
  };
  count(amount);
  return {this, [count, amount](void* /*quota*/) { count(-std::int64_t{amount}); }};
}

}  // namespace matchwood::serving
