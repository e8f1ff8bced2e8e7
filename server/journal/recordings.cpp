// The part of recording that runs inside a tick: it encodes and hashes, and hands the bytes to a tape.
#include "journal/contents.hpp"
#include "journal/spool.hpp"
#include "journal/state_hasher.hpp"

namespace matchwood {
namespace recording {
namespace {

class FileRecorder final : public Recorder {
 public:
  FileRecorder(const Header& header, const StateHasher& hasher, Spool& spool)
      : hasher_(&hasher), spool_(&spool), tape_(&spool.open(header.setup.id)) {
    if (append(fileStart)) addFrame(encode(header));
  }

  ~FileRecorder() override {
    if (isRecording()) addFrame(encode(previous_, TickRecord{}));
    close();
  }

  void beforeTick(const TickRecord& record) override {
    if (!isRecording()) return;
    if (record.tick == 1) tape_->begun = true;
    addFrame(encode(previous_, record));
    previous_.threw = true;  // unless `afterTick` follows
    previous_.changed.clear();
    spool_->hurryIfFilling();
  }

  void afterTick(Match& match) override {
    if (!tape_) return;
    previous_.threw = false;
    hasher_->hash(match.world(), hashes_);
    eachChange(stored_, hashes_,
               [this](PartHash hash) { previous_.changed.push_back({hash.part, hash.value}); });
    stored_.swap(hashes_);
  }

 private:
  bool isRecording() {
    if (tape_ && tape_->stopped.load(std::memory_order_relaxed)) close();
    return tape_ != nullptr;
  }

  void addFrame(ByteSpan body) {
    if (body.empty()) return stop("one tick brought more than a frame can hold");
    if (append(prefixFor(body))) append(body);
  }

  bool append(ByteSpan bytes) {
    if (!tape_->append(bytes)) stop("the disk is too slow, and the buffer is full");
    return tape_ != nullptr;
  }

  void stop(const std::string& why) {
    logStopped(*tape_, why);
    close();
  }

  void close() {
    if (tape_) std::exchange(tape_, nullptr)->closed = true;
  }

  const StateHasher* hasher_;
  Spool* spool_;
  Tape* tape_;  // null once the recording has ended
  Aftermath previous_;
  PartHashes stored_, hashes_;
};

}  // namespace
}  // namespace recording

struct Recordings::State {
  State(const Game& game, const RecordingOptions& options)
      : hasher(game, recording::formatVersion), header{game.name(), game.ticksPerSecond()}, spool(options) {
    for (const auto& input : game.declared().inputs)
      header.inputs.push_back(recording::shapeOf(input.codec.type()));
    for (const auto& message : game.declared().messages)
      header.messages.push_back(recording::shapeOf(message.codec.type()));
    header.parts = hasher.parts();
  }

  const recording::StateHasher hasher;
  recording::Header header;
  recording::Spool spool;
};

Recordings::Recordings(const Game& game, const RecordingOptions& options)
    : state_(std::make_unique<State>(game, options)) {}
Recordings::~Recordings() = default;

std::unique_ptr<Recorder> Recordings::start(const MatchSetup& setup) {
  state_->header.setup = setup;
  return std::make_unique<recording::FileRecorder>(state_->header, state_->hasher, state_->spool);
}

void Recordings::flush() { state_->spool.flush(); }
void Recordings::rescue() noexcept { recording::Spool::rescue(); }

}  // namespace matchwood
