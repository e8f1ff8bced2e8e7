// libjwt 1.10 checks a signature by whichever algorithm the token names, and checks no claim. So it accepts
// an HMAC made with the public key as its secret, and a token that has expired. Both are refused here.
#include "outpost/sign_in.hpp"

#include <gnutls/abstract.h>
#include <jwt.h>

#include <fstream>
#include <nlohmann/json.hpp>

namespace outpost {
namespace {

using Json = nlohmann::json;

/// Empty unless it is a public key of a kind that is accepted.
std::string algorithmFor(std::string pem) {
  gnutls_pubkey_t key = nullptr;
  if (gnutls_pubkey_init(&key) < 0) return "";
  const gnutls_datum_t text{reinterpret_cast<unsigned char*>(pem.data()), static_cast<unsigned>(pem.size())};
  unsigned bits = 0;
  const bool isKey = gnutls_pubkey_import(key, &text, GNUTLS_X509_FMT_PEM) == 0;
  const int kind = isKey ? gnutls_pubkey_get_pk_algorithm(key, &bits) : GNUTLS_PK_UNKNOWN;
  gnutls_pubkey_deinit(key);
  if (kind == GNUTLS_PK_RSA && bits >= 2048) return "RS256";
  return kind == GNUTLS_PK_ECDSA && bits == 256 ? "ES256" : "";
}

/// Null unless it is signed with that key, by that algorithm.
Json claimsOf(const std::string& token, const std::string& key, const std::string& algorithm) {
  jwt_t* decoded = nullptr;
  const auto* bytes = reinterpret_cast<const unsigned char*>(key.data());
  if (jwt_decode(&decoded, token.c_str(), bytes, static_cast<int>(key.size())) != 0) return nullptr;
  const std::unique_ptr<jwt_t, decltype(&jwt_free)> owner{decoded, jwt_free};
  if (jwt_get_alg(decoded) != jwt_str_alg(algorithm.c_str())) return nullptr;
  const std::unique_ptr<char, decltype(&std::free)> text{jwt_get_grants_json(decoded, nullptr), std::free};
  return text ? Json::parse(text.get(), nullptr, false) : nullptr;
}

const char* faultOf(Json& claims) {
  constexpr int leeway = 30;  // seconds, for clocks that differ
  const std::time_t now = std::time(nullptr);
  if (!claims.is_object()) return "sign in with a token from the account service";
  if (!claims["exp"].is_number()) return "the token's exp must be a number";
  if (claims["exp"] <= now - leeway) return "the token has expired";
  if (const Json start = claims.value("nbf", Json(0)); !start.is_number() || start > now + leeway)
    return "the token is not valid yet";
  const Json audiences = claims["aud"].is_array() ? claims["aud"] : Json::array({claims["aud"]});
  if (std::ranges::count(audiences, Json("outpost")) == 0) return "the token is for another game";
  if (!claims["sub"].is_string() || claims["sub"].get<std::string>().empty())
    return "the token names no user";
  if (!claims["rating"].is_null() && !claims["rating"].is_number())
    return "the token's rating must be a number";
  return nullptr;
}

}  // namespace

void SignIn::trust(const std::filesystem::path& keyFile) {
  std::ifstream file{keyFile};
  std::string key;
  std::getline(file, key, '\0');
  if (algorithmFor(key).empty()) {
    throw std::runtime_error{"cannot read a public key from " + keyFile.string() +
                             ": it must be PEM, with RSA of 2048 bits or more, or P-256"};
  }
  key_ = key;
  algorithm_ = algorithmFor(key);
}

void SignIn::check(const matchwood::JoinOptions& join, const matchwood::AuthReply& reply) const {
  if (algorithm_.empty()) return reply.accept();
  Json claims = claimsOf(join.credentials, key_, algorithm_);
  if (const char* fault = faultOf(claims)) return reply.refuse(fault);
  matchwood::Identity identity{.userId = claims["sub"]};
  if (claims["name"].is_string()) identity.name = claims["name"];
  if (claims["rating"].is_number()) identity.data["rating"] = claims["rating"].dump();
  reply.accept(identity);
}

}  // namespace outpost
