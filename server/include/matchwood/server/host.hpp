// A whole server without its I/O: it takes datagrams, requests and the time, and gives datagrams and answers.
//
//   Host host{game, options, {&batch}, now()};
//   while (!host.finished()) {
//     for (each datagram) host.receive(datagram, now());
//     for (each request) host.join(request, now(), answer);
//     if (const TickReport* report = host.tickIfDue(now())) observe(*report);
//     batch.flush();
//     sleepUntil(host.nextDeadline());
//   }
//
// One thread makes every call, and answers come on that thread, inside one of them. Logs go to spdlog's
// default logger, and start with "match=ID " and "player=N " where those apply.
#pragma once

#include "matchwood/ecs/ticker.hpp"
#include "matchwood/server/host_requests.hpp"
#include "matchwood/server/host_stats.hpp"
#include "matchwood/server/tick_record.hpp"
#include "matchwood/transport/connection.hpp"
#include "matchwood/transport/drops.hpp"

namespace matchwood {

struct HostOptions {
  std::vector<transport::Address> publicAddresses;  ///< Where clients reach the UDP socket.
  std::size_t maxMatches = 10'000;
  std::size_t maxPlayers = 16'384;  ///< Reserved and dropped seats count, and spectators.
  double maxLoad = 0.9;             ///< New players are refused while ticks end later than this share.
  std::chrono::milliseconds slowMatchPatience{3'000};
  std::chrono::milliseconds authenticationTimeout{10'000};
  std::size_t maxPendingJoins = 4'096;
  std::chrono::seconds ticketLifetime{10};
  std::chrono::seconds connectionTimeout{5};
  std::chrono::seconds partyTimeout{30};
  std::size_t jobThreads = 4;         ///< Started on first need. With 0, jobs wait for `runJobs`.
  std::function<void()> onJobThread;  ///< Runs first on each of those threads.
  std::size_t maxJobs = 65'536;
  std::optional<std::uint64_t> seed;  ///< Of matches' seeds, for tests. Random by default.
  /// Times matches' ticks, on any worker. It must agree with the times that the host is given.
  std::function<transport::Time()> clock = std::chrono::steady_clock::now;
  /// Asked for each new match; may give null.
  std::function<std::unique_ptr<Recorder>(const MatchSetup&)> record;
  /// Where limits on joins apply to moves too.
  AdmitMove admitMove;
};

class Host {
 public:
  /// There is a worker for each sink. The first is the calling thread's; the others are idle between calls.
  Host(const Game& game, HostOptions options, std::vector<transport::DatagramSink*> sinks,
       transport::Time now);
  /// Closes every match, and waits for every job.
  ~Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  void receive(const transport::Datagram& datagram, transport::Time now);
  /// The same for each, and quicker.
  void receive(std::span<const transport::Datagram> datagrams, transport::Time now);
  /// Seats a WebSocket's connection. False unless the ticket is a fresh one for that transport.
  [[nodiscard]] bool connect(std::string_view ticket, std::shared_ptr<transport::Connection> connection,
                             const transport::Address& peer, transport::Time now);
  /// Runs one tick if it is due. The report is valid until the next call.
  const TickReport* tickIfDue(transport::Time now);
  [[nodiscard]] transport::Time nextDeadline() const;

  // Matchmaking.

  /// Answers once: at once, or in a later tick when authentication takes time.
  void join(JoinRequest request, transport::Time now, Answer<JoinReply> answer);
  /// For the backend.
  Outcome<CreateReply> create(const CreateRequest& request, transport::Time now);
  /// The oldest public matches that have a free seat: of one type if given, with at least these options.
  [[nodiscard]] std::vector<MatchSummary> openMatches(std::string_view type = {},
                                                      const Properties& options = {},
                                                      std::size_t limit = 100) const;

  // In a fleet.

  /// From now on a drain also waits for those who hold a seat and have yet to connect.
  void takePlace(FleetPlace place);
  [[nodiscard]] Vacancy vacancy() const;

  // Administration.

  /// Oldest first: at most `limit`, after skipping `offset`.
  [[nodiscard]] std::vector<MatchSummary> matches(std::size_t offset = 0, std::size_t limit = SIZE_MAX) const;
  [[nodiscard]] Outcome<MatchDetail> inspect(std::string_view matchId) const;
  /// To read a match's world between ticks; null when there is none.
  [[nodiscard]] Match* find(std::string_view matchId) const;
  Outcome<> kick(std::string_view matchId, PlayerId player, std::string reason = {});
  Outcome<> pause(std::string_view matchId);
  Outcome<> resume(std::string_view matchId);
  /// When it returns the hooks have run, memory and seats are free, and the players' notices are queued.
  Outcome<> close(std::string_view matchId, std::string reason = {});
  /// Answers with what the match's handler returned, after its next tick.
  void command(std::string_view matchId, std::string name, std::string argument, Answer<std::string> answer);

  // Stopping.

  /// Refuses new players, and lets matches finish until `deadline`. Resumes still work.
  void drain(transport::Time deadline);
  /// Drains, and closes every match now.
  void closeNow();
  [[nodiscard]] bool draining() const;
  /// Whether it has drained: no match is left, players have been told, and every job is done.
  [[nodiscard]] bool finished() const;

  /// Runs the waiting jobs on this thread, for a host without job threads.
  void runJobs();

  [[nodiscard]] HostStats stats() const;
  /// Safe from any thread.
  [[nodiscard]] const transport::DropCounts& drops() const;
  /// For `activity(worker)`, which any thread may call. A match's scene has the match's id as its name.
  [[nodiscard]] const Ticker& ticker() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace matchwood
