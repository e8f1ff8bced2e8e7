// Feeds snapshots to the replica, and keeps what the client's packets say of them: the epoch, the tick on
// screen, and whether a checksum failed.
#pragma once

#include "events.hpp"
#include "matchwood/client/client.hpp"
#include "matchwood/protocol/inputs.hpp"
#include "server_connection.hpp"

namespace matchwood::client_detail {

class SnapshotReceiver {
 public:
  /// Unless it `decodes`, snapshots count as stored unread.
  SnapshotReceiver(Replica& replica, bool decodes, ClientStats& stats, FirstError& errors)
      : replica_(replica), stats_(stats), errors_(errors), decodes_(decodes) {}

  void startSession();
  /// With `reconcile`, the match's first epoch keeps the replica's entities.
  void startMatch(const control::Joined& joined, bool reconcile, Instant now);

  /// Whether the snapshot was stored, and so is to be acknowledged. The replica's callbacks run inside it.
  bool store(const Envelope& envelope);
  /// Stores a part of a match's last state. Gives true if that makes it `newest`.
  bool storeLast(const control::LastState& state, Instant now);
  /// Makes a stored snapshot `newest`, unless one of its tick or a later one came before.
  bool advance(const ServerConnection::Packet& packet, std::uint64_t newestInput);
  [[nodiscard]] const SnapshotInfo& newest() const { return newest_; }
  [[nodiscard]] bool isOfEarlierMatch(std::uint16_t epoch) const {
    return widen(epoch, epoch_) < firstEpoch_;
  }

  void setViewTick(std::optional<double> tick) { viewTick_ = tick; }
  /// The tick on screen, in parts of a tick.
  [[nodiscard]] std::uint64_t viewTime() const;
  /// For the next packet to the server.
  [[nodiscard]] EnvelopeHeader header() const;

 private:
  bool apply(const EnvelopeHeader& header, transport::Bytes pages);

  Replica& replica_;
  ClientStats& stats_;
  FirstError& errors_;
  SnapshotInfo newest_;
  std::optional<double> viewTick_;
  std::uint64_t firstEpoch_ = 0;  // of the match
  std::uint64_t epoch_ = 0;
  bool decodes_;
  bool desynced_ = false;  // in `epoch_`
  bool reconciling_ = false;
};

}  // namespace matchwood::client_detail
