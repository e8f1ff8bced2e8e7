// What collections cost in CPU: chests that only those who opened them see, and large components at rest.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <map>
#include <matchwood/protocol/vectors.hpp>
#include <matchwood/replication/game_types.hpp>
#include <matchwood/replication/replicator.hpp>
#include <random>

namespace {

using namespace matchwood;

struct Place {
  Vec2 at;
};
struct Item {
  std::uint16_t kind = 0, count = 0;
};
struct Chest {
  std::vector<Item> items;
};
struct Hoard {
  std::vector<std::uint8_t> blob;
  Grid<std::uint8_t> tiles;
  std::map<int, int> counts;
};

/// A scene and its viewers, whose acks are three snapshots old.
class Scene {
 public:
  explicit Scene(std::uint32_t players, Audience ofChests = Audience::Everyone) {
    types_.replicate<Place>("place", {field("at", &Place::at).range(0, 1000).step(0.01)});
    types_.replicate<Chest>("chest",
                            {field("items", &Chest::items)
                                 .maxItems(60)
                                 .of({field("kind", &Item::kind), field("count", &Item::count)})},
                            ofChests);
    types_.replicate<Hoard>("hoard", {field("blob", &Hoard::blob).maxBytes(900'000),
                                      field("tiles", &Hoard::tiles).maxItems(256 * 256),
                                      field("counts", &Hoard::counts).maxItems(1000)});
    replicator.emplace(world, types_);
    for (std::uint32_t player = 1; player <= players; ++player) {
      world.spawn(Place{{500, 500}}, Owner{PlayerId{player}});
      clients_.push_back({&replicator->addViewer({.player = PlayerId{player}})});
    }
  }

  /// The median of nine rounds of two seconds, in microseconds for one capture and its snapshots.
  template <class Play>
  double microseconds(Play play) {
    constexpr int warmSnapshots = 900, snapshotsInRound = 60;
    for (int done = 0; done < warmSnapshots; ++done) step();
    std::array<double, 9> rounds{};
    for (double& round : rounds) {
      for (int done = 0; done < snapshotsInRound; ++done) {
        play();
        const std::clock_t start = std::clock();
        step();
        round += 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / snapshotsInRound;
      }
    }
    std::ranges::sort(rounds);
    return rounds[rounds.size() / 2];
  }

 private:
  struct Client {
    Viewer* viewer;
    std::uint64_t sent = 0, acked = 0;
    std::array<std::uint64_t, 3> sentBy{};
  };

  void step() {
    replicator->capture(2 * ++snapshot_);
    for (Client& client : clients_) {
      std::uint64_t& due = client.sentBy[snapshot_ % client.sentBy.size()];
      while (client.acked < due) client.viewer->acknowledge(++client.acked);
      client.viewer->prepare({});
      while (client.viewer->hasSnapshot()) client.viewer->writeSnapshot(++client.sent);
      due = client.sent;
    }
  }

  GameTypes types_;
  std::vector<Client> clients_;
  std::uint64_t snapshot_ = 0;

 public:
  World world;
  std::optional<Replicator> replicator;
};

enum class Hiding : std::uint8_t { Component, Entity, Rule };

/// Each of 40 walking players has opened a quarter of 200 chests, and one item changes at each snapshot.
double chests(Hiding hiding) {
  constexpr std::uint32_t players = 40;
  Scene scene{players, hiding == Hiding::Component ? Audience::Chosen : Audience::Everyone};
  std::mt19937 random{1};
  const auto number = [&] { return static_cast<std::uint16_t>(random()); };
  std::vector<Entity> all;
  while (all.size() < 200) {
    Chest chest;
    Viewers viewers;
    while (chest.items.size() < 40) chest.items.push_back({number(), number()});
    while (viewers.players.size() < players / 4) viewers.add(PlayerId{1U + number() % players});
    all.push_back(
        scene.world.spawn(Place{}, chest, viewers,
                          Visibility{hiding == Hiding::Entity ? Audience::Chosen : Audience::Everyone}));
  }
  if (hiding == Hiding::Rule) {
    scene.replicator->addRule([&](const Viewer& viewer, Entity entity) {
      const auto* viewers = scene.world.tryGet<Viewers>(entity);
      return !viewers || viewers->contains(viewer.player());
    });
  }
  return scene.microseconds([&] {
    scene.world.query<Place, With<Owner>>().each(
        [&](Place& place) { place.at.x += static_cast<float>(number() % 30) / 100; });
    scene.world.get<Chest>(all[number() % all.size()]).items[number() % 40].count = number();
  });
}

void printHoard(const char* name, const Hoard& hoard, void (*edit)(Hoard&)) {
  Scene scene{1};
  const Entity entity = scene.world.spawn(hoard);
  const double atRest = scene.microseconds([] {});
  const double edited = scene.microseconds([&] { edit(scene.world.get<Hoard>(entity)); });
  std::printf("%-28s %7.1f us a snapshot at rest, %7.1f with an edit in each\n", name, atRest, edited);
}

}  // namespace

int main() {
  constexpr double snapshotsPerSecond = 30;
  for (const auto& [name, hiding] : {std::pair{"contents for chosen viewers", Hiding::Component},
                                     {"chests for chosen viewers", Hiding::Entity},
                                     {"chests hidden by a rule", Hiding::Rule}}) {
    std::printf("%-28s %7.2f%% of a core\n", name, chests(hiding) * snapshotsPerSecond / 1e4);
  }
  Hoard counted;
  for (int key = 0; key < 1000; ++key) counted.counts[key] = key;
  printHoard("a map of 1,000 keys", counted, [](Hoard& hoard) { ++hoard.counts[500]; });
  printHoard("a grid of 256 x 256", {.tiles = {256, 256}}, [](Hoard& hoard) { ++hoard.tiles.at(99, 99); });
  printHoard("a blob of 900 kB", {.blob = std::vector<std::uint8_t>(900'000)},
             [](Hoard& hoard) { ++hoard.blob[450'000]; });
}
