// All that travels between the server and its clients. Lengths are in metres, and y is up.
#pragma once

#include <matchwood/ecs/entity.hpp>
#include <matchwood/protocol/field.hpp>
#include <matchwood/protocol/grid.hpp>
#include <matchwood/protocol/vectors.hpp>

#include "outpost/items.hpp"

namespace outpost {

namespace mw = matchwood;

inline constexpr int ticksPerSecond = 60;
inline constexpr int mapSize = 256, highestLevel = 15;
inline constexpr int seatCount = 4, squadCount = 10;
inline constexpr int fullHealth = 100;

struct Controls {
  float x = 0, z = 0;  ///< On foot, the way to go. At the wheel, steering and throttle.
  float aim = 0, pitch = 0;
  bool jump = false, dash = false, fire = false;
};
/// What other players are told, so that they can predict a push.
inline const mw::Fields<Controls> moveFields{mw::field("x", &Controls::x).range(-1, 1).step(0.25),
                                             mw::field("z", &Controls::z).range(-1, 1).step(0.25)};
inline const mw::Fields<Controls> controlFields{mw::field("x", &Controls::x).range(-1, 1).step(0.25),
                                                mw::field("z", &Controls::z).range(-1, 1).step(0.25),
                                                mw::field("aim", &Controls::aim).angle(4096),
                                                mw::field("pitch", &Controls::pitch).range(-1, 1).step(0.002),
                                                mw::field("jump", &Controls::jump),
                                                mw::field("dash", &Controls::dash),
                                                mw::field("fire", &Controls::fire)};

// What the step moves.

struct Body {
  mw::Vec3 at;
  float yaw = 0;
};
inline const mw::Fields<Body> bodyFields{mw::field("at", &Body::at).range(-8, mapSize + 8).step(0.01),
                                         mw::field("yaw", &Body::yaw).angle(8192)};

struct Walker {
  float rise = 0;
  int dash = 0;  ///< Ticks until it can dash again.
  int seat = 0;  ///< In the truck, where 1 is the driver's; 0 on foot.
  bool down = false;
  std::uint8_t life = 0;  ///< Counts respawns, which are teleports.
};
inline const mw::Fields<Walker> walkerFields{
    mw::field("rise", &Walker::rise).range(-30, 10).step(0.05),
    mw::field("dash", &Walker::dash).range(0, 255), mw::field("seat", &Walker::seat).range(0, seatCount),
    mw::field("down", &Walker::down), mw::field("life", &Walker::life)};

struct Truck {
  float speed = 0;
};
inline const mw::Fields<Truck> truckFields{mw::field("speed", &Truck::speed).range(-20, 20).step(0.01)};

struct Ferry {};
struct Crate {};

// What only the server changes.

/// A cell is a metre square, and a level half a metre. Level 0 is the river.
struct Terrain {
  mw::Grid<std::uint8_t> levels{mapSize, mapSize};
};
inline const mw::Fields<Terrain> terrainFields{
    mw::field("levels", &Terrain::levels).maxItems(mapSize * mapSize).range(0, highestLevel)};

struct Survivor {
  std::string name;
  int squad = 0;
  float aim = 0;
  int shots = 0;             ///< Counts round. Far cheaper than a message for each.
  std::uint64_t backAt = 0;  ///< The tick of its respawn, while it is down.
};
inline const mw::Fields<Survivor> survivorFields{
    mw::field("name", &Survivor::name).maxBytes(64).once(),
    mw::field("squad", &Survivor::squad).range(1, squadCount), mw::field("aim", &Survivor::aim).angle(64),
    mw::field("shots", &Survivor::shots).range(0, 7), mw::field("back_at", &Survivor::backAt)};

struct Health {
  int points = fullHealth;
};
inline const mw::Fields<Health> healthFields{mw::field("points", &Health::points).range(0, fullHealth)};

struct Enemy {};

struct Backpack {
  Slots slots;
};
struct Chest {
  int number = 0;
};
struct Contents {
  Slots slots;
};
inline const mw::Fields<Stack> stackFields{mw::field("item", &Stack::item).labels({"none", "stone", "salve"}),
                                           mw::field("count", &Stack::count).range(0, fullStack)};
inline const mw::Fields<Backpack> backpackFields{mw::field("slots", &Backpack::slots).of(stackFields)};
inline const mw::Fields<Chest> chestFields{mw::field("number", &Chest::number).range(0, 255)};
inline const mw::Fields<Contents> contentsFields{mw::field("slots", &Contents::slots).of(stackFields)};

struct Sign {
  std::string text, author;
};
inline const mw::Fields<Sign> signFields{mw::field("text", &Sign::text).maxBytes(80),
                                         mw::field("author", &Sign::author).maxBytes(64)};

/// A squad's secret: where to meet, and why. Without a text there is none.
struct Plan {
  std::string text;
  mw::Vec3 at;
};
inline const mw::Fields<Plan> planFields{mw::field("text", &Plan::text).maxBytes(80),
                                         mw::field("at", &Plan::at).range(0, mapSize).step(0.5)};

// Requests. Each is answered with `Done`, or refused with a reason for the player.

struct Done {};

/// Takes a seat, or with seat 0 gets out.
struct Board {
  mw::Entity truck;
  int seat = 0;
};
inline const mw::Fields<Board> boardFields{mw::field("truck", &Board::truck),
                                           mw::field("seat", &Board::seat).range(0, seatCount)};

/// Digs a stone out of a cell, or builds it up with one.
struct Shape {
  int x = 0, z = 0;
  bool build = false;
};
inline const mw::Fields<Shape> shapeFields{mw::field("x", &Shape::x).range(0, mapSize - 1),
                                           mw::field("z", &Shape::z).range(0, mapSize - 1),
                                           mw::field("build", &Shape::build)};

struct Heal {};

struct Open {
  mw::Entity chest;
};
inline const mw::Fields<Open> openFields{mw::field("chest", &Open::chest)};

/// Puts a slot of the backpack into an open chest, or takes one of the chest's.
struct Shift {
  mw::Entity chest;
  bool take = false;
  int slot = 0;
  Item item = Item::None;  ///< What the player saw there.
};
inline const mw::Fields<Shift> shiftFields{
    mw::field("chest", &Shift::chest), mw::field("take", &Shift::take),
    mw::field("slot", &Shift::slot).range(0, slotCount - 1),
    mw::field("item", &Shift::item).labels({"none", "stone", "salve"})};

/// Puts up a sign, or rewrites one in reach. An empty text takes that one down.
struct Write {
  std::string text;
};
inline const mw::Fields<Write> writeFields{mw::field("text", &Write::text).maxBytes(80)};

struct Propose {
  Plan plan;
};
inline const mw::Fields<Propose> proposeFields{mw::field("plan", &Propose::plan).of(planFields)};

}  // namespace outpost
