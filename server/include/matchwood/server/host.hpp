// A whole server without its I/O or its threads: it takes datagrams, requests and the time, and gives
// datagrams and answers.
//
//   Host host{game, options, &batch, now()};
//   while (!host.finished()) {
//     for (each datagram) host.receive(datagram, now());
//     for (each request) host.join(request, now(), answer);
//     if (const TickReport* report = host.tickIfDue(now())) observe(*report);
//     batch.flush();
//     sleepUntil(host.nextDeadline());
//   }
//
// One thread is inside the host at a time, and answers come inside its calls. Several threads can share a
// host behind one lock, which `HostOptions::runTurn` releases while a match's own code runs. Logs go to
// spdlog's default logger, and start with "match=ID " and "player=N " where those apply.
#pragma once

#include "matchwood/ecs/crew.hpp"
#include "matchwood/server/debugging.hpp"
#include "matchwood/server/host_requests.hpp"
#include "matchwood/server/host_stats.hpp"
#include "matchwood/server/tick_record.hpp"
#include "matchwood/transport/connection.hpp"
#include "matchwood/transport/drops.hpp"

namespace matchwood {

namespace hosting {
class Evacuation;
class JournalStore;
class Passages;
}  // namespace hosting

/// A turn that has lasted this long is late: the host, and another thread, go on without it.
inline constexpr transport::Duration turnPatience = std::chrono::milliseconds{2};

/// In bytes.
struct MemoryUse {
  std::uint64_t used = 0;
  std::uint64_t limit = UINT64_MAX;  ///< From which new players and matches are refused.
};

/// What one address, or one signed-in user, may hold of a host. 0 lifts a limit.
struct SourceShares {
  std::size_t seats = 256;
  std::size_t matches = 128;
  double share = 0.33;  ///< Of the tick time and the memory that the others leave free.
};

struct HostOptions {
  std::vector<transport::Address> publicAddresses;  ///< Where clients reach the UDP socket.
  std::size_t maxMatches = 10'000;
  std::size_t maxPlayers = 16'384;  ///< Reserved and dropped seats count, and spectators.
  double maxLoad = 0.9;             ///< New players are refused while ticks fill more than this share.
  std::chrono::milliseconds slowMatchPatience{
      30'000};  ///< Below a quarter of real time, before a match ends.
  std::chrono::milliseconds hangTimeout{
      10'000};  ///< Of one turn, before its match ends. Zero waits for ever.
  std::chrono::milliseconds authenticationTimeout{10'000};
  std::size_t maxPendingJoins = 4'096;
  std::chrono::seconds ticketLifetime{10};
  std::chrono::seconds connectionTimeout{5};
  std::chrono::seconds partyTimeout{30};
  std::size_t jobThreads = 4;         ///< Started on first need. With 0, jobs wait for `runJobs`.
  std::function<void()> onJobThread;  ///< Runs first on each of those threads.
  std::size_t maxJobs = 65'536;
  std::optional<std::uint64_t> seed;  ///< Of matches' seeds, for tests. Random by default.
  std::size_t workers = 1;            ///< How many turns run at once, for the load.
  /// Runs a match's turn: anything that runs that match's code. Other threads may call the host meanwhile.
  std::function<void(const std::function<void()>& turn)> runTurn = [](const auto& turn) { turn(); };
  /// Lends idle threads to a turn whose work can be split. It must outlive the host.
  Crew* crew = &Crew::alone();
  /// Times matches' ticks, on any thread.
  std::function<transport::Time()> clock = std::chrono::steady_clock::now;
  /// Asked for each new match; may give null.
  std::function<std::unique_ptr<Recorder>(const MatchSetup&)> record;
  /// Where limits on joins apply to moves too.
  AdmitMove admitMove;
  /// Of one job, before it has hung. Zero waits for ever.
  std::chrono::milliseconds jobTimeout{30'000};
  SourceShares sources;  ///< For joins that have a `JoinRequest::source`.
  /// The process's. It is asked ten times a second, and around turns that may have taken much.
  std::function<MemoryUse()> memory = [] { return MemoryUse{}; };
  /// Where matches outlive the host, which starts by restoring them: see `StateFolder`.
  hosting::JournalStore* journals = nullptr;
};

class Host {
 public:
  /// `sink` takes all that is sent, except in `runTurn`.
  Host(const Game& game, const HostOptions& options, transport::DatagramSink* sink, transport::Time now);
  /// Closes every match, and waits for every job that does not hang. No turn may be under way.
  ~Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  void receive(const transport::Datagram& datagram, transport::Time now);
  /// The same for each, and quicker.
  void receive(std::span<const transport::Datagram> datagrams, transport::Time now);
  /// Safe from any thread, without the lock: gives players' datagrams to their connections, and adds the
  /// others to `rest`, for `receive`.
  void route(std::span<const transport::Datagram> datagrams, transport::Time now,
             std::vector<transport::Datagram>& rest);
  /// Seats a WebSocket's connection. False unless the ticket is a fresh one for that transport.
  [[nodiscard]] bool connect(std::string_view ticket, std::shared_ptr<transport::Connection> connection,
                             const transport::Address& peer, transport::Time now);

  // Ticking.

  /// For one thread: the four calls below, for whatever is due. Null unless the root ticked.
  const TickReport* tickIfDue(transport::Time now);
  /// Runs the root's tick and the host's own upkeep. False if that is not due.
  bool beginTick(transport::Time now);
  /// Runs the tick of the match that is due first. False if none is.
  bool runTurn(transport::DatagramSink& sink, transport::Time now);
  /// Does what turns have left to do: their matches' moves, kicks, jobs and closes, oldest match first.
  void settle(transport::Time now);
  /// What was measured since the last call. Valid until the next.
  const TickReport& takeReport();
  [[nodiscard]] bool turnIsDue() const;
  [[nodiscard]] transport::Time nextDeadline() const;
  /// For how long the oldest turn that hung has still not returned since its match was ended; or nothing.
  [[nodiscard]] std::optional<transport::Duration> hungFor() const;

  // Matchmaking.

  /// Answers once: at once, or later when it waits for authentication or for a match's turn.
  void join(JoinRequest request, transport::Time now, Answer<JoinReply> answer);
  /// Frees what those joins hold, and refuses any of them that arrives later. Gives the number of seats
  /// freed.
  std::size_t leave(std::span<const JoinClaim> leaves, transport::Time now);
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
  /// For moving matches between servers.
  [[nodiscard]] hosting::Passages& passages();
  [[nodiscard]] hosting::Evacuation& evacuation();

  // Administration.

  /// Oldest first: at most `limit`, after skipping `offset`.
  [[nodiscard]] std::vector<MatchSummary> matches(std::size_t offset = 0, std::size_t limit = SIZE_MAX) const;
  /// Calls `task` when that match is in no turn, or is gone. The next three need that, as does `close`'s
  /// promise.
  void betweenTurns(std::string matchId, std::function<void()> task);
  [[nodiscard]] Outcome<MatchDetail> inspect(std::string_view matchId) const;
  /// To read a match's world; null when there is none.
  [[nodiscard]] Match* find(std::string_view matchId) const;
  /// The id by which clients know one of its entities.
  [[nodiscard]] NetId netId(std::string_view matchId, Entity entity) const;
  Outcome<> kick(std::string_view matchId, PlayerId player, std::string reason = {});
  Outcome<> pause(std::string_view matchId);
  Outcome<> resume(std::string_view matchId);
  /// When it returns the hooks have run, memory and seats are free, and the players' notices are queued.
  Outcome<> close(std::string_view matchId, std::string reason = {});
  /// Answers with what the match's handler returned, after its next tick.
  void command(std::string_view matchId, std::string name, std::string argument, Answer<std::string> answer);

  // Debugging. An answer may come inside the match's turn, where it must not call the host.

  /// Who holds a seat in each match.
  [[nodiscard]] std::vector<SeatList> seats() const;
  /// Shows a match between two turns; or, as one `player` is sent it, at its next snapshot.
  void look(std::string matchId, PlayerId player, Look answer);
  /// Measures a match from its next tick on, for at least that long.
  void profile(std::string matchId, transport::Duration duration, Answer<MatchProfile> answer);

  // Stopping.

  /// Refuses new players, and lets matches finish until `deadline`. Resumes still work.
  void drain(transport::Time deadline);
  /// Drains, and closes every match now.
  void closeNow();
  /// Stops every match where it is, and leaves it in its journal for the next host. No hook runs.
  void park();
  [[nodiscard]] bool draining() const;
  /// Whether it has drained: no match is left but hung ones, players have been told, and every job is done
  /// or given up. `stats().jobs` then counts the latter. After `park`: whether every match has stopped.
  [[nodiscard]] bool finished() const;

  /// Runs the waiting jobs on this thread, for a host without job threads.
  void runJobs();

  [[nodiscard]] HostStats stats() const;
  /// Safe from any thread.
  [[nodiscard]] const transport::DropCounts& drops() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace matchwood
