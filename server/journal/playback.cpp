#include "journal/playback.hpp"

namespace matchwood::recording {

Start findStart(Reader reader, std::uint64_t tick) {
  Start start;
  while (reader.skim() && (tick > 0 || reader.position() <= 1)) {
    if (reader.isAtStart() || (reader.holds() == Holds::Checkpoint && reader.record().tick <= tick))
      start = {reader.record().tick, reader.bytes()};
  }
  return start;
}

template <class Work>
bool Playback::survives(const Work& work) {
  try {
    work();
    return true;
  } catch (...) {
    report_.result = ReplayReport::Result::Threw;
    report_.error = describeError(std::current_exception());
    return false;
  }
}

Playback::Playback(const Game& game, const std::filesystem::path& file, const Start& start, bool forLooks)
    : game_(game),
      reader_(game, file),
      report_{.setup = reader_.header().setup,
              .ticks = start.tick,
              .uncompared = comparison_.uncompared,
              .firstTick = start.tick},
      asRecorded_(report_.setup.secret.kind() == Seed::Kind::SplitMix ? Seed::Kind::SplitMix
                                                                      : Seed::Kind::Chosen) {
  survives([&] { replay_.emplace(game, report_.setup, start.checkpoint, forLooks); });
}

void Playback::judgeLastTick(bool hashed) {
  // A rule of visibility throws after the tick proper, and leaves only the close that follows.
  if (reader_.holds() == Holds::Record) {
    report_.failedWhenRecorded =
        reader_.previous().threw || (!wasLast_ && reader_.closed() == EndReason::Error);
  }
  if (report_.result != ReplayReport::Result::Agreed) return;
  if (hashed) report_.differing = comparison_.compare(replay_->match().world());
  if (!report_.failedWhenRecorded && report_.differing.empty()) return;
  report_.result = ReplayReport::Result::Differed;
  differedAt_ = report_.ticks;
}

const TickRecord* Playback::next() {
  while (replay_ && !isAtRecord_ && reader_.next(replay_->inputType())) {
    if (reader_.holds() == Holds::Header) comparison_ = {game_, reader_};
    const bool hashed = comparison_.expect(reader_);
    if (report_.ticks > report_.firstTick) judgeLastTick(hashed);
    isAtRecord_ = reader_.holds() == Holds::Record && reader_.record().tick > report_.firstTick;
  }
  return isAtRecord_ && report_.result != ReplayReport::Result::Threw ? &reader_.record() : nullptr;
}

bool Playback::step() {
  isAtRecord_ = false;
  report_.ticks = reader_.record().tick;
  wasLast_ = reader_.closed().has_value();
  return survives([this] { replay_->step(reader_.record()); });
}

}  // namespace matchwood::recording
