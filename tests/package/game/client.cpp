// Joins the minimal game at the URL that it is given.
#include <cstdio>
#include <matchwood/client/client.hpp>
#include <thread>

int main(int /*argc*/, char** argv) {
  matchwood::Client client{{.url = argv[1]}};
  client.join({.match = "minimal"});
  while (client.state() == matchwood::ClientState::Joining) {
    client.poll(std::chrono::steady_clock::now());
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  std::puts(client.state() == matchwood::ClientState::Playing ? "playing" : "ended");
  return 0;
}
