// A C++ type's members, matched to their fields on the wire. A `Codec` runs these steps.
#pragma once

#include "matchwood/protocol/codec.hpp"

namespace matchwood::codec_detail {

/// Structs, vectors and grids are flattened into their leaves.
struct Step {
  const FieldInfo* field = nullptr;
  Native native = Native::Struct;
  bool once = false;
  std::size_t offset = 0;  ///< In bytes, from the object or item.
  std::size_t size = 0;
  std::size_t word = 0, box = 0;  ///< As `offset`, in the value.

  std::size_t itemSize = 0;
  const ListAccess* list = nullptr;
  const KeyedAccess* keyed = nullptr;
  const VariantAccess* variant = nullptr;
  /// The steps of one item, or a quaternion's components. A variant has one for each alternative, with that
  /// alternative's steps inside, and its position on the wire as `word`.
  std::vector<Step> inner;
  /// For a grid's cells: how many bytes before them its width and its height lie.
  std::size_t toWidth = 0, toHeight = 0;
  bool isPlain = true;  ///< All that it declares lies in its own `size` bytes.

  template <class Pointer>
  [[nodiscard]] Pointer in(Pointer value) const {
    return {value.words + word, value.boxes + box};
  }
};

/// Throws `std::invalid_argument`, naming the difference. The steps point into `field`.
std::vector<Step> stepsFor(const Member& member, const FieldInfo& field);

/// Brings the trace of the steps that have boxes up to date. False if it was already.
bool retrace(const std::vector<Step>& steps, const char* object, MemoryTrace& trace);

}  // namespace matchwood::codec_detail
