// The game's features, each in a file of its name: what it declares, what it sets up in a match, and what it
// offers the others.
#pragma once

#include <matchwood/server/game.hpp>
#include <matchwood/server/match_stage.hpp>

#include "outpost/motion.hpp"
#include "outpost/vault.hpp"

namespace outpost {

using namespace std::chrono_literals;

/// Where survivors start. No enemy comes within its radius.
inline constexpr mw::Vec3 camp{100, 1.5F, 128};
inline constexpr float campRadius = 14;

void declareSquads(mw::Game& game);
void setUpSquads(mw::Match& match);
Plan& planOf(const mw::Player& player);

void declareInventory(mw::Game& game);
void setUpInventory(mw::Match& match, Vault& vault);

/// A match's way to the vault. Each call takes effect in a later tick.
struct Inventory {
  mw::Match& match;
  Vault& vault;

  /// Makes an item for a player.
  void give(const mw::Player& player, Item item) const;
  /// Uses one up and then runs `effect`, or else refuses.
  void spend(const mw::Player& player, Item item, const mw::Reply& reply, std::function<void()> effect) const;
};

void declareSurvivors(mw::Game& game);
void setUpSurvivors(mw::Match& match, Inventory inventory);
mw::Entity survivorOf(const mw::Player& player);
/// Whether its survivor is up, and near enough to touch that place.
bool canReach(const mw::Player& player, mw::Vec3 place);
void hurt(mw::Player& player, int damage);

void declareTerrain(mw::Game& game);
void setUpTerrain(mw::Match& match, Inventory inventory);

void declareVehicles(mw::Game& game);
void setUpVehicles(mw::Match& match);
void getOut(mw::Player& player);

void declareEnemies(mw::Game& game);
void setUpEnemies(mw::Match& match);

void declareWeapon(mw::Game& game);
void setUpWeapon(mw::Match& match, Inventory inventory);

void declareSigns(mw::Game& game);
void setUpSigns(mw::Match& match);

Controls playBot(mw::Player& bot);

}  // namespace outpost
