// matchwood-gateway: one public API in front of an Agones Fleet of game servers. See docs/deploy.md.
#include <spdlog/spdlog.h>

#include <matchwood/http/listener.hpp>
#include <matchwood/service/logging.hpp>
#include <matchwood/service/settings.hpp>
#include <matchwood/service/signals.hpp>
#include <matchwood/support/periodic.hpp>
#include "api.hpp"

namespace matchwood::serving::gateway {
namespace {

void runGateway(const GatewayConfig& config) {
  const Logging logging{config.common.logFormat == "json", config.common.logLevel};
  allowEveryOpenFile();
  const StopSignals signals;
  const std::jthread trimmer = keepHeapTrimmed();
  GatewayApi api{config};
  HttpOptions adminOptions = config.common.adminHttp();
  adminOptions.maxConnections = config.common.maxHttpConnections;  // the proxy asks here for each WebSocket
  const HttpServer publicPort{config.common.publicHttp(), std::bind_front(&GatewayApi::handlePublic, &api)};
  const HttpServer adminPort{adminOptions, std::bind_front(&GatewayApi::handleAdmin, &api)};
  spdlog::info("Serving: http={} admin={} fleet={}/{}", publicPort.url(), adminPort.url(), config.space,
               config.fleet);

  constexpr std::chrono::milliseconds nap{50};
  while (signals.requested() == StopRequest::None) std::this_thread::sleep_for(nap);
  // Requests go on arriving until Kubernetes has taken the pod out of its Service.
  api.drain();
  const Time end = std::chrono::steady_clock::now() + config.drainTimeout;
  while (signals.requested() == StopRequest::Drain && std::chrono::steady_clock::now() < end)
    std::this_thread::sleep_for(nap);
  spdlog::info("Stopped");
}

}  // namespace
}  // namespace matchwood::serving::gateway

int main(int argc, char** argv) {
  using namespace matchwood::serving;
  using namespace gateway;
  try {
    GatewayConfig config;
    if (const auto text = readSettings(config.flags(), "gateway", {argv, static_cast<std::size_t>(argc)})) {
      fmt::print("{}", *text);
      return 0;
    }
    config.complete();
    runGateway(config);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "matchwood-gateway: {}\n", error.what());
    return dynamic_cast<const SettingsError*>(&error) != nullptr ? 2 : 1;
  }
}
