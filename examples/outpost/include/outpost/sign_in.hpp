// Sign-in by a JSON Web Token that the studio's account service has signed.
#pragma once

#include <filesystem>

#include <matchwood/server/authentication.hpp>

namespace outpost {

class SignIn {
 public:
  /// Takes the service's public key, as PEM: RSA for RS256, or P-256 for ES256. Until then, all are guests.
  void trust(const std::filesystem::path& keyFile);
  /// For `Game::authenticate`.
  void check(const matchwood::JoinOptions& join, const matchwood::AuthReply& reply) const;

 private:
  std::string key_, algorithm_;
};

}  // namespace outpost
