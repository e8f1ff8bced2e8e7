// The entities as a game's step sees them. One function then serves the server, where the stage is the whole
// match, and a client, where it is what that client predicts and sees.
//
//   void step(mw::Stage& stage) {
//     stage.each<Body, const Walker>([&](mw::Entity self, Body& body, const Walker&) {
//       walk(body, stage.input<Controls>(self), stage.delta());
//       stage.attach(self, deckUnder(stage, body));
//     });
//   }
//
// Every type that it names must be replicated, and every one that it changes must be predicted. What it is
// given lasts until it returns.
#pragma once

#include <memory>
#include <optional>
#include <tuple>
#include <typeinfo>
#include <vector>

#include "matchwood/replication/attachment.hpp"

namespace matchwood {

/// A component or an input, with its C++ type erased.
struct StageType {
  const std::type_info* type;
  std::shared_ptr<void> (*make)();
};

template <class T>
inline constexpr StageType stageType{&typeid(T),
                                     []() -> std::shared_ptr<void> { return std::make_shared<T>(); }};

class Stage {
 public:
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  /// The server's tick that this step is, as `Match::tick` counts.
  [[nodiscard]] virtual std::uint64_t tick() = 0;
  /// The timestep in seconds.
  [[nodiscard]] virtual float delta() const = 0;
  /// On a client, false exactly once for each input: play effects only then. On the server, always false.
  [[nodiscard]] virtual bool replaying() const { return false; }
  /// As `PredictionStep::spawn`. On the server, always false.
  virtual bool expectSpawn(std::int64_t /*key*/) { return false; }

  /// Calls `visit(Entity, Ts&...)` for each entity that has them all: first those without an owner, and then
  /// by player. Unless all are const, a client visits only the entities that it predicts.
  template <class... Ts, class Visit>
  void each(Visit&& visit) {
    const Visiting visiting{visited_, visited_.size()};
    constexpr std::array types{&stageType<std::remove_const_t<Ts>>...};
    list(*types.front(), !(std::is_const_v<Ts> && ...), visited_);
    for (std::size_t index = visiting.first, end = visited_.size(); index < end; ++index) {
      const Entity entity = visited_[index];
      if ((find<const Ts>(entity) && ...)) visit(entity, *find<Ts>(entity)...);
    }
  }
  /// Null if the entity lacks it. On a client, an entity that is not predicted is as the newest snapshot has
  /// it, and is found only with a const T.
  template <class T>
  [[nodiscard]] T* find(Entity entity) {
    const StageType& type = stageType<std::remove_const_t<T>>;
    return entity ? static_cast<T*>(reach(type, entity, !std::is_const_v<T>)) : nullptr;
  }
  /// Match-wide state, or null.
  template <class T>
  [[nodiscard]] const T* state() {
    return static_cast<const T*>(reach(stageType<T>, {}, false));
  }
  /// The input of the player who steers the entity, or else the default. Of another player's, a client knows
  /// only the last that was shared.
  template <class T>
  [[nodiscard]] const T& input(Entity entity) {
    static const T none{};
    const void* found = inputOf(stageType<T>, entity);
    return found ? *static_cast<const T*>(found) : none;
  }

  // Attachment. An entity's position is always in the world's coordinates, and can be written at any time.

  /// From now on `base` carries `rider`: from where it is, or else from `local`. A null base lets go. False,
  /// with nothing changed, if either has no position, or the base stands on the rider. Throws if the rider
  /// has no `Attachment`.
  bool attach(Entity rider, Entity base, const std::optional<Pose>& local = {}) {
    return setBase(rider, base, local);
  }
  /// Leaves the rider where it is, with no base.
  void detach(Entity rider) { setBase(rider, {}, {}); }
  /// Null while nothing carries it.
  [[nodiscard]] virtual Entity baseOf(Entity entity) = 0;
  /// In the world, once it has been carried.
  [[nodiscard]] virtual std::optional<Pose> poseOf(Entity entity) = 0;
  /// Moves each rider by what its base has moved. That is also done before and after the step.
  virtual void carry() = 0;

 protected:
  Stage() = default;
  ~Stage() = default;

  /// Appends those that have the component.
  virtual void list(const StageType& type, bool writes, std::vector<Entity>& out) = 0;
  /// A null entity stands for the match.
  virtual void* reach(const StageType& type, Entity entity, bool writes) = 0;
  virtual const void* inputOf(const StageType& type, Entity entity) = 0;
  virtual bool setBase(Entity rider, Entity base, const std::optional<Pose>& local) = 0;

 private:
  struct Visiting {
    std::vector<Entity>& all;
    std::size_t first;
    ~Visiting() { all.resize(first); }
  };

  std::vector<Entity> visited_;  // by each `each` that is running
};

}  // namespace matchwood
