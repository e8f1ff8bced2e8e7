// The resume secrets that a host makes up.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "matchwood/support/ids.hpp"

namespace matchwood::hosting {

using SeatKey = std::array<std::uint8_t, 16>;
SeatKey randomSeatKey();

/// What a journal keeps in place of a secret. It can be checked against the secret, and not used as it.
std::string digestOfSecret(std::string_view secret);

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
  ResumeSecret() = default;
  /// For a seat that another process made, of whose secrets only the digests are known.
  ResumeSecret(std::uint64_t handle, std::vector<std::string> digests, std::string replaced)
      : handle_(handle), older_(std::move(digests)), replaced_(std::move(replaced)), given_(false) {}

  static std::optional<SeatProof> parse(std::string_view text);

  /// Names the seat for as long as it lasts, through moves too.
  [[nodiscard]] std::uint64_t handle() const { return handle_; }
  /// The match's id comes first, for whatever routes a resume to this server.
  [[nodiscard]] std::string text(const std::string& matchId) const;
  [[nodiscard]] bool accepts(const SeatKey& key) const;
  /// Does nothing while the last rotation is unconfirmed.
  void rotate();
  /// `clients` counts those that have had the seat.
  void confirm(std::uint32_t clients);
  /// Whether that was the key of the client from which another took the seat.
  [[nodiscard]] bool wasReplaced(const SeatKey& key) const;
  [[nodiscard]] bool confirmed() const { return confirmed_; }
  /// Of all the secrets that it accepts, and that a client may have.
  [[nodiscard]] std::vector<std::string> digests() const;
  [[nodiscard]] const std::string& replacedDigest() const { return replaced_; }

 private:
  std::uint64_t handle_ = randomWord();
  SeatKey current_ = randomSeatKey();
  std::vector<std::string> older_;  // digests, oldest first
  std::string replaced_;
  std::uint32_t clients_ = 0;
  bool confirmed_ = false;
  bool given_ = true;  // whether `current_` may have left the server
};

}  // namespace matchwood::hosting
