#include "script.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <matchwood/protocol/keys.hpp>

namespace matchwood::load {
namespace {

/// A number from 0 up to 1 that depends on the seed alone.
double scatter(std::uint64_t seed) {
  for (int round = 0; round < 3; ++round) seed = (seed ^ (seed >> 31U)) * 0x9e3779b97f4a7c15 + 1;
  return std::ldexp(static_cast<double>(seed >> 11U), -53);
}

std::optional<std::size_t> indexIn(std::string_view name) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), index);
  return error == std::errc{} && end == name.data() + name.size() ? std::optional{index} : std::nullopt;
}

void requireFit(Repair repair, const FieldInfo& field) {
  if (repair != Repair::None) throw std::invalid_argument{"the value does not fit " + field.path};
}

/// What an optional holds, which it then has.
FieldRef filled(FieldRef field) {
  if (field.info().kind != FieldKind::Optional) return field;
  field.resize(1);
  return filled(field[0]);
}

/// Text, a label, or the bytes of a blob.
Repair setFromText(FieldRef field, std::string_view text) {
  const FieldInfo& info = field.info();
  if (info.kind == FieldKind::Blob)
    return field.setBytes({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
  if (info.kind == FieldKind::Variant) {
    field.choose(text);
    return Repair::None;
  }
  if (info.labels.empty()) return field.setText(text);
  return field.set(info.min +
                   static_cast<double>(std::ranges::find(info.labels, text) - info.labels.begin()));
}

/// The value of a key, which is added unless it is there.
FieldRef valueAt(FieldRef map, std::string_view name) {
  const FieldInfo& keyField = keyOf(map.info());
  Quantized key = Quantized::blank(keyField);
  FieldRef written{keyField, key.at()};
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  const bool isNumber = keyField.isNumber() && error == std::errc{} && end == name.data() + name.size();
  requireFit(isNumber ? written.setInteger(number) : setFromText(written, name), keyField);
  if (!indexOfKey(map.info(), map.at(), key.at())) {
    requireFit(map.resize(map.size() + 1), map.info());
    copyValue(keyField, key.at(), map[map.size() - 1].data());
    sortKeys(map.info(), map.data());
  }
  return map[indexOfKey(map.info(), map.at(), key.at()).value()][1];
}

/// Makes room for what the path names.
FieldRef childAt(FieldRef parent, std::string_view name, std::size_t number) {
  const FieldInfo& info = parent.info();
  if (info.kind == FieldKind::Variant) return parent.choose(name);
  if (info.kind == FieldKind::Map && keyOf(info).children.empty())
    return valueAt(parent, numbered(std::string{name}, number));
  const std::optional<std::size_t> index = indexIn(name);
  if (!index) return parent[name];
  if (info.hasItems() && info.kind != FieldKind::Array && *index >= parent.size()) parent.resize(*index + 1);
  return parent[*index];
}

FieldRef fieldAt(FieldRef parent, std::string_view path, std::size_t number) {
  const std::string_view name = path.substr(0, path.find('.'));
  const FieldRef child = filled(childAt(parent, name, number));
  return name.size() == path.size() ? child : fieldAt(child, path.substr(name.size() + 1), number);
}

/// That many bytes, which do not repeat.
Repair fillBlob(FieldRef blob, double size, std::uint64_t seed) {
  if (!(size >= 0 && size <= blob.info().count)) return Repair::Truncated;
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>(size));
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(256 * scatter(++seed));
  return blob.setBytes(bytes);
}

void setConstant(FieldRef field, const FieldPattern& pattern, std::size_t number) {
  if (const auto* text = std::get_if<std::string>(&pattern.value))
    return requireFit(setFromText(field, numbered(*text, number)), field.info());
  const double value = std::get<double>(pattern.value);
  const bool isBlob = field.info().kind == FieldKind::Blob;
  requireFit(isBlob ? fillBlob(field, value, std::uint64_t{number} << 32U) : field.set(value), field.info());
}

double shareAt(const FieldPattern& pattern, Seconds time, std::size_t number) {
  const std::uint64_t seed = std::hash<std::string>{}(pattern.path) + (std::uint64_t{number} << 32U);
  double periods = 0;
  const double phase = std::modf(time / pattern.period + scatter(seed), &periods);
  if (pattern.kind == FieldPattern::Kind::Random)
    return scatter(seed + 1 + static_cast<std::uint64_t>(periods));
  if (pattern.kind == FieldPattern::Kind::Pulse) return phase < pattern.share ? 1 : 0;
  return phase;
}

}  // namespace

std::string numbered(std::string text, std::size_t number) {
  for (std::size_t at = 0; (at = text.find("{n}", at)) != std::string::npos;)
    text.replace(at, 3, std::to_string(number));
  return text;
}

void applyPattern(const FieldPattern& pattern, Record& record, Seconds time, std::size_t number) {
  try {
    const FieldRef field = fieldAt(record.root(), pattern.path, number);
    if (pattern.kind == FieldPattern::Kind::Constant) return setConstant(field, pattern, number);
    setAlongRange(field, shareAt(pattern, time, number));
  } catch (const std::invalid_argument& fault) {
    throw std::invalid_argument{fmt::format("{}: {}", pattern.origin, fault.what())};
  }
}

Script::Script(const Group& group, const BotContext& context, Totals& totals)
    : group_{group},
      client_{context.client},
      totals_{totals},
      number_{context.index + 1},
      walk_{context.seed},
      phase_{scatter(context.seed)} {
  if (group.messages.empty()) return;
  client_.onJoined([this](const control::Joined& /*joined*/) {
    messagesDue_.clear();
    // Shows a mistake now, and not when the message is first due.
    for (const MessagePattern& pattern : group_.messages) static_cast<void>(compose(pattern, {}));
  });
  client_.onPolled([this](transport::Time now) {
    for (const transport::Time due : answered_) totals_.add(Timing::Request, now - due);
    answered_.clear();
  });
}

void Script::act(transport::Time now) {
  if (!began_) began_ = now;
  const Seconds time = now - *began_;
  if (Record* input = client_.inputRecord()) {
    if (group_.bot.empty()) walk_.step(*input);
    for (const FieldPattern& pattern : group_.input) applyPattern(pattern, *input, time, number_);
  }
  for (std::size_t index = 0; index < group_.messages.size(); ++index) {
    const MessagePattern& pattern = group_.messages[index];
    if (index == messagesDue_.size())
      messagesDue_.push_back(now + std::chrono::round<transport::Duration>(pattern.every * phase_));
    for (transport::Time& due = messagesDue_[index]; due <= now; due += pattern.every)
      send(compose(pattern, time), now);
  }
}

Record Script::compose(const MessagePattern& pattern, Seconds time) const {
  const std::vector<MessageInfo>& messages = client_.schema()->messages;
  const std::optional<std::size_t> type = findType(messages, pattern.name);
  if (!type || !messages[*type].fromClient) {
    throw std::invalid_argument{
        fmt::format("{}: the game takes no message called {:?}", pattern.origin, pattern.name)};
  }
  Record message = client_.newMessage(pattern.name);
  for (const FieldPattern& field : pattern.fields) applyPattern(field, message, time, number_);
  return message;
}

void Script::send(const Record& message, transport::Time due) {
  const std::vector<MessageInfo>& messages = client_.schema()->messages;
  ++totals_[Count::MessagesSent];
  const std::string name{message.type().name()};
  const MessageInfo& type = messages[*findType(messages, name)];
  if (!type.reliable) ++totals_[Count::UnreliableSent];
  if (!type.reply) {
    if (!client_.sendRecord(message)) totals_.failMessage(name, "the client had no room to send it");
    return;
  }
  client_.sendRecord(message, [this, due, name](const Outcome<const Record*>& answer) {
    if (answer) {
      answered_.push_back(due);
    } else if (client_.state() == ClientState::Playing) {
      totals_.failMessage(name, answer.error().message);
    }
  });
}

}  // namespace matchwood::load
