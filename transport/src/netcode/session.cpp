#include "netcode/session.hpp"

#include <stdexcept>
#include <string>
#include <utility>

#include "require.hpp"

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
      local_(setup.local),
      sendKey_(side_ == Side::Server ? setup.keys.serverToClient : setup.keys.clientToServer),
      nextSequence_(setup.nextSequence),
      lastSent_(now - repeatInterval),
      timeout_(setup.timeout),
      sendFrom_(setup.local),
      sendTo_(setup.remote),
      keepAlive_(setup.keepAlive),
      drops_(std::move(setup.drops)) {}

void Session::deliver(Bytes datagram, Time now) {
  const std::scoped_lock lock{mutex_};
  if (const Verdict drop = enqueue(datagram, now)) return drops_->add(*drop);
  hasInbox_.store(true, std::memory_order_relaxed);
  if (inbox_.size() > crowdedInboxBytes) {
    lastCrowded_.store(now, std::memory_order_relaxed);
    openSealed();
  }
}

Verdict Session::enqueue(Bytes datagram, Time now) {
  SealedPacket packet;
  if (const Verdict drop = readPacket(datagram, side_, packet)) return drop;
  if (packet.head.type < PacketType::KeepAlive || !isOpen()) return Drop::OutOfTurn;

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

Session::Entry Session::entryAt(Bytes entries, std::size_t offset) {
  return WireReader{entries.subspan(offset)}.get<Entry>();
}

void Session::openWaiting() {
  if (!hasInbox_.load(std::memory_order_relaxed)) return;
  const std::scoped_lock lock{mutex_};
  openSealed();
  hasInbox_.store(!inbox_.empty(), std::memory_order_relaxed);
}

void Session::openSealed() {
  for (std::size_t offset = opened_; offset < inbox_.size();) {
    const Entry entry = entryAt(inbox_, offset);
    if (const Verdict drop =
            openEntry(entry, MutableBytes{inbox_}.subspan(offset + sizeof entry, entry.sealedBytes))) {
      drops_->add(*drop);
    } else if (entry.type == PacketType::Payload || entry.type == PacketType::Piece) {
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
  if (entry.type == PacketType::Piece && !PieceJoiner::isValid(sealed.first(packet.contentBytes())))
    return Drop::Garbage;

  replays_.markSeen(entry.sequence);
  if (entry.arrived > lastReceived_.load(std::memory_order_relaxed))
    lastReceived_.store(entry.arrived, std::memory_order_relaxed);
  heardFromPeer_.store(true, std::memory_order_relaxed);
  if (entry.type == PacketType::Disconnect) peerClosed_.store(true, std::memory_order_release);
  ++datagramsReceived_;
  bytesReceived_ += 1 + entry.sequenceBytes + entry.sealedBytes;
  return std::nullopt;
}

bool Session::takeInbox() {
  if (!hasInbox_.load(std::memory_order_relaxed)) return false;
  taken_.clear();
  read_ = 0;
  const std::scoped_lock lock{mutex_};
  openSealed();
  taken_.swap(inbox_);
  opened_ = 0;
  hasInbox_.store(false, std::memory_order_relaxed);
  nextInbox_.store(inbox_.data(), std::memory_order_relaxed);
  return !taken_.empty();
}

/// A goodbye counts once all that came before it has been read.
void Session::noticeGoodbye() {
  if (peerClosed_.load(std::memory_order_acquire) && !hasInbox_.load(std::memory_order_relaxed) &&
      read_ == taken_.size()) {
    state_ = ConnectionState::ClosedByPeer;
  }
}

std::optional<Payload> Session::receive() {
  if (state() != ConnectionState::Connected) return std::nullopt;
  while (read_ < taken_.size() || takeInbox()) {
    const Entry entry = entryAt(taken_, read_);
    const Bytes bytes = Bytes{taken_}.subspan(read_ + sizeof entry, entry.sealedBytes - tagBytes);
    read_ += entry.stride();
    if (entry.type == PacketType::Payload) return Payload{bytes, entry.arrived};
    if (!joiner_) joiner_ = std::make_unique<PieceJoiner>();
    if (const std::optional<Bytes> joined = joiner_->add(entry.sequence, bytes))
      return Payload{*joined, entry.arrived};
  }
  noticeGoodbye();
  return std::nullopt;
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

bool Session::sendInPieces(Bytes payload, std::size_t pieces, Time now, DatagramSink& out) {
  requirePayloadSize(payload);
  require(pieces >= 2 && pieces <= std::min(maxPieces, payload.size()),
          "a payload goes in 2 or 3 pieces, of at least a byte each");
  if (!isOpen()) return false;
  if (!heardFromPeer_) sendKeepAlive(now, out);
  PieceBuffer buffer;
  for (std::size_t index = 0; index < pieces; ++index)
    transmit(PacketType::Piece, writePiece(payload, index, pieces, buffer), out);
  lastSent_ = now;
  return true;
}

void Session::update(Time now, DatagramSink& out) {
  if (!isOpen()) return;
  openWaiting();
  noticeGoodbye();
  if (isOpen() && now - lastReceived_.load(std::memory_order_relaxed) >= timeout_) timeOut(out);
  keepAlive(now, out);
  if (now - inboxShrinkDelay >= lastCrowded_.load(std::memory_order_relaxed)) shrink();
}

void Session::timeOut(DatagramSink& out) {
  state_ = ConnectionState::TimedOut;
  // A client that still hears need not wait out a timeout of its own. From a client it would mean leaving.
  if (side_ == Side::Server) sayGoodbye(out);
}

void Session::keepAlive(Time now, DatagramSink& out) {
  if (now - lastSent_ >= repeatInterval && isOpen()) sendKeepAlive(now, out);
}

void Session::shrink() {
  if (read_ != taken_.size()) return;
  taken_ = std::vector<std::uint8_t>{};
  read_ = 0;
  const std::scoped_lock lock{mutex_};
  inbox_.shrink_to_fit();
  lastCrowded_.store(Time::max(), std::memory_order_relaxed);
}

Traffic Session::traffic() const {
  const std::scoped_lock lock{mutex_};
  return {datagramsSent_, bytesSent_, datagramsReceived_, bytesReceived_};
}

void Session::close(DatagramSink& out) {
  if (!isOpen()) return;
  state_ = ConnectionState::Closed;
  sayGoodbye(out);
}

void Session::sayGoodbye(DatagramSink& out) {
  for (int i = 0; i < disconnectCopies; ++i) transmit(PacketType::Disconnect, {}, out);
}

void Session::listMemory(MemoryList& out) const {
  out.add(this);
  const std::scoped_lock lock{mutex_};
  for (const auto* buffer : {&inbox_, &taken_}) {
    out.add(buffer->data(), std::min<std::size_t>(buffer->capacity(), 128));
  }
}

void Session::sendKeepAlive(Time now, DatagramSink& out) {
  transmit(PacketType::KeepAlive, keepAlive_, out);
  lastSent_ = now;
}

Time Session::lastHeard() {
  openWaiting();
  return lastReceived_.load(std::memory_order_relaxed);
}

std::optional<Cookie> Session::openCookie(const SealedPacket& packet) const {
  std::array<std::uint8_t, sizeof(Cookie)> content{};
  if (!openPacket(packet, protocolId_, receiveKey_, content)) return std::nullopt;
  return std::bit_cast<Cookie>(content);
}

Bytes Session::sealProbeReply(std::uint64_t sequence, Cookie cookie, PacketBuffer& buffer) const {
  const auto content = std::bit_cast<std::array<std::uint8_t, sizeof cookie>>(cookie);
  return sealPacket({sequence, PacketType::ProbeReply}, content, protocolId_, sendKey_, buffer);
}

void Session::sendProbe(const Salt& serverNonce, Cookie cookie, DatagramSink& out) {
  transmit(PacketType::Probe, std::bit_cast<std::array<std::uint8_t, sizeof cookie>>(cookie), out,
           serverNonce);
}

void Session::moveTo(const Datagram& datagram, Time now) {
  const std::scoped_lock lock{mutex_};
  local_ = datagram.to;
  remote_ = datagram.from;
  moved_.store(true, std::memory_order_relaxed);
  setLastHeard(now);
}

std::optional<Address> Session::peerAddress() const {
  const std::scoped_lock lock{mutex_};
  return remote_;
}

void Session::transmit(PacketType type, Bytes content, DatagramSink& out, const Salt& serverNonce) {
  if (moved_.load(std::memory_order_relaxed)) {
    const std::scoped_lock lock{mutex_};
    sendFrom_ = local_;
    sendTo_ = remote_;
    moved_.store(false, std::memory_order_relaxed);
  }
  PacketBuffer buffer;
  const Bytes packet =
      sealPacket({nextSequence_++, type, 0, serverNonce}, content, protocolId_, sendKey_, buffer);
  ++datagramsSent_;
  bytesSent_ += packet.size();
  out.send({sendFrom_, sendTo_, packet});
}

}  // namespace matchwood::transport::netcode
