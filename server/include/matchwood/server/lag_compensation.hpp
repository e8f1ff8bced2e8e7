// Lets a system see components as a player saw them when it made this tick's input.
//
//   mw::compensateLag<Position>(match);  // during set-up
//   world.registerSystem([](mw::Match& match, const mw::LagCompensation<Position>& past) {
//     past.each(shooter, [](mw::Entity target, const Position& seenAt) { ... });
//   });
//
// The world itself is never rewound. Results depend on tick records alone, so a replay gives the same.
#pragma once

#include <algorithm>
#include <tuple>

#include "matchwood/protocol/member.hpp"
#include "matchwood/server/match.hpp"

namespace matchwood {

/// For `compensateLag`.
struct LagOptions {
  /// No player sees further back, whatever its client claims. At most 5 s; 0 turns compensation off.
  std::chrono::milliseconds maxRewind{500};
};

namespace hosting {

class WorldRiders;

/// A component at a tick. A null value stands for none.
struct PastValue {
  const void* value = nullptr;
  double tick = 0;
};

/// One tick of a `LagCompensation`'s past. Its rows are `stride` apart, and the pointers are into the first.
struct PastFrame {
  double tick = 0;
  std::size_t rows = 0, stride = 0;
  Entity* entity = nullptr;
  std::vector<void*> values;
};

/// How a checkpoint reaches into a `LagCompensation`.
struct PastAccess {
  const TypeKey* resource;
  ecs_detail::TypeList types;
  std::vector<PastFrame> (*list)(void* past);                   ///< Oldest first.
  PastFrame (*add)(void* past, double tick, std::size_t rows);  ///< The newest, with default values.
};

/// What `LagCompensation` does without knowing its types.
class Rewinder {
 public:
  Rewinder(const Match& match, const LagOptions& options, const PastAccess& access);

  /// The tick that a player is taken to see: its claim, within `maxRewind` of now.
  [[nodiscard]] double tickSeenBy(const Player& player) const { return bounded(player.viewTick()); }
  /// The same for any claim, such as the tick that came with a message.
  [[nodiscard]] double bounded(double tick) const;

 protected:
  /// The ticks to keep.
  [[nodiscard]] std::size_t depth() const;
  /// The declared members of a replicated type, or null.
  [[nodiscard]] const Member* membersOf(const std::type_info& type) const;
  /// Sets the floats of `out` to what lies between the middle two of `around`, by the clients' rules.
  static void blend(const Member& member, const std::array<PastValue, 4>& around, double tick, void* out);
  /// If `value` is the stage's position, moves it to where the viewer saw what is attached or predicted.
  void placeAsSeen(PlayerId viewer, Entity entity, double tick, const std::type_info& type,
                   void* value) const;
  void captureRiders();

  const Match* match_;

 private:
  double maxTicks_;
  std::shared_ptr<WorldRiders> riders_;  // null unless the game has a stage
};

}  // namespace hosting

/// A resource: the recent past of the entities that have all of `Ts`. Replicated floats, angles and rotations
/// are blended between ticks, and all else is as at the tick before.
template <class... Ts>
class LagCompensation : public hosting::Rewinder {
 public:
  LagCompensation(const Match& match, const LagOptions& options)
      : Rewinder(match, options, access()),
        members_{MembersOf<Ts>{membersOf(typeid(Ts))}...},
        frames_(depth()) {}

  /// Calls `visit(Entity, const Ts&...)` for each entity that existed then and is still alive, in a fixed
  /// order.
  template <class Visit>
  void each(const Player& player, Visit&& visit) const {
    each(player, player.viewTick(), visit);
  }
  /// The same at a claimed tick, which is bounded first.
  template <class Visit>
  void each(const Player& player, double claimed, Visit&& visit) const {
    eachSeenBy(player.id(), claimed, visit);
  }
  /// The same for a client that predicts nothing on a stage.
  template <class Visit>
  void each(double claimed, Visit&& visit) const {
    eachSeenBy(PlayerId::None, claimed, visit);
  }
  /// One component of one entity. Nothing if it did not exist then, or is gone.
  template <class T>
  [[nodiscard]] std::optional<T> seenBy(const Player& player, Entity entity) const {
    const double tick = tickSeenBy(player);
    const Row* row = find(frameAt(ageOf(tick)), entity);
    if (!row || !match_->world().alive(entity)) return std::nullopt;
    return seenAt<T>(player.id(), *row, tick);
  }

  /// Keeps the world as it is now. `compensateLag` calls it after each tick.
  void capture() {
    Frame& frame = nextFrame(static_cast<double>(match_->tick()));
    match_->world().template query<const Ts...>().each(
        [&](Entity entity, const Ts&... values) { frame.rows.push_back({entity, {values...}}); });
    constexpr std::size_t untrimmedRows = 256;
    if (frame.rows.capacity() > untrimmedRows + 4 * frame.rows.size()) frame.rows.shrink_to_fit();
    std::ranges::sort(frame.rows, {}, &Row::index);
    captureRiders();
  }

 private:
  struct Row {
    Entity entity;
    std::tuple<Ts...> values;
    [[nodiscard]] std::uint32_t index() const { return entity.index(); }
  };
  struct Frame {
    double tick = 0;
    std::vector<Row> rows;
  };

  Frame& nextFrame(double tick) {
    Frame& frame = frames_[captured_++ % frames_.size()];
    frame.tick = tick;
    frame.rows.clear();
    return frame;
  }

  static hosting::PastFrame viewOf(Frame& frame) {
    if (frame.rows.empty()) return {frame.tick, 0, sizeof(Row), nullptr, std::vector<void*>(sizeof...(Ts))};
    Row& first = frame.rows.front();
    return {frame.tick, frame.rows.size(), sizeof(Row), &first.entity, {&std::get<Ts>(first.values)...}};
  }
  static const hosting::PastAccess& access() {
    static const hosting::PastAccess table{
        &typeKey<LagCompensation>, ecs_detail::bundleOf<Ts...>.types,
        [](void* past) {
          auto& self = *static_cast<LagCompensation*>(past);
          std::vector<hosting::PastFrame> frames;
          for (std::size_t age = std::min(self.captured_, self.frames_.size()); age-- > 0;)
            frames.push_back(viewOf(const_cast<Frame&>(*self.frameAt(age))));
          return frames;
        },
        [](void* past, double tick, [[maybe_unused]] std::size_t rows) {
          Frame& frame = static_cast<LagCompensation*>(past)->nextFrame(tick);
          if constexpr ((std::default_initializable<Ts> && ...)) frame.rows.resize(rows);
          return viewOf(frame);
        }};
    return table;
  }

  /// Age 0 is the newest. Null for any that is not kept.
  [[nodiscard]] const Frame* frameAt(std::size_t age) const {
    return age < std::min(captured_, frames_.size()) ? &frames_[(captured_ - 1 - age) % frames_.size()]
                                                     : nullptr;
  }
  /// Of the last frame that is not after `tick`, or else the oldest. A pause leaves gaps between frames.
  [[nodiscard]] std::size_t ageOf(double tick) const {
    std::size_t age = 0;
    while (frameAt(age + 1) && frameAt(age)->tick > tick) ++age;
    return age;
  }
  static const Row* find(const Frame* frame, Entity entity) {
    if (!frame) return nullptr;
    const auto found = std::ranges::lower_bound(frame->rows, entity.index(), {}, &Row::index);
    return found != frame->rows.end() && found->entity == entity ? &*found : nullptr;
  }

  template <class Visit>
  void eachSeenBy(PlayerId viewer, double claimed, Visit& visit) const {
    const double tick = bounded(claimed);
    const Frame* frame = frameAt(ageOf(tick));
    if (!frame) return;
    for (const Row& row : frame->rows) {
      if (match_->world().alive(row.entity)) visit(row.entity, seenAt<Ts>(viewer, row, tick)...);
    }
  }

  template <class T>
  [[nodiscard]] T seenAt(PlayerId viewer, const Row& row, double tick) const {
    T value = valueAt<T>(row, tick);
    placeAsSeen(viewer, row.entity, tick, typeid(T), &value);
    return value;
  }

  template <class T>
  [[nodiscard]] T valueAt(const Row& row, double tick) const {
    T value = std::get<T>(row.values);
    const Member* members = std::get<MembersOf<T>>(members_).root;
    if (!members) return value;
    std::array<hosting::PastValue, 4> around;
    std::size_t age = ageOf(tick) + 1;
    for (hosting::PastValue& past : around) {
      const Frame* frame = frameAt(age--);  // below 0 it wraps round, to an age that is not kept
      if (const Row* then = find(frame, row.entity)) past = {&std::get<T>(then->values), frame->tick};
    }
    if (around[2].value && tick > around[1].tick) blend(*members, around, tick, &value);
    return value;
  }

  template <class T>
  struct MembersOf {
    const Member* root;
  };
  std::tuple<MembersOf<Ts>...> members_;
  std::vector<Frame> frames_;
  std::size_t captured_ = 0;
};

/// Binds a `LagCompensation<Ts...>` to the match's world, and keeps it up to date.
template <class... Ts>
const LagCompensation<Ts...>& compensateLag(Match& match, const LagOptions& options = {}) {
  auto& past = match.world().bindResource(LagCompensation<Ts...>{match, options});
  match.world().scheduler().afterTick([&past](World&) { past.capture(); });
  return past;
}

}  // namespace matchwood
