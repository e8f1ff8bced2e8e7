// The bytes of one recording on their way to its file: a queue of chunks with no lock.
//
// The match appends, and the writer writes and frees. A signal handler may write too, at any moment: every
// byte has its place in the file, so writing it twice does no harm.
#pragma once

#include <atomic>
#include <string>

#include "journal/frames.hpp"

namespace matchwood::recording {

/// Once set, nothing that a signal handler could be reading is freed.
extern std::atomic<bool> processIsDying;

/// The memory that all tapes share.
struct BufferBudget {
  const std::size_t limit;
  std::atomic<std::size_t> used{0};
};

class Tape {
 public:
  /// What becomes of its file once it is closed.
  enum class End : std::uint8_t {
    Finish,  ///< It stays until newer ones need its room.
    Leave,
    Delete,
    Rename,  ///< As `Finish`, under a recording's name.
  };

  /// The file has `start` bytes already.
  Tape(std::string file, std::string match, BufferBudget& budget, std::uint64_t start = 0);
  ~Tape();

  /// False, with nothing added, when the budget has no room.
  [[nodiscard]] bool append(ByteSpan bytes);

  /// The file's size once all that was appended is written.
  [[nodiscard]] std::uint64_t size() const { return size_.load(std::memory_order_acquire); }
  [[nodiscard]] std::uint64_t written() const { return written_; }
  /// Writes up to that size, and gives 0 or an errno. Safe in a signal handler.
  int write(std::uint64_t upTo) noexcept;
  /// Frees the chunks that lie wholly before that size.
  void release(std::uint64_t upTo);

  const std::string path;
  const std::string matchId;
  std::atomic<bool> begun{false};    ///< Until then it gets no file, since the match may yet be refused.
  std::atomic<bool> stopped{false};  ///< The disk takes no more of it.
  std::atomic<bool> closed{false};   ///< The match will not touch it again.
  End end = End::Finish;             ///< Set before `closed`.
  std::atomic<Tape*> next{nullptr};
  std::uint64_t charged = 0;  ///< What the writer has counted against the disk's cap.

 private:
  struct Chunk;

  BufferBudget* budget_;
  const std::uint64_t start_;
  std::atomic<Chunk*> first_{nullptr};
  Chunk* last_ = nullptr;
  std::atomic<std::uint64_t> size_{0};
  std::atomic<std::uint64_t> written_{0};
};

}  // namespace matchwood::recording
