#include "replicator/captured_values.hpp"

#include <bit>

#include "matchwood/protocol/edits.hpp"
#include "matchwood/protocol/keys.hpp"
#include "matchwood/support/trim.hpp"

namespace matchwood::replication {
namespace {

constexpr std::uint32_t noFreeWords = ~std::uint32_t{0};

std::uint32_t roomForRow(const Kind& kind) {
  return kind.entries.empty() ? 0 : kind.withoutParent->words + 1;
}

/// With their count before them. Few sizes are used, so that lists which grow can take each other's room.
std::uint32_t roomForViewers(std::size_t count) {
  return count == 0 ? 0 : std::bit_ceil(static_cast<std::uint32_t>(count) + 1);
}

bool readKept(KeptValue& kept, const Kind::Entry& entry, const void* value, const CodecContext& context) {
  const FieldInfo& root = *entry.root;
  thread_local std::vector<Word> before;
  before = kept.value.words;
  if (std::exchange(kept.isNew, false)) {
    kept.value = entry.codec->quantize(value, context);
    entry.codec->trace(value, kept.trace);
  } else if (!entry.codec->refreshWords(value, kept.value.at(), context, &kept.trace) &&
             before == kept.value.words) {
    return false;
  }
  kept.bits = wholeBitsAtMost(root, kept.value.at());
  kept.references.clear();
  eachReference(root, kept.value.at(), [&](NetId serial) { kept.references.push_back(serial); });
  std::ranges::sort(kept.references);
  kept.references.erase(std::ranges::unique(kept.references).begin(), kept.references.end());
  return true;
}

}  // namespace

void CapturedValues::begin(std::uint64_t tick) {
  ticksSinceLast_ = std::max(static_cast<std::uint32_t>(tick) - tick_, 1U);
  tick_ = static_cast<std::uint32_t>(tick);
}

std::uint32_t CapturedValues::take(std::uint32_t count) {
  if (count == 0) return 0;
  std::uint32_t& next = firstFree_.try_emplace(count, noFreeWords).first->second;
  wordsInUse_ += count;
  if (next == noFreeWords) {
    words_.resize(words_.size() + count);
    return static_cast<std::uint32_t>(words_.size() - count);
  }
  const std::uint32_t first = std::exchange(next, words_[next]);
  std::fill_n(words_.begin() + first, count, 0);
  return first;
}

void CapturedValues::giveBack(std::uint32_t first, std::uint32_t count) {
  if (count == 0) return;
  words_[first] = std::exchange(firstFree_.try_emplace(count, noFreeWords).first->second, first);
  wordsInUse_ -= count;
}

void CapturedValues::trim(std::span<CapturedEntity> entities) {
  trimBuckets(kept_);
  if (!isOversized(words_.capacity(), wordsInUse_, sizeof(Word))) return;
  std::vector<Word> packed;
  packed.reserve(2 * wordsInUse_);
  const auto move = [&](std::uint32_t first, std::uint32_t count) {
    if (count != 0) packed.insert(packed.end(), words_.begin() + first, words_.begin() + first + count);
    return static_cast<std::uint32_t>(packed.size() - count);
  };
  for (CapturedEntity& entity : entities) {
    entity.firstWord = move(entity.firstWord, roomForRow(*entity.kind));
    if (entity.viewers != 0)
      entity.viewers = move(entity.viewers - 1, roomForViewers(viewersOf(entity).size())) + 1;
  }
  words_ = std::move(packed);
  wordsInUse_ = words_.size();
  firstFree_.clear();
}

bool CapturedValues::setKind(CapturedEntity& entity, const Kind& kind) {
  setKept(entity, kind);
  const Kind& last = *entity.kind->withoutParent;
  if (&last == &kind) return false;
  const std::uint32_t lastWord = std::exchange(entity.firstWord, take(roomForRow(kind)));
  entity.kind = &kind;
  for (const Kind::Entry& entry : kind.entries) {
    const Kind::Entry* known = entry.fitter ? last.find(entry.component) : nullptr;
    if (known)
      std::copy_n(words_.data() + lastWord + known->courses, entry.fitter->words(),
                  words_.data() + entity.firstWord + entry.courses);
  }
  giveBack(lastWord, roomForRow(last));
  return true;
}

void CapturedValues::setKept(CapturedEntity& entity, const Kind& kind) {
  const std::uint64_t key = entity.entity ? std::uint64_t{entity.entity.index()} + 1 : 0;
  if (kind.keptCount == 0) {
    if (std::exchange(entity.kept, nullptr)) kept_.erase(key);
    return;
  }
  KeptValues& kept = *(entity.kept = &kept_[key]);
  if (std::exchange(kept.entity, entity.entity) != entity.entity) {
    kept.values.clear();
  } else if (kept.kind == &kind) {
    return;
  }
  kept.kind = &kind;
  std::vector<KeptValue> before = std::exchange(kept.values, {});
  for (const Kind::Entry& entry : kind.entries) {
    if (!entry.isKept) continue;
    const auto known = std::ranges::find(before, entry.component, &KeptValue::component);
    kept.values.push_back(known != before.end() ? std::move(*known) : KeptValue{entry.component});
  }
}

CapturedValues::Reading CapturedValues::readAndCompare(Word* row, KeptValues* kept, const Kind::Entry& entry,
                                                       const void* value, const CodecContext& context) const {
  // Only while it settles does the fitter change a course.
  const bool isSettling = follow(row, entry, value);
  if (entry.isKept)
    return {readKept(kept->values[entry.position], entry, value, context) || isSettling, isSettling};
  thread_local std::vector<Word> before;
  Word* const words = row + entry.position;
  before.assign(words, words + entry.root->words);
  entry.codec->refreshWords(value, words, context);
  return {isSettling || !std::equal(before.begin(), before.end(), words), isSettling};
}

void CapturedValues::setParent(const CapturedEntity& entity, EntitySerial parent) {
  words_[entity.firstWord + entity.kind->words - 1] = static_cast<Word>(parent);
}

bool CapturedValues::setViewers(CapturedEntity& entity, std::span<const PlayerId> players) {
  if (players.empty() && entity.viewers == 0) return false;
  thread_local std::vector<Word> list;
  list.clear();
  // A spectator counts as player none.
  for (const PlayerId player : players) {
    if (player != PlayerId::None) list.push_back(static_cast<Word>(player));
  }
  if (!std::ranges::is_sorted(list)) std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
  if (std::ranges::equal(list, viewersOf(entity))) return false;

  giveBack(entity.viewers - 1, roomForViewers(viewersOf(entity).size()));
  entity.viewers = 0;
  if (list.empty()) return true;
  entity.viewers = take(roomForViewers(list.size())) + 1;
  words_[entity.viewers - 1] = static_cast<Word>(list.size());
  std::ranges::copy(list, words_.begin() + entity.viewers);
  return true;
}

void CapturedValues::forget(std::uint32_t entityIndex, std::uint32_t component) {
  const auto kept = kept_.find(std::uint64_t{entityIndex} + 1);
  if (kept == kept_.end()) return;
  for (KeptValue& value : kept->second.values) value.isNew |= value.component == component;
}

void CapturedValues::clear() {
  words_.clear();
  wordsInUse_ = 0;
  firstFree_.clear();
  kept_.clear();
}

}  // namespace matchwood::replication
