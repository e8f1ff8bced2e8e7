// Messages that wait until the tick on screen reaches theirs.
#pragma once

#include <deque>

#include "events.hpp"

namespace matchwood::client_detail {

class TimedMessages {
 public:
  TimedMessages(Replica& replica, FirstError& errors) : listeners(errors), replica_(replica) {}

  void add(const std::shared_ptr<const ReceivedMessage>& message) {
    if (!listeners.empty()) waiting_.push_back(message);
  }

  /// Delivers them in order, for as long as `isDue(const ReceivedMessage&)`.
  template <class IsDue>
  void deliverWhile(IsDue isDue) {
    while (!waiting_.empty() && isDue(*waiting_.front())) {
      const std::shared_ptr<const ReceivedMessage> message = std::move(waiting_.front());
      waiting_.pop_front();
      replica_.withCopies(message->named, [&] { listeners(message->value, message->tick); });
    }
  }
  void deliverAll() {
    deliverWhile([](const ReceivedMessage& /*any*/) { return true; });
  }

  Listeners<const Record&, std::uint64_t> listeners;

 private:
  Replica& replica_;
  std::deque<std::shared_ptr<const ReceivedMessage>> waiting_;
};

}  // namespace matchwood::client_detail
