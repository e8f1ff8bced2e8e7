// Gathering the errors of an operation that must finish whatever its callbacks throw.
#pragma once

#include <matchwood/ecs/error.hpp>

#include <initializer_list>
#include <string_view>

namespace matchwood::ecs_detail {

using Errors = std::vector<std::exception_ptr>;

template <class F>
void attempt(Errors& errors, F&& work) {
  try {
    work();
  } catch (...) {
    errors.push_back(std::current_exception());
  }
}

/// Null for none, the error itself for one, and otherwise an AggregateError.
std::exception_ptr combine(Errors errors);
void throwIfAny(Errors errors);
/// Throws an EcsError whose message is these parts.
[[noreturn]] void misuse(std::initializer_list<std::string_view> parts);
/// The last resort, for an error that has no caller to go to.
void reportUnhandled(const std::exception_ptr& error) noexcept;

}  // namespace matchwood::ecs_detail
