#include "process/admin_token.hpp"

#include <matchwood/transport/secrets.hpp>

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <filesystem>

namespace matchwood::serving {

AdminToken::AdminToken(const std::string& configured)
    : generated_{configured.empty()},
      value_{generated_ ? transport::toBase64(transport::randomBytes<24>(), transport::Base64::Url)
                        : configured} {}

AdminToken::~AdminToken() {
  if (!file_.empty()) unlink(file_.c_str());
}

void AdminToken::announce(const std::string& adminUrl) {
  if (!generated_) return;
  if (isatty(STDOUT_FILENO) != 0) return fmt::print("Admin: {}/#token={}\n", adminUrl, value_);

  std::error_code ignored;
  std::string file = std::filesystem::temp_directory_path(ignored) / "matchwood-admin-token-XXXXXX";
  const int descriptor = mkstemp(file.data());
  if (descriptor >= 0) file_ = file;
  if (descriptor < 0 || dprintf(descriptor, "%s\n", value_.c_str()) < 0 || close(descriptor) != 0) {
    throw std::system_error{errno, std::system_category(),
                            "MATCHWOOD_ADMIN_TOKEN is not set, and a token cannot be written to " + file};
  }
  spdlog::info("The admin token is in {}", file_);
}

}  // namespace matchwood::serving
