// How errors cross into C: as a status, with a message kept for the thread.
#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "matchwood/client.h"

namespace matchwood::c_api {

struct BadHandle : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Makes the parts the thread's last error, without allocating, and gives `status`.
mw_status report(mw_status status, std::initializer_list<std::string_view> parts) noexcept;
/// The same for the exception that is being handled.
mw_status reportException() noexcept;

template <class Body>
mw_status guarded(const Body& body) noexcept {
  try {
    return body();
  } catch (...) {
    return reportException();
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (!pointer) throw std::invalid_argument(std::string{name} + " is null");
  return *pointer;
}

inline std::string textOf(const char* text) { return text ? text : ""; }

/// The texts before the first null.
inline std::vector<std::string> textsOf(const char* const* list) {
  std::vector<std::string> texts;
  while (list && *list) texts.emplace_back(*list++);
  return texts;
}

}  // namespace matchwood::c_api
