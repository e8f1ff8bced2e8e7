#include "host/views.hpp"

namespace matchwood::hosting {
namespace {

bool sendsReferences(const Game& game) {
  return std::ranges::any_of(game.declared().messages, [](const MessageType& type) {
    return type.hasReferences && type.options.from != Sender::Client;
  });
}

}  // namespace

Views::Views(World& world, const Game& game, std::function<void(const FieldInfo&, Repair)> onRepair,
             std::function<void()> onLastState)
    : replicator_(world, game),
      codecContext_{.refs = &replicator_.messageRefs(sendsReferences(game))},
      onLastState_(std::move(onLastState)) {
  codecContext_.onRepair = onRepair;
  replicator_.onRepair(std::move(onRepair));
}

Viewer& Views::add(const Participant& player, std::uint64_t epoch) {
  Viewer& viewer = replicator_.addViewer(
      {.player = player.isSpectator() ? PlayerId::None : player.id(), .team = player.teamId, .epoch = epoch});
  byPlayer_.emplace(player.id(), Entry{&viewer, 0});
  byViewer_.emplace(&viewer, &player);
  update(player);
  return viewer;
}

void Views::remove(PlayerId player) {
  Viewer& viewer = *byPlayer_.extract(player).mapped().viewer;
  byViewer_.erase(&viewer);
  lastAsked_ = {};
  replicator_.removeViewer(viewer);
}

void Views::update(const Participant& player) {
  const auto found = byPlayer_.find(player.id());
  if (found == byPlayer_.end()) return;
  auto& [viewer, budget] = found->second;
  viewer->setTeam(player.teamId);
  viewer->setFocus(player.focus);
  if (std::exchange(budget, player.budget) != player.budget) viewer->setBudget(budget);
}

void Views::setRule(std::function<bool(const Player&, Entity)> rule) {
  if (!rule) return replicator_.setRule({});
  replicator_.setRule([this, body = std::move(rule)](const Viewer& viewer, Entity entity) {
    if (lastAsked_.first != &viewer) lastAsked_ = {&viewer, byViewer_.at(&viewer)};
    return body(*lastAsked_.second, entity);
  });
}

}  // namespace matchwood::hosting
