#include "host/secrets.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "matchwood/transport/secrets.hpp"

namespace matchwood::hosting {
namespace {

template <std::size_t Length>
std::string randomText(std::string_view alphabet) {
  std::string text;
  for (const std::uint8_t byte : transport::randomBytes<Length>()) text += alphabet[byte % alphabet.size()];
  return text;
}

}  // namespace

std::uint64_t randomWord() { return std::bit_cast<std::uint64_t>(transport::randomBytes<8>()); }
std::string randomId() { return randomText<16>(idAlphabet); }
std::string randomCode() { return randomText<8>("0123456789ABCDEFGHJKMNPQRSTVWXYZ"); }

std::string normalizeCode(std::string_view typed) {
  std::string code;
  for (char letter : typed) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
    if (letter == 'O') letter = '0';
    if (letter == 'I' || letter == 'L') letter = '1';
    if ((letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9')) code += letter;
  }
  return code;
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
  return transport::constantTimeEqual(key, current_) ||
         (previous_ && transport::constantTimeEqual(key, *previous_));
}

void ResumeSecret::rotate() {
  if (std::exchange(confirmed_, false)) previous_ = std::exchange(current_, randomSeatKey());
}

void ResumeSecret::confirm() {
  confirmed_ = true;
  previous_.reset();
}

}  // namespace matchwood::hosting
