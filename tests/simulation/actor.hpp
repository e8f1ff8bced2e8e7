// One player of the simulation: a real client, what was asked of it, and the checks on what it hears.
#pragma once

#include "simulation/game.hpp"

namespace simulation {

/// What a callback throws, now and then, to see that the others still run.
struct Mischief : std::exception {};

/// How long a WebSocket whose address has changed can take to be given up, as in its handshake.
inline constexpr auto socketPatience = 5s;

class Actor {
 public:
  Actor(int number, Game& game, mw::testing::TestServer& server, const Timing& timing, mw::Random& random);
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;

  void join(const std::string& type);
  void leave();
  void move(const std::string& type);
  void sendNote();
  void ask();

  /// Nothing is expected of it from now until shortly after then.
  void troubleUntil(Time end);
  /// Whether it would still be within its grace period after trouble until then.
  [[nodiscard]] bool canBear(Time end) const;
  void mayExpire() { mayExpire_ = true; }
  /// Its address changes, which must cost it under a second.
  void expectNoResume();
  /// The server is moving it.
  void forgetWish() {
    ++wishes_;
    wanted_.reset();
  }

  /// At each step.
  void check();
  /// Whether it has all that its seat was sent, and an answer to each call.
  [[nodiscard]] bool hasAll() const;
  /// Whether each message that it sent has reached the game, or has been reported to it.
  [[nodiscard]] bool isAccountedFor() const;
  /// Once it has left for good.
  void checkAnswered() const;

  [[nodiscard]] mw::Client& client() const { return client_; }
  [[nodiscard]] bool isCalm() const;
  [[nodiscard]] bool mayHaveExpired() const { return mayExpire_; }

 private:
  /// How far it has got with a seat's messages.
  struct Progress {
    int notes = 0, pieces = 0;
    bool mayHaveGaps = false;
  };

  struct SentNote {
    int seat;
    bool left = false;  ///< The client has left since, and so hears no more refusals.
  };

  void subscribe();
  void noteLeaving();
  void joined(const mw::control::Joined& session);
  void ended();
  void count(int seat, int number, int Progress::* kind);
  void expectAllOf(int seat) const;
  void maybeThrow();
  [[nodiscard]] bool hadTransfer() const;
  /// Whether a transfer stands between it and a move or an end.
  [[nodiscard]] bool awaitsTransfer() const;
  void checkSeats() const;

  int number_;
  Game& game_;
  mw::testing::TestServer& server_;
  const Timing& timing_;
  mw::Random& random_;
  bool signedIn_;
  mw::Client& client_;

  std::optional<std::string> wanted_;
  int seat_ = -1;  // of its last greeting since it last joined
  int winner_ = 0;
  std::map<int, Progress> progress_;
  std::vector<SentNote> notes_;
  int refusals_ = 0, callsOpen_ = 0, wishes_ = 0;
  Time troubleFrom_, calmFrom_, greetedAt_;
  bool mayExpire_ = false;
  bool moving_ = false;
  mw::ClientState toldState_ = mw::ClientState::Idle;
  std::optional<std::pair<Time, std::uint64_t>> noResumeUntil_;
};

}  // namespace simulation
