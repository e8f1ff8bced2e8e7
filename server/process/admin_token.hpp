// The admin API's token, and how the operator learns a generated one without its passing through the log.
#pragma once

#include <string>

namespace matchwood::serving {

class AdminToken {
 public:
  /// Generates one if `configured` is empty.
  explicit AdminToken(const std::string& configured);
  /// Removes the file that `announce` made.
  ~AdminToken();
  AdminToken(const AdminToken&) = delete;
  AdminToken& operator=(const AdminToken&) = delete;

  [[nodiscard]] const std::string& value() const { return value_; }
  /// Puts a generated token in a link on the terminal, or else in a file that only this user can read.
  void announce(const std::string& adminUrl);

 private:
  bool generated_;
  std::string value_;
  std::string file_;
};

}  // namespace matchwood::serving
