// A player with a valid ticket sends a host anything: envelopes, inputs, messages, moves and socket frames.
#include "honest.hpp"

namespace matchwood::fuzz {
namespace {

/// What the step `Special` does.
enum class HostTwist : std::uint8_t { Wait, Spectate, Resume, Pause, Count };

class LyingPlayer {
 public:
  LyingPlayer() : reply_(connect(liar_, {.match = "small"})) { connect(bystander_, {.match = "small"}); }

  void apply(SessionStep step, Bytes data) {
    if (step == SessionStep::Special) return twist(data);
    if (liar_->apply(step, data)) tick();
  }

  /// Gives the number of inputs and messages that reached the game.
  std::size_t finish() {
    apply(SessionStep::Packet, {});
    tick();
    expect(bystander_->isOpen() && venue_.host.find(reply_.matchId), "a player cannot end another's match");
    const HostStats stats = venue_.host.stats();
    return stats.counts[Count::InputsApplied] + stats.counts[Count::MessagesReceived];
  }

 private:
  JoinReply connect(std::optional<Peer>& peer, const JoinOptions& options) {
    const Outcome<JoinReply> reply = venue_.reserve(options);
    if (!reply) return {};
    auto [near, far] = makePipe();
    venue_.connect(reply->ticket, venue_.socketOn(std::move(far)));
    peer.emplace(std::move(near), false, venue_.now);
    return *reply;
  }

  void tick() {
    // Often enough to stay connected. It never names its epoch, so it costs no snapshots.
    if (++ticks_ % 60 == 0) bystander_->apply(SessionStep::Packet, {});
    venue_.tick();
    bystander_->apply(SessionStep::Special, {});
  }

  void twist(Bytes data) {
    switch (static_cast<HostTwist>(take<std::uint8_t>(data) % static_cast<int>(HostTwist::Count))) {
      case HostTwist::Spectate:
        connect(liar_, {.matchId = reply_.matchId, .spectate = true});
        break;
      case HostTwist::Resume:
        connect(liar_, {.resume = reply_.resume});
        break;
      case HostTwist::Pause:
        (void)(data.empty() ? venue_.host.pause(reply_.matchId) : venue_.host.resume(reply_.matchId));
        break;
      default:
        break;
    }
    tick();
  }

  Venue venue_;
  std::optional<Peer> liar_, bystander_;
  JoinReply reply_;
  int ticks_ = 0;
};

std::vector<Buffer> hostSeeds() {
  const Transcript plain = playHonestly({}).fromClient;
  std::vector<Buffer> seeds{plain.steps, plain.payloads,
                            playHonestly({.ticks = 36, .moves = true}).fromClient.steps};
  for (const HostTwist twist : {HostTwist::Spectate, HostTwist::Resume, HostTwist::Pause}) {
    Buffer& seed = seeds.emplace_back(playHonestly({.ticks = 12}).fromClient.steps);
    addStep(seed, SessionStep::Special, plainBytes(twist));
    seed.insert(seed.end(), plain.steps.begin(), plain.steps.end());
  }
  for (Buffer& seed : seeds) {
    Buffer greeted;
    addStep(greeted, SessionStep::Special, plainBytes(HostTwist::Wait));
    seed.insert(seed.begin(), greeted.begin(), greeted.end());
  }
  return seeds;
}

std::size_t runHost(Bytes input) {
  LyingPlayer player;
  eachStep<SessionStep>(input, [&](SessionStep step, Bytes data) { player.apply(step, data); });
  return player.finish();
}

}  // namespace

const Target hostTarget{"host", hostSeeds, runHost};

}  // namespace matchwood::fuzz
