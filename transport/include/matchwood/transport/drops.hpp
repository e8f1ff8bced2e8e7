// Why received datagrams were dropped, and how many.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace matchwood::transport {

enum class Drop : std::uint8_t {
  Garbage,           ///< Not a packet for this side, or one of the wrong size.
  Truncated,         ///< Shorter than its type needs.
  Replayed,          ///< Seen before, or older than the replay window.
  Forged,            ///< It, or the token in it, failed to open.
  Expired,           ///< Its ticket is too old.
  WrongVersion,      ///< Another version of NETCODE, or another protocol id.
  WrongServer,       ///< Its ticket does not list this server.
  TicketUsed,        ///< Its ticket has connected, or belongs to another attempt.
  AlreadyConnected,  ///< A request from an address or a client id that is connected.
  UnknownSender,     ///< From an address with no connection or handshake.
  OutOfTurn,         ///< Early or late for the connection's state, as repeats in a handshake are.
  Refused,           ///< The server did not admit its ticket, and sent a denial.
  ServerFull,        ///< No slot was free, and the server sent a denial.
  HistoryFull,       ///< No room was left to remember its ticket.
  InboxFull,         ///< Its connection had too much unread.
};
inline constexpr std::size_t dropCauseCount = static_cast<std::size_t>(Drop::InboxFull) + 1;

/// A name in snake_case, fit for a metric label.
std::string_view name(Drop cause);

/// Any thread may count and read at any time.
class DropCounts {
 public:
  void add(Drop cause) { counts_[static_cast<std::size_t>(cause)].fetch_add(1, std::memory_order_relaxed); }
  std::uint64_t operator[](Drop cause) const {
    return counts_[static_cast<std::size_t>(cause)].load(std::memory_order_relaxed);
  }
  std::uint64_t total() const;

 private:
  std::array<std::atomic<std::uint64_t>, dropCauseCount> counts_{};
};

}  // namespace matchwood::transport
