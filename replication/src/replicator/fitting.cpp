#include "replicator/fitting.hpp"

#include "matchwood/protocol/edits.hpp"

namespace matchwood::replication {
namespace {

/// A section with one new entity takes this much besides its components: headers, its id, a parent, and a
/// checksum.
constexpr std::size_t sectionFraming = 48;

/// Their numbers are coded as gaps, which are dearest when they are even.
std::size_t bitsToName(std::size_t components) {
  return components == 0 ? 0 : components * (2 * bitsFor(2 * streamedMark / components) + 5);
}

}  // namespace

std::size_t roomForValues(std::size_t components, std::size_t secretTypes) {
  const std::size_t all = 8 * (maxPageBytes - sectionFraming);
  return all - std::min(all, bitsToName(components) + bitsToName(std::min(secretTypes, maxSecretComponents)));
}

void listStreamed(const CapturedValues& values, const CapturedEntity& entity, Readers readers,
                  std::size_t secretTypes, std::vector<std::uint32_t>& out) {
  const Kind& kind = *entity.kind->withoutParent;
  if (kind.alwaysFits) return;
  struct Candidate {
    bool isSecret, isUnpredicted;
    std::size_t bits;
    std::uint32_t component;
    auto operator<=>(const Candidate&) const = default;
  };
  thread_local std::vector<Candidate> candidates;
  candidates.clear();
  for (const Kind::Entry& entry : kind.entries) {
    if ((entry.readers & (readers | forEveryone)) == 0) continue;
    const std::size_t bits = entry.root->words > maxWordsInPage ? maxBitsInPage
                             : entry.isKept                     ? values.keptOf(entity, entry).bits
                                            : wholeBitsAtMost(*entry.root, values.of(entity, entry));
    candidates.push_back({entry.readers != forEveryone, entry.readers != forPredictor,
                          bits + entry.framingBits, entry.component});
  }
  std::ranges::sort(candidates);
  std::size_t room = roomForValues(std::ranges::count(candidates, false, &Candidate::isSecret), secretTypes);
  for (const Candidate& candidate : candidates) {
    if (candidate.bits + (candidate.isSecret ? 0 : kind.reservedBits) <= room) {
      room -= candidate.bits;
    } else if (candidate.isSecret || (readers & forEveryone) != 0) {
      out.push_back(candidate.component);
    }
  }
}

}  // namespace matchwood::replication
