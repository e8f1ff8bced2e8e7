// Backpacks and chests. The vault has the items. Each change is a job there, whose result is a new picture of
// the backpack and the chest, so a match never holds an item that it could save, lose or bring back.
#include "features.hpp"

namespace outpost {
namespace {

/// How many of each item this match has made. It goes back in time with the match.
struct Yields {
  std::map<Item, std::int64_t> counts;
};

/// Runs in a job, and gives a refusal or nothing.
using Change =
    std::function<std::string(const std::string& job, const std::string& backpack, const std::string& chest)>;

std::string backpackOf(const mw::Player& player) { return "backpack/" + player.info().userId; }

/// A world has chests of its own. Matches that end share one set, so that nothing in those is lost.
std::string holderOf(const mw::Match& match, const Chest& chest) {
  return "chest/" + std::to_string(chest.number) + '/' + match.setup().key;
}

constexpr std::size_t pictureSize = 2 * slotCount;

std::string pictureOf(const Slots& slots) {
  std::string text;
  for (const Stack stack : slots)
    text += {static_cast<char>('a' + static_cast<int>(stack.item)), static_cast<char>('a' + stack.count)};
  return text;
}

Slots slotsIn(std::string_view picture) {
  Slots slots;
  for (std::size_t slot = 0; slot < slots.size(); ++slot)
    slots[slot] = {static_cast<Item>(picture.at(2 * slot) - 'a'), picture.at(2 * slot + 1) - 'a'};
  return slots;
}

/// `chest` may be null, and `reply` empty.
void transact(Inventory inventory, const mw::Player& player, mw::Entity chest, Change change,
              const mw::Reply& reply, std::function<void()> effect = {}) {
  mw::World& world = inventory.match.world();
  auto work = [&vault = inventory.vault, act = std::move(change), backpack = backpackOf(player),
               holder = chest ? holderOf(inventory.match, world.get<const Chest>(chest))
                              : ""](const mw::JobId& job) {
    const std::string refusal = act ? act(job.text, backpack, holder) : "";
    return pictureOf(vault.read(backpack)) + pictureOf(vault.read(holder)) + refusal;
  };
  auto done = [&world, self = survivorOf(player), chest, reply,
               then = std::move(effect)](const mw::JobResult& result) {
    if (!result.ok) return reply.refuse("The items cannot be reached just now");
    const std::string_view text = result.text;
    if (auto* backpack = world.tryGet<Backpack>(self)) backpack->slots = slotsIn(text);
    if (chest) world.get<Contents>(chest).slots = slotsIn(text.substr(pictureSize));
    if (text.size() > 2 * pictureSize) return reply.refuse(text.substr(2 * pictureSize));
    if (then) then();
    reply.send(Done{});
  };
  inventory.match.startJob(std::move(work), std::move(done));
}

void openChest(Inventory inventory, const mw::Player& player, mw::Entity chest, const mw::Reply& reply) {
  mw::World& world = inventory.match.world();
  if (!world.has<Chest>(chest) || !canReach(player, world.get<const Body>(chest).at))
    return reply.refuse("No chest is in reach");
  transact(inventory, player, chest, {}, reply,
           [&world, chest, id = player.id()] { world.get<mw::Viewers>(chest).add(id); });
}

void shiftStack(Inventory inventory, const mw::Player& player, const Shift& shift, const mw::Reply& reply) {
  const auto* viewers = inventory.match.world().tryGet<const mw::Viewers>(shift.chest);
  if (!viewers || !viewers->contains(player.id())) return reply.refuse("Open the chest first");
  const auto move = [&vault = inventory.vault, shift](const auto& job, const auto& backpack,
                                                      const auto& chest) {
    return vault.move(job, shift.item, shift.take ? chest : backpack, shift.slot,
                      shift.take ? backpack : chest);
  };
  transact(inventory, player, shift.chest, move, reply);
}

void closeChests(mw::Query<const Body, mw::Viewers, mw::With<Chest>> chests, mw::Match& match) {
  chests.each([&](const Body& chest, mw::Viewers& viewers) {
    std::erase_if(viewers.players, [&](mw::PlayerId id) {
      return !match.player(id) || !canReach(*match.player(id), chest.at);
    });
  });
}

}  // namespace

void Inventory::give(const mw::Player& player, Item item) const {
  if (player.isBot()) return;
  const std::int64_t number = ++match.world().get<Yields>().counts[item];
  const auto make = [&items = vault, source = match.id(), number, item](const auto& job, const auto& backpack,
                                                                        const auto&) {
    return items.yield(job, source, number, item, backpack);
  };
  transact(*this, player, {}, make, {});
}

void Inventory::spend(const mw::Player& player, Item item, const mw::Reply& reply,
                      std::function<void()> effect) const {
  const auto use = [&items = vault, item](const auto& job, const auto& backpack, const auto&) {
    return items.spend(job, item, backpack);
  };
  transact(*this, player, {}, use, reply, std::move(effect));
}

void declareInventory(mw::Game& game) {
  game.replicate<Backpack>("backpack", backpackFields, mw::Audience::Owner);
  game.replicate<Chest>("chest", chestFields);
  game.replicate<Contents>("contents", contentsFields, mw::Audience::Chosen);
  game.hashState<Yields>("yields", {mw::field("counts", &Yields::counts)});
  game.request<Open, Done>("open", openFields, {}, {.perSecond = 2, .burst = 8});
  game.request<Shift, Done>("shift", shiftFields, {}, {.perSecond = 5, .burst = 20});
}

void setUpInventory(mw::Match& match, Vault& vault) {
  const Inventory inventory{match, vault};
  mw::World& world = match.world();
  world.bindResource(Yields{});
  match.onCreate([&world] {
    int number = 0;
    for (mw::Vec3 at : {camp, mw::Vec3{160, 0, 128}, mw::Vec3{200, 0, 200}}) {
      at.y = groundAt(world.get<Terrain>(), at);
      world.spawn(Body{at}, Chest{++number}, Contents{}, mw::Viewers{});
    }
  });
  match.onJoin([inventory](mw::Player& player) {
    if (!player.isBot()) transact(inventory, player, {}, {}, {});
  });
  // There is nothing to save. A guest's id never comes back, unless it is only changing matches.
  match.onLeave([&match, &vault](mw::Player& player, mw::EndReason reason) {
    if (player.info().guest && !player.isBot() && reason != mw::EndReason::Moved)
      match.startJob([&vault, backpack = backpackOf(player)] { vault.discard(backpack); });
  });
  match.onRequest<Open>([inventory](mw::Player& player, const Open& open, const mw::Reply& reply) {
    openChest(inventory, player, open.chest, reply);
  });
  match.onRequest<Shift>(std::bind_front(shiftStack, inventory));
  world.registerSystem("close chests", closeChests);
}

}  // namespace outpost
