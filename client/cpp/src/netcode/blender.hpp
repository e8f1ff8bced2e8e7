// The continuous fields of one component, and their values between two ticks.
#pragma once

#include "matchwood/protocol/blend.hpp"
#include "matchwood/protocol/record.hpp"

namespace matchwood::client_detail {

/// A component's words at a tick. Null words stand for none.
struct Keyframe {
  const Word* words = nullptr;
  double tick = 0;
};

/// Two keyframes, and their neighbours if there are any.
struct Segment {
  Keyframe before, from, to, after;
};

struct BlendRules {
  std::span<const std::string> blended, stepped;  ///< Paths of fields.
  bool detectJumps = true;
};

/// The same type with floats in place of steps, so that a value between two steps can be held. No word moves.
TypeInfo unquantized(const TypeInfo& type);

/// The most that any float differs by, or infinity if anything else differs. `declared` says what each means.
double difference(const FieldInfo& declared, const FieldView& one, const FieldView& other);

class Blender {
 public:
  /// `declared` says what each field means, and `held` how the words store it. Both must outlive it.
  Blender(const FieldInfo& declared, const FieldInfo& held, const BlendRules& rules);

  /// From declared words to those of the `unquantized` type.
  void unquantize(const Word* declared, Word* held) const;
  /// The value at `tick`. Past the segment's end it extrapolates.
  void blend(const Segment& segment, double tick, Word* out) const;

  // An error has one number for each word.

  /// Adds `was - now`, except where that is over `limit`. Returns the distance between the two.
  double addError(const Word* was, const Word* now, double limit, double* error) const;
  void applyError(const double* error, Word* words) const;

 private:
  static constexpr std::uint32_t noList = ~0U;

  struct Channel {
    const FieldInfo* declared;
    const FieldInfo* held;
    std::uint32_t offset = 0;
    std::uint32_t lengthAt = noList;  // of the innermost list around it
    std::uint32_t item = 0;
    bool blends = true;
    bool blendsIntegers = false;

    [[nodiscard]] bool inUse(const Word* words) const { return lengthAt == noList || item < words[lengthAt]; }
    [[nodiscard]] double number(const Word* words) const;
    [[nodiscard]] blend::Rotation rotation(const Word* words) const;
    void set(double value, Word* words) const;
    void set(const blend::Rotation& value, Word* words) const;
    [[nodiscard]] bool jumps(const Segment& segment, double from, double to) const;
  };

  void collect(Channel channel, const BlendRules& rules);

  std::vector<Channel> channels_;
  std::size_t width_;
  bool detectJumps_;
};

/// Where a field is.
struct FieldPlace {
  std::size_t component = 0;
  const FieldInfo* field = nullptr;
  std::uint32_t offset = 0;  ///< In its component's words.
};

/// Finds ".field.field" in `root`, and an empty path gives `root` itself. Null `field` if it is not there.
FieldPlace placeIn(const FieldInfo& root, std::string_view path);
/// Finds "component" or "component.field.field". Throws `std::invalid_argument`, naming a path that is not
/// there.
FieldPlace placeOf(const Schema& schema, std::string_view path);

}  // namespace matchwood::client_detail
