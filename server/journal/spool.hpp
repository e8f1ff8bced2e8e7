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
  explicit Spool(const RecordingOptions& options);
  /// Writes what is left. Every tape must be closed.
  ~Spool();

  /// The tape is the caller's to append to, until it sets `closed`.
  Tape& open(const std::string& matchId);
  /// Brings the next write forward if memory is filling up.
  void hurryIfFilling();
  void flush();
  /// Writes the tapes of the newest spool, without a lock or an allocation.
  static void rescue() noexcept;

 private:
  void run(const std::stop_token& stop, std::chrono::milliseconds interval);
  void write(Tape& tape);
  /// Gives the link that now leads to the tape after it.
  std::atomic<Tape*>* remove(std::atomic<Tape*>* link, Tape& tape);

  BufferBudget budget_;
  Folder folder_;
  std::atomic<Tape*> tapes_{nullptr};  // a list that `open` adds to at the front
  std::mutex writing_;
  std::mutex waiting_;
  std::condition_variable_any wake_;
  std::atomic<bool> hurry_{false};
  std::jthread writer_;
};

/// Logs why a match goes on unrecorded.
void logStopped(const Tape& tape, const std::string& why);

}  // namespace matchwood::recording
