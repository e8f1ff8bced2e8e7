// Which connection is at each address. The server's thread changes it, while any thread delivers through it.
#pragma once

#include <shared_mutex>
#include <unordered_map>

#include "netcode/session.hpp"

namespace matchwood::transport::netcode {

/// A connection's server nonce, which stays the same wherever its client goes.
using SlotId = std::uint64_t;

class Routes {
 public:
  // For the server's thread.

  /// At its `remote()`, which must be free. The session must neither move nor die until it is removed.
  void add(Session& session, SlotId slot);
  void remove(const Address& address);
  std::optional<SlotId> slotAt(const Address& address) const;
  /// False unless the datagram is a connection's to read.
  bool deliver(const Datagram& datagram, Time now);
  /// Loads into the cache what deliver() will need for the first few dozen.
  void expect(std::span<const Datagram> datagrams);

  /// For any thread. Those that are no connection's to read are added to `rest`.
  void deliverAll(std::span<const Datagram> datagrams, Time now, std::vector<Datagram>& rest);

 private:
  struct Route {
    Session* session;
    SlotId slot;
  };
  using Shortcut = std::atomic<Session*>;

  Shortcut& shortcut(const Address& address) { return shortcuts_[address.hash() & (shortcuts_.size() - 1)]; }
  Session* sessionAt(const Address& address);

  std::mutex turnstile_;  // a change holds it, or readers that always overlap would keep that waiting
  std::shared_mutex mutex_;
  std::unordered_map<Address, Route> byAddress_;
  // By an address's hash, the last session found there. It is one cache miss, not several.
  std::vector<Shortcut> shortcuts_ = std::vector<Shortcut>(8);
};

}  // namespace matchwood::transport::netcode
