// Plays in the arena at the URL that it is given, through each of the client's typed headers, until a
// checksum has agreed and its own pilot is predicted.
#include <arena/components.hpp>
#include <cstdio>
#include <matchwood/client/group_prediction.hpp>
#include <matchwood/client/prediction.hpp>
#include <thread>

namespace mw = matchwood;
using arena::Controls, arena::Position;

int main(int /*argc*/, char** argv) {
  mw::Client client{{.url = argv[1]}};
  arena::declareComponents(client.replica());
  arena::declareInput(client);
  mw::Interpolation view{client};
  const mw::Prediction<Controls, Position> own{client,
                                               [](Position&, const Controls&, mw::PredictionStep&) {}};
  client.join({.match = "arena"});
  client.setInput(Controls{.stop = true});

  int drones = 0;
  while (client.replica().stats().verified == 0 || !own.shown<Position>() || drones == 0) {
    if (client.state() == mw::ClientState::Ended) return 1;
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
    client.poll(std::chrono::steady_clock::now());
    view.each<arena::Drone>([&](const mw::InterpolatedEntity&, const arena::Drone&) { ++drones; });
  }
  std::printf("%d desyncs\n", static_cast<int>(client.replica().stats().desyncs));
  return 0;
}

template class mw::GroupPrediction<Controls, Position>;
