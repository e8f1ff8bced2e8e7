// lockstep-arena: the arena's host on a virtual clock, which a test drives a line at a time. Each command is
// answered by one line.
//
//   join JSON          the HTTP status, a space and the body
//   open ID TICKET     1 if the ticket was taken
//   tick [ID PAYLOAD]  delivers these, in base64, and runs one tick; answers with what was sent, in the same
//   form
#include <deque>
#include <iostream>
#include <map>
#include <matchwood/server/host.hpp>
#include <matchwood/transport/secrets.hpp>
#include <sstream>

#include "arena/game.hpp"

namespace {

namespace mw = matchwood;
using namespace matchwood::transport;

struct LineConnection final : Connection {
  explicit LineConnection(int number) : id(number) {}

  std::optional<Payload> receive() override {
    if (inbox.empty()) return std::nullopt;
    current = std::move(inbox.front());
    inbox.pop_front();
    return Payload{current, arrived};
  }
  bool send(Bytes payload, Time /*now*/, DatagramSink& /*out*/) override {
    std::cout << id << ' ' << toBase64(payload) << ' ';
    return true;
  }
  void update(Time /*now*/, DatagramSink& /*out*/) override {}
  void close(DatagramSink& /*out*/) override { phase = ConnectionState::Closed; }
  ConnectionState state() const override { return phase; }
  Traffic traffic() const override { return {}; }

  int id;
  ConnectionState phase = ConnectionState::Connected;
  std::deque<std::vector<std::uint8_t>> inbox;
  std::vector<std::uint8_t> current;
  Time arrived;
};

struct NoDatagrams final : DatagramSink {
  void send(const Datagram& /*datagram*/) override {}
};

void printAnswer(const mw::Outcome<mw::JoinReply>& reply) {
  std::cout << (reply ? 200 : httpStatus(reply.error().code)) << ' '
            << (reply ? toJson(*reply) : toJson(reply.error()));
}

}  // namespace

int main() try {
  mw::Game game{"arena"};
  arena::define(game, nullptr);
  Time now = Time{} + std::chrono::hours{1};
  NoDatagrams sink;
  mw::Host host{
      game,
      {.publicAddresses = {Address::parse("127.0.0.1:1").value()}, .seed = 1, .clock = [&] { return now; }},
      &sink,
      now};
  std::map<int, std::shared_ptr<LineConnection>> connections;

  for (std::string line; std::getline(std::cin, line); std::cout << '\n' << std::flush) {
    std::istringstream words{line};
    std::string command;
    std::string text;
    int id = 0;
    words >> command;
    if (command == "join" && std::getline(words, text)) {
      host.join({.options = *mw::parseJoinOptions(text)}, now, printAnswer);
    } else if (command == "open" && words >> id >> text) {
      std::cout << host.connect(text, connections[id] = std::make_shared<LineConnection>(id), {}, now);
    } else {
      now = host.nextDeadline();
      while (words >> id >> text) {
        connections.at(id)->inbox.push_back(fromBase64(text).value());
        connections.at(id)->arrived = now;
      }
      host.tickIfDue(now);
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
