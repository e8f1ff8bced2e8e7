// The match type "frontier": four teams salvage drones on a field too large to send, and carry it home.
#include "arena/frontier.hpp"
#include "motion.hpp"

namespace arena {
namespace {

using Frontier = Motion<Place, static_cast<int>(frontierSize)>;

constexpr int frontierDrones = 10'000;
constexpr float salvageReach = 3;
constexpr float baseReach = 10;
/// Pilots take turns to look for drones, which is cheaper than keeping a spatial index.
constexpr std::uint64_t ticksBetweenSearches = 15;

/// False when there is no room for it.
bool stow(Inventory& inventory, Salvage kind) {
  auto stack = std::ranges::find(inventory.items, kind, &Stack::kind);
  if (stack == inventory.items.end()) stack = inventory.items.insert(stack, {kind, 0});
  if (stack->count == maxStack) return false;
  ++stack->count;
  return true;
}

/// A salvaged drone is replaced somewhere else, so their number stays the same.
void salvageDrones(mw::Query<const Place, Inventory, const mw::Owner, mw::Without<Away>> pilots,
                   mw::Query<const Place, mw::With<Drone>> drones, mw::World& world, const mw::Time& time) {
  std::vector<mw::Entity> taken;
  pilots.each([&](const Place& at, Inventory& inventory, const mw::Owner& owner) {
    if ((time.tick + static_cast<std::uint64_t>(owner.player)) % ticksBetweenSearches != 0) return;
    drones.each([&, at](mw::Entity drone, const Place& droneAt) {
      if (squaredDistance(at, droneAt) >= salvageReach * salvageReach || std::ranges::count(taken, drone) > 0)
        return;
      if (stow(inventory, static_cast<Salvage>(drone.index() % salvageKinds))) taken.push_back(drone);
    });
  });
  for (const mw::Entity drone : taken) {
    world.commands().despawn(drone);
    Frontier::spawnDrone(world.commands(), world.random());
  }
}

void deliverSalvage(mw::Query<const Place, const Base> bases,
                    mw::Query<const Place, const Settler, Inventory, Pilot> pilots, Standings& standings) {
  bases.each([&](const Place& home, const Base& base) {
    pilots.each([&](const Place& at, const Settler& settler, Inventory& inventory, Pilot& pilot) {
      if (settler.team != base.team || squaredDistance(at, home) >= baseReach * baseReach) return;
      int& teamScore = standings.scores.at(base.team - 1);
      for (const Stack& stack : std::exchange(inventory.items, {})) {
        pilot.score = std::min(pilot.score + stack.count, maxScore);
        teamScore = std::min(teamScore + stack.count, maxScore);
      }
    });
  });
}

/// The team of the player's party, or else the smallest.
int teamFor(const mw::Player& joining) {
  std::array<int, teamCount> sizes{};
  for (const mw::Player* other : joining.match().players()) {
    const int team = static_cast<int>(other->team());
    if (team == 0) continue;
    if (joining.info().party != 0 && other->info().party == joining.info().party) return team;
    ++sizes.at(team - 1);
  }
  return static_cast<int>(std::ranges::min_element(sizes) - sizes.begin()) + 1;
}

/// Far enough from the edges that all of a pilot's view is on the field.
Place inland(mw::Random& random) {
  const auto axis = [&] {
    return static_cast<float>(random.uniform(sightRadius, frontierSize - sightRadius));
  };
  return {axis(), axis()};
}

void spawnSettler(mw::Player& player) {
  const int team = teamFor(player);
  player.setTeam(static_cast<mw::TeamId>(team));
  const std::string name = player.name().empty()
                               ? "Pilot " + std::to_string(static_cast<std::uint32_t>(player.id()))
                               : player.name();
  player.spawn(inland(player.match().world().random()), Pilot{}, Settler{name, team}, Inventory{});
}

void relayChat(mw::Player& from, const Say& say) {
  if (say.text.empty()) return;
  mw::Match& match = from.match();
  const Chat chat{from.id(), match.world().get<Settler>(from.entity()).name, say.text, say.teamOnly};
  say.teamOnly ? match.sendToTeam(from.team(), chat) : match.sendToAll(chat);
}

void populateFrontier(mw::World& world) {
  for (int drone = 0; drone < frontierDrones; ++drone) Frontier::spawnDrone(world, world.random());
  for (int team = 1; team <= teamCount; ++team) {
    world.spawn(Frontier::anywhere(world.random()), Base{team}, mw::Team{static_cast<mw::TeamId>(team)},
                mw::Visibility{.audience = mw::Audience::Team, .always = true});
  }
}

}  // namespace

void declareFrontier(mw::Game& game) {
  game.replicate<Place>("place", placeFields());
  game.predict<Place>();
  game.replicate<Settler>("settler", settlerFields());
  game.replicate<Inventory>("inventory", inventoryFields(), mw::Audience::Owner);
  game.replicate<Base>("base", baseFields());
  game.replicateState<Standings>("standings", standingsFields());
  game.message<Say>("say", sayFields(), {.from = mw::Sender::Client, .perSecond = 1, .burst = 5});
  game.message<Chat>("chat", chatFields(), {.from = mw::Sender::Server});
}

void setUpFrontier(mw::Match& match) {
  mw::World& world = match.world();
  world.bindResource(Standings{});
  match.onCreate([&world] { populateFrontier(world); });
  match.setInterest<Place>({.radius = sightRadius});
  match.onJoin(spawnSettler);
  match.onMessage<Say>(relayChat);
  parkDroppedPilots(match);

  world.registerSystem("move pilots", Frontier::movePilots);
  world.registerSystem("steer drones", Frontier::steerDrones);
  world.registerSystem("salvage drones", salvageDrones);
  world.registerSystem("deliver salvage", deliverSalvage);
}

}  // namespace arena
