#include <matchwood/service/public_requests.hpp>

#include <algorithm>
#include <matchwood/http/checks.hpp>
#include <matchwood/http/json.hpp>

namespace matchwood::serving {
namespace {

constexpr std::uint32_t maxListedMatches = 100;
constexpr std::size_t maxTrustedValueBytes = 4096;

Identity identityFrom(const JsonFields& player) {
  return {player.requiredText("user_id"), player.text("name", maxPlayerNameBytes),
          player.texts("data", maxTrustedValueBytes)};
}

}  // namespace

MatchFilter matchFilterIn(const HttpRequest& request) {
  constexpr std::string_view optionPrefix = "options.";
  MatchFilter filter{.limit = maxListedMatches};
  for (const auto& [key, value] : request.query) {
    if (key == "match") {
      filter.type = value;
    } else if (key == "limit") {
      filter.limit = numberFrom(value, key, maxListedMatches);
    } else if (key.starts_with(optionPrefix)) {
      filter.options[key.substr(optionPrefix.size())] = value;
    } else {
      throw HttpError{400, "bad_request",
                      '"' + key + "\" is not a filter; there are match, limit and options.NAME."};
    }
  }
  return filter;
}

HttpError noSuchType(const std::string& type) {
  return HttpError{ApiError{ErrorCode::UnknownMatchType, "This game has no match type \"" + type + "\"."}};
}

CreateRequest createRequestIn(const HttpRequest& request) {
  const JsonFields body{request, {"match", "key", "options", "data", "private", "roster", "timeout_seconds"}};
  CreateRequest create{.match = body.requiredText("match"),
                       .key = body.text("key"),
                       .options = body.texts("options", maxPropertyBytes),
                       .data = body.texts("data", maxTrustedValueBytes),
                       .isPrivate = body.boolean("private")};
  for (const JsonFields& player : body.objects("roster", {"user_id", "name", "data"}))
    create.roster.push_back(identityFrom(player));
  if (const auto seconds = body.integer("timeout_seconds", 1, 86'400))
    create.timeout = std::chrono::seconds{*seconds};
  return create;
}

JoinRequest ticketRequestIn(const HttpRequest& request) {
  Json body = parseBody(request.body);
  const Identity player = identityFrom(
      {body.contains("player") ? body["player"] : Json{}, "player", {"user_id", "name", "data"}});
  body.erase("player");
  return {.options = valueOrThrow(parseJoinOptions(body.dump())), .identity = player};
}

// A browser can set no other header, and a URL would end up in proxies' logs.
std::string socketTicketOf(const HttpRequest& request) {
  const std::vector<std::string> offered = request.headerItems("sec-websocket-protocol");
  const auto ticket = std::ranges::find_if(
      offered, [](const std::string& each) { return each.starts_with(transport::webSocketTicketPrefix); });
  if (ticket == offered.end() || std::ranges::count(offered, transport::webSocketProtocol) == 0) {
    throw HttpError{400, "bad_request",
                    R"(Offer the subprotocols "matchwood" and "ticket." with your ticket after it.)"};
  }
  return ticket->substr(transport::webSocketTicketPrefix.size());
}

}  // namespace matchwood::serving
