// Codes one part of a page against up to two frames that the client has acknowledged.
// docs/protocol.md gives every bit. A snapshot's pages are a run of sections, each on whole bytes:
//
//   header    page number, part, what follows
//   common    the ages of the baselines, then the components that all who see an entity get
//   secret    optional: the components that only an owner or a team gets
//   checksum  optional
//
// and each of the two layers is
//
//   entities    slots emptied, slots filled and their ids, slots whose entity left view
//   components  for each that changed: who lost or gained it, residuals by column, then new values whole
#pragma once

#include <algorithm>

#include "matchwood/protocol/bits.hpp"
#include "pages/frame.hpp"
#include "pages/rotation_forecast.hpp"

namespace matchwood::replication {

/// A client keeps this many versions of each page, so the server names no older one.
inline constexpr std::size_t keptVersions = 32;
inline constexpr std::uint32_t maxPages = 1 << 16;

/// One word of a component, across the slots of a page.
struct Column {
  unsigned bits = 0;
  const FieldInfo* rotation =
      nullptr;  ///< On the first of a quantized quaternion's four columns, outside lists.
};

/// A schema's components, as columns.
class PageLayout {
 public:
  explicit PageLayout(std::span<const ComponentInfo> components);

  [[nodiscard]] std::size_t components() const { return components_.size(); }
  [[nodiscard]] const FieldInfo& fields(std::size_t component) const { return components_[component].root; }
  [[nodiscard]] std::span<const Column> columns(std::size_t component) const { return columns_[component]; }

 private:
  std::span<const ComponentInfo> components_;
  std::vector<std::vector<Column>> columns_;
};

struct SectionHeader {
  std::uint32_t page = 0;
  PartNumber part = wholePage;
  bool hasSecret = false;
  bool hasChecksum = false;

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
  const Frame* newer = &emptyFrame;
  const Frame* older = &emptyFrame;
  BaselineAges ages;

  bool operator==(const Baselines&) const = default;
};

struct ComponentBits {
  std::uint32_t component;
  std::uint32_t bits;
};

/// Appends what each component took to `costs`.
void encodeLayer(const PageLayout& layout, const Frame& frame, const Baselines& baselines, Slots part,
                 BitWriter& out, std::vector<ComponentBits>& costs);

/// Builds `frame`, which then holds `part` alone. Bad bits make `in` fail.
void decodeLayer(const PageLayout& layout, const Baselines& baselines, Slots part, BitReader& in,
                 Frame& frame);

// What the encoder and the decoder must work out alike.

/// The low `bits` of a difference, as a signed number, so that an angle goes the short way round.
constexpr std::int32_t wrapped(Word difference, unsigned bits) {
  return static_cast<std::int32_t>(difference << (32 - bits)) >> (32 - bits);
}

/// Carries a value's change between the two baselines on to the snapshot's tick.
class Extrapolation {
 public:
  /// Beyond this many times the gap between the baselines, a slope says nothing.
  static constexpr std::int64_t maxReach = 16;

  explicit Extrapolation(BaselineAges ages)
      : factor_(ages.older == 0 ? 0 : std::min(std::int64_t{ages.newer} * 256 / ages.older, maxReach * 256)) {
  }

  Word operator()(Word newer, Word older, unsigned bits) const {
    return newer + static_cast<Word>((wrapped(newer - older, bits) * factor_ + 128) >> 8);
  }

  RotationForecast operator()(const FieldInfo& rotation, const Word* newer, const Word* older) const {
    return {rotation, newer, older, static_cast<double>(factor_) / 256};
  }

 private:
  std::int64_t factor_;  // in 256ths
};

/// The slots of `among` that hold the same entity in both frames.
Slots sameEntities(const Frame& first, const Frame& second, Slots among);

/// The slots of `among` whose values differ between two frames. Both blocks must have them all.
Slots differing(const Frame& first, const Block& ofFirst, const Frame& second, const Block& ofSecond,
                Slots among);

/// The highest id in `part`, from which the ids of new entities are counted.
Word highestId(const Frame& frame, Slots part);

/// Says which of `candidates` are in `chosen`: none, all, a bit for each, or a list.
void writeSubset(Slots chosen, Slots candidates, BitWriter& out);
Slots readSubset(Slots candidates, BitReader& in);

inline constexpr unsigned idOrder = 2;
inline constexpr unsigned orderOrder = 1;

}  // namespace matchwood::replication
