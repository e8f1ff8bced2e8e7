#include "host/prefetcher.hpp"

#include "host/match_table.hpp"

namespace matchwood::hosting {
namespace {

constexpr std::uint64_t ticksPerListing = 60;
constexpr std::size_t maxListedPlayers = 32;
constexpr std::size_t visitsAhead = 3;

template <class List>
auto firstPlayers(const List& list) {
  return std::span{list}.first(std::min(list.size(), maxListedPlayers));
}

}  // namespace

void Prefetcher::fetchAhead(std::span<const Visit> visits, std::size_t index, bool snapshot) const {
  const std::size_t shares = std::min(visits.size(), maxListedPlayers);
  for (std::size_t share = index == 0 ? 0 : index + visitsAhead; share <= index + visitsAhead; ++share) {
    visits_.prefetchShare(share, shares);
  }
  scene_.prefetchShare(index, shares);
  if (snapshot) snapshot_.prefetchShare(index, shares);

  // The next input to apply and the next to arrive move along their ring, so no list can name them.
  const InputBuffer* inputs = index + 1 < visits.size() ? visits[index + 1].inputs_ : nullptr;
  if (!inputs) return;
  for (const std::uint64_t number : {inputs->applied_ + 1, inputs->ring_.newest() + 2}) {
    for (const void* place : inputs->ring_.placesOf(number)) prefetch(place);
  }
}

// A turn starts by following pointers from its slot to its match to its lists. Each match comes through here
// on each of its last places in the queue, and one more of those steps is fetched each time.
void Prefetcher::expectTurns(const MatchTable& matches) {
  auto entry = matches.queue_.begin();
  const auto hasNext = [&] { return ++entry != matches.queue_.end(); };  // the first is the one that is due
  if (!hasNext()) return;
  const Prefetcher& next = entry->slot->match->prefetcher_;
  next.visits_.prefetchList();
  next.scene_.prefetchList();
  if (!hasNext()) return;
  prefetchAll(std::span{entry->slot->match.get(), 1});
  if (hasNext()) prefetchAll(std::span{entry->slot, 1});
}

void Prefetcher::expectSending(std::span<const Visit> visits) {
  for (std::size_t ahead = 1; ahead <= std::min(visits.size(), viewersAhead); ++ahead) {
    const Visit& visit = visits[ahead - 1];
    if (!visit.viewer_ || !visit.link_) continue;
    expectViewer(*visit.viewer_, ahead);
    if (ahead == 2) prefetchAll(std::span{visit.link_, 1});
    if (ahead == 1) prefetch(visit.link_->connection_.get());
  }
}

void Prefetcher::learn(HostedMatch& match) {
  if ((match.record_.tick + match.phase_) % ticksPerListing != 1) return;
  thread_local MemoryList out;
  const auto addAll = [&](const auto& list) { out.add(list.data(), list.capacity()); };

  out.clear();
  out.add(&match);
  addAll(match.visits_);
  addAll(match.record_.inputs);
  addAll(match.record_.words);
  for (const Visit& visit : firstPlayers(match.visits_)) {
    if (!visit.viewer_ || !visit.link_) continue;
    out.add(visit.link_);
    out.addExchanges(*visit.link_->connection_);
    out.addExchanges(visit.link_->channel_);
    out.addAcks(*visit.viewer_);
    if (!visit.inputs_) continue;
    out.add(visit.inputs_);
    addAll(visit.inputs_->last_);
    addAll(visit.inputs_->beforeLast_);
    addAll(visit.inputs_->buttons_);
  }
  visits_.assign(out);

  out.clear();
  const Roster& roster = match.simulation_.roster();
  addAll(roster.entries_);
  addAll(roster.players_);
  for (const Player* each : firstPlayers(roster.players_)) {
    const auto& player = static_cast<const Participant&>(*each);
    out.addBetween(&player, &player.budget);
    if (player.inputValue) out.add(static_cast<const std::byte*>(player.inputValue.get()));
  }
  out.addTick(match.simulation_.world());
  scene_.assign(out);

  out.clear();
  out.addSnapshots(match.replicator(), maxListedPlayers);
  snapshot_.assign(out);
}

}  // namespace matchwood::hosting
