// Everything that a signal reaches here works in fixed buffers, since the heap may be what broke.
#include "process/crash_report.hpp"

#include <matchwood/ecs/ticker.hpp>
#include <matchwood/server/recording.hpp>
#include <matchwood/server/state_folder.hpp>

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <vector>

#include "match/whereabouts.hpp"

namespace matchwood::serving {
namespace {

struct FatalSignal {
  int number;
  const char* name;
  struct sigaction previous;
};

FatalSignal fatalSignals[] = {
    {SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"}, {SIGFPE, "SIGFPE"}, {SIGILL, "SIGILL"}, {SIGABRT, "SIGABRT"}};
constexpr unsigned secondsToReport = 5;

bool reportAsJson = false;
std::terminate_handler previousTerminate = nullptr;
std::atomic<bool> serverHangs = false;
thread_local char uncaughtMessage[256];

class ReportText {
 public:
  template <class... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    end_ = fmt::format_to_n(end_, static_cast<std::size_t>(std::end(text_) - end_), format,
                            std::forward<Args>(args)...)
               .out;
  }

  /// In quotes, and kept to printable ASCII, which suits both text and JSON.
  void addQuoted(std::string_view text) {
    add("\"");
    for (const char letter : text)
      add("{}", letter < ' ' || letter > '~' || letter == '"' || letter == '\\' ? '?' : letter);
    add("\"");
  }

  void addField(std::string_view name, std::string_view value) {
    reportAsJson ? add(",\"{}\":", name) : add(" {}=", name);
    addQuoted(value);
  }

  void write() const {
    [[maybe_unused]] const auto written =
        ::write(STDERR_FILENO, text_, static_cast<std::size_t>(end_ - text_));
  }

 private:
  char text_[16'384]{};
  char* end_ = text_;
};

/// Each frame is a file and the offset that addr2line takes, then the symbol if it is exported.
void addStack(ReportText& report) {
  void* frames[32];
  const int count = backtrace(frames, std::size(frames));
  for (int index = 0; index < count; ++index) {
    Dl_info place{};
    dladdr(frames[index], &place);
    char line[400];
    const auto offset =
        reinterpret_cast<std::uintptr_t>(frames[index]) - reinterpret_cast<std::uintptr_t>(place.dli_fbase);
    const char* end =
        fmt::format_to_n(line, sizeof line, "{} {:#x} {}", place.dli_fname ? place.dli_fname : "?", offset,
                         place.dli_sname ? place.dli_sname : "")
            .out;
    report.add("{}", !reportAsJson ? "\n  at " : index > 0 ? "," : "");
    report.addQuoted({line, end});
  }
}

void addPlace(ReportText& report) {
  const Activity activity = currentActivity();
  const hosting::Whereabouts* where = hosting::Whereabouts::current();
  const std::string_view match = where != nullptr ? where->match : activity.scene;
  const std::uint64_t tick = where != nullptr ? where->tick : activity.tick;
  if (!match.empty()) {
    report.addField("match", match);
    reportAsJson ? report.add(",\"tick\":{}", tick) : report.add(" tick={}", tick);
  }
  const std::string_view system =
      where != nullptr && activity.system[0] == '\0' ? where->doing : activity.system;
  if (!system.empty()) report.addField("system", system);
}

void writeReport(std::string_view what, std::string_view cause) {
  ReportText report;
  reportAsJson ? report.add(R"({{"level":"critical","message":"{}")", what) : report.add("critical {}", what);
  report.addField("cause", cause);
  addPlace(report);
  report.add("{}", reportAsJson ? ",\"stack\":[" : "");
  addStack(report);
  report.add("{}\n", reportAsJson ? "]}" : "");
  report.write();
}

void blameRunningMatch() {
  if (const hosting::Whereabouts* where = hosting::Whereabouts::current()) StateFolder::blame(where->match);
}

void onFatalSignal(int number) {
  blameRunningMatch();
  alarm(secondsToReport);  // ends the process even if nobody reads standard error
  for (const FatalSignal& fatal : fatalSignals) {
    if (fatal.number != number) continue;
    writeReport("The server crashed", uncaughtMessage[0] != '\0' ? uncaughtMessage : fatal.name);
    Recordings::rescue();
    sigaction(number, &fatal.previous, nullptr);
  }
  raise(number);
}

void onReportSignal(int /*number*/) {
  writeReport(serverHangs ? "The server hung" : "A match hung", "a tick did not end");
}

[[noreturn]] void onTerminate() {
  try {
    if (const std::exception_ptr error = std::current_exception()) std::rethrow_exception(error);
  } catch (const std::exception& error) {
    fmt::format_to_n(uncaughtMessage, sizeof uncaughtMessage - 1, "uncaught exception: {}", error.what());
  } catch (...) {
    fmt::format_to_n(uncaughtMessage, sizeof uncaughtMessage - 1, "uncaught exception");
  }
  std::abort();
}

void handleOnSpareStack(int number, void (*handler)(int), struct sigaction* previous) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_RESTART;
  sigaction(number, &action, previous);
}

struct SpareStack {
  SpareStack() {
    const stack_t stack{.ss_sp = memory.data(), .ss_size = memory.size()};
    sigaltstack(&stack, &previous);
  }
  ~SpareStack() { sigaltstack(&previous, nullptr); }

  std::vector<char> memory = std::vector<char>(std::size_t{128} << 10U);
  stack_t previous{};
};

}  // namespace

CrashReporter::CrashReporter(bool json) {
  reportAsJson = json;
  guardThisThread();
  void* frame = nullptr;
  backtrace(&frame, 1);  // the first call loads the unwinder, which allocates
  for (FatalSignal& fatal : fatalSignals) handleOnSpareStack(fatal.number, onFatalSignal, &fatal.previous);
  [[maybe_unused]] static const int once = std::atexit(blameRunningMatch);
  previousTerminate = std::set_terminate(onTerminate);
}

CrashReporter::~CrashReporter() {
  std::set_terminate(previousTerminate);
  for (const FatalSignal& fatal : fatalSignals) sigaction(fatal.number, &fatal.previous, nullptr);
}

void guardThisThread() { thread_local const SpareStack stack; }

void reportStackOf(pid_t thread) {
  handleOnSpareStack(SIGRTMIN, onReportSignal, nullptr);
  tgkill(getpid(), thread, SIGRTMIN);
}

void reportHang(pid_t thread) {
  constexpr std::chrono::milliseconds timeToAnswer{250};
  alarm(secondsToReport);
  serverHangs = true;
  reportStackOf(thread);
  std::this_thread::sleep_for(timeToAnswer);
  Recordings::rescue();
  std::signal(SIGABRT, SIG_DFL);
  std::abort();
}

}  // namespace matchwood::serving
