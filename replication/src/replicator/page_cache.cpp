#include "replicator/page_cache.hpp"

namespace matchwood::replication {

void PageCache::addCosts(ByComponent<std::uint64_t>& totals) const {
  for (const Encoding& encoding : encodings_) {
    for (std::size_t index = encoding.firstCost; index < encoding.endCost; ++index) {
      totals[costs_[index].component] += std::uint64_t{costs_[index].cost} * encoding.uses;
    }
  }
}

void PageCache::startCapture(std::uint64_t tick) {
  tick_ = static_cast<std::uint32_t>(tick);
  addCosts(byComponent_);
  ++capture_;
  encodings_.clear();
  bytes_.clear();
  costs_.clear();
}

PageCache::Handle PageCache::encode(SectionHeader header, const FrameRef& frame, const Baselines& baselines,
                                    bool pricesFields) {
  PooledFrame* pooled = frame.pooled();
  const Handle first = pooled && pooled->encodedIn == capture_ ? pooled->firstEncoding : none;
  for (Handle handle = first; handle != none; handle = encodings_[handle].next) {
    if (encodings_[handle].baselines == baselines && encodings_[handle].header == header) return handle;
  }

  std::array<std::uint8_t, maxPageBytes> buffer;
  RangeEncoder out{buffer};
  const auto firstCost = static_cast<std::uint32_t>(costs_.size());
  codeSectionKind(out, header.kind);
  codeSectionHeader(out, header);
  Pricing pricing{out, costs_, pricesFields};
  encodeLayer(layout_, header, baselines, tick_, *frame, out, pricing);
  const std::span<const std::uint8_t> encoded = out.finish();

  const auto handle = static_cast<Handle>(encodings_.size());
  encodings_.push_back({.baselines = baselines,
                        .header = header,
                        .next = first,
                        .start = static_cast<std::uint32_t>(bytes_.size()),
                        .size = static_cast<std::uint32_t>(out.failed() ? maxPageBytes + 1 : encoded.size()),
                        .firstCost = firstCost,
                        .endCost = static_cast<std::uint32_t>(costs_.size())});
  bytes_.insert(bytes_.end(), encoded.begin(), encoded.end());
  if (pooled) {
    pooled->encodedIn = capture_;
    pooled->firstEncoding = handle;
  }
  if (header.kind == SectionKind::Common) ++stats_.pagesEncoded;
  return handle;
}

std::uint8_t* PageCache::send(Handle handle, std::uint8_t* out, SnapshotUsage* usage) {
  Encoding& encoding = encodings_[handle];
  ++encoding.uses;
  for (std::size_t index = encoding.firstCost; usage && index < encoding.endCost; ++index) {
    const auto& [component, cost, field] = costs_[index];
    usage->bits[{component, field}] += static_cast<double>(cost) / costOfBit;
  }
  return std::copy_n(bytes_.data() + encoding.start, encoding.size, out);
}

void PageCache::addTo(SentTotals& totals) const {
  totals.stats.pagesSent += stats_.pagesSent;
  totals.stats.pagesEncoded += stats_.pagesEncoded;
  totals.stats.pageBytes += stats_.pageBytes;
  for (const auto& [component, cost] : byComponent_) totals.costs[component] += cost;
  addCosts(totals.costs);
}

}  // namespace matchwood::replication
