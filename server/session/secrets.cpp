#include "session/secrets.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "matchwood/transport/secrets.hpp"

namespace matchwood::hosting {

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

bool ResumeSecret::wasReplaced(const SeatKey& key) const {
  return replaced_ && transport::constantTimeEqual(key, *replaced_);
}

void ResumeSecret::confirm(std::uint32_t clients) {
  if (std::exchange(clients_, clients) != clients) replaced_ = previous_;
  confirmed_ = true;
  previous_.reset();
}

}  // namespace matchwood::hosting
