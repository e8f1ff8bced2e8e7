// The game's messages, in both directions, and the requests that wait for answers.
#pragma once

#include <map>

#include "declarations.hpp"
#include "events.hpp"
#include "snapshot_receiver.hpp"

namespace matchwood::client_detail {

class Messenger {
 public:
  Messenger(const Declarations& declarations, const Replica& replica, const SnapshotReceiver& snapshots,
            Events& events, transport::Duration requestTimeout)
      : declarations_(declarations),
        replica_(replica),
        snapshots_(snapshots),
        events_(events),
        requestTimeout_(requestTimeout) {}

  /// False when too much is waiting. A message that the schema does not allow throws.
  bool send(ServerConnection& connection, std::uint16_t type, const Word* value, Client::RecordAnswer done,
            Instant now);
  /// Tells `done`, if there is one, that no answer will come. Gives false.
  bool fail(Client::RecordAnswer done, const char* why);
  /// Answers a request, or tells the game's listeners. False if the bytes are malformed.
  [[nodiscard]] bool receive(transport::Bytes bytes);

  /// Fails the requests that have waited too long.
  void expire(Instant now);
  void failAll(const char* why);

 private:
  struct PendingRequest {
    Client::RecordAnswer done;
    Instant expires;
    std::uint16_t answerType;
  };

  void takeRefusal(const GameMessage& refusal, const MessageInfo& info);

  std::map<std::uint16_t, PendingRequest> requests_;
  std::uint16_t lastRequest_ = 0;
  std::vector<std::uint8_t> bytes_;
  const Declarations& declarations_;
  const Replica& replica_;
  const SnapshotReceiver& snapshots_;
  Events& events_;
  transport::Duration requestTimeout_;
};

}  // namespace matchwood::client_detail
