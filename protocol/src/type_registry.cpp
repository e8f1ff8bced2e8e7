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
  if (names_.contains(type.name())) {
    refuseType(type.name(), "is declared twice: each component and resource needs a name of its own");
  }
  if (type.use == TypeUse::Replicate) {
    if (const auto other = findComponent(*type.type)) {
      refuseType(type.name(), "has the same C++ type as \"" + typeOf(*other).name() + '"');
    }
    const Codec codec{type};
    addComponent({codec.type(), audience, type.isResource, std::nullopt}, {types_.size(), codec});
    (type.isResource ? states_ : byKey_[type.key])
        .push_back(static_cast<std::uint32_t>(components_.size() - 1));
  }
  names_.insert(type.name());
  types_.push_back(std::move(type));
}

void TypeRegistry::addExactCopy(const std::type_info& type) {
  const std::size_t component = componentOf(type, "predict()");
  const RegisteredType& original = typeOf(component);
  if (original.isResource) refuseType(original.name(), "is match-wide, so nobody predicts it");
  Declaration exact = atFullPrecision(original);
  exact.root.name += "/exact";
  const Codec codec{exact, describe(exact, Layout::Flat)};
  addComponent({codec.type(), Audience::Owner, false, static_cast<std::uint16_t>(component)},
               {sources_[component].type, codec});
  byKey_[original.key].push_back(static_cast<std::uint32_t>(components_.size() - 1));
}

void TypeRegistry::addDerived(const Declaration& declaration) {
  const Codec codec{declaration};
  addComponent({codec.type()}, {std::nullopt, codec});
}

void TypeRegistry::setAudience(const std::type_info& type, Audience audience) {
  components_[componentOf(type, "An audience")].audience = audience;
  secretCount_ =
      components_.size() - std::ranges::count(components_, Audience::Everyone, &ComponentInfo::audience);
}

void TypeRegistry::addComponent(ComponentInfo info, Source source) {
  checkComponent(info, components_.size());
  if (!names_.insert(info.name()).second) refuseType(info.name(), "is declared twice");
  secretCount_ += info.audience != Audience::Everyone ? 1 : 0;
  components_.push_back(std::move(info));
  sources_.push_back(std::move(source));
}

std::optional<std::size_t> TypeRegistry::findComponent(const std::type_info& type) const {
  for (std::size_t component = 0; component < components_.size(); ++component) {
    if (!isDerived(component) && *typeOf(component).type == type) return component;
  }
  return std::nullopt;
}

std::span<const std::uint32_t> TypeRegistry::componentsWithKey(const void* key) const {
  const auto found = byKey_.find(key);
  return found != byKey_.end() ? std::span{found->second} : std::span<const std::uint32_t>{};
}

std::size_t TypeRegistry::componentOf(const std::type_info& type, std::string_view call) const {
  if (const auto component = findComponent(type)) return *component;
  throw std::invalid_argument(std::string{call} + " needs the type " + type.name() +
                              " to be declared with replicate() first");
}

}  // namespace matchwood
