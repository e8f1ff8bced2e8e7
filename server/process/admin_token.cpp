#include "process/admin_token.hpp"

#include <matchwood/transport/secrets.hpp>

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <matchwood/http/checks.hpp>
#include <matchwood/service/settings.hpp>

namespace matchwood::serving {

AdminToken::AdminToken(const Config& config, const KeyRing& apiKeys)
    : generated_{config.adminToken.empty() && config.adminTokenFile.empty()
                     ? transport::toBase64(transport::randomBytes<24>(), transport::Base64::Url)
                     : ""},
      tokens_{"the admin token", generated_.empty() ? config.adminToken : generated_, config.adminTokenFile},
      apiKeys_{apiKeys} {
  const KeyRing::Keys tokens = tokens_.current();
  if (std::ranges::find_first_of(tokens, apiKeys.current()) != tokens.end())
    throw SettingsError{"the API key and the admin token must differ"};
}

void AdminToken::require(const HttpRequest& request) const {
  if (!bearsOneOf(request, tokens_.current())) throw unauthorized("the admin token");
  // A renewal may have made them the same.
  if (bearsOneOf(request, apiKeys_.current()))
    throw unauthorized("an admin token that is not an API key too");
}

AdminToken::~AdminToken() {
  if (!file_.empty()) unlink(file_.c_str());
}

void AdminToken::bequeath() const {
  if (!generated_.empty()) setenv("MATCHWOOD_ADMIN_TOKEN", generated_.c_str(), 1);
}

void AdminToken::announce(const std::string& adminUrl) {
  if (generated_.empty()) return;
  if (isatty(STDOUT_FILENO) != 0) return fmt::print("Admin: {}/#token={}\n", adminUrl, generated_);

  std::error_code ignored;
  std::string file = std::filesystem::temp_directory_path(ignored) / "matchwood-admin-token-XXXXXX";
  const int descriptor = mkstemp(file.data());
  if (descriptor >= 0) file_ = file;
  if (descriptor < 0 || dprintf(descriptor, "%s\n", generated_.c_str()) < 0 || close(descriptor) != 0) {
    throw std::system_error{errno, std::system_category(),
                            "MATCHWOOD_ADMIN_TOKEN is not set, and a token cannot be written to " + file};
  }
  spdlog::info("The admin token is in {}", file_);
}

}  // namespace matchwood::serving
