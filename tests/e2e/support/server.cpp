#include "e2e/support/server.hpp"

#include <arpa/inet.h>

namespace e2e {
namespace {

/// A busy test machine must not look like an overloaded server or a slow match.
Strings serverCommand(const std::string& program, const Strings& flags) {
  Strings command{program,       "--udp-port=0",    "--http-port=0",          "--admin-port=0",
                  "--workers=2", "--max-load=1000", "--slow-match-timeout=1m"};
  command.insert(command.end(), flags.begin(), flags.end());
  return command;
}

std::string wordAfter(const std::string& text, const std::string& mark) {
  const std::size_t found = text.find(mark);
  if (found == std::string::npos) throw std::runtime_error{"no \"" + mark + "\" in:\n" + text};
  const std::size_t start = found + mark.size();
  return text.substr(start, text.find_first_of(" \n", start) - start);
}

}  // namespace

Server::Server(const std::string& program, const Strings& flags, const Strings& environment)
    : Process{serverCommand(program, flags), environment} {
  eventually([this] { return !running() || output().find(" workers=") != std::string::npos; });
  api.url = wordAfter(output(), " http=");
  backend = api.with("Authorization: Bearer " + apiKey);
  admin = Http{wordAfter(output(), " admin=")}.with("Authorization: Bearer " + adminToken);
  udp = mw::transport::Address::parse(wordAfter(output(), " udp=")).value();
}

double Server::metric(const std::string& name) const {
  return std::stod(wordAfter(admin.get("/metrics").body, "\n" + name + " "));
}

bool Server::reaches(const std::string& name, double value) const {
  return eventually([&] { return metric(name) == value; });
}

Answer Server::command(const std::string& matchId, const std::string& name,
                       const std::string& argument) const {
  return admin.post("/v1/matches/" + matchId + "/commands",
                    Json{{"name", name}, {"argument", argument}}.dump());
}

int Server::beginRequest(std::string_view start) const {
  const auto port = static_cast<std::uint16_t>(std::stoi(api.url.substr(api.url.rfind(':') + 1)));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      send(descriptor, start.data(), start.size(), 0) != std::ssize(start)) {
    throw std::runtime_error{"cannot send to " + api.url};
  }
  return descriptor;
}

Player::Player(const Server& server, const mw::JoinOptions& options) : Client{{.url = server.api.url}} {
  join(options);
  awaitPlay();
}

bool Player::playUntil(const std::function<bool()>& done) {
  return eventually([&] {
    poll(std::chrono::steady_clock::now());
    return done();
  });
}

void Player::playFor(std::chrono::milliseconds time) {
  playUntil(
      [end = std::chrono::steady_clock::now() + time] { return std::chrono::steady_clock::now() >= end; });
}

void Player::awaitPlay() {
  const auto plays = [this] { return state() == mw::ClientState::Playing && replica().synced(); };
  playUntil([&] { return plays() || state() == mw::ClientState::Ended; });
  if (!plays()) throw std::runtime_error{"the player is not playing: " + ending().message};
}

mw::Ending Player::awaitEnd() {
  if (!playUntil([this] { return state() == mw::ClientState::Ended; }))
    throw std::runtime_error{"the player plays on"};
  playFor(std::chrono::milliseconds{50});  // to acknowledge the notice
  return ending();
}

bool Player::stillPlays() {
  poll(std::chrono::steady_clock::now());
  return playUntil([this, later = replica().tick() + 10] { return replica().tick() > later; });
}

}  // namespace e2e
