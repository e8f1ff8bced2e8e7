// Where a request comes from, and how much each source may ask for.
#pragma once

#include <matchwood/transport/address.hpp>
#include <matchwood/transport/bytes.hpp>

#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>

namespace matchwood::serving {

using transport::Address;
using transport::Duration;
using transport::Time;

/// A range of hosts.
class Network {
 public:
  /// Reads "10.0.0.0/8", "fd00::/8" or a single host.
  static std::optional<Network> parse(std::string_view text);
  [[nodiscard]] bool contains(const Address& address) const;

 private:
  Address base_;
  unsigned bits_ = 0;
};

[[nodiscard]] bool contains(std::span<const Network> networks, const Address& address);

/// What limits are counted by: an IPv4 host, or an IPv6 /64, which one subscriber holds whole.
Address sourceOf(const Address& host);

/// Who made a request. `forwardedFor` is the X-Forwarded-For header, which is believed only as far as
/// declared proxies wrote it.
Address callerOf(const Address& peer, std::optional<std::string_view> forwardedFor,
                 std::span<const Network> proxies);

/// The source of a request, or nothing for a direct loopback caller, who has no limits.
std::optional<Address> limitedSource(const Address& peer, std::optional<std::string_view> forwardedFor,
                                     std::span<const Network> proxies);

/// Lets each source do something so many times a minute, all at once or spread out. Safe from any thread.
class SourceLimit {
 public:
  /// With `maxSources` already counted, new sources share one allowance. A rate of 0 is no limit.
  explicit SourceLimit(int perMinute, std::size_t maxSources = 65'536);

  /// Counts one use and returns zero, or else returns how long the source must wait.
  [[nodiscard]] Duration take(const Address& source, Time now);
  /// The two halves of `take`, for a use that is known only afterwards. `charge` can run up a debt.
  [[nodiscard]] Duration waitOf(const Address& source, Time now);
  void charge(const Address& source, Time now);
  /// Returns a use that turned out not to count.
  void giveBack(const Address& source);

 private:
  Time& entryFor(const Address& source, Time now);

  Duration cost_;
  std::size_t maxSources_;
  std::mutex mutex_;
  std::unordered_map<Address, Time> clearAt_;  // when each source has its whole allowance again
  Time overflow_;
  Time nextSweep_;
};

/// Limits how many of something each source holds at once. Safe from any thread.
class SourceQuota {
 public:
  /// 0 is no limit.
  explicit SourceQuota(int most) : most_{most} {}

  [[nodiscard]] bool hasRoom(const Address& source);
  /// Counts that many more for as long as the result is kept, which must not outlast the quota.
  [[nodiscard]] std::shared_ptr<void> hold(const Address& source, std::uint32_t amount = 1);

 private:
  int most_;
  std::mutex mutex_;
  std::unordered_map<Address, std::int64_t> held_;
};

}  // namespace matchwood::serving
