#include "netcode/packets.hpp"

#include <sodium/crypto_core_hchacha20.h>

namespace matchwood::transport::netcode {
namespace {

constexpr std::size_t minPacketBytes = 2 + tagBytes;
constexpr std::uint32_t maxAnnouncedClients = 256;

struct Shape {
  bool toClient, toServer;
  std::size_t minContent, maxContent;
};

/// By packet type. A request is not sealed, so no side takes one here.
constexpr std::array<Shape, 10> shapes{{
    {false, false, 0, 0},
    {true, false, 0, 0},
    {true, false, sizeof(ChallengeContent), sizeof(ChallengeContent)},
    {false, true, sizeof(ChallengeContent), sizeof(ChallengeContent)},
    {true, true, sizeof(KeepAliveContent), sizeof(KeepAliveContent)},
    {true, true, 1, maxPayloadBytes},
    {true, true, 0, 0},
    {false, true, sizeof(std::uint64_t), sizeof(std::uint64_t)},
    {true, false, sizeof(std::uint64_t), sizeof(std::uint64_t)},
    {true, true, 2, maxPieceContentBytes},
}};

bool carriesNonce(PacketType type) {
  return type == PacketType::Denied || type == PacketType::Challenge || type == PacketType::Probe;
}

std::uint8_t prefixOf(const Head& head) {
  return static_cast<std::uint8_t>(head.sequenceBytes << 4 | static_cast<int>(head.type));
}

using AssociatedBuffer = std::array<std::uint8_t, version.size() + 8 + 1 + sizeof(Salt)>;

Bytes writeAssociated(const Head& head, std::uint64_t protocolId, AssociatedBuffer& buffer) {
  WireWriter out{buffer};
  out.put(version);
  out.put(protocolId);
  out.put(prefixOf(head));
  if (carriesNonce(head.type)) out.put(head.serverNonce);
  return out.written();
}

Verdict checkSize(std::size_t size, std::size_t least, std::size_t most) {
  if (size < least) return Drop::Truncated;
  if (size > most) return Drop::Garbage;
  return std::nullopt;
}

}  // namespace

RequestBytes writeRequest(const Request& request) {
  RequestBytes bytes{};
  WireWriter out{bytes};
  out.put(static_cast<std::uint8_t>(PacketType::Request));
  out.put(version);
  out.put(request.token.protocolId);
  out.put(request.token.expiry);
  out.put(request.token.nonce);
  out.put(request.token.bytes);
  out.put(request.clientSalt);
  return bytes;
}

Verdict readRequest(Bytes datagram, Request& request) {
  if (datagram.size() < minPacketBytes) return Drop::Truncated;
  // The version comes before the size, because other versions' requests have other sizes.
  WireReader in{datagram.subspan(1)};
  if (const Bytes given = in.take(version.size()); !std::ranges::equal(given, version)) {
    const Bytes family = Bytes{version}.first(std::string_view{"NETCODE"}.size());
    return std::ranges::equal(given.first(family.size()), family) ? Drop::WrongVersion : Drop::Garbage;
  }
  if (const Verdict drop = checkSize(datagram.size(), sizeof(RequestBytes), sizeof(RequestBytes)))
    return drop;
  request.token = {in.get<std::uint64_t>(), in.get<std::uint64_t>(), in.get<TokenNonce>(),
                   in.get<PrivateTokenBytes>()};
  request.clientSalt = in.get<Salt>();
  return std::nullopt;
}

KeyPair deriveKeys(const KeyPair& tokenKeys, const Salt& clientSalt, const Salt& serverNonce) {
  std::array<std::uint8_t, crypto_core_hchacha20_INPUTBYTES> input{};
  WireWriter out{input};
  out.put(clientSalt);
  out.put(serverNonce);
  KeyPair keys;
  crypto_core_hchacha20(keys.clientToServer.data(), input.data(), tokenKeys.clientToServer.data(), nullptr);
  crypto_core_hchacha20(keys.serverToClient.data(), input.data(), tokenKeys.serverToClient.data(), nullptr);
  return keys;
}

ChallengeContent writeChallenge(std::uint64_t counter, const ChallengeTokenBytes& token) {
  ChallengeContent content{};
  WireWriter out{content};
  out.put(counter);
  out.put(token);
  return content;
}

KeepAliveContent writeKeepAlive(std::uint32_t clientIndex, std::uint32_t maxClients) {
  const std::uint32_t announced = std::min(maxClients, maxAnnouncedClients);
  return std::bit_cast<KeepAliveContent>(std::array{clientIndex % announced, announced});
}

Bytes sealPacket(const Head& head, Bytes content, std::uint64_t protocolId, const Key& key,
                 PacketBuffer& buffer) {
  Head sent = head;
  sent.sequenceBytes = static_cast<std::uint8_t>((std::bit_width(head.sequence | 1) + 7) / 8);
  const auto sequence = std::bit_cast<std::array<std::uint8_t, 8>>(head.sequence);

  WireWriter out{buffer};
  out.put(prefixOf(sent));
  out.put(Bytes{sequence}.first(sent.sequenceBytes));
  if (carriesNonce(head.type)) out.put(head.serverNonce);
  AssociatedBuffer associated;
  seal(content, writeAssociated(sent, protocolId, associated), head.sequence, key,
       out.claim(content.size() + tagBytes));
  return out.written();
}

Verdict readPacket(Bytes datagram, Side receiver, SealedPacket& packet) {
  if (datagram.size() < minPacketBytes) return Drop::Truncated;
  WireReader in{datagram};
  const auto prefix = in.get<std::uint8_t>();
  const std::uint8_t type = prefix & 0xf;
  const std::uint8_t sequenceBytes = prefix >> 4;
  if (type >= shapes.size() || sequenceBytes < 1 || sequenceBytes > 8) return Drop::Garbage;
  const Shape& shape = shapes[type];
  if (!(receiver == Side::Client ? shape.toClient : shape.toServer)) return Drop::Garbage;

  packet.head = {.type = static_cast<PacketType>(type), .sequenceBytes = sequenceBytes};
  for (int i = 0; i < sequenceBytes; ++i)
    packet.head.sequence |= std::uint64_t{in.get<std::uint8_t>()} << (8 * i);
  if (carriesNonce(packet.head.type)) packet.head.serverNonce = in.get<Salt>();
  packet.sealed = in.rest();
  return checkSize(packet.sealed.size(), shape.minContent + tagBytes, shape.maxContent + tagBytes);
}

bool openPacket(const SealedPacket& packet, std::uint64_t protocolId, const Key& key, MutableBytes content) {
  AssociatedBuffer associated;
  return unseal(packet.sealed, writeAssociated(packet.head, protocolId, associated), packet.head.sequence,
                key, content);
}

}  // namespace matchwood::transport::netcode
