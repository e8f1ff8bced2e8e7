// A viewer wired straight to a replica, with no loss and with acks that are a fixed number of snapshots old.
#pragma once

#include <deque>
#include <matchwood/replication/game_types.hpp>
#include <matchwood/replication/replica.hpp>
#include <matchwood/replication/replicator.hpp>
#include <stdexcept>

namespace matchwood::bench {

class DirectClient {
 public:
  static constexpr std::uint64_t ackAge = 3;

  DirectClient(Replicator& replicator, const GameTypes& types, const ViewerOptions& options = {})
      : viewer_(replicator.addViewer(options)) {
    viewer_.setBudget(1'000'000'000);  // every change goes in its own tick's snapshot
    if (const auto fault =
            replica.setSchema(std::make_shared<Schema>(Schema{.components = types.components()}))) {
      throw std::runtime_error(*fault);
    }
  }

  /// Takes the snapshot of the last capture.
  void receive(std::uint64_t tick) {
    ++snapshot_;
    for (; !unacked_.empty() && unacked_.front().snapshot + ackAge <= snapshot_; unacked_.pop_front()) {
      viewer_.acknowledge(unacked_.front().sequence);
    }
    viewer_.prepare({});
    while (viewer_.hasSnapshot()) {
      const Snapshot snapshot = viewer_.writeSnapshot(++sequence_);
      const EnvelopeHeader header{.epoch = static_cast<std::uint16_t>(viewer_.epoch()),
                                  .tick = static_cast<std::uint32_t>(tick),
                                  .flags = snapshot.flags};
      const std::span<const std::uint8_t> bytes = writer_.write({header, snapshot.pages});
      pageBytes += snapshot.pages.size();
      snapshotBytes += writer_.flatSize();
      wireBytes += bytes.size();
      const Envelope arrived = reader_.read(bytes).value();
      if (replica.apply(arrived.header, arrived.body) != ApplyResult::Stored) {
        throw std::runtime_error("the replica refused the snapshot of tick " + std::to_string(tick));
      }
      unacked_.push_back({snapshot_, sequence_});
    }
  }

  Replica replica;
  std::uint64_t pageBytes = 0;
  std::uint64_t snapshotBytes = 0;  ///< As FlatBuffers.
  std::uint64_t wireBytes = 0;

 private:
  struct Unacked {
    std::uint64_t snapshot, sequence;
  };

  Viewer& viewer_;
  EnvelopeWriter writer_;
  EnvelopeReader reader_;
  std::deque<Unacked> unacked_;
  std::uint64_t snapshot_ = 0;
  std::uint64_t sequence_ = 0;
};

}  // namespace matchwood::bench
