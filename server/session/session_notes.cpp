// A session as a journal keeps it: its counts, and the steps of its outgoing stream.
#include "notes_generated.h"
#include "session/session.hpp"

namespace matchwood::hosting {
namespace {

using StepKind = transport::StreamStep::Kind;

/// A client may have been told this many more epochs than its session's last note has.
constexpr std::uint64_t epochMargin = 64;

transport::Bytes bytesOf(const std::string& text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

bool carriesMessage(StepKind kind) {
  return (kind >= StepKind::Push && kind <= StepKind::ReplaceOrLead) || kind == StepKind::Keep ||
         kind == StepKind::KeepInFlight;
}

}  // namespace

std::string MessageStreams::withoutSecrets(const transport::StreamMessage& message) {
  std::optional<control::Message> decoded =
      message.topic >= controlTopic ? control::decode(message.bytes) : std::nullopt;
  if (auto* joined = decoded ? std::get_if<control::Joined>(&*decoded) : nullptr) {
    joined->resume = joined->code = "";
  } else if (auto* result = decoded ? std::get_if<control::MoveResult>(&*decoded) : nullptr) {
    if (Outcome<JoinReply> reply = parseJoinReply(result->status, result->reply)) {
      reply->resume = reply->code = reply->party = "";
      result->reply = toJson(*reply);
    }
  } else {
    return {message.bytes.begin(), message.bytes.end()};
  }
  const std::vector<std::uint8_t> bytes = control::encode(*decoded);
  return {bytes.begin(), bytes.end()};
}

void MessageStreams::noteCounts(notes::SessionT& note) const {
  note.received = in_.position().messages;
  note.clients_stream = clientsStream_ ? std::int64_t{*clientsStream_} : -1;
  note.has_connected = hasConnected_;
  note.missed = missed_;
}

void MessageStreams::restore(const notes::SessionT& note) {
  in_ = transport::IncomingMessages{0, note.received};
  clientsStream_ = note.clients_stream >= 0 ? std::optional{static_cast<std::uint32_t>(note.clients_stream)}
                                            : std::nullopt;
  hasConnected_ = note.has_connected;
  missed_ = note.missed;
  for (const auto& step : note.steps) {
    const StepKind kind{step->kind};
    if (carriesMessage(kind) && step->bytes.empty()) continue;
    out_.apply({kind, {bytesOf(step->bytes), step->topic}, step->number, step->fed, step->confirmed});
    if (step->topic != controlTopic) continue;
    const std::optional<control::Message> message = control::decode(bytesOf(step->bytes));
    if (const auto* notice = message ? std::get_if<control::Ended>(&*message) : nullptr) {
      notice_ = *notice;
      ended_ = true;
    }
  }
}

void MessageStreams::finishRestoring(std::span<const std::optional<std::uint16_t>> types,
                                     const control::Status& filler) {
  if (hasConnected_) out_.assumeFed();
  if (types.empty()) return;
  // A message that the client could no longer read gives its place in the count to one that says nothing new.
  transport::OutgoingMessages renumbered;
  out_.watch([&](transport::StreamStep step) {
    std::vector<std::uint8_t> bytes(step.message.bytes.begin(), step.message.bytes.end());
    if (carriesMessage(step.kind) && step.message.topic < controlTopic) {
      const std::optional<std::uint16_t> type =
          step.message.topic < types.size() ? types[step.message.topic] : std::nullopt;
      if (type && bytes.size() > sizeof *type) {
        bytes[1] = static_cast<std::uint8_t>(*type);  // after the kind, in a game message's header
        bytes[2] = static_cast<std::uint8_t>(*type >> 8U);
      } else {
        bytes = control::encode(filler);
        missed_ = true;
      }
      step.message.topic = type ? *type : controlTopic;
    }
    step.message = {bytes, step.message.topic};
    renumbered.apply(step);
  });
  out_ = std::move(renumbered);
}

Session::Session() = default;
Session::~Session() = default;

void Session::follow(ChangedSessions* changed, PlayerId player) {
  changed_ = changed;
  player_ = player;
  isListed_ = false;
  touch();
}

std::unique_ptr<notes::SessionT> Session::takeNote(bool whole) {
  if (whole || !note_) {
    note_ = std::make_unique<notes::SessionT>();
    streams_.out().watch([this](const transport::StreamStep& step) {
      note_->steps.push_back(
          std::make_unique<notes::StepT>(notes::StepT{{},
                                                      static_cast<std::uint8_t>(step.kind),
                                                      step.message.topic,
                                                      MessageStreams::withoutSecrets(step.message),
                                                      step.number,
                                                      step.fed,
                                                      step.confirmed}));
      touch();
    });
  }
  isListed_ = false;
  auto note = std::exchange(note_, std::make_unique<notes::SessionT>());
  streams_.noteCounts(*note);
  note->handle = secret_.handle();
  note->last_request = lastRequest_;
  note->clients = clients();
  note->moving = moving_;
  note->epoch = replica_.lastEpoch;
  return note;
}

void Session::stopNotes() {
  changed_ = nullptr;
  streams_.out().watch({});
  note_.reset();
}

void Session::restore(const notes::SessionT& note) {
  streams_.restore(note);
  lastRequest_ = note.last_request;
  clients_ = note.clients;
  moving_ = note.moving;
  replica_.lastEpoch = note.epoch + epochMargin;
}

void Session::finishRestoring(std::span<const std::optional<std::uint16_t>> types,
                              const control::Status& filler) {
  streams_.finishRestoring(types, filler);
  if (!moving_) return;
  const ApiError error{ErrorCode::Unavailable, "the server restarted during the move"};
  answerMove({static_cast<std::uint16_t>(httpStatus(error.code)), toJson(error)});
}

}  // namespace matchwood::hosting
