// A game that uses all that a checkpoint holds. Whatever it can observe, and in whatever order, goes into a
// digest.
#pragma once

#include "checkpoints/rig.hpp"
#include "matchwood/server/lag_compensation.hpp"

namespace checkpoints::jungle {

struct Beast {
  float x = 0;
  mw::Entity prey;  // often stale
};
struct Marked {};
struct Swarm {};
struct Pouch {
  std::string label;
  std::vector<int> seeds;
  std::map<mw::Entity, std::string> met;
  std::variant<int, std::string> charm;
  std::optional<double> luck;
};
/// Its move may throw, so tables hold it by pointer.
struct Boulder {
  Boulder() = default;
  Boulder(const Boulder& other) : weight{other.weight} {}
  Boulder& operator=(const Boulder&) = default;
  int weight = 0;
};
struct Shadow {
  std::unique_ptr<std::uint32_t> index;
};
struct Keys {
  int turn = 0;
};
struct Roar {
  mw::Entity from;
  int loudness = 0;
};
struct Hatch {
  std::string label;
  mw::Entity near;
};
struct Purse {
  int coins = 0;
};
struct Log {
  std::uint64_t digest = 0;
  mw::TimerId drum = mw::TimerId::None;
  mw::Entity landmark;  // of the root

  void note(std::uint64_t value) { digest = (digest ^ value) * 0x100000001B3U + 1; }
  void note(mw::Entity entity) { note(entity.id()); }
  void note(const std::string& text) {
    for (const char letter : text) note(static_cast<std::uint64_t>(letter));
  }
};
struct Late {
  int calls = 0;
};
struct Landmark {
  mw::Entity entity;
};
using Past = mw::LagCompensation<Beast, Boulder>;

inline mw::Entity anyBeast(mw::World& world) {
  std::vector<mw::Entity> all;
  world.query<mw::With<Beast>>().each([&](mw::Entity each) { all.push_back(each); });
  return all.empty() ? mw::Entity{} : all[world.random().integer(0, std::ssize(all) - 1)];
}

inline void meddle(mw::Match& match, mw::World& world, Log& log) {
  mw::Random& random = world.random();
  const mw::Entity one = anyBeast(world);
  const mw::Entity born = world.spawn(Beast{static_cast<float>(random.unit()), one});
  if (!one) return;
  mw::Player* player =
      match.players().empty() ? nullptr : match.players()[random.integer(0, std::ssize(match.players()) - 1)];
  const int number = static_cast<int>(random.integer(0, 99));
  switch (random.integer(0, 13)) {
    case 0:
      world.addComponent<Marked>(one);
      break;
    case 1:
      world.removeComponent<Marked>(one);
      break;
    case 2:
      world.addComponent(one, Pouch{"p", {number, 2}, {{born, "friend"}}, std::to_string(number), 0.5});
      break;
    case 3:
      world.addComponent(born, Boulder{});
      world.get<Boulder>(born).weight = number;
      break;
    case 4:
      world.addComponent(one, Shadow{std::make_unique<std::uint32_t>(one.index())});
      break;
    case 5:
      world.setParent(born, one);
      break;
    case 6:
      log.note(static_cast<std::uint64_t>(world.uidOf(one)));
      break;
    case 7:
      match.after(number * 30ms, Hatch{"egg", one});
      break;
    case 8:
      match.cancel(std::exchange(log.drum, match.every(0.25s, Hatch{"drum"})));
      break;
    case 9:
      if (player) player->steer(one);
      break;
    case 10:
      if (player) player->control(born);
      break;
    case 11:
      if (player) player->setTeam(static_cast<mw::TeamId>(number % 3));
      break;
    case 12:
      if (player) player->setFocus(one);
      break;
    default:
      world.addComponent(one, mw::Viewers{{ann}});
      world.addComponent(one, mw::Visibility{mw::Audience::Chosen, false, true});
  }
  world.events().send(Roar{one, number});
  while (world.query<mw::With<Beast>>().size() > 40) world.despawn(anyBeast(world));
}

inline void observe(mw::Match& match, mw::World& world, Log& log) {
  log.note(world.time().tick);
  log.note(static_cast<std::uint64_t>(world.parent()->alive(log.landmark)));
  world.query<const Beast>().each([&](mw::Entity each, const Beast& beast) {
    for (const mw::Entity entity : {each, beast.prey, world.parentOf(each)}) log.note(entity);
    log.note(static_cast<std::uint64_t>(beast.x * 1e6F) + (world.alive(beast.prey) ? 1 : 0));
    log.note(static_cast<std::uint64_t>(world.existingUid(each).value_or(mw::Uid{})));
    for (const mw::Entity child : world.childrenOf(each)) log.note(child);
    if (const auto* keys = world.tryGet<Keys>(each)) log.note(keys->turn);
    if (const auto* shadow = world.tryGet<Shadow>(each))
      log.note(shadow->index ? *shadow->index : each.index());
    if (const auto* pouch = world.tryGet<Pouch>(each))
      log.note(pouch->label + std::get<1>(pouch->charm) + pouch->met.begin()->second);
  });
  for (mw::Player* player : match.players()) {
    log.note(player->entity());
    log.note(player->name() + player->info().data.at("rank"));
    log.note(player->queuedBytes() + static_cast<std::uint64_t>(player->team()) + player->input<Keys>().turn +
             (player->connected() ? 8 : 0) + (player->inputIsFresh() ? 16 : 0));
    if (auto* purse = std::any_cast<Purse>(&player->state)) log.note(++purse->coins);
    if (auto* title = std::any_cast<std::string>(&player->state)) log.note(*title);
    world.get<Past>().each(*player, [&](mw::Entity each, const Beast& beast, const Boulder& boulder) {
      log.note(each.id() + static_cast<std::uint64_t>(beast.x * 1e6F) + boulder.weight);
    });
  }
}

inline void addCommands(mw::Match& match, mw::World& world, Log& log) {
  const auto on = [&](const char* name, const std::function<void()>& work) {
    match.onCommand(name, [work](const std::string&) { return work(), std::string{}; });
  };
  on("look", [&] { observe(match, world, log); });
  on("peak", [&] {
    for (int each = 0; each < 1500; ++each) log.note(world.spawn(Swarm{}));
  });
  on("cull",
     [&] { world.query<mw::With<Swarm>>().each([&](mw::Entity each) { world.commands().despawn(each); }); });
  on("reload", [&] {
    mw::SceneSerializer serializer = mw::serializerFor(match);
    serializer.skip<Past, Log>();
    serializer.load(serializer.save());
  });
  on("pause", [&] { world.pause(); });
  on("resume", [&] { world.resume(); });
  on("visit", [&] {
    const auto cave = world.createScene("cave");
    log.note(cave->random()());
    cave->dispose();
  });
  on("late", [&] {
    if (!world.tryGet<Late>()) world.bindResource(Late{});
    log.note(++world.get<Late>().calls);
  });
  on("job", [&] { match.startJob([] {}, [&](const mw::JobResult& result) { log.note(result.text); }); });
  on("fail", [] { throw std::runtime_error{"no"}; });
}

inline void setUp(mw::Match& match) {
  mw::World& world = match.world();
  Log& log = world.bindResource(Log{});
  mw::compensateLag<Beast, Boulder>(match);
  addCommands(match, world, log);
  match.onCreate([&] {
    log.landmark = world.get<const Landmark>().entity;
    world.spawn(Beast{});
  });
  match.onRestore([&] {
    world.query<Shadow>().each([](mw::Entity each, Shadow& shadow) {
      shadow.index = std::make_unique<std::uint32_t>(each.index());
    });
  });
  match.onStart([&] { log.note(match.tick()); });
  match.onJoin([](mw::Player& player) {
    player.spawn(Beast{});
    player.state = player.id() == ann ? std::any{Purse{}} : std::any{std::string{"sir"}};
  });
  match.onTimer<Hatch>([&](const Hatch& hatch) { log.note(hatch.label + std::to_string(hatch.near.id())); });
  const mw::TimerId rain = match.every(0.35s, [&] { log.note(match.tick()); });
  match.after(9s, [&match, rain] { match.cancel(rain); });
  match.after(2s, Hatch{"first"});

  // These come before the system that makes their work, so they have a backlog whenever a tick ends.
  world.registerSystem([&](mw::EventReader<Roar> roars) {
    for (const Roar& roar : roars) log.note(roar.from.id() + roar.loudness);
  });
  world.registerSystem([&](mw::Query<mw::With<Beast>, mw::Spawned> born,
                           mw::Query<mw::With<Marked>, mw::Entered> in,
                           mw::Query<mw::With<Beast>, mw::Exited> out) {
    const auto note = [&](mw::Entity each) { log.note(each); };
    born.each(note);
    in.each(note);
    out.each(note);
  });
  world.registerSystem("drift",
                       [](mw::Query<Beast> beasts) { beasts.each([](Beast& beast) { beast.x += 0.1F; }); });
  world.registerSystem("meddle", meddle);
  world.registerSystem("observe", observe);
}

inline mw::Game game() {
  using mw::field;
  mw::Game game{"jungle", {.ticksPerSecond = 10}};
  game.replicate<Beast>("beast", {field("x", &Beast::x).range(0, 100)});
  game.hash<Beast>("hunt", {field("prey", &Beast::prey)});
  game.replicate<Marked>("marked");
  game.save<Swarm>("swarm");
  game.save<Pouch>("pouch",
                   {field("label", &Pouch::label), field("seeds", &Pouch::seeds), field("met", &Pouch::met),
                    field("charm", &Pouch::charm), field("luck", &Pouch::luck)});
  game.save<Boulder>("boulder", {field("weight", &Boulder::weight)});
  game.rebuild<Shadow>("shadow");
  game.input<Keys>({field("turn", &Keys::turn).range(0, 3)});
  game.saveEvent<Roar>("roar", {field("from", &Roar::from), field("loudness", &Roar::loudness)});
  game.timer<Hatch>("hatch", {field("label", &Hatch::label), field("near", &Hatch::near)});
  game.savePlayerState<Purse>("purse", {field("coins", &Purse::coins)});
  game.savePlayerState<std::string>("title");
  game.saveState<Log>(
      "log", {field("digest", &Log::digest), field("drum", &Log::drum), field("landmark", &Log::landmark)});
  game.saveState<Late>("late", {field("calls", &Late::calls)});
  game.onStart([](mw::World& root) { root.bindResource(Landmark{root.spawn(Swarm{})}); });
  game.match("jungle", {.minPlayers = 2, .checkpoints = true}, setUp);
  return game;
}

/// Makes up what enters a match.
class Script {
 public:
  explicit Script(std::uint64_t seed) : random_{seed} {}

  mw::TickRecord next(const Rig& rig) {
    mw::TickRecord record;
    const auto command = [&](const char* name, double chance) {
      if (random_.chance(chance)) record.events.emplace_back(record::Command{0, name, {}});
    };
    const std::uint64_t tick = rig.simulation.tick() + 1;
    if (std::exchange(jobRuns_, false)) record.events.emplace_back(record::JobDone{++jobs_, {true, "done"}});
    const std::span<mw::Player* const> players = rig.simulation.roster().players();
    if (players.size() < 4 && random_.chance(0.15)) {
      record.events.emplace_back(record::Join{
          mw::PlayerId{++joined_},
          {.name = "n" + std::to_string(tick), .data = {{"rank", "7"}}, .spectator = joined_ % 5 == 0}});
    }
    for (const mw::Player* player : players) {
      const mw::PlayerId id = player->id();
      if (random_.chance(0.02)) record.events.emplace_back(record::Drop{id});
      if (random_.chance(0.2)) record.events.emplace_back(record::Resume{id});
      if (random_.chance(0.05)) record.events.emplace_back(record::Queued{id, tick * 1000});
      if (random_.chance(0.01)) record.events.emplace_back(record::Leave{id, mw::EndReason::Left});
      if (random_.chance(0.3)) continue;
      record.inputs.push_back({id, static_cast<std::uint32_t>(record.words.size()),
                               tick * 256 - std::min<std::uint64_t>(tick * 256, random_.integer(0, 1200)),
                               random_.chance(0.8)});
      record.words.push_back(static_cast<mw::Word>(random_.integer(0, 3)));
    }
    if (random_.chance(0.1)) record.events.emplace_back(record::Pause{random_.chance(0.15)});
    // Slots are trimmed in every 80th tick.
    command("peak", tick % 130 == 20 ? 1 : 0);
    command("cull", tick % 130 == 25 ? 1 : 0);
    command("look", 0.3);
    command("reload", 0.005);
    command("pause", 0.01);
    command("resume", 0.2);
    command("visit", 0.03);
    command("late", 0.02);
    command("fail", 0.02);
    jobRuns_ = random_.chance(0.03);
    command("job", jobRuns_ ? 1 : 0);
    return record;
  }

 private:
  mw::Random random_;
  std::uint32_t joined_ = 0;
  std::uint64_t jobs_ = 0;
  bool jobRuns_ = false;
};

}  // namespace checkpoints::jungle
