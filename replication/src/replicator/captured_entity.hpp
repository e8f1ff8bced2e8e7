// What a capture knows of one entity, apart from its components' values.
#pragma once

#include <bitset>

#include "matchwood/replication/viewer.hpp"

namespace matchwood::replication {

using ComponentSet = std::bitset<maxComponentTypes>;

/// An entity's place in the capture. Each ECS index is given one on first need, and keeps it until the
/// capture is trimmed. The match-wide state is at 0.
using Place = std::uint32_t;
inline constexpr Place statePlace = 0;
inline constexpr Place noParent = statePlace;
inline constexpr Place noPlace = ~Place{0};

struct CapturedEntity {
  ComponentSet components;
  Entity entity;
  EntitySerial serial = EntitySerial::None;  ///< None while the place is free.
  NetId id = NetId::None;                    ///< None until some client may see it.
  PlayerId owner = PlayerId::None;
  Place parent = noParent;  ///< It is seen only where that one is.
  TeamId team = TeamId::None;
  Audience audience = Audience::Nobody;  ///< No wider than that of its widest component.
  bool always = false;
  /// It has nothing to send, so no rule is asked about it. Its audience still limits its children.
  bool bare = true;
  bool isPublic = false;  ///< Every client sees it.

  [[nodiscard]] bool isSent() const { return !bare && audience != Audience::Nobody; }
  [[nodiscard]] bool isOwnedBy(PlayerId player) const { return player != PlayerId::None && owner == player; }
  [[nodiscard]] bool isOnTeam(TeamId other) const { return other != TeamId::None && team == other; }
};

/// Whether a player sees it as its owner, whatever distance, the rules and its parent say.
inline bool isOwn(const CapturedEntity& entity, PlayerId player) {
  return entity.isOwnedBy(player) && (!entity.bare || entity.audience == Audience::Owner);
}

/// One entity, apart from the capture. Its references are serials.
struct EntityCopy {
  CapturedEntity entity;
  EntitySerial parent = EntitySerial::None;
  std::vector<Word> words;  ///< Of each of its components in turn.
};

/// Says which entities one client has in view.
class Sight {
 public:
  /// At the last capture, or until that capture found it destroyed.
  [[nodiscard]] virtual bool sees(const CapturedEntity& entity) const = 0;

 protected:
  ~Sight() = default;
};

}  // namespace matchwood::replication
