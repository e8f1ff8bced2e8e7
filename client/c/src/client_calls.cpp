// The calls on a client as a whole: making it, joining, polling and messages.
#include <algorithm>
#include <bit>

#include "handles.hpp"

using namespace matchwood;
using namespace matchwood::c_api;

namespace {

Properties propertiesOf(const char* const* list, const char* what) {
  const std::vector<std::string> texts = textsOf(list);
  if (texts.size() % 2 != 0)
    throw std::invalid_argument('"' + texts.back() + "\" has no value in the " + what);
  Properties properties;
  for (std::size_t at = 0; at < texts.size(); at += 2) properties[texts[at]] = texts[at + 1];
  return properties;
}

JoinOptions joinOptionsOf(const mw_join_options* pointer) {
  const mw_join_options& given = required(pointer, "options");
  if (given.mode < MW_JOIN_OR_CREATE || given.mode > MW_CREATE_ONLY)
    throw std::invalid_argument(std::to_string(given.mode) + " is no mode of joining");
  return {.match = textOf(given.match),
          .mode = static_cast<JoinMode>(given.mode),
          .options = propertiesOf(given.options, "options"),
          .isPrivate = given.is_private,
          .matchId = textOf(given.match_id),
          .code = textOf(given.code),
          .partySize = std::max(given.party_size, 1U),
          .party = textOf(given.party),
          .resume = textOf(given.resume),
          .spectate = given.spectate,
          .name = textOf(given.name),
          .profile = propertiesOf(given.profile, "profile"),
          .credentials = textOf(given.credentials)};
}

/// For calls that start or end a stay, which the client cannot do halfway through starting a request.
Client& steered(Session& session) {
  if (session.posting) throw std::logic_error("http_post cannot join or leave");
  return session.client;
}

double inMilliseconds(transport::Duration time) {
  return std::chrono::duration<double, std::milli>{time}.count();
}

transport::Duration linkTime(double milliseconds, const char* what) {
  if (!(milliseconds >= 0 && milliseconds <= 60'000))
    throw std::invalid_argument(std::string{what} + " is from 0 to 60,000 ms");
  return std::chrono::round<transport::Duration>(std::chrono::duration<double, std::milli>{milliseconds});
}

}  // namespace

uint32_t mw_interface_version() { return MW_INTERFACE_VERSION; }

mw_status mw_create(const mw_options* options, mw_client* client) {
  return guarded([&] {
    required(client, "client") = {};
    *client = addSession(required(options, "options"));
    return MW_OK;
  });
}

mw_status mw_destroy(mw_client client) {
  return guarded([&] {
    removeSession(client);
    return MW_OK;
  });
}

mw_status mw_poll(mw_client client) {
  return withSession(client, [](Session& session) { session.poll(); });
}

mw_status mw_join(mw_client client, const mw_join_options* options) {
  return withSession(client, [&](Session& session) { steered(session).join(joinOptionsOf(options)); });
}

mw_status mw_connect(mw_client client, const char* ticket) {
  return withSession(client,
                     [&](Session& session) { steered(session).connect(&required(ticket, "the ticket")); });
}

mw_status mw_move(mw_client client, const mw_join_options* options) {
  return withSession(client, [&](Session& session) {
    session.client.move(joinOptionsOf(options), [&session](const Outcome<JoinReply>& moved) {
      if (!moved) session.emit({.kind = MW_EVENT_MOVE_FAILED}, moved.error());
    });
  });
}

mw_status mw_leave(mw_client client) {
  return withSession(client, [](Session& session) { steered(session).leave(); });
}

mw_status mw_disconnect(mw_client client) {
  return withSession(client, [](Session& session) { steered(session).disconnect(); });
}

mw_status mw_http_respond(mw_client client, uint32_t request, int32_t status, const char* body) {
  return withSession(client, [&](Session& session) -> mw_status {
    if (!session.http) throw std::logic_error("the client was made without http_post");
    if (session.http->respond(request, {status, textOf(body)})) return MW_OK;
    return report(MW_ABSENT, {"the client does not wait for that request"});
  });
}

mw_status mw_set_link(mw_client client, double delay_ms, double jitter_ms, double loss) {
  return withSession(client, [&](Session& session) {
    session.client.setLink({linkTime(delay_ms, "the delay"), linkTime(jitter_ms, "the jitter"), loss});
  });
}

mw_status mw_get_session(mw_client client, mw_session* session) {
  return withSession(client, [&](Session& source) {
    const control::Joined& joined = source.client.session();
    const Ending& ending = source.client.ending();
    const bool ended = source.client.state() == ClientState::Ended;
    auto keep = [&source, next = std::size_t{0}](std::string_view text) mutable {
      return source.sessionTexts.at(next++).assign(text).c_str();
    };
    required(session, "session") = {
        .match_id = keep(joined.matchId),
        .match = keep(joined.match),
        .code = keep(joined.code),
        .party = keep(source.client.joinReply().party),
        .user_id = keep(joined.userId),
        .resume = keep(joined.resume),
        .end_reason = keep(ended ? name(ending.reason) : ""),
        .end_error = keep(ending.error ? name(ending.error->code) : ""),
        .end_message = keep(ending.message),
        .retry_after_seconds = ending.error ? static_cast<uint32_t>(ending.error->retryAfter.count()) : 0,
        .spectator = joined.spectator,
        .resumed = joined.resumed,
        .missed_messages = joined.missedMessages};
  });
}

mw_status mw_get_info(mw_client client, mw_info* info) {
  return withSession(client, [&](Session& session) {
    const Client& source = session.client;
    const std::optional<Interpolation>& view = session.records.interpolation;
    const transport::LinkStats link = source.linkStats();
    const ClientStats stats = source.stats();
    const std::uint64_t tick = source.lastSnapshot().tick;
    required(info, "info") = {.tick = tick,
                              .shown_tick = view ? view->tick() : static_cast<double>(tick),
                              .round_trip_ms = inMilliseconds(link.roundTrip),
                              .jitter_ms = inMilliseconds(link.jitter),
                              .loss = link.loss,
                              .bytes_sent = stats.traffic.bytesSent,
                              .bytes_received = stats.traffic.bytesReceived,
                              .snapshots = stats.snapshots,
                              .resumes = stats.resumes,
                              .desyncs = source.replica().stats().desyncs,
                              .state = static_cast<int32_t>(source.state()),
                              .match_state = static_cast<int32_t>(source.matchState()),
                              .player = static_cast<uint32_t>(source.session().player),
                              .ticks_per_second = source.ticksPerSecond(),
                              .synced = source.replica().synced()};
    const auto count = [info](const AnyPredictor& predictor) {
      info->predictions += predictor.stats().snapshots;
      info->corrections += predictor.stats().corrections;
    };
    if (session.records.group) count(*session.records.group);
    for (const auto& [components, predictor] : session.records.predictions) {
      count(predictor);
      if (info->predicted == MW_NO_ENTITY) info->predicted = static_cast<mw_entity>(predictor.entity());
    }
  });
}

mw_status mw_get_pace(mw_client client, double* pace) {
  return withSession(client, [&](Session& session) { required(pace, "pace") = session.client.pace(); });
}

mw_status mw_new_message(mw_client client, mw_field type, mw_record* message) {
  return withSession(client, [&](Session& session) -> mw_status {
    required(message, "message") = {};
    const std::optional<mw_record> draft = session.records.draft(type);
    if (!draft) return report(MW_UNAVAILABLE, {"the client has not joined yet"});
    *message = *draft;
    return MW_OK;
  });
}

mw_status mw_send(mw_record message) {
  return withSession(message.client, [&](Session& session) -> mw_status {
    if (session.client.sendRecord(session.records.takeDraft(std::bit_cast<Place>(message)))) return MW_OK;
    const ClientState state = session.client.state();
    if (state == ClientState::Resuming)
      return report(MW_UNAVAILABLE, {"the client is resuming, and the message cannot wait"});
    return report(MW_UNAVAILABLE, {state == ClientState::Playing ? "too much is waiting to be sent"
                                                                 : "the client is not in a match"});
  });
}

mw_status mw_ask(mw_record message, uint32_t* request) {
  return withSession(message.client, [&](Session& session) {
    const uint32_t number = required(request, "request") = ++session.lastRequest;
    const auto done = [&session, number](const Outcome<const Record*>& answer) {
      const mw_event event{.kind = MW_EVENT_ANSWER, .request = number};
      if (answer) return session.emit(event, **answer);
      session.emit(event, answer.error());
    };
    session.client.sendRecord(session.records.takeDraft(std::bit_cast<Place>(message)), done);
  });
}
