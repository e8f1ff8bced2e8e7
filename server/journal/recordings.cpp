// The part of recording that runs inside a tick: it encodes and hashes, and hands the bytes to a tape.
#include <future>

#include "journal/file_shape.hpp"
#include "journal/frame_batch.hpp"
#include "journal/spool.hpp"

namespace matchwood {
namespace recording {
namespace {

class FileRecorder final : public Recorder {
 public:
  FileRecorder(const Header& header, const StateHasher& hasher, Spool& spool)
      : hasher_(&hasher), spool_(&spool), tape_(&spool.open(header.setup.id)) {
    FrameBatch& frames = FrameBatch::fresh();
    frames.addStart(header);
    add(frames);
  }

  ~FileRecorder() override {
    if (isRecording()) addRecord({});
    close();
  }

  void beforeTick(const TickRecord& record) override {
    if (!isRecording()) return;
    if (checkpoint_.valid() && checkpoint_.wait_for(std::chrono::seconds{}) == std::future_status::ready)
      add(checkpoint_.get());
    if (!tape_) return;
    tape_->begun = true;
    addRecord(record);
    previous_.threw = true;  // unless `afterTick` follows
    previous_.changed.clear();
    spool_->hurryIfFilling();
  }

  void afterTick(Match& match) override {
    if (!tape_) return;
    previous_.threw = false;
    hasher_->hash(match.world(), hashes_, memo_);
    eachChange(stored_, hashes_,
               [this](PartHash hash) { previous_.changed.push_back({hash.part, hash.value}); });
    stored_.swap(hashes_);
  }

  void checkpoint(std::uint64_t tick, const std::function<std::vector<std::uint8_t>()>& encode) override {
    if (!isRecording() || checkpoint_.valid()) return;
    std::packaged_task<FrameBatch()> task{[tick, encode] {
      FrameBatch frames;
      frames.addCheckpoint(tick, encode());
      return frames;
    }};
    checkpoint_ = task.get_future();
    // The one that a restored match starts from must come before its first record.
    tape_->begun ? spool_->post([held = std::move(task)]() mutable { held(); }) : task();
  }

 private:
  bool isRecording() {
    if (tape_ && tape_->stopped.load(std::memory_order_relaxed)) close();
    return tape_ != nullptr;
  }

  void addRecord(const TickRecord& record) {
    FrameBatch& frames = FrameBatch::fresh();
    frames.addRecord(previous_, record);
    add(frames);
  }

  void add(const FrameBatch& frames) {
    if (!frames.isWhole()) return stop("one tick brought more than a frame can hold");
    if (!tape_->append(frames.bytes())) stop("the disk is too slow, and the buffer is full");
  }

  void stop(const std::string& why) {
    spool_->logStopped(*tape_, why);
    close();
  }

  void close() {
    if (tape_) std::exchange(tape_, nullptr)->closed = true;
  }

  const StateHasher* hasher_;
  Spool* spool_;
  Tape* tape_;  // null once the recording has ended
  std::future<FrameBatch> checkpoint_;
  Aftermath previous_;
  PartHashes stored_, hashes_;
  HashMemo memo_;
};

}  // namespace
}  // namespace recording

struct Recordings::State {
  State(const Game& game, const RecordingOptions& options)
      : shape(game, 0), spool(options, recording::Spool::Purpose::Recordings) {}

  const recording::FileShape shape;
  recording::Spool spool;
};

Recordings::Recordings(const Game& game, const RecordingOptions& options)
    : state_(std::make_unique<State>(game, options)) {}
Recordings::~Recordings() = default;

std::unique_ptr<Recorder> Recordings::start(const MatchSetup& setup) {
  return std::make_unique<recording::FileRecorder>(state_->shape.headerFor(setup), state_->shape.hasher(),
                                                   state_->spool);
}

void Recordings::flush() { state_->spool.flush(); }
void Recordings::rescue() noexcept { recording::Spool::rescue(); }

}  // namespace matchwood
