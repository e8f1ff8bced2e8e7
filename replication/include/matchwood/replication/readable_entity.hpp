// The ways to read an entity on a client, whether it comes from the replica or from interpolation.
#pragma once

#include <optional>
#include <stdexcept>
#include <typeinfo>

#include "matchwood/protocol/record.hpp"

namespace matchwood {

/// `Entity` supplies `id`, `find`, `read` and `nameOf`.
template <class Entity>
class ReadableEntity {
 public:
  /// None if it has no owner, or the game keeps owners secret.
  [[nodiscard]] PlayerId owner() const {
    const std::optional<FieldView> found = self().find("owner");
    return found ? static_cast<PlayerId>((*found)["player"].integer()) : PlayerId::None;
  }

  /// By the game's own struct, declared with `Replica::replicate`.
  template <class T>
  [[nodiscard]] bool has() const {
    return self().read(typeid(T), nullptr);
  }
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
  friend Entity;
  ReadableEntity() = default;

  [[nodiscard]] const Entity& self() const { return static_cast<const Entity&>(*this); }

  [[noreturn]] void throwLacking(std::string_view component) const {
    throw std::invalid_argument("entity " + std::to_string(static_cast<Word>(self().id())) + " has no \"" +
                                std::string{component} + "\"");
  }
};

}  // namespace matchwood
