#include "netcode/tokens.hpp"

#include <sodium/crypto_aead_xchacha20poly1305.h>

namespace matchwood::transport::netcode {
namespace {

constexpr std::uint8_t addressV4 = 1;
constexpr std::uint8_t addressV6 = 2;

/// Between network order and the token's eight little-endian groups, either way.
Address::Octets swapGroups(Address::Octets octets) {
  for (std::size_t i = 0; i < octets.size(); i += 2) std::swap(octets[i], octets[i + 1]);
  return octets;
}

void writeAddress(WireWriter& out, const Address& address) {
  if (address.isV4()) {
    out.put(addressV4);
    out.put(Bytes{address.octets()}.last(4));
  } else {
    out.put(addressV6);
    out.put(swapGroups(address.octets()));
  }
  out.put(address.port());
}

std::optional<Address> readAddress(WireReader& in) {
  const auto type = in.get<std::uint8_t>();
  if (type != addressV4 && type != addressV6) return std::nullopt;
  const Address host = type == addressV4 ? Address::v4(in.get<std::array<std::uint8_t, 4>>(), 0)
                                         : Address{swapGroups(in.get<Address::Octets>()), 0};
  return host.withPort(in.get<std::uint16_t>());
}

void writeBody(WireWriter& out, const TokenBody& body) {
  out.put(static_cast<std::int32_t>(body.timeout.count()));
  out.put(static_cast<std::uint32_t>(body.addresses.size()));
  for (const Address& address : body.addresses) writeAddress(out, address);
  out.put(body.keys.clientToServer);
  out.put(body.keys.serverToClient);
}

bool readBody(WireReader& in, TokenBody& body) {
  body.timeout = std::chrono::seconds{in.get<std::int32_t>()};
  const auto count = in.get<std::uint32_t>();
  if (body.timeout.count() <= 0 || count == 0 || count > maxAddresses) return false;
  while (body.addresses.size() < count) {
    const auto address = readAddress(in);
    if (!address) return false;
    body.addresses.push_back(*address);
  }
  body.keys = {in.get<Key>(), in.get<Key>()};
  return in.ok();
}

auto associatedWith(const SealedToken& token) {
  std::array<std::uint8_t, version.size() + 16> bytes{};
  WireWriter out{bytes};
  out.put(version);
  out.put(token.protocolId);
  out.put(token.expiry);
  return bytes;
}

}  // namespace

PrivateTokenBytes writePrivateToken(const PrivateToken& token) {
  PrivateTokenBytes bytes{};
  WireWriter out{bytes};
  out.put(token.clientId);
  writeBody(out, token.body);
  out.put(token.userData);
  return bytes;
}

SealedToken sealPrivateToken(const PrivateToken& token, std::uint64_t protocolId, std::uint64_t expiry,
                             const TokenNonce& nonce, const Key& key) {
  SealedToken sealed{protocolId, expiry, nonce, writePrivateToken(token)};
  const auto associated = associatedWith(sealed);
  crypto_aead_xchacha20poly1305_ietf_encrypt(sealed.bytes.data(), nullptr, sealed.bytes.data(),
                                             sealed.bytes.size() - tagBytes, associated.data(),
                                             associated.size(), nullptr, nonce.data(), key.data());
  return sealed;
}

std::optional<PrivateToken> openPrivateToken(const SealedToken& sealed, const Key& key) {
  PrivateTokenBytes plain{};
  const auto associated = associatedWith(sealed);
  if (crypto_aead_xchacha20poly1305_ietf_decrypt(plain.data(), nullptr, nullptr, sealed.bytes.data(),
                                                 sealed.bytes.size(), associated.data(), associated.size(),
                                                 sealed.nonce.data(), key.data()) != 0) {
    return std::nullopt;
  }
  WireReader in{plain};
  PrivateToken token{.clientId = in.get<std::uint64_t>()};
  if (!readBody(in, token.body)) return std::nullopt;
  token.userData = in.get<UserData>();
  return token;
}

ConnectTokenBytes writeConnectToken(const ConnectToken& token) {
  ConnectTokenBytes bytes{};
  WireWriter out{bytes};
  out.put(version);
  out.put(token.sealed.protocolId);
  out.put(token.created);
  out.put(token.sealed.expiry);
  out.put(token.sealed.nonce);
  out.put(token.sealed.bytes);
  writeBody(out, token.body);
  return bytes;
}

std::optional<ConnectToken> readConnectToken(Bytes bytes) {
  WireReader in{bytes};
  if (bytes.size() != ticketBytes || !std::ranges::equal(in.take(version.size()), version))
    return std::nullopt;
  ConnectToken token;
  token.sealed.protocolId = in.get<std::uint64_t>();
  token.created = in.get<std::uint64_t>();
  token.sealed.expiry = in.get<std::uint64_t>();
  token.sealed.nonce = in.get<TokenNonce>();
  token.sealed.bytes = in.get<PrivateTokenBytes>();
  if (token.created > token.sealed.expiry || !readBody(in, token.body)) return std::nullopt;
  return token;
}

ChallengeTokenBytes sealChallengeToken(const ChallengeToken& token, std::uint64_t counter, const Key& key) {
  ChallengeTokenBytes bytes{};
  WireWriter out{bytes};
  out.put(token.clientId);
  out.put(token.userData);
  seal(Bytes{bytes}.first(bytes.size() - tagBytes), {}, counter, key, bytes);
  return bytes;
}

std::optional<ChallengeToken> openChallengeToken(ChallengeTokenBytes bytes, std::uint64_t counter,
                                                 const Key& key) {
  if (!unseal(bytes, {}, counter, key, bytes)) return std::nullopt;
  WireReader in{bytes};
  return ChallengeToken{in.get<std::uint64_t>(), in.get<UserData>()};
}

}  // namespace matchwood::transport::netcode
