// Which of many sockets have something to read, so that the others are not asked at every tick.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

namespace matchwood::serving {

/// Safe from any thread.
class Readiness {
 public:
  /// What is known of one socket.
  class Flag {
   public:
    [[nodiscard]] bool isSet() const { return bits_.load(std::memory_order_relaxed) != 0; }
    /// Clear it before a read, and set it again if that read may have left something.
    void clear() { bits_.fetch_and(ended); }
    void set() { bits_.fetch_or(readable); }
    /// When `update` set it, if that is how it came to be set.
    [[nodiscard]] std::optional<std::chrono::steady_clock::time_point> since() const {
      if ((bits_ & dated) == 0) return std::nullopt;
      return since_.load(std::memory_order_relaxed);
    }

   private:
    friend class Readiness;
    /// The second stays, since a read that takes the last bytes does not report the end behind them.
    static constexpr std::uint8_t readable = 1, ended = 2, dated = 4;
    std::atomic<std::uint8_t> bits_ = 0;
    std::atomic<std::chrono::steady_clock::time_point> since_;
  };

  /// Sockets are shared out among `parts`, which different threads can update. Throws std::system_error.
  explicit Readiness(std::size_t parts);
  ~Readiness();
  Readiness(const Readiness&) = delete;
  Readiness& operator=(const Readiness&) = delete;

  /// The flag starts set, and is valid until `forget`, which must come before the socket is closed.
  Flag& watch(int socket);
  void forget(int socket, Flag& flag);

  [[nodiscard]] std::size_t partCount() const { return polls_.size(); }
  /// Sets the flags of that part's sockets to which something has come, and gives their number.
  std::size_t update(std::size_t part);

 private:
  [[nodiscard]] int pollOf(int socket) const {
    return polls_[static_cast<std::size_t>(socket) % polls_.size()];
  }

  std::vector<int> polls_;
  std::atomic<std::size_t> watched_ = 0;
  std::mutex mutex_;
  std::deque<Flag> flags_;  // reused and never freed: a late event costs the next holder one read
  std::vector<Flag*> free_;
};

}  // namespace matchwood::serving
