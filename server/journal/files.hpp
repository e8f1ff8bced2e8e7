// The few things that the state folder does with whole files. All that it makes is for its owner alone.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <span>
#include <string_view>

namespace matchwood::recording {

struct Descriptor {
  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number >= 0) close(number);
  }

  const int number;
};

inline std::string_view asText(std::span<const std::uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Empty if it cannot be read.
std::string readFile(const std::filesystem::path& path, std::uint64_t offset = 0,
                     std::size_t most = SIZE_MAX);
std::error_code writeAt(const Descriptor& file, std::uint64_t offset, std::string_view bytes);
/// One that fails leaves no file.
std::error_code writeFile(const std::filesystem::path& path, std::string_view bytes, bool sync = false);
/// Whole or not at all, even in a power cut.
std::error_code replaceFile(const std::filesystem::path& path, std::string_view bytes);
std::error_code syncFolder(const std::filesystem::path& folder);
/// Past the process's limit on a file's size, this thread's writes then fail like any other.
void ignoreFileSizeSignal();

}  // namespace matchwood::recording
