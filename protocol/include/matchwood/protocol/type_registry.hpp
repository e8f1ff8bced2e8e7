// The one list of a game's components and resources. Replication, a recording's hashes and saved scenes all
// read it, so a type is described once.
#pragma once

#include <map>
#include <set>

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

  const void* key = nullptr;  ///< What the ECS knows it by: a `ComponentType`, or a resource's `TypeKey`.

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
  /// Adds a component that the replicator fills in. No world holds it, so it is neither hashed nor saved.
  void addDerived(const Declaration& declaration);
  void setAudience(const std::type_info& type, Audience audience);

  /// In the order they were added.
  [[nodiscard]] std::span<const RegisteredType> all() const { return types_; }

  // What travels. A `component` is a position in `components()`.

  /// The replicated types and their exact copies, as the schema lists them.
  [[nodiscard]] const std::vector<ComponentInfo>& components() const { return components_; }
  /// Not for one that `isDerived`.
  [[nodiscard]] const RegisteredType& typeOf(std::size_t component) const {
    return types_[*sources_[component].type];
  }
  [[nodiscard]] bool isDerived(std::size_t component) const { return !sources_[component].type; }
  /// The components that the ECS knows by that key: none, one, or one and its exact copy.
  [[nodiscard]] std::span<const std::uint32_t> componentsWithKey(const void* key) const;
  /// Those that are match-wide.
  [[nodiscard]] std::span<const std::uint32_t> states() const { return states_; }
  /// How many are not for everyone.
  [[nodiscard]] std::size_t secretCount() const { return secretCount_; }
  [[nodiscard]] const Codec& codecOf(std::size_t component) const { return sources_[component].codec; }
  /// Nothing if the type is not replicated.
  [[nodiscard]] std::optional<std::size_t> findComponent(const std::type_info& type) const;
  /// Throws if the type is not replicated; `call` says what needed it.
  [[nodiscard]] std::size_t componentOf(const std::type_info& type, std::string_view call) const;

 private:
  struct Source {
    std::optional<std::size_t> type;
    Codec codec;
  };

  void addComponent(ComponentInfo info, Source source);

  std::vector<RegisteredType> types_;
  std::vector<ComponentInfo> components_;
  std::vector<Source> sources_;  // by component
  std::set<std::string> names_;
  std::map<const void*, std::vector<std::uint32_t>> byKey_;
  std::vector<std::uint32_t> states_;
  std::size_t secretCount_ = 0;
};

}  // namespace matchwood
