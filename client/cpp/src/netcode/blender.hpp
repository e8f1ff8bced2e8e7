// The continuous fields of one component, and their values between two ticks.
#pragma once

#include "matchwood/protocol/blend.hpp"
#include "matchwood/protocol/field_path.hpp"
#include "matchwood/protocol/record.hpp"

namespace matchwood::client_detail {

/// A value at a tick, if there is one.
struct Keyframe {
  std::optional<ValueAt> value;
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

  /// From a declared value to one of the `unquantized` type. Where `declared` shares a box with `earlier`,
  /// `held` gets the one that was made for that.
  struct Earlier {
    ValueAt declared, held;
  };
  void unquantize(ValueAt declared, MutableAt held, std::optional<Earlier> earlier = std::nullopt) const;
  /// The value at `tick`. Past the segment's end it extrapolates.
  void blend(const Segment& segment, double tick, MutableAt out) const;

  // These are for values without boxes. An error has one number for each word.

  /// Adds `was - now`, except where that is over `limit`. Returns the distance between the two.
  double addError(const Word* was, const Word* now, double limit, double* error) const;
  void applyError(const double* error, Word* words) const;

 private:
  /// One number or rotation, or else a collection or variant that has some inside.
  struct Channel {
    const FieldInfo* declared;
    const FieldInfo* held;
    std::uint32_t offset = 0, firstBox = 0;
    bool blends = true;
    bool blendsIntegers = false;
    bool isEntry = false;        ///< Of a map.
    std::vector<Blender> inner;  ///< For an item, or for each alternative.

    [[nodiscard]] double number(const Word* words) const;
    [[nodiscard]] blend::Rotation rotation(const Word* words) const;
    void set(double value, Word* words) const;
    void set(const blend::Rotation& value, Word* words) const;
    [[nodiscard]] bool jumps(const Segment& segment, double from, double to) const;
    /// Calls `visit(inner blender, index, item)` for each item of a parent's value, or the alternative that
    /// it holds.
    template <class Visit>
    void eachItem(MutableAt parent, const Visit& visit) const;
    /// The same item in another value: the one with its key, or else at its index.
    [[nodiscard]] std::optional<ValueAt> counterpart(std::optional<ValueAt> parent, std::size_t index,
                                                     ValueAt item) const;
  };

  Blender(Channel root, const BlendRules& rules);
  void collect(Channel channel, const BlendRules& rules);
  void blendItems(const Channel& channel, const Segment& segment, double tick, MutableAt out) const;

  std::vector<Channel> channels_;
  const FieldInfo* held_;
  bool detectJumps_;
};

}  // namespace matchwood::client_detail
