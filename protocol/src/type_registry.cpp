#include "matchwood/protocol/type_registry.hpp"

#include <algorithm>
#include <stdexcept>

namespace matchwood {
namespace {

[[noreturn]] void refuseType(const std::string& name, const std::string& fault) {
  throw std::invalid_argument('"' + name + "\" " + fault);
}

}  // namespace

void TypeRegistry::add(RegisteredType type, Audience audience) {
  if (type.name().empty()) refuseType(type.name(), "is no name: each component and resource needs one");
  if (std::ranges::count(types_, type.name(), &RegisteredType::name) > 0) {
    refuseType(type.name(), "is declared twice: each component and resource needs a name of its own");
  }
  if (type.use == TypeUse::Replicate) {
    if (const auto other = findComponent(*type.type)) {
      refuseType(type.name(), "has the same C++ type as \"" + typeOf(*other).name() + '"');
    }
    const Codec codec{type};
    addComponent({codec.type(), audience, type.isResource, std::nullopt}, {types_.size(), codec});
  }
  types_.push_back(std::move(type));
}

void TypeRegistry::addExactCopy(const std::type_info& type) {
  const std::size_t component = componentOf(type, "predict()");
  const RegisteredType& original = typeOf(component);
  if (original.isResource) refuseType(original.name(), "is match-wide, so nobody predicts it");
  Declaration exact = atFullPrecision(original);
  exact.root.name += "/exact";
  const Codec codec{exact};
  addComponent({codec.type(), Audience::Owner, false, static_cast<std::uint16_t>(component)},
               {sources_[component].type, codec});
}

void TypeRegistry::setAudience(const std::type_info& type, Audience audience) {
  components_[componentOf(type, "An audience")].audience = audience;
}

void TypeRegistry::addComponent(ComponentInfo info, Source source) {
  components_.push_back(std::move(info));
  try {
    checkComponents(components_);
  } catch (...) {
    components_.pop_back();
    throw;
  }
  sources_.push_back(std::move(source));
}

std::optional<std::size_t> TypeRegistry::findComponent(const std::type_info& type) const {
  for (std::size_t component = 0; component < components_.size(); ++component) {
    if (*typeOf(component).type == type) return component;
  }
  return std::nullopt;
}

std::size_t TypeRegistry::componentOf(const std::type_info& type, std::string_view call) const {
  if (const auto component = findComponent(type)) return *component;
  throw std::invalid_argument(std::string{call} + " needs the type " + type.name() +
                              " to be declared with replicate() first");
}

}  // namespace matchwood
