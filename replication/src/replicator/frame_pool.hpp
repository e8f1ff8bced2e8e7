// Frames on the server never change once made. Pages, baselines and packets in flight share them by counting
// references, so a frame lives exactly as long as some client might still be coded against it.
#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include "matchwood/support/prefetch.hpp"
#include "matchwood/support/sharing.hpp"
#include "matchwood/support/trim.hpp"
#include "pages/page_frame.hpp"

namespace matchwood::replication {

class FramePool;

struct FrameUse {
  FramePool* pool = nullptr;
  std::uint32_t references = 0;
  /// The frame's encodings in the `PageCache`, which count only during the capture named here.
  std::uint32_t firstEncoding = 0;
  std::uint64_t encodedIn = 0;
  Word sumOfWords = 0;  ///< Tells most frames apart without reading them.
};
struct alignas(64) PooledFrame : FrameUse, PageFrame {};

/// A counted reference. A null one reads as the empty frame.
class FrameRef {
 public:
  FrameRef() = default;
  explicit FrameRef(PooledFrame* frame);
  FrameRef(const FrameRef& other) : FrameRef(other.frame_) {}
  FrameRef(FrameRef&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it is one case of having the same frame
  FrameRef& operator=(const FrameRef& other) {
    if (frame_ != other.frame_) *this = FrameRef{other};
    return *this;
  }
  FrameRef& operator=(FrameRef&& other) noexcept {
    FrameRef taken = std::move(other);
    std::swap(frame_, taken.frame_);
    return *this;
  }
  ~FrameRef();

  [[nodiscard]] PooledFrame* pooled() const { return frame_; }
  const PageFrame& operator*() const { return frame_ ? *frame_ : emptyFrame; }
  const PageFrame* operator->() const { return &**this; }
  explicit operator bool() const { return frame_ != nullptr; }
  bool operator==(const FrameRef&) const = default;

 private:
  PooledFrame* frame_ = nullptr;
};

/// Must outlive its frames' references.
class FramePool {
 public:
  /// While `*isShared`, several threads may use it and its frames at once.
  explicit FramePool(const bool* isShared) : mutex_(isShared) {}

  /// An empty frame, to be filled before anything else sees it.
  FrameRef take() {
    const std::scoped_lock lock{mutex_};
    if (free_.empty()) grow();
    PooledFrame* frame = free_.back();
    free_.pop_back();
    frame->clear();
    frame->encodedIn = 0;
    frame->words.reserve(wordsEach_);
    frame->blocks.reserve(blocksEach_);
    return FrameRef{frame};
  }

  /// Notes a frame's size, so that in time any frame can serve any page without growing.
  void expect(const PageFrame& frame) {
    const std::scoped_lock lock{mutex_};
    if (frame.words.size() > wordsEach_) wordsEach_ = frame.words.size() + frame.words.size() / 4;
    if (frame.blocks.size() > blocksEach_) blocksEach_ = frame.blocks.size() + 2;
  }

  /// Frees the frames that a peak left unused.
  void trim() {
    constexpr std::size_t untrimmedFrames = 64;
    if (frames_.size() <= untrimmedFrames + 4 * (frames_.size() - free_.size())) return;
    std::erase_if(frames_, [](const auto& frame) { return frame->references == 0; });
    trimLists(frames_);
    free_ = std::vector<PooledFrame*>{};
    free_.reserve(frames_.size());
  }

  void listMemory(MemoryList& out) const;
  void listCounts(MemoryList& out) const;

 private:
  friend class FrameRef;

  /// Grows ahead of need, so that a match in a steady state stops allocating.
  void grow() {
    const std::size_t wanted = frames_.size() + frames_.size() / 2 + 1;
    free_.reserve(wanted);
    while (frames_.size() < wanted) {
      PooledFrame& frame = *frames_.emplace_back(std::make_unique<PooledFrame>());
      frame.pool = this;
      frame.blocks.reserve(blocksEach_);
      frame.words.reserve(wordsEach_);
      free_.push_back(&frame);
    }
  }

  void release(PooledFrame* frame) {
    const std::scoped_lock lock{mutex_};
    free_.push_back(frame);
  }

  MutexIfShared mutex_;
  std::size_t blocksEach_ = 0;
  std::size_t wordsEach_ = 0;
  std::vector<std::unique_ptr<PooledFrame>> frames_;
  std::vector<PooledFrame*> free_;
};

inline FrameRef::FrameRef(PooledFrame* frame) : frame_(frame) {
  if (!frame) return;
  frame->pool->mutex_.isShared() ? ++std::atomic_ref{frame->references} : ++frame->references;
}

inline FrameRef::~FrameRef() {
  if (!frame_) return;
  FramePool& pool = *frame_->pool;
  const std::uint32_t left =
      pool.mutex_.isShared() ? --std::atomic_ref{frame_->references} : --frame_->references;
  if (left == 0) pool.release(frame_);
}

}  // namespace matchwood::replication
