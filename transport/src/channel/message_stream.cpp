// A piece is a message of the channel's: a mark (u8), its offset in the whole message (u32), and its bytes.
#include <matchwood/transport/message_stream.hpp>

#include <algorithm>
#include <utility>

#include "require.hpp"
#include "wire.hpp"

namespace matchwood::transport {
namespace {

constexpr std::uint8_t pieceMark = 0xf0;
constexpr std::uint8_t lastPieceMark = 0xf1;
constexpr std::size_t pieceHeaderBytes = 5;
/// What a small message waits behind at most.
constexpr std::size_t pieceBytes = 1024;
/// A topic with no more than this among the transfers was only sent in their wake.
constexpr std::size_t wakeBytes = 16'384;
constexpr std::size_t maxSpares = 16;
constexpr std::size_t maxSpareBytes = 256;

}  // namespace

bool OutgoingMessages::Entry::goesInPieces() const { return inTransfer && bytes.size() > pieceBytes; }

OutgoingMessages::Entry& OutgoingMessages::append(Entries& to, StreamMessage message) {
  queuedBytes_ += message.bytes.size();
  topicBytes_[message.topic] += message.bytes.size();
  if (spare_.empty()) spare_.emplace_back();
  to.splice(to.end(), spare_, spare_.begin());
  Entry& entry = to.back();
  entry = {std::move(message), std::move(entry.copy)};
  if (entry.owner) return entry;
  entry.copy.assign(entry.bytes.begin(), entry.bytes.end());
  entry.bytes = entry.copy;
  return entry;
}

void OutgoingMessages::erase(Entries& from, Entries::iterator first, Entries::iterator last) {
  while (first != last) {
    const auto entry = first++;
    queuedBytes_ -= entry->bytes.size();
    topicBytes_[entry->topic] -= entry->bytes.size();
    if (entry->owner || entry->copy.capacity() > maxSpareBytes || spare_.size() == maxSpares) {
      from.erase(entry);
    } else {
      spare_.splice(spare_.end(), from, entry);
    }
  }
}

void OutgoingMessages::push(StreamMessage message) {
  if (const auto held = transferBytes_.find(message.topic); held != transferBytes_.end()) {
    const bool begun = transfers_.front().topic == message.topic && transfers_.front().fedBytes > 0;
    if (begun || held->second > wakeBytes) return pushTransfer(std::move(message));
    for (auto next = transfers_.begin(); held->second > 0;) {
      const auto entry = next++;
      if (entry->topic != message.topic) continue;
      entry->inTransfer = false;
      held->second -= entry->bytes.size();
      waiting_.splice(waiting_.end(), transfers_, entry);
    }
    transferBytes_.erase(held);
  }
  tell(StreamStep::Kind::Push, message);
  append(waiting_, std::move(message));
}

void OutgoingMessages::pushTransfer(StreamMessage message) {
  tell(StreamStep::Kind::PushTransfer, message);
  transferBytes_[message.topic] += message.bytes.size();
  append(transfers_, std::move(message)).inTransfer = true;
}

void OutgoingMessages::pushBarrier(StreamMessage message) {
  tell(StreamStep::Kind::PushBarrier, message);
  waiting_.splice(waiting_.end(), transfers_);
  transferBytes_.clear();
  append(waiting_, std::move(message)).isBarrier = true;
}

OutgoingMessages::Entries::iterator OutgoingMessages::lastBarrier(std::uint32_t topic) {
  const auto found = std::find_if(waiting_.rbegin(), waiting_.rend(), [topic](const Entry& entry) {
    return entry.isBarrier && entry.topic == topic;
  });
  return found == waiting_.rend() ? waiting_.end() : std::prev(found.base());
}

bool OutgoingMessages::isWaiting(std::uint32_t topic) const {
  return std::ranges::any_of(waiting_,
                             [topic](const Entry& entry) { return entry.isBarrier && entry.topic == topic; });
}

void OutgoingMessages::replaceOrLead(StreamMessage message) {
  tell(StreamStep::Kind::ReplaceOrLead, message);
  const auto old = lastBarrier(message.topic);
  Entries made;
  append(made, std::move(message)).isBarrier = true;
  if (old == waiting_.end()) return waiting_.splice(waiting_.begin(), made);
  waiting_.splice(old, made);
  erase(waiting_, old, std::next(old));
}

bool OutgoingMessages::dropTransfers() {
  tell(StreamStep::Kind::DropTransfers);
  return eraseTransfers();
}

bool OutgoingMessages::eraseTransfers() {
  const std::size_t before = queuedBytes_;
  erase(transfers_, transfers_.begin(), transfers_.end());
  transferBytes_.clear();
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    const auto entry = next++;
    if (entry->inTransfer) erase(waiting_, entry, next);
  }
  return queuedBytes_ != before;
}

void OutgoingMessages::dropBefore(std::uint32_t topic) {
  tell(StreamStep::Kind::DropBefore, {.topic = topic});
  if (const auto barrier = lastBarrier(topic); barrier != waiting_.end())
    erase(waiting_, waiting_.begin(), barrier);
}

bool OutgoingMessages::dropAllButLast() {
  tell(StreamStep::Kind::DropAllButLast);
  waiting_.splice(waiting_.end(), transfers_);
  transferBytes_.clear();
  if (waiting_.size() < 2) return false;
  erase(waiting_, waiting_.begin(), std::prev(waiting_.end()));
  return true;
}

void OutgoingMessages::send(Channel& channel, Bytes bytes) {
  const std::size_t before = channel.queuedBytes();
  require(channel.sendMessage(bytes) == SendStatus::Queued, "feed a channel only what it has room for");
  channelBytes_ += channel.queuedBytes() - before;
}

bool OutgoingMessages::feed(Channel& channel, std::size_t transferWindow) {
  Entries& from = waiting_.empty() ? transfers_ : waiting_;
  if (from.empty() || (from.front().inTransfer && channel.queuedBytes() >= transferWindow)) return false;
  Entry& entry = from.front();
  const Bytes rest = entry.bytes.subspan(entry.fedBytes);
  if (entry.goesInPieces()) {
    std::array<std::uint8_t, pieceHeaderBytes + pieceBytes> piece;
    WireWriter out{piece};
    out.put(rest.size() > pieceBytes ? pieceMark : lastPieceMark);
    out.put(static_cast<std::uint32_t>(entry.fedBytes));
    out.put(rest.first(std::min(rest.size(), pieceBytes)));
    send(channel, out.written());
    entry.fedBytes += std::min(rest.size(), pieceBytes);
    if (rest.size() > pieceBytes) return true;
  } else {
    send(channel, rest);
  }
  if (&from == &transfers_) leaveTransfers(entry);
  entry.channelEnd = channelBytes_;
  sent_.splice(sent_.end(), from, from.begin());
  return true;
}

void OutgoingMessages::leaveTransfers(const Entry& entry) {
  const auto held = transferBytes_.find(entry.topic);
  held->second -= entry.bytes.size();
  if (held->second == 0) transferBytes_.erase(held);
}

void OutgoingMessages::confirm(const Channel& channel) {
  for (; !sent_.empty() && channelBytes_ - sent_.front().channelEnd >= channel.queuedBytes(); ++confirmed_) {
    erase(sent_, sent_.begin(), std::next(sent_.begin()));
  }
}

bool OutgoingMessages::rewind(StreamPosition peer) {
  if (peer.messages < confirmed_ || peer.messages - confirmed_ > sent_.size()) return false;
  tell(StreamStep::Kind::Rewind, {}, peer.messages);
  erase(sent_, sent_.begin(),
        std::next(sent_.begin(), static_cast<std::ptrdiff_t>(peer.messages - confirmed_)));
  confirmed_ = peer.messages;
  channelBytes_ = 0;
  waiting_.splice(waiting_.begin(), sent_);

  // Only one message is ever in pieces at the peer: the first such that it lacks.
  std::size_t partial = peer.partialBytes;
  for (Entries* entries : {&waiting_, &transfers_}) {
    for (Entry& entry : *entries) {
      if (!entry.goesInPieces()) continue;
      if (entry.fedBytes == 0) return true;
      const std::size_t had = std::exchange(partial, 0);
      entry.fedBytes = had <= entry.fedBytes && had < entry.bytes.size() ? had : 0;
    }
  }
  return true;
}

void OutgoingMessages::restart(std::uint64_t peersCount) {
  tell(StreamStep::Kind::Restart, {}, peersCount);
  erase(sent_, sent_.begin(), sent_.end());
  eraseTransfers();
  confirmed_ = peersCount;
  channelBytes_ = 0;
}

std::size_t OutgoingMessages::queuedBytes(std::uint32_t topic) const {
  const auto found = topicBytes_.find(topic);
  return found != topicBytes_.end() ? found->second : 0;
}

std::vector<StreamMessage> OutgoingMessages::queued() const {
  std::vector<StreamMessage> messages;
  for (const Entries* entries : {&sent_, &waiting_, &transfers_})
    messages.insert(messages.end(), entries->begin(), entries->end());
  return messages;
}

std::optional<Bytes> IncomingMessages::take(Bytes bytes) {
  if (!whole_.empty()) whole_ = std::vector<std::uint8_t>{};
  if (malformed_) return std::nullopt;
  if (bytes.empty() || (bytes.front() != pieceMark && bytes.front() != lastPieceMark)) {
    ++messages_;
    return bytes;
  }
  WireReader in{bytes.subspan(1)};
  const std::size_t offset = in.get<std::uint32_t>();
  malformed_ = !in.ok() || offset > partial_.size() || offset + in.rest().size() > maxTransferBytes_;
  if (malformed_) return std::nullopt;
  partial_.resize(offset);
  partial_.insert(partial_.end(), in.rest().begin(), in.rest().end());
  if (bytes.front() == pieceMark) return std::nullopt;
  ++messages_;
  whole_ = std::exchange(partial_, {});
  return whole_;
}

}  // namespace matchwood::transport
