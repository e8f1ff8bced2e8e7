#include "outpost/game.hpp"

#include "features.hpp"

namespace outpost {
namespace {

void setUp(mw::Match& match, Vault& vault) {
  const Inventory inventory{match, vault};
  match.fillWithBots({.players = 4}, playBot);
  mw::runStage(match, step);

  // Hooks and systems run in this order.
  setUpTerrain(match, inventory);
  setUpSquads(match);
  setUpSurvivors(match, inventory);
  setUpInventory(match, vault);
  setUpVehicles(match);
  setUpWeapon(match, inventory);
  setUpEnemies(match);
  setUpSigns(match);
}

}  // namespace

mw::Game makeGame(Services& services) {
  mw::Game game{"outpost", {.ticksPerSecond = ticksPerSecond}};
  game.authenticate(std::bind_front(&SignIn::check, &services.signIn));

  game.replicate<Body>("body", bodyFields);
  game.predict<Body>();
  mw::declareStage<Body>(game);
  game.input<Controls>(controlFields);
  mw::shareInput<Controls>(game, moveFields);
  for (const auto declare : {declareTerrain, declareSquads, declareSurvivors, declareInventory,
                             declareVehicles, declareWeapon, declareEnemies, declareSigns})
    declare(game);

  // A player who is alone plays with bots, while the search for company widens.
  const mw::MatchRules rules{.seats = 40,
                             .minPlayers = 4,
                             .snapshotInterval = 3,
                             .checkpoints = true,
                             .persistent = true,
                             .rating = mw::RatingRule{.within = 150, .perSecond = 10, .limit = 800}};
  game.match("outpost", rules, [&services](mw::Match& match) { setUp(match, services.vault); });
  return game;
}

}  // namespace outpost
