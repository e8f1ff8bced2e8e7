// What the compiled core knows about a C++ type. Any movable type is a component, with no registration.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>

namespace matchwood {

template <class T>
concept Component = std::is_object_v<T> && !std::is_const_v<T> && std::is_move_constructible_v<T>;

/// An empty component. It has no column, so it takes no space.
template <class T>
concept TagComponent =
    std::is_empty_v<T> && std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T>;

/// Identifies a C++ type by its address: see `typeKey`.
struct TypeKey {
  std::string_view name;
};

/// Identifies a component type by its address: see `componentType`.
struct ComponentType {
  std::string_view name;
  std::uint32_t size;  ///< Bytes in a column; 0 for a tag.
  std::uint32_t alignment;
  void (*relocate)(void* to, void* from) noexcept;  ///< Null when copying the bytes will do.
  void (*destroy)(void* cell) noexcept;             ///< Null when there is nothing to do.
  /// 0 until first stored. It depends on what the whole process did, so nothing is ordered by it.
  mutable std::atomic<std::uint32_t> id{0};
  /// Null until another type requires this one.
  mutable std::atomic<void (*)(void* cell)> constructDefault{nullptr};
};

namespace ecs_detail {

template <class T>
constexpr auto nameOf() {
  const std::string_view signature = __PRETTY_FUNCTION__;
  const std::size_t start = signature.find("T = ") + 4;
  return signature.substr(start, signature.size() - 1 - start);
}

// Rows move whenever a table grows or an entity changes table, and that must not fail half way. A type
// whose move may throw therefore lives on the heap, and its column holds pointers.
template <class T>
inline constexpr bool isBoxed = !std::is_nothrow_move_constructible_v<std::remove_const_t<T>>;

template <class T>
using Cell = std::conditional_t<isBoxed<T>, std::unique_ptr<T>, T>;

template <class T>
decltype(auto) toCell(T& value) {
  if constexpr (isBoxed<T>) {
    return std::make_unique<T>(std::move(value));
  } else {
    return std::move(value);
  }
}

template <class T>
inline T tagInstance{};

/// The value in `row` of a column of T, which may be const.
template <class T>
T& valueAt([[maybe_unused]] void* column, [[maybe_unused]] std::size_t row) {
  using Plain = std::remove_const_t<T>;
  if constexpr (TagComponent<Plain>) {
    return tagInstance<Plain>;
  } else if constexpr (isBoxed<Plain>) {
    return *static_cast<Cell<Plain>*>(column)[row];
  } else {
    return static_cast<Plain*>(column)[row];
  }
}

template <class C>
void destroyCell(void* cell) noexcept {
  static_cast<C*>(cell)->~C();
}

template <class C>
void relocateCell(void* to, void* from) noexcept {
  ::new (to) C(std::move(*static_cast<C*>(from)));
  destroyCell<C>(from);
}

template <class T>
void constructDefault([[maybe_unused]] void* cell) {
  if constexpr (!TagComponent<T>) {
    T value{};
    ::new (cell) Cell<T>(toCell(value));
  }
}

template <class... Ts>
inline constexpr bool allDistinct = true;
template <class T, class... Ts>
inline constexpr bool allDistinct<T, Ts...> = (!std::is_same_v<T, Ts> && ...) && allDistinct<Ts...>;

}  // namespace ecs_detail

template <class T>
inline constexpr TypeKey typeKey{ecs_detail::nameOf<T>()};

template <Component T>
inline constinit const ComponentType componentType{
    ecs_detail::nameOf<T>(), TagComponent<T> ? 0 : sizeof(ecs_detail::Cell<T>), alignof(ecs_detail::Cell<T>),
    std::is_trivially_copyable_v<ecs_detail::Cell<T>> ? nullptr
                                                      : &ecs_detail::relocateCell<ecs_detail::Cell<T>>,
    std::is_trivially_destructible_v<ecs_detail::Cell<T>> ? nullptr
                                                          : &ecs_detail::destroyCell<ecs_detail::Cell<T>>};

}  // namespace matchwood
