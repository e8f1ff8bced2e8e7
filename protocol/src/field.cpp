#include "matchwood/protocol/field.hpp"

#include <stdexcept>

namespace matchwood::field_detail {

const Member* itemIn(const Member& container) {
  switch (container.native) {
    case Native::Array:
    case Native::List:
    case Native::Optional:
    case Native::Set:
      return &container.children.front();
    case Native::Map:
      return &container.children.front().children.back();
    case Native::Grid:
      return itemIn(container.children.back());
    default:
      return nullptr;
  }
}

void setFields(Member& member, std::vector<Member> fields) {
  if (Member* item = itemIn(member)) return setFields(*item, std::move(fields));
  if (member.native != Native::Variant) member.native = Native::Struct;
  member.children = std::move(fields);
  // An alternative without a name goes by its position, as it does without `oneOf`.
  for (std::size_t index = 0; member.native == Native::Variant && index < member.children.size(); ++index) {
    if (member.children[index].name.empty()) member.children[index].name = std::to_string(index);
  }
}

void replace(Member& member, Member given) {
  given.name = std::move(member.name);
  given.offset = member.offset;
  member = std::move(given);
}

void refuseMissingFields(const std::string& name) {
  throw std::invalid_argument(
      '"' + name +
      "\" has members and no fields, so its values would be lost. List its fields, or "
      "give mw::asTag in their place if only its presence matters");
}

}  // namespace matchwood::field_detail
