#include <matchwood/fleet/sidecar.hpp>

#include <spdlog/spdlog.h>

#include <matchwood/fleet/json_parts.hpp>
#include <matchwood/fleet/names.hpp>

namespace matchwood::serving {
namespace {

constexpr std::chrono::milliseconds healthInterval{1000};
constexpr std::chrono::milliseconds sidecarInterval{250};
/// The sidecar writes to Kubernetes once a second, and what it shows may lag until then.
constexpr std::chrono::milliseconds writeSettles{1500};
/// How long gateways have to say that a superseded server is still needed.
constexpr std::chrono::seconds handoverWait{3};

/// A ticket takes no name, and on some clouds the main address is one.
std::vector<transport::Address> publicAddressesIn(const Json& status) {
  const Json& ports = partOf(status, {"ports"});
  if (!ports.is_array() || ports.empty()) return {};
  const Json& named = itemWith(ports, "name", "game");
  const auto port = static_cast<std::uint16_t>(numberIn(named.is_null() ? ports[0] : named, {"port"}));
  const Json& others = partOf(status, {"addresses"});
  for (const Json* entry :
       {&status, &itemWith(others, "type", "ExternalIP"), &itemWith(others, "type", "InternalIP")}) {
    const auto address = transport::Address::parseHost(textIn(*entry, {"address"}), port);
    if (address && port != 0) return {*address};
  }
  return {};
}

}  // namespace

Sidecar::Sidecar(FleetMember server)
    : server_{std::move(server)},
      url_{fmt::format("http://localhost:{}", server_.sidecarPort)},
      outage_{"Agones' sidecar at " + url_},
      ledger_{server_.allocationTimeout},
      offer_{server_.maxMatches} {
  caller_.post([this] {
    watch();
    reportHealth();
    reportState();
    countRooms();
  });
}

Sidecar::~Sidecar() {
  if (stays_) return;
  const std::future<void> said = saidShutdown_.get_future();
  caller_.post([this] {
    leaving_ = true;
    send("POST", "/shutdown", Json::object(),
         [this](const CallResult& /*result*/) { saidShutdown_.set_value(); });
  });
  said.wait_for(std::chrono::seconds{2});
}

void Sidecar::send(std::string method, const std::string& path, const Json& body, Caller::Done done) {
  caller_.call({.method = std::move(method), .url = url_ + path, .body = body.is_null() ? "" : body.dump()},
               [this, done = std::move(done)](const CallResult& result) {
                 result.ok() ? outage_.end() : outage_.begin(result);
                 if (done) done(result);
               });
}

void Sidecar::reportHealth() {
  caller_.after(healthInterval, [this] { reportHealth(); });
  const std::uint64_t ticks = server_.stats().ticks;
  if (std::exchange(ticksSeen_, ticks) != ticks) send("POST", "/health", Json::object());
}

void Sidecar::watch() {
  const auto again = [this](const CallResult& /*result*/) {
    caller_.after(sidecarInterval, [this] { watch(); });
  };
  send("GET", "/gameserver", nullptr, [this, again](const CallResult& result) {
    if (!result.ok()) return again(result);
    caller_.call({.url = url_ + "/watch/gameserver",
                  .timeout = {},
                  .onLine = jsonLines([this](const Json& line) { see(partOf(line, {"result"})); })},
                 again);
    see(jsonOf(result));
  });
}

void Sidecar::see(const Json& gameServer) {
  if (!gameServer.is_object()) return;
  const Json& meta = partOf(gameServer, {"object_meta"});
  const Json& status = partOf(gameServer, {"status"});
  const Json& rooms = partOf(status, {"counters", roomsCounter});
  hasCounter_ = rooms.is_object();
  if (!supersededAt_ && textIn(meta, {"labels", supersededLabel}) == "true")
    supersededAt_ = std::chrono::steady_clock::now();
  place_.tag = tagOf(textIn(meta, {"name"}));
  if (!server_.knowsItsAddress) place_.publicAddresses = publicAddressesIn(status);
  if (hasCounter_) offer_.see(numberIn(rooms, {"capacity"}));
  place_.maxMatches = static_cast<std::size_t>(offer_.limit());

  const std::string state = textIn(status, {"state"});
  const std::string allocation = textIn(meta, {"annotations", "agones.dev/last-allocated"});
  if (state != state_) spdlog::info("Agones has {} as {}", textIn(meta, {"name"}), state);
  if (state != state_ || allocation != lastAllocation_) allocatedAt_ = std::chrono::steady_clock::now();
  state_ = state;
  lastAllocation_ = allocation;
  obey();
}

void Sidecar::obey() {
  if (place_ != placeTaken_ && server_.takePlace(place_)) placeTaken_ = place_;
  if (retired_ || !supersededAt_ || std::chrono::steady_clock::now() < *supersededAt_ + handoverWait) return;
  if (!server_.needed() && server_.retire()) {
    retired_ = true;
    spdlog::info("Superseded: taking no new players, and stopping once the matches have ended");
  }
}

void Sidecar::reportState() {
  caller_.after(sidecarInterval, [this] { reportState(); });
  obey();
  const transport::Time now = std::chrono::steady_clock::now();
  const HostStats host = server_.stats();
  if (placeTaken_.tag.empty() || host.ticks == 0 || leaving_ || now < nextStateChange_) return;
  if (!labelled_) {
    send("PUT", "/metadata/label", {{"key", tagLabelKey}, {"value", place_.tag}},
         [this](const CallResult& result) { labelled_ = result.ok(); });
  }

  const auto change = [&](const std::string& path) {
    nextStateChange_ = now + writeSettles;
    send("POST", path, Json::object(), [this](const CallResult& result) { saidReady_ |= result.ok(); });
  };
  const bool busy = host.matches + host.sleepingWorlds + host.pendingJoins + (host.jobs - host.stuckJobs) > 0;
  // A player can come just as the server returns to the pool, where Agones would feel free to delete it.
  if (state_ == "Ready" && host.matches + host.sleepingWorlds > 0) return change("/allocate");
  if (server_.draining() || supersededAt_) return;
  const bool idle = !busy && !countsRooms_ && now >= allocatedAt_ + server_.allocationTimeout;
  const bool starting =
      state_ == "Scheduled" || (!saidReady_ && state_ != "Reserved" && state_ != "Shutdown");
  if (state_ == "Allocated" ? idle : starting) change("/ready");
}

void Sidecar::countRooms() {
  if (!hasCounter_) return caller_.after(sidecarInterval, [this] { countRooms(); });
  send("GET", fmt::format("/v1beta1/counters/{}", roomsCounter), nullptr, [this](const CallResult& result) {
    if (result.ok()) return correctRooms(jsonOf(result));
    caller_.after(writeSettles, [this] { countRooms(); });
  });
}

void Sidecar::correctRooms(const Json& counter) {
  const HostStats host = server_.stats();
  const std::uint64_t opened = host.counts[Count::MatchesCreated] + host.counts[Count::MatchesMovedIn] +
                               host.counts[Count::MatchesRestored];
  const RoomLedger::Reading reading{.count = numberIn(counter, {"count"}),
                                    .capacity = numberIn(counter, {"capacity"}),
                                    .matches = static_cast<std::int64_t>(host.matches),
                                    .created = static_cast<std::int64_t>(opened)};
  countsRooms_ = reading.count > 0;
  offer_.see(reading.capacity);
  const std::int64_t capacity = offer_.ask({.matches = reading.matches,
                                            .takesPlayers = server_.takesPlayers(),
                                            .leaving = supersededAt_ || server_.draining()});
  if (capacity != reading.capacity) return writeRooms("capacity", capacity);

  const std::int64_t change = ledger_.correction(reading, std::chrono::steady_clock::now());
  if (change == 0) return caller_.after(2 * sidecarInterval, [this] { countRooms(); });
  // A difference, since the allocator may add to the count at any moment.
  writeRooms("countDiff", change, [this] { ledger_.failed(); });
}

void Sidecar::writeRooms(const char* field, std::int64_t value, const Caller::Task& onFailure) {
  send("PATCH", fmt::format("/v1beta1/counters/{}", roomsCounter), {{field, std::to_string(value)}},
       [this, onFailure](const CallResult& result) {
         if (!result.ok() && onFailure) onFailure();
         caller_.after(writeSettles, [this] { countRooms(); });
       });
}

}  // namespace matchwood::serving
