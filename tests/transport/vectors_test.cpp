// NETCODE 1.03's twelve known-answer vectors.
#include <cstdlib>
#include <fstream>

#include <sodium.h>
#include <nlohmann/json.hpp>

#include "netcode/packets.hpp"
#include "transport/fixtures.hpp"

namespace matchwood::transport::test {

using namespace netcode;

class NetcodeVectors : public testing::Test {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("MATCHWOOD_SHARED");
    if (folder == nullptr)
      GTEST_SKIP() << "MATCHWOOD_SHARED does not name the folder with netcode/vectors.json";
    const auto vectors = nlohmann::json::parse(std::ifstream{std::string{folder} + "/netcode/vectors.json"});
    inputs = vectors.at("inputs");
    expected = vectors.at("expected");
  }

  template <std::size_t N>
  static std::array<std::uint8_t, N> hex(const std::string& text) {
    std::array<std::uint8_t, N> bytes{};
    EXPECT_EQ(text.size(), 2 * N);
    EXPECT_EQ(sodium_hex2bin(bytes.data(), N, text.data(), text.size(), nullptr, nullptr, nullptr), 0);
    return bytes;
  }
  template <std::size_t N>
  std::array<std::uint8_t, N> bytes(const char* name) const {
    return hex<N>(inputs.at(name));
  }
  std::uint64_t number(const char* name) const {
    const auto& value = inputs.at(name);
    return value.is_string() ? std::stoull(value.get<std::string>(), nullptr, 16)
                             : value.get<std::uint64_t>();
  }

  void expectVector(const char* name, Bytes actual) const {
    std::array<std::uint8_t, 32> digest{};
    crypto_hash_sha256(digest.data(), actual.data(), actual.size());
    EXPECT_EQ(actual.size(), expected.at(name).at("bytes").get<std::size_t>()) << name;
    EXPECT_EQ(digest, hex<32>(expected.at(name).at("sha256"))) << name;
  }

  PrivateToken privateToken() const {
    TokenBody body{std::chrono::seconds{number("timeout_seconds")},
                   {},
                   {bytes<32>("client_to_server_key"), bytes<32>("server_to_client_key")}};
    for (const auto& address : inputs.at("addresses"))
      body.addresses.push_back(addressOf(address.get<std::string>()));
    return {number("client_id"), body, bytes<256>("user_data")};
  }
  SealedToken sealedToken() const {
    return sealPrivateToken(privateToken(), number("protocol_id"), number("expiry"), bytes<24>("token_nonce"),
                            bytes<32>("server_key"));
  }
  ChallengeTokenBytes challengeToken() const {
    return sealChallengeToken({number("client_id"), bytes<256>("user_data")}, number("challenge_counter"),
                              bytes<32>("challenge_key"));
  }

  /// The sealed packet matches its vector, and opens to its content again.
  void expectPacket(const char* name, PacketType type, Side receiver, Bytes content) const {
    const Head head{
        .sequence = number("packet_sequence"), .type = type, .serverNonce = bytes<8>("server_nonce")};
    PacketBuffer buffer;
    const Bytes datagram = sealPacket(head, content, number("protocol_id"), bytes<32>("packet_key"), buffer);
    expectVector(name, datagram);

    SealedPacket packet;
    PacketBuffer opened;
    ASSERT_FALSE(readPacket(datagram, receiver, packet)) << name;
    ASSERT_TRUE(openPacket(packet, number("protocol_id"), bytes<32>("packet_key"), opened)) << name;
    EXPECT_EQ(copyOf(Bytes{opened}.first(packet.contentBytes())), copyOf(content)) << name;
  }

  nlohmann::json inputs, expected;
};

TEST_F(NetcodeVectors, TokensMatch) {
  const ConnectTokenBytes ticket = writeConnectToken({number("created"), sealedToken(), privateToken().body});
  expectVector("private_token_plaintext", writePrivateToken(privateToken()));
  expectVector("private_token", sealedToken().bytes);
  expectVector("connect_token", ticket);
  expectVector("challenge_token", challengeToken());

  EXPECT_EQ(writeConnectToken(readConnectToken(ticket).value()), ticket);
  EXPECT_EQ(writePrivateToken(openPrivateToken(sealedToken(), bytes<32>("server_key")).value()),
            writePrivateToken(privateToken()));
}

TEST_F(NetcodeVectors, PacketsMatch) {
  const ChallengeContent challenge = writeChallenge(number("challenge_counter"), challengeToken());
  expectVector("request", writeRequest({sealedToken(), bytes<8>("client_salt")}));
  expectPacket("denied", PacketType::Denied, Side::Client, {});
  expectPacket("challenge", PacketType::Challenge, Side::Client, challenge);
  expectPacket("response", PacketType::Response, Side::Server, challenge);
  expectPacket("keep_alive", PacketType::KeepAlive, Side::Client,
               writeKeepAlive(number("client_index"), number("max_clients")));
  expectPacket("payload", PacketType::Payload, Side::Server, bytes<1200>("payload"));
  expectPacket("disconnect", PacketType::Disconnect, Side::Server, {});
}

TEST_F(NetcodeVectors, DerivedKeysMatch) {
  const auto& given = inputs.at("derivation");
  const KeyPair keys =
      deriveKeys({hex<32>(given.at("client_to_server_key")), hex<32>(given.at("server_to_client_key"))},
                 hex<8>(given.at("client_salt")), hex<8>(given.at("server_nonce")));
  expectVector("derived_keys", std::bit_cast<std::array<std::uint8_t, 64>>(keys));
}

}  // namespace matchwood::transport::test
