// Reads and writes values by field name, for programs that learn a game from its schema.
//
//   double x = entity["position"]["x"].number();
//   input["heading"].set(1.57);
//
// A wrong name, index or kind is the caller's mistake: it throws `std::invalid_argument`, naming the field.
#pragma once

#include "matchwood/protocol/codec.hpp"
#include "matchwood/protocol/vectors.hpp"

namespace matchwood {

/// One field's value. It points into words that something else owns.
class FieldView {
 public:
  FieldView(const FieldInfo& info, ValueAt value, const EntityRefs* refs = nullptr)
      : info_(&info), value_(value), refs_(refs) {}

  [[nodiscard]] const FieldInfo& info() const { return *info_; }
  [[nodiscard]] ValueAt at() const { return value_; }
  /// Without what is in its boxes.
  [[nodiscard]] std::span<const Word> words() const { return {value_.words, info_->words}; }

  /// Any boolean, integer, float or angle. An angle is from 0 up to 2π.
  [[nodiscard]] double number() const;
  /// A boolean or an integer, exactly. A `UInt64` comes as its bit pattern.
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] bool boolean() const { return integer() != 0; }
  /// A string, or an enum's label.
  [[nodiscard]] std::string_view text() const;
  /// None when the entity is hidden, dead or has not arrived.
  [[nodiscard]] NetId entity() const;
  [[nodiscard]] Quat quaternion() const;

  /// A blob, or a string.
  [[nodiscard]] std::span<const std::uint8_t> bytes() const;

  /// The number of items in a collection or an optional, of bytes in a blob, or of members in a vector or
  /// struct.
  [[nodiscard]] std::size_t size() const;
  /// An item of a map is a struct of "key" and "value".
  FieldView operator[](std::size_t index) const;
  FieldView operator[](std::string_view name) const;
  /// What an optional or a variant holds. An alternative's name is in its `info()`.
  [[nodiscard]] std::optional<FieldView> held() const;
  /// In a map, the value of that key. In a set, the key itself. An entity is given by its id.
  [[nodiscard]] std::optional<FieldView> find(std::string_view key) const;
  [[nodiscard]] std::optional<FieldView> find(std::int64_t key) const;

 private:
  [[nodiscard]] std::optional<FieldView> findKey(ValueAt key) const;

  const FieldInfo* info_;
  ValueAt value_;
  const EntityRefs* refs_;
};

/// A field that can be written. A value that does not fit is repaired, and the call says how.
class FieldRef : public FieldView {
 public:
  FieldRef(const FieldInfo& info, MutableAt value) : FieldView(info, value), target_(value) {}

  /// For writing a whole value at once.
  [[nodiscard]] MutableAt data() const { return target_; }

  Repair set(double value);
  Repair setInteger(std::int64_t value);
  Repair setText(std::string_view text);
  Repair setQuaternion(const Quat& rotation);
  void setEntity(NetId id);
  Repair setBytes(std::span<const std::uint8_t> bytes);
  /// Sets the number of items in a list, set, map or optional. It ends the references to them.
  Repair resize(std::size_t items);
  /// Makes a variant hold that alternative, and gives it.
  FieldRef choose(std::string_view alternative);

  /// The keys of a set or map may be written in any order.
  FieldRef operator[](std::size_t index) const;
  FieldRef operator[](std::string_view name) const;

 private:
  MutableAt target_;
};

/// A whole value that owns its words, starting from the type's defaults. The type must outlive it.
class Record {
 public:
  explicit Record(const TypeInfo& type) : type_(&type), value_(type.defaults) {}

  [[nodiscard]] const TypeInfo& type() const { return *type_; }
  [[nodiscard]] std::span<Word> words() { return value_.words; }
  [[nodiscard]] std::span<const Word> words() const { return value_.words; }
  FieldRef root() { return {type_->root, value_.at()}; }
  [[nodiscard]] FieldView root() const { return {type_->root, value_.at()}; }
  FieldRef operator[](std::string_view name) { return root()[name]; }
  FieldView operator[](std::string_view name) const { return root()[name]; }

 private:
  const TypeInfo* type_;
  Quantized value_;
};

}  // namespace matchwood
