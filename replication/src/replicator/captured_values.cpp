#include "replicator/captured_values.hpp"

#include "matchwood/protocol/edits.hpp"
#include "matchwood/protocol/keys.hpp"
#include "matchwood/support/trim.hpp"

namespace matchwood::replication {

void CapturedValues::begin(std::uint64_t tick) {
  ++captures_;
  ticksSinceLast_ = std::max(static_cast<std::uint32_t>(tick) - tick_, 1U);
  tick_ = static_cast<std::uint32_t>(tick);
  std::swap(words_, lastWords_);
  words_.clear();
}

void CapturedValues::end() {
  std::erase_if(kept_, [this](const auto& entry) { return entry.second.readIn != captures_; });
}

void CapturedValues::trim() {
  trimLists(words_, lastWords_);
  trimBuckets(kept_);
}

void CapturedValues::addRow(CapturedEntity& entity, const Kind& kind) {
  const Kind& last = *std::exchange(entity.kind, &kind)->withoutParent;
  const std::uint32_t lastWord = std::exchange(entity.firstWord, static_cast<std::uint32_t>(words_.size()));
  if (&last == &kind) {
    words_.insert(words_.end(), lastWords_.begin() + lastWord,
                  lastWords_.begin() + lastWord + kind.words + 1);
  } else {
    words_.resize(words_.size() + kind.words + 1);
    for (const Kind::Entry& entry : kind.entries) {
      const Kind::Entry* known = entry.fitter ? last.find(entry.component) : nullptr;
      if (known)
        std::copy_n(lastWords_.data() + lastWord + known->courses, entry.fitter->words(),
                    words_.data() + entity.firstWord + entry.courses);
    }
  }
  if (kind.keptCount == 0) return;

  KeptValues& kept = *(entity.kept = &kept_[entity.entity ? std::uint64_t{entity.entity.index()} + 1 : 0]);
  kept.readIn = captures_;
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

void CapturedValues::readKept(KeptValue& kept, const Kind::Entry& entry, const void* value,
                              const CodecContext& context) {
  const FieldInfo& root = *entry.root;
  thread_local std::vector<Word> before;
  before = kept.value.words;
  if (std::exchange(kept.isNew, false)) {
    kept.value = entry.codec->quantize(value, context);
    entry.codec->trace(value, kept.trace);
  } else if (!entry.codec->refreshWords(value, kept.value.at(), context, &kept.trace) &&
             before == kept.value.words) {
    return;
  }
  kept.bits = wholeBitsAtMost(root, kept.value.at());
  kept.references.clear();
  eachReference(root, kept.value.at(), [&](NetId serial) { kept.references.push_back(serial); });
  std::ranges::sort(kept.references);
  kept.references.erase(std::ranges::unique(kept.references).begin(), kept.references.end());
}

void CapturedValues::setParent(const CapturedEntity& entity, EntitySerial parent) {
  words_[entity.firstWord + entity.kind->words - 1] = static_cast<Word>(parent);
}

void CapturedValues::setViewers(CapturedEntity& entity, std::span<const PlayerId> players) {
  const std::size_t first = words_.size() + 1;
  words_.resize(first + players.size());
  const std::span<Word> list = std::span{words_}.subspan(first);
  std::ranges::transform(players, list.begin(), [](PlayerId player) { return static_cast<Word>(player); });
  if (!std::ranges::is_sorted(list)) std::ranges::sort(list);
  // A spectator counts as player none.
  const auto begin = std::ranges::upper_bound(list, Word{0});
  const auto end = std::unique(begin, list.end());
  entity.viewers = static_cast<std::uint32_t>(first + (begin - list.begin()));
  words_[entity.viewers - 1] = static_cast<Word>(end - begin);
}

void CapturedValues::forget(std::uint32_t entityIndex, std::uint32_t component) {
  const auto kept = kept_.find(std::uint64_t{entityIndex} + 1);
  if (kept == kept_.end()) return;
  for (KeptValue& value : kept->second.values) value.isNew |= value.component == component;
}

void CapturedValues::clear() {
  words_.clear();
  kept_.clear();
}

}  // namespace matchwood::replication
