// A page's bits on the wire. page_coding.cpp draws the layout.
#pragma once

#include "matchwood/protocol/bits.hpp"
#include "matchwood/protocol/by_component.hpp"
#include "pages/page_frame.hpp"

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

/// One word of a component, across the slots of a page.
struct Column {
  unsigned bits = 0;
  /// On the first of a quantized quaternion's four columns, outside lists.
  const FieldInfo* rotation = nullptr;
};

/// How a page holds one component.
struct ComponentLayout {
  const FieldInfo* fields;
  std::vector<Column> columns;
  std::vector<const FieldInfo*> boxes;
};

class PageLayout {
 public:
  explicit PageLayout(std::span<const ComponentInfo> components) : components_(components) {}

  /// Whether that is a component's number, or the number of its mark.
  [[nodiscard]] bool has(std::uint64_t number) const {
    return number < 2 * streamedMark && number % streamedMark < components_.size();
  }
  /// Valid until the next call.
  [[nodiscard]] const ComponentLayout& of(std::uint32_t number) const;

 private:
  std::span<const ComponentInfo> components_;
  mutable ByComponent<ComponentLayout> used_;
};

struct SectionHeader {
  std::uint32_t page = 0;
  PartNumber part = wholePage;
  bool hasSecret = false;
  bool hasChecksum = false;

  /// Whether a `Piece` follows, and not a page. `page` is then the number of its stream.
  [[nodiscard]] bool isPiece() const { return part == 0; }
  void write(BitWriter& out) const;
  static SectionHeader read(BitReader& in);
};

/// In ticks. Zero means that there is no such baseline.
struct BaselineAges {
  std::uint32_t newer = 0;  ///< Before the snapshot.
  std::uint32_t older = 0;  ///< Before the newer baseline.

  bool operator==(const BaselineAges&) const = default;
  void write(BitWriter& out) const;
  static BaselineAges read(BitReader& in);
};

struct Baselines {
  const PageFrame* newer = &emptyFrame;
  const PageFrame* older = &emptyFrame;
  BaselineAges ages;

  bool operator==(const Baselines&) const = default;
};

struct ComponentBits {
  std::uint32_t component;
  std::uint32_t bits;
};

/// Appends what each component took to `costs`.
void encodeLayer(const PageLayout& layout, const PageFrame& frame, const Baselines& baselines, Slots part,
                 BitWriter& out, std::vector<ComponentBits>& costs);

/// Builds `frame`, which then holds `part` alone. Bad bits make `in` fail.
void decodeLayer(const PageLayout& layout, const Baselines& baselines, Slots part, BitReader& in,
                 PageFrame& frame);

}  // namespace matchwood::replication
