// A thread with its part of the bots. It follows the timetable by itself, and wakes each bot when that is
// due.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "bot.hpp"

namespace matchwood::load {

class BotThread {
 public:
  /// Takes every `count`th place, from `first`. The plan and the places must outlive it.
  BotThread(const Plan& plan, std::span<const Place> places, std::size_t first, std::size_t count,
            transport::Time start);

  ~BotThread() { hurry(); }

  /// Asks the bots to leave.
  void stop() { thread_.request_stop(); }
  /// Gives up the joins that they would see through first.
  void hurry() { hurried_ = true; }
  /// Whether all have left.
  [[nodiscard]] bool finished() const { return finished_; }
  /// Adds what is new to each group's totals. Throws what ended the thread, if anything did.
  void collect(std::vector<Totals>& groups);
  /// The processor time that it had used when it last published.
  [[nodiscard]] Seconds cpuTime() const { return Seconds{cpuSeconds_.load()}; }

 private:
  struct Alarm {
    transport::Time due;
    std::shared_ptr<Bot> bot;
    std::size_t group;

    bool operator<(const Alarm& other) const { return due > other.due; }
  };

  void run(const std::stop_token& stop);
  void windDown();
  void followTimetable(transport::Time now);
  void wakeBots(transport::Time turn);
  void sleepAfter(transport::Time turn) const;
  void publish();

  const Plan& plan_;
  std::span<const Place> places_;
  std::size_t first_, count_;
  transport::Time start_;
  Timetable timetable_;
  std::optional<Change> change_;
  std::shared_ptr<Http> http_;
  std::vector<Totals> fresh_;
  std::vector<std::shared_ptr<Bot>> bots_;  // by place
  std::vector<Alarm> alarms_;               // a heap, with the first due on top

  std::mutex mutex_;  // for the next two
  std::vector<Totals> published_;
  std::exception_ptr failure_;
  std::atomic<double> cpuSeconds_ = 0;
  std::atomic<bool> hurried_ = false, finished_ = false;
  std::jthread thread_;
};

/// How many threads the plan's bots get.
std::size_t threadsFor(const Plan& plan);
/// Raises the limit on open files as far as it goes, and says how many of the plan's bots fit in it.
std::size_t mostBotsAllowed(const Plan& plan);

}  // namespace matchwood::load
