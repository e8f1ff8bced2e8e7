#include <stdexcept>

#include "replica/shown.hpp"

namespace matchwood {
namespace {

[[noreturn]] void throwLacking(NetId id, std::string_view component) {
  throw std::invalid_argument("entity " + std::to_string(static_cast<Word>(id)) + " has no \"" +
                              std::string{component} + "\"");
}

}  // namespace

std::uint64_t ReplicaEntity::tick() const {
  return holders_ > 0 ? std::max(tick_, shown_->wholeTick) : tick_;
}

PlayerId ReplicaEntity::owner() const {
  const std::optional<FieldView> owner = find("owner");
  return owner ? static_cast<PlayerId>((*owner)["player"].integer()) : PlayerId::None;
}

std::optional<FieldView> ReplicaEntity::find(std::size_t component) const {
  const Word* words = shown_->wordsOf(*this, component);
  if (!words) return std::nullopt;
  return FieldView{shown_->schema->components[component].root, words, shown_};
}

std::optional<FieldView> ReplicaEntity::find(std::string_view component) const {
  const auto index = shown_->schema ? findType(shown_->schema->components, component) : std::nullopt;
  return index ? find(*index) : std::nullopt;
}

FieldView ReplicaEntity::operator[](std::string_view component) const {
  const std::optional<FieldView> found = find(component);
  if (!found) throwLacking(id_, component);
  return *found;
}

bool ReplicaEntity::read(const std::type_info& type, void* value) const {
  const replication::Shown::Binding& binding = shown_->binding(type);
  const Word* words = shown_->wordsOf(*this, binding.component);
  if (words && value) binding.codec->fromWords(words, value, shown_);
  return words != nullptr;
}

void ReplicaEntity::missing(const std::type_info& type) const {
  throwLacking(id_, shown_->binding(type).declaration.name());
}

}  // namespace matchwood
