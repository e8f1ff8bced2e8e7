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
    : world_(world),
      types_(game.registry()),
      replicator_(world, game),
      codecContext_{.refs = &replicator_.messageRefs(sendsReferences(game))},
      onLastState_(std::move(onLastState)) {
  codecContext_.onRepair = onRepair;
  replicator_.onRepair(std::move(onRepair));
}

Viewer& Views::add(Participant& player, std::uint64_t epoch) {
  Viewer& viewer = replicator_.addViewer(
      {.player = player.isSpectator() ? PlayerId::None : player.id(), .team = player.teamId, .epoch = epoch});
  byPlayer_.emplace(player.id(), Entry{&viewer, &player, 0});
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
  auto& [viewer, whose, budget] = found->second;
  viewer->setTeam(player.teamId);
  if (std::exchange(budget, player.budget) != player.budget) viewer->setBudget(budget);
}

void Views::capture(std::uint64_t tick, const std::function<void()>& between) {
  if (position_) {
    for (const auto& [id, entry] : byPlayer_) {
      Participant& player = *entry.player;
      const bool chosen = position_->find(world_, player.focus) != nullptr;
      entry.viewer->setFocus(chosen ? player.focus : player.steered.character(world_, id, *position_));
    }
  }
  replicator_.capture(tick, between);
}

void Views::setInterest(const std::type_info& position, const Interest& interest) {
  replicator_.setInterest(position, interest);
  position_ = types_.typeOf(types_.componentOf(position, "setInterest()")).access;
}

void Views::addRule(RuleId id, std::function<bool(const Player&, Entity)> rule, std::source_location where) {
  const auto passes = [this, id, body = std::move(rule)](const Viewer& viewer, Entity entity) {
    if (lastAsked_.first != &viewer) lastAsked_ = {&viewer, byViewer_.at(&viewer)};
    return ask(id, [&] { return body(*lastAsked_.second, entity); });
  };
  replicator_.addRule(passes, id);
  ruleSources_[id] = {where};
}

void Views::addTeamRule(RuleId id, std::function<bool(TeamId, Entity)> rule, std::source_location where) {
  const auto passes = [this, id, body = std::move(rule)](TeamId team, Entity entity) {
    return ask(id, [&] { return body(team, entity); });
  };
  replicator_.addTeamRule(passes, id);
  ruleSources_[id] = {where, true};
}

void Views::removeRule(RuleId id) {
  replicator_.removeRule(id);
  ruleSources_.erase(id);
}

}  // namespace matchwood::hosting
