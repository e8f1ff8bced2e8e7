// Every tape of a process, and the thread that writes them. No match ever waits for the disk.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "journal/folder.hpp"
#include "journal/tape.hpp"
#include "matchwood/server/recording.hpp"

namespace matchwood::recording {

class Spool {
 public:
  enum class Purpose : std::uint8_t { Recordings, Journals };

  Spool(const RecordingOptions& options, Purpose purpose);
  /// Writes what is left. Every tape must be closed.
  ~Spool();

  /// The tape is the caller's to append to, until it sets `closed`. Without a `path` it is a new recording's.
  Tape& open(const std::string& matchId, std::string path = {}, std::uint64_t start = 0);
  /// Runs `task` on the writer's thread, once all that has been appended so far is written.
  void post(Callback<void()> task);
  /// Returns once the tasks so far have run, or never will.
  void awaitTasks();
  /// Runs the tasks and writes what is left, unless it is `cut`, and then writes no more.
  void stop(bool cut = false);
  void hurry();
  /// Logs why a match goes on without its tape.
  void logStopped(const Tape& tape, const std::string& why) const;
  /// Brings the next write forward if memory is filling up.
  void hurryIfFilling();
  void flush();
  /// Writes the tapes of the newest spool of recordings, without a lock or an allocation.
  static void rescue() noexcept;

 private:
  void run(const std::stop_token& stop, std::chrono::milliseconds interval);
  void write(Tape& tape);
  /// Gives the link that now leads to the tape after it.
  std::atomic<Tape*>* remove(std::atomic<Tape*>* link, Tape& tape);

  const Purpose purpose_;
  BufferBudget budget_;
  Folder folder_;
  std::atomic<Tape*> tapes_{nullptr};  // a list that `open` adds to at the front
  std::mutex writing_;
  std::mutex waiting_;
  std::condition_variable_any wake_;
  std::atomic<bool> hurry_{false};
  std::atomic<bool> writes_{true};
  std::vector<Callback<void()>> tasks_;  // under `waiting_`
  std::jthread writer_;
};

}  // namespace matchwood::recording
