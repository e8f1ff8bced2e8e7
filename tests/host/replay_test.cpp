#include <cmath>

#include "host/dots.hpp"

namespace dots {
namespace {

struct Shove {
  mw::Entity target;
};

/// Depends on everything that can enter a match.
mw::Game makeShovingGame() {
  mw::Game game{"shoving"};
  game.replicate<Position>("position", positionFields);
  game.input<Steer>(steerFields);
  game.message<Shove>("shove", {mw::field("target", &Shove::target)});
  game.match("dots", {.seats = 3, .minPlayers = 2}, [](mw::Match& match) {
    mw::World& world = match.world();
    const auto mark = [&world](float y) {
      world.spawn(Position{static_cast<float>(world.random().unit()), y});
    };
    match.onJoin(
        [](mw::Player& player) { player.spawn(Position{5000, static_cast<float>(player.name().size())}); });
    match.onDrop([mark](mw::Player&) { mark(1); });
    match.onResume([mark](mw::Player&) { mark(2); });
    match.onCommand("mark", [mark](const std::string& y) { return mark(std::stof(y)), y; });
    match.onMessage<Shove>([&match, mark](mw::Player&, const Shove& shove) {
      if (shove.target) match.world().get<Position>(shove.target).x += 3;
      match.startJob([] { return std::string{"done"}; },
                     [mark](const mw::JobResult& job) { mark(job.text.size()); });
    });
    world.registerSystem([](mw::Query<Position, const Steer, const mw::Owner> steered, mw::Match& self) {
      steered.each([&](Position& at, const Steer& steer, const mw::Owner& owner) {
        at.x += steer.dx;
        if (steer.fire) at.y = static_cast<float>(std::fmod(self.player(owner.player)->viewTick(), 1000));
      });
    });
  });
  return game;
}

double fingerprint(mw::Match& match) {
  double sum = 0;
  match.world().query<const Position>().each(
      [&](mw::Entity entity, const Position& at) { sum += (at.x + 3.0 * at.y) * (entity.index() + 1); });
  return sum;
}

struct Tape {
  mw::MatchSetup setup;
  std::vector<mw::TickRecord> records;
  std::vector<double> fingerprints;
};

struct TapeRecorder : mw::Recorder {
  explicit TapeRecorder(Tape& into) : tape(&into) {}
  void beforeTick(const mw::TickRecord& record) override { tape->records.push_back(record); }
  void afterTick(mw::Match& match) override { tape->fingerprints.push_back(fingerprint(match)); }
  Tape* tape;
};

std::vector<std::unique_ptr<Tape>> play(const mw::Game& game, std::size_t workers) {
  std::vector<std::unique_ptr<Tape>> tapes;
  TestOptions options{.link = badLink, .workers = workers};
  options.host.record = [&](const mw::MatchSetup& setup) {
    return std::make_unique<TapeRecorder>(*tapes.emplace_back(std::make_unique<Tape>(setup)));
  };
  TestServer server{game, options};
  mw::Random random{5};
  std::vector<mw::Client*> clients;
  for (std::size_t count = 1; count <= 9; ++count) {
    clients.push_back(&server.join({.match = "dots", .name = std::string(count, 'p')}));
  }
  server.blackout(*clients[0], 6s);
  for (int round = 0; round < 100; ++round) {
    for (mw::Client* client : clients) {
      if (!client->inputRecord() || client->replica().entities().empty()) continue;
      (*client->inputRecord())["dx"].set(random.uniform(-1, 1));
      (*client->inputRecord())["fire"].setInteger(random.chance(0.2) ? 1 : 0);
      mw::Record shove = client->newMessage("shove");
      shove["target"].setEntity(client->replica().entities().back()->id());
      if (random.chance(0.2)) client->sendRecord(shove);
    }
    const std::string& first = tapes[0]->setup.id;
    if (round == 20) server.host().command(first, "mark", "9", [](const auto&) {});
    if (round == 30) server.host().pause(first);
    if (round == 40) server.host().resume(first);
    if (round == 50) clients[1]->leave();
    server.run(100ms);
  }
  server.host().closeNow();
  return tapes;
}

TEST(Records, ReplayEachMatchAloneTickForTick) {
  const mw::Game game = makeShovingGame();
  const auto tapes = play(game, 3);
  ASSERT_EQ(tapes.size(), 3U);
  for (const auto& tape : tapes) {
    mw::Replay replay{game, tape->setup};
    std::vector<double> fingerprints;
    for (const mw::TickRecord& record : tape->records) {
      replay.step(record);
      fingerprints.push_back(fingerprint(replay.match()));
    }
    EXPECT_GT(fingerprints.size(), 600U);
    EXPECT_EQ(fingerprints, tape->fingerprints);
    EXPECT_TRUE(
        std::ranges::any_of(tape->records, [](const auto& record) { return !record.references.empty(); }));
  }
}

TEST(Records, DoNotDependOnTheWorkerCount) {
  const mw::Game game = makeShovingGame();
  const auto alone = play(game, 1), together = play(game, 3);
  for (std::size_t index = 0; index < 3; ++index) {
    EXPECT_EQ(alone.at(index)->fingerprints, together.at(index)->fingerprints);
  }
}

}  // namespace
}  // namespace dots
