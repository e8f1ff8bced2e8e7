#include "netcode/routes.hpp"

namespace matchwood::transport::netcode {

void Routes::add(Session& session, SlotId slot) {
  const std::scoped_lock first{turnstile_};
  const std::scoped_lock lock{mutex_};
  byAddress_.emplace(session.remote(), Route{&session, slot});
  if (shortcuts_.size() < 8 * byAddress_.size()) shortcuts_ = std::vector<Shortcut>(2 * shortcuts_.size());
}

void Routes::remove(const Address& address) {
  const std::scoped_lock first{turnstile_};
  const std::scoped_lock lock{mutex_};
  shortcut(address).store(nullptr, std::memory_order_relaxed);
  byAddress_.erase(address);
}

std::optional<SlotId> Routes::slotAt(const Address& address) const {
  const auto route = byAddress_.find(address);
  return route == byAddress_.end() ? std::nullopt : std::optional{route->second.slot};
}

Session* Routes::sessionAt(const Address& address) {
  Shortcut& last = shortcut(address);
  Session* session = last.load(std::memory_order_relaxed);
  if (session != nullptr && session->remote() == address) return session;
  const auto route = byAddress_.find(address);
  if (route == byAddress_.end()) return nullptr;
  last.store(route->second.session, std::memory_order_relaxed);
  return route->second.session;
}

bool Routes::deliver(const Datagram& datagram, Time now) {
  if (isRequest(datagram.bytes) || isOfType(datagram.bytes, PacketType::Probe)) return false;
  Session* session = sessionAt(datagram.from);
  if (session != nullptr) session->deliver(datagram.bytes, now);
  return session != nullptr;
}

// Each loop follows one more pointer for all datagrams, so that their waits for memory overlap.
void Routes::expect(std::span<const Datagram> datagrams) {
  std::array<const Shortcut*, 64> shortcuts;
  const std::span used = std::span{shortcuts}.first(std::min(datagrams.size(), shortcuts.size()));
  for (std::size_t i = 0; i < used.size(); ++i) {
    used[i] = &shortcut(datagrams[i].from);
    prefetch(used[i]);
  }
  for (const Shortcut* last : used) {
    const Session* session = last->load(std::memory_order_relaxed);
    if (session == nullptr) continue;
    prefetch(session);
    prefetch(&session->remote());
  }
  for (const Shortcut* last : used) {
    const Session* session = last->load(std::memory_order_relaxed);
    const std::uint8_t* inbox = session != nullptr ? session->nextInbox() : nullptr;
    if (inbox == nullptr) continue;
    prefetch(inbox);
    prefetch(inbox + 64);
  }
}

void Routes::deliverAll(std::span<const Datagram> datagrams, Time now, std::vector<Datagram>& rest) {
  std::unique_lock first{turnstile_};
  const std::shared_lock lock{mutex_};
  first.unlock();
  expect(datagrams);
  for (const Datagram& datagram : datagrams) {
    if (!deliver(datagram, now)) rest.push_back(datagram);
  }
}

}  // namespace matchwood::transport::netcode
