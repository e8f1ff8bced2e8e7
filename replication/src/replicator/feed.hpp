// One page as one client receives it: what was sent, what was acknowledged, and so what is still owed.
#pragma once

#include "pages/page_coding.hpp"
#include "replicator/book.hpp"

namespace matchwood::replication {

/// A page's two layers as they were sent at one tick.
struct Version {
  FrameRef common;
  FrameRef secret;
  std::uint64_t tick = 0;
  std::uint64_t ordinal = 0;  ///< Counts the ticks at which the feed sent anything.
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
  Version sent;
  std::array<Version, 3> acked;  ///< Newest first.

  /// Having what was last sent is not enough: the client may be showing something sent in between.
  [[nodiscard]] bool isDelivered() const {
    return !wasSent || (ackedCount > 0 && acked[0].tick >= changedAt);
  }
};

struct Feed {
  Page* page = nullptr;  ///< Null once the client no longer reads that book.
  float weight = 1;
  FrameRef common;  ///< What the client should have now.
  FrameRef secret;
  std::uint64_t ordinal = 0;
  std::uint64_t sentAt = 0;
  std::vector<Part> parts{1};  ///< In the order of their slots.

  /// Whether the part is not as it was last sent.
  [[nodiscard]] bool hasChanged(const Part& part) const;
  /// Whether the client has nothing to learn of it.
  [[nodiscard]] bool isSettled(const Part& part) const { return part.isDelivered() && !hasChanged(part); }

  Part& part(PartNumber number) { return *std::ranges::find(parts, number, &Part::number); }

  /// The baselines of the common and the secret layer for sending `part` at `tick`.
  [[nodiscard]] std::array<Baselines, 2> baselines(const Part& part, std::uint64_t tick) const;
  /// Notes that the part went out, and gives the version to acknowledge later.
  const Version& markSent(Part& part, std::uint64_t tick, std::size_t bytes);
  void acknowledge(PartNumber number, const Version& version);

  /// Replaces a part by its halves, which inherit its baselines.
  void split(PartNumber number);
  /// Joins halves that have come to share their history and took at most `bytes` together.
  void rejoin(std::size_t bytes);
};

}  // namespace matchwood::replication
