// --watch: notices that the program's file has been rebuilt, and runs the new one in this process.
#pragma once

#include <atomic>
#include <filesystem>
#include <span>
#include <thread>

namespace matchwood::serving {

class ProgramWatch {
 public:
  /// Raises SIGUSR2 once a new file is there, has stopped changing, and accepts these arguments.
  explicit ProgramWatch(std::span<const char* const> arguments);

  [[nodiscard]] bool sawRebuild() const { return rebuilt_; }
  [[nodiscard]] const std::filesystem::path& program() const { return program_; }

 private:
  const std::filesystem::path program_ = std::filesystem::read_symlink("/proc/self/exe");
  std::atomic<bool> rebuilt_ = false;
  std::jthread thread_;
};

/// Returns only by throwing std::system_error.
[[noreturn]] void replaceProcess(const std::filesystem::path& program, const char* const* argv);

}  // namespace matchwood::serving
