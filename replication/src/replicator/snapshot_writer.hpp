// What one client is sent next. snapshot_writer.cpp says how.
#pragma once

#include "replicator/page_history.hpp"
#include "replicator/page_store.hpp"
#include "replicator/send_budget.hpp"
#include "replicator/value_streams.hpp"

namespace matchwood::replication {

inline constexpr std::uint32_t sendsBeforeStalled = 512;

struct HeldSlot {
  NetId id;
  unsigned slot;
  const PageHistory* history;
};

/// Fills one client's datagrams from its pages' histories, in order of priority and within its budget.
class SnapshotWriter {
 public:
  SnapshotWriter(PageStore& shared, UpdateCache& updates)
      : shared_(shared), own_(&shared), updates_(updates), now_(shared.builder.capture().time()) {}

  /// For the frames that no other client gets. It must outlive the writer.
  void useOwn(PageStore& store) { own_ = &store; }

  /// Gives a history to each page of the set from `followed` on, and counts them there.
  void follow(const PageSet& pages, std::size_t& followed, float weight);
  void unfollow(const Page& page);
  /// Before they are updated, tells the shared or the private pages how far the client has acknowledged them.
  void reportConfirmed(bool toPrivate) const;
  /// After the views are updated.
  void takeFrames(const Recipient& recipient, const Sight& sight);
  /// Lets go of the pages that have been retired, and of the room that a peak took.
  void trim();
  /// Forgets all that was sent.
  void clear();
  /// Whether the client has ignored some part for so long that slots would wait on it without end.
  [[nodiscard]] bool isStalled() const { return stalled_; }

  /// Lists the parts that are due. Call it after `takeFrames`.
  void prepare(const LinkReport& link);
  /// The same, with no budget and nothing put off.
  void prepareAll();
  [[nodiscard]] bool hasSnapshot() const {
    return (budget_.hasBytes() && (isFirst_ || !due_.empty())) || mayStream();
  }
  Snapshot write(std::uint64_t sequence);
  void acknowledge(std::uint64_t sequence);

  void measure(SnapshotUsage* usage) { usage_ = usage; }
  /// Where each entity in view is, by rising id.
  [[nodiscard]] std::vector<HeldSlot> slotsById() const;
  [[nodiscard]] std::vector<std::uint32_t> streamsUnderWay(NetId entity) const {
    return streams_ ? streams_->underWay(entity) : std::vector<std::uint32_t>{};
  }

  SendBudget& budget() { return budget_; }
  [[nodiscard]] const SendBudget& budget() const { return budget_; }
  void listMemory(MemoryList& out) const;

 private:
  struct Due {
    float priority;
    std::uint32_t page;
    PartNumber part;
    bool predicted;
  };
  struct InFlight {
    std::uint64_t sequence;
    Version version;
    std::uint32_t page;
    PartNumber part;
  };
  enum class Outcome : std::uint8_t { Written, Split, NoRoom };

  [[nodiscard]] const Capture& capture() const { return shared_.builder.capture(); }
  [[nodiscard]] const FrameRef& allLeft() const { return shared_.builder.allLeft(); }
  [[nodiscard]] PageStore& storeOf(const FrameRef& frame) const {
    return own_->builder.made(frame) ? *own_ : shared_;
  }
  void addHistories();
  void wantStreamed(const Page& page, const PageFrame& frame, const Sight& sight);
  [[nodiscard]] bool mayStream() const {
    return streams_ && streams_->hasDue() && (streamCredit_ > 0 || (budget_.hasBytes() && due_.empty()));
  }
  void writePieces(std::uint64_t sequence, std::span<std::uint8_t>& room);
  void listDue(double resendAfter);
  [[nodiscard]] bool holdsPrediction(const PageHistory& history, const Part& part) const;
  void consider(std::uint32_t page, const Part& part, double resendAfter);
  void splitLastDue();
  Outcome writeLastDue(std::uint64_t sequence, std::span<std::uint8_t>& room);
  void forgetOldPackets();
  /// Counts the snapshot as over budget, if no more of it may go and some of it has not.
  void measureEnd();

  PageStore& shared_;
  PageStore* own_;
  UpdateCache& updates_;
  SnapshotUsage* usage_ = nullptr;
  const CaptureTime& now_;
  std::vector<PageHistory> histories_;  // `Due` and `InFlight` name a page by its position here
  SendBudget budget_;
  std::vector<Due> due_;            // most urgent last
  std::vector<InFlight> inFlight_;  // by rising sequence
  std::uint64_t newestSent_ = 0;
  std::uint64_t newestAcked_ = 0;
  std::size_t sectionLimit_ = maxPageBytes;
  std::optional<std::size_t> pagesAtJoin_;
  bool isFirst_ = false;
  bool deferredAny_ = false;
  bool synced_ = false;
  bool stalled_ = false;
  Recipient recipient_;
  std::unique_ptr<ValueStreams> streams_;  // made when the client first sees a streamed component
  /// Pages go first, but streams are owed a share of the budget even if pages could use it all.
  double streamCredit_ = 0;
};

}  // namespace matchwood::replication
