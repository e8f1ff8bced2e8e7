// Tokens that the account service signed get in, and no others.
#include <gnutls/abstract.h>
#include <jwt.h>

#include "outpost/rig.hpp"

namespace outpost {
namespace {

struct KeyPair {
  explicit KeyPair(gnutls_pk_algorithm_t kind = GNUTLS_PK_ECDSA, unsigned bits = 256) {
    gnutls_privkey_t key = nullptr;
    gnutls_x509_privkey_t plain = nullptr;
    gnutls_pubkey_t half = nullptr;
    gnutls_privkey_init(&key);
    gnutls_pubkey_init(&half);
    EXPECT_EQ(gnutls_privkey_generate(key, kind, bits, 0), 0);
    gnutls_privkey_export_x509(key, &plain);
    gnutls_pubkey_import_privkey(half, key, 0, 0);
    std::array<char, 8192> pem{};
    std::size_t size = pem.size();
    gnutls_x509_privkey_export(plain, GNUTLS_X509_FMT_PEM, pem.data(), &size);
    secret = pem.data();
    gnutls_pubkey_export(half, GNUTLS_X509_FMT_PEM, pem.data(), &(size = pem.size()));
    published = pem.data();
    gnutls_pubkey_deinit(half);
    gnutls_x509_privkey_deinit(plain);
    gnutls_privkey_deinit(key);
  }
  std::string secret, published;
};

const unsigned char* bytesOf(const std::string& text) {
  return text.empty() ? nullptr : reinterpret_cast<const unsigned char*>(text.data());
}

std::string tokenOf(const std::string& claims, jwt_alg_t algorithm, const std::string& key) {
  jwt_t* token = nullptr;
  jwt_new(&token);
  EXPECT_EQ(jwt_add_grants_json(token, ('{' + claims + '}').c_str()), 0);
  EXPECT_EQ(jwt_set_alg(token, algorithm, bytesOf(key), static_cast<int>(key.size())), 0);
  const std::unique_ptr<char, decltype(&std::free)> text{jwt_encode_str(token), std::free};
  jwt_free(token);
  return text.get();
}

std::string inSeconds(int seconds) { return std::to_string(std::time(nullptr) + seconds); }

struct SigningIn : ::testing::Test {
  void trust(const KeyPair& pair) { services.signIn.trust(folder.write("key.pem", pair.published)); }
  /// The user's id, or the refusal.
  std::string present(const std::string& token) {
    const auto reply = server.reserve({.options = {.match = "outpost", .credentials = token}});
    return reply ? reply->userId : reply.error().message;
  }
  std::string presentSigned(const std::string& claims) {
    return present(tokenOf(claims, JWT_ALG_ES256, keys.secret));
  }

  const std::string ann = R"("sub": "ann", "aud": "outpost", "exp": )" + inSeconds(3600);
  const std::string unsigned_ = "sign in with a token from the account service";
  e2e::TempFolder folder;
  KeyPair keys;
  Services services;
  mw::Game game = makeGame(services);
  mw::testing::TestServer server{game};
};

TEST_F(SigningIn, WithoutAKeyAllAreGuests) {
  EXPECT_THAT(presentSigned(ann), ::testing::StartsWith("guest-"));
}

TEST_F(SigningIn, ATokenGivesTheUserItsNameAndItsRating) {
  trust(keys);
  const std::string token = tokenOf(ann + R"(, "name": "Ann", "rating": 1712.5)", JWT_ALG_ES256, keys.secret);
  const mw::Client& client =
      server.join({.match = "outpost", .name = "Queen", .profile = {{"rating", "1"}}, .credentials = token});
  EXPECT_EQ(server.playerOf(client).info().userId, "ann");
  EXPECT_EQ(server.playerOf(client).name(), "Ann");
  EXPECT_EQ(server.host().matches().at(0).rating, 1712.5);
}

TEST_F(SigningIn, OnlyTheKeysOwnAlgorithmCounts) {
  trust(keys);
  const std::string good = tokenOf(ann, JWT_ALG_ES256, keys.secret);
  const std::string confused = tokenOf(ann, JWT_ALG_HS256, keys.published);
  jwt_t* decoded = nullptr;
  EXPECT_EQ(jwt_decode(&decoded, confused.c_str(), bytesOf(keys.published),
                       static_cast<int>(keys.published.size())),
            0)
      << "libjwt no longer accepts this by itself";
  jwt_free(decoded);

  const std::string bob = tokenOf(R"("sub": "bob")", JWT_ALG_NONE, "");
  const std::string swapped =
      good.substr(0, good.find('.')) + bob.substr(bob.find('.')) + good.substr(good.rfind('.') + 1);
  for (const std::string& token :
       {confused, tokenOf(ann, JWT_ALG_NONE, ""), tokenOf(ann, JWT_ALG_ES256, KeyPair{}.secret), swapped,
        good.substr(0, good.rfind('.') + 1), std::string{}, std::string{"a.b.c"}, std::string{".."}})
    EXPECT_EQ(present(token), unsigned_) << token;
  EXPECT_EQ(present(good), "ann");
}

TEST_F(SigningIn, ClaimsAreChecked) {
  trust(keys);
  const std::string user = R"("sub": "ann", "aud": ["shop", "outpost"])",
                    fresh = R"("exp": )" + inSeconds(3600);
  EXPECT_EQ(presentSigned(user + ',' + fresh + ".5"), "ann");
  EXPECT_EQ(presentSigned(user), "the token's exp must be a number");
  EXPECT_EQ(presentSigned(user + R"(, "exp": "never")"), "the token's exp must be a number");
  EXPECT_EQ(presentSigned(user + R"(, "rating": "2500", "exp": )" + inSeconds(60)),
            "the token's rating must be a number");
  EXPECT_EQ(presentSigned(user + R"(, "exp": )" + inSeconds(-60)), "the token has expired");
  EXPECT_EQ(presentSigned(ann + R"(, "nbf": )" + inSeconds(1800)), "the token is not valid yet");
  EXPECT_EQ(presentSigned(R"("sub": "ann", "aud": "shop", )" + fresh), "the token is for another game");
  EXPECT_EQ(presentSigned(R"("sub": "ann", )" + fresh), "the token is for another game");
  EXPECT_EQ(presentSigned(R"("sub": "", "aud": "outpost", )" + fresh), "the token names no user");
}

TEST_F(SigningIn, AnRsaKeyWorksAndAnythingElseStopsTheServer) {
  const KeyPair rsa{GNUTLS_PK_RSA, 2048};
  trust(rsa);
  EXPECT_EQ(present(tokenOf(ann, JWT_ALG_RS256, rsa.secret)), "ann");
  EXPECT_EQ(present(tokenOf(ann, JWT_ALG_HS256, rsa.published)), unsigned_);
  EXPECT_THROW(trust(KeyPair{GNUTLS_PK_RSA, 1024}), std::runtime_error);
  EXPECT_THROW(services.signIn.trust(folder.write("secret.pem", keys.secret)), std::runtime_error);
  EXPECT_THROW(services.signIn.trust(folder.path("missing.pem")), std::runtime_error);
  EXPECT_EQ(present(""), unsigned_);
}

}  // namespace
}  // namespace outpost
