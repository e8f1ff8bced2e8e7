// The quantized components of a capture's entities.
//
// Most are a few words in their entity's row, which stays where it is until the entity's kind changes. One
// with boxes is kept apart, and its boxes are quantized again only when their memory has changed.
#pragma once

#include <map>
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
  std::vector<KeptValue> values;
};

class CapturedValues {
 public:
  struct Reading {
    bool hasChanged;
    bool isSettling;  ///< It must be read at the next capture too, even if it stays as it is.
  };

  void begin(std::uint64_t tick);
  /// Gives it that kind, with the notes on its motion, and a word to spare for a parent. Each entry is then
  /// to be read. False if it had that kind.
  bool setKind(CapturedEntity& entity, const Kind& kind);
  /// At most once in a capture. The context may move the entity, so it is given by what `setKind` set. Unless
  /// it `compares`, it takes the words to have changed.
  Reading read(std::uint32_t firstWord, KeptValues* kept, const Kind::Entry& entry, const void* value,
               const CodecContext& context, bool compares) {
    Word* const row = words_.data() + firstWord;
    if (compares) return readAndCompare(row, kept, entry, value, context);
    entry.codec->refreshWords(value, row + entry.position, context);
    return {true, follow(row, entry, value)};
  }
  void setParent(const CapturedEntity& entity, EntitySerial parent);
  /// False if it had those.
  bool setViewers(CapturedEntity& entity, std::span<const PlayerId> players);
  /// The component was removed, so if it is back at the next capture, it is a new one.
  void forget(std::uint32_t entityIndex, std::uint32_t component);
  void clear();
  void trim(std::span<CapturedEntity> entities);

  /// An entity's row starts at its `firstWord`.
  [[nodiscard]] const Word* words() const { return words_.data(); }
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

  void listMemory(MemoryList& out) const { out.addLists(words_); }

 private:
  bool follow(Word* row, const Kind::Entry& entry, const void* value) const {
    return entry.fitter && entry.fitter->follow(value, tick_, ticksSinceLast_, row + entry.courses);
  }
  Reading readAndCompare(Word* row, KeptValues* kept, const Kind::Entry& entry, const void* value,
                         const CodecContext& context) const;
  void setKept(CapturedEntity& entity, const Kind& kind);
  /// Gives the first of so many words, which are zeros.
  std::uint32_t take(std::uint32_t count);
  void giveBack(std::uint32_t first, std::uint32_t count);

  std::vector<Word> words_;
  std::size_t wordsInUse_ = 0;
  std::map<std::uint32_t, std::uint32_t> firstFree_;  // by size; the first word of each is where the next is
  std::uint32_t tick_ = 0, ticksSinceLast_ = 1;
  std::unordered_map<std::uint64_t, KeptValues> kept_;  // by ECS index plus one, and the match's state at 0
};

}  // namespace matchwood::replication
