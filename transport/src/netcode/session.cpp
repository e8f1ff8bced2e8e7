#include "netcode/session.hpp"

#include <stdexcept>
#include <string>
#include <utility>

namespace matchwood::transport::netcode {
namespace {

// Past this much, the inbox is opened as datagrams arrive. Forgeries can therefore hold no more of it than
// this, however many come, while ordinary traffic is still opened by the connection's owner.
constexpr std::size_t crowdedInboxBytes = 2048;
// A server's inbox holds a whole reliable window; a client's, a few seconds of snapshots as well.
constexpr std::size_t serverInboxBytes = std::size_t{48} * 1024;
constexpr std::size_t clientInboxBytes = std::size_t{256} * 1024;
// An inbox that grew gives its memory back after this long without a crowd.
constexpr std::chrono::seconds inboxShrinkDelay{1};

}  // namespace

struct Session::Entry {
  Time arrived;
  std::uint64_t sequence;
  std::uint32_t sealedBytes;
  PacketType type;
  std::uint8_t sequenceBytes;

  /// To the next entry. A multiple of 8, so that payloads are aligned.
  std::uint32_t stride() const { return (sizeof(Entry) + sealedBytes + 7) & ~std::uint32_t{7}; }
};

void requirePayloadSize(Bytes payload) {
  if (!payload.empty() && payload.size() <= maxPayloadBytes) return;
  throw std::invalid_argument("a payload holds 1 to " + std::to_string(maxPayloadBytes) + " bytes, not " +
                              std::to_string(payload.size()) + "; send larger data as a reliable message");
}

Session::Session(SessionSetup setup, Time now)
    : side_(setup.side),
      remote_(setup.remote),
      protocolId_(setup.protocolId),
      receiveKey_(side_ == Side::Server ? setup.keys.clientToServer : setup.keys.serverToClient),
      lastReceived_(now),
      sendKey_(side_ == Side::Server ? setup.keys.serverToClient : setup.keys.clientToServer),
      nextSequence_(setup.nextSequence),
      lastSent_(now - repeatInterval),
      timeout_(setup.timeout),
      local_(setup.local),
      keepAlive_(setup.keepAlive),
      drops_(std::move(setup.drops)) {}

void Session::deliver(Bytes datagram, Time now) {
  if (const Verdict drop = enqueue(datagram, now)) return drops_->add(*drop);
  if (inbox_.size() > crowdedInboxBytes) {
    lastCrowded_ = now;
    openWaiting();
  }
}

Verdict Session::enqueue(Bytes datagram, Time now) {
  SealedPacket packet;
  if (const Verdict drop = readPacket(datagram, side_, packet)) return drop;
  if (packet.head.type < PacketType::KeepAlive || !isOpen()) return Drop::OutOfTurn;

  inbox_.erase(inbox_.begin(), inbox_.begin() + read_);
  opened_ -= std::exchange(read_, 0);

  const Entry entry{now, packet.head.sequence, static_cast<std::uint32_t>(packet.sealed.size()),
                    packet.head.type, packet.head.sequenceBytes};
  const std::size_t offset = inbox_.size();
  const std::size_t end = offset + entry.stride();
  const std::size_t limit = side_ == Side::Server ? serverInboxBytes : clientInboxBytes;
  if (end > limit) return Drop::InboxFull;
  if (end > inbox_.capacity()) inbox_.reserve(std::min(std::bit_ceil(end), limit));
  inbox_.resize(end);
  std::memcpy(&inbox_[offset], &entry, sizeof entry);
  std::memcpy(&inbox_[offset + sizeof entry], packet.sealed.data(), packet.sealed.size());
  return std::nullopt;
}

Session::Entry Session::entryAt(std::size_t offset) const {
  return WireReader{Bytes{inbox_}.subspan(offset)}.get<Entry>();
}

void Session::openWaiting() {
  for (std::size_t offset = opened_; offset < inbox_.size();) {
    const Entry entry = entryAt(offset);
    if (const Verdict drop =
            openEntry(entry, MutableBytes{inbox_}.subspan(offset + sizeof entry, entry.sealedBytes))) {
      drops_->add(*drop);
    } else if (entry.type == PacketType::Payload) {
      if (offset != opened_) std::memmove(&inbox_[opened_], &inbox_[offset], entry.stride());
      opened_ += entry.stride();
    }
    offset += entry.stride();
  }
  inbox_.resize(opened_);
}

Verdict Session::openEntry(const Entry& entry, MutableBytes sealed) {
  if (!replays_.isFresh(entry.sequence)) return Drop::Replayed;
  const SealedPacket packet{{entry.sequence, entry.type, entry.sequenceBytes}, sealed};
  if (!openPacket(packet, protocolId_, receiveKey_, sealed)) return Drop::Forged;

  replays_.markSeen(entry.sequence);
  lastReceived_ = std::max(lastReceived_, entry.arrived);
  heardFromPeer_ = true;
  peerClosed_ |= entry.type == PacketType::Disconnect;
  ++traffic_.datagramsReceived;
  traffic_.bytesReceived += 1 + entry.sequenceBytes + entry.sealedBytes;
  return std::nullopt;
}

std::optional<Payload> Session::receive() {
  if (!isOpen()) return std::nullopt;
  openWaiting();
  if (read_ == opened_) {
    inbox_.clear();
    read_ = opened_ = 0;
    if (peerClosed_) state_ = ConnectionState::ClosedByPeer;
    return std::nullopt;
  }
  const Entry entry = entryAt(read_);
  const Bytes bytes = Bytes{inbox_}.subspan(read_ + sizeof entry, entry.sealedBytes - tagBytes);
  read_ += entry.stride();
  return Payload{bytes, entry.arrived};
}

bool Session::send(Bytes payload, Time now, DatagramSink& out) {
  requirePayloadSize(payload);
  if (!isOpen()) return false;
  // A client takes no payload before its first keep-alive, which may have been lost.
  if (!heardFromPeer_) sendKeepAlive(now, out);
  transmit(PacketType::Payload, payload, out);
  lastSent_ = now;
  return true;
}

void Session::update(Time now, DatagramSink& out) {
  if (!isOpen()) return;
  openWaiting();
  if (peerClosed_ && read_ == opened_) {
    state_ = ConnectionState::ClosedByPeer;
  } else if (now - lastReceived_ >= timeout_) {
    state_ = ConnectionState::TimedOut;
  } else if (now - lastSent_ >= repeatInterval) {
    sendKeepAlive(now, out);
  }
  if (inbox_.capacity() > crowdedInboxBytes && inbox_.empty() && now - lastCrowded_ >= inboxShrinkDelay) {
    inbox_.shrink_to_fit();
  }
}

void Session::close(DatagramSink& out) {
  if (!isOpen()) return;
  state_ = ConnectionState::Closed;
  for (int i = 0; i < disconnectCopies; ++i) transmit(PacketType::Disconnect, {}, out);
}

void Session::listMemory(std::vector<std::span<const std::byte>>& out) const {
  out.push_back(std::as_bytes(std::span{this, 1}));
  out.push_back(std::as_bytes(std::span{inbox_.data(), std::min<std::size_t>(inbox_.capacity(), 128)}));
}

void Session::sendKeepAlive(Time now, DatagramSink& out) {
  transmit(PacketType::KeepAlive, keepAlive_, out);
  lastSent_ = now;
}

void Session::transmit(PacketType type, Bytes content, DatagramSink& out) {
  PacketBuffer buffer;
  const Bytes packet = sealPacket({nextSequence_++, type}, content, protocolId_, sendKey_, buffer);
  ++traffic_.datagramsSent;
  traffic_.bytesSent += packet.size();
  out.send({local_, remote_, packet});
}

}  // namespace matchwood::transport::netcode
