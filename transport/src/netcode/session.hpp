// An established NETCODE connection, on either side: keys, replay window, inbox, keep-alive and timeout.
//
// The threads that route datagrams fill the inbox, and the owner takes all that is in it at once. Only those
// two steps take the lock.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "matchwood/support/prefetch.hpp"
#include "netcode/paths.hpp"
#include "netcode/pieces.hpp"
#include "netcode/replay_window.hpp"

namespace matchwood::transport::netcode {

/// What a handshake hands over.
struct SessionSetup {
  Side side = Side::Server;
  Address local, remote;
  std::uint64_t protocolId = 0;
  KeyPair keys;
  std::uint64_t nextSequence = 0;
  Duration timeout{};
  KeepAliveContent keepAlive{};
  std::shared_ptr<DropCounts> drops;
};

class Session final : public Connection {
 public:
  Session(SessionSetup setup, Time now);

  /// Puts a datagram from the peer's address in the inbox, to be opened by whoever reads it.
  void deliver(Bytes datagram, Time now);
  /// For the routing thread.
  const Address& remote() const { return remote_; }
  /// For the routing thread to prefetch: where the next datagram is likely to go.
  const std::uint8_t* nextInbox() const { return nextInbox_.load(std::memory_order_relaxed); }
  /// Opens what waits in the inbox, and keeps only the authentic payloads.
  void openWaiting();
  void sendKeepAlive(Time now, DatagramSink& out);
  void listMemory(MemoryList& out) const;

  // For following a client to a new address. Any thread may call these, but only the owner sendProbe().

  /// When the newest authentic packet arrived.
  Time lastHeard();
  void setLastHeard(Time time) { lastReceived_.store(time, std::memory_order_relaxed); }
  /// The cookie of a probe or its reply, if it is authentic.
  std::optional<Cookie> openCookie(const SealedPacket& packet) const;
  /// The sequence must be from a range that the session's own never reaches.
  Bytes sealProbeReply(std::uint64_t sequence, Cookie cookie, PacketBuffer& buffer) const;
  void sendProbe(const Salt& serverNonce, Cookie cookie, DatagramSink& out);
  /// For the owner: ends it without a word.
  void endAsForgotten() { state_ = ConnectionState::Forgotten; }
  /// From now on it is at the addresses of this datagram from the peer.
  void moveTo(const Datagram& datagram, Time now);

  std::optional<Payload> receive() override;
  bool send(Bytes payload, Time now, DatagramSink& out) override;
  bool sendInPieces(Bytes payload, std::size_t pieces, Time now, DatagramSink& out) override;
  void update(Time now, DatagramSink& out) override;
  void keepAlive(Time now, DatagramSink& out) override;
  void close(DatagramSink& out) override;
  ConnectionState state() const override { return state_.load(std::memory_order_acquire); }
  std::optional<Address> peerAddress() const override;
  Traffic traffic() const override;

 private:
  struct Entry;

  Verdict enqueue(Bytes datagram, Time now);
  Verdict openEntry(const Entry& entry, MutableBytes sealed);
  void openSealed();
  bool takeInbox();
  void noticeGoodbye();
  void shrink();
  void timeOut(DatagramSink& out);
  void sayGoodbye(DatagramSink& out);
  void transmit(PacketType type, Bytes content, DatagramSink& out, const Salt& serverNonce = {});
  static Entry entryAt(Bytes entries, std::size_t offset);

  // Under the lock. The inbox holds entries, each followed by its bytes. Those before opened_ are authentic
  // payloads or pieces, and the rest are still sealed. Routing touches these first fields only.
  mutable std::mutex mutex_;
  std::vector<std::uint8_t> inbox_;
  std::uint32_t opened_ = 0;
  std::atomic<bool> hasInbox_ = false;
  std::atomic<ConnectionState> state_ = ConnectionState::Connected;
  Side side_;
  Address remote_;
  std::atomic<const std::uint8_t*> nextInbox_ = nullptr;

  // Written under the lock too.
  std::uint64_t protocolId_;
  Key receiveKey_;
  ReplayWindow replays_;
  std::atomic<Time> lastReceived_;
  std::atomic<Time> lastCrowded_{Time::max()};
  std::uint64_t datagramsReceived_ = 0, bytesReceived_ = 0;
  std::atomic<bool> heardFromPeer_ = false;
  std::atomic<bool> peerClosed_ = false;
  std::atomic<bool> moved_ = false;  // since the owner copied the addresses
  Address local_;

  // The owner's.
  std::uint32_t read_ = 0;
  std::vector<std::uint8_t> taken_;  // payloads; those before read_ are done with
  std::uint64_t datagramsSent_ = 0, bytesSent_ = 0;
  Key sendKey_;
  std::uint64_t nextSequence_;
  Time lastSent_;
  Duration timeout_;
  Address sendFrom_, sendTo_;
  std::unique_ptr<PieceJoiner> joiner_;  // once a piece has come
  KeepAliveContent keepAlive_;
  std::shared_ptr<DropCounts> drops_;
};

/// Throws std::invalid_argument unless a packet can carry the payload.
void requirePayloadSize(Bytes payload);

}  // namespace matchwood::transport::netcode
