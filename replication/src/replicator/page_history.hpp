// What one client has of one page. The page is due until the client is known to have its newest frames, so
// nothing is ever resent as it was: a loss only means an older baseline.
#pragma once

#include "pages/page_coding.hpp"
#include "replicator/page_set.hpp"

namespace matchwood::replication {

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

/// What a client has of the entity in one slot.
struct SlotHistory {
  std::optional<std::uint64_t> ackedAt;  ///< The tick of the newest copy that it has acknowledged.
  bool isAcked = false;                  ///< Whether that copy is as the entity is now.
  bool isSent = false;                   ///< Whether the last that it was sent is.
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
  [[nodiscard]] SlotHistory historyOf(unsigned slot) const;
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

}  // namespace matchwood::replication
