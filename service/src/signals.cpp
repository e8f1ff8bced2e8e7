#include <matchwood/service/signals.hpp>

#include <atomic>
#include <csignal>

namespace matchwood::serving {
namespace {

std::atomic<StopRequest> stopRequest = StopRequest::None;

void onStopSignal(int number) {
  const bool first = stopRequest == StopRequest::None;
  stopRequest = first && number == SIGTERM ? StopRequest::Drain : StopRequest::Now;
  if (stopRequest == StopRequest::Now) std::signal(SIGINT, SIG_DFL);
}

}  // namespace

StopSignals::StopSignals() {
  stopRequest = StopRequest::None;
  std::signal(SIGTERM, onStopSignal);
  std::signal(SIGINT, onStopSignal);
  if (std::signal(SIGHUP, onStopSignal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // as under nohup
  std::signal(SIGPIPE, SIG_IGN);  // a reader of the log that goes away must not take the server with it
}

StopSignals::~StopSignals() {
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) std::signal(number, SIG_DFL);
}

StopRequest StopSignals::requested() const { return stopRequest; }

}  // namespace matchwood::serving
