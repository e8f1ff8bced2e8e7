// Records ten minutes of several matches on three workers, over bad links, then replays each alone.
#include <matchwood/server/recording.hpp>
#include <matchwood/testing/test_server.hpp>

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "arena/game.hpp"

namespace {

namespace mw = matchwood;
namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::chrono::seconds matchLength = 10min;
constexpr std::array matchTypes{"arena", "duel"};
constexpr std::uint32_t matchesOfEach = 2;

/// Numbers wander, as a default bot's do, and buttons are down now and then.
void fidget(mw::Record& input, mw::Random& random) {
  for (const mw::FieldInfo& field : input.type().root.children) {
    mw::FieldRef value = input[field.name];
    if (field.kind == mw::FieldKind::Bool) {
      value.setInteger(random.chance(0.1) ? 1 : 0);
    } else if (field.isNumber()) {
      const double range = field.kind == mw::FieldKind::Angle ? 6.28 : field.max - field.min;
      value.set(value.number() + random.uniform(-range, range) / 64);
    }
  }
}

void play(const mw::Game& game, const fs::path& folder) {
  mw::Recordings recordings{game, {folder}};
  mw::testing::TestOptions options{.link = {.delay = 75ms, .jitter = 30ms, .loss = 0.05}, .workers = 3};
  options.host.record = std::bind_front(&mw::Recordings::start, &recordings);
  mw::testing::TestServer server{game, options};

  std::vector<mw::Client*> clients;
  for (const char* type : matchTypes) {
    for (std::uint32_t seat = 0; seat < matchesOfEach * game.matchType(type)->rules.seats; ++seat) {
      clients.push_back(&server.addClient({.decode = false}));
      clients.back()->join({.match = type});
    }
  }
  mw::Random random{1};
  for (const auto end = server.now() + matchLength; server.now() < end; server.tick(2)) {
    for (mw::Client* client : clients) {
      if (mw::Record* input = client->inputRecord()) fidget(*input, random);
    }
  }
  const auto playing = [](const mw::Client* client) { return client->state() == mw::ClientState::Playing; };
  if (!std::ranges::all_of(clients, playing)) throw std::runtime_error{"a client did not play to the end"};
}

/// False unless every hash agrees.
bool measure(const mw::Game& game, const fs::path& file) {
  mw::ReplayReport report;
  std::array<double, 5> seconds{};
  for (double& spent : seconds) {
    const std::clock_t start = std::clock();
    report = mw::replayFile(game, file);
    spent = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }
  std::ranges::sort(seconds);
  const double played = static_cast<double>(report.ticks) / game.ticksPerSecond();
  std::printf("%s%.0f s in %.3f s of CPU: %.0f times real time, from %.1f MB\n\n", describe(report).c_str(),
              played, seconds[2], played / seconds[2], static_cast<double>(fs::file_size(file)) / 1e6);
  return report.result == mw::ReplayReport::Result::Agreed && report.complete;
}

}  // namespace

int main() {
  mw::Game game{"arena"};
  arena::define(game);
  std::string folder = fs::temp_directory_path() / "replay-bench-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return std::perror(folder.c_str()), 1;
  play(game, folder);
  std::size_t agreed = 0;
  for (const auto& entry : fs::directory_iterator{folder}) agreed += measure(game, entry.path()) ? 1 : 0;
  fs::remove_all(folder);
  return agreed == matchTypes.size() * matchesOfEach ? 0 : 1;
}
