// Where a game declares its components and resources. What is replicated is also hashed in recordings, and
// what is hashed is also saved with a scene, so each type needs one of these calls.
//
//   types.replicate<Ship>("ship", {mw::field("at", &Ship::at).range(0, 200).step(0.01)});
//   types.hash<Gun>("gun", {mw::field("heat", &Gun::heat)});
//   types.save<Diary>("diary", {mw::field("lines", &Diary::lines)});
#pragma once

#include "matchwood/replication/components.hpp"
#include "matchwood/replication/type_access.hpp"

namespace matchwood {

/// Each declaration throws `std::invalid_argument`, naming the field, if it is wrong.
class GameTypes {
 public:
  /// `Owner` and an entity's parent are the first replicated components. The other built-in ones are hashed
  /// or saved.
  GameTypes();

  /// Every entity that has a replicated component is sent. An empty type, or one declared with `asTag`, is a
  /// tag.
  template <class T>
  void replicate(std::string name, const Fields<T>& fields = {}, Audience audience = Audience::Everyone) {
    registry_.add(describeComponent(TypeUse::Replicate, std::move(name), fields), audience);
  }
  /// Match-wide state, such as the score: the match's resource of type T, sent to everyone while it is bound.
  template <class T>
  void replicateState(std::string name, const Fields<T>& fields) {
    registry_.add(describeResource(TypeUse::Replicate, std::move(name), fields));
  }
  /// Also sends a replicated component at full precision to its entity's owner, if that client predicts.
  template <class T>
  void predict() {
    registry_.addExactCopy(typeid(T));
  }
  /// Who learns which player owns an entity; everyone who sees the entity, by default.
  void revealOwnersTo(Audience audience) { registry_.setAudience(typeid(Owner), audience); }

  /// Adds members that are not replicated to a recording's state hashes. The fields need no ranges or limits.
  template <class T>
  void hash(std::string name, const Fields<T>& fields = {}) {
    registry_.add(describeComponent(TypeUse::Hash, std::move(name), fields));
  }
  /// The same for a resource of the match.
  template <class T>
  void hashState(std::string name, const Fields<T>& fields) {
    registry_.add(describeResource(TypeUse::Hash, std::move(name), fields));
  }

  /// Adds members that are neither replicated nor hashed to saved scenes.
  template <std::default_initializable T>
  void save(std::string name, const Fields<T>& fields = {}) {
    registry_.add(checkedForSaving(describeComponent(TypeUse::Save, std::move(name), fields)));
  }
  /// The same for a resource of the match; `boundAs` is its name in the world, if it has one.
  template <std::default_initializable T>
  void saveState(std::string name, const Fields<T>& fields, std::string boundAs = {}) {
    registry_.add(
        checkedForSaving(describeResource(TypeUse::Save, std::move(name), fields, std::move(boundAs))));
  }

  [[nodiscard]] const TypeRegistry& registry() const { return registry_; }
  /// What is replicated, for the schema.
  [[nodiscard]] const std::vector<ComponentInfo>& components() const { return registry_.components(); }

 protected:
  void add(RegisteredType type) { registry_.add(std::move(type)); }

 private:
  TypeRegistry registry_;
};

}  // namespace matchwood
