// A schema to and from its FlatBuffer.
#include <algorithm>
#include <set>
#include <stdexcept>

#include "matchwood/protocol/edits.hpp"
#include "matchwood/protocol/schema.hpp"
#include "schema_generated.h"

namespace matchwood {
namespace {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;

template <class Item, class Write>
auto writeAll(FlatBufferBuilder& builder, const std::vector<Item>& items, Write write) {
  std::vector<decltype(write(builder, items.front()))> offsets;
  offsets.reserve(items.size());
  for (const Item& item : items) offsets.push_back(write(builder, item));
  return builder.CreateVector(offsets);
}

Offset<wire::Field> writeField(FlatBufferBuilder& builder, const FieldInfo& field) {
  const auto name = builder.CreateSharedString(field.name);
  const auto labels = field.labels.empty() ? 0 : builder.CreateVectorOfStrings(field.labels);
  const auto children = field.children.empty() ? 0 : writeAll(builder, field.children, writeField);
  return wire::CreateField(builder, name, static_cast<std::uint8_t>(field.kind), field.min, field.max,
                           field.step, field.count, field.once, labels, children, field.positional);
}

Offset<wire::Type> writeType(FlatBufferBuilder& builder, const TypeInfo& type) {
  const auto root = writeField(builder, type.root);
  if (type.defaults == Quantized{}) return wire::CreateType(builder, root);
  std::vector<std::uint8_t> defaults(wholeBitsAtMost(type.root, type.defaults.at()) / 8 + 1);
  BitWriter out{defaults};
  writeWhole(type.root, type.defaults.at(), out);
  return wire::CreateType(builder, root, builder.CreateVector(defaults.data(), out.finish().size()));
}

Offset<wire::Component> writeComponent(FlatBufferBuilder& builder, const ComponentInfo& component) {
  return wire::CreateComponent(builder, writeType(builder, component),
                               static_cast<std::uint8_t>(component.audience), component.matchWide,
                               component.exactOf ? int{*component.exactOf} : -1);
}

Offset<wire::Message> writeMessageInfo(FlatBufferBuilder& builder, const MessageInfo& message) {
  return wire::CreateMessage(builder, writeType(builder, message), message.fromClient, message.fromServer,
                             message.reliable, message.reply ? int{*message.reply} : -1);
}

/// Whether two fields differ in nothing but how their floats and rotations are quantized.
bool hasSameShape(const FieldInfo& field, const FieldInfo& copy) {
  if (field.isFloat() && copy.isFloat()) return true;
  if (field.kind != copy.kind) return false;
  if (field.kind == FieldKind::Quaternion) return true;
  return field.count == copy.count &&
         std::ranges::equal(field.children, copy.children, [](const FieldInfo& one, const FieldInfo& other) {
           return one.name == other.name && hasSameShape(one, other);
         });
}

/// Clients read these two kinds of component without asking what is in them.
void checkConventions(const ComponentInfo& component, std::span<const ComponentInfo> all) {
  if (component.exactOf && !hasSameShape(all[*component.exactOf].root, component.root)) {
    throw std::invalid_argument('"' + component.name() + "\" lacks the fields of \"" +
                                all[*component.exactOf].name() + "\", of which it is a copy");
  }
  const FieldInfo* player = component.root.find("player");
  if (component.name() == "owner" && (!player || player->kind != FieldKind::Int)) {
    throw std::invalid_argument(R"("owner" lacks the integer "player")");
  }
}

/// Reads a verified schema. Tables and strings can be shared in a FlatBuffer, so what they expand to is
/// bounded.
class SchemaReader {
 public:
  Schema read(const wire::Schema& from) {
    Schema schema{.game = text(*from.game())};
    std::set<std::string> names;
    for (const wire::Component* component : *from.components()) {
      if (component->audience() > static_cast<int>(Audience::Chosen)) {
        throw std::invalid_argument("a component has an unknown audience");
      }
      schema.components.push_back(
          {type(*component->type(), component->exact_of() >= 0 ? Layout::Flat : Layout::Boxed),
           static_cast<Audience>(component->audience()), component->match_wide()});
      if (component->exact_of() >= 0) {
        if (static_cast<std::size_t>(component->exact_of()) + 1 >= schema.components.size()) {
          throw std::invalid_argument("an exact copy comes before its component");
        }
        schema.components.back().exactOf = static_cast<std::uint16_t>(component->exact_of());
      }
      const ComponentInfo& added = schema.components.back();
      checkComponent(added, schema.components.size() - 1);
      checkConventions(added, schema.components);
      if (!names.insert(added.name()).second)
        throw std::invalid_argument('"' + added.name() + "\" is declared twice");
    }
    for (const wire::Type* input : *from.inputs()) schema.inputs.push_back(type(*input, Layout::Flat));
    for (const wire::Message* message : *from.messages()) {
      MessageInfo info{type(*message->type(), Layout::Boxed), message->from_client(), message->from_server(),
                       message->reliable()};
      if (message->reply() >= 0) {
        if (static_cast<std::size_t>(message->reply()) >= from.messages()->size()) {
          throw std::invalid_argument("the reply to \"" + info.name() + "\" is not in the schema");
        }
        info.reply = static_cast<std::uint16_t>(message->reply());
      }
      schema.messages.push_back(std::move(info));
    }
    return schema;
  }

 private:
  void spend(std::size_t bytes) {
    if (bytes > budget_) throw std::invalid_argument("it expands to more than 256 MiB");
    budget_ -= bytes;
  }

  std::string text(const flatbuffers::String& from) {
    spend(sizeof(std::string) + from.size());
    return from.str();
  }

  FieldInfo field(const wire::Field& from) {
    spend(sizeof(FieldInfo));
    FieldInfo info{.name = text(*from.name()),
                   .kind = static_cast<FieldKind>(from.kind()),
                   .min = from.min(),
                   .max = from.max(),
                   .step = from.step(),
                   .count = from.count(),
                   .once = from.once(),
                   .positional = from.positional()};
    if (from.labels()) {
      for (const flatbuffers::String* label : *from.labels()) info.labels.push_back(text(*label));
    }
    if (from.children()) {
      for (const wire::Field* child : *from.children()) info.children.push_back(field(*child));
    }
    return info;
  }

  void spendOn(const BoxRef& box) {
    if (!box) return;
    spend(sizeof(ItemBox) + box->words.size() * sizeof(Word) + box->boxes.size() * sizeof(BoxRef));
    for (const BoxRef& inner : box->boxes) spendOn(inner);
  }

  void spendOn(const FieldInfo& field) {
    spendOn(field.zeros);
    for (const FieldInfo& child : field.children) spendOn(child);
  }

  TypeInfo type(const wire::Type& from, Layout layout) {
    TypeInfo info{.root = field(*from.root())};
    layOut(info.root, layout);
    spend(info.words() * sizeof(Word) + info.root.boxes * sizeof(BoxRef));
    spendOn(info.root);
    info.defaults = Quantized::blank(info.root);
    BitReader in{from.defaults() ? std::span{from.defaults()->data(), from.defaults()->size()}
                                 : std::span<const std::uint8_t>{}};
    const bool isValid = in.bitsLeft() == 0 || readWhole(info.root, in, info.defaults.at());
    for (const BoxRef& box : info.defaults.boxes) spendOn(box);
    if (!isValid) {
      throw std::invalid_argument("the defaults of \"" + info.name() + "\" are not a valid value");
    }
    return info;
  }

  std::size_t budget_ = std::size_t{256} << 20;
};

}  // namespace

std::vector<std::uint8_t> encodeSchema(const Schema& schema) {
  FlatBufferBuilder builder;
  const auto game = builder.CreateString(schema.game);
  const auto components = writeAll(builder, schema.components, writeComponent);
  const auto inputs = writeAll(builder, schema.inputs, writeType);
  const auto messages = writeAll(builder, schema.messages, writeMessageInfo);
  builder.Finish(wire::CreateSchema(builder, protocolVersion, game, components, inputs, messages));
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

std::optional<Schema> decodeSchema(std::span<const std::uint8_t> bytes, std::string& error) {
  const std::vector<std::uint8_t> aligned(bytes.begin(), bytes.end());
  flatbuffers::Verifier verifier{aligned.data(), aligned.size()};
  if (!wire::VerifySchemaBuffer(verifier)) {
    error = "the server's schema is damaged";
    return std::nullopt;
  }
  const wire::Schema& schema = *wire::GetSchema(aligned.data());
  if (schema.protocol_version() != protocolVersion) {
    error = "the server speaks protocol version " + std::to_string(schema.protocol_version()) +
            " and this client speaks version " + std::to_string(protocolVersion);
    return std::nullopt;
  }
  try {
    return SchemaReader{}.read(schema);
  } catch (const std::invalid_argument& fault) {
    error = std::string{"the server's schema is not usable: "} + fault.what();
    return std::nullopt;
  }
}

}  // namespace matchwood
