#include "match/kept_types.hpp"

namespace matchwood::hosting {

template <class Test>
saving::Declarations KeptTypes::select(Kept role, Test test) const {
  saving::Declarations found;
  for (const RegisteredType& type : game_.registry().all()) {
    if (role == (type.isResource ? Kept::Resource : Kept::Component) && test(type)) found.push_back(&type);
  }
  for (const KeptType& type : game_.declared().kept) {
    if (role == type.role && test(type)) found.push_back(&type);
  }
  return found;
}

saving::Declarations KeptTypes::of(Kept role, const void* key, std::string_view boundAs) const {
  return select(role, [&](const RegisteredType& type) { return type.key == key && type.boundAs == boundAs; });
}

const RegisteredType* KeptTypes::named(Kept role, const std::string& name) const {
  const auto found = select(role, [&](const RegisteredType& type) { return type.name() == name; });
  return found.empty() ? nullptr : found.front();
}

const KeptType* KeptTypes::ofPlayerState(const std::type_info& type) const {
  const auto found =
      select(Kept::PlayerState, [&](const RegisteredType& each) { return *each.type == type; });
  return found.empty() ? nullptr : static_cast<const KeptType*>(found.front());
}

std::map<std::string, ecs_detail::Backlog> KeptTypes::backlogsOf(const World& world) const {
  std::map<std::string, ecs_detail::Backlog> backlogs;
  std::map<std::string, int> seen;
  for (const ecs_detail::Backlog& backlog : ecs_detail::backlogsOf(world)) {
    const saving::Declarations event = of(Kept::Event, backlog.eventType);
    const std::string name = std::string{backlog.system} + '/' +
                             (event.empty() ? '(' + std::to_string(static_cast<int>(backlog.change)) + ')'
                                            : event.front()->name());
    backlogs.emplace(name + '/' + std::to_string(seen[name]++), backlog);
  }
  return backlogs;
}

std::string KeptTypes::nameOfPast(const PastAccess& past, std::string_view boundAs) const {
  std::string name{boundAs};
  for (const ComponentType* type : past.types) {
    const saving::Declarations declared = of(Kept::Component, type);
    name.append("/").append(declared.empty() ? type->name : std::string_view{declared.front()->name()});
  }
  return name;
}

}  // namespace matchwood::hosting
