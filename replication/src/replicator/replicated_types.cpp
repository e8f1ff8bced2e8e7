#include "matchwood/replication/replicated_types.hpp"

#include <stdexcept>

namespace matchwood {

ReplicatedTypes::ReplicatedTypes() { replicate<Owner>("owner", {field("player", &Owner::player)}); }

void ReplicatedTypes::add(Declaration declaration, Traits traits, void (*read)(World&, Sink&),
                          Subscription (*watch)(World&, Sink&)) {
  for (const Source& other : sources_) {
    if (!traits.exactOf && *other.declaration.type == *declaration.type) {
      throw std::invalid_argument("\"" + declaration.name() + "\" has the same C++ type as \"" +
                                  other.declaration.name() + "\"");
    }
  }
  Codec codec{declaration};
  components_.push_back({codec.type(), traits.audience, traits.matchWide, traits.exactOf});
  try {
    checkComponents(components_);
  } catch (...) {
    components_.pop_back();
    throw;
  }
  sources_.push_back({std::move(declaration), std::move(codec), read, watch});
}

void ReplicatedTypes::addExactCopy(const std::type_info& type) {
  const std::size_t index = indexOf(type, "predict()");
  if (components_[index].matchWide) {
    throw std::invalid_argument("\"" + components_[index].name() + "\" is match-wide, so nobody predicts it");
  }
  Declaration exact = atFullPrecision(sources_[index].declaration);
  exact.root.name += "/exact";
  add(std::move(exact), {.audience = Audience::Owner, .exactOf = static_cast<std::uint16_t>(index)},
      sources_[index].read, sources_[index].watch);
}

std::size_t ReplicatedTypes::indexOf(const std::type_info& type, std::string_view use) const {
  for (std::size_t index = 0; index < sources_.size(); ++index) {
    if (*sources_[index].declaration.type == type) return index;
  }
  throw std::invalid_argument(std::string{use} + " needs the type " + type.name() +
                              " to be declared with replicate() first");
}

}  // namespace matchwood
