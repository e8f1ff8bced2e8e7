// A server with a page of its own, which is also its own test and its own load tester.
#include <cstdio>
#include <matchwood/load/run.hpp>
#include <matchwood/server/game.hpp>
#include <matchwood/server/serve.hpp>
#include <matchwood/testing/test_server.hpp>

#include "page.hpp"

int main(int argc, char** argv) {
  matchwood::Game game{"lobby"};
  game.match("lobby", {}, [](matchwood::Match& /*match*/) {});
  const std::string_view command = argv[1];
  if (command == "load") return matchwood::load::runCommandLine(argc - 1, argv + 1);
  if (command != "test") return matchwood::serve(game, argc, argv, {.web = page()});

  matchwood::testing::TestServer server{game};
  matchwood::Client& client = server.addClient();
  server.join(client, {.match = "lobby"});
  std::puts(client.state() == matchwood::ClientState::Playing ? "playing" : "ended");
  return 0;
}
