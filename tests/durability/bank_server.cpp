// The bank as a real server, which can be made to die in a chosen system call, or to have a bad disk.
//
//   BANK_FUSE=N, or SIGUSR1 with the value N   it is killed in its Nth call that changes a file or sends on
//   TCP BANK_DISK=FILE                             while FILE says "full" or "slow", so is the disk
//   BANK_TICKS=FILE                            each tick that runs for the first time adds a line there
//   BANK_RATE=FILE                             the rules, which a build would have in its code
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <matchwood/server/serve.hpp>
#include <thread>

#include "durability/bank.hpp"

namespace {

std::atomic<int> fuse = 0;

std::string wordIn(const char* variable) {
  std::string word;
  if (const char* file = std::getenv(variable)) std::ifstream{file} >> word;
  return word;
}

void burn() {
  if (fuse <= 0) return;
  if (--fuse == 0) kill(getpid(), SIGKILL);
}

/// It can die before the call and after it.
template <class... Args>
long fused(long call, Args... args) {
  burn();
  const long result = syscall(call, args...);
  burn();
  return result;
}

bool diskIsFull() {
  while (wordIn("BANK_DISK") == "slow") std::this_thread::sleep_for(std::chrono::milliseconds{20});
  return wordIn("BANK_DISK") == "full";
}

}  // namespace

// NOLINTBEGIN: these stand in for the C library's
extern "C" {
ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  if (diskIsFull()) return errno = ENOSPC, -1;
  return fused(SYS_pwrite64, file, bytes, fuse == 2 ? (size + 1) / 2 : size, offset);
}
int posix_fallocate(int file, off_t offset, off_t size) {
  return diskIsFull() ? ENOSPC : fused(SYS_fallocate, file, 0, offset, size) == 0 ? 0 : errno;
}
int rename(const char* from, const char* to) {
  return static_cast<int>(fused(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0));
}
int unlink(const char* path) { return static_cast<int>(fused(SYS_unlinkat, AT_FDCWD, path, 0)); }
int ftruncate(int file, off_t size) { return static_cast<int>(fused(SYS_ftruncate, file, size)); }
ssize_t send(int socket, const void* bytes, size_t size, int flags) {
  return fused(SYS_sendto, socket, bytes, size, flags, nullptr, 0);
}
}
// NOLINTEND

int main(int argc, char** argv) {
  namespace mw = matchwood;
  if (const char* calls = std::getenv("BANK_FUSE")) fuse = std::stoi(calls);
  struct sigaction light{};
  light.sa_sigaction = [](int, siginfo_t* info, void*) { fuse = info->si_value.sival_int; };
  light.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGUSR1, &light, nullptr);
  const char* ticksFile = std::getenv("BANK_TICKS");
  const int ticks = ticksFile ? open(ticksFile, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
  const std::string rate = wordIn("BANK_RATE");

  const auto more = [ticks](mw::Match& match) {
    match.onCommand("crash", [](const std::string& how) -> std::string {
      if (how == "exit") std::exit(3);
      return *static_cast<const char* volatile*>(nullptr);
    });
    match.onCommand(
        "clock", [&](const std::string&) { return std::to_string(match.world().get<bank::Clock>().ticks); });
    match.world().registerSystem("tell", [&match, ticks] {
      if (match.replaying() && !match.option("brittle").empty()) std::raise(SIGSEGV);
      const std::string line = match.id() + ' ' + std::to_string(match.tick()) + '\n';
      if (ticks >= 0 && !match.replaying()) std::ignore = write(ticks, line.data(), line.size());
    });
  };
  const mw::Game game = bank::makeGame({.ticksPerTick = rate.empty() ? 1 : std::stoi(rate), .more = more});
  return mw::serve(game, argc, argv);
}
