// The one list of a game's components and resources. Replication, a recording's hashes and saved scenes all
// read it, so a type is described once.
#pragma once

#include "matchwood/protocol/codec.hpp"

namespace matchwood {

/// How to reach a type's values where they are stored. The registry only carries it.
struct TypeAccess;

/// What a type was declared for. Each use includes those below it.
enum class TypeUse : std::uint8_t { Replicate, Hash, Save };

struct RegisteredType : Declaration {
  TypeUse use = TypeUse::Save;
  const TypeAccess* access = nullptr;
  bool isResource = false;  ///< A world has one of it. Otherwise it is a component.
  std::string boundAs;      ///< A resource's name in its world, if it has one.

  [[nodiscard]] bool isHashed() const { return use <= TypeUse::Hash; }
};

/// A C++ type is replicated under one name. It may be added again under another, for members that are only
/// hashed or saved. A call that is refused throws `std::invalid_argument` and changes nothing.
class TypeRegistry {
 public:
  /// `audience` says who is sent a replicated component.
  void add(RegisteredType type, Audience audience = Audience::Everyone);
  /// Also sends a replicated component at full precision, to an owner that predicts.
  void addExactCopy(const std::type_info& type);
  void setAudience(const std::type_info& type, Audience audience);

  /// In the order they were added.
  [[nodiscard]] std::span<const RegisteredType> all() const { return types_; }

  // What travels. A `component` is a position in `components()`.

  /// The replicated types and their exact copies, as the schema lists them.
  [[nodiscard]] const std::vector<ComponentInfo>& components() const { return components_; }
  [[nodiscard]] const RegisteredType& typeOf(std::size_t component) const {
    return types_[sources_[component].type];
  }
  [[nodiscard]] const Codec& codecOf(std::size_t component) const { return sources_[component].codec; }
  /// Nothing if the type is not replicated.
  [[nodiscard]] std::optional<std::size_t> findComponent(const std::type_info& type) const;
  /// Throws if the type is not replicated; `call` says what needed it.
  [[nodiscard]] std::size_t componentOf(const std::type_info& type, std::string_view call) const;

 private:
  struct Source {
    std::size_t type;
    Codec codec;
  };

  void addComponent(ComponentInfo info, Source source);

  std::vector<RegisteredType> types_;
  std::vector<ComponentInfo> components_;
  std::vector<Source> sources_;  // by component
};

}  // namespace matchwood
