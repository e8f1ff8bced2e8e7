#include "api/admin_api.hpp"

#include <sched.h>

#include <limits>

#include "api/common.hpp"
#include "api/dashboard.hpp"
#include "api/players_api.hpp"
#include "api/profile_api.hpp"
#include "api/stats_api.hpp"
#include "api/world_api.hpp"

namespace matchwood::serving {
namespace {

constexpr std::chrono::duration<double, std::milli> oneMillisecond{1};

Json adminJson(const MatchSummary& match) {
  Json json = publicJson(match);
  json.update({{"locked", match.locked},
               {"private", match.isPrivate},
               {"tick", match.tick},
               {"snapshot_interval", match.snapshotInterval},
               {"pace", match.pace},
               {"bots", match.bots}});
  if (match.rating) json["rating"] = *match.rating;
  return json;
}

Json adminJson(const PlayerDetail& player) {
  return {{"id", static_cast<std::uint32_t>(player.id)},
          {"user_id", player.info.userId},
          {"name", player.info.name},
          {"guest", player.info.guest},
          {"spectator", player.info.spectator},
          {"profile", player.info.profile},
          {"data", player.info.data},
          {"party", player.info.party},
          {"team", static_cast<std::uint16_t>(player.team)},
          {"entity", idJson(player.entity)},
          {"state", name(player.state)},
          {"address", player.address},
          {"round_trip_ms", player.roundTrip / oneMillisecond},
          {"loss", player.loss},
          {"bytes_sent", player.bytesSent},
          {"bytes_received", player.bytesReceived}};
}

Json adminJson(const SystemTiming& system) {
  return {{"name", system.name},
          {"runs", system.runs},
          {"mean_ms", system.meanSeconds * 1000},
          {"longest_ms", system.longestSeconds * 1000}};
}

template <class Item>
Json adminJson(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(adminJson(item));
  return list;
}

Json adminJson(const MatchDetail& match) {
  Json bytes = Json::object();
  for (const auto& [component, count] : match.bytesByComponent) bytes[component] = count;
  Json bots = Json::array();
  for (const PlayerDetail& bot : match.bots)
    bots.push_back(
        {{"id", bot.id}, {"name", bot.info.name}, {"team", bot.team}, {"entity", idJson(bot.entity)}});
  Json json = adminJson(match.summary);
  json.update({{"key", match.key},
               {"entities", match.entities},
               {"participants", adminJson(match.players)},
               {"bot_players", std::move(bots)},
               {"systems", adminJson(match.systems)},
               {"bytes_by_component", std::move(bytes)}});
  return json;
}

PlayerId playerIn(const HttpRequest& request) {
  return PlayerId{
      numberFrom(request.parts.at("player"), "player", std::numeric_limits<std::uint32_t>::max())};
}

std::string reasonIn(const HttpRequest& request) { return JsonFields{request, {"reason"}}.text("reason"); }

/// Runs `change(Host&, matchId)` between ticks, and answers whether it worked.
template <class Change>
void changeMatch(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply, const Change& change) {
  const auto ask = [change, id = request.parts.at("id")](Host& host, Time /*now*/) {
    return change(host, id);
  };
  askHost(mailbox, Mailbox::Lane::Operator, reply, ask, [](const Outcome<>& outcome) {
    valueOrThrow(outcome);
    return okResponse();
  });
}

/// Answers with `describe(const MatchDetail&)`.
template <class Describe>
void describeMatch(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply, Describe describe) {
  askAboutMatch(
      mailbox, request, reply, std::mem_fn(&Host::inspect),
      [describe](const Outcome<MatchDetail>& match) { return jsonResponse(describe(valueOrThrow(match))); });
}

void listAllMatches(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply) {
  const auto ask = [page = pagingIn(request, UINT32_MAX)](const Host& host, Time /*now*/) {
    return host.matches(page.offset, page.limit);
  };
  askHost(mailbox, Mailbox::Lane::Operator, reply, ask, [](const std::vector<MatchSummary>& matches) {
    return jsonResponse({{"matches", adminJson(matches)}});
  });
}

void inspectMatch(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply) {
  describeMatch(mailbox, request, reply, [](const MatchDetail& match) { return adminJson(match); });
}

void listPlayers(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply) {
  describeMatch(mailbox, request, reply,
                [](const MatchDetail& match) { return Json{{"players", adminJson(match.players)}}; });
}

void inspectPlayer(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply) {
  describeMatch(mailbox, request, reply, [id = playerIn(request)](const MatchDetail& match) {
    const auto player = std::ranges::find(match.players, id, &PlayerDetail::id);
    if (player == match.players.end()) throw HttpError{404, "not_found", "The match has no such player."};
    return adminJson(*player);
  });
}

void kickPlayer(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply) {
  changeMatch(mailbox, request, reply,
              [player = playerIn(request), reason = reasonIn(request)](Host& host, const std::string& id) {
                return host.kick(id, player, reason);
              });
}

void closeMatch(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply) {
  changeMatch(mailbox, request, reply, [reason = reasonIn(request)](Host& host, const std::string& id) {
    return host.close(id, reason);
  });
}

void pauseMatch(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply) {
  changeMatch(mailbox, request, reply, std::mem_fn(&Host::pause));
}

void resumeMatch(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply) {
  changeMatch(mailbox, request, reply, std::mem_fn(&Host::resume));
}

void commandMatch(Mailbox& mailbox, const HttpRequest& request, const HttpReply& reply) {
  const JsonFields body{request, {"name", "argument"}};
  const auto answer = [reply](Outcome<std::string> outcome) {
    reply([outcome = std::move(outcome)] { return jsonResponse({{"result", valueOrThrow(outcome)}}); });
  };
  postOrRefuse(mailbox, Mailbox::Lane::Operator,
               [answer, id = request.parts.at("id"), command = body.requiredText("name"),
                argument = body.text("argument", 16'384)](Host& host, Time /*now*/) {
                 host.command(id, command, argument, answer);
               });
}

void moveMatch(Mover& mover, const HttpRequest& request, const HttpReply& reply) {
  const std::string url = valueOrThrow(checkServerUrl(JsonFields{request, {"to"}}.requiredText("to", 512)));
  mover.move(request.parts.at("id"), url, [reply, url](Outcome<Mover::Report> outcome) {
    reply([url, outcome = std::move(outcome)] {
      const Mover::Report& report = valueOrThrow(outcome);
      return jsonResponse(
          {{"to", url}, {"paused_ms", report.pause / oneMillisecond}, {"bytes", report.bytes}});
    });
  });
}

void health(const TickLoop& loop, const HttpRequest& /*request*/, const HttpReply& reply) {
  if (loop.stuck()) throw HttpError{503, "stuck", "The tick loop has not turned for over a second."};
  reply(okResponse);
}

void readiness(const TickLoop& loop, const HttpRequest& request, const HttpReply& reply) {
  if (loop.monitor().draining) throw HttpError{503, "draining", "The server is stopping."};
  health(loop, request, reply);
}

/// A browser logs each 404 as an error, and no page can know that a match has just ended or a player left.
HttpReply withQuietNotFound(const HttpReply& reply) {
  return [reply](Render render) {
    reply([render = std::move(render)] {
      try {
        return render();
      } catch (const HttpError& error) {
        if (error.status != 404) throw;
        HttpResponse response = error.response();
        response.status = 200;
        return response;
      }
    });
  };
}

/// The tick's thread wakes this one with each answer. A batch thread keeps its share of the CPU, but does not
/// take the core from the thread that woke it.
void wakeWithoutPreempting() {
  const sched_param none{};
  [[maybe_unused]] static thread_local const int once = sched_setscheduler(0, SCHED_BATCH, &none);
}

}  // namespace

AdminApi::AdminApi(HttpOptions port, const AdminToken& token, TickLoop& loop, Mover& mover,
                   std::function<std::string()> metrics, RecordingFolders recordings)
    : port_{std::move(port)}, token_{token}, recordings_{std::move(recordings)} {
  const auto onHost = [&loop](auto* handler) -> HttpHandler {
    return std::bind_front(handler, std::ref(loop.mailbox()));
  };
  const auto onWorld = [&loop](auto* question) -> HttpHandler {
    return [&loop, question](const HttpRequest& request, const HttpReply& reply) {
      askWorld(loop.mailbox(), request, reply, question(loop.game(), request));
    };
  };
  const auto scrape = [metrics = std::move(metrics)](const HttpRequest& /*request*/, const HttpReply& reply) {
    reply([&metrics] {
      return HttpResponse{.body = metrics(), .contentType = "text/plain; version=0.0.4; charset=utf-8"};
    });
  };
  routes_ = {{"GET", "/healthz", std::bind_front(health, std::cref(loop))},
             {"GET", "/readyz", std::bind_front(readiness, std::cref(loop))},
             {"GET", "/metrics", scrape},
             {"GET", "/v1/stats", std::bind_front(reportStats, std::cref(loop))},
             {"GET", "/v1/matches", onHost(listAllMatches)},
             {"GET", "/v1/matches/{id}", onHost(inspectMatch)},
             {"DELETE", "/v1/matches/{id}", onHost(closeMatch)},
             {"POST", "/v1/matches/{id}/pause", onHost(pauseMatch)},
             {"POST", "/v1/matches/{id}/resume", onHost(resumeMatch)},
             {"POST", "/v1/matches/{id}/move", std::bind_front(moveMatch, std::ref(mover))},
             {"POST", "/v1/matches/{id}/commands", onHost(commandMatch)},
             {"GET", "/v1/matches/{id}/entities", onWorld(askForEntities)},
             {"GET", "/v1/matches/{id}/map", onWorld(askForMap)},
             {"GET", "/v1/matches/{id}/profile",
              std::bind_front(profileMatch, std::cref(loop.game()), std::ref(loop.mailbox()))},
             {"GET", "/v1/players", onHost(findPlayers)},
             {"GET", "/v1/matches/{id}/players", onHost(listPlayers)},
             {"GET", "/v1/matches/{id}/players/{player}", onHost(inspectPlayer)},
             {"DELETE", "/v1/matches/{id}/players/{player}", onHost(kickPlayer)}};
  std::ranges::move(recordings_.routes(), std::back_inserter(routes_));
}

void AdminApi::handle(HttpRequest& request, const HttpReply& reply) const {
  wakeWithoutPreempting();
  const bool open = request.path == "/healthz" || request.path == "/readyz" || request.path == "/metrics";
  if (!open) {
    requireProtectedPath(request, port_);
    if (serveDashboard(request, reply)) return;
    token_.require(request);
  }
  dispatch(routes_, request,
           request.header("prefer") == "quiet-not-found" ? withQuietNotFound(reply) : reply);
}

}  // namespace matchwood::serving
