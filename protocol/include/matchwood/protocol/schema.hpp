// What a game sends, described without C++ types. The schema travels at join, so any client decodes any game.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "matchwood/protocol/ids.hpp"
#include "matchwood/protocol/member.hpp"
#include "matchwood/protocol/value.hpp"

namespace matchwood {

/// Raised whenever the bytes between a server and a client change their meaning.
inline constexpr std::uint32_t protocolVersion = 2;

/// The most that one value may take, packed: 1 MiB, and room for lengths and a few other fields.
inline constexpr std::size_t maxValueBytes = (1 << 20) + 4096;
/// A predicted component must always travel with its entity, in one datagram.
inline constexpr std::size_t maxPredictedBytes = 1000;
inline constexpr std::size_t maxComponentTypes = 4096;

/// Every game's first two components: an entity's player, and its parent.
inline constexpr std::uint32_t ownerComponent = 0;
inline constexpr std::uint32_t parentComponent = 1;
inline constexpr std::string_view parentComponentName = "(parent)";

/// The numbers are part of the wire format.
enum class FieldKind : std::uint8_t {
  Bool,
  Int,  ///< From `min` to `max`, which are less than 2^32 apart. An enum is an `Int` with labels.
  Int64,
  UInt64,
  Fixed,  ///< Multiples of `step` from `min` to `max`, and those two ends.
  Float32,
  Float64,
  Angle,  ///< One turn in `count` steps.
  Entity,
  String,      ///< Up to `count` bytes of UTF-8.
  Vector,      ///< Children x, y and perhaps z.
  Quaternion,  ///< With a step, the three smallest components; without, four `Float32` children.
  Array,       ///< Exactly `count` items.
  List,        ///< Up to `count` items.
  Struct,
  Blob,      ///< Up to `count` bytes.
  Optional,  ///< No item, or one.
  Variant,   ///< One of its children.
  Set,       ///< Up to `count` keys, in order.
  Map,       ///< Up to `count` structs of a "key" and a "value", in order of key.
};

/// Inputs and predicted copies are small and are kept in rings of words, so they have no boxes.
enum class Layout : std::uint8_t { Boxed, Flat };

struct FieldInfo {
  std::string name;
  FieldKind kind = FieldKind::Struct;
  double min = 0, max = 0, step = 0;
  std::uint32_t count = 0;
  bool once = false;
  bool positional = false;  ///< Of a list whose items keep their places, as the cells of a grid do.
  std::vector<std::string> labels;
  std::vector<FieldInfo> children;

  // Worked out by `layOut`.
  std::string path;          ///< Such as "position.x", for messages.
  std::uint32_t offset = 0;  ///< In words, from the start of the parent.
  std::uint32_t words = 0;
  std::uint32_t firstBox = 0;  ///< As `offset`, in boxes.
  std::uint32_t boxes = 0;
  bool isBoxed = false;  ///< Its items or bytes are in a box of its own.
  BoxRef zeros;          ///< What a boxed array holds while its box is null.
  bool hasReferences = false;
  std::uint64_t maxWords = 0;  ///< Of the largest value, with all that is in its boxes.
  Word maxWord = 0;            ///< The largest value of a number's word, or of a length.
  std::int64_t lowest = 0;     ///< What word 0 stands for, in steps.
  std::uint64_t maxBits = 0;   ///< The size of the largest value, packed.

  /// The child of that name, or null.
  [[nodiscard]] const FieldInfo* find(std::string_view childName) const;
  /// Whether this is one boolean, integer, float or angle.
  [[nodiscard]] bool isNumber() const { return kind <= FieldKind::Angle; }
  [[nodiscard]] bool isFloat() const { return isNumber() && kind >= FieldKind::Fixed; }
  [[nodiscard]] bool hasBytes() const { return kind == FieldKind::String || kind == FieldKind::Blob; }
  [[nodiscard]] bool hasKeys() const { return kind == FieldKind::Set || kind == FieldKind::Map; }
  /// Whether its one child describes an item.
  [[nodiscard]] bool hasItems() const {
    return kind == FieldKind::Array || kind == FieldKind::List || kind == FieldKind::Optional || hasKeys();
  }
  /// Whether it is a number, an entity, or a quaternion with a step: words, each with a width of its own.
  [[nodiscard]] bool isScalar() const {
    return kind <= FieldKind::Entity || (kind == FieldKind::Quaternion && step != 0);
  }
};

/// A component, an input or a message.
struct TypeInfo {
  FieldInfo root;
  Quantized defaults;  ///< For fields that an older client does not know.

  [[nodiscard]] const std::string& name() const { return root.name; }
  [[nodiscard]] std::size_t words() const { return root.words; }
  [[nodiscard]] std::size_t maxPackedBytes() const { return (root.maxBits + 7) / 8; }
};

struct ComponentInfo : TypeInfo {
  Audience audience = Audience::Everyone;
  bool matchWide = false;  ///< State of the match, which belongs to no entity.
  /// Set on the full-precision copy of another component, which only an owner that predicts is sent.
  std::optional<std::uint16_t> exactOf;
};

struct MessageInfo : TypeInfo {
  bool fromClient = false;
  bool fromServer = false;
  bool reliable = true;
  std::optional<std::uint16_t> reply;  ///< For a request, the index of the message that answers it.
};

struct Schema {
  std::string game;
  std::vector<ComponentInfo> components;
  std::vector<TypeInfo> inputs;
  std::vector<MessageInfo> messages;
};

/// The position of the type called `name` in one of a schema's lists.
template <class Info>
std::optional<std::size_t> findType(const std::vector<Info>& types, std::string_view name) {
  for (std::size_t index = 0; index < types.size(); ++index) {
    if (types[index].name() == name) return index;
  }
  return std::nullopt;
}

/// Checks a declaration and gives its wire description. Throws `std::invalid_argument`, naming the field.
TypeInfo describe(const Declaration& declaration, Layout layout = Layout::Boxed);

/// The same declaration with every float and quaternion at full precision.
Declaration atFullPrecision(Declaration declaration);

/// Checks a type's fields and works out their layout. Throws `std::invalid_argument`, naming the field.
void layOut(FieldInfo& root, Layout layout = Layout::Boxed);

/// Throws `std::invalid_argument` if it cannot be a game's component at that position.
void checkComponent(const ComponentInfo& component, std::size_t position);

/// A kind in words, such as "a string", for messages.
std::string_view kindName(FieldKind kind);

/// The schema as a FlatBuffer.
std::vector<std::uint8_t> encodeSchema(const Schema& schema);

/// Verifies and reads a schema from a peer. On failure it says why in `error`.
std::optional<Schema> decodeSchema(std::span<const std::uint8_t> bytes, std::string& error);

}  // namespace matchwood
