// The values of one bearer secret, such as the API key: a setting, or the lines of a file that may be
// renewed.
#pragma once

#include <matchwood/http/message.hpp>
#include <matchwood/http/renewal.hpp>
#include <mutex>
#include <optional>

namespace matchwood::serving {

/// Safe from any thread.
class KeyRing {
 public:
  using Keys = std::vector<std::string>;

  static constexpr std::size_t shortestKey = 16;
  /// How long a key is remembered once it has left its file. Kubernetes takes a minute or two to bring a
  /// changed secret to every pod.
  static constexpr std::chrono::minutes overlap{5};

  /// Holds `fixed`, or else follows `file`, or else is empty. Messages call it `what`. Throws SettingsError.
  KeyRing(const std::string& what, const std::string& fixed, const std::filesystem::path& file);

  [[nodiscard]] Keys current() const;
  /// The current ones, and then those that were removed within the `overlap` before `now`, newest first.
  [[nodiscard]] Keys withRemoved(transport::Time now = std::chrono::steady_clock::now()) const;

 private:
  struct Removed {
    std::string key;
    transport::Time forgotten;
  };

  void replace(Keys keys);

  mutable std::mutex mutex_;
  Keys current_;
  std::vector<Removed> removed_;
  std::optional<Renewal> renewal_;
};

[[nodiscard]] bool bearsOneOf(const HttpRequest& request, const KeyRing::Keys& keys);

}  // namespace matchwood::serving
