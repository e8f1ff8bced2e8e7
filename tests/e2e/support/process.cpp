#include "e2e/support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

namespace e2e {
namespace {

std::vector<char*> pointersTo(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

bool eventually(const std::function<bool()>& done, std::chrono::seconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  return true;
}

std::string readFile(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream{path}.rdbuf();
  return text.str();
}

TempFolder::TempFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "matchwood-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::system_error{errno, std::system_category(), pattern};
  path_ = pattern;
}

TempFolder::~TempFolder() { std::filesystem::remove_all(path_); }

std::string TempFolder::write(const std::string& name, const std::string& text) const {
  std::ofstream{path(name)} << text;
  return path(name);
}

Process::Process(Strings command, Strings environment) {
  const rlimit noCoreFiles{};
  setrlimit(RLIMIT_CORE, &noCoreFiles);
  environment.insert(environment.end(), {"TMPDIR=" + folder.path(), "XDG_STATE_HOME=" + folder.path()});
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view{*entry}.starts_with("MATCHWOOD_")) environment.emplace_back(*entry);
  }
  // The first value of a name is meant, and programs differ in which they take.
  const auto nameOf = [](std::string_view entry) { return entry.substr(0, entry.find('=')); };
  std::ranges::stable_sort(environment, {}, nameOf);
  environment.erase(std::ranges::unique(environment, {}, nameOf).begin(), environment.end());
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, folder.path("output").c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  const int error = posix_spawnp(&id_, command[0].c_str(), &files, nullptr, pointersTo(command).data(),
                                 pointersTo(environment).data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error{error, std::system_category(), command[0]};
}

Process::~Process() {
  if (!running()) return;
  signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::signal(int number) const {
  if (!exitCode_) kill(id_, number);
}

bool Process::running() {
  if (int status = 0; !exitCode_ && waitpid(id_, &status, WNOHANG) == id_) {
    exitCode_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !exitCode_;
}

int Process::wait(std::chrono::seconds timeout) {
  if (!eventually([this] { return !running(); }, timeout))
    throw std::runtime_error{"still running:\n" + output()};
  return *exitCode_;
}

std::string Process::output() const { return readFile(folder.path("output")); }

bool Process::says(const std::string& text) const {
  return eventually([&] { return output().find(text) != std::string::npos; });
}

}  // namespace e2e
