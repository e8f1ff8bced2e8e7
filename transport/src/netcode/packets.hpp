// NETCODE 1.03's packets: the request, which travels in the clear, and the six that are sealed. Four
// more are Matchwood's own, and other implementations drop them as unknown.
#pragma once

#include <matchwood/transport/drops.hpp>

#include "netcode/tokens.hpp"

namespace matchwood::transport::netcode {

enum class PacketType : std::uint8_t {
  Request,
  Denied,
  Challenge,
  Response,
  KeepAlive,
  Payload,
  Disconnect,
  Probe,
  ProbeReply,
  Piece,
  Hint  ///< Not sealed: see hints.hpp.
};

/// The client's salt or the server's nonce, which together make a connection's keys its own.
using Salt = std::array<std::uint8_t, 8>;
using RequestBytes = std::array<std::uint8_t, 1086>;
/// What a challenge carries and a response echoes: a counter, and the token sealed under it.
using ChallengeContent = std::array<std::uint8_t, 8 + sizeof(ChallengeTokenBytes)>;
using KeepAliveContent = std::array<std::uint8_t, 8>;
using PacketBuffer = std::array<std::uint8_t, maxDatagramBytes>;

inline constexpr std::size_t maxPieceContentBytes = 1 + maxPayloadBytes / 2;

/// Why a datagram is dropped, or nothing if it is not.
using Verdict = std::optional<Drop>;

/// How often requests, responses and idle keep-alives are sent.
inline constexpr std::chrono::milliseconds repeatInterval{100};
/// How many disconnects are sent, since none is acknowledged.
inline constexpr int disconnectCopies = 5;

struct Request {
  SealedToken token;
  Salt clientSalt{};
};

/// The clear part of a sealed packet.
struct Head {
  std::uint64_t sequence = 0;
  PacketType type = PacketType::Payload;
  std::uint8_t sequenceBytes = 0;  ///< As received. Sealing always uses the fewest.
  Salt serverNonce{};  ///< In denials and challenges, and in probes, where it names the connection.
};

/// A packet of the right shape that has yet to be opened.
struct SealedPacket {
  Head head;
  Bytes sealed;

  std::size_t contentBytes() const { return sealed.size() - tagBytes; }
};

enum class Side : std::uint8_t { Client, Server };

inline bool isRequest(Bytes datagram) { return !datagram.empty() && datagram[0] == 0; }
inline bool isOfType(Bytes datagram, PacketType type) {
  return !datagram.empty() && static_cast<PacketType>(datagram[0] & 0xfU) == type;
}
RequestBytes writeRequest(const Request& request);
Verdict readRequest(Bytes datagram, Request& request);

/// The keys that seal packets, from those in the token.
KeyPair deriveKeys(const KeyPair& tokenKeys, const Salt& clientSalt, const Salt& serverNonce);

ChallengeContent writeChallenge(std::uint64_t counter, const ChallengeTokenBytes& token);
/// The reference client takes neither number above 256, so they are brought within that.
KeepAliveContent writeKeepAlive(std::uint32_t clientIndex, std::uint32_t maxClients);

/// Returns the part of `buffer` that the packet fills.
Bytes sealPacket(const Head& head, Bytes content, std::uint64_t protocolId, const Key& key,
                 PacketBuffer& buffer);
/// Makes every check that needs no key, for a packet that reached `receiver`.
Verdict readPacket(Bytes datagram, Side receiver, SealedPacket& packet);
/// Writes contentBytes() to `content`, which may be where the sealed bytes are. False if it is forged.
bool openPacket(const SealedPacket& packet, std::uint64_t protocolId, const Key& key, MutableBytes content);

}  // namespace matchwood::transport::netcode
