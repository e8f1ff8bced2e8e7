// Reaches a registered type's values in a world, without its C++ type. It is the registry's link to the ECS.
#pragma once

#include "matchwood/ecs/world.hpp"
#include "matchwood/protocol/field.hpp"
#include "matchwood/protocol/type_registry.hpp"

namespace matchwood {

/// Receives a type's values, a run at a time.
class ValueSink {
 public:
  /// `values` is null for a tag. A resource comes with no entity, and is null while it is not bound.
  virtual void take(std::span<const Entity> entities, const void* values, std::size_t stride) = 0;

 protected:
  ~ValueSink() = default;
};

/// How a type lies in memory.
struct TypeLayout {
  std::size_t alignment = 1;
  bool isPlain = false;       ///< Copying its bytes copies it.
  bool isAllMembers = false;  ///< Each of its bytes is a member's, or padding.
};

struct TypeAccess {
  void (*read)(World&, ValueSink&);
  /// An array of value-initialized objects. Null for a type that has no default.
  std::shared_ptr<void> (*makeDefaults)(std::size_t count);
  TypeLayout layout;

  // Of a component.
  const void* (*find)(const World&, Entity) = nullptr;
  void* (*findToWrite)(World&, Entity) = nullptr;
  bool isContiguous = false;  ///< The values of one chunk of entities lie in a row.
  void (*add)(World&, Entity, void* movedFrom) = nullptr;
  /// Tells of each entity that loses it and lives on.
  Subscription (*watchRemovals)(World&, Callback<void(std::uint32_t entityIndex)>) = nullptr;
  /// Fills a table's empty cell. Null for a type that has no default.
  void (*constructDefault)(void* cell) = nullptr;

  // Of a resource.
  void* (*get)(World&, std::string_view boundAs) = nullptr;
  void (*bindDefault)(World&, std::string_view boundAs) = nullptr;
};

namespace access_detail {

template <class T>
constexpr decltype(TypeAccess::makeDefaults) defaultsOf() {
  if constexpr (std::default_initializable<T>) {
    return [](std::size_t count) {
      return std::shared_ptr<void>{new T[count](), [](T* objects) { delete[] objects; }};
    };
  } else {
    return nullptr;
  }
}

template <class T>
constexpr decltype(TypeAccess::constructDefault) cellDefaultOf() {
  if constexpr (std::default_initializable<T>) {
    return &ecs_detail::constructDefault<T>;
  } else {
    return nullptr;
  }
}

template <class T>
inline constexpr TypeLayout layoutOf{alignof(T), std::is_trivially_copyable_v<T>,
                                     !std::is_empty_v<T> && !std::is_polymorphic_v<T>};

template <class T>
void readComponent(World& world, ValueSink& sink) {
  if constexpr (std::is_empty_v<T>) {
    world.query<With<T>>().chunks([&](std::span<const Entity> entities) { sink.take(entities, nullptr, 0); });
  } else {
    world.query<const T>().chunks([&](std::span<const Entity> entities, std::span<const T> values) {
      sink.take(entities, values.data(), sizeof(T));
    });
  }
}

template <class T>
Subscription watchRemovals(World& world, Callback<void(std::uint32_t)> removed) {
  return world.onComponentRemoved<T>(
      [tell = std::move(removed)](const RemovalEvent& event, const T& /*value*/) mutable {
        if (event.reason == RemovalReason::ComponentRemove) tell(event.entity.index);
      },
      {.includeTeardown = false, .ofHost = true});
}

template <class T>
void bindDefault([[maybe_unused]] World& world, [[maybe_unused]] std::string_view boundAs) {
  if constexpr (std::default_initializable<T>) world.bindResource<T>([](Resources&) { return T{}; }, boundAs);
}

template <class T>
inline constexpr TypeAccess ofComponent{

    .read = &readComponent<T>,
    .makeDefaults = defaultsOf<T>(),
    .layout = layoutOf<T>,
    .find = [](const World& world, Entity entity) -> const void* { return world.tryGet<T>(entity); },
    .findToWrite = [](World& world, Entity entity) -> void* { return world.tryGet<T>(entity); },
    .isContiguous = !ecs_detail::isBoxed<T> && !std::is_empty_v<T>,
    .add = [](World& world, Entity entity,
              void* value) { world.addComponent(entity, std::move(*static_cast<T*>(value))); },
    .watchRemovals = &watchRemovals<T>,
    .constructDefault = cellDefaultOf<T>()};

template <class T>
inline constexpr TypeAccess ofResource{

    .read = [](World& world, ValueSink& sink) { sink.take({}, std::as_const(world).tryGet<T>(), 0); },
    .makeDefaults = defaultsOf<T>(),
    .layout = layoutOf<T>,
    .get = [](World& world, std::string_view boundAs) -> void* { return &world.get<T>(boundAs); },
    .bindDefault = &bindDefault<T>};

/// For a type that no world holds.
template <class T>
inline constexpr TypeAccess ofValue{.read = nullptr, .makeDefaults = defaultsOf<T>(), .layout = layoutOf<T>};

}  // namespace access_detail

template <Component T>
RegisteredType describeComponent(TypeUse use, std::string name, const Fields<T>& fields = {}) {
  return {
      declare<T>(std::move(name), fields), use, &access_detail::ofComponent<T>, false, {}, &componentType<T>};
}

template <class T>
RegisteredType describeResource(TypeUse use, std::string name, const Fields<T>& fields,
                                std::string boundAs = {}) {
  return {declare<T>(std::move(name), fields),
          use,
          &access_detail::ofResource<T>,
          true,
          std::move(boundAs),
          &typeKey<T>};
}

/// Gives `type` back. Throws `std::invalid_argument`, naming the field, if saving it would lose data
/// unnoticed.
RegisteredType checkedForSaving(RegisteredType type);

}  // namespace matchwood
