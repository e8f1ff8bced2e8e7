#include "matchwood/replication/game_types.hpp"

namespace matchwood {

// Recordings and saved scenes store these names.
GameTypes::GameTypes() {
  hash<Team>("(team)", {field("id", &Team::id)});
  hash<Visibility>("(visibility)",
                   {field("audience", &Visibility::audience), field("always", &Visibility::always)});
  replicate<Owner>("owner", {field("player", &Owner::player)});
  struct Parent {
    NetId entity;
  };
  registry_.addDerived(declare<Parent>(std::string{parentComponentName}, {field("entity", &Parent::entity)}));
  save<Viewers>("(viewers)", {field("players", &Viewers::players)});
  save<Visibility>("(ignores parent)", {field("set", &Visibility::ignoresParent)});
  save<Borrowed>("(borrowed)", {field("from", &Borrowed::from), field("steered", &Borrowed::wasSteered)});
}

}  // namespace matchwood
