#include "api/sight_json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>

namespace matchwood::serving {
namespace {

using Reason = Sighting::Reason;
using Delivery = Sighting::Delivery;

template <class Enum, std::size_t Count>
std::string_view pick(Enum value, const std::string_view (&texts)[Count]) {
  return texts[static_cast<std::size_t>(value)];
}

std::string_view wordFor(Reason reason) {
  return pick(reason, {"owner", "always", "near", "team", "chosen", "everyone", "not_replicated", "audience",
                       "parent", "rule", "no_focus", "distance"});
}
std::string_view wordFor(Delivery delivery) {
  return pick(delivery, {"current", "in_flight", "budget", "link", "away"});
}
std::string_view wordFor(Audience audience) {
  return pick(audience, {"everyone", "team", "owner", "nobody", "chosen"});
}

std::string placeOf(const RuleSource& source) {
  return fmt::format("{}:{}", std::filesystem::path{source.where.file_name()}.filename().string(),
                     source.where.line());
}

}  // namespace

SightChoice::SightChoice(const HttpRequest& request) : player{playerAskedFor(request)} {
  const auto given = request.query.find("seen");
  if (given == request.query.end()) return;
  if (player == PlayerId::None || (given->second != "true" && given->second != "false"))
    throw HttpError{400, "bad_request", R"("seen" must be true or false, and needs a "player".)"};
  seen = given->second == "true";
}

Json ruleJson(RuleId id, const RuleSource& source) {
  return {{"id", static_cast<std::uint32_t>(id)}, {"where", placeOf(source)}, {"team", source.forTeams}};
}

SightJson::SightJson(const MatchView& view, PlayerId player)
    : game_{&view.match.game()},
      player_{player},
      focus_{view.outlook->focus()},
      interest_{view.outlook->interest()},
      sendRate_{view.outlook->sendRate()},
      isLive_{view.replicator != nullptr},
      rules_{view.rules} {}

Json SightJson::viewer() const {
  Json json{{"player", player_}, {"focus", idJson(focus_)}, {"radius", nullptr}, {"reach", nullptr}};
  if (interest_)
    json.update(
        {{"radius", interest_->radius}, {"reach", rounded(interest_->radius * (1 + interest_->hysteresis))}});
  if (isLive_) json["send_rate"] = sendRate_;
  return json;
}

std::string SightJson::explainReason(const Sighting& sighting) const {
  const auto distance = [&](std::string_view relation) {
    return fmt::format("It is {:g} from the player's focus, {} the radius of {:g}.",
                       std::round(*sighting.distance * 100) / 100, relation, interest_->radius);
  };
  switch (sighting.reason) {
    case Reason::Owner:
      return "The player owns it, and so sees it at any distance and whatever the rules say.";
    case Reason::Always:
      return "Its Visibility says that it is always seen.";
    case Reason::Near:
      if (*sighting.distance <= interest_->radius) return distance("within");
      return distance("outside") + " Hysteresis keeps it in view for now.";
    case Reason::Team:
      return "It is for its team, which is the player's.";
    case Reason::Chosen:
      return "Its Viewers list the player.";
    case Reason::Everyone:
      return rules_.empty() ? "It is for everyone." : "It is for everyone, and no rule refuses it.";
    case Reason::NotReplicated:
      return "None of its components is replicated: declare one with Game::replicate.";
    case Reason::Audience:
      return std::string{
          pick(sighting.audience,
               {"", "It is only for its team and its owner, and the player is neither.",
                "It is only for its owner, which the player is not.", "Its Visibility is for nobody.",
                "It is only for chosen players, and its Viewers do not list this one."})};
    case Reason::Parent:
      return fmt::format("It is seen only where entity {} above it is, and the player does not see that.",
                         sighting.parent.index());
    case Reason::Rule: {
      const RuleSource& source = rules_.at(sighting.rule);
      return fmt::format("The {} added at {} refuses it.", source.forTeams ? "team rule" : "rule",
                         placeOf(source));
    }
    case Reason::NoFocus:
      return "The match has an interest radius, and the player has no entity with a position to measure "
             "from.";
    case Reason::Distance:
      break;
  }
  return distance("outside");
}

std::string SightJson::explainDelivery(const Sighting& sighting) const {
  if (sighting.delivery == Delivery::Current) return "The player's copy is current.";
  if (sighting.delivery == Delivery::Away) return "The player has dropped, and is sent nothing.";
  if (!sighting.streaming.empty())
    return fmt::format("Still streaming: {}.",
                       fmt::join(namesOf(sighting.streaming).get<std::vector<std::string>>(), ", "));
  const std::string has = sighting.age ? fmt::format("The player's copy is {:.0f} ms old, and a newer one",
                                                     millisecondsIn(*sighting.age))
                                       : "The player has confirmed no copy yet, and it";
  if (sighting.delivery == Delivery::InFlight) return has + " is on its way.";
  if (sighting.delivery == Delivery::Budget)
    return fmt::format("{} waits for the budget of {} B/s.", has, sendRate_);
  return has + " waits for the connection, which is new or backed up.";
}

Json SightJson::namesOf(const std::vector<std::uint32_t>& components) const {
  Json names = Json::array();
  for (const std::uint32_t component : components) names.push_back(game_->components()[component].name());
  return names;
}

double SightJson::millisecondsIn(std::uint64_t ticks) const {
  return 1000.0 * static_cast<double>(ticks) / game_->ticksPerSecond();
}

Json SightJson::sighting(const Sighting& sighting) const {
  const bool isDelivered = sighting.seen() && isLive_;
  Json json{{"seen", sighting.seen()},
            {"reason", wordFor(sighting.reason)},
            {"text", explainReason(sighting) + (isDelivered ? ' ' + explainDelivery(sighting) : "")}};
  if (sighting.distance && std::isfinite(*sighting.distance)) json["distance"] = rounded(*sighting.distance);
  if (sighting.reason == Reason::Audience) json["audience"] = wordFor(sighting.audience);
  if (sighting.reason == Reason::Parent) json["parent"] = sighting.parent.index();
  if (sighting.reason == Reason::Rule) json["rule"] = ruleJson(sighting.rule, rules_.at(sighting.rule));
  if (sighting.seen()) json["withheld"] = namesOf(sighting.withheld);
  if (!isDelivered) return json;
  json.update({{"delivery", wordFor(sighting.delivery)},
               {"has_copy", sighting.age.has_value()},
               {"streaming", namesOf(sighting.streaming)}});
  if (sighting.age)
    json.update({{"age_ticks", *sighting.age}, {"age_ms", rounded(millisecondsIn(*sighting.age))}});
  return json;
}

std::string_view SightJson::word(const Sighting& sighting) const {
  const bool isHeldBack = isLive_ && sighting.seen() && sighting.delivery >= Delivery::Budget;
  return isHeldBack ? wordFor(sighting.delivery) : wordFor(sighting.reason);
}

Json SightJson::age(const Sighting& sighting) const { return sighting.age ? Json(*sighting.age) : Json(); }

}  // namespace matchwood::serving
