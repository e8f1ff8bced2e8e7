// One client's side of replication on the server: what it sees, what it has acknowledged, and its budget.
//
//   replicator.capture(tick);
//   viewer.prepare(link);
//   while (viewer.hasSnapshot()) send(viewer.epoch(), tick, viewer.writeSnapshot(nextSequence()));
//   ...
//   viewer.acknowledge(sequence);
#pragma once

#include <chrono>
#include <map>

#include "matchwood/ecs/entity.hpp"
#include "matchwood/protocol/codec.hpp"
#include "matchwood/protocol/envelope.hpp"
#include "matchwood/replication/interest.hpp"

namespace matchwood {

/// The most page bytes in one snapshot. The rest of the envelope is free for messages.
inline constexpr std::size_t maxPageBytes = maxEnvelopeBytes - maxEnvelopeOverhead;

/// The server's own number for an entity. It is never sent, since it counts hidden entities too.
enum class EntitySerial : std::uint32_t { None };

struct ViewerOptions {
  PlayerId player = PlayerId::None;  ///< None for a spectator, who owns nothing.
  TeamId team = TeamId::None;
  std::uint64_t epoch = 1;  ///< Above any that this connection has used.
};

/// What the connection has measured. Zeros mean a perfect link.
struct LinkReport {
  std::chrono::nanoseconds roundTrip{};
  std::chrono::nanoseconds minRoundTrip{};
  double loss = 0;
};

/// The replicated part of one datagram.
struct Snapshot {
  std::span<const std::uint8_t> pages;  ///< Valid until the next snapshot is written on this thread.
  std::uint8_t flags = 0;               ///< `EnvelopeFlags`.
};

/// What one client's snapshots have carried.
struct SnapshotUsage {
  /// By component and field. The bits that say which entities have a component, or have changed, are under a
  /// null field.
  std::map<std::pair<std::uint32_t, const FieldInfo*>, double> bits;
  std::uint64_t pageBytes = 0;   ///< Those bits, and the pages' own headers, ids and checksums.
  std::uint64_t snapshots = 0;   ///< However many datagrams each took.
  std::uint64_t overBudget = 0;  ///< Snapshots that left something waiting for the budget.
};

/// As `EntityRefs`, it resolves only entities that this client sees: use it for inputs and messages.
class Viewer : public EntityRefs {
 public:
  [[nodiscard]] virtual PlayerId player() const = 0;
  [[nodiscard]] virtual TeamId team() const = 0;
  virtual void setTeam(TeamId team) = 0;

  /// The centre of its interest radius. By default, the oldest entity with a position that its player owns.
  virtual void setFocus(Entity entity) = 0;

  /// Whether it gets the full-precision copies of predicted components, ahead of all else.
  virtual void setPredicting(bool predicting) = 0;

  /// For an entity that `Replicator::messageRefs` named: its id, if the client sees it, or would have if it
  /// had lived until the last capture. Otherwise none.
  [[nodiscard]] virtual NetId idFor(EntitySerial named) const = 0;
  /// Appends what the client may see of such an entity, for `Replica::readCopies`.
  virtual void appendCopy(EntitySerial named, std::vector<std::uint8_t>& out) const = 0;

  /// Bytes a second, as UDP payload. Throws `std::invalid_argument` below `minBudget`.
  virtual void setBudget(std::size_t bytesPerSecond) = 0;
  /// The budget in force, which is lower while the link is congested.
  [[nodiscard]] virtual std::size_t sendRate() const = 0;
  /// Counts other traffic, such as messages, against the budget.
  virtual void charge(std::size_t bytes) = 0;

  /// Rises with each reset of the world, and with each `restart`.
  [[nodiscard]] virtual std::uint64_t epoch() const = 0;
  /// Forgets what the client has and starts a new epoch, as after a failed checksum.
  virtual void restart() = 0;
  /// While its client is away. It still knows what it sees, and has no snapshot. Each call restarts it.
  virtual void setAway(bool away) = 0;

  /// Chooses what to send of the last capture. Call it once after each.
  virtual void prepare(const LinkReport& link) = 0;
  /// In place of `prepare`, for a last snapshot that is delivered reliably: all that the client may lack.
  virtual void prepareAll() = 0;
  /// True at least once after `prepare`, even when nothing changed, unless the budget is spent.
  [[nodiscard]] virtual bool hasSnapshot() const = 0;
  /// The next datagram's pages. Sequences must rise.
  virtual Snapshot writeSnapshot(std::uint64_t sequence) = 0;
  /// The client decoded and stored that packet. Other packets' sequences are ignored.
  virtual void acknowledge(std::uint64_t sequence) = 0;

  /// Adds what it writes from now on to `usage`, until it is given null.
  virtual void measure(SnapshotUsage* usage) = 0;

 protected:
  ~Viewer() = default;
};

}  // namespace matchwood
