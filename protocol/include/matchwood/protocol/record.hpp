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
  FieldView(const FieldInfo& info, const Word* words, const EntityRefs* refs = nullptr)
      : info_(&info), words_(words), refs_(refs) {}

  [[nodiscard]] const FieldInfo& info() const { return *info_; }
  [[nodiscard]] std::span<const Word> words() const { return {words_, info_->words}; }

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

  /// The number of items in a list or array, or of members in a vector or struct.
  [[nodiscard]] std::size_t size() const;
  FieldView operator[](std::size_t index) const;
  FieldView operator[](std::string_view name) const;

 private:
  const FieldInfo* info_;
  const Word* words_;
  const EntityRefs* refs_;
};

/// A field that can be written. A value that does not fit is repaired, and the call says how.
class FieldRef : public FieldView {
 public:
  FieldRef(const FieldInfo& info, Word* words) : FieldView(info, words), target_(words) {}

  /// The words, for writing a whole value at once.
  [[nodiscard]] Word* data() const { return target_; }

  Repair set(double value);
  Repair setInteger(std::int64_t value);
  Repair setText(std::string_view text);
  Repair setQuaternion(const Quat& rotation);
  void setEntity(NetId id);
  /// Sets the length of a list.
  Repair resize(std::size_t items);

  FieldRef operator[](std::size_t index) const { return writable(FieldView::operator[](index)); }
  FieldRef operator[](std::string_view name) const { return writable(FieldView::operator[](name)); }

 private:
  [[nodiscard]] FieldRef writable(const FieldView& child) const {
    return {child.info(), target_ + (child.words().data() - words().data())};
  }

  Word* target_;
};

/// A whole value that owns its words, starting from the type's defaults. The type must outlive it.
class Record {
 public:
  explicit Record(const TypeInfo& type) : Record(type, false) {}
  /// A message costs what it holds: if its limits are large, the words that are not in use are not set.
  explicit Record(const MessageInfo& type);
  Record(const Record& other);
  Record(Record&&) noexcept = default;
  Record& operator=(const Record& other) { return *this = Record{other}; }
  Record& operator=(Record&&) noexcept = default;
  ~Record() = default;

  [[nodiscard]] const TypeInfo& type() const { return *type_; }
  [[nodiscard]] std::span<Word> words() { return {words_.get(), size_}; }
  [[nodiscard]] std::span<const Word> words() const { return {words_.get(), size_}; }

  FieldRef root() { return {type_->root, words_.get()}; }
  [[nodiscard]] FieldView root() const { return {type_->root, words_.get()}; }
  FieldRef operator[](std::string_view name) { return root()[name]; }
  FieldView operator[](std::string_view name) const { return root()[name]; }

 private:
  Record(const TypeInfo& type, bool setsOnlyInUse);

  const TypeInfo* type_;
  std::unique_ptr<Word[]> words_;
  std::uint32_t size_;
  bool setsOnlyInUse_;
};

}  // namespace matchwood
