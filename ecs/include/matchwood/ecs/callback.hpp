// Callback: an owned callable. Unlike std::function it takes lambdas that cannot be copied.
#pragma once

#include <type_traits>
#include <utility>

namespace matchwood {

template <class Signature>
class Callback;

template <class Result, class... Args>
class Callback<Result(Args...)> {
 public:
  Callback() = default;

  template <class F>
    requires(!std::is_same_v<F, Callback> && std::is_invocable_r_v<Result, F&, Args...>)
  Callback(F function)
      : target_{static_cast<void*>(new F(std::move(function)))},
        call_{[](void* target, Args... args) {
          return static_cast<Result>((*static_cast<F*>(target))(std::forward<Args>(args)...));
        }},
        destroy_{[](void* target) { delete static_cast<F*>(target); }} {}

  Callback(Callback&& other) noexcept
      : target_{std::exchange(other.target_, nullptr)}, call_{other.call_}, destroy_{other.destroy_} {}

  Callback& operator=(Callback other) noexcept {
    std::swap(target_, other.target_);
    std::swap(call_, other.call_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }

  ~Callback() {
    if (target_ != nullptr) destroy_(target_);
  }

  explicit operator bool() const { return target_ != nullptr; }
  Result operator()(Args... args) const { return call_(target_, std::forward<Args>(args)...); }

 private:
  void* target_ = nullptr;
  Result (*call_)(void*, Args...) = nullptr;
  void (*destroy_)(void*) = nullptr;
};

/// A callable that is only borrowed, for the length of a call. It allocates nothing.
template <class Signature>
class CallbackRef;

template <class... Args>
class CallbackRef<void(Args...)> {
 public:
  template <class F>
    requires(!std::is_same_v<F, CallbackRef> && std::is_invocable_v<const F&, Args...>)
  CallbackRef(const F& function)
      : target_{&function}, call_{[](const void* target, Args... args) {
          (*static_cast<const F*>(target))(std::forward<Args>(args)...);
        }} {}

  void operator()(Args... args) const { call_(target_, std::forward<Args>(args)...); }

 private:
  const void* target_;
  void (*call_)(const void*, Args...);
};

}  // namespace matchwood
