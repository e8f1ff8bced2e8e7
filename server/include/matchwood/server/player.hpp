// A player or a spectator, as a match sees one. It knows no connection, so it lasts through a drop.
#pragma once

#include <any>
#include <memory>

#include "matchwood/ecs/world.hpp"
#include "matchwood/protocol/control.hpp"
#include "matchwood/protocol/join.hpp"
#include "matchwood/replication/components.hpp"

namespace matchwood {

class Match;

namespace hosting {
struct Participant;
}

/// Bots are numbered from here, and people from 1.
inline constexpr PlayerId firstBotId{2'000'000'001};

/// Who is joining.
struct PlayerInfo {
  std::string userId;  ///< From authentication or the backend; for a guest, issued by the server.
  std::string name;
  Properties profile;  ///< What the client said. Not to be trusted.
  Properties data;     ///< From authentication, the backend or the match that it moved from.
  bool guest = true;   ///< Nobody has vouched for its user id.
  bool spectator = false;
  std::uint32_t party = 0;  ///< Shared by those who came together; 0 for one who came alone.
};

/// Valid from its join hook until its leave hook returns. Past one call, keep the id instead.
class Player {
 public:
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;

  /// Never reused within a match.
  [[nodiscard]] PlayerId id() const;
  /// Who it is, and the data that it came with.
  [[nodiscard]] const PlayerInfo& info() const;
  [[nodiscard]] const std::string& name() const { return info().name; }
  [[nodiscard]] bool isSpectator() const { return info().spectator; }
  /// Whether the server plays it: see `Match::fillWithBots`.
  [[nodiscard]] bool isBot() const { return id() >= firstBotId; }
  /// False between a drop and a resume.
  [[nodiscard]] bool connected() const;
  [[nodiscard]] Match& match() const;

  /// Spawns an entity that this player owns and steers: see `control`.
  template <Component... Ts>
  Entity spawn(Ts... values) {
    const Entity entity = world().spawn(std::move(values)...);
    if (world().alive(entity)) adopt(entity);
    return entity;
  }
  /// Gives an entity this player's `Owner`, `Team` and input. What a player owns despawns when it leaves.
  void control(Entity entity);
  /// As `control`, for a while: the entity keeps its team, and is released when this player leaves.
  void steer(Entity entity);
  /// Gives up an entity, whose input becomes neutral. One that was only steered goes back to its owner.
  /// Nothing happens unless this player has it.
  void release(Entity entity);
  /// The last entity given to `spawn`, `control` or `steer` that is still its own. Null once that has died,
  /// unless it was only steered.
  [[nodiscard]] Entity entity() const;

  /// This tick's input. T is the match's input type.
  template <class T>
  [[nodiscard]] const T& input() const {
    return *static_cast<const T*>(input(typeid(T)));
  }
  /// False when the client's input for this tick was missing, and a guess or the default stands in.
  [[nodiscard]] bool inputIsFresh() const;
  /// The match tick that the client showed when it made this input: its own claim, but never in the future.
  [[nodiscard]] double viewTick() const;

  /// None until `setTeam`.
  [[nodiscard]] TeamId team() const;
  /// Also moves the entities that it owns to that team.
  void setTeam(TeamId team);
  /// The centre of its interest radius. By default, and after a null handle, the character that it steers.
  void setFocus(Entity entity);
  /// Limits what it is sent, in bytes a second.
  void setBudget(std::size_t bytesPerSecond);

  /// The bytes of reliable messages, sent in earlier ticks, that its client has yet to confirm. They are
  /// rounded down to whole thousands.
  [[nodiscard]] std::size_t queuedBytes() const;
  /// Sends a declared message. A reliable one waits for a player who has dropped.
  template <class T>
  void send(const T& message) {
    send(typeid(T), &message);
  }
  /// Removes it at the end of this tick, and tells it why.
  void kick(std::string reason = {});
  /// At the end of this tick, takes it to another match on the same connection; `data` is added to its own.
  /// If there is no seat it stays, and `Match::onMoveFailed` is told.
  void moveTo(JoinOptions where, Properties data = {});

  /// The game's own state for this player.
  std::any state;

 private:
  friend struct hosting::Participant;
  Player() = default;
  ~Player() = default;

  [[nodiscard]] World& world() const;
  void adopt(Entity spawned);
  [[nodiscard]] const void* input(const std::type_info& type) const;
  void send(const std::type_info& type, const void* message);
};

}  // namespace matchwood
