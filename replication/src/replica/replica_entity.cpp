#include "replica/shown.hpp"

namespace matchwood {

std::uint64_t ReplicaEntity::tick() const {
  return holders_ > 0 ? std::max(tick_, shown_->wholeTick) : tick_;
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

bool ReplicaEntity::read(const std::type_info& type, void* value) const {
  const replication::Shown::Binding& binding = shown_->binding(type);
  const Word* words = shown_->wordsOf(*this, binding.component);
  if (words && value) binding.codec->fromWords(words, value, shown_);
  return words != nullptr;
}

std::string ReplicaEntity::nameOf(const std::type_info& type) const {
  return shown_->binding(type).declaration.name();
}

}  // namespace matchwood
