#include "journal/spool.hpp"

#include <future>

#include <unistd.h>

#include <cstdio>

#include "host/log.hpp"
#include "journal/files.hpp"

namespace matchwood::recording {
namespace {

std::atomic<Spool*> newestSpool{nullptr};

}  // namespace

void Spool::logStopped(const Tape& tape, const std::string& why) const {
  hosting::log(hosting::Severity::Warning, tape.matchId,
               (purpose_ == Purpose::Recordings ? "is no longer recorded: "
                                                : "has no journal now, and would not survive a restart: ") +
                   why);
}

Spool::Spool(const RecordingOptions& options, Purpose purpose)
    : purpose_(purpose),
      budget_{options.maxBufferBytes},
      folder_(options.folder, options.maxDiskBytes),
      writer_(
          [this, interval = options.writeInterval](const std::stop_token& stop) { run(stop, interval); }) {
  if (purpose == Purpose::Recordings) newestSpool = this;
}

Spool::~Spool() {
  stop();
  Spool* self = this;
  newestSpool.compare_exchange_strong(self, nullptr);
  flush();  // frees the tapes
}

void Spool::stop(bool cut) {
  if (cut) writes_ = false;
  writer_.request_stop();
  if (writer_.joinable()) writer_.join();
  writes_ = false;
}

void Spool::post(Callback<void()> task) {
  const std::scoped_lock lock{waiting_};
  if (!writes_) return;
  tasks_.push_back(std::move(task));
  hurry_ = true;
  wake_.notify_one();
}

void Spool::awaitTasks() {
  std::promise<void> reached;
  const std::future<void> done = reached.get_future();
  post([held = std::move(reached)]() mutable { held.set_value(); });
  done.wait();  // a task that is dropped breaks its promise
}

Tape& Spool::open(const std::string& matchId, std::string path, std::uint64_t start) {
  auto* tape = new Tape{path.empty() ? folder_.pathFor(matchId) : std::move(path), matchId, budget_, start};
  Tape* front = tapes_;
  do {
    tape->next = front;
  } while (!tapes_.compare_exchange_weak(front, tape));
  return *tape;
}

void Spool::hurryIfFilling() {
  if (budget_.used.load(std::memory_order_relaxed) >= budget_.limit / 2) hurry();
}

void Spool::hurry() {
  if (hurry_.exchange(true)) return;
  const std::scoped_lock lock{waiting_};
  wake_.notify_one();
}

void Spool::run(const std::stop_token& stop, std::chrono::milliseconds interval) {
  ignoreFileSizeSignal();
  for (bool last = false; !last;) {
    std::vector<Callback<void()>> tasks;
    {
      std::unique_lock lock{waiting_};
      wake_.wait_for(lock, stop, interval, [this] { return hurry_.load(); });
      hurry_ = false;
      tasks.swap(tasks_);
    }
    last = stop.stop_requested() && tasks.empty();
    flush();
    for (const auto& task : tasks) {
      if (writes_) task();
    }
  }
}

void Spool::flush() {
  const std::scoped_lock lock{writing_};
  std::atomic<Tape*>* link = &tapes_;
  while (Tape* tape = *link) {
    const bool closed = tape->closed;  // read first, so that nothing is appended after the last write
    if (tape->begun && writes_ && !(closed && tape->end == Tape::End::Delete)) write(*tape);
    link = closed ? remove(link, *tape) : &tape->next;
  }
}

void Spool::write(Tape& tape) {
  const std::uint64_t size = tape.size();
  if (!tape.stopped && size > tape.written()) {
    const bool fits = folder_.grow(tape.charged, size);
    const int error = fits ? tape.write(size) : 0;
    tape.stopped = !fits || error != 0;
    if (!fits)
      logStopped(tape, purpose_ == Purpose::Recordings ? "the recordings have reached their limit on disk"
                                                       : "the state folder has reached its limit");
    if (error != 0)
      logStopped(tape, "cannot write " + tape.path + ": " + std::generic_category().message(error));
  }
  tape.release(size);
}

std::atomic<Tape*>* Spool::remove(std::atomic<Tape*>* link, Tape& tape) {
  // Tapes may have been put in front of it meanwhile.
  for (Tape* found = &tape; !link->compare_exchange_strong(found, tape.next); found = &tape)
    link = &found->next;
  const Tape::End end = writes_ ? tape.end : Tape::End::Leave;
  const std::string path = end == Tape::End::Rename ? folder_.pathFor(tape.matchId) : tape.path;
  if (end == Tape::End::Delete) unlink(path.c_str());
  if (end == Tape::End::Rename && std::rename(tape.path.c_str(), path.c_str()) == 0)
    hosting::log(hosting::Severity::Info, tape.matchId, "has its recording in " + path);
  end == Tape::End::Finish || end == Tape::End::Rename ? folder_.finish(path, tape.charged)
                                                       : folder_.forget(tape.charged);
  if (!processIsDying) delete &tape;
  return link;
}

void Spool::rescue() noexcept {
  const Spool* spool = newestSpool;
  if (spool == nullptr) return;
  processIsDying = true;
  for (Tape* tape = spool->tapes_; tape != nullptr; tape = tape->next) {
    if (!tape->stopped) tape->write(tape->size());
  }
}

}  // namespace matchwood::recording
