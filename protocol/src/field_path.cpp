#include "matchwood/protocol/field_path.hpp"

#include <stdexcept>

namespace matchwood {

FieldPlace placeIn(const FieldInfo& root, std::string_view path) {
  FieldPlace place{.field = &root};
  for (std::size_t dot = path.find('.'); dot != std::string_view::npos && place.field; dot = path.find('.')) {
    path.remove_prefix(dot + 1);
    const bool hasMembers = place.field->kind == FieldKind::Struct || place.field->kind == FieldKind::Vector;
    place.field = hasMembers ? place.field->find(path.substr(0, path.find('.'))) : nullptr;
    if (!place.field) break;
    place.offset += place.field->offset;
    place.firstBox += place.field->firstBox;
  }
  return place;
}

FieldPlace placeOf(const Schema& schema, std::string_view path) {
  // A component's own name may have dots in it.
  for (std::size_t end = path.size(); end != std::string_view::npos && end > 0;
       end = path.rfind('.', end - 1)) {
    const std::optional<std::size_t> component = findType(schema.components, path.substr(0, end));
    FieldPlace place =
        component ? placeIn(schema.components[*component].root, path.substr(end)) : FieldPlace{};
    if (!place.field) continue;
    place.component = *component;
    return place;
  }
  throw std::invalid_argument("the server replicates no \"" + std::string{path} + '"');
}

}  // namespace matchwood
