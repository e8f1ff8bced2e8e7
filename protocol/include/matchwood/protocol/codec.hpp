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
  Truncated,   ///< A string or list was too long.
  BadText,     ///< Bytes that are not UTF-8 became question marks.
};

struct CodecContext {
  EntityRefs* refs = nullptr;  ///< Without it, a `NetId` passes unchanged and an ECS handle is empty.
  std::function<void(const FieldInfo&, Repair)> onRepair;
};

/// A C++ type matched by field name to a wire type, which may have fields that the C++ type lacks.
/// Immutable, so threads can share it.
class Codec {
 public:
  /// Throws `std::invalid_argument`, naming the difference, when `wire` lacks a declared field or holds
  /// another kind of value in it. Keeps a copy of `wire`.
  Codec(const Declaration& declaration, const TypeInfo& wire);
  /// Matches a declaration to its own description.
  explicit Codec(const Declaration& declaration) : Codec(declaration, describe(declaration)) {}

  /// Quantizes `object` into `type().words()` words. Fields that the C++ type lacks get their defaults.
  void toWords(const void* object, Word* words, const CodecContext& context = {}) const;
  /// As `toWords`, but it touches only the words in use, so its cost follows the value and not its limits.
  void toWordsInUse(const void* object, Word* words, const CodecContext& context = {}) const;
  /// As `toWords`, over words that it has filled before: fields declared `once` stay as they are.
  void refreshWords(const void* object, Word* words, const CodecContext& context = {}) const;
  /// Sets the declared members of `object` and leaves the others alone.
  void fromWords(const Word* words, void* object, const EntityRefs* refs = nullptr) const;

  [[nodiscard]] const TypeInfo& type() const;
  /// The path of a field that holds an ECS handle, which a client cannot fill, or null.
  [[nodiscard]] const std::string* handleField() const;

 private:
  struct Plan;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace matchwood
