// An established NETCODE connection, on either side: keys, replay window, inbox, keep-alive and timeout.
#pragma once

#include <memory>

#include "netcode/packets.hpp"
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
  const Address& remote() const { return remote_; }
  const std::uint8_t* inbox() const { return inbox_.data(); }
  /// Opens what waits in the inbox, and keeps only the authentic payloads.
  void openWaiting();
  void sendKeepAlive(Time now, DatagramSink& out);

  std::optional<Payload> receive() override;
  bool send(Bytes payload, Time now, DatagramSink& out) override;
  void update(Time now, DatagramSink& out) override;
  void close(DatagramSink& out) override;
  void listMemory(std::vector<std::span<const std::byte>>& out) const override;
  ConnectionState state() const override { return state_; }
  Traffic traffic() const override { return traffic_; }

 private:
  struct Entry;

  Verdict enqueue(Bytes datagram, Time now);
  Verdict openEntry(const Entry& entry, MutableBytes sealed);
  Entry entryAt(std::size_t offset) const;
  void transmit(PacketType type, Bytes content, DatagramSink& out);

  // Entries, each followed by its bytes. Those before read_ are done with, those from there to opened_ are
  // authentic payloads, and the rest are still sealed. Routing touches these first fields only.
  std::vector<std::uint8_t> inbox_;
  std::uint32_t read_ = 0;
  std::uint32_t opened_ = 0;
  ConnectionState state_ = ConnectionState::Connected;
  Side side_;
  bool heardFromPeer_ = false;
  bool peerClosed_ = false;
  Address remote_;

  std::uint64_t protocolId_;
  Key receiveKey_;
  ReplayWindow replays_;
  Time lastReceived_;
  Traffic traffic_;
  Key sendKey_;
  std::uint64_t nextSequence_;
  Time lastSent_;
  Duration timeout_;
  Address local_;
  Time lastCrowded_;
  KeepAliveContent keepAlive_;
  std::shared_ptr<DropCounts> drops_;
};

/// Throws std::invalid_argument unless a packet can carry the payload.
void requirePayloadSize(Bytes payload);

}  // namespace matchwood::transport::netcode
