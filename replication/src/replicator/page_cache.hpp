// Encodes each layer of a page once for all the clients that have the same baselines.
#pragma once

#include "matchwood/replication/replicator.hpp"
#include "pages/page_coding.hpp"
#include "pages/pricing.hpp"
#include "replicator/frame_pool.hpp"

namespace matchwood::replication {

struct SentTotals {
  ReplicationStats stats;
  ByComponent<std::uint64_t> costs;
};

class PageCache {
 public:
  /// Names an encoding until the next `startCapture`.
  using Handle = std::uint32_t;

  /// It serves the frames of one `PageBuilder`, and empty ones.
  explicit PageCache(const PageLayout& layout) : layout_(layout) {}

  void startCapture(std::uint64_t tick);
  void trim() { trimLists(encodings_, bytes_, costs_); }
  Handle encode(SectionHeader header, const FrameRef& frame, const Baselines& baselines, bool pricesFields);

  /// More than `maxPageBytes` for a layer that no datagram holds.
  [[nodiscard]] std::size_t size(Handle handle) const { return encodings_[handle].size; }
  /// Copies the bytes to `out` and counts them as sent. Returns their end. `usage` may be null.
  std::uint8_t* send(Handle handle, std::uint8_t* out, SnapshotUsage* usage);
  void countSection(std::size_t bytes) {
    ++stats_.pagesSent;
    stats_.pageBytes += bytes;
  }

  void countPiece(std::uint32_t component, std::size_t bytes) {
    stats_.pageBytes += bytes;
    byComponent_[component] += 8 * bytes * costOfBit;
  }

  void addTo(SentTotals& totals) const;

  void listMemory(MemoryList& out) const;

 private:
  struct Encoding {
    Baselines baselines;
    SectionHeader header;
    Handle next;  // another encoding of the same frame
    std::uint32_t start, size;
    std::uint32_t firstCost, endCost;
    std::uint32_t uses = 0;
  };
  static constexpr Handle none = ~Handle{0};

  void addCosts(ByComponent<std::uint64_t>& totals) const;

  const PageLayout& layout_;
  ReplicationStats stats_;
  std::uint64_t capture_ = 1;
  std::uint32_t tick_ = 0;
  std::vector<Encoding> encodings_;
  std::vector<std::uint8_t> bytes_;
  std::vector<FieldCost> costs_;
  ByComponent<std::uint64_t> byComponent_;
};

}  // namespace matchwood::replication
