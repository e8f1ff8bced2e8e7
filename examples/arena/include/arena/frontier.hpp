// What travels in a match of the type "frontier", besides the arena's pilots, drones and input.
#pragma once

#include <array>

#include "arena/components.hpp"

namespace arena {

inline constexpr float frontierSize = 1000;
inline constexpr float sightRadius = 80;
inline constexpr int teamCount = 4;
inline constexpr int maxStack = 20;
inline constexpr std::uint32_t maxNameBytes = 64;
inline constexpr std::uint32_t maxChatBytes = 200;

/// A position on the larger field. It is a type of its own so that the arena's keeps its narrow range.
struct Place {
  float x = 0, y = 0;
};

/// Who a pilot is. Teams count from 1.
struct Settler {
  std::string name;
  int team = 1;
};

enum class Salvage : std::uint8_t { Scrap, Cell, Chip };
inline constexpr std::uint32_t salvageKinds = 3;

struct Stack {
  Salvage kind = Salvage::Scrap;
  int count = 0;
};

/// Seen by its owner alone.
struct Inventory {
  std::vector<Stack> items;
};

/// Where a team delivers its salvage. The team sees it from anywhere, and nobody else does at all.
struct Base {
  int team = 1;
};

/// Match-wide: what each team has delivered.
struct Standings {
  std::array<int, teamCount> scores{};
};

/// From a client.
struct Say {
  std::string text;
  bool teamOnly = false;
};

/// From the server, which vouches for the sender.
struct Chat {
  mw::PlayerId player = mw::PlayerId::None;
  std::string name;
  std::string text;
  bool teamOnly = false;
};

inline mw::Fields<Place> placeFields() {
  return {mw::field("x", &Place::x).range(0, frontierSize).step(0.01),
          mw::field("y", &Place::y).range(0, frontierSize).step(0.01)};
}

inline mw::Fields<Settler> settlerFields() {
  return {mw::field("name", &Settler::name).maxBytes(maxNameBytes).once(),
          mw::field("team", &Settler::team).range(1, teamCount)};
}

inline mw::Fields<Inventory> inventoryFields() {
  const mw::Fields<Stack> stack{mw::field("kind", &Stack::kind).labels({"scrap", "cell", "chip"}),
                                mw::field("count", &Stack::count).range(0, maxStack)};
  return {mw::field("items", &Inventory::items).maxItems(salvageKinds).of(stack)};
}

inline mw::Fields<Base> baseFields() { return {mw::field("team", &Base::team).range(1, teamCount)}; }

inline mw::Fields<Standings> standingsFields() {
  return {mw::field("scores", &Standings::scores).range(0, maxScore)};
}

inline mw::Fields<Say> sayFields() {
  return {mw::field("text", &Say::text).maxBytes(maxChatBytes), mw::field("team_only", &Say::teamOnly)};
}

inline mw::Fields<Chat> chatFields() {
  return {mw::field("player", &Chat::player), mw::field("name", &Chat::name).maxBytes(maxNameBytes),
          mw::field("text", &Chat::text).maxBytes(maxChatBytes), mw::field("team_only", &Chat::teamOnly)};
}

}  // namespace arena
