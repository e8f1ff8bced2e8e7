// A game's inputs, messages and hooks with their C++ types erased, as the server reads them.
#pragma once

#include <any>

#include "matchwood/ecs/world.hpp"
#include "matchwood/protocol/codec.hpp"
#include "matchwood/replication/components.hpp"
#include "matchwood/replication/type_access.hpp"
#include "matchwood/server/authentication.hpp"

namespace matchwood {

enum class Sender : std::uint8_t { Both, Client, Server };

/// How one type of message travels: see `Game::message`.
struct MessageOptions {
  Sender from = Sender::Both;   ///< Which end may send it.
  bool reliable = true;         ///< If not, it is sent once, and is at most 1,000 bytes.
  double perSecond = 20;        ///< From each client, on average.
  std::uint32_t burst = 40;     ///< From each client, at once.
  bool fromSpectators = false;  ///< Whether they may send it too.
};

namespace hosting {

/// Finds the input of the player with that id, or null.
class InputSource {
 public:
  [[nodiscard]] virtual const void* inputOf(PlayerId player) const = 0;

 protected:
  ~InputSource() = default;
};

struct InputAccess {
  std::shared_ptr<void> (*make)();
  void (*clear)(void* input);
  void (*add)(World&, Entity, const void* input);
  void* (*find)(World&, Entity);
  const ComponentType* component;
  void (*spread)(World&, const InputSource&);  ///< Gives each steered entity its owner's input.
};

template <class T>
inline constexpr InputAccess inputAccess{
    []() -> std::shared_ptr<void> { return std::make_shared<T>(); },
    [](void* input) { *static_cast<T*>(input) = T{}; },
    [](World& world, Entity entity, const void* input) {
      world.addComponent<T>(entity, *static_cast<const T*>(input));
    },
    [](World& world, Entity entity) -> void* { return world.tryGet<T>(entity); },
    &componentType<T>,
    [](World& world, const InputSource& source) {
      world.query<const Owner, T>().each([&](const Owner& owner, T& input) {
        const void* value = source.inputOf(owner.player);
        input = value ? *static_cast<const T*>(value) : T{};
      });
    }};

/// Calls `use(object, context)` with a value-initialized object.
using WithTemporary = void (*)(void (*use)(void*, void*), void* context);

template <class T>
void withTemporary(void (*use)(void*, void*), void* context) {
  T object{};
  use(&object, context);
}

struct InputType {
  const std::type_info* type;
  Codec codec;
  const InputAccess* access;
  bool hasReferences;
};

struct MessageType {
  const std::type_info* type;
  Codec codec;
  MessageOptions options;
  WithTemporary withTemporary;         ///< Null for an answer.
  std::optional<std::uint16_t> reply;  ///< Set for a request.
  bool hasReferences;
};

/// What a checkpoint holds values of.
enum class Kept : std::uint8_t { Component, Resource, Event, Timer, PlayerState };

/// A type that is declared for checkpoints alone.
struct KeptType : RegisteredType {
  Kept role = Kept::Component;
  const ListAccess* backlog = nullptr;    ///< Of an event: reaches into a `std::vector` of them.
  void* (*inState)(std::any&) = nullptr;  ///< Of a player's state: makes it one unless it is, and gives it.
};

/// A number or a string needs no fields.
template <class T>
KeptType describeKept(Kept role, const std::string& name, const Fields<T>& fields) {
  Declaration declaration{.type = &typeid(T)};
  if constexpr (std::is_class_v<T> && !std::same_as<T, std::string>) {
    declaration = declare<T>(name, fields);
  } else {
    declaration.root = as<T>(name).member;
  }
  return {{std::move(declaration), TypeUse::Save, &access_detail::ofValue<T>, false, {}, &typeKey<T>}, role};
}

struct Declared {
  std::vector<InputType> inputs;
  std::vector<MessageType> messages;
  std::function<void(const JoinOptions&, AuthReply)> authenticate;
  std::vector<std::function<void(World&)>> startHooks;
  std::vector<KeptType> kept;
  std::set<const void*> rebuilt;  ///< Each a `RegisteredType::key`.
  std::set<std::string> retired;
};

}  // namespace hosting
}  // namespace matchwood
