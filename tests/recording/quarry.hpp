// A game that depends on everything which can enter a match, and a way to record it.
// The stored fixture is a match of this game, so what it does must stay as it is.
#pragma once

#include <gmock/gmock.h>
#include <matchwood/server/recording.hpp>
#include <matchwood/testing/test_server.hpp>

#include <fstream>

namespace quarry {

namespace mw = matchwood;
namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Result = mw::ReplayReport::Result;

struct Spot {
  float x = 0;
};
/// Not replicated.
struct Notes {
  std::vector<std::string> lines;
  mw::Entity shoved;
  std::array<std::int16_t, 2> counts{};
};
struct Ledger {
  std::uint64_t sum = 0;
};
struct Marked {};
struct Dig {
  int dx = 0;
};
struct Shove {
  mw::Entity target;
  std::string word;
};

/// How a build of the game departs from the one that recorded.
struct Build {
  std::string name = "quarry";
  std::function<void(mw::Game&)> declareFirst;
  std::function<void(mw::Match&)> setUp;
  std::function<void(mw::Match&)> eachTick;
  int maxDig = 3;
  std::uint32_t maxWord = 16;
};

inline void setUpQuarry(mw::Match& match) {
  mw::World& world = match.world();
  Ledger& ledger = world.bindResource(Ledger{match.setup().code.size()});
  const auto note = [&ledger](const std::string& text) {
    for (const unsigned char letter : text) ledger.sum = ledger.sum * 31 + letter;
  };
  note(match.option("map"));
  match.onJoin([note](mw::Player& player) {
    for (const auto& [key, value] : player.info().profile) note(key + value);
    note(player.info().userId);
    player.spawn(Spot{}, Notes{{player.name()}});
  });
  match.onDrop([note](mw::Player&) { note("drop"); });
  match.onResume([note](mw::Player&) { note("resume"); });
  match.onLeave([note](mw::Player&, mw::EndReason reason) { note(std::string{name(reason)}); });
  match.onNoShow([note](const mw::PlayerInfo& info) { note(info.name); });
  match.onMoveFailed([note](mw::Player&, const std::string& reason) { note(reason); });
  match.onDrain([note] { note("drain"); });
  match.onCommand("note", [note](const std::string& text) { return note(text), std::string{}; });
  match.onCommand("tell",
                  [&match](const std::string& id) { return match.tell(id, "note", "psst"), std::string{}; });
  match.onMessage<Shove>([&match, note](mw::Player& from, const Shove& shove, std::uint64_t tick) {
    auto& notes = match.world().get<Notes>(from.entity());
    notes.shoved = shove.target;
    notes.lines.push_back(shove.word + std::to_string(tick));
    if (shove.word == "move") from.moveTo({.matchId = "nowhere"});
    match.startJob([] { return std::to_string(std::chrono::steady_clock::now().time_since_epoch().count()); },
                   [note](const mw::JobResult& result) { note(result.text); });
  });
  world.registerSystem([](mw::Query<Spot, Notes, const Dig, const mw::Owner> diggers, mw::Match& self) {
    diggers.each([&](Spot& spot, Notes& notes, const Dig& dig, const mw::Owner& owner) {
      const mw::Player& player = *self.player(owner.player);
      spot.x += static_cast<float>(dig.dx + self.world().random().integer(-1, 1));
      notes.counts = {static_cast<std::int16_t>(player.viewTick()), player.inputIsFresh()};
    });
  });
}

inline mw::Game makeGame(const Build& build = {}) {
  mw::Game game{build.name};
  if (build.declareFirst) build.declareFirst(game);
  game.replicate<Spot>("spot", {mw::field("x", &Spot::x).range(-10'000, 10'000).step(1)});
  game.hash<Notes>("notes", {mw::field("lines", &Notes::lines), mw::field("shoved", &Notes::shoved),
                             mw::field("counts", &Notes::counts)});
  game.hash<Marked>("marked");
  game.hashState<Ledger>("ledger", {mw::field("sum", &Ledger::sum)});
  game.input<Dig>({mw::field("dx", &Dig::dx).range(-3, build.maxDig)});
  game.message<Shove>("shove", {mw::field("target", &Shove::target),
                                mw::field("word", &Shove::word).maxBytes(build.maxWord)});
  game.match("quarry", {.seats = 3}, [build](mw::Match& match) {
    setUpQuarry(match);
    if (build.setUp) build.setUp(match);
    if (build.eachTick)
      match.world().registerSystem("extra", [build](mw::Match& self) { build.eachTick(self); });
  });
  return game;
}

inline Build atTick(std::uint64_t tick, const std::function<void(mw::World&)>& change) {
  return {.eachTick = [=](mw::Match& match) {
    if (match.tick() == tick) change(match.world());
  }};
}

inline void shove(mw::Client& client, std::string_view word) {
  mw::Record message = client.newMessage("shove");
  message["target"].setEntity(client.replica().entities().back()->id());
  message["word"].setText(word);
  client.sendRecord(message);
}

inline std::string readAll(const fs::path& file) {
  std::ifstream in{file, std::ios::binary};
  return {std::istreambuf_iterator{in}, {}};
}

/// A server that records.
struct Rig {
  Rig(const mw::RecordingOptions& recording, const Build& build = {}, mw::testing::TestOptions options = {})
      : game(makeGame(build)), recordings(game, recording), server(game, recorded(std::move(options))) {}

  mw::testing::TestOptions recorded(mw::testing::TestOptions options) {
    options.host.record = [this](const mw::MatchSetup& setup) { return recordings.start(setup); };
    options.printErrors = false;
    return options;
  }

  /// Plays a match of its own for a while, and closes it. Gives its id.
  std::string playMatch(std::uint64_t ticks) {
    mw::Client& client = server.join({.match = "quarry", .mode = mw::JoinMode::Create});
    std::string id = client.session().matchId;
    shove(client, "hi");
    server.tick(ticks);
    (void)server.host().close(id);
    return id;
  }

  mw::Game game;
  mw::Recordings recordings;
  mw::testing::TestServer server;
};

struct WithFolder : ::testing::Test {
  WithFolder() {
    std::string pattern = ::testing::TempDir() + "recordings-XXXXXX";
    folder = mkdtemp(pattern.data());
  }
  ~WithFolder() override { fs::remove_all(folder); }

  /// Empty when there is none.
  [[nodiscard]] fs::path fileOf(const std::string& matchId = {}) const {
    for (const auto& entry : fs::directory_iterator{folder}) {
      if (entry.path().string().ends_with(matchId + ".mwrec")) return entry.path();
    }
    return {};
  }

  fs::path record(std::uint64_t ticks, const Build& build = {}) {
    const std::string id = Rig{{folder}, build}.playMatch(ticks);
    return fileOf(id);
  }

  fs::path folder;
};

}  // namespace quarry
