// A client's ticks during one stay in a match: each takes an input, and every few send those not yet
// acknowledged. Ticks fall due in the match's time, and packets leave in real time.
#pragma once

#include "clock_sync.hpp"
#include "declarations.hpp"
#include "matchwood/protocol/inputs.hpp"
#include "matchwood/protocol/record.hpp"
#include "presses.hpp"
#include "server_connection.hpp"

namespace matchwood::client_detail {

class InputClock {
 public:
  struct Options {
    bool predicts = false;
    bool syncs = true;
  };

  /// Without a type it still ticks, as packets must go out to acknowledge snapshots.
  InputClock(const TypeInfo* type, std::uint32_t ticksPerSecond, Options options, Instant matchTime);

  /// Keeps packets and steering at their rates in real time.
  void setPace(double pace);
  /// Whether ticks are so far apart that acks should not wait for the next.
  [[nodiscard]] bool ticksRarely() const { return ticksRarely_; }
  /// Steers by a snapshot's header.
  void report(std::uint64_t applied, int lead) {
    if (syncs_) sync_.report(applied, lead, number_);
  }

  /// Whether another tick is due. If so, `number` is now that tick's.
  bool advance(Instant matchTime, double scale);
  [[nodiscard]] std::uint64_t number() const { return number_; }
  /// How far the last `advance` was from this tick to the next, from 0 up to 1.
  [[nodiscard]] double fraction() const;
  /// Whether a packet follows this tick.
  [[nodiscard]] bool sends() const { return number_ % ticksPerPacket_ == 0; }

  /// Null without a type.
  [[nodiscard]] Record* held() { return held_ ? &*held_ : nullptr; }
  /// Copies the value that the game set into `held`. It must be of the type that this match takes.
  void hold(const Binding& input);
  /// After a change to `held`: keeps a press that may be over before the next tick.
  void notePresses();
  /// Takes this tick's input. There must be a type.
  void take(std::uint64_t viewTime);
  [[nodiscard]] std::span<const Word> taken() const { return taken_; }

  void send(ServerConnection& connection, Instant now, EnvelopeHeader header, std::uint64_t tick);
  void acknowledge(std::uint64_t sequence);
  /// What the next quarter of a second touches.
  void listMemory(MemoryList& out) const;

 private:
  struct Sent {
    std::uint64_t sequence = 0, newestInput = 0;
  };

  std::chrono::duration<double> timestep_;
  std::uint32_t ticksPerSecond_;
  std::uint32_t ticksPerPacket_ = 1;
  bool ticksRarely_ = false;
  bool syncs_;
  ClockSync sync_;
  Instant nextTick_, lastTick_, now_;
  std::uint64_t number_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::optional<Record> held_;
  Presses presses_;
  std::vector<Word> taken_;
  InputRing ring_;
  std::array<Sent, 32> sent_{};
};

}  // namespace matchwood::client_detail
