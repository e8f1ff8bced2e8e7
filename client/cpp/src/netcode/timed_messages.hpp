// Messages that wait until the tick on screen reaches theirs.
#pragma once

#include <deque>

#include "events.hpp"
#include "matchwood/protocol/packing.hpp"

namespace matchwood::client_detail {

/// A `ReceivedMessage` that takes no more room than it holds.
struct WaitingMessage {
  std::shared_ptr<const MessageInfo> type;
  std::vector<Word> wordsInUse;
  std::uint64_t tick = 0;
  EntityCopies named;
};

class TimedMessages {
 public:
  TimedMessages(Replica& replica, FirstError& errors) : listeners(errors), replica_(replica) {}

  void add(const ReceivedMessage& message) {
    if (listeners.empty()) return;
    const auto& type = static_cast<const MessageInfo&>(message.value.type());
    waiting_.push_back({{message.schema, &type}, {}, message.tick, message.named});
    gatherInUse(type.root, message.value.words().data(), waiting_.back().wordsInUse);
  }

  /// Delivers them in order, for as long as `isDue(const WaitingMessage&)`.
  template <class IsDue>
  void deliverWhile(IsDue isDue) {
    while (!waiting_.empty() && isDue(waiting_.front())) {
      const WaitingMessage message = std::move(waiting_.front());
      waiting_.pop_front();
      Record value{*message.type};
      spreadInUse(message.type->root, message.wordsInUse, value.words().data());
      replica_.withCopies(message.named, [&] { listeners(value, message.tick); });
    }
  }
  void deliverAll() {
    deliverWhile([](const WaitingMessage& /*any*/) { return true; });
  }

  Listeners<const Record&, std::uint64_t> listeners;

 private:
  Replica& replica_;
  std::deque<WaitingMessage> waiting_;
};

}  // namespace matchwood::client_detail
