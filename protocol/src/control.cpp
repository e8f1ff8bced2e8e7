#include "matchwood/protocol/control.hpp"

#include <algorithm>
#include <array>

#include "control_generated.h"

namespace matchwood {

std::string_view name(MatchState state) {
  constexpr std::array<std::string_view, 3> names{"waiting", "running", "paused"};
  return names.at(static_cast<std::size_t>(state));
}

std::string_view name(EndReason reason) {
  constexpr std::array<std::string_view, 14> names{
      "left",   "expired", "kicked",   "moved",    "replaced",     "finished", "empty",
      "closed", "error",   "too_slow", "shutdown", "incompatible", "bad_data", "join_failed"};
  return names.at(static_cast<std::size_t>(reason));
}

namespace control {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;

auto build(Builder& out, const Hello& hello) {
  return wire::CreateHello(out, hello.protocol, hello.predicts, hello.stream, hello.received, hello.partial,
                           hello.schemaDigest);
}

auto build(Builder& out, const Welcome& welcome) {
  return wire::CreateWelcomeDirect(out, welcome.protocol, welcome.ticksPerSecond, &welcome.schema,
                                   welcome.timeoutMs, welcome.received, welcome.lastRequest,
                                   welcome.schemaDigest);
}

auto build(Builder& out, const Joined& joined) {
  return wire::CreateJoinedDirect(out, joined.matchId.c_str(), joined.match.c_str(), joined.code.c_str(),
                                  joined.userId.c_str(), joined.resume.c_str(),
                                  static_cast<std::uint32_t>(joined.player), joined.epoch, joined.tick,
                                  joined.snapshotInterval, joined.graceMs, joined.input ? *joined.input : -1,
                                  static_cast<std::uint8_t>(joined.state), joined.spectator, joined.resumed,
                                  joined.reconcile, joined.missedMessages);
}

auto build(Builder& out, const Status& status) {
  return wire::CreateStatus(out, static_cast<std::uint8_t>(status.state), status.snapshotInterval,
                            status.pace);
}

auto build(Builder& out, const Ended& ended) {
  return wire::CreateEnded(out, static_cast<std::uint8_t>(ended.reason), out.CreateString(ended.message),
                           ended.missedMessages);
}

auto build(Builder& out, const Move& move) { return wire::CreateMove(out, out.CreateString(move.request)); }

auto build(Builder& out, const MoveResult& result) {
  return wire::CreateMoveResult(out, result.status, out.CreateString(result.reply));
}

auto build(Builder& out, const LastState& state) {
  return wire::CreateLastStateDirect(out, state.epoch, state.tick, state.flags, &state.pages, state.reconcile,
                                     state.last);
}

std::vector<std::uint8_t> bytesOf(const flatbuffers::Vector<std::uint8_t>* from) {
  return from ? std::vector<std::uint8_t>(from->begin(), from->end()) : std::vector<std::uint8_t>{};
}

/// A number from a later version reads as `fallback`.
template <class Enum>
Enum knownOr(std::uint8_t number, Enum last, Enum fallback) {
  return number <= static_cast<std::uint8_t>(last) ? static_cast<Enum>(number) : fallback;
}

MatchState stateOf(std::uint8_t number) { return knownOr(number, MatchState::Paused, MatchState::Running); }

Joined readJoined(const wire::Joined& from) {
  using flatbuffers::GetString;
  Joined joined{.matchId = GetString(from.match_id()),
                .match = GetString(from.match()),
                .code = GetString(from.code()),
                .userId = GetString(from.user_id()),
                .resume = GetString(from.resume()),
                .player = PlayerId{from.player()},
                .epoch = from.epoch(),
                .tick = from.tick(),
                .snapshotInterval = std::max(1U, from.snapshot_interval()),
                .graceMs = from.grace_ms(),
                .state = stateOf(from.state()),
                .spectator = from.spectator(),
                .resumed = from.resumed(),
                .reconcile = from.reconcile(),
                .missedMessages = from.missed_messages()};
  if (from.input() >= 0) joined.input = static_cast<std::uint16_t>(from.input());
  return joined;
}

std::optional<Message> readStatus(const wire::Status& from) {
  if (!(from.pace() > 0 && from.pace() <= 1) || from.snapshot_interval() > maxSnapshotInterval)
    return std::nullopt;
  return Status{stateOf(from.state()), from.snapshot_interval(), from.pace()};
}

std::optional<Message> readBody(const wire::Control& root) {
  using flatbuffers::GetString;
  if (const auto* from = root.body_as_Hello()) {
    return Hello{from->protocol(), from->predicts(), from->stream(),
                 from->received(), from->partial(),  from->schema_digest()};
  }
  if (const auto* from = root.body_as_Welcome()) {
    return Welcome{from->protocol(), from->ticks_per_second(), bytesOf(from->schema()), from->timeout_ms(),
                   from->received(), from->last_request(),     from->schema_digest()};
  }
  if (const auto* from = root.body_as_LastState()) {
    return LastState{from->epoch(),          from->tick(),      from->flags(),
                     bytesOf(from->pages()), from->reconcile(), from->last()};
  }
  if (const auto* joined = root.body_as_Joined()) return readJoined(*joined);
  if (const auto* status = root.body_as_Status()) return readStatus(*status);
  if (const auto* ended = root.body_as_Ended()) {
    return Ended{knownOr(ended->reason(), EndReason::BadData, EndReason::Closed), GetString(ended->message()),
                 ended->missed_messages()};
  }
  if (const auto* move = root.body_as_Move()) return Move{GetString(move->request())};
  if (const auto* result = root.body_as_MoveResult()) {
    return MoveResult{result->status(), GetString(result->reply())};
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::uint8_t> encode(const Message& message) {
  Builder out;
  const auto body = std::visit([&](const auto& held) { return build(out, held).Union(); }, message);
  // The variant lists its types in the union's order.
  out.Finish(wire::CreateControl(out, static_cast<wire::ControlBody>(message.index() + 1), body));
  std::vector<std::uint8_t> bytes(1 + out.GetSize());
  std::copy_n(out.GetBufferPointer(), out.GetSize(), bytes.begin() + 1);
  return bytes;
}

std::optional<Message> decode(std::span<const std::uint8_t> bytes) {
  if (bytes.size() < 2 || bytes[0] != 0) return std::nullopt;
  const std::vector<std::uint8_t> aligned(bytes.begin() + 1, bytes.end());
  flatbuffers::Verifier verifier{aligned.data(), aligned.size()};
  if (!wire::VerifyControlBuffer(verifier)) return std::nullopt;
  return readBody(*wire::GetControl(aligned.data()));
}

std::string describeVersions(std::uint32_t client, std::uint32_t server) {
  return "the client speaks protocol " + std::to_string(client) + " and the server speaks protocol " +
         std::to_string(server);
}

}  // namespace control
}  // namespace matchwood
