// The streams in which one client gets its large components. pages/pieces.hpp has their form.
//
// Each edit is sent once, and again only if it was lost. The next update is made when all of the last has
// gone out, so a value that changes faster than the budget allows skips states and builds up no backlog.
#pragma once

#include <deque>
#include <mutex>

#include "matchwood/support/sharing.hpp"
#include "pages/pieces.hpp"
#include "pages/pricing.hpp"
#include "replicator/capture.hpp"

namespace matchwood::replication {

/// What turns one value into the next. Any number of threads may read it.
class ValueUpdate {
 public:
  ValueUpdate(const FieldInfo& root, std::optional<Quantized> earlier, Quantized value);

  [[nodiscard]] bool is(const FieldInfo& root, const std::optional<Quantized>& earlier,
                        const Quantized& value) const {
    return &root_ == &root && earlier_ == earlier && value_ == value;
  }
  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return bytes_; }
  /// Worked out on first need.
  [[nodiscard]] const FieldWeights& weights() const;

 private:
  const FieldInfo& root_;
  std::optional<Quantized> earlier_;
  Quantized value_;
  std::vector<std::uint8_t> bytes_;
  mutable std::once_flag weighed_;
  mutable FieldWeights weights_;
};
using Update = std::shared_ptr<const ValueUpdate>;

/// Makes each update once, for all the clients that need it during one capture.
class UpdateCache {
 public:
  explicit UpdateCache(const bool* isShared) : mutex_(isShared) {}

  void clear() {
    if (!made_.empty()) made_ = decltype(made_){};
  }
  Update get(NetId entity, const FieldInfo& root, const std::optional<Quantized>& earlier,
             const Quantized& value);

 private:
  MutexIfShared mutex_;
  std::unordered_multimap<NetId, Update> made_;
};

class ValueStreams {
 public:
  struct Written {
    std::uint32_t component;
    std::size_t bytes;
    const ValueUpdate* update;  ///< Null for the notice that a stream has closed.
  };

  ValueStreams(const Capture& capture, UpdateCache& cache) : capture_(capture), cache_(cache) {}

  /// After each capture: one call for each streamed component in view, and then `closeOthers`.
  void want(const CapturedEntity& entity, std::uint32_t component, const Sight& sight);
  void closeOthers();

  /// Pieces that have gone unacknowledged for that many ticks count as lost.
  void prepare(double resendAfterTicks, std::size_t pieceBytes);
  /// The same for a last snapshot, which is delivered reliably and in order.
  void prepareAll();
  [[nodiscard]] bool hasDue() const { return !lost_.empty() || !ready_.empty(); }
  /// Writes the next piece that is due, and shortens `room`. Nothing if it does not fit, or there is none
  /// after all.
  std::optional<Written> write(std::uint64_t sequence, std::span<std::uint8_t>& room);
  void acknowledge(std::uint64_t sequence);

  /// What is in view now is what `hasDeliveredFirst` waits for.
  void markAsFirst();
  [[nodiscard]] bool hasDeliveredFirst() const { return undeliveredFirst_ == 0; }
  /// The entity's components of which the client has yet to acknowledge the newest value.
  [[nodiscard]] std::vector<std::uint32_t> underWay(NetId entity) const;

 private:
  struct Cut {
    Update update;
    std::span<const std::uint8_t> bytes;
    bool endsUpdate = false;
    bool acknowledged = false;
  };
  struct Stream {
    NetId entity;
    std::uint32_t component;
    std::uint64_t wantedAt = 0;
    Quantized source;          // as it was captured
    std::vector<NetId> named;  // what this client sees of the references in that
    Quantized wanted;
    std::optional<Quantized> sent;  // what the updates so far make
    Update update;                  // the one that is being cut, and how far
    std::size_t cutBytes = 0;
    std::deque<Cut> cuts;  // from the oldest that is not acknowledged
    std::uint32_t firstCut = 0;
    bool isReady = false;
    bool isFirst = false;
  };
  struct PieceName {
    std::uint32_t stream, index;
  };
  struct InFlight {
    std::uint64_t sequence, tick;
    PieceName piece;
  };

  [[nodiscard]] bool hasNews(const Stream& stream) const;
  void cutNext(std::uint32_t number, Stream& stream);
  /// Null if it needs no more sending.
  Cut* find(PieceName name);
  bool isOwed(PieceName name);
  void dropSettled();

  const Capture& capture_;
  UpdateCache& cache_;
  std::map<std::uint32_t, Stream> streams_;
  std::map<std::pair<NetId, std::uint32_t>, std::uint32_t> numbers_;
  std::set<std::uint32_t> closing_;  // until the client has heard that
  std::uint32_t nextNumber_ = 0;
  std::size_t undeliveredFirst_ = 0;
  std::size_t pieceBytes_ = maxPieceBytes;
  std::size_t window_ = pieceWindow;

  std::deque<std::uint32_t> ready_;  // the streams with something new, in turn
  std::deque<PieceName> lost_;       // and pieces that are cut, and wait for room
  std::deque<InFlight> inFlight_;    // by rising sequence
  std::size_t expired_ = 0;          // how many of those have been found lost or delivered
};

}  // namespace matchwood::replication
