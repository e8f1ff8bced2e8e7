// The exceptions that the ECS throws.
#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

namespace matchwood {

/// A mistake in using the ECS. The message names the parties and the fix.
class EcsError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// The error of a mount that was called off before it finished.
class MountCancelled : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Several errors of one operation, in the order they happened. A lone error is never wrapped.
class AggregateError : public std::runtime_error {
 public:
  explicit AggregateError(std::vector<std::exception_ptr> errors);
  [[nodiscard]] const std::vector<std::exception_ptr>& errors() const { return errors_; }

 private:
  std::vector<std::exception_ptr> errors_;
};

/// The message of any exception.
std::string describeError(const std::exception_ptr& error);

}  // namespace matchwood
