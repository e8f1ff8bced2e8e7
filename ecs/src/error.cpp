#include "errors.hpp"

#include <cstdio>

namespace matchwood {
namespace {

std::string summarize(const std::vector<std::exception_ptr>& errors) {
  constexpr std::size_t shown = 8;
  std::string text = std::to_string(errors.size()) + " errors: ";
  for (std::size_t i = 0; i < errors.size() && i < shown; ++i) {
    text += (i == 0 ? "" : "; ") + describeError(errors[i]);
  }
  return errors.size() > shown ? text + "; ..." : text;
}

}  // namespace

AggregateError::AggregateError(std::vector<std::exception_ptr> errors)
    : std::runtime_error{summarize(errors)}, errors_{std::move(errors)} {}

std::string describeError(const std::exception_ptr& error) {
  if (!error) return "no error";
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

namespace ecs_detail {

std::exception_ptr combine(Errors errors) {
  if (errors.empty()) return nullptr;
  if (errors.size() == 1) return errors.front();
  return std::make_exception_ptr(AggregateError{std::move(errors)});
}

void throwIfAny(Errors errors) {
  if (!errors.empty()) std::rethrow_exception(combine(std::move(errors)));
}

void misuse(std::initializer_list<std::string_view> parts) {
  std::string message;
  for (const std::string_view part : parts) message += part;
  throw EcsError{message};
}

void reportUnhandled(const std::exception_ptr& error) noexcept {
  std::fprintf(stderr, "matchwood: unhandled error in a lifecycle transition: %s\n",
               describeError(error).c_str());
}

}  // namespace ecs_detail
}  // namespace matchwood
