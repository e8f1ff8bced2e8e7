#include "journal/spool.hpp"

#include <csignal>

#include "host/log.hpp"

namespace matchwood::recording {
namespace {

std::atomic<Spool*> newestSpool{nullptr};

}  // namespace

void logStopped(const Tape& tape, const std::string& why) {
  hosting::log(hosting::Severity::Warning, tape.matchId, "is no longer recorded: " + why);
}

Spool::Spool(const RecordingOptions& options)
    : budget_{options.maxBufferBytes},
      folder_(options.folder, options.maxDiskBytes),
      writer_(
          [this, interval = options.writeInterval](const std::stop_token& stop) { run(stop, interval); }) {
  newestSpool = this;
}

Spool::~Spool() {
  writer_.request_stop();
  writer_.join();
  Spool* self = this;
  newestSpool.compare_exchange_strong(self, nullptr);
}

Tape& Spool::open(const std::string& matchId) {
  auto* tape = new Tape{folder_.pathFor(matchId), matchId, budget_};
  Tape* front = tapes_;
  do {
    tape->next = front;
  } while (!tapes_.compare_exchange_weak(front, tape));
  return *tape;
}

void Spool::hurryIfFilling() {
  if (budget_.used.load(std::memory_order_relaxed) < budget_.limit / 2 || hurry_.exchange(true)) return;
  const std::scoped_lock lock{waiting_};
  wake_.notify_one();
}

void Spool::run(const std::stop_token& stop, std::chrono::milliseconds interval) {
  // Past the process's limit on a file's size, a write then fails like any other.
  sigset_t tooLarge;
  sigemptyset(&tooLarge);
  sigaddset(&tooLarge, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &tooLarge, nullptr);

  for (bool last = false; !last;) {
    {
      std::unique_lock lock{waiting_};
      wake_.wait_for(lock, stop, interval, [this] { return hurry_.load(); });
    }
    last = stop.stop_requested();
    flush();
    hurry_ = false;
  }
}

void Spool::flush() {
  const std::scoped_lock lock{writing_};
  std::atomic<Tape*>* link = &tapes_;
  while (Tape* tape = *link) {
    const bool closed = tape->closed;  // read first, so that nothing is appended after the last write
    if (tape->begun) write(*tape);
    link = closed ? remove(link, *tape) : &tape->next;
  }
}

void Spool::write(Tape& tape) {
  const std::uint64_t size = tape.size();
  if (!tape.stopped && size > tape.written()) {
    const bool fits = folder_.grow(tape.charged, size);
    const int error = fits ? tape.write(size) : 0;
    tape.stopped = !fits || error != 0;
    if (!fits) logStopped(tape, "the recordings have reached their limit on disk");
    if (error != 0)
      logStopped(tape, "cannot write " + tape.path + ": " + std::generic_category().message(error));
  }
  tape.release(size);
}

std::atomic<Tape*>* Spool::remove(std::atomic<Tape*>* link, Tape& tape) {
  // Tapes may have been put in front of it meanwhile.
  for (Tape* found = &tape; !link->compare_exchange_strong(found, tape.next); found = &tape)
    link = &found->next;
  folder_.finish(tape.path, tape.charged);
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
