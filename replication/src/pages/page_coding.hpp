// A page's bits on the wire. page_coding.cpp draws the layout.
#pragma once

#include "matchwood/protocol/range_coder.hpp"
#include "pages/page_layout.hpp"

namespace matchwood::replication {

/// A client keeps this many versions of each page, so the server names no older one.
inline constexpr std::size_t keptVersions = 32;
inline constexpr std::uint32_t maxPages = 1 << 16;
/// No value in a page is larger than a datagram, however few bits stand for it.
inline constexpr std::size_t maxBitsInPage = 8 * 1200;
/// A component with more words outside its boxes is always streamed.
inline constexpr std::size_t maxWordsInPage = 8192;
/// Beyond this many times the gap between two baselines, their slope says nothing.
inline constexpr std::int64_t maxReach = 16;

/// In ticks. Zero means that there is no such baseline.
struct BaselineAges {
  std::uint32_t newer = 0;  ///< Before the snapshot.
  std::uint32_t older = 0;  ///< Before the newer baseline.

  bool operator==(const BaselineAges&) const = default;
};

struct Baselines {
  const PageFrame* newer = &emptyFrame;
  const PageFrame* older = &emptyFrame;
  BaselineAges ages;

  bool operator==(const Baselines&) const = default;
};

class Pricing;

enum class SectionKind : std::uint8_t {
  Common,
  Secret,  ///< Of the page and part in the section before it, with the same baselines.
  Piece,   ///< See pieces.hpp.
};

struct SectionHeader {
  SectionKind kind = SectionKind::Common;
  std::uint32_t page = 0;
  PartNumber part = wholePage;
  BaselineAges ages;
  bool hasChecksum = false;

  bool operator==(const SectionHeader&) const = default;
};

// Each of these is for a `RangeEncoder` or a `RangeDecoder`.

template <class Coder>
SectionKind codeSectionKind(Coder& coder, SectionKind kind);
/// What follows its kind. A secret section has none of its own.
template <class Coder>
void codeSectionHeader(Coder& coder, SectionHeader& header);

/// Writes a layer, and its checksum if the header has one.
void encodeLayer(const PageLayout& layout, const SectionHeader& header, const Baselines& baselines,
                 std::uint32_t tick, const PageFrame& frame, RangeEncoder& out, Pricing& pricing);
/// Builds `frame`, which then holds the header's part alone. Bad bits make `in` fail, and a wrong checksum
/// gives false.
[[nodiscard]] bool decodeLayer(const PageLayout& layout, const SectionHeader& header,
                               const Baselines& baselines, std::uint32_t tick, RangeDecoder& in,
                               PageFrame& frame);

}  // namespace matchwood::replication
