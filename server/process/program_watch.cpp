#include "process/program_watch.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <matchwood/support/periodic.hpp>

namespace matchwood::serving {
namespace {

constexpr std::chrono::milliseconds watchInterval{150};

/// Nothing unless it is a program.
auto stampOf(const std::filesystem::path& file) {
  struct stat status{};
  const bool isProgram =
      stat(file.c_str(), &status) == 0 && status.st_size > 0 && access(file.c_str(), X_OK) == 0;
  const std::tuple stamp{status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  return isProgram ? std::optional{stamp} : std::nullopt;
}

}  // namespace

ProgramWatch::ProgramWatch()
    : thread_{repeatEvery(watchInterval, [this, running = stampOf("/proc/self/exe"), last = stampOf(program_),
                                          same = 0]() mutable {
        const auto now = stampOf(program_);
        same = std::exchange(last, now) == now ? same + 1 : 0;
        if (now && now != running && same >= 2 && !rebuilt_.exchange(true)) kill(getpid(), SIGUSR2);
      })} {}

void replaceProcess(const std::filesystem::path& program, const char* const* argv) {
  std::fflush(nullptr);
  close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
  execv(program.c_str(), const_cast<char* const*>(argv));
  throw std::system_error{errno, std::generic_category(), "cannot run " + program.string()};
}

}  // namespace matchwood::serving
