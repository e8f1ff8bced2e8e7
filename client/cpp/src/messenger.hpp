// The game's messages, in both directions, and the requests that wait for answers. They outlive connections.
#pragma once

#include <map>

#include "declarations.hpp"
#include "events.hpp"
#include "snapshot_receiver.hpp"

namespace matchwood::client_detail {

class Messenger {
 public:
  Messenger(const Declarations& declarations, Replica& replica, const SnapshotReceiver& snapshots,
            Events& events, transport::Duration requestTimeout)
      : declarations_(declarations),
        replica_(replica),
        snapshots_(snapshots),
        events_(events),
        requestTimeout_(requestTimeout) {}

  /// For another seat, or for one whose messages so far went to another client.
  void startAfresh();
  [[nodiscard]] const std::shared_ptr<MessageStreams>& streams() const { return streams_; }
  /// Goes on from what the server has had. `written` is the schema of all that waits, if there was one.
  void take(const control::Welcome& welcome, const Schema* written, Instant now);
  /// Gives a function that tells the game which of the messages so far the server has not confirmed by then.
  [[nodiscard]] std::function<void()> reportOfUnconfirmed();

  /// False when too much is waiting. A message that the schema does not allow throws. `connection` is null
  /// while there is none to play on.
  bool send(ServerConnection* connection, std::uint16_t type, ValueAt value, Client::RecordAnswer done,
            Instant now);
  [[nodiscard]] bool send(const control::Message& message);
  /// Tells `done`, if there is one, that no answer will come. Gives false.
  bool fail(Client::RecordAnswer done, const char* why);
  /// The same for a message that the server's new schema has no place for, whose sender is told either way.
  bool refuseOutdated(std::string name, Client::RecordAnswer done);
  /// Answers a request, or tells the game's listeners. False if the bytes are malformed.
  [[nodiscard]] bool receive(transport::Bytes bytes, bool reliable);

  /// A packet has come. A request's time runs only while they do, and while no transfer may be ahead of its
  /// answer.
  void heardFromServer(Instant now);
  void failAll(const char* why);

 private:
  struct PendingRequest {
    Client::RecordAnswer done;
    transport::Duration expires;
    std::uint16_t type;
  };

  [[nodiscard]] bool push(transport::Bytes message, std::uint32_t topic);
  void giveUp(MessageStreams& streams, const Schema* written);
  /// Gives what waits the type numbers of the present schema, and refuses the rest.
  void readdress(const Schema& written, std::uint64_t serversCount);
  void takeRefusal(const GameMessage& refusal, const MessageInfo& info);

  std::map<std::uint16_t, PendingRequest> requests_;
  std::shared_ptr<MessageStreams> streams_;
  std::shared_ptr<ReceivedMessage> received_;  // used again unless a listener has kept it
  Instant lastHeard_;
  transport::Duration timeHeard_{};
  std::uint16_t lastRequest_ = 0;
  std::vector<std::uint8_t> bytes_;
  const Declarations& declarations_;
  Replica& replica_;
  const SnapshotReceiver& snapshots_;
  Events& events_;
  transport::Duration requestTimeout_;
};

}  // namespace matchwood::client_detail
