#include "process/metrics.hpp"

#include <matchwood/service/metric_list.hpp>

namespace matchwood::serving {
namespace {

struct CountedMetric {
  Count count;
  const char* help;
};

constexpr CountedMetric countedMetrics[] = {
    {Count::MatchesCreated, "Matches created."},
    {Count::MatchesReclaimed, "Matches closed because their source held too much of a full server."},
    {Count::MatchesRestored, "Matches that went on from the state folder, and worlds that woke."},
    {Count::MatchesNotRestored, "Matches of the state folder that had to end instead."},
    {Count::MatchesSlowToRestore, "Matches that grew so old that restoring them would take over 10 s."},
    {Count::MatchesMovedIn, "Matches taken over from another server."},
    {Count::MatchesMovedOut, "Matches handed to another server."},
    {Count::Checkpoints, "Checkpoints taken."},
    {Count::CheckpointsRefused, "Matches that held state which their game has not declared."},
    {Count::JournalsStopped, "Journals that stopped, because the disk was full or slow."},
    {Count::Joins, "Tickets issued."},
    {Count::Connects, "Connections made."},
    {Count::Drops, "Players whose connection was lost."},
    {Count::Resumes, "Players who resumed."},
    {Count::Moves, "Players who moved to another match."},
    {Count::NoShows, "Reserved seats that expired unused."},
    {Count::SnapshotsSent, "Snapshots sent."},
    {Count::PacketsSent, "Packets sent to players."},
    {Count::PacketsLost, "Packets that players did not acknowledge."},
    {Count::MalformedPackets, "Authentic packets with invalid contents."},
    {Count::StalePackets, "Packets that were duplicates or too old."},
    {Count::Resyncs, "Replicas sent afresh because a client's checksum failed."},
    {Count::InputsApplied, "Inputs applied."},
    {Count::InputsMissed, "Ticks for which a player's input had not come."},
    {Count::InputsSkipped, "Inputs left out to catch up with a client."},
    {Count::MessagesReceived, "Messages received from players."},
    {Count::MessagesSent, "Messages sent to players."},
    {Count::MessagesRefused, "Messages over the rate limit, not allowed, or without a handler."},
    {Count::HandlersFailed,
     "Messages, requests, commands and joins that were refused because their handler threw."},
    {Count::MessagesDropped, "Unreliable messages for which there was no room."},
    {Count::SlowClients, "Clients dropped for not reading."},
    {Count::ValuesClamped, "Values clamped to their field's range."},
    {Count::ValuesNotANumber, "NaNs replaced."},
    {Count::ValuesTruncated, "Strings and lists cut to their field's limit."},
    {Count::ValuesBadText, "Strings that were not UTF-8."},
    {Count::JobsHung, "Jobs that ran past their deadline."},
    {Count::JobsDone, "Jobs that finished."},
    {Count::JobsFailed, "Jobs that threw, hung or were not run."},
};
static_assert(std::size(countedMetrics) == countKinds, "Describe each Count here");

void addTicks(MetricList& list, const Measurements& measured) {
  list.histogram("tick_duration_seconds", "The time that a whole tick took.", measured.tickTime, 1e-4, 1);
  list.histogram("match_tick_duration_seconds", "The time that one match's tick took.", measured.matchTime,
                 1e-5, 1);
  list.histogram("tick_lateness_seconds", "How long after it was due a match's tick started.",
                 measured.lateness, 1e-4, 1);
  list.counter("ticks", "Ticks run.").sample(measured.host.ticks);
  list.counter("tick_overruns", "Ticks that started a whole timestep late or more.")
      .sample(measured.host.overruns);
  list.counter("ticks_skipped", "Ticks that a match or the root gave up, or lost to running slower.")
      .sample(measured.host.skippedTicks);
  list.gauge("tick_load_ratio", "How far into its timestep a tick ends.").sample(measured.host.load);
}

void addMatches(MetricList& list, const HostStats& host) {
  list.gauge("matches", "Matches now.").sample(host.matches);
  list.gauge("matches_degraded", "Matches that send fewer snapshots or run slower now.")
      .sample(host.degradedMatches);
  list.gauge("matches_restoring", "Matches that are being restored now.").sample(host.restoringMatches);
  list.gauge("worlds_sleeping", "Persistent worlds that are on disk now.").sample(host.sleepingWorlds);
  list.gauge("matches_slowed", "Matches that run slower now.").sample(host.slowedMatches);
  list.counter("matches_hung", "Matches ended because a tick of theirs never returned.")
      .sample(host.hungMatches);
  list.gauge("players", "Connected players.").sample(host.players);
  list.gauge("held_seats", "Seats held for players who are not connected.")
      .sample(host.reserved, "state", "reserved")
      .sample(host.dropped, "state", "dropped");
  list.gauge("spectators", "Spectators now.").sample(host.spectators);
  list.gauge("pending_joins", "Joins that wait for authentication.").sample(host.pendingJoins);
  list.gauge("jobs", "Jobs waiting or running.").sample(host.jobs);
  list.gauge("hung_jobs", "Jobs that are past their deadline and still run.").sample(host.hungJobs);
  list.gauge("memory_limit_bytes", "The resident memory from which new players are refused.")
      .sample(host.memoryLimit);
  list.counter("joins_refused", "Joins that the host refused.")
      .samplesBy<ErrorCode>("cause", host.joinsRefused, host.joinsRefused.size);
  list.counter("matches_closed", "Matches that ended.")
      .samplesBy<EndReason>("reason", host.matchesClosed, host.matchesClosed.size);
  for (const auto& [count, help] : countedMetrics) list.counter(name(count), help).sample(host.counts[count]);
}

void addNetwork(MetricList& list, const TickLoop& loop, const Measurements& measured) {
  const transport::Traffic traffic = loop.port().traffic();
  list.counter("udp_bytes", "UDP payload, encryption included.")
      .sample(traffic.bytesSent, "direction", "sent")
      .sample(traffic.bytesReceived, "direction", "received");
  list.counter("websocket_bytes", "WebSocket frames, without TLS.")
      .sample(loop.monitor().webSocketBytes.sent.load(), "direction", "sent")
      .sample(loop.monitor().webSocketBytes.received.load(), "direction", "received");
  list.counter("udp_datagrams", "UDP datagrams.")
      .sample(traffic.datagramsSent, "direction", "sent")
      .sample(traffic.datagramsReceived, "direction", "received");
  const transport::Traffic xdp = loop.port().xdpTraffic();
  list.counter("xdp_datagrams", "Those of the UDP datagrams that went through AF_XDP.")
      .sample(xdp.datagramsSent, "direction", "sent")
      .sample(xdp.datagramsReceived, "direction", "received");
  list.counter("datagrams_dropped", "Datagrams dropped.")
      .sample(loop.port().kernelDrops(), "cause", "receive_buffer_full")
      .sample(loop.port().sendFailures(), "cause", "send_failed")
      .samplesBy<transport::Drop>("cause", loop.drops(), transport::dropCauseCount);
  list.histogram("round_trip_seconds", "Each connection's round trip, once a second.", measured.roundTrip,
                 1e-3, 2.5);
  list.histogram("packet_loss_ratio", "Each connection's recent loss, once a second.", measured.loss, 1e-2,
                 1);
}

}  // namespace

std::string renderMetrics(const TickLoop& loop, const HttpCounts& http, const Logging& logging) {
  const Measurements measured = loop.monitor().read();
  MetricList list;
  addTicks(list, measured);
  addMatches(list, measured.host);
  addNetwork(list, loop, measured);
  list.addHttp(http);
  list.counter("log_lines_dropped", "Log lines lost because their reader fell behind.")
      .sample(logging.droppedLines());
  list.gauge("draining", "1 once the server has been told to stop.").sample(loop.monitor().draining.load());
  list.addProcess();
  return list.text();
}

}  // namespace matchwood::serving
