// The arena with sign-in and three more match types: "fragile", whose admin commands make things go wrong,
// "greeter", which speaks first, "hitching", which stalls for 100 ms once a second, "pair", which waits for
// two players, and "brief", which finishes after two seconds.
#include <csignal>
#include <matchwood/server/serve.hpp>
#include <thread>

#include "arena/frontier.hpp"
#include "arena/game.hpp"

namespace mw = matchwood;

struct Ping {
  bool loud = false;
};

struct Sabotage {
  std::string kind;
  int delayTicks = 2;  // so that the command is answered first
};

int recurse(int depth) { return depth < 0 ? 0 : recurse(depth + 1) + depth; }

void misbehave(Sabotage& sabotage) {
  if (sabotage.kind.empty() || --sabotage.delayTicks > 0) return;
  if (sabotage.kind == "throw") throw std::runtime_error{"sabotaged"};
  if (sabotage.kind == "crash") std::raise(SIGSEGV);
  if (sabotage.kind == "overflow") recurse(0);
  while (sabotage.kind == "hang") std::this_thread::sleep_for(std::chrono::seconds{1});
}

namespace {

void addCommands(mw::Match& match) {
  mw::World& world = match.world();
  world.bindResource(Sabotage{});
  world.registerSystem("misbehave", misbehave);
  match.onCommand("sabotage",
                  [&world](const std::string& kind) { return world.get<Sabotage>().kind = kind; });
  match.onCommand("mine", [&match](const std::string& place) {
    const auto crash = [] { std::raise(SIGSEGV); };
    if (place == "a hook, at the close") match.onClose([crash](mw::EndReason) { crash(); });
    if (place == "an admit hook")
      match.onAdmit([crash](const mw::PlayerInfo&) { return crash(), std::optional<std::string>{}; });
    if (place == "a job") match.onJoin([&match, crash](mw::Player&) { match.startJob(crash); });
    if (place == "a job's stack")
      match.onJoin([&match](mw::Player&) { match.startJob([] { return std::to_string(recurse(0)); }); });
    return place;
  });
  match.onCommand("hang a job", [&match](const std::string&) {
    match.startJob([] { std::this_thread::sleep_for(std::chrono::hours{1}); });
    return std::string{};
  });
  match.onCommand("score", [&world](const std::string& points) {
    world.query<arena::Pilot>().each([&](arena::Pilot& pilot) { pilot.score = std::stoi(points); });
    return points;
  });
  match.onCommand("finish", [&match](const std::string& message) {
    match.close(message);
    return message;
  });
}

void greet(mw::Player& player) {
  for (const char* text : {"hello", "again"}) player.send(arena::Chat{.text = text});
}

void setUpHitching(mw::Match& match) {
  arena::setUpArena(match);
  match.world().registerSystem("hitch", [](const mw::Time& time) {
    if (time.tick % 60 == 59) std::this_thread::sleep_for(std::chrono::milliseconds{100});
  });
}

void authenticate(const mw::JoinOptions& join, const mw::AuthReply& reply) {
  while (join.credentials == "hang") std::this_thread::sleep_for(std::chrono::seconds{1});
  std::thread{[user = join.credentials, reply] {
    if (user == "impostor") return reply.refuse("Unknown user");
    reply.accept({.userId = user});
  }}.detach();
}

}  // namespace

int main(int argc, char** argv) {
  arena::Leaderboard leaderboard;
  mw::Game game{"fragile"};
  arena::define(game);
  game.authenticate(authenticate);
  // No match takes it.
  game.message<Ping>("ping", {mw::field("loud", &Ping::loud)},
                     {.from = mw::Sender::Client, .reliable = false});
  game.match("fragile", {.seats = 2}, [&](mw::Match& match) {
    arena::setUpArena(match);
    if (leaderboard.isOpen()) arena::keepScores(match, leaderboard);
    addCommands(match);
  });

  game.match("greeter", {.seats = 2}, [](mw::Match& match) {
    match.onJoin([](mw::Player& player) { player.spawn(arena::Position{}); });
    match.onJoin(greet);
    match.onResume(greet);
  });
  game.match("hitching", {}, setUpHitching);
  game.match("pair", {.seats = 2, .minPlayers = 2}, [](mw::Match& /*match*/) {});
  game.match("brief", {}, [](mw::Match& match) {
    match.world().registerSystem("finish", [&match](const mw::Time& time) {
      if (time.tick == 120) match.close();
    });
  });

  std::filesystem::path file;
  const auto open = [&] { file.empty() ? void() : leaderboard.open(file); };
  return mw::serve(game, argc, argv, {.flags = {{"leaderboard", &file, "Scores"}}, .onStart = open});
}
