#include "simulation/actor.hpp"

#include <algorithm>

namespace simulation {
namespace {

using mw::ClientState;
using mw::EndReason;

/// For a resume or a join over the worst of the simulation's links.
constexpr auto recovery = 3s;

mw::ClientOptions chooseOptions(mw::Random& random) {
  return {.transport = random.chance(0.25) ? mw::TransportKind::WebSocket : mw::TransportKind::Udp};
}

}  // namespace

Actor::Actor(int number, Game& game, mw::testing::TestServer& server, const Timing& timing,
             mw::Random& random)
    : number_(number),
      game_(game),
      server_(server),
      timing_(timing),
      random_(random),
      signedIn_(random.chance(0.5)),
      client_(server.addClient(chooseOptions(random))) {
  client_.replica().replicate<Position>("position", positionFields);
  client_.replica().replicate<Winner>("winner", winnerFields);
  client_.message<Note>("note", noteFields);
  client_.message<Piece>("piece", pieceFields);
  client_.message<Boom<mw::NetId>>("boom", boomFields<mw::NetId>);
  client_.request<Question, Verdict>("question", questionFields, verdictFields);
  subscribe();
}

void Actor::subscribe() {
  client_.onJoined([this](const mw::control::Joined& session) { joined(session); });
  client_.onState([this](ClientState state) {
    toldState_ = state;
    if (state == ClientState::Ended && client_.state() == state) ended();
  });
  client_.onRefused([this](const std::string& message, const std::string& /*why*/) {
    refusals_ += message == "note" ? 1 : 0;
  });
  client_.replica().onChange<Winner>(
      [this](const mw::ReplicaEntity& /*state*/, const Winner& winner) { winner_ = winner.number; });
  client_.onMessage<Note>([this](const Note& note) { count(note.owner, note.number, &Progress::notes); });
  client_.onMessage<Piece>([this](const Piece& piece) {
    count(piece.seat, piece.number, &Progress::pieces);
    if (game_.seats[piece.seat].ended)
      calmFrom_ = std::max(calmFrom_, server_.now() + 1500ms);  // for what waited behind it
    expect(piece.bytes.back() == '.' && piece.bytes.find('.') == piece.bytes.size() - 1, 2,
           "a large message was changed");
  });
  client_.onMessage<Boom<mw::NetId>>([this](const Boom<mw::NetId>& boom) {
    const mw::ReplicaEntity* entity = client_.replica().find(boom.what);
    expect(entity && entity->get<Position>().x == static_cast<float>(boom.x), 3,
           "a named entity cannot be read");
  });
  // These come last, so that a broken promise is the error that comes out of a poll.
  client_.onMessage([this](const mw::Record& /*any*/, std::uint64_t /*tick*/) { maybeThrow(); });
  client_.onState([this](ClientState /*any*/) { maybeThrow(); });
}

void Actor::maybeThrow() {
  if (random_.chance(0.02)) throw Mischief{};
}

void Actor::noteLeaving() {
  forgetWish();
  for (SentNote& note : notes_) note.left = true;
  seat_ = -1;
}

void Actor::join(const std::string& type) {
  noteLeaving();
  wanted_ = type;
  troubleUntil(server_.now() + (client_.state() == ClientState::Playing ? 2s : 0s));  // for its last messages
  client_.join({.match = type,
                .name = std::to_string(number_),
                .credentials = signedIn_ ? "user" + std::to_string(number_) : ""});
}

void Actor::leave() {
  noteLeaving();
  troubleUntil(server_.now() + 2s);
  client_.leave();
}

void Actor::move(const std::string& type) {
  if (std::exchange(moving_, true)) return;
  ++callsOpen_;
  troubleUntil(server_.now());
  client_.move({.match = type}, [this, type, wishes = wishes_](const mw::Outcome<mw::JoinReply>& moved) {
    --callsOpen_;
    moving_ = false;
    if (moved && wishes == wishes_) wanted_ = client_.session().match;
    expect(!moved || moved->match == type, 6, "a move led elsewhere");
    maybeThrow();
  });
}

void Actor::sendNote() {
  const bool seated = client_.state() == ClientState::Playing || client_.state() == ClientState::Resuming;
  const bool taken = client_.send(Note{number_, static_cast<int>(notes_.size())});
  expect(taken || !seated || seat_ < 0, 1, "a seated client could not send");
  if (taken) notes_.push_back({seat_});
}

void Actor::ask() {
  const int asked = ++callsOpen_;
  client_.ask<Verdict>(Question{asked}, [this, asked](const mw::Outcome<Verdict>& verdict) {
    --callsOpen_;
    expect(!verdict || verdict->number == asked, 7, "a request got another's answer");
    maybeThrow();
  });
}

void Actor::troubleUntil(Time end) {
  if (isCalm()) troubleFrom_ = server_.now();
  calmFrom_ = std::max(calmFrom_, end + recovery);
  noResumeUntil_.reset();
}

bool Actor::canBear(Time end) const {
  return end - (isCalm() ? server_.now() : troubleFrom_) < timing_.grace - recovery;
}
bool Actor::isCalm() const { return server_.now() >= calmFrom_; }

void Actor::expectNoResume() {
  // A WebSocket cannot follow, and is resumed.
  if (!isCalm() || client_.state() != ClientState::Playing ||
      client_.transportInUse() != mw::TransportKind::Udp)
    return troubleUntil(server_.now() + socketPatience);
  troubleUntil(server_.now());
  noResumeUntil_ = {server_.now() + timing_.timeout + 1s, client_.stats().resumes};
}

void Actor::count(int seat, int number, int Progress::* kind) {
  expect(game_.seats.at(seat).actor == number_, 1, "a message reached another player");
  Progress& progress = progress_[seat];
  expect(number >= progress.*kind, 1, "a message came twice, or out of order");
  expect(number == progress.*kind || progress.mayHaveGaps, 1, "a message was lost, and nobody was told");
  progress.*kind = number + 1;
}

void Actor::expectAllOf(int seat) const {
  const Progress progress = progress_.contains(seat) ? progress_.at(seat) : Progress{};
  if (progress.mayHaveGaps) return;
  expect(std::cmp_equal(progress.notes, game_.seats[seat].notes.size()), 1,
         "a seat's last messages are missing");
  // A kick also drops a transfer that a greeting waits behind. The client is then told at the end.
  const bool kickedSince = std::ranges::any_of(
      std::span{game_.seats}.subspan(seat + 1),
      [this](const Seat& later) { return later.actor == number_ && later.ended == EndReason::Kicked; });
  expect(kickedSince || progress.pieces == game_.seats[seat].pieces, 2, "a transfer was cut short");
}

void Actor::joined(const mw::control::Joined& session) {
  if (client_.state() != ClientState::Playing) return;  // it has asked for another seat since
  const int seat = game_.seatOf(session);
  if (session.missedMessages) {
    expect(signedIn_ || hadTransfer(), 1, "a client that only resumed was told that it missed messages");
    if (signedIn_) progress_[seat].mayHaveGaps = true;
    if (seat_ >= 0 && seat_ != seat) progress_[seat_].mayHaveGaps = true;
  }
  if (seat_ >= 0 && seat_ != seat) expectAllOf(seat_);
  if (std::exchange(seat_, seat) == seat) return;
  winner_ = 0;
  greetedAt_ = server_.now();
}

void Actor::ended() {
  const EndReason reason = client_.ending().reason;
  wanted_.reset();
  if (reason == EndReason::Left) return;
  if (reason == EndReason::Expired || reason == EndReason::JoinFailed) {
    const EndReason truth = seat_ >= 0 ? game_.seats[seat_].ended.value_or(reason) : reason;
    expect(mayExpire_ || (truth != EndReason::Kicked && truth != EndReason::Finished), 7,
           "a client that was away never learnt why it ended");
    return expect(mayExpire_ || (seat_ < 0 && !isCalm()), 4, "a seat was lost within its grace period");
  }
  if (seat_ < 0 || game_.seats[seat_].ended == EndReason::Moved) return;
  const Seat& seat = game_.seats[seat_];
  expect(seat.ended == reason, 7, "a client was given another reason than the server's");
  if (mayExpire_) return;
  const bool toldOfLoss = client_.session().missedMessages && hadTransfer();
  if (!toldOfLoss) expectAllOf(seat_);
  expect(reason != EndReason::Finished || winner_ == seat.winner, 3,
         "the last state did not come before the end");
}

bool Actor::hadTransfer() const {
  return std::ranges::any_of(game_.seats,
                             [this](const Seat& seat) { return seat.actor == number_ && seat.pieces > 0; });
}

bool Actor::awaitsTransfer() const {
  for (std::size_t number = 0; number < game_.seats.size(); ++number) {
    const Seat& seat = game_.seats[number];
    const auto progress = progress_.find(static_cast<int>(number));
    const int had = progress != progress_.end() ? progress->second.pieces : 0;
    if (seat.actor == number_ && seat.ended && had < seat.pieces &&
        server_.now() < std::max(seat.endedAt, calmFrom_) + 5s * seat.pieces)
      return true;
  }
  return false;
}

void Actor::check() {
  const Time now = server_.now();
  if (noResumeUntil_ && now < noResumeUntil_->first) {
    expect(client_.stats().resumes == noResumeUntil_->second && client_.state() != ClientState::Resuming, 5,
           "a new address cost a resume");
  }
  if (!isCalm() || awaitsTransfer()) return;
  expect(toldState_ == client_.state(), 7, "a change of state was not told");
  expect(client_.state() != ClientState::Joining && client_.state() != ClientState::Resuming, 4,
         "a client did not carry on");
  if (client_.state() != ClientState::Playing) return checkSeats();

  const Seat& seat = game_.seats.at(seat_);
  if (seat.ended) return expect(now < seat.endedAt + recovery, 7, "a client was not told of its end");
  expect(now < client_.lastSnapshot().arrived + 1500ms, 4, "a client shows a dead match");
  const Progress& progress = progress_[seat_];
  const bool isOwed = std::cmp_less(progress.notes, seat.notes.size()) && !progress.mayHaveGaps;
  // After an outage, the pieces that were under way are repeated first, at a rate that has yet to recover.
  const Time clearFrom = std::max(greetedAt_, progress.pieces < seat.pieces ? calmFrom_ : Time{});
  expect(!isOwed || now < std::max(clearFrom, seat.notes[progress.notes]) + 2s, 2,
         "a small message was held up");
  expect(!wanted_ || moving_ || client_.session().match == *wanted_, 6,
         "a client is not where it asked to be last");
  checkSeats();
}

void Actor::checkSeats() const {
  const auto held = std::ranges::count_if(
      game_.seats, [this](const Seat& seat) { return seat.actor == number_ && !seat.ended; });
  expect(mayExpire_ || held == (client_.state() == ClientState::Playing ? 1 : 0), 6,
         "a seat that was given up is still held");
}

bool Actor::hasAll() const {
  if (callsOpen_ > 0) return false;
  if (client_.state() != ClientState::Playing) return client_.state() == ClientState::Ended;
  const Seat& seat = game_.seats.at(seat_);
  const Progress progress = progress_.contains(seat_) ? progress_.at(seat_) : Progress{};
  return !seat.ended && (progress.mayHaveGaps || (std::cmp_equal(progress.notes, seat.notes.size()) &&
                                                  progress.pieces == seat.pieces));
}

bool Actor::isAccountedFor() const {
  const std::vector<int>& heard = game_.heard[number_];
  int missing = 0;
  for (int number = 0; std::cmp_less(number, notes_.size()); ++number) {
    const SentNote& note = notes_[number];
    const bool refusedUnheard =
        note.seat >= 0 && game_.seats[note.seat].ended == EndReason::Moved && (note.left || mayExpire_);
    missing += refusedUnheard || std::ranges::binary_search(heard, number) ? 0 : 1;
  }
  return missing <= refusals_;
}

void Actor::checkAnswered() const {
  expect(callsOpen_ == 0, 7, "a request or a move did not get exactly one answer");
  const std::vector<int>& heard = game_.heard[number_];
  expect(std::ranges::adjacent_find(heard, std::greater_equal{}) == heard.end(), 1,
         "the server had a message twice, or out of order");
  expect(isAccountedFor(), 1, "a client's message was lost, and it was not told");
}

}  // namespace simulation
