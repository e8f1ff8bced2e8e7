#include "api/recording_inspector.hpp"

#include <fmt/format.h>

#include "api/record_json.hpp"

namespace matchwood::serving {
namespace {

constexpr std::size_t mostMarks = 2000;

bool isLandmark(const record::Event& event) {
  return !std::holds_alternative<record::Message>(event) && !std::holds_alternative<record::JobDone>(event) &&
         !std::holds_alternative<record::Queued>(event);
}

}  // namespace

std::string RecordingInspector::answer(const std::string& question) {
  const Json asked = Json::parse(question);
  HttpResponse response;
  try {
    response = respond(asked["what"], {.query = asked["query"], .parts = asked["parts"]});
  } catch (const HttpError& error) {
    response = error.response();
  } catch (const RecordingError& error) {
    playback_.reset();
    response = HttpError{422, "bad_recording", error.what()}.response();
  } catch (...) {
    playback_.reset();
    response = HttpError{422, "replay_failed", "The game threw: " + describeError(std::current_exception())}
                   .response();
  }
  watchdog_.rest();
  response.body.pop_back();
  return fmt::format("{} {}", response.status, response.body);
}

HttpResponse RecordingInspector::respond(const std::string& what, const HttpRequest& request) {
  if (what == "overview") {
    readContents();
    contents_->overview["name"] = request.parts.at("name");
    return jsonResponse(contents_->overview);
  }
  const std::uint64_t tick = numberFrom(request.parts.at("tick"), "tick", UINT32_MAX, 0);
  if (what == "tick") {
    seek(tick);
    return jsonResponse(tickJson());
  }
  const WorldQuestion question = what == "map" ? askForMap(game_, request) : askForEntities(game_, request);
  seek(tick);
  return ask(question);
}

void RecordingInspector::readContents() {
  std::error_code unreadable;  // which the reader puts into words
  Contents contents{.bytes = file_size(file_, unreadable)};
  if (contents_ && contents_->bytes == contents.bytes) return;
  recording::Reader reader{game_, file_};
  const MatchSetup setup = reader.header().setup;
  const std::vector<std::string> uncompared = recording::Comparison{game_, reader}.uncompared;
  Json marks = Json::array();
  std::size_t landmarks = 0;
  while (reader.skim()) {
    const TickRecord& record = reader.record();
    // The close of a match that threw has a record of its own, which no replay reaches.
    if (!reader.previous().threw || reader.closed() != EndReason::Error)
      contents.lastTick = std::max(contents.lastTick, record.tick);
    if (reader.isAtStart()) {
      contents.firstTick = record.tick;
    } else if (reader.holds() == recording::Holds::Checkpoint) {
      contents.checkpoints.push_back(record.tick);
    }
    if (reader.holds() != recording::Holds::Record) continue;
    for (const record::Event& event : record.events) {
      if (!isLandmark(event) || ++landmarks > mostMarks) continue;
      marks.push_back(eventJson(event));
      marks.back()["tick"] = contents.lastTick;
    }
  }
  contents.overview = {{"match_id", setup.id},
                       {"match", setup.type},
                       {"options", setup.options},
                       {"ticks_per_second", game_.ticksPerSecond()},
                       {"first_tick", contents.firstTick},
                       {"last_tick", contents.lastTick},
                       {"complete", reader.closed().has_value()},
                       {"checkpoints", contents.checkpoints},
                       {"uncompared", uncompared},
                       {"marks", std::move(marks)},
                       {"total_marks", landmarks}};
  contents_ = std::move(contents);
  if (playback_) playback_->refresh();
}

/// From before that tick, so that its record is read.
void RecordingInspector::restart(std::uint64_t tick) {
  const recording::Start start = recording::findStart({game_, file_}, tick > 0 ? tick - 1 : 0);
  watchdog_.beat();
  playback_.emplace(game_, file_, start, true);
  watchdog_.rest();
  lastRecord_ = {};
}

void RecordingInspector::seek(std::uint64_t tick) {
  if (!contents_ || tick > contents_->lastTick) readContents();
  if (tick < contents_->firstTick || tick > contents_->lastTick) {
    throw HttpError{
        404, "not_found",
        fmt::format("The recording has the ticks from {} to {}.", contents_->firstTick, contents_->lastTick)};
  }
  const auto isOnTheWay = [&](std::uint64_t checkpoint) {
    return checkpoint > playback_->report().ticks && checkpoint < tick;
  };
  // Starting again means reading the file again, which is not worth it for one checkpoint.
  if (!playback_ || playback_->report().ticks > tick ||
      std::ranges::count_if(contents_->checkpoints, isOnTheWay) > 1)
    restart(tick);

  const ReplayReport& report = playback_->report();
  while (const TickRecord* record = playback_->next()) {
    if (record->tick > tick) break;
    if (record->tick == tick) lastRecord_ = *record;
    watchdog_.beat();
    playback_->step();
  }
  if (playback_->replay() == nullptr)
    throw HttpError{422, "replay_failed", "The match's set-up threw: " + report.error};
  if (report.ticks != tick)
    throw HttpError{422, "replay_failed",
                    fmt::format("The replay ends at tick {}, which threw: {}", report.ticks, report.error)};
}

Json RecordingInspector::tickJson() {
  Match& match = playback_->replay()->match();
  std::map<PlayerId, Json> inputs = inputsJson(playback_->replay()->inputType(), lastRecord_);
  Json players = Json::array();
  for (const auto& group : {match.players(), match.spectators()}) {
    for (const Player* player : group) {
      players.push_back({{"id", player->id()},
                         {"name", player->name()},
                         {"user_id", player->info().userId},
                         {"team", player->team()},
                         {"spectator", player->isSpectator()},
                         {"bot", player->isBot()},
                         {"connected", player->connected()},
                         {"entity", idJson(player->entity())},
                         {"input", std::move(inputs[player->id()])}});
    }
  }
  const ReplayReport& report = playback_->report();
  const std::optional<std::uint64_t> differedAt = playback_->differedAt();
  return {{"tick", report.ticks},
          {"state", name(match.state())},
          {"entities", match.world().entityCount()},
          {"players", std::move(players)},
          {"events", eventsJson(game_, lastRecord_)},
          {"total_events", lastRecord_.events.size()},
          {"differs", differedAt ? Json{{"tick", *differedAt}, {"in", report.differing}} : Json()},
          {"error", report.result == ReplayReport::Result::Threw ? Json(report.error) : Json()}};
}

HttpResponse RecordingInspector::ask(const WorldQuestion& question) {
  Render render;
  watchdog_.beat();
  playback_->replay()->look(question.player,
                            [&](const Outcome<const MatchView*>& view) { render = question.answer(view); });
  return render();
}

}  // namespace matchwood::serving
