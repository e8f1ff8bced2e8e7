// What one client has of each page, and what it is sent next. snapshot_writer.cpp says how.
#pragma once

#include "pages/page_coding.hpp"
#include "replicator/page_store.hpp"
#include "replicator/send_budget.hpp"
#include "replicator/value_streams.hpp"

namespace matchwood::replication {

inline constexpr std::uint32_t sendsBeforeStalled = 512;

/// A page's two layers as they were sent at one tick.
struct Version {
  FrameRef common;
  FrameRef secret;
  std::uint64_t tick = 0;
  std::uint64_t ordinal = 0;  ///< Counts the ticks at which anything of the page was sent.
};

/// Some of a page's slots, which are sent and acknowledged together.
struct Part {
  PartNumber number = wholePage;
  std::uint8_t ackedCount = 0;
  bool wasSent = false;
  std::uint16_t sentBytes = 0;
  std::uint32_t sendsSinceAck = 0;
  float priority = 0;
  std::uint64_t changedAt = 0;  ///< The first tick at which it was sent as it last was.
  std::uint64_t checkedAt = 0;  ///< The last tick at which it carried a checksum.
  /// The tick after it was last sent without entities. No earlier version is a baseline again, so a client
  /// may forget an empty page.
  std::uint64_t baselinesFrom = 0;
  Version sent;
  std::array<Version, 3> acked;  ///< Newest first.

  /// Having what was last sent is not enough: the client may be showing something sent in between.
  [[nodiscard]] bool isDelivered() const {
    return !wasSent || (ackedCount > 0 && acked[0].tick >= changedAt);
  }
};

/// One page as one client receives it: what was sent, what was acknowledged, and so what is still owed.
class PageHistory {
 public:
  explicit PageHistory(std::uint32_t number) : number_(number) {}

  /// On the wire.
  [[nodiscard]] std::uint32_t number() const { return number_; }
  /// `weight` is the priority that the page gains with each snapshot that it waits.
  void follow(Page& page, float weight, bool isPrivate);
  [[nodiscard]] bool isPrivate() const { return isPrivate_; }
  /// The client is then told that all of the page left view.
  void unfollow() { page_ = nullptr; }
  [[nodiscard]] const Page* page() const { return page_; }
  [[nodiscard]] bool isUnused() const { return !page_ && ordinal_ == 0; }
  /// Whether its number can serve another page, since the client knows that all of the last one left view.
  [[nodiscard]] bool isSpare(const FrameRef& allLeft) const;

  /// Lowers the page's `confirmed` to what this client has acknowledged.
  void reportConfirmed() const;
  /// Takes the frames that the client should have now.
  void takeFrames(PageBuilder& shared, PageBuilder& own, const Recipient& recipient, bool isSameRecipient,
                  const Sight& sight);
  [[nodiscard]] const FrameRef& common() const { return common_; }
  [[nodiscard]] const FrameRef& secret() const { return secret_; }

  /// In the order of their slots.
  [[nodiscard]] std::span<const Part> parts() const { return parts_; }
  [[nodiscard]] const Part& part(PartNumber number) const {
    return *std::ranges::find(parts_, number, &Part::number);
  }
  /// Whether the part is not as it was last sent.
  [[nodiscard]] bool hasChanged(const Part& part) const;
  /// Whether the client has nothing to learn of it.
  [[nodiscard]] bool isSettled(const Part& part) const { return part.isDelivered() && !hasChanged(part); }
  /// The baselines of the common and the secret layer for sending `part` at `tick`.
  [[nodiscard]] std::array<Baselines, 2> baselines(const Part& part, std::uint64_t tick) const;

  /// Notes that the part waits to be sent, and gives its new priority.
  float markDue(const Part& part) { return own(part).priority += weight_; }
  /// Notes that the part went out, and gives the version to acknowledge later.
  const Version& markSent(const Part& sent, std::uint64_t tick, std::size_t bytes, bool withChecksum);
  void acknowledge(PartNumber number, const Version& version);

  /// Replaces a part by its halves, which inherit its baselines.
  void split(PartNumber number);
  /// Joins halves that have come to share their history and took at most `bytes` together.
  void rejoin(std::size_t bytes);

 private:
  Part& own(const Part& part) { return parts_[&part - parts_.data()]; }

  Page* page_ = nullptr;
  std::uint32_t number_;
  float weight_ = 1;
  bool isPrivate_ = false;
  FrameRef common_;
  FrameRef secret_;
  std::uint64_t secretsVersion_ = 0;  // the page's, when `secret_` was gathered
  std::uint64_t ordinal_ = 0;
  std::uint64_t sentAt_ = 0;
  std::vector<Part> parts_{1};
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

  PageStore& shared_;
  PageStore* own_;
  UpdateCache& updates_;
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
