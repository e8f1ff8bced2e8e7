// Copies as much of a component as a page has room for, so that a large one costs no more than a small one.
#pragma once

#include <matchwood/protocol/codec.hpp>

namespace matchwood::serving {

/// A field of which only a part was copied. For one inside a collection, the figures add up those that were
/// cut.
struct Cut {
  const FieldInfo* field;
  std::size_t shown, size;  ///< In items or bytes.
};

struct Excerpt {
  Quantized value;  ///< Quantized as for a client. An array that was cut has fewer items than its field says.
  std::vector<Cut> cuts;
};

/// Fields at fixed places are always copied. What is in boxes shares one allowance.
class Excerpter {
 public:
  /// A number counts one, and so do four bytes of a string or a blob.
  Excerpter(std::size_t inAll, std::size_t perField, EntityRefs* refs = nullptr)
      : left_{inAll}, perField_{perField}, refs_{refs} {}

  /// `root` is what `codec` was described from.
  Excerpt copy(const Member& root, const Codec& codec, const void* object);

 private:
  void any(const Member& member, const FieldInfo& field, const void* parent, MutableAt value);
  void bytes(const FieldInfo& field, std::string_view all, MutableAt value);
  void items(const Member& member, const FieldInfo& field, const void* at, MutableAt value);
  void scalar(const Member& member, const FieldInfo& field, const std::byte* at, MutableAt value) const;
  void spend(std::size_t amount);
  void noteCut(const FieldInfo& field, std::size_t shown, std::size_t size);

  std::size_t left_, perField_;
  EntityRefs* refs_;
  std::size_t leftInField_ = 0;
  std::size_t depth_ = 0;  // in collections
  std::vector<Cut> cuts_;
};

}  // namespace matchwood::serving
