// replica-streams SEED: plays a random world through the real replicator over bad links. It prints, as lines
// of JSON, each packet and what the C++ replica made of it, for the TypeScript replica to be held against.
#include <cmath>
#include <deque>
#include <iostream>
#include <map>
#include <matchwood/ecs/world.hpp>
#include <matchwood/protocol/packing.hpp>
#include <matchwood/replication/game_types.hpp>
#include <matchwood/replication/replica.hpp>
#include <matchwood/replication/replicator.hpp>
#include <random>

#include "support/every_type.hpp"

namespace {

using namespace matchwood;
using every_type::Hoard;

enum class Mood : std::uint8_t { Calm, Wary, Wild };
struct Spot {
  float x = 0, y = 0;
};
struct Numbers {
  bool on = false;
  int small = 0;
  std::uint32_t whole = 0;
  Mood mood = Mood::Calm;
  std::int64_t debt = 0;
  std::uint64_t key = 0;
  float single = 0, heading = 0;
  double twice = 0;
};
struct Body {
  Vec3 at;
  Quat turn;
  std::array<Quat, 2> wheels;
};
struct Pose {
  Quat exact;
  std::vector<Quat> joints;
};
struct Item {
  std::string label;
  int count = 0;
};
struct Bag {
  std::vector<Item> items;
};
struct Name {
  std::string text;
};
struct Target {
  Entity entity;
};
struct Burning {};
struct Round {
  int number = 0;
  std::vector<std::uint32_t> scores;
};
/// It is predicted, so its exact copy has no boxes.
struct Kit {
  std::map<std::uint8_t, float> cooldowns;
  std::optional<Quat> aim;
  std::variant<float, std::string> stance;
};
struct Chest {
  std::vector<int> loot;
};

/// It has more groups than can have a course.
struct Glider {
  Vec3 at;
  Quat turn;
  float heading = 0;
  Quat fine, coarse, finest;
};
/// It has a course, and words that are not always in use.
struct Banner {
  double x = 0;
  Quat fine;
  std::string text;
};

GameTypes everyKind() {
  GameTypes types;
  types.replicate<Spot>(
      "spot", {field("x", &Spot::x).range(-100.005, 300).step(0.01), field("y", &Spot::y).range(0, 200)});
  types.replicate<Numbers>(
      "numbers",
      {field("on", &Numbers::on), field("small", &Numbers::small).range(-5, 90),
       field("whole", &Numbers::whole), field("mood", &Numbers::mood).labels({"calm", "wary", "wild"}),
       field("debt", &Numbers::debt), field("key", &Numbers::key), field("single", &Numbers::single),
       field("heading", &Numbers::heading).angle(360), field("twice", &Numbers::twice)});
  types.replicate<Body>(
      "body", {field("at", &Body::at).range(-500, 500).step(0.05), field("turn", &Body::turn).step(0.001),
               field("wheels", &Body::wheels).step(0.02)});
  types.replicate<Pose>("pose",
                        {field("exact", &Pose::exact), field("joints", &Pose::joints).maxItems(3).step(0.01)},
                        Audience::Team);
  const Fields<Item> item{field("label", &Item::label).maxBytes(9),
                          field("count", &Item::count).range(0, 99)};
  types.replicate<Bag>("bag", {field("items", &Bag::items).maxItems(5).of(item)}, Audience::Owner);
  types.replicate<Name>("name", {field("text", &Name::text).maxBytes(150)});
  types.replicate<Target>("target", {field("entity", &Target::entity)});
  types.replicate<Burning>("burning");
  types.replicateState<Round>(
      "round", {field("number", &Round::number), field("scores", &Round::scores).maxItems(1000)});
  types.replicate<Hoard>("hoard", every_type::hoardFields());
  types.replicate<Kit>(
      "kit", {field("cooldowns", &Kit::cooldowns).maxItems(4), field("aim", &Kit::aim).step(0.01),
              field("stance", &Kit::stance).oneOf(as<float>("lean"), as<std::string>("named").maxBytes(70))});
  types.replicate<Chest>("chest", {field("loot", &Chest::loot).maxItems(600)}, Audience::Chosen);
  types.replicate<Glider>(
      "glider",
      {field("at", &Glider::at).range(-500, 500).step(0.05), field("turn", &Glider::turn).step(0.002),
       field("heading", &Glider::heading).angle(1000), field("fine", &Glider::fine).step(1e-5),
       field("coarse", &Glider::coarse).step(0.25), field("finest", &Glider::finest).step(1e-6)});
  types.replicate<Banner>(
      "banner", {field("x", &Banner::x).range(-2e6, 2e6).step(0.001), field("fine", &Banner::fine).step(1e-5),
                 field("text", &Banner::text).maxBytes(9)});
  types.predict<Kit>();
  types.predict<Spot>();
  return types;
}

TypeInfo laidOut(TypeInfo type, Layout layout) {
  const std::uint32_t boxes = type.root.boxes;
  layOut(type.root, layout);
  if (type.root.boxes != boxes) type.defaults = Quantized::blank(type.root);
  return type;
}

/// Each component is an input and a message too.
std::shared_ptr<const Schema> schemaOf(const GameTypes& types) {
  Schema schema{.game = "streams", .components = types.components()};
  for (const TypeInfo& type : types.components()) {
    schema.inputs.push_back(laidOut(type, Layout::Flat));
    schema.messages.push_back({laidOut(type, Layout::Boxed), true, true});
  }
  return std::make_shared<Schema>(std::move(schema));
}

void printList(std::ostream& out, const auto& items, const auto& print) {
  const char* separator = "";
  out << '[';
  for (const auto& item : items) {
    out << std::exchange(separator, ",");
    print(item);
  }
  out << ']';
}

void printBytes(std::span<const std::uint8_t> bytes) {
  printList(std::cout, bytes, [](int byte) { std::cout << byte; });
}

void printPacked(const FieldView& value) {
  std::vector<std::uint8_t> bytes(packedBits(value.info(), value.at()) / 8 + 1);
  BitWriter out{bytes};
  pack(value.info(), value.at(), out);
  printBytes(out.finish());
}

/// Sets and blobs are lists, and a map is a list of keys with values.
void printValue(const FieldView& value) {
  const FieldInfo& info = value.info();
  const auto quote = [](const auto& text) { std::cout << '"' << text << '"'; };
  if (info.kind == FieldKind::Bool) {
    std::cout << (value.boolean() ? "true" : "false");
  } else if (info.kind == FieldKind::String || !info.labels.empty()) {
    quote(value.text());
  } else if (info.kind == FieldKind::Int64) {
    quote(value.integer());
  } else if (info.kind == FieldKind::UInt64) {
    quote(static_cast<std::uint64_t>(value.integer()));
  } else if (info.isNumber()) {
    std::cout << value.number();
  } else if (info.kind == FieldKind::Entity) {
    std::cout << (value.entity() == NetId::None ? "null" : std::to_string(static_cast<Word>(value.entity())));
  } else if (info.kind == FieldKind::Quaternion) {
    const Quat turn = value.quaternion();
    std::cout << R"({"x":)" << turn.x << R"(,"y":)" << turn.y << R"(,"z":)" << turn.z << R"(,"w":)" << turn.w
              << '}';
  } else if (info.kind == FieldKind::Blob) {
    printBytes(value.bytes());
  } else if (info.kind == FieldKind::Optional) {
    value.size() > 0 ? printValue(value[0]) : void(std::cout << "null");
  } else if (info.kind == FieldKind::Variant) {
    const FieldView held = value.held().value_or(value);
    std::cout << R"({"kind":")" << held.info().name << R"(","value":)";
    printValue(held);
    std::cout << '}';
  } else {
    const bool named = info.kind == FieldKind::Struct || info.kind == FieldKind::Vector;
    std::cout << (named ? '{' : '[');
    for (std::size_t index = 0; index < value.size(); ++index) {
      if (index > 0) std::cout << ',';
      if (named) std::cout << '"' << info.children[index].name << "\":";
      printValue(value[index]);
    }
    std::cout << (named ? '}' : ']');
  }
}

/// `[path, entity, event, index, key, value, previous]`
void printItem(const std::string& path, const ReplicaEntity& entity, const ItemChange& change) {
  constexpr std::array events{"added", "removed", "changed"};
  std::cout << "[\"" << path << "\"," << static_cast<Word>(entity.id()) << ",\""
            << events.at(static_cast<std::size_t>(change.event)) << "\"," << change.index;
  for (const auto& part : {change.key, std::optional{change.value}, change.previous}) {
    std::cout << ',';
    part ? printValue(*part) : void(std::cout << "null");
  }
  std::cout << "],";
}

struct Packet {
  EnvelopeHeader header;
  std::vector<std::uint8_t> pages;
  std::uint64_t sequence = 0;
};

struct Peer {
  Viewer* viewer = nullptr;
  Replica replica;
  std::vector<std::string> events;
  std::vector<std::pair<NetId, std::size_t>> written;  // the components that a packet spawned or changed
  std::uint64_t sequence = 0;
  std::multimap<std::uint64_t, Packet> down;
  std::multimap<std::uint64_t, std::uint64_t> up;
};

/// About an axis that `number` picks.
Quat turnedBy(double half, unsigned number) {
  const auto part = [&](double share) { return static_cast<float>(share * std::sin(half)); };
  const double tilt = number % 5;
  return {part(0.6 * std::cos(tilt)), part(0.6 * std::sin(tilt)), part(0.8),
          static_cast<float>(std::cos(half))};
}

/// Steady movement and spin. It once gains speed, too little to lose its course, which is then refined.
struct Flight {
  Entity entity;
  unsigned number = 0;
  double speed = 0, along = 0;
  unsigned steps = 0;

  void step(World& world) {
    if (++steps == 66) speed += 0.001;
    along += speed;
    const auto by = [this](double share) { return static_cast<float>(along * share); };
    const Quat turn = turnedBy(along * 0.03, number);
    const Quat loose = number % 8 == 0 ? turn : Quat{};
    world.get<Glider>(entity) = {
        {by(1), by(number % 3 == 0 ? 0 : -0.37), 2}, turn, by(0.1), loose, loose, loose};
    if (Banner* banner = world.tryGet<Banner>(entity))
      *banner = {along * 3, turnedBy(along * 0.001, number), banner->text};
  }
};

class Play {
 public:
  explicit Play(unsigned seed) : random_(seed), seed_(seed) {
    root_.mount().check();
    world_.mount().check();
    if (seed % 2 == 1) replicator_.setInterest<Spot>({.radius = 60});
    std::cout << R"({"schema":)";
    printBytes(encodeSchema(*schema_));
    std::cout << "}\n";
    for (unsigned player = 1; player <= 3; ++player) join(player);
  }

  void step() {
    changeWorld();
    replicator_.capture(tick_ += 2);
    for (Peer& peer : peers_) {
      if (pick(60) == 0) resume(peer);
      send(peer);
      while (!peer.down.empty() && peer.down.begin()->first <= tick_) {
        deliver(peer, peer.down.extract(peer.down.begin()).mapped());
      }
      while (!peer.up.empty() && peer.up.begin()->first <= tick_) {
        peer.viewer->acknowledge(peer.up.extract(peer.up.begin()).mapped());
      }
    }
  }

 private:
  unsigned pick(std::size_t count) { return random_() % count; }
  float real(float limit) { return static_cast<float>(pick(100'000)) * limit / 100'000; }
  static unsigned numberOf(const Peer& peer) { return static_cast<unsigned>(peer.viewer->player()); }
  bool lost() { return pick(100) < 10 + 10 * (seed_ % 3); }
  std::uint64_t arrival(const Peer& peer) {
    return tick_ + std::uint64_t{2} * (numberOf(peer) - 1 + pick(3));
  }

  void join(unsigned player) {
    Peer& peer = peers_.emplace_back();
    // The epoch, and for most seeds the tick, start near where their bits on the wire wrap.
    peer.viewer = &replicator_.addViewer({PlayerId{player}, static_cast<TeamId>(player % 2 + 1), 65'535});
    peer.viewer->setPredicting(player == 1);
    peer.viewer->setBudget(player == 2 ? 20'000 : 200'000);
    if (const auto mismatch = peer.replica.setSchema(schema_)) throw std::runtime_error{*mismatch};
    const auto idOf = [](const ReplicaEntity& entity) {
      return std::to_string(static_cast<Word>(entity.id()));
    };
    peer.replica.onSpawn([&peer, idOf, this](const ReplicaEntity& entity) {
      peer.events.push_back("spawn " + idOf(entity));
      for (std::size_t index = 0; index < schema_->components.size(); ++index)
        peer.written.emplace_back(entity.id(), index);
    });
    peer.replica.onChange([&peer, idOf, this](const ReplicaEntity& entity, const ComponentInfo& component) {
      peer.events.push_back("change " + idOf(entity) + " " + component.name());
      peer.written.emplace_back(entity.id(), &component - schema_->components.data());
    });
    peer.replica.onDespawn([&peer, idOf](const ReplicaEntity& entity, DespawnReason reason) {
      constexpr std::array reasons{"destroyed ", "left_view ", "reset "};
      peer.events.push_back(reasons.at(static_cast<std::size_t>(reason)) + idOf(entity));
    });
    for (const std::string path : {"bag.items", "chest.loot", "round.scores", "hoard.stacks", "hoard.marks",
                                   "hoard.names", "hoard.camp", "hoard.levels", "hoard.tiles"}) {
      peer.replica.onItem(path, [path](const ReplicaEntity& entity, const ItemChange& change) {
        printItem(path, entity, change);
      });
    }
    peer.replica.onSynced([&peer] { peer.events.emplace_back("synced"); });
  }

  static void resume(Peer& peer) {
    peer.viewer->restart();
    peer.replica.reconcileNextEpoch();
    std::cout << R"({"peer":)" << numberOf(peer) << ",\"resume\":true}\n";
  }

  /// Turns at a steady rate, about an axis of its own.
  [[nodiscard]] Quat spin(unsigned seed) const {
    return turnedBy(0.01 * (seed % 23) * static_cast<double>(tick_ % 1000), seed);
  }

  std::string text(unsigned most) {
    constexpr std::array pieces{"a", "é", "日", "🎲", "\xef\xbb\xbf", "<"};
    std::string made;
    for (unsigned count = pick(most); count > 0; --count) made += pieces.at(pick(pieces.size()));
    return made;
  }

  template <class T>
  void toggle(Entity entity, T value) {
    if (pick(4) == 0) {
      world_.removeComponent<T>(entity);
    } else {
      world_.addComponent(entity, std::move(value));
    }
  }

  template <class T>
  std::vector<T> numbers(unsigned count) {
    std::vector<T> made(count);
    for (T& number : made) number = static_cast<T>(pick(4));
    return made;
  }

  Kit kit() {
    Kit made{.stance = real(1)};
    for (unsigned count = pick(5); count > 0; --count) made.cooldowns[pick(6)] = real(9);
    if (pick(2) == 0) made.aim = spin(pick(99));
    if (pick(2) == 0) made.stance = text(12);
    return made;
  }

  /// A parent has a lower index, so that there are no cycles.
  void adopt(Entity child) {
    const Entity parent = live_[pick(live_.size())];
    if (parent.index() < child.index()) world_.setParent(child, parent);
  }

  /// The first player gets a few entities with hoards, which grow past a datagram and shrink again.
  void changeHoards() {
    for (const Entity entity : std::span{live_}.first(3)) {
      if (!world_.tryGet<Hoard>(entity)) {
        world_.addComponent(entity, Hoard{});
        world_.addComponent(entity, Owner{PlayerId{1}});
      }
      for (unsigned count = pick(4); count > 0; --count) editor_.edit(world_.get<Hoard>(entity));
    }
  }

  /// Now and then one turns back, and one starts anew where another is.
  void changeFlights() {
    constexpr unsigned flights = 34, restless = 8;
    const auto launch = [this](unsigned number, double along) {
      const Entity entity = world_.spawn(Glider{});
      if (number % 5 == 0) world_.addComponent(entity, Banner{.text = text(3)});
      return Flight{entity, number, real(2) - 1, along};
    };
    while (flights_.size() < flights)
      flights_.push_back(launch(static_cast<unsigned>(flights_.size()), real(50)));
    if (pick(12) == 0) flights_[pick(restless)].speed *= -1;
    if (pick(8) == 0) {
      Flight& flight = flights_[pick(restless)];
      world_.despawn(flight.entity);
      flight = launch(flight.number, flights_[pick(flights)].along);
    }
    for (Flight& flight : flights_) flight.step(world_);
  }

  void change(Entity entity) {
    const std::uint64_t wide = std::uint64_t{random_()} * 0x9e3779b97f4a7c15;
    switch (pick(14)) {
      case 0:
        return toggle(entity, Numbers{pick(2) == 0, static_cast<int>(pick(99)) - 7, pick(~0U),
                                      static_cast<Mood>(pick(3)), static_cast<std::int64_t>(wide), ~wide,
                                      real(1e9) - 5e8F, real(20), -real(1e-20)});
      case 1:
        return toggle(entity, Body{{real(100), -real(100), 0}});
      case 2:
        return toggle(entity, Pose{spin(pick(99)), std::vector<Quat>(pick(4), spin(pick(99)))});
      case 3:
        return toggle(entity, Bag{std::vector<Item>(pick(6), {text(5), static_cast<int>(pick(99))})});
      case 4:
        return toggle(entity, Name{text(70)});
      case 5:
        return toggle(entity, Target{live_[pick(live_.size())]});
      case 6:
        return toggle(entity, Burning{});
      case 7:
        return toggle(entity, Owner{PlayerId{1 + pick(3)}});
      case 8:
        return toggle(entity, Team{static_cast<TeamId>(pick(3))});
      case 9:
        return toggle(entity, Viewers{{PlayerId{1 + pick(3)}, PlayerId{1 + pick(3)}}});
      case 10:
        return toggle(entity, Chest{numbers<int>(pick(8) == 0 ? 400 : 12)});
      case 11:
        return toggle(entity, kit());
      case 12:
        return adopt(entity);
      default:
        return toggle(entity, Visibility{static_cast<Audience>(pick(4)), pick(4) == 0});
    }
  }

  void changeWorld() {
    // Some scenes last, since a course takes long to be refined.
    if (pick(100) == 0 && seed_ % 4 != 0) {
      world_.unmount().check();
      world_.mount().check();
      live_.clear();
      flights_.clear();
    }
    if (!world_.tryGet<Round>()) world_.bindResource(Round{});
    world_.get<Round>().number += static_cast<int>(pick(5) == 0);
    if (pick(20) == 0) world_.get<Round>().scores = numbers<std::uint32_t>(pick(2) == 0 ? 500 : 20);
    for (unsigned count = pick(3); count > 0 && !live_.empty(); --count) {
      std::swap(live_[pick(live_.size())], live_.back());
      world_.despawn(live_.back());
      std::erase_if(live_, [this](Entity entity) { return !world_.alive(entity); });
    }
    while (live_.size() < 70) {
      live_.push_back(world_.spawn(Spot{real(150), real(150)}));
      for (unsigned count = pick(8); count > 0; --count) change(live_.back());
    }
    for (unsigned count = pick(8); count > 0; --count) change(live_[pick(live_.size())]);
    for (const Entity entity : live_) move(entity, entity.index());
    changeHoards();
    changeFlights();
  }

  void move(Entity entity, unsigned seed) {
    if (seed % 4 == 0) return;
    world_.get<Spot>(entity).x += static_cast<float>(seed % 5) - 2 + real(0.1F);
    if (Body* body = world_.tryGet<Body>(entity)) {
      body->at.z += 0.3F;
      body->turn = spin(seed);
      body->wheels = {spin(seed + 1), pick(9) == 0 ? spin(pick(99)) : Quat{}};
    }
    if (Numbers* numbers = world_.tryGet<Numbers>(entity)) {
      numbers->heading += 0.4F;
      numbers->whole += 900'000'000;
    }
  }

  void send(Peer& peer) {
    peer.viewer->prepare({});
    while (peer.viewer->hasSnapshot()) {
      const Snapshot snapshot = peer.viewer->writeSnapshot(++peer.sequence);
      Packet packet{{.epoch = static_cast<std::uint16_t>(peer.viewer->epoch()),
                     .tick = static_cast<std::uint32_t>(tick_),
                     .flags = snapshot.flags},
                    {snapshot.pages.begin(), snapshot.pages.end()},
                    peer.sequence};
      // The third player's link also damages packets, which both decoders must judge alike.
      if (numberOf(peer) == 3 && !packet.pages.empty() && pick(6) == 0) {
        packet.pages[pick(packet.pages.size())] ^= 1U << pick(8);
      } else if (numberOf(peer) < 3 && pick(10) == 0) {
        peer.down.emplace(arrival(peer), packet);
      }
      if (!lost()) peer.down.emplace(arrival(peer), std::move(packet));
    }
  }

  void deliver(Peer& peer, const Packet& packet) {
    constexpr std::array results{"stored", "late", "no_baseline", "malformed", "desync"};
    // The callbacks print the items.
    std::cout << R"({"items":[)";
    const ApplyResult result = peer.replica.apply(packet.header, packet.pages);
    if (result == ApplyResult::Stored && !lost()) peer.up.emplace(arrival(peer), packet.sequence);
    if (result == ApplyResult::Desync) peer.viewer->restart();

    std::cout << R"(null],"peer":)" << numberOf(peer) << R"(,"epoch":)" << packet.header.epoch
              << R"(,"tick":)" << packet.header.tick << R"(,"flags":)" << int{packet.header.flags}
              << R"(,"result":")" << results.at(static_cast<std::size_t>(result)) << R"(","body":)";
    printBytes(packet.pages);
    std::cout << R"(,"events":)";
    printList(std::cout, std::exchange(peer.events, {}),
              [](const auto& event) { std::cout << '"' << event << '"'; });
    std::cout << R"(,"ticks":)";
    printList(std::cout, peer.replica.entities(), [](const ReplicaEntity* entity) {
      std::cout << '[' << static_cast<Word>(entity->id()) << ',' << entity->tick() << ','
                << static_cast<Word>(entity->parent()) << ',';
      printList(std::cout, entity->children(), [](NetId child) { std::cout << static_cast<Word>(child); });
      std::cout << ']';
    });
    std::cout << R"(,"values":)";
    printList(std::cout, std::exchange(peer.written, {}), [&](const auto& written) {
      const ReplicaEntity* entity = peer.replica.find(written.first);
      std::cout << '[' << static_cast<Word>(written.first) << ',' << written.second;
      if (const auto value = (entity ? *entity : peer.replica.state()).find(written.second)) {
        printValue((std::cout << ',', *value));
        printPacked((std::cout << ',', *value));
      }
      std::cout << ']';
    });
    std::cout << "}\n";
  }

  std::mt19937 random_;
  every_type::Editor editor_{random_};
  unsigned seed_;
  GameTypes types_ = everyKind();
  std::shared_ptr<const Schema> schema_ = schemaOf(types_);
  World root_;
  std::shared_ptr<World> scene_ = root_.createScene("match");
  World& world_ = *scene_;
  Replicator replicator_{world_, types_};
  std::deque<Peer> peers_;
  std::vector<Entity> live_;
  std::vector<Flight> flights_;
  std::uint64_t tick_ = seed_ % 4 == 3 ? seed_ * 0x9e3779b9U : 0xffffffff - 101;
};

}  // namespace

int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  std::cout.precision(17);
  Play play{argc > 1 ? static_cast<unsigned>(std::stoul(argv[1])) : 1};
  for (int step = 0; step < 120; ++step) play.step();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
