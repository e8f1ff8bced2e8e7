#include "api/value_json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "api/world_tables.hpp"

namespace matchwood::serving {
namespace {

Json referenceJson(NetId id) {
  const auto word = static_cast<Word>(id);
  if (id == NetId::None) return nullptr;
  return word >= copiedHandleBase ? Json{{"entity", word - copiedHandleBase}} : Json{{"net_id", word}};
}

std::string hexOf(std::span<const std::uint8_t> bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

}  // namespace

Json fieldJson(const FieldView& field) {
  switch (field.info().kind) {
    case FieldKind::Bool:
      return field.boolean();
    case FieldKind::Int:
      return field.info().labels.empty() ? Json(field.integer()) : Json(field.text());
    case FieldKind::Int64:
      return std::to_string(field.integer());
    case FieldKind::UInt64:
      return std::to_string(static_cast<std::uint64_t>(field.integer()));
    case FieldKind::Fixed:
    case FieldKind::Float32:
    case FieldKind::Float64:
    case FieldKind::Angle:
      return std::isfinite(field.number()) ? Json(field.number()) : Json(std::to_string(field.number()));
    case FieldKind::Entity:
      return referenceJson(field.entity());
    case FieldKind::String:
      return field.text();
    case FieldKind::Quaternion: {
      const Quat turn = field.quaternion();
      return {{"x", turn.x}, {"y", turn.y}, {"z", turn.z}, {"w", turn.w}};
    }
    case FieldKind::Blob:
      return hexOf(field.bytes());
    case FieldKind::Optional:
      return field.size() > 0 ? fieldJson(field[0]) : Json(nullptr);
    case FieldKind::Variant: {
      const FieldView held = field.held().value();
      Json named = Json::object();
      named[held.info().name] = fieldJson(held);
      return named;
    }
    case FieldKind::Set:
    case FieldKind::Map:
    case FieldKind::Array:
    case FieldKind::List: {
      Json items = Json::array();
      for (std::size_t item = 0; item < field.size(); ++item) items.push_back(fieldJson(field[item]));
      return items;
    }
    case FieldKind::Vector:
    case FieldKind::Struct:
      break;
  }
  Json members = Json::object();
  for (std::size_t at = 0; at < field.size(); ++at) members[field[at].info().name] = fieldJson(field[at]);
  return members;
}

}  // namespace matchwood::serving
