#include "process/program_watch.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <sys/wait.h>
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

/// Whether it gets as far as reading its settings. What it complains of goes to standard error.
bool starts(const std::filesystem::path& program, std::span<const char* const> arguments) {
  constexpr std::chrono::seconds patience{30};
  std::vector<const char*> words{arguments.begin(), arguments.end()};
  words.insert(words.end(), {"--print-config", nullptr});
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, program.c_str(), &files, nullptr, const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return false;
  int status = 0;
  for (auto waited = watchInterval; waitpid(child, &status, WNOHANG) == 0; waited += watchInterval / 10) {
    if (waited > patience) kill(child, SIGKILL);
    std::this_thread::sleep_for(watchInterval / 10);
  }
  return status == 0;
}

}  // namespace

ProgramWatch::ProgramWatch(std::span<const char* const> arguments)
    : thread_{repeatEvery(watchInterval, [this, arguments, tried = stampOf("/proc/self/exe"),
                                          last = stampOf(program_), same = 0]() mutable {
        const auto now = stampOf(program_);
        same = std::exchange(last, now) == now ? same + 1 : 0;
        if (!now || same < 2 || rebuilt_ || std::exchange(tried, now) == now) return;
        rebuilt_ = starts(program_, arguments);
        if (rebuilt_) {
          kill(getpid(), SIGUSR2);
        } else {
          spdlog::error("The rebuilt program does not start, so this one plays on");
        }
      })} {}

void replaceProcess(const std::filesystem::path& program, const char* const* argv) {
  std::fflush(nullptr);
  close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
  execv(program.c_str(), const_cast<char* const*>(argv));
  throw std::system_error{errno, std::generic_category(), "cannot run " + program.string()};
}

}  // namespace matchwood::serving
