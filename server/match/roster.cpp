#include "match/roster.hpp"

#include <algorithm>

namespace matchwood::hosting {

Participant& Roster::add(std::unique_ptr<Participant> participant) {
  Participant& added = *participant;
  entries_.insert(std::ranges::lower_bound(entries_, added.playerId, {}, &Entry::id),
                  {added.playerId, std::move(participant)});
  std::vector<Player*>& list = added.about.spectator ? spectators_ : players_;
  list.insert(std::ranges::lower_bound(list, added.playerId, {}, &Player::id), &added);
  return added;
}

void Roster::unlist(Participant& participant) {
  std::erase(participant.about.spectator ? spectators_ : players_, &participant);
}

void Roster::erase(PlayerId player) {
  entries_.erase(std::ranges::lower_bound(entries_, player, {}, &Entry::id));
}

Participant* Roster::find(PlayerId player) const {
  const auto found = std::ranges::lower_bound(entries_, player, {}, &Entry::id);
  return found != entries_.end() && found->id == player ? found->participant.get() : nullptr;
}

const void* Roster::inputOf(PlayerId player) const {
  const Participant* owner = find(player);
  return owner ? owner->inputValue.get() : nullptr;
}

void Roster::applyInputs(const InputType& type, const TickRecord& record, const EntityRefs& refs,
                         World& world) {
  for (const record::Input& applied : record.inputs) {
    Participant* player = find(applied.player);
    if (!player || !player->inputValue) continue;
    type.codec.fromWords(record.words.data() + applied.firstWord, player->inputValue.get(), &refs);
    player->inputTick = record.tick;
    player->viewTime = applied.viewTime;
    player->freshInput = applied.fresh;
  }
  for (Player* each : players_) {
    auto& player = static_cast<Participant&>(*each);
    if (player.inputTick == record.tick || player.inputTick == 0) continue;
    type.access->clear(player.inputValue.get());
    player.inputTick = 0;
    player.freshInput = false;
  }
  type.access->spread(world, *this);
}

}  // namespace matchwood::hosting
