// Resources: a world's singletons, keyed by type and an optional name. A child sees its ancestors'.
#pragma once

#include <matchwood/ecs/callback.hpp>
#include <matchwood/ecs/component.hpp>
#include <matchwood/ecs/fwd.hpp>

#include <vector>

namespace matchwood {

/// Specialize it as false for a resource that acts on the world that bound it. A scene then finds only its
/// own.
template <class T>
inline constexpr bool isInherited = true;

namespace ecs_detail {

using OwnedResource = std::unique_ptr<void, void (*)(void*)>;

template <class T>
OwnedResource ownResource(T* resource) {
  return {resource, [](void* target) { delete static_cast<T*>(target); }};
}

struct ResourceRequest {
  const TypeKey& type;
  std::string_view name;
  bool writable;
  bool required;
  bool inherited;
};

template <class T>
ResourceRequest requestFor(std::string_view name, bool required) {
  using Plain = std::remove_const_t<T>;
  return {typeKey<Plain>, name, !std::is_const_v<T>, required, isInherited<Plain>};
}

}  // namespace ecs_detail

/// A world's container. World forwards `bindResource`, `get` and `tryGet` to it, and factories receive it.
class Resources {
 public:
  explicit Resources(ecs_detail::Scene& scene) : scene_{&scene} {}

  /// Binds a class, built on first use from `Resources&`, from `World&` or from nothing.
  template <class T>
  void bind(std::string_view name = {}) {
    bindLazy(typeKey<T>, name, [](Resources& container) {
      if constexpr (!std::is_aggregate_v<T> && std::is_constructible_v<T, Resources&>) {
        return ecs_detail::ownResource(new T(container));
      } else if constexpr (!std::is_aggregate_v<T> && std::is_constructible_v<T, World&>) {
        return ecs_detail::ownResource(new T(container.world()));
      } else {
        return ecs_detail::ownResource(new T{});
      }
    });
  }

  /// Binds a factory, called on first use with this container. It returns a T or a `std::unique_ptr` to one.
  template <class T, class F>
  void bindFactory(F factory, std::string_view name = {}) {
    bindLazy(typeKey<T>, name, [make = std::move(factory)](Resources& container) mutable {
      if constexpr (std::is_convertible_v<decltype(make(container)), std::unique_ptr<T>>) {
        return ecs_detail::ownResource(std::unique_ptr<T>{make(container)}.release());
      } else {
        return ecs_detail::ownResource(new T(make(container)));
      }
    });
  }

  /// Binds an instance, and returns the stored one.
  template <class T>
  T& bindInstance(T instance, std::string_view name = {}) {
    return *static_cast<T*>(bindBuilt(typeKey<T>, name, ecs_detail::ownResource(new T(std::move(instance)))));
  }

  /// Throws if it is not bound. In a child's system an inherited resource is `get<const T>()` only.
  template <class T>
  [[nodiscard]] T& get(std::string_view name = {}) const {
    return *static_cast<T*>(find(ecs_detail::requestFor<T>(name, true)));
  }

  /// Null if it is not bound.
  template <class T>
  [[nodiscard]] T* tryGet(std::string_view name = {}) const {
    return static_cast<T*>(find(ecs_detail::requestFor<T>(name, false)));
  }

  struct Key {
    const TypeKey* type;
    std::string_view name;
  };
  /// What was bound on this world itself, in that order.
  [[nodiscard]] std::vector<Key> owned() const;
  [[nodiscard]] World& world() const;

 private:
  void bindLazy(const TypeKey& type, std::string_view name,
                Callback<ecs_detail::OwnedResource(Resources&)> make);
  void* bindBuilt(const TypeKey& type, std::string_view name, ecs_detail::OwnedResource instance);
  [[nodiscard]] void* find(const ecs_detail::ResourceRequest& request) const;

  ecs_detail::Scene* scene_;
};

}  // namespace matchwood
