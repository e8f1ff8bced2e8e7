// Shows the replica a moment in the past, between snapshots, so that everything moves smoothly.
//
//   mw::Interpolation view{client};  // before joining
//   client.poll(now);
//   view.each<Position>([](const mw::InterpolatedEntity&, const Position& at) { draw(at); });
//
// Attached entities are placed on their bases, and a `GroupPrediction` puts its own in place of the past.
// It updates in `Client::poll`, and tells the server which tick is on screen, for lag compensation.
#pragma once

#include "matchwood/client/client.hpp"

namespace matchwood {

namespace client_detail {
class Interpolator;
}

/// Fields are named by path, such as "pilot" or "pilot.health". One that the server lacks throws from `poll`.
struct InterpolationOptions {
  std::chrono::milliseconds maxExtrapolation{100};  ///< How long motion goes on without snapshots.
  std::chrono::milliseconds extraDelay{0};          ///< On top of what the link needs.
  std::vector<std::string> teleports;  ///< When one of these changes, nothing of its entity slides.
  bool detectTeleports = true;         ///< A number that jumps far faster than it moves does not slide.
  std::vector<std::string> blended;    ///< Integers that blend, as floats and rotations do.
  std::vector<std::string> stepped;    ///< Floats that change at their tick, as all else does.
};

struct InterpolationStats {
  std::uint64_t frames = 0;
  std::uint64_t starved = 0;  ///< Frames that were past the newest snapshot.
};

/// One entity as it is on screen. Valid until its despawn callbacks return.
class InterpolatedEntity : public ReadableEntity<InterpolatedEntity> {
 public:
  [[nodiscard]] NetId id() const { return id_; }

  /// By name, or by position in the schema's components. Words are laid out as in the schema, but those of
  /// angles, rotations and most floats hold 32-bit floats: see `FieldView::info`.
  [[nodiscard]] std::optional<FieldView> find(std::string_view component) const;
  [[nodiscard]] std::optional<FieldView> find(std::size_t component) const;
  /// Those that are on screen, in order of id.
  [[nodiscard]] std::vector<NetId> children() const;

 private:
  friend ReadableEntity;
  friend class client_detail::Interpolator;

  bool read(const std::type_info& type, void* value) const;
  [[nodiscard]] std::string nameOf(const std::type_info& type) const;

  client_detail::Interpolator* source_ = nullptr;
  NetId id_ = NetId::None;
  ComponentValues values_;
};

/// It may be destroyed before or after its client, but not used after it.
class Interpolation {
 public:
  explicit Interpolation(Client& client, InterpolationOptions options = {});
  Interpolation(Interpolation&&) = default;
  Interpolation& operator=(Interpolation&&) = default;

  /// In the order in which they appeared.
  [[nodiscard]] std::span<const InterpolatedEntity* const> entities() const;
  /// Null unless that entity is on screen.
  [[nodiscard]] const InterpolatedEntity* find(NetId id) const;
  [[nodiscard]] const InterpolatedEntity* find(Entity handle) const { return find(netIdOf(handle)); }
  /// Calls `visit(const InterpolatedEntity&, const Ts&...)` for each entity that has them all.
  template <class... Ts, class Visit>
  void each(Visit&& visit) const {
    for (const InterpolatedEntity* entity : entities()) {
      if ((entity->has<Ts>() && ...)) visit(*entity, entity->get<Ts>()...);
    }
  }
  /// The match-wide state, on the same timeline.
  [[nodiscard]] const InterpolatedEntity& state() const;

  /// When the tick on screen reaches the entity's first.
  void onSpawn(std::function<void(const InterpolatedEntity&)> callback);
  /// When the tick on screen reaches its end; for a reset, at once.
  void onDespawn(std::function<void(const InterpolatedEntity&, DespawnReason)> callback);

  /// As `Client::onMessage`, but when the tick on screen reaches the one in which the message was sent. Those
  /// that still wait at a move or at the end come at once.
  template <class T, class Callback>
  void onMessage(Callback callback) {
    onMessage(client().messageHandler<T>(std::move(callback)));
  }
  void onMessage(std::function<void(const Record&, std::uint64_t tick)> callback);

  /// The server's tick that is on screen. Within a match it never falls.
  [[nodiscard]] double tick() const;
  /// How far that is behind the newest snapshot, in real time; negative while extrapolating.
  [[nodiscard]] std::chrono::duration<double> delay() const;
  [[nodiscard]] const InterpolationStats& stats() const;

 private:
  friend class GroupPredictor;

  [[nodiscard]] const Client& client() const;

  std::shared_ptr<client_detail::Interpolator> core_;
};

}  // namespace matchwood
