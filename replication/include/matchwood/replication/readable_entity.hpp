// The ways to read an entity on a client, whether it comes from the replica or from interpolation.
#pragma once

#include <optional>
#include <stdexcept>
#include <typeinfo>

#include "matchwood/protocol/record.hpp"
#include "matchwood/replication/remote_refs.hpp"

namespace matchwood {

/// `Shown` supplies `id`, `find`, `read` and `nameOf`.
template <class Shown>
class ReadableEntity {
 public:
  /// None if it has no owner, or the game keeps owners secret.
  [[nodiscard]] PlayerId owner() const {
    const std::optional<FieldView> found = self().find("owner");
    return found ? static_cast<PlayerId>((*found)["player"].integer()) : PlayerId::None;
  }

  /// None unless it has a parent that is shown too.
  [[nodiscard]] NetId parent() const {
    const std::optional<FieldView> found = self().find(std::size_t{parentComponent});
    return found ? (*found)[0].entity() : NetId::None;
  }
  /// What an `mw::Entity` field holds, here, when it refers to this entity.
  [[nodiscard]] Entity handle() const { return remoteHandle(self().id()); }

  /// By the game's own struct, declared with `Replica::replicate`.
  template <class T>
  [[nodiscard]] bool has() const {
    return self().read(typeid(T), nullptr);
  }
  /// A copy of the component, or nothing if the entity lacks it.
  template <class T>
  [[nodiscard]] std::optional<T> tryGet() const {
    std::optional<T> value{std::in_place};
    if (!self().read(typeid(T), &*value)) value.reset();
    return value;
  }
  /// Throws `std::invalid_argument` if the entity lacks it.
  template <class T>
  [[nodiscard]] T get() const {
    T value{};
    if (!self().read(typeid(T), &value)) throwLacking(self().nameOf(typeid(T)));
    return value;
  }

  /// By name. Throws `std::invalid_argument` if the entity lacks it.
  FieldView operator[](std::string_view component) const {
    if (const std::optional<FieldView> found = self().find(component)) return *found;
    throwLacking(component);
  }

 private:
  friend Shown;
  ReadableEntity() = default;

  [[nodiscard]] const Shown& self() const { return static_cast<const Shown&>(*this); }

  [[noreturn]] void throwLacking(std::string_view component) const {
    throw std::invalid_argument("entity " + std::to_string(static_cast<Word>(self().id())) + " has no \"" +
                                std::string{component} + "\"");
  }
};

}  // namespace matchwood
