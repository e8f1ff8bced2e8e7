// A client's ticks during one stay in a match: each takes an input, and every few send those not yet
// acknowledged.
#pragma once

#include "matchwood/protocol/inputs.hpp"
#include "matchwood/protocol/record.hpp"
#include "wire.hpp"

namespace matchwood::client_detail {

class InputClock {
 public:
  /// Without a type it still ticks, as packets must go out to acknowledge snapshots.
  InputClock(const TypeInfo* type, std::uint32_t ticksPerSecond, Instant now);

  /// Whether another tick is due. If so, `number` is now that tick's.
  bool advance(Instant now, double scale);
  [[nodiscard]] std::uint64_t number() const { return number_; }
  /// Makes the first packet carry two inputs more than usual: the lead that clock sync would steer to.
  void startAhead();
  /// How far the last `advance` was from this tick to the next, from 0 up to 1.
  [[nodiscard]] double fraction() const;
  /// Whether a packet follows this tick.
  [[nodiscard]] bool sends() const { return number_ % ticksPerPacket_ == 0; }

  /// Null without a type.
  [[nodiscard]] Record* held() { return held_ ? &*held_ : nullptr; }
  /// After a change to `held`: keeps a press that may be over before the next tick.
  void notePresses();
  /// Takes this tick's input.
  void take(std::uint64_t viewTime);
  [[nodiscard]] std::span<const Word> taken() const { return taken_; }

  void send(Wire& wire, Instant now, EnvelopeHeader header, std::uint64_t tick);
  void acknowledge(std::uint64_t sequence);

 private:
  struct Sent {
    std::uint64_t sequence = 0, newestInput = 0;
  };

  std::chrono::duration<double> timestep_;
  std::uint32_t ticksPerPacket_;
  Instant nextTick_, lastTick_, now_;
  std::uint64_t number_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::optional<Record> held_;
  std::vector<std::uint32_t> discrete_;
  std::vector<Word> rest_, pressed_, taken_;
  InputRing ring_;
  std::array<Sent, 32> sent_{};
};

}  // namespace matchwood::client_detail
