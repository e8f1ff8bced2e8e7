// NETCODE 1.03's three tokens. docs/transport.md draws their layouts.
#pragma once

#include <optional>
#include <vector>

#include <matchwood/transport/netcode_server.hpp>

#include "netcode/cipher.hpp"

namespace matchwood::transport::netcode {

inline constexpr std::size_t maxAddresses = 32;

using TokenNonce = std::array<std::uint8_t, 24>;
using PrivateTokenBytes = std::array<std::uint8_t, 1024>;
using ChallengeTokenBytes = std::array<std::uint8_t, 300>;
using ConnectTokenBytes = std::array<std::uint8_t, ticketBytes>;

/// What both the client and the server learn from a ticket.
struct TokenBody {
  std::chrono::seconds timeout{};
  std::vector<Address> addresses;
  KeyPair keys;
};

/// The part of a ticket that only the server can read.
struct PrivateToken {
  std::uint64_t clientId = 0;
  TokenBody body;
  UserData userData{};
};

/// A private token as it travels, with the clear fields that its seal covers.
struct SealedToken {
  std::uint64_t protocolId = 0;
  std::uint64_t expiry = 0;  ///< Unix seconds.
  TokenNonce nonce{};
  PrivateTokenBytes bytes{};
};

/// A ticket.
struct ConnectToken {
  std::uint64_t created = 0;  ///< Unix seconds.
  SealedToken sealed;
  TokenBody body;
};

/// What the server needs back from a client, so that it need not keep it during the handshake.
struct ChallengeToken {
  std::uint64_t clientId = 0;
  UserData userData{};
};

/// The plaintext, with zeros where the tag goes.
PrivateTokenBytes writePrivateToken(const PrivateToken& token);
SealedToken sealPrivateToken(const PrivateToken& token, std::uint64_t protocolId, std::uint64_t expiry,
                             const TokenNonce& nonce, const Key& key);
std::optional<PrivateToken> openPrivateToken(const SealedToken& sealed, const Key& key);

ConnectTokenBytes writeConnectToken(const ConnectToken& token);
std::optional<ConnectToken> readConnectToken(Bytes bytes);

ChallengeTokenBytes sealChallengeToken(const ChallengeToken& token, std::uint64_t counter, const Key& key);
std::optional<ChallengeToken> openChallengeToken(ChallengeTokenBytes bytes, std::uint64_t counter,
                                                 const Key& key);

}  // namespace matchwood::transport::netcode
