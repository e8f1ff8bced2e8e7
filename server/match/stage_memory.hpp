// What lag compensation needs to place riders as a player saw them: their recent past, and what each client
// says that it predicts. It is a declared resource, so checkpoints hold it. Entities are known by `id()`.
#pragma once

#include "match/world_riders.hpp"

namespace matchwood::hosting {

/// The message by which a client says what it predicts.
struct PredictionClaims {
  struct Item {
    Entity entity;
    std::uint8_t share = 0;  ///< Of what it shows, the rest being interpolated.
  };
  std::vector<Item> entities;
};

class StageMemory {
 public:
  static void declare(Game& game);

  void claim(const Player& player, const PredictionClaims& claims);
  /// Keeps this tick, and at least `depth` in all.
  void capture(const Match& match, WorldRiders& riders, std::uint64_t depth);
  /// `past` is the entity's own place at `tick`. Nothing if that is where it was seen.
  [[nodiscard]] std::optional<attaching::Place> seen(const Match& match, WorldRiders& riders, PlayerId viewer,
                                                     Entity entity, double tick,
                                                     const attaching::Place& past) const;

 private:
  static constexpr std::uint64_t noBase = ~std::uint64_t{0};

  /// A rider or a base.
  struct Row {
    std::uint64_t entity = 0, base = noBase;
    attaching::Place world, local;
  };
  struct Frame {
    std::uint64_t tick = 0;
    std::vector<Row> rows;  // by entity
  };
  struct Claim {
    std::uint64_t player = 0, entity = 0, tick = 0;
    double share = 0;
  };
  struct Sight;

  static std::optional<Row> rowOf(WorldRiders& riders, Entity entity);
  static Row mixed(const Row& from, const Row& to, double share);
  [[nodiscard]] std::optional<Row> rowAt(std::uint64_t entity, double tick) const;

  std::vector<Frame> frames_;  // oldest first
  std::vector<Claim> claims_;  // by player and entity
  std::uint64_t depth_ = 0;
};

}  // namespace matchwood::hosting
