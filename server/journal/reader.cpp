#include "journal/reader.hpp"

#include <fmt/format.h>

#include "matchwood/protocol/inputs.hpp"
#include "matchwood/protocol/packing.hpp"
#include "matchwood/server/recording.hpp"

namespace matchwood::recording {
namespace {

[[noreturn]] void changedSince(std::string_view kind, const std::string& name) {
  throw RecordingError{
      fmt::format("the {} {:?} is not declared as it was when the match was recorded", kind, name)};
}

}  // namespace

Reader::Reader(const Game& game, const std::filesystem::path& file) : game_(&game), frames_(file) {
  const std::optional<ByteSpan> first = frames_.next();
  if (!first && frames_.damagedAt()) damaged("its header fails its check");
  if (!first) throw RecordingError{"the recording was cut short inside its header"};
  declare(decodeHeader(*first, frames_.version()));
}

void Reader::declare(Header header) {
  const Game& game = *game_;
  header_ = std::move(header);
  messages_.clear();
  inputFits_ = false;
  if (header_.game != game.name()) {
    throw RecordingError{
        fmt::format("it is a recording of the game {:?}, and this is {:?}", header_.game, game.name())};
  }
  if (header_.ticksPerSecond != game.ticksPerSecond()) {
    throw RecordingError{fmt::format("it was recorded at {} ticks a second, and this game runs at {}",
                                     header_.ticksPerSecond, game.ticksPerSecond())};
  }
  const MatchType* type = game.matchType(header_.setup.type);
  if (!type) throw RecordingError{fmt::format("this game has no match type {:?}", header_.setup.type)};
  maxPresent_ = std::size_t{type->rules.seats} + type->rules.spectators;

  std::vector<Shape> declared;
  for (const auto& message : game.declared().messages) declared.push_back(shapeOf(message.codec.type()));
  for (const Shape& recorded : header_.messages) {
    const auto found = std::ranges::find(declared, recorded.fingerprint, &Shape::fingerprint);
    messages_.emplace_back();
    if (found != declared.end()) messages_.back() = static_cast<std::uint16_t>(found - declared.begin());
  }
}

bool Reader::read(bool values) {
  do {
    const std::optional<ByteSpan> frame = frames_.next();
    if (!frame) return false;
    const Aside aside = decodeTick(*frame, previous_, record_, values);
    if (!std::exchange(inPieces_, aside.more)) bytes_.clear();
    bytes_.insert(bytes_.end(), aside.bytes.begin(), aside.bytes.end());
    holds_ = aside.holds;
  } while (inPieces_);
  if (holds_ != Holds::Summary) ++position_;
  if (isAtStart()) ticks_ = record_.tick;
  if (holds_ == Holds::Header) declare(decodeHeader(bytes_, frames_.version()));
  if (holds_ == Holds::Record) ++ticks_;
  const bool misplaced = holds_ == Holds::Record ? record_.tick != 0 && (record_.tick != ticks_ || closed_)
                                                 : record_.tick > ticks_;
  if (std::exchange(ended_, holds_ == Holds::Record && record_.tick == 0) || misplaced)
    impossible("is missing or out of place");
  for (const Aftermath::Hash& hash : previous_.changed) {
    if (hash.part >= header_.parts.size()) impossible("has a hash of an unknown part");
  }
  return true;
}

bool Reader::skim() {
  if (!read(false)) return false;
  const auto* close = holds_ == Holds::Record && !record_.events.empty()
                          ? std::get_if<record::Close>(&record_.events.back())
                          : nullptr;
  if (close) closed_ = close->reason;
  return true;
}

bool Reader::next(const hosting::InputType* input) {
  if (!read(true)) return false;
  if (holds_ != Holds::Record) return true;
  if (!std::ranges::is_sorted(record_.references, {}, &record::Reference::id))
    impossible("has references out of order");
  for (record::Event& event : record_.events) checkEvent(event);
  checkInputs(input);
  return true;
}

void Reader::checkEvent(record::Event& event) {
  if (closed_) impossible("has an event after the close");
  if (const auto* join = std::get_if<record::Join>(&event)) {
    if (join->player == PlayerId::None || !present_.insert(join->player).second)
      impossible("has a join under an id that is not free");
    if (present_.size() > maxPresent_) {
      throw RecordingError{
          fmt::format("tick {} has more players than the match type now has room for", ticks_)};
    }
  } else if (const auto* leave = std::get_if<record::Leave>(&event)) {
    present_.erase(leave->player);
  } else if (const auto* close = std::get_if<record::Close>(&event)) {
    closed_ = close->reason;
  } else if (auto* message = std::get_if<record::Message>(&event)) {
    if (message->type >= messages_.size()) impossible("has a message of an unknown type");
    if (message->tick > record_.tick) impossible("has a message from the future");
    if (!messages_[message->type]) changedSince("message", header_.messages[message->type].name);
    message->type = *messages_[message->type];
    checkMessage(*message, game_->declared().messages[message->type].codec.type());
  }
}

void Reader::checkInputs(const hosting::InputType* input) {
  if (record_.inputs.empty()) return;
  if (!input) throw RecordingError{"the recording has inputs, and this game takes none"};
  const TypeInfo& type = input->codec.type();
  inputFits_ = inputFits_ || std::ranges::count(header_.inputs, shapeOf(type)) > 0;
  if (!inputFits_) changedSince("input", type.name());
  for (const record::Input& applied : record_.inputs) {
    if (applied.viewTime > record_.tick * viewTimePerTick) impossible("has an input from the future");
    checkValue(type, applied.firstWord);
  }
}

void Reader::checkMessage(record::Message& message, const TypeInfo& type) {
  if (frames_.version() == 1) {
    // It has every word of the message's largest value, and not its bits.
    TypeInfo flat{type.root};
    try {
      layOut(flat.root, Layout::Flat);
    } catch (const std::invalid_argument&) {
      changedSince("message", type.name());
    }
    checkValue(flat, message.firstWord);
    const Quantized value = Quantized::copyOf(flat.root, record_.words.data() + message.firstWord);
    message.firstWord = record_.addMessage(flat.root, value.at());
    if (record_.words.size() > 2 * maxWordsInTick) impossible("has too many values");
  }
  if (Quantized value; !record_.readMessage(message, type.root, value))
    impossible("has a value that \"" + type.name() + "\" cannot hold");
}

void Reader::checkValue(const TypeInfo& type, std::uint32_t firstWord) const {
  if (firstWord + type.words() > record_.words.size() ||
      !isValid(type.root, record_.words.data() + firstWord)) {
    impossible("has a value that \"" + type.name() + "\" cannot hold");
  }
}

void Reader::impossible(const std::string& what) const { damaged(fmt::format("tick {} {}", ticks_, what)); }

}  // namespace matchwood::recording
