#include "matchwood/protocol/splices.hpp"

#include <algorithm>

#include "matchwood/protocol/keys.hpp"

namespace matchwood {
namespace {

/// Gathers steps of one kind or another into splices.
class SpliceList {
 public:
  void keep(std::size_t count) { kept_ += count; }
  void change(std::size_t count) {
    open(!all_.empty() && all_.back().erased + all_.back().inserted > 0).changed += count;
  }
  void erase(std::size_t count) { open(false).erased += count; }
  void insert(std::size_t count) { open(false).inserted += count; }
  /// Some items go and others come in their place: as many as possible count as changed.
  void replace(std::size_t gone, std::size_t come) {
    const std::size_t changed = std::min(gone, come);
    if (changed > 0) change(changed);
    if (gone > changed) erase(gone - changed);
    if (come > changed) insert(come - changed);
  }
  std::vector<Splice> take() { return std::move(all_); }

 private:
  Splice& open(bool anew) {
    if (anew || kept_ > 0 || all_.empty()) all_.push_back({.kept = std::exchange(kept_, 0)});
    return all_.back();
  }

  std::vector<Splice> all_;
  std::size_t kept_ = 0;
};

std::vector<Splice> splicesByKey(const FieldInfo& field, const Items& before, const Items& after) {
  SpliceList list;
  for (std::size_t from = 0, to = 0; from < before.count || to < after.count;) {
    const std::strong_ordering order = from == before.count ? std::strong_ordering::greater
                                       : to == after.count
                                           ? std::strong_ordering::less
                                           : compareKeys(keyOf(field), before[from], after[to]);
    if (std::is_eq(order)) {
      sameValue(*before.item, before[from], after[to]) ? list.keep(1) : list.change(1);
    } else {
      std::is_lt(order) ? list.erase(1) : list.insert(1);
    }
    from += std::is_lteq(order) ? 1 : 0;
    to += std::is_gteq(order) ? 1 : 0;
  }
  return list.take();
}

/// Aligns two sequences, given `same(position in the first, position in the second)`.
template <class Same>
class Aligner {
 public:
  Aligner(std::size_t before, std::size_t after, Same same)
      : before_(static_cast<int>(before)), after_(static_cast<int>(after)), same_(same) {}

  std::vector<Splice> align(bool positional) {
    while (start_ < std::min(before_, after_) && same_(start_, start_)) ++start_;
    before_ -= start_;
    after_ -= start_;
    while ((!positional || before_ == after_) && std::min(before_, after_) > 0 &&
           same(before_ - 1, after_ - 1)) {
      --before_;
      --after_;
    }
    SpliceList byPlace;
    byPlace.keep(start_);
    const int common = std::min(before_, after_);
    int differing = 0;
    for (int at = 0; at < common; ++at) {
      if (same(at, at)) {
        byPlace.keep(1);
      } else {
        byPlace.change(1);
        ++differing;
      }
    }
    byPlace.replace(before_ - common, after_ - common);
    // A search is worth it only if it ends in fewer steps.
    const int steps = std::min(differing + std::abs(before_ - after_) - 1, mostSteps);
    return !positional && differing > 1 && search(steps) ? retraced() : byPlace.take();
  }

 private:
  static constexpr int mostSteps = 1024;

  [[nodiscard]] bool same(int from, int to) const { return same_(start_ + from, start_ + to); }
  /// How far along the first sequence a path of `steps` gets, where it has erased `lead` more than it
  /// inserted.
  [[nodiscard]] int reach(int steps, int lead) const {
    return reach_[steps * (steps + 1) / 2 + (lead + steps) / 2];
  }
  [[nodiscard]] bool endsByInserting(int steps, int lead) const {
    return lead == -steps || (lead != steps && reach(steps - 1, lead - 1) < reach(steps - 1, lead + 1));
  }
  [[nodiscard]] int startOfRun(int steps, int lead) const {
    return steps == 0                     ? 0
           : endsByInserting(steps, lead) ? reach(steps - 1, lead + 1)
                                          : reach(steps - 1, lead - 1) + 1;
  }

  /// Myers' search for the fewest insertions and erasures.
  bool search(int limit) {
    std::int64_t work = 32 * (std::int64_t{before_} + after_) + 4096;
    for (steps_ = 0; steps_ <= limit; ++steps_) {
      for (int lead = -steps_; lead <= steps_; lead += 2) {
        int from = startOfRun(steps_, lead);
        for (; from < before_ && from - lead < after_ && same(from, from - lead); --work) ++from;
        reach_.push_back(from);
        if (from >= before_ && from - lead >= after_) return true;
        if (--work < 0) return false;
      }
    }
    return false;
  }

  [[nodiscard]] std::vector<Splice> retraced() const {
    struct Move {
      bool inserts;
      int run;
    };
    std::vector<Move> moves;
    for (int steps = steps_, lead = before_ - after_; steps > 0; --steps) {
      moves.push_back({endsByInserting(steps, lead), reach(steps, lead) - startOfRun(steps, lead)});
      lead += moves.back().inserts ? 1 : -1;
    }
    SpliceList list;
    list.keep(start_ + reach(0, 0));
    std::size_t gone = 0, come = 0;
    for (auto move = moves.rbegin(); move != moves.rend(); ++move) {
      ++(move->inserts ? come : gone);
      if (move->run == 0) continue;
      list.replace(std::exchange(gone, 0), std::exchange(come, 0));
      list.keep(move->run);
    }
    list.replace(gone, come);
    return list.take();
  }

  int start_ = 0;
  int before_, after_;  // how many lie between what the two have in common at either end
  Same same_;
  std::vector<int> reach_;
  int steps_ = 0;
};

}  // namespace

std::vector<Splice> splicesBetween(const FieldInfo& field, ValueAt before, ValueAt after) {
  const bool positional = field.positional || field.kind == FieldKind::Array;
  if (field.hasBytes()) {
    const std::span<const std::uint8_t> from = bytesOf(field, before);
    const std::span<const std::uint8_t> to = bytesOf(field, after);
    return Aligner{from.size(), to.size(), [&](int one, int other) { return from[one] == to[other]; }}.align(
        positional);
  }
  const Items from = itemsOf(field, before);
  const Items to = itemsOf(field, after);
  if (field.hasKeys()) return splicesByKey(field, from, to);
  const bool isOneWord = from.item->words == 1 && from.item->boxes == 0;
  const auto same = [&](int one, int other) {
    return isOneWord ? from.first.words[one] == to.first.words[other]
                     : sameValue(*from.item, from[one], to[other]);
  };
  return Aligner{from.count, to.count, same}.align(positional);
}

}  // namespace matchwood
