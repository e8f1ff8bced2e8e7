// The words for drop causes and connection states.
#include <matchwood/transport/connection.hpp>
#include <matchwood/transport/drops.hpp>

namespace matchwood::transport {
namespace {

struct StateWords {
  std::string_view name, phrase;
};

StateWords wordsFor(ConnectionState state) {
  switch (state) {
    case ConnectionState::Connecting:
      return {"connecting", "the handshake is under way"};
    case ConnectionState::Connected:
      return {"connected", "connected"};
    case ConnectionState::Closed:
      return {"closed", "the connection was closed from this side"};
    case ConnectionState::ClosedByPeer:
      return {"closed_by_peer", "the peer closed the connection"};
    case ConnectionState::TimedOut:
      return {"timed_out", "the peer fell silent"};
    case ConnectionState::Denied:
      return {"denied", "the server is full or refused the ticket"};
    case ConnectionState::Unreachable:
      return {"unreachable", "the server did not answer over UDP"};
    case ConnectionState::TicketExpired:
      return {"ticket_expired", "the ticket expired before the server answered"};
    case ConnectionState::BadTicket:
      return {"bad_ticket", "the ticket is not a NETCODE 1.03 connect token"};
    case ConnectionState::Forgotten:
      return {"forgotten", "the server does not know the connection or its ticket"};
  }
  return {};
}

}  // namespace

std::string_view name(ConnectionState state) { return wordsFor(state).name; }
std::string_view describe(ConnectionState state) { return wordsFor(state).phrase; }

std::string_view name(Drop cause) {
  switch (cause) {
    case Drop::Garbage:
      return "garbage";
    case Drop::Truncated:
      return "truncated";
    case Drop::Replayed:
      return "replayed";
    case Drop::Forged:
      return "forged";
    case Drop::Expired:
      return "expired";
    case Drop::WrongVersion:
      return "wrong_version";
    case Drop::WrongServer:
      return "wrong_server";
    case Drop::TicketUsed:
      return "ticket_used";
    case Drop::AlreadyConnected:
      return "already_connected";
    case Drop::UnknownSender:
      return "unknown_sender";
    case Drop::OutOfTurn:
      return "out_of_turn";
    case Drop::Refused:
      return "refused";
    case Drop::ServerFull:
      return "server_full";
    case Drop::HistoryFull:
      return "history_full";
    case Drop::InboxFull:
      return "inbox_full";
  }
  return {};
}

std::uint64_t DropCounts::total() const {
  std::uint64_t sum = 0;
  for (const auto& count : counts_) sum += count.load(std::memory_order_relaxed);
  return sum;
}

}  // namespace matchwood::transport
