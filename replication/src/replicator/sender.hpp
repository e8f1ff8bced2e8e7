// Fills one client's datagrams from its feeds, in order of priority and within its budget.
#pragma once

#include "replicator/feed.hpp"
#include "replicator/page_cache.hpp"
#include "replicator/send_budget.hpp"

namespace matchwood::replication {

inline constexpr std::uint32_t sendsBeforeStalled = 512;

/// The capture that is being sent.
struct Moment {
  std::uint64_t tick = 0;
  double secondsPerTick = 0;
  double secondsSinceLast = 0;
};

class Sender {
 public:
  Sender(PageCache& cache, const Capture& capture, const Moment& now)
      : cache_(cache), capture_(capture), now_(now) {}

  /// A feed's position is its page number on the wire.
  std::vector<Feed> feeds;
  SendBudget budget;

  /// Doubles the number of feeds, and makes room for their traffic. The new ones have no page.
  void addFeeds();
  /// Forgets all that was sent.
  void clear();
  /// Whether the client has ignored some part for so long that slots would wait on it without end.
  [[nodiscard]] bool isStalled() const { return stalled_; }

  /// Lists the parts that are due. The feeds must hold the current frames.
  void prepare(const LinkReport& link);
  [[nodiscard]] bool hasSnapshot() const { return budget.hasBytes() && (isFirst_ || !due_.empty()); }
  Snapshot write(std::uint64_t sequence);
  void acknowledge(std::uint64_t sequence);
  void listMemory(MemoryList& out) const;

 private:
  struct Due {
    float priority;
    std::uint32_t feed;
    PartNumber part;
    bool predicted;
  };
  struct InFlight {
    std::uint64_t sequence;
    Version version;
    std::uint32_t feed;
    PartNumber part;
  };
  enum class Outcome : std::uint8_t { Written, Split, NoRoom };

  [[nodiscard]] bool holdsPrediction(const Feed& feed, const Part& part) const;
  void consider(std::uint32_t feedNumber, Part& part, double resendAfter);
  void splitLastDue();
  Outcome writeLastDue(std::uint64_t sequence, std::span<std::uint8_t>& room);
  void forgetOldPackets();

  PageCache& cache_;
  const Capture& capture_;
  const Moment& now_;
  std::vector<Due> due_;            // most urgent last
  std::vector<InFlight> inFlight_;  // by rising sequence
  std::uint64_t newestSent_ = 0;
  std::uint64_t newestAcked_ = 0;
  std::size_t sectionLimit_ = maxPageBytes;
  std::optional<std::size_t> feedsAtJoin_;
  bool isFirst_ = false;
  bool deferredAny_ = false;
  bool synced_ = false;
  bool stalled_ = false;
};

}  // namespace matchwood::replication
