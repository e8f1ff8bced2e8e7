// A host and real clients in one thread, without sockets. Only the time inside the host's calls is counted.
#pragma once

#include <algorithm>
#include <numbers>

#include "matchwood/client/client.hpp"
#include "matchwood/testing/lockstep.hpp"
#include "matchwood/transport/tray.hpp"

namespace socketless {

namespace mw = matchwood;
namespace transport = matchwood::transport;

inline double inSeconds(transport::Duration time) { return std::chrono::duration<double>(time).count(); }
inline double secondsNow() { return inSeconds(std::chrono::steady_clock::now().time_since_epoch()); }

/// Counts the time for which a crew's callers had work to share.
class TimedCrew final : public mw::Crew {
 public:
  explicit TimedCrew(mw::Crew& crew) : crew_(crew) {}
  double seconds = 0;
  bool helps = true;

 private:
  void share(std::size_t pieces, Work work) override {
    const double start = secondsNow();
    helps ? crew_.forkJoin(pieces, work) : Crew::share(pieces, work);
    seconds += secondsNow() - start;
  }
  mw::Crew& crew_;
};

/// One that counts all that it has held.
struct alignas(64) Tray final : transport::Tray {
  void send(const transport::Datagram& datagram) override {
    transport::Tray::send(datagram);
    ++datagrams;
    total += datagram.bytes.size();
  }

  std::size_t datagrams = 0, total = 0;
};

/// A bot's port is its number.
struct BotIo final : mw::DatagramIo {
  BotIo(Tray& to, std::uint16_t port) : up(&to), address(transport::Address::v4({10, 0, 0, 1}, port)) {}
  void open(std::span<const transport::Address> /*servers*/) override {}
  void send(const transport::Datagram& datagram) override {
    up->send({address, datagram.to, datagram.bytes});
  }
  void drain(transport::DatagramSink& into) override {
    inbox.empty([&](const transport::Datagram& datagram) { into.send(datagram); });
  }
  Tray* up;
  transport::Address address;
  Tray inbox;
};

class Bench {
 public:
  /// Unless the host `isTimed`, its ticks seem to it to cost nothing, so that no match ever does less.
  Bench(const mw::Game& game, std::size_t workers, std::size_t roundTrip, bool isTimed = true)
      : underWay_(roundTrip),
        down(workers),
        lockstep(sinks()),
        host(game,
             {.publicAddresses = {transport::Address::v4({192, 0, 2, 1}, 7777)},
              .maxPlayers = 65'536,
              .maxLoad = 2,
              .workers = workers,
              .runTurn = [this](const auto& turn) { lockstep.runTurn(turn); },
              .crew = &crew,
              .clock = [this, isTimed] { return isTimed ? std::chrono::steady_clock::now() : now_; }},
             &down.front(), now_) {}

  /// It moves each of those inputs by a random step in every packet.
  void addBot(const std::string& match, const std::vector<const char*>& angles) {
    ios_.push_back(std::make_shared<BotIo>(up, static_cast<std::uint16_t>(ios_.size())));
    mw::Client& bot = *bots_.emplace_back(
        std::make_unique<mw::Client>(mw::ClientOptions{.io = ios_.back(), .decode = false}));
    bot.onTick([this, &bot, angles](std::uint64_t, bool sends) {
      if (!sends) return;
      for (const char* angle : angles) {
        mw::FieldRef field = (*bot.inputRecord())[angle];
        field.set(field.number() + random_.uniform(-1, 1) * std::numbers::pi / 32);
      }
    });
    host.join({.options = {.match = match}}, now_, [&](const auto& reply) { bot.connect(reply->ticket); });
  }

  /// Gives the host's time.
  double run(int ticks) {
    double spent = 0;
    for (int tick = 0; tick < ticks; ++tick) {
      now_ = std::max(now_, host.nextDeadline());
      for (const auto& bot : bots_) bot->poll(now_);
      for (Tray& tray : underWay_) up.swapDatagrams(tray);
      spent += serve();
      for (Tray& tray : down) {
        tray.empty(
            [&](const transport::Datagram& datagram) { ios_[datagram.to.port()]->inbox.send(datagram); });
      }
    }
    return spent;
  }

  [[nodiscard]] double systemSeconds() const {
    double seconds = 0;
    for (const mw::MatchSummary& match : host.matches()) {
      const auto detail = host.inspect(match.id);
      for (const mw::SystemTiming& system : detail->systems) seconds += system.totalSeconds();
    }
    return seconds;
  }

 private:
  [[gnu::noinline]] double serve() {
    const double start = secondsNow();
    // In batches, as the server's socket gives them. A tray's bytes stay in place until it is filled again.
    batch_.clear();
    up.empty([&](const transport::Datagram& datagram) {
      batch_.push_back(datagram);
      if (batch_.size() < batchDatagrams) return;
      host.receive(batch_, now_);
      batch_.clear();
    });
    host.receive(batch_, now_);
    const mw::TickReport* report = lockstep.tickIfDue(host, now_);
    const double spent = secondsNow() - start;
    if (report == nullptr) return spent;  // only a slowed match was due
    for (const mw::MatchSample& match : report->matches) inMatches += inSeconds(match.duration);
    return spent;
  }

  std::vector<transport::DatagramSink*> sinks() {
    std::vector<transport::DatagramSink*> all(down.size());
    std::ranges::transform(down, all.begin(), [](Tray& tray) { return &tray; });
    return all;
  }

  transport::Time now_ = std::chrono::steady_clock::now();
  mw::Random random_;
  static constexpr std::size_t batchDatagrams = 64;
  std::vector<transport::Datagram> batch_;
  std::vector<Tray> underWay_;  // one for each tick of the round trip

 public:
  Tray up;
  std::vector<Tray> down;  // one for each worker
  double inMatches = 0;
  mw::testing::Lockstep lockstep;
  TimedCrew crew{lockstep.crew()};  // for a host with at most one large match
  mw::Host host;

 private:
  std::vector<std::shared_ptr<BotIo>> ios_;
  std::vector<std::unique_ptr<mw::Client>> bots_;
};

}  // namespace socketless
