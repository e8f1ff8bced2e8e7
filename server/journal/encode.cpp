#include <recording_generated.h>

#include "journal/contents.hpp"
#include "matchwood/protocol/inputs.hpp"

namespace matchwood::recording {
namespace {

using flatbuffers::Offset;

/// Names serve only to report what has changed, so a game of many types does not pay for them all.
constexpr std::size_t maxNamedShapes = 64;

/// Varints, with one check of the room for a whole list.
class Numbers {
 public:
  Numbers(std::vector<std::uint8_t>& room, std::size_t most) {
    constexpr std::size_t longest = 10;
    room.resize(std::max(room.size(), most * longest));
    first_ = end_ = room.data();
  }
  void add(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7U) *end_++ = static_cast<std::uint8_t>(number | 0x80U);
    *end_++ = static_cast<std::uint8_t>(number);
  }
  [[nodiscard]] ByteSpan bytes() const { return {first_, end_}; }

 private:
  std::uint8_t *first_, *end_;
};

class Encoder {
 public:
  ByteSpan header(const Header& from) {
    restart();
    const MatchSetup& setup = from.setup;
    // Braces, unlike a call's parentheses, fix the order in which the parts are built.
    const std::tuple parts{text(from.game),
                           from.ticksPerSecond,
                           text(setup.id),
                           text(setup.type),
                           setup.seed,
                           properties(setup.options),
                           properties(setup.data),
                           static_cast<std::uint8_t>(setup.code.size()),
                           shapes(from.inputs),
                           shapes(named(from.messages)),
                           shapes(named(from.parts)),
                           secret(setup.secret),
                           secret(setup.rootSecret),
                           unnamed(from.messages),
                           unnamed(from.parts),
                           from.build,
                           text(setup.key)};
    return finish(std::apply([this](auto... fields) { return fb::CreateHeader(out_, fields...); }, parts));
  }

  ByteSpan tick(const Aftermath& previous, const TickRecord& record, const Aside& aside) {
    if (std::max({record.events.size(), record.inputs.size(), record.references.size()}) > maxItemsInTick ||
        record.words.size() > maxWordsInTick) {
      return {};
    }
    restart();
    const auto hashes =
        structs<fb::Hash>(previous.changed, [](auto hash) { return fb::Hash{hash.part, hash.value}; });
    const auto events =
        tables<fb::Event>(record.events, [this](const record::Event& held) { return event(held); });
    Numbers heads{numbers_, 3 * record.inputs.size()};
    for (const record::Input& input : record.inputs) {
      heads.add(static_cast<std::uint32_t>(input.player));
      heads.add(input.firstWord);
      heads.add((record.tick * viewTimePerTick - input.viewTime) << 1U | (input.fresh ? 1U : 0U));
    }
    const auto inputs = byteVector(heads.bytes());
    Numbers values{numbers_, record.words.size()};
    for (const Word word : record.words) values.add(word);
    const auto words = byteVector(values.bytes());
    const auto references = structs<fb::Reference>(record.references, [](const record::Reference& reference) {
      return fb::Reference{reference.entity, static_cast<std::uint32_t>(reference.id)};
    });
    const auto bytes = byteVector(aside.bytes);
    return finish(fb::CreateTick(out_, record.tick, previous.threw, hashes, events, inputs, words, references,
                                 static_cast<fb::Holds>(aside.holds), !previous.hashed, bytes, aside.more));
  }

 private:
  /// An event's fields, whichever its kind has.
  struct Flat {
    fb::Kind kind;
    PlayerId player = PlayerId::None;
    const PlayerInfo* person = nullptr;
    EndReason reason{};
    std::uint64_t number = 0;
    bool flag = false;
    std::string_view name, text;
    std::uint16_t type = 0, request = 0;
    std::uint32_t firstWord = 0;
  };
  static Flat flatten(const record::Join& from) { return {fb::Kind::Join, from.player, &from.info}; }
  static Flat flatten(const record::Drop& from) { return {fb::Kind::Drop, from.player}; }
  static Flat flatten(const record::Resume& from) { return {fb::Kind::Resume, from.player}; }
  static Flat flatten(const record::Leave& from) {
    return {fb::Kind::Leave, from.player, nullptr, from.reason};
  }
  static Flat flatten(const record::NoShow& from) { return {.kind = fb::Kind::NoShow, .person = &from.info}; }
  static Flat flatten(const record::MoveFailed& from) {
    return {.kind = fb::Kind::MoveFailed, .player = from.player, .text = from.reason};
  }
  static Flat flatten(const record::Message& from) {
    return {.kind = fb::Kind::Message,
            .player = from.player,
            .number = from.tick,
            .type = from.type,
            .request = from.request,
            .firstWord = from.firstWord};
  }
  static Flat flatten(const record::JobDone& from) {
    return {.kind = fb::Kind::JobDone, .number = from.job, .flag = from.result.ok, .text = from.result.text};
  }
  static Flat flatten(const record::Command& from) {
    return {.kind = fb::Kind::Command, .number = from.number, .name = from.name, .text = from.argument};
  }
  static Flat flatten(const record::Pause& from) { return {.kind = fb::Kind::Pause, .flag = from.paused}; }
  static Flat flatten(const record::Queued& from) {
    return {.kind = fb::Kind::Queued, .player = from.player, .number = from.bytes};
  }
  static Flat flatten(const record::Drain& /*from*/) { return {fb::Kind::Drain}; }
  static Flat flatten(const record::Close& from) { return {.kind = fb::Kind::Close, .reason = from.reason}; }

  Offset<fb::Event> event(const record::Event& from) {
    const Flat flat = std::visit([](const auto& held) { return flatten(held); }, from);
    const auto who = flat.person ? person(*flat.person) : 0;
    const auto name = text(flat.name), body = text(flat.text);
    return fb::CreateEvent(out_, flat.kind, static_cast<std::uint32_t>(flat.player), who,
                           static_cast<std::uint8_t>(flat.reason), flat.number, flat.flag, name, body,
                           flat.type, flat.request, flat.firstWord);
  }

  Offset<fb::Secret> secret(const Seed& from) {
    const Seed::Words& key = from.words();
    return fb::CreateSecret(out_, key[0], key[1], key[2], key[3]);
  }

  Offset<fb::Person> person(const PlayerInfo& from) {
    const auto userId = text(from.userId), name = text(from.name);
    const auto profile = properties(from.profile), data = properties(from.data);
    ++tables_;
    return fb::CreatePerson(out_, userId, name, profile, data, from.guest, from.spectator, from.party);
  }

  Offset<flatbuffers::String> text(std::string_view from) {
    tooLarge_ = tooLarge_ || out_.GetSize() + from.size() > maxFrameBytes;
    return from.empty() || tooLarge_ ? 0 : out_.CreateString(from.data(), from.size());
  }

  template <class Table>
  using Tables = Offset<flatbuffers::Vector<Offset<Table>>>;

  template <class Table, class Items, class Make>
  Tables<Table> tables(const Items& items, Make make) {
    if (items.empty()) return 0;
    std::vector<Offset<Table>> made;
    made.reserve(items.size());
    for (const auto& item : items) made.push_back(make(item));
    tables_ += made.size();
    return out_.CreateVector(made);
  }

  template <class Struct, class Item, class Make>
  Offset<flatbuffers::Vector<const Struct*>> structs(const std::vector<Item>& items, Make make) {
    if (items.empty()) return 0;
    Struct* first = nullptr;
    const auto vector = out_.CreateUninitializedVectorOfStructs(items.size(), &first);
    std::ranges::transform(items, first, make);
    return vector;
  }

  Tables<fb::Property> properties(const Properties& from) {
    return tables<fb::Property>(from, [this](const auto& entry) {
      const auto key = text(entry.first);
      return fb::CreateProperty(out_, key, text(entry.second));
    });
  }

  static std::span<const Shape> named(std::span<const Shape> all) {
    return all.first(std::min(all.size(), maxNamedShapes));
  }

  Offset<flatbuffers::Vector<std::uint64_t>> unnamed(std::span<const Shape> all) {
    std::vector<std::uint64_t> fingerprints;
    for (const Shape& shape : all.subspan(named(all).size())) fingerprints.push_back(shape.fingerprint);
    return fingerprints.empty() ? 0 : out_.CreateVector(fingerprints);
  }

  Tables<fb::Shape> shapes(std::span<const Shape> from) {
    return tables<fb::Shape>(from, [this](const Shape& shape) {
      return fb::CreateShape(out_, text(shape.name), shape.fingerprint);
    });
  }

  Offset<flatbuffers::Vector<std::uint8_t>> byteVector(ByteSpan bytes) {
    return bytes.empty() ? 0 : out_.CreateVector(bytes.data(), bytes.size());
  }

  void restart() {
    out_.Clear();
    tables_ = 1;
    tooLarge_ = false;
  }

  template <class Table>
  ByteSpan finish(Offset<Table> root) {
    out_.Finish(root);
    if (tooLarge_ || out_.GetSize() > maxFrameBytes || tables_ > maxTablesInFrame) return {};
    return {out_.GetBufferPointer(), out_.GetSize()};
  }

  flatbuffers::FlatBufferBuilder out_;
  std::vector<std::uint8_t> numbers_;
  std::size_t tables_ = 0;
  bool tooLarge_ = false;
};

thread_local Encoder threadsEncoder;

}  // namespace

ByteSpan encode(const Header& header) { return threadsEncoder.header(header); }
ByteSpan encode(const Aftermath& previous, const TickRecord& record, const Aside& aside) {
  return threadsEncoder.tick(previous, record, aside);
}

void encodeIds(const GivenIds& ids, std::vector<std::uint8_t>& bytes) {
  Numbers out{bytes, 2 + 2 * ids.entries.size()};
  out.add(ids.nextSerial);
  out.add(ids.nextInOrder);
  for (const auto& [entity, id] : ids.entries) {
    out.add(entity);
    out.add(static_cast<std::uint32_t>(id));
  }
  bytes.resize(out.bytes().size());
}

}  // namespace matchwood::recording
