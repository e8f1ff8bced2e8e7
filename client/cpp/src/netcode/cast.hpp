// The entities that are predicted together, each with its recent states.
#pragma once

#include <unordered_map>

#include "matchwood/client/predictor.hpp"
#include "netcode/state_layout.hpp"

namespace matchwood::client_detail {

struct Actor {
  enum class Role : std::uint8_t {
    Chosen,
    Leaving,  ///< It is still predicted, while it is handed back.
    Gone,     ///< Only `shown` is left of it, for the same.
  };

  [[nodiscard]] Word* stateAfter(std::uint64_t number) {
    return states.data() + number % predictionSlots * shown.size();
  }

  NetId id = NetId::None;
  PlayerId owner = PlayerId::None;
  Role role = Role::Chosen;
  bool own = false;
  bool isNew = true;            ///< It has had no replay yet.
  bool wasShown = false;        ///< So `shown` is what a replay must go on from.
  std::uint64_t since = 0;      ///< The oldest input whose state is known.
  std::uint64_t confirmed = 0;  ///< The input whose state the server last told.
  std::uint64_t heard = 0;      ///< The tick of that.
  std::vector<bool> has;        ///< By part.
  std::vector<Word> states, was, ahead, shown;
  std::vector<Word> input;  ///< Unless it is `own`.
  std::vector<double> error;
  double share = 0;  ///< Of what is on screen. The rest is interpolated.

  Word* working = nullptr;  ///< Its state in the step that is running, if it is in that.
  std::optional<attaching::Place> carriedTo;
};

class Cast {
 public:
  [[nodiscard]] Actor* find(NetId id) const {
    const auto found = byId_.find(id);
    return found != byId_.end() ? found->second : nullptr;
  }
  /// First those without an owner, and then by player.
  [[nodiscard]] std::span<const std::unique_ptr<Actor>> all() const { return actors_; }
  /// Of those that are not gone, in that order.
  [[nodiscard]] std::span<const NetId> ids() const { return ids_; }

  /// Call `arrange` after these two, and after a change of role or owner.
  Actor& add(NetId id) {
    Actor& actor = *actors_.emplace_back(std::make_unique<Actor>(Actor{.id = id}));
    actor.has.resize(layout.parts.size());
    actor.states.resize(predictionSlots * layout.width);
    for (auto* state : {&actor.was, &actor.ahead, &actor.shown}) state->resize(layout.width);
    actor.error.resize(layout.width);
    return *(byId_[id] = &actor);
  }
  template <class Test>
  void removeIf(Test test) {
    std::erase_if(actors_, [&](const auto& actor) { return test(*actor) && byId_.erase(actor->id) > 0; });
  }
  void arrange() {
    std::ranges::sort(actors_, {}, [](const auto& actor) { return std::pair{actor->owner, actor->id}; });
    ids_.clear();
    for (const auto& actor : actors_) {
      if (actor->role != Actor::Role::Gone) ids_.push_back(actor->id);
    }
  }

  StateLayout layout;

 private:
  std::vector<std::unique_ptr<Actor>> actors_;
  std::unordered_map<NetId, Actor*> byId_;
  std::vector<NetId> ids_;
};

}  // namespace matchwood::client_detail
