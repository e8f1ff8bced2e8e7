// The quantized components of a capture's entities.
//
// Most are a few words, and are written anew at each capture. One with boxes is kept, and quantized again
// only when its memory has changed.
#pragma once

#include <unordered_map>

#include "matchwood/support/prefetch.hpp"
#include "replicator/captured_entity.hpp"

namespace matchwood::replication {

struct KeptValue {
  std::uint32_t component = 0;
  bool isNew = true;
  Quantized value;
  MemoryTrace trace;
  std::size_t bits = 0;           ///< What it takes whole, at most.
  std::vector<NetId> references;  ///< The serials in it, each once.
};

struct KeptValues {
  Entity entity;
  const Kind* kind = nullptr;
  std::uint64_t readIn = 0;
  std::vector<KeptValue> values;
};

class CapturedValues {
 public:
  /// Between the two calls, each entity is given `addRow` and then `read` for each of its entries.
  void begin(std::uint64_t tick);
  void end();
  /// Gives it that kind, and the notes on its motion from the last capture. There is a word to spare for a
  /// parent.
  void addRow(CapturedEntity& entity, const Kind& kind);
  /// The context may move the entity, so it is given by what `addRow` set.
  void read(std::uint32_t firstWord, KeptValues* kept, const Kind::Entry& entry, const void* value,
            const CodecContext& context) {
    if (entry.fitter)
      entry.fitter->follow(value, tick_, ticksSinceLast_, words_.data() + firstWord + entry.courses);
    entry.isKept ? readKept(kept->values[entry.position], entry, value, context)
                 : static_cast<void>(
                       entry.codec->refreshWords(value, words_.data() + firstWord + entry.position, context));
  }
  void setParent(const CapturedEntity& entity, EntitySerial parent);
  void setViewers(CapturedEntity& entity, std::span<const PlayerId> players);
  /// The component was removed, so if it is back at the next capture, it is a new one.
  void forget(std::uint32_t entityIndex, std::uint32_t component);
  void clear();
  void trim();

  [[nodiscard]] ValueAt of(const CapturedEntity& entity, const Kind::Entry& entry) const {
    return entry.isKept ? keptOf(entity, entry).value.at()
                        : ValueAt{words_.data() + entity.firstWord + entry.position};
  }
  [[nodiscard]] static const KeptValue& keptOf(const CapturedEntity& entity, const Kind::Entry& entry) {
    return entity.kept->values[entry.position];
  }
  [[nodiscard]] const Word* coursesOf(const CapturedEntity& entity, const Kind::Entry& entry) const {
    return words_.data() + entity.firstWord + entry.courses;
  }
  /// Its `Viewers`, in order.
  [[nodiscard]] std::span<const Word> viewersOf(const CapturedEntity& entity) const {
    return entity.viewers == 0 ? std::span<const Word>{}
                               : std::span{words_}.subspan(entity.viewers, words_[entity.viewers - 1]);
  }
  [[nodiscard]] bool isChosen(const CapturedEntity& entity, PlayerId player) const {
    return entity.viewers != 0 && std::ranges::binary_search(viewersOf(entity), static_cast<Word>(player));
  }

  void listMemory(MemoryList& out) const { out.addLists(words_, lastWords_); }

 private:
  static void readKept(KeptValue& kept, const Kind::Entry& entry, const void* value,
                       const CodecContext& context);

  std::vector<Word> words_, lastWords_;
  std::uint32_t tick_ = 0, ticksSinceLast_ = 1;
  std::unordered_map<std::uint64_t, KeptValues> kept_;  // by ECS index plus one, and the match's state at 0
  std::uint64_t captures_ = 0;
};

}  // namespace matchwood::replication
