#include <recording_generated.h>

#include "journal/contents.hpp"
#include "matchwood/protocol/inputs.hpp"

namespace matchwood::recording {
namespace {

template <class Table>
const Table& verified(ByteSpan frame) {
  constexpr flatbuffers::uoffset_t maxDepth = 8;
  flatbuffers::Verifier verifier{frame.data(), frame.size(), maxDepth, maxTablesInFrame};
  if (frame.size() < sizeof(flatbuffers::uoffset_t) || !verifier.VerifyBuffer<Table>(nullptr)) {
    damaged("a frame is not a valid FlatBuffer");
  }
  return *flatbuffers::GetRoot<Table>(frame.data());
}

template <class Item>
flatbuffers::uoffset_t countOf(const flatbuffers::Vector<Item>* items) {
  if (items && items->size() > maxItemsInTick) damaged("a frame has more items than any recording can");
  return items ? items->size() : 0;
}

/// The verifier checks where a vector starts only to four bytes, so a wider struct is copied out.
template <class Struct>
Struct structAt(const flatbuffers::Vector<const Struct*>& items, std::size_t index) {
  Struct item;
  std::memcpy(static_cast<void*>(&item), items.Data() + index * sizeof item, sizeof item);
  return item;
}

class NumberReader {
 public:
  explicit NumberReader(const flatbuffers::Vector<std::uint8_t>* bytes)
      : at_(bytes ? bytes->data() : nullptr), end_(bytes ? at_ + bytes->size() : nullptr) {}

  explicit NumberReader(ByteSpan bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}

  [[nodiscard]] bool done() const { return at_ == end_; }
  std::uint64_t next() {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && !done(); shift += 7) {
      number |= std::uint64_t{*at_ & 0x7FU} << shift;
      if (*at_++ < 0x80) return number;
    }
    damaged("a number does not end");
  }

 private:
  const std::uint8_t* at_;
  const std::uint8_t* end_;
};

/// Reads the tables of one frame.
class Decoder {
 public:
  explicit Decoder(ByteSpan frame) : textLeft_(frame.size()) {}

  /// Many fields of a forged frame can point at one long string, so the total is what is bounded.
  std::string text(const flatbuffers::String* from) {
    if (!from) return {};
    if (from->size() > textLeft_) damaged("a frame has more text than bytes");
    textLeft_ -= from->size();
    return from->str();
  }

  Properties properties(const flatbuffers::Vector<flatbuffers::Offset<fb::Property>>* from) {
    Properties made;
    if (!from) return made;
    for (const fb::Property* entry : *from) made.emplace(text(entry->key()), text(entry->value()));
    return made;
  }

  std::vector<Shape> shapes(const flatbuffers::Vector<flatbuffers::Offset<fb::Shape>>* from,
                            const flatbuffers::Vector<std::uint64_t>* unnamed = nullptr) {
    std::vector<Shape> made(countOf(from));
    for (std::size_t index = 0; index < made.size(); ++index) {
      made[index] = {text(from->Get(index)->name()), from->Get(index)->fingerprint()};
    }
    for (std::size_t index = 0; index < countOf(unnamed); ++index) {
      std::uint64_t fingerprint = 0;  // it may be misaligned
      std::memcpy(&fingerprint, unnamed->Data() + index * sizeof fingerprint, sizeof fingerprint);
      made.push_back(
          {std::string{"#"}.append(std::to_string(made.size())), flatbuffers::EndianScalar(fingerprint)});
    }
    return made;
  }

  record::Event event(const fb::Event& from) {
    const PlayerId player{from.player()};
    const EndReason reason{from.reason()};
    if (reason > EndReason::JoinFailed) damaged("an event has an unknown reason");
    switch (from.kind()) {
      case fb::Kind::Join:
        return record::Join{player, person(from.person())};
      case fb::Kind::Drop:
        return record::Drop{player};
      case fb::Kind::Resume:
        return record::Resume{player};
      case fb::Kind::Leave:
        return record::Leave{player, reason};
      case fb::Kind::NoShow:
        return record::NoShow{person(from.person())};
      case fb::Kind::MoveFailed:
        return record::MoveFailed{player, text(from.text())};
      case fb::Kind::Message:
        return record::Message{player, from.type(), from.request(), from.number(), from.first_word()};
      case fb::Kind::JobDone:
        return record::JobDone{from.number(), {from.flag(), text(from.text())}};
      case fb::Kind::Command:
        return record::Command{from.number(), text(from.name()), text(from.text())};
      case fb::Kind::Pause:
        return record::Pause{from.flag()};
      case fb::Kind::Queued:
        return record::Queued{player, from.number()};
      case fb::Kind::Drain:
        return record::Drain{};
      case fb::Kind::Close:
        return record::Close{reason};
    }
    damaged("an event is of an unknown kind");
  }

 private:
  PlayerInfo person(const fb::Person* from) {
    if (!from) damaged("a join names nobody");
    return {text(from->user_id()),
            text(from->name()),
            properties(from->profile()),
            properties(from->data()),
            from->guest(),
            from->spectator(),
            from->party()};
  }

  std::size_t textLeft_;
};

void decodeValues(const fb::Tick& from, TickRecord& record) {
  record.inputs.clear();
  for (NumberReader numbers{from.inputs()}; !numbers.done();) {
    if (record.inputs.size() == maxItemsInTick) damaged("a tick has too many inputs");
    const auto player = static_cast<PlayerId>(numbers.next());
    const auto firstWord = static_cast<std::uint32_t>(numbers.next());
    const auto lagAndFresh = static_cast<std::int64_t>(numbers.next());
    record.inputs.push_back(
        {player, firstWord, record.tick * viewTimePerTick - (lagAndFresh >> 1U), (lagAndFresh & 1) != 0});
  }
  record.words.clear();
  for (NumberReader numbers{from.words()}; !numbers.done();) {
    if (record.words.size() == maxWordsInTick) damaged("a tick has too many values");
    record.words.push_back(static_cast<Word>(numbers.next()));
  }
  record.references.resize(countOf(from.references()));
  for (std::size_t index = 0; index < record.references.size(); ++index) {
    const fb::Reference reference = structAt(*from.references(), index);
    record.references[index] = {NetId{reference.id()}, reference.entity()};
  }
}

}  // namespace

Header decodeHeader(ByteSpan frame, std::uint8_t version) {
  const auto& from = verified<fb::Header>(frame);
  const auto seed = [version](const fb::Secret* key, std::uint64_t inVersion1) -> Seed {
    if (version == 1) return {Seed::Kind::SplitMix, {inVersion1}};
    if (!key) damaged("its header has no seed");
    return {Seed::Kind::Secret, {key->key0(), key->key1(), key->key2(), key->key3()}};
  };
  Decoder read{frame};
  return {read.text(from.game()),
          from.ticks_per_second(),
          {read.text(from.id()), read.text(from.type()), from.seed(), read.properties(from.options()),
           read.properties(from.data()), std::string(from.code_length(), 'X'),
           seed(from.secret(), from.seed()), seed(from.root_secret(), 0), read.text(from.key())},
          read.shapes(from.inputs()),
          read.shapes(from.messages(), from.more_messages()),
          read.shapes(from.parts(), from.more_parts()),
          from.build()};
}

Aside decodeTick(ByteSpan frame, Aftermath& previous, TickRecord& record, bool values) {
  const auto& from = verified<fb::Tick>(frame);
  previous.threw = from.previous_threw();
  previous.hashed = !from.unhashed();
  previous.changed.resize(countOf(from.previous_hashes()));
  for (std::size_t index = 0; index < previous.changed.size(); ++index) {
    const fb::Hash hash = structAt(*from.previous_hashes(), index);
    previous.changed[index] = {hash.part(), hash.value()};
  }

  record.tick = from.tick();
  record.events.resize(countOf(from.events()));
  Decoder read{frame};
  for (std::size_t index = 0; index < record.events.size(); ++index) {
    record.events[index] = read.event(*from.events()->Get(index));
  }
  if (values) decodeValues(from, record);
  if (from.holds() > fb::Holds::MAX) damaged("a frame is of an unknown kind");
  return {static_cast<Holds>(from.holds()),
          from.bytes() ? ByteSpan{from.bytes()->data(), from.bytes()->size()} : ByteSpan{}, from.more()};
}

void appendIds(ByteSpan bytes, GivenIds& ids) {
  NumberReader numbers{bytes};
  ids.nextSerial = static_cast<std::uint32_t>(numbers.next());
  ids.nextInOrder = static_cast<std::uint32_t>(numbers.next());
  while (!numbers.done()) ids.entries.push_back({numbers.next(), static_cast<NetId>(numbers.next())});
}

}  // namespace matchwood::recording
