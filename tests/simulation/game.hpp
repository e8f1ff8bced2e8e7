// The game that the simulation plays, and its server's own account of what it did.
#pragma once

#include <map>
#include <set>

#include "matchwood/testing/test_server.hpp"

namespace simulation {

namespace mw = matchwood;
using namespace std::chrono_literals;
using Time = mw::transport::Time;
using Duration = mw::transport::Duration;

struct Position {
  float x = 0, y = 0;
};
struct Winner {
  int number = 0;
};
/// Messages to a player are numbered for its seat, and those from one for its actor.
struct Note {
  int owner = 0, number = 0;
};
struct Piece {
  int seat = 0, number = 0;
  std::string bytes;
};
template <class Reference>
struct Boom {
  Reference what{};
  int x = 0;
};
struct Question {
  int number = 0;
};
struct Verdict {
  int number = 0;
};

inline const mw::Fields<Position> positionFields{mw::field("x", &Position::x).range(0, 1000).step(1),
                                                 mw::field("y", &Position::y).range(0, 1000).step(1)};
inline const mw::Fields<Winner> winnerFields{mw::field("number", &Winner::number)};
inline const mw::Fields<Note> noteFields{mw::field("owner", &Note::owner),
                                         mw::field("number", &Note::number)};
inline const mw::Fields<Piece> pieceFields{mw::field("seat", &Piece::seat),
                                           mw::field("number", &Piece::number),
                                           mw::field("bytes", &Piece::bytes).maxBytes(70'000)};
template <class Reference>
inline const mw::Fields<Boom<Reference>> boomFields{mw::field("what", &Boom<Reference>::what),
                                                    mw::field("x", &Boom<Reference>::x)};
inline const mw::Fields<Question> questionFields{mw::field("number", &Question::number)};
inline const mw::Fields<Verdict> verdictFields{mw::field("number", &Verdict::number)};

/// Throws, naming the promise, unless it holds.
inline void expect(bool holds, int promise, const char* what) {
  if (!holds) throw std::logic_error("promise " + std::to_string(promise) + " is broken: " + what);
}

/// One player's stay in one match.
struct Seat {
  int actor = 0;
  std::string matchId;
  mw::PlayerId player{};
  std::vector<Time> notes;  ///< When each was sent.
  int pieces = 0;
  std::uint64_t transferTick = 0;
  int winner = 0;  ///< As the match closed.
  std::optional<mw::EndReason> ended;
  Time endedAt;
};

struct Timing {
  std::uint32_t ticksPerSecond;
  std::chrono::seconds timeout, grace;
};

class Game : public mw::Game {
 public:
  explicit Game(const Timing& timing) : mw::Game("simulation", {.ticksPerSecond = timing.ticksPerSecond}) {
    replicate<Position>("position", positionFields);
    replicateState<Winner>("winner", winnerFields);
    message<Note>("note", noteFields);
    message<Piece>("piece", pieceFields, {.from = mw::Sender::Server});
    message<Boom<mw::Entity>>("boom", boomFields<mw::Entity>, {.from = mw::Sender::Server});
    request<Question, Verdict>("question", questionFields, verdictFields);
    authenticate([](const mw::JoinOptions& asked, const mw::AuthReply& reply) {
      reply.accept({.userId = asked.credentials});
    });
    const auto setUpMatch = [this](mw::Match& made) { setUp(made); };
    for (const char* type : {"red", "blue"})
      match(type, {.grace = timing.grace, .budget = 24'000}, setUpMatch);
    match("duel", {.seats = 2, .minPlayers = 2, .grace = timing.grace, .budget = 24'000}, setUpMatch);
  }

  /// The number of a seat that a client has been greeted in.
  [[nodiscard]] int seatOf(const mw::control::Joined& joined) const {
    for (std::size_t number = 0; number < seats.size(); ++number) {
      if (seats[number].matchId == joined.matchId && seats[number].player == joined.player)
        return static_cast<int>(number);
    }
    throw std::logic_error("a client was greeted in a seat that the server never gave");
  }

  void sendNote(mw::Player& player) {
    const int number = std::any_cast<int>(player.state);
    player.send(Note{number, static_cast<int>(seats[number].notes.size())});
    seats[number].notes.push_back(now());
  }

  std::function<Time()> now;
  std::vector<Seat> seats;
  std::map<int, std::vector<int>> heard;  ///< By actor.

 private:
  void setUp(mw::Match& made) {
    made.world().bindResource(Winner{});
    made.onJoin([this, &made](mw::Player& player) {
      player.state = static_cast<int>(seats.size());
      seats.push_back({std::stoi(player.name()), made.id(), player.id()});
      player.spawn(Position{});
      sendNote(player);
    });
    made.onLeave([this, &made](mw::Player& player, mw::EndReason reason) {
      Seat& seat = seats[std::any_cast<int>(player.state)];
      seat.ended = reason;
      seat.endedAt = now();
      seat.winner = made.world().get<Winner>().number;
    });
    made.onMessage<Note>(
        [this](mw::Player& /*from*/, const Note& note) { heard[note.owner].push_back(note.number); });
    made.onRequest<Question>(
        [](mw::Player& /*from*/, const Question& question) { return Verdict{question.number}; });
  }
};

}  // namespace simulation
