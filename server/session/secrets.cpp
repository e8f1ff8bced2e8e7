#include "session/secrets.hpp"

#include <sodium.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "matchwood/transport/secrets.hpp"

namespace matchwood::hosting {

std::string digestOfSecret(std::string_view secret) {
  std::string digest(crypto_generichash_BYTES_MIN, '\0');
  crypto_generichash(reinterpret_cast<unsigned char*>(digest.data()), digest.size(),
                     reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), nullptr, 0);
  return digest;
}

static std::string digestOfKey(const SeatKey& key) {
  return digestOfSecret({reinterpret_cast<const char*>(key.data()), key.size()});
}

SeatKey randomSeatKey() { return transport::randomBytes<sizeof(SeatKey)>(); }

std::optional<SeatProof> SeatProof::parse(std::string_view text) {
  const auto bytes = transport::fromBase64(text, transport::Base64::Url);
  if (!bytes || bytes->size() != sizeof(SeatProof)) return std::nullopt;
  SeatProof proof{};
  std::memcpy(&proof, bytes->data(), sizeof proof);
  return proof;
}

std::string SeatProof::text() const {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof(SeatProof)>>(*this);
  return transport::toBase64(bytes, transport::Base64::Url);
}

std::optional<SeatProof> ResumeSecret::parse(std::string_view text) {
  return SeatProof::parse(text.substr(text.rfind('.') + 1));
}

std::string ResumeSecret::text(const std::string& matchId) const {
  return matchId + '.' + SeatProof{handle_, current_}.text();
}

bool ResumeSecret::accepts(const SeatKey& key) const {
  return transport::constantTimeEqual(key, current_) || std::ranges::count(older_, digestOfKey(key)) > 0;
}

void ResumeSecret::rotate() {
  given_ = true;
  if (std::exchange(confirmed_, false)) older_ = {digestOfKey(std::exchange(current_, randomSeatKey()))};
}

bool ResumeSecret::wasReplaced(const SeatKey& key) const { return replaced_ == digestOfKey(key); }

void ResumeSecret::confirm(std::uint32_t clients) {
  if (std::exchange(clients_, clients) != clients) replaced_ = older_.empty() ? "" : older_.back();
  confirmed_ = true;
  older_.clear();
}

std::vector<std::string> ResumeSecret::digests() const {
  // Each restart between a ticket and its use adds one.
  constexpr std::size_t most = 16;
  std::vector<std::string> all = older_;
  if (all.size() >= most) all.erase(all.begin() + most / 2);
  if (given_) all.push_back(digestOfKey(current_));
  return all;
}

}  // namespace matchwood::hosting
