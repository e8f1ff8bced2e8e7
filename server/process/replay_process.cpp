#include "process/replay_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <vector>

namespace matchwood::serving {
namespace {

/// A variable and not a flag, since a game's `main` may read its arguments before it calls `serve`.
constexpr const char* replayVariable = "MATCHWOOD_INTERNAL_REPLAY";
constexpr int replaySocket = 3;

std::optional<std::string> readLine(std::FILE* from) {
  char* text = nullptr;
  std::size_t room = 0;
  const ssize_t size = getline(&text, &room, from);
  const std::unique_ptr<char, decltype(&std::free)> owned{text, std::free};
  if (size <= 0 || text[size - 1] != '\n') return std::nullopt;
  return std::string{text, text + size - 1};
}

/// A peer that has gone shows at the next read.
void sendLine(std::FILE* to, std::string line) {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = send(fileno(to), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
  }
}

std::vector<char*> pointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// With this process's arguments, and no other of its files.
pid_t startAgain(const std::filesystem::path& file, int socket, int output) {
  std::vector<std::string> arguments, variables{std::string{replayVariable} + '=' + file.string()};
  std::ifstream own{"/proc/self/cmdline"};
  for (std::string argument; std::getline(own, argument, '\0');) arguments.push_back(argument);
  for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&files, output, stream);
  posix_spawn_file_actions_adddup2(&files, socket, replaySocket);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, replaySocket + 1);
  pid_t id = 0;
  const int error = posix_spawn(&id, "/proc/self/exe", &files, nullptr, pointersTo(arguments).data(),
                                pointersTo(variables).data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error{error, std::generic_category(), "cannot start a replay"};
  return id;
}

}  // namespace

ReplayProcess::File ReplayProcess::adopt(int descriptor) {
  File file{descriptor >= 0 ? fdopen(descriptor, "r") : nullptr};
  if (!file) throw std::system_error{errno, std::generic_category(), "cannot talk to a replay"};
  return file;
}

ReplayProcess::ReplayProcess(std::filesystem::path file)
    : file_{std::move(file)}, output_{adopt(memfd_create("replay", MFD_CLOEXEC))} {
  int ends[2] = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  socket_ = adopt(ends[0]);
  fcntl(fileno(output_.get()), F_SETFL, O_APPEND);
  id_ = startAgain(file_, fileno(adopt(ends[1]).get()), fileno(output_.get()));
}

ReplayProcess::~ReplayProcess() {
  kill(id_, SIGKILL);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<std::string> ReplayProcess::ask(std::string question, const std::stop_token& stop) {
  const std::stop_callback hangUp{stop, [this] { shutdown(fileno(socket_.get()), SHUT_RDWR); }};
  sendLine(socket_.get(), std::move(question));
  std::optional<std::string> answer = readLine(socket_.get());
  if (answer) std::ignore = ftruncate(fileno(output_.get()), 0);
  return answer;
}

std::string ReplayProcess::output() const {
  constexpr off_t mostBytes = 100'000;
  const int descriptor = fileno(output_.get());
  std::string text(mostBytes, '\0');
  const off_t start = std::max<off_t>(lseek(descriptor, 0, SEEK_END) - mostBytes, 0);
  text.resize(
      static_cast<std::size_t>(std::max<ssize_t>(pread(descriptor, text.data(), text.size(), start), 0)));
  constexpr std::size_t mostShown = 8000;
  const std::size_t report = text.rfind("critical The server");
  return text.substr(report != std::string::npos ? report : text.size() - std::min(text.size(), mostShown),
                     mostShown);
}

std::optional<std::filesystem::path> ReplayProcess::fileToRun() {
  const char* file = std::getenv(replayVariable);
  return file != nullptr ? std::optional<std::filesystem::path>{file} : std::nullopt;
}

void ReplayProcess::serve(const std::function<std::string(const std::string&)>& answer) {
  // The server's matches come first, for the processor and for memory.
  constexpr int lowPriority = 10;
  std::ignore = nice(lowPriority);
  std::ofstream{"/proc/self/oom_score_adj"} << 1000;
  const rlimit noCoreFile{};
  setrlimit(RLIMIT_CORE, &noCoreFile);

  const File socket = adopt(replaySocket);
  while (const std::optional<std::string> question = readLine(socket.get()))
    sendLine(socket.get(), answer(*question));
}

}  // namespace matchwood::serving
