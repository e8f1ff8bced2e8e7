// Pauses, outages, new addresses, leaves, cancels, moves, kicks and closes at random moments, with the
// manual's promises checked at each step. MATCHWOOD_SEEDS=FIRST-LAST plays other seeds than the quick set.
#include <gtest/gtest.h>

#include <deque>

#include "simulation/actor.hpp"

namespace simulation {
namespace {

using mw::ClientState;

/// Most seeds run on a short clock, which packs more resumes into less work.
constexpr Timing quick{20, 2s, 10s};
constexpr Timing byDefault{60, 5s, 30s};
constexpr auto stepTime = 50ms;

class Play {
 public:
  explicit Play(std::uint64_t seed)
      : random_(seed), timing_(seed % 50 == 0 ? byDefault : quick), server_(game_, chooseOptions(seed)) {
    game_.now = [this] { return server_.now(); };
    for (int number = 0, count = random_.chance(0.2) ? 3 : 2; number < count; ++number) {
      Actor& actor = actors_.emplace_back(number, game_, server_, timing_, random_);
      actor.client().onState([this, &actor](ClientState state) {
        constexpr std::array names{"idle", "joining", "playing", "resuming", "ended"};
        const bool udp = actor.client().transportInUse() == mw::TransportKind::Udp;
        tell(actor, std::string{"  "} + names.at(static_cast<std::size_t>(state)) +
                        (udp ? " " : " over a WebSocket ") + actor.client().ending().message);
      });
      actor.join(anyType());
    }
  }

  void play() {
    for (const Time end = server_.now() + timing_.timeout * 4; server_.now() < end; step()) {
      for (Actor& actor : actors_) act(actor);
      if (random_.chance(0.002)) stall();
    }
    while (!isSettled()) step();
    checkSettled();
    for (Actor& actor : actors_) actor.leave();
    for (const Time end = server_.now() + 3s;
         server_.now() < end && !std::ranges::all_of(actors_, &Actor::isAccountedFor);)
      step();
    step();
    for (const Actor& actor : actors_) actor.checkAnswered();
  }

  /// What happened to each actor, and the server's log.
  [[nodiscard]] std::string story() const {
    return story_ + std::to_string((server_.now() - began_) / 1ms) + " ms: the end\n" + server_.log();
  }

 private:
  mw::testing::TestOptions chooseOptions(std::uint64_t seed) {
    mw::testing::TestOptions options{.seed = seed, .printErrors = false};
    options.link = {.delay = upTo(60ms), .jitter = upTo(20ms)};
    if (random_.chance(0.5)) options.link.loss = options.link.duplication = options.link.reordering = 0.03;
    options.host.connectionTimeout = timing_.timeout;
    return options;
  }

  std::chrono::milliseconds upTo(std::chrono::milliseconds most) {
    return std::chrono::milliseconds{random_.integer(0, most.count())};
  }
  std::string anyType() { return std::array{"red", "blue", "duel"}.at(random_.integer(0, 2)); }
  /// Whether something that happens this often a second does now.
  bool happens(double perSecond, const Actor& to, const char* what = nullptr) {
    if (!random_.chance(perSecond * (2s / std::chrono::duration<double>{timing_.timeout}) *
                        (stepTime / 1.0s)))
      return false;
    if (what) tell(to, what);
    return true;
  }
  void tell(const Actor& about, const std::string& what) {
    const auto index =
        std::ranges::find(actors_, &about, [](const Actor& each) { return &each; }) - actors_.begin();
    story_ += std::to_string((server_.now() - began_) / 1ms) + " ms, actor " + std::to_string(index) + ": " +
              what + '\n';
  }

  void step() {
    for (const Time end = server_.now() + stepTime; server_.now() < end;) {
      try {
        server_.run(end - server_.now());
      } catch (const Mischief&) {  // NOLINT(bugprone-empty-catch): it has done its work by being thrown
      }
    }
    std::erase_if(frozen_, [this](const auto& entry) {
      if (server_.now() >= entry.second) server_.freeze(entry.first->client(), false);
      return server_.now() >= entry.second;
    });
    std::erase_if(rockets_, [this](const Rocket& rocket) { return land(rocket); });
    for (Actor& actor : actors_) actor.check();
  }

  void act(Actor& actor) {
    trouble(actor);
    if (!frozen_.contains(&actor)) call(actor);
    for (std::size_t seat = 0; seat < game_.seats.size(); ++seat) {
      if (&actors_[game_.seats[seat].actor] == &actor && !game_.seats[seat].ended)
        serve(actor, static_cast<int>(seat));
    }
  }

  void trouble(Actor& actor) {
    mw::Client& client = actor.client();
    const bool isPause = happens(0.12, actor);
    if (isPause || happens(0.12, actor)) {
      const bool outlasts = random_.chance(0.02);
      const Duration length = outlasts ? timing_.grace + 2 * timing_.timeout : upTo(timing_.timeout * 2);
      const Time end = server_.now() + length;
      if (!outlasts && !actor.canBear(end + timing_.timeout / 2)) return;
      tell(actor, (isPause ? "a pause of " : "an outage of ") + std::to_string(length / 1ms) + " ms");
      if (outlasts) actor.mayExpire();
      actor.troubleUntil(end);
      if (isPause) {
        server_.freeze(client);
        frozen_[&actor] = std::max(frozen_[&actor], end);
      } else {
        server_.blackout(client, length);
      }
    } else if (actor.canBear(server_.now() + socketPatience) && happens(0.1, actor, "a new address")) {
      actor.expectNoResume();
      random_.chance(0.5) ? server_.changePort(client) : server_.changeAddress(client);
    }
  }

  void stall() {
    const Duration length = upTo(timing_.timeout / 2);
    const Time end = server_.now() + length;
    if (!std::ranges::all_of(actors_, [&](const Actor& actor) { return actor.canBear(end); })) return;
    tell(actors_.front(), "the server stalls for " + std::to_string(length / 1ms) + " ms");
    server_.stall(length);
    for (Actor& actor : actors_) actor.troubleUntil(end);
  }

  void call(Actor& actor) {
    const ClientState state = actor.client().state();
    if (happens(4, actor)) actor.sendNote();
    if (happens(1, actor)) actor.ask();
    if (happens(0.1, actor, "asks to move")) actor.move(anyType());
    // Second thoughts come most while it joins.
    const double restless = state == ClientState::Joining ? 0.6 : 0.04;
    if (happens(restless, actor, "leaves")) actor.leave();
    if (happens(state == ClientState::Ended ? 2 : restless, actor, "joins")) actor.join(anyType());
  }

  void serve(Actor& actor, int number) {
    Seat& seat = game_.seats[number];
    mw::Match* match = server_.host().find(seat.matchId);
    // One who has been kicked or moved is a player of the match until its next tick.
    if (!match || !isSeated(seat)) return;
    if (seat.transferTick == match->tick()) return;  // all else of that tick would be part of the transfer
    mw::Player& player = *match->player(seat.player);
    if (happens(5, actor)) game_.sendNote(player);
    if (happens(1.5, actor)) {
      const auto x = static_cast<float>(random_.integer(1, 999));
      const Rocket rocket{seat.matchId, match->world().spawn(Position{x, 0}),
                          server_.now() + upTo(100ms) - 30ms};
      if (!land(rocket)) rockets_.push_back(rocket);
    }
    if (happens(0.015, actor, "is sent a transfer")) {
      seat.transferTick = match->tick();
      player.send(Piece{number, seat.pieces++, std::string(64'000, 'x') + '.'});
    } else if (happens(0.04, actor, "is kicked")) {
      player.kick("out");
    } else if (happens(0.06, actor, "is moved")) {
      actor.forgetWish();
      player.moveTo({.match = anyType()});
    } else if (happens(0.04, actor, "has its match closed")) {
      ++match->world().get<Winner>().number;
      match->close();
    }
  }

  bool isSeated(const Seat& seat) {
    return std::ranges::count(server_.host().inspect(seat.matchId)->players, seat.player,
                              &mw::PlayerDetail::id) > 0;
  }

  struct Rocket {
    std::string matchId;
    mw::Entity entity;
    Time lands;
  };
  bool land(const Rocket& rocket) {
    if (server_.now() < rocket.lands) return false;
    if (mw::Match* match = server_.host().find(rocket.matchId)) {
      const auto x = static_cast<int>(match->world().get<Position>(rocket.entity).x);
      match->sendToAll(Boom<mw::Entity>{rocket.entity, x});
      match->world().despawn(rocket.entity);
    }
    return true;
  }

  bool isSettled() {
    const auto isQuiet = [](const Actor& actor) { return actor.isCalm() && actor.hasAll(); };
    if (!std::ranges::all_of(actors_, isQuiet) || loneDuellists() > 1) {
      expect(server_.now() < began_ + 2min, loneDuellists() > 1 ? 6 : 1,
             "what was sent never came, or players never met");
      return false;
    }
    return true;
  }

  std::size_t loneDuellists() {
    return std::ranges::count_if(server_.host().matches(0, 100), [](const mw::MatchSummary& match) {
      return match.type == "duel" && match.players == 1 && match.dropped + match.reserved == 0;
    });
  }

  void checkSettled() {
    const bool anyMayExpire = std::ranges::any_of(actors_, &Actor::mayHaveExpired);
    expect(anyMayExpire || server_.host().stats().reserved == 0, 6, "a cancelled join still holds a seat");
  }

  mw::Random random_;
  const Timing& timing_;
  Game game_{timing_};
  std::deque<Actor> actors_;  // they outlive the server, whose clients call them as they leave
  std::string story_;
  mw::testing::TestServer server_;
  const Time began_ = server_.now();
  std::map<Actor*, Time> frozen_;
  std::vector<Rocket> rockets_;
};

TEST(Simulation, ASecondMoveDropsNoTransferUnannounced) {
  for (const std::uint64_t seed : {6984, 9426, 30'295, 85'340}) EXPECT_NO_THROW(Play{seed}.play()) << seed;
}

TEST(Simulation, KeepsEveryPromise) {
  std::uint64_t first = 1, last = 400;
  if (const char* range = std::getenv("MATCHWOOD_SEEDS")) {
    const std::string text = range;
    first = std::stoull(text);
    last = std::stoull(text.substr(text.find('-') + 1));
  }
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    Play run{seed};
    try {
      run.play();
    } catch (const std::exception& error) {
      ADD_FAILURE() << "seed " << seed << ": " << error.what() << (first == last ? '\n' + run.story() : "");
    }
  }
}

}  // namespace
}  // namespace simulation
