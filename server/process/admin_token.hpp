// The admin API's token, and how the operator learns a generated one without its passing through the log.
#pragma once

#include <matchwood/service/key_ring.hpp>

#include "process/config.hpp"

namespace matchwood::serving {

class AdminToken {
 public:
  /// Generates one if none is configured. `apiKeys` must outlive it. Throws SettingsError.
  AdminToken(const Config& config, const KeyRing& apiKeys);
  /// Removes the file that `announce` made.
  ~AdminToken();
  AdminToken(const AdminToken&) = delete;
  AdminToken& operator=(const AdminToken&) = delete;

  /// From any thread. Throws a 401 unless the request bears it.
  void require(const HttpRequest& request) const;
  /// Has a program that replaces this one take the same token.
  void bequeath() const;
  /// Puts a generated token in a link on the terminal, or else in a file that only this user can read.
  void announce(const std::string& adminUrl);

 private:
  std::string generated_;
  KeyRing tokens_;
  const KeyRing& apiKeys_;
  std::string file_;
};

}  // namespace matchwood::serving
