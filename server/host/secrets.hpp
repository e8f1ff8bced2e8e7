// The ids, codes and resume secrets that a host makes up.
#pragma once

#include <array>
#include <optional>
#include <string>

namespace matchwood::hosting {

inline constexpr std::string_view idAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";

std::uint64_t randomWord();
/// Eighty random bits, in lower-case letters and digits.
std::string randomId();
/// Forty random bits, in eight characters that are hard to mistake for each other.
std::string randomCode();
/// A code as it was made, from one as it was typed: any case, with spaces or dashes, O for 0, I or L for 1.
std::string normalizeCode(std::string_view typed);

using SeatKey = std::array<std::uint8_t, 16>;
SeatKey randomSeatKey();

/// Names a seat and proves the right to it: the heart of a resume secret, and of a WebSocket's ticket.
struct SeatProof {
  std::uint64_t handle;
  SeatKey key;

  static std::optional<SeatProof> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
};

/// A seat's rotating secret. The one before stays good until the client has shown that it has the new one.
class ResumeSecret {
 public:
  static std::optional<SeatProof> parse(std::string_view text);

  /// Names the seat for as long as it lasts, through moves too.
  [[nodiscard]] std::uint64_t handle() const { return handle_; }
  /// The match's id comes first, for whatever routes a resume to this server.
  [[nodiscard]] std::string text(const std::string& matchId) const;
  [[nodiscard]] bool accepts(const SeatKey& key) const;
  /// Does nothing while the last rotation is unconfirmed.
  void rotate();
  void confirm();

 private:
  std::uint64_t handle_ = randomWord();
  SeatKey current_ = randomSeatKey();
  std::optional<SeatKey> previous_;
  bool confirmed_ = false;
};

}  // namespace matchwood::hosting
