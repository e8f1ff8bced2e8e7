#include "host/note_values.hpp"

namespace matchwood::hosting {
namespace {

using Pairs = std::vector<std::unique_ptr<notes::PairT>>;

Pairs toPairs(const Properties& properties) {
  Pairs pairs;
  for (const auto& [key, value] : properties) {
    notes::PairT& pair = *pairs.emplace_back(std::make_unique<notes::PairT>());
    pair.key = key;
    pair.value = value;
  }
  return pairs;
}

Properties fromPairs(const Pairs& pairs) {
  Properties properties;
  for (const auto& pair : pairs) properties.emplace(pair->key, pair->value);
  return properties;
}

}  // namespace

std::unique_ptr<notes::PersonT> toNote(const PlayerInfo& info) {
  auto person = std::make_unique<notes::PersonT>();
  person->user_id = info.userId;
  person->name = info.name;
  person->profile = toPairs(info.profile);
  person->data = toPairs(info.data);
  person->guest = info.guest;
  person->spectator = info.spectator;
  person->party = info.party;
  return person;
}

PlayerInfo fromNote(const notes::PersonT* person) {
  if (!person) return {};
  return {person->user_id,   person->name, fromPairs(person->profile), fromPairs(person->data), person->guest,
          person->spectator, person->party};
}

std::unique_ptr<notes::NoticeT> toNote(const control::Ended& notice) {
  return std::make_unique<notes::NoticeT>(
      notes::NoticeT{{}, static_cast<std::uint8_t>(notice.reason), notice.message});
}

control::Ended fromNote(const notes::NoticeT& notice) {
  return {std::min(EndReason{notice.reason}, EndReason::BadData), notice.message};
}

std::string toggleSeal(std::string code, const Seed& matchSecret) {
  Random key{matchSecret.derive("join code")};
  for (char& letter : code) letter = static_cast<char>(static_cast<std::uint8_t>(letter) ^ key());
  return code;
}

std::string encodeSummary(const notes::SummaryT& summary) {
  flatbuffers::FlatBufferBuilder out;
  out.Finish(notes::Summary::Pack(out, &summary));
  return {reinterpret_cast<const char*>(out.GetBufferPointer()), out.GetSize()};
}

std::optional<notes::SummaryT> decodeSummary(std::string_view bytes) {
  const std::vector<std::uint8_t> aligned(bytes.begin(), bytes.end());
  flatbuffers::Verifier verifier{aligned.data(), aligned.size()};
  if (aligned.size() < sizeof(flatbuffers::uoffset_t) || !verifier.VerifyBuffer<notes::Summary>(nullptr))
    return std::nullopt;
  notes::SummaryT summary;
  flatbuffers::GetRoot<notes::Summary>(aligned.data())->UnPackTo(&summary);
  return summary;
}

bool isKeptWhenNoted(const record::Event& event) {
  if (const auto* command = std::get_if<record::Command>(&event)) return (command->number & toldBit) != 0;
  return std::visit(
      []<class Event>(const Event& /*held*/) {
        return !std::is_same_v<Event, record::JobDone> && !std::is_same_v<Event, record::Drain> &&
               !std::is_same_v<Event, record::Close>;
      },
      event);
}

}  // namespace matchwood::hosting
