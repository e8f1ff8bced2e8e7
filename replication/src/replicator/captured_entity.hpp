// What a capture knows of one entity, apart from its components' values.
#pragma once

#include "matchwood/protocol/component_values.hpp"
#include "matchwood/replication/viewer.hpp"
#include "replicator/kinds.hpp"

namespace matchwood::replication {

/// What decides the secrets that a client is sent.
struct Recipient {
  PlayerId player = PlayerId::None;
  TeamId team = TeamId::None;
  bool predicting = false;

  bool operator==(const Recipient&) const = default;
};

struct KeptValues;

/// An entity's place in the capture. Each ECS index is given one on first need, and keeps it until the
/// capture is trimmed. The match-wide state is at 0.
using Place = std::uint32_t;
inline constexpr Place statePlace = 0;
inline constexpr Place noParent = statePlace;
inline constexpr Place noPlace = ~Place{0};

struct CapturedEntity {
  const Kind* kind = &noKind;
  // Where `CapturedValues` has its values, and its `Viewers` unless that is 0.
  KeptValues* kept = nullptr;
  std::uint32_t firstWord = 0;
  std::uint32_t viewers = 0;
  Entity entity;
  EntitySerial serial = EntitySerial::None;  ///< None while the place is free.
  NetId id = NetId::None;                    ///< None until some client may see it.
  PlayerId owner = PlayerId::None;
  Place parent = noParent;      ///< It is seen only where that one is.
  std::uint32_t changedIn = 0;  ///< The last `Capture::number` at which `Capture::changed` had it.
  TeamId team = TeamId::None;
  Audience audience = Audience::Nobody;     ///< No wider than that of its widest component.
  Audience ownAudience = Audience::Nobody;  ///< Before its ancestors hid it.
  bool always = false;
  /// It has nothing to send, so no rule is asked about it. Its audience still limits its children.
  bool bare = true;
  bool isPublic = false;        ///< Every client sees it.
  bool onlyChosen : 1 = false;  ///< Within its audience, only its `Viewers` see it.
  bool alsoTeam : 1 = false;    ///< With `onlyChosen`: and its team.
  bool followsParent : 1 = true;

  [[nodiscard]] bool isSent() const { return !bare && audience != Audience::Nobody; }
  [[nodiscard]] bool isOwnedBy(PlayerId player) const { return player != PlayerId::None && owner == player; }
  [[nodiscard]] bool isOnTeam(TeamId other) const { return other != TeamId::None && team == other; }
};

/// Whether a player sees it as its owner, whatever distance, the rules and its parent say.
inline bool isOwn(const CapturedEntity& entity, PlayerId player) {
  return entity.isOwnedBy(player) && (!entity.bare || entity.audience == Audience::Owner);
}

/// Whether its list of viewers lets one see it. `isChosen` says whether that list has the recipient.
inline bool isPicked(const CapturedEntity& entity, TeamId team, bool isChosen) {
  return !entity.onlyChosen || isChosen || (entity.alsoTeam && entity.isOnTeam(team));
}

/// Which of its secret components a recipient is sent.
inline Readers secretsFor(const CapturedEntity& entity, const Recipient& recipient, bool isChosen) {
  Readers readers = isChosen ? forChosen : 0;
  if (entity.isOnTeam(recipient.team)) readers |= forTeam;
  if (entity.isOwnedBy(recipient.player))
    readers |= forTeam | forOwner | (recipient.predicting ? forPredictor : 0);
  return readers & entity.kind->readers;
}

/// One entity, apart from the capture. Its references are serials.
struct EntityCopy {
  CapturedEntity entity;
  EntitySerial parent = EntitySerial::None;
  ComponentValues values;
  std::vector<PlayerId> viewers;

  [[nodiscard]] bool isChosen(PlayerId player) const {
    return player != PlayerId::None && std::ranges::count(viewers, player) > 0;
  }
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
