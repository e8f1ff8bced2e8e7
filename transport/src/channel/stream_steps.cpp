// Follows an outgoing stream step by step, and builds it again from those steps.
#include <utility>

#include "matchwood/transport/message_stream.hpp"

namespace matchwood::transport {

void OutgoingMessages::tell(StreamStep::Kind kind, const StreamMessage& message, std::uint64_t number) const {
  if (watcher_) watcher_({kind, message, number, fed(), confirmed_});
}

void OutgoingMessages::watch(StreamWatcher watcher) {
  using Kind = StreamStep::Kind;
  watcher_ = std::move(watcher);
  if (!watcher_) return;
  watcher_({Kind::Clear, {}, confirmed_});
  for (const auto& [entries, kind] :
       {std::pair{&sent_, Kind::KeepInFlight}, {&waiting_, Kind::Keep}, {&transfers_, Kind::PushTransfer}}) {
    for (const Entry& entry : *entries)
      watcher_({kind, entry, (entry.inTransfer ? 1U : 0U) | (entry.isBarrier ? 2U : 0U)});
  }
}

bool OutgoingMessages::passNext() {
  Entries& from = waiting_.empty() ? transfers_ : waiting_;
  if (from.empty()) return false;
  if (&from == &transfers_) leaveTransfers(from.front());
  from.front().fedBytes = 0;  // so one that the peer has a part of starts again
  from.front().channelEnd = 0;
  sent_.splice(sent_.end(), from, from.begin());
  return true;
}

void OutgoingMessages::assumeFed() {
  tell(StreamStep::Kind::AssumeFed);
  while (passNext()) {
  }
}

void OutgoingMessages::apply(const StreamStep& step) {
  using Kind = StreamStep::Kind;
  while (fed() < step.fed && passNext()) {
  }
  for (; confirmed_ < step.confirmed && !sent_.empty(); ++confirmed_)
    erase(sent_, sent_.begin(), std::next(sent_.begin()));
  switch (step.kind) {
    case Kind::Clear:
      *this = {};
      confirmed_ = step.number;
      return;
    case Kind::Push:
      return push(step.message);
    case Kind::PushTransfer:
      return pushTransfer(step.message);
    case Kind::PushBarrier:
      return pushBarrier(step.message);
    case Kind::ReplaceOrLead:
      return replaceOrLead(step.message);
    case Kind::DropTransfers:
      return static_cast<void>(dropTransfers());
    case Kind::DropBefore:
      return dropBefore(step.message.topic);
    case Kind::DropAllButLast:
      return static_cast<void>(dropAllButLast());
    case Kind::Rewind:
      return static_cast<void>(rewind({step.number}));
    case Kind::Restart:
      return restart(step.number);
    case Kind::AssumeFed:
      return assumeFed();
    case Kind::Keep:
    case Kind::KeepInFlight: {
      Entry& entry = append(step.kind == Kind::Keep ? waiting_ : sent_, step.message);
      entry.inTransfer = (step.number & 1U) != 0;
      entry.isBarrier = (step.number & 2U) != 0;
    }
  }
}

}  // namespace matchwood::transport
