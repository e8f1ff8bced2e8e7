// How a game's authentication hook answers.
#pragma once

#include <functional>
#include <memory>

#include "matchwood/protocol/join.hpp"

namespace matchwood {

/// Who a player has turned out to be.
struct Identity {
  std::string userId;  ///< Empty for a guest. One user never holds two seats of a match.
  std::string name;    ///< Replaces the name that the client gave, unless it is empty.
  Properties data;     ///< Trusted: the match reads it as `PlayerInfo::data`.
};

/// For a game without accounts: the user whom a client's own random secret stands for. The id is a hash,
/// since user ids show in logs and recordings. An empty secret gives a guest.
[[nodiscard]] Identity holderOf(std::string_view secret);

/// Can be copied, and answered from any thread. The first answer counts; dropping every copy fails the join.
class AuthReply {
 public:
  explicit AuthReply(std::function<void(Outcome<Identity>)> deliver);

  /// Lets the player in; by default as a guest.
  void accept(Identity identity = {}) const;
  /// The client gets a 401 with this reason.
  void refuse(std::string reason) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace matchwood
