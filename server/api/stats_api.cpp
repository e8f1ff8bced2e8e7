#include "api/stats_api.hpp"

#include <matchwood/server/game.hpp>

#include "api/common.hpp"

namespace matchwood::serving {
namespace {

Json durationsJson(const Histogram& seconds) {
  return {{"count", seconds.count()}, {"sum_ms", seconds.sum() * 1000}, {"buckets", bucketsOf(seconds)}};
}

Json statsJson(const TickLoop& loop) {
  const Measurements measured = loop.monitor().read();
  const transport::Traffic udp = loop.port().traffic();
  const StreamBytes& streams = loop.monitor().webSocketBytes;
  const std::chrono::duration<double> now = std::chrono::steady_clock::now() - loop.monitor().started;
  return {{"game", loop.game().name()},
          {"ticks_per_second", loop.game().ticksPerSecond()},
          {"uptime_seconds", now.count()},
          {"started_at", std::chrono::duration<double>(loop.monitor().startedAt.time_since_epoch()).count()},
          {"stuck", loop.stuck()},
          {"draining", loop.monitor().draining.load()},
          {"matches", measured.host.matches},
          {"players", measured.host.players},
          {"spectators", measured.host.spectators},
          {"load", measured.host.load},
          {"overruns", measured.host.overruns},
          {"skipped_ticks", measured.host.skippedTicks},
          {"degraded_matches", measured.host.degradedMatches},
          {"slowed_matches", measured.host.slowedMatches},
          {"hung_matches", measured.host.hungMatches},
          {"bytes_sent", udp.bytesSent + streams.sent},
          {"bytes_received", udp.bytesReceived + streams.received},
          {"tick_time", durationsJson(measured.tickTime)},
          {"tick_lateness", durationsJson(measured.lateness)},
          {"request_time", durationsJson(measured.requestTime)}};
}

}  // namespace

void reportStats(const TickLoop& loop, const HttpRequest& /*request*/, const HttpReply& reply) {
  reply([&loop] { return jsonResponse(statsJson(loop)); });
}

}  // namespace matchwood::serving
