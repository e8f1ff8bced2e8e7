// Converts between a game's struct and its words.
#pragma once

#include <functional>
#include <memory>

#include "matchwood/protocol/schema.hpp"

namespace matchwood {

/// Translates entity references on their way into and out of words.
class EntityRefs {
 public:
  /// The id of the ECS handle at `handle`, or none if it is dead.
  [[nodiscard]] virtual NetId idOf(const void* handle) = 0;
  /// What to write for a field that holds an id, and not a handle.
  [[nodiscard]] virtual NetId fromId(NetId id) { return id; }
  /// Writes the ECS handle for `id` to `handle`: a null one unless `knows(id)`.
  virtual void handleOf(NetId id, void* handle) const = 0;
  /// Whether the reader can see that entity. Any other reference reads as empty.
  [[nodiscard]] virtual bool knows(NetId id) const = 0;

 protected:
  ~EntityRefs() = default;
};

/// Why a value did not travel as it was.
enum class Repair : std::uint8_t {
  None,
  Clamped,     ///< It was outside its range.
  NotANumber,  ///< It became zero, or the end of its range that is nearest to zero.
  Truncated,   ///< A string or collection was too long, or two keys became the same.
  BadText,     ///< Bytes that are not UTF-8 became question marks.
};

struct CodecContext {
  EntityRefs* refs = nullptr;  ///< Without it, a `NetId` passes unchanged and an ECS handle is empty.
  std::function<void(const FieldInfo&, Repair)> onRepair;
};

/// The bytes of an object's collections, as they lay in memory. Comparing them is far quicker than
/// quantizing.
using MemoryTrace = std::vector<std::byte>;

/// A C++ type matched by field name to a wire type, which may have fields that the C++ type lacks.
/// Immutable, so threads can share it.
class Codec {
 public:
  /// Throws `std::invalid_argument`, naming the difference, when `wire` lacks a declared field or holds
  /// another kind of value in it. Keeps a copy of `wire`.
  Codec(const Declaration& declaration, const TypeInfo& wire);
  /// Matches a declaration to its own description.
  explicit Codec(const Declaration& declaration) : Codec(declaration, describe(declaration)) {}

  /// Quantizes `object`. Fields that the C++ type lacks get their defaults.
  void toWords(const void* object, MutableAt value, const CodecContext& context = {}) const;
  [[nodiscard]] Quantized quantize(const void* object, const CodecContext& context = {}) const;
  /// As `toWords`, over a value that it has filled before: fields declared `once` stay as they are. With a
  /// `trace`, which it keeps up to date, boxes are left alone while their members' memory is the same.
  /// False if they were.
  bool refreshWords(const void* object, MutableAt value, const CodecContext& context = {},
                    MemoryTrace* trace = nullptr) const;
  /// Brings a trace up to date, for a value that has just been filled.
  void trace(const void* object, MemoryTrace& trace) const;
  /// Sets the declared members of `object` and leaves the others alone.
  void fromWords(ValueAt value, void* object, const EntityRefs* refs = nullptr) const;

  /// Where the object has the unrounded number for a word, or the four for a quaternion that starts there.
  struct Source {
    const FieldInfo* field;
    Native native;
    std::size_t offset;
  };
  /// None for a field that is sent once.
  [[nodiscard]] std::vector<Source> sourcesOf(std::size_t word) const;

  [[nodiscard]] const TypeInfo& type() const;

 private:
  struct Plan;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace matchwood
