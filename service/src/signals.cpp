#include <matchwood/service/signals.hpp>

#include <atomic>
#include <csignal>

namespace matchwood::serving {
namespace {

std::atomic<StopRequest> stopRequest = StopRequest::None;

void onStopSignal(int number) {
  if (stopRequest == StopRequest::Restart && number == SIGTERM)
    return;  // as from a service manager that tidies up
  if (number == SIGUSR2) {
    if (stopRequest != StopRequest::Now) stopRequest = StopRequest::Restart;
    return;
  }
  const bool first = stopRequest == StopRequest::None;
  stopRequest = first && number == SIGTERM ? StopRequest::Drain : StopRequest::Now;
  if (stopRequest == StopRequest::Now) std::signal(SIGINT, SIG_DFL);
}

}  // namespace

StopSignals::StopSignals() {
  stopRequest = StopRequest::None;
  std::signal(SIGTERM, onStopSignal);
  std::signal(SIGINT, onStopSignal);
  std::signal(SIGUSR2, onStopSignal);
  if (std::signal(SIGHUP, onStopSignal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // as under nohup
  std::signal(SIGPIPE, SIG_IGN);  // a reader of the log that goes away must not take the server with it
}

StopSignals::~StopSignals() {
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGUSR2}) std::signal(number, SIG_DFL);
}

StopRequest StopSignals::requested() const { return stopRequest; }

}  // namespace matchwood::serving
